//! Turns the scene's meshes into parts, and lays out the palette that they are drawn with.

use std::collections::HashMap;
use std::ops::Range;

use glam::{Affine3A, Mat4, Vec3};
use gltf::json;
use serde::Deserialize;
use throng_core::{Bind, Bounds, Morph};

use crate::accessor::Accessors;
use crate::error::{Cause, Warnings, inconsistent, item};
use crate::geometry::{Geometry, Primitive};
use crate::hierarchy::Hierarchy;

/// The most morph targets on one mesh, which is Bevy's limit too.
const MAX_MORPH_TARGETS: usize = 256;

/// The mesh of one node: what is shown or hidden by name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Part {
    /// The node's name, or failing that the mesh's.
    pub name: String,
    /// The index of the node in the file.
    pub node: usize,
    /// One for each of the mesh's primitives.
    pub pieces: Vec<Piece>,
}

/// Geometry with one material.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Piece {
    /// An index into [`Imported::geometries`](crate::Imported::geometries).
    pub geometry: usize,
    /// The index of the material in the file.
    pub material: Option<usize>,
    /// The entries of the rig's palette that the geometry's joint indices count from.
    pub palette: Range<usize>,
    /// The rig's morph targets that weight the geometry's own.
    pub morphs: Range<usize>,
    /// Whether it has a skin, or moves as a whole with its node.
    pub skinned: bool,
}

#[derive(Deserialize)]
pub(crate) struct Mesh {
    name: Option<String>,
    primitives: Vec<Primitive>,
    weights: Option<Vec<f32>>,
    #[serde(default)]
    extras: serde_json::Value,
}

impl Mesh {
    pub(crate) fn is_wholly_skinned(&self) -> bool {
        self.primitives.iter().all(Primitive::has_skin) && self.morph_count() == 0
    }

    fn morph_count(&self) -> usize {
        self.primitives
            .iter()
            .map(|primitive| primitive.targets.len())
            .max()
            .unwrap_or(0)
    }
}

#[derive(Default)]
pub(crate) struct Parts {
    pub(crate) parts: Vec<Part>,
    pub(crate) geometries: Vec<Geometry>,
    pub(crate) binds: Vec<Bind>,
    pub(crate) morphs: Vec<Morph>,
    /// The morph targets of each node that has some.
    pub(crate) node_morphs: HashMap<usize, Range<usize>>,
    palettes: HashMap<Owner, Range<usize>>,
    /// By mesh, primitive and whether it is skinned.
    read: HashMap<(usize, usize, bool), Option<usize>>,
    mirrors: HashMap<usize, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Skin(usize),
    Node(usize),
}

pub(crate) struct Source<'a> {
    pub(crate) nodes: &'a [json::Node],
    pub(crate) meshes: &'a [Mesh],
    pub(crate) skins: &'a [json::Skin],
    pub(crate) material_count: usize,
    pub(crate) hierarchy: &'a Hierarchy,
    pub(crate) accessors: &'a Accessors<'a>,
}

impl Parts {
    pub(crate) fn read(source: &Source, warnings: &mut Warnings) -> Result<Self, Cause> {
        let mut mirrored: Vec<bool> = Vec::new();
        for joint in &source.hierarchy.joints {
            mirrored.push(
                (joint.rest.scale.element_product() < 0.0)
                    ^ joint.parent.is_some_and(|parent| mirrored[parent]),
            );
        }
        let mut parts = Self::default();
        for &node in &source.hierarchy.in_scene {
            if let Some(mesh) = source.nodes[node].mesh {
                parts.add_part(source, node, mesh.value(), &mirrored, warnings)?;
            }
        }
        Ok(parts)
    }

    fn add_part(
        &mut self,
        source: &Source,
        node: usize,
        mesh_index: usize,
        mirrored: &[bool],
        warnings: &mut Warnings,
    ) -> Result<(), Cause> {
        let mesh = item(source.meshes, mesh_index, "mesh")?;
        let first_morph = self.morphs.len();
        self.add_morphs(source, node, mesh)?;
        let mut pieces = Vec::new();
        for (index, primitive) in mesh.primitives.iter().enumerate() {
            if let Some(material) = primitive
                .material
                .filter(|&material| material >= source.material_count)
            {
                return Err(inconsistent!(
                    "it refers to material {material}, but has only {}",
                    source.material_count
                ));
            }
            let skin = source.nodes[node].skin.filter(|_| primitive.has_skin());
            let key = (mesh_index, index, skin.is_some());
            if !self.read.contains_key(&key) {
                let geometry = primitive.read(source.accessors, skin.is_some(), warnings)?;
                self.read
                    .insert(key, geometry.is_some().then_some(self.geometries.len()));
                self.geometries.extend(geometry);
            }
            let Some(mut geometry) = self.read[&key] else {
                continue;
            };
            let vertex_work =
                self.geometries[geometry].positions.len() * (1 + primitive.targets.len());
            source.accessors.charge(vertex_work as u64 + 256, || {
                format!("another use of mesh {mesh_index}")
            })?;
            let palette = self.palette(
                source,
                skin.map_or(Owner::Node(node), |skin| Owner::Skin(skin.value())),
            )?;
            enclose(&self.geometries[geometry], &mut self.binds[palette.clone()])?;
            let bind =
                &self.binds[palette.start + usize::from(self.geometries[geometry].joints[0][0])];
            if mirrored[bind.joint] ^ (bind.joint_from_bind.matrix3.determinant() < 0.0) {
                geometry = *self.mirrors.entry(geometry).or_insert_with(|| {
                    self.geometries
                        .push(self.geometries[geometry].clone().mirrored());
                    self.geometries.len() - 1
                });
            }
            let morphs = first_morph..first_morph + primitive.targets.len();
            pieces.push(Piece {
                geometry,
                material: primitive.material,
                palette,
                morphs,
                skinned: skin.is_some(),
            });
        }
        let name = source.nodes[node]
            .name
            .clone()
            .or_else(|| mesh.name.clone())
            .unwrap_or_default();
        self.parts.push(Part { name, node, pieces });
        Ok(())
    }

    fn add_morphs(&mut self, source: &Source, node: usize, mesh: &Mesh) -> Result<(), Cause> {
        let (count, Some(joint)) = (mesh.morph_count(), source.hierarchy.joint_of[node]) else {
            return Ok(());
        };
        if count > MAX_MORPH_TARGETS {
            return Err(inconsistent!(
                "the mesh of node {node} has {count} morph targets, and the most is {MAX_MORPH_TARGETS}"
            ));
        }
        source
            .accessors
            .charge(count as u64 * 64, || "its morph targets".into())?;
        let weights = source.nodes[node]
            .weights
            .as_ref()
            .or(mesh.weights.as_ref());
        let first = self.morphs.len();
        self.morphs.extend((0..count).map(|target| {
            let name = mesh.extras["targetNames"][target]
                .as_str()
                .map_or_else(|| target.to_string(), String::from);
            let rest = weights
                .and_then(|weights| weights.get(target))
                .filter(|weight| weight.is_finite());
            Morph::new(name, joint, rest.copied().unwrap_or(0.0))
        }));
        self.node_morphs.insert(node, first..self.morphs.len());
        Ok(())
    }

    fn palette(&mut self, source: &Source, owner: Owner) -> Result<Range<usize>, Cause> {
        if let Some(range) = self.palettes.get(&owner) {
            return Ok(range.clone());
        }
        let (nodes, matrices) = match owner {
            Owner::Node(node) => (vec![node], None),
            Owner::Skin(skin) => {
                let skin = &source.skins[skin];
                let matrices = skin
                    .inverse_bind_matrices
                    .map(|accessor| source.accessors.floats::<16>(accessor.value()));
                (
                    skin.joints.iter().map(|joint| joint.value()).collect(),
                    matrices.transpose()?,
                )
            }
        };
        if let Some(matrices) = matrices
            .as_ref()
            .filter(|matrices| matrices.len() < nodes.len())
        {
            return Err(inconsistent!(
                "a skin has {} joints but {} inverse bind matrices",
                nodes.len(),
                matrices.len()
            ));
        }
        let first = self.binds.len();
        // The hierarchy keeps every joint of a skin in use, and every node with a rigid piece.
        self.binds.extend(
            nodes
                .iter()
                .flat_map(|&node| source.hierarchy.joint_of[node])
                .enumerate()
                .map(|(index, joint)| {
                    let matrix = matrices.as_ref().map_or(Mat4::IDENTITY, |matrices| {
                        Mat4::from_cols_array(&matrices[index])
                    });
                    Bind::new(joint, Affine3A::from_mat4(matrix))
                }),
        );
        self.palettes.insert(owner, first..self.binds.len());
        Ok(first..self.binds.len())
    }
}

/// Grows each bind's box around the vertices that it moves.
fn enclose(geometry: &Geometry, binds: &mut [Bind]) -> Result<(), Cause> {
    let joint_count = binds.len();
    for (vertex, &position) in geometry.positions.iter().enumerate() {
        let morphed: Vec3 = geometry
            .morphs
            .iter()
            .map(|deltas| Vec3::from(deltas[vertex][0]).abs())
            .sum();
        for (joint, weight) in geometry.joints[vertex]
            .into_iter()
            .zip(geometry.weights[vertex])
        {
            let bind = binds.get_mut(usize::from(joint)).ok_or_else(|| {
                inconsistent!("a vertex uses joint {joint} of a skin that has {joint_count}")
            })?;
            if weight > 0.0 {
                let slack = bind.joint_from_bind.matrix3.abs() * morphed;
                bind.vertices = bind.vertices.union(Bounds::around(
                    bind.joint_from_bind.transform_point3(position.into()),
                    slack,
                ));
                bind.morph_reach = bind.morph_reach.max(slack.length());
            }
        }
    }
    Ok(())
}
