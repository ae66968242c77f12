//! Makes Bevy meshes for each set of parts in use, and for props, and keeps them for reuse.

use std::ops::Range;
use std::sync::{Arc, Weak};

use bevy::asset::RenderAssetUsages;
use bevy::mesh::morph::MorphAttributes;
use bevy::mesh::{Indices, PrimitiveTopology, VertexAttributeValues};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use throng_gltf::{Geometry, Topology};

use crate::asset::Body;

/// One mesh, at each level of detail.
#[derive(Debug)]
pub(crate) struct Draw {
    levels: Vec<Handle<Mesh>>,
    pub(super) material: Handle<StandardMaterial>,
    /// The entries of the rig's palette that it uses. A prop's is its socket alone.
    pub(super) palette: Range<usize>,
    pub(crate) morphs: Range<usize>,
    pub(super) names: Vec<String>,
    /// For a prop, the furthest of its vertices from its origin.
    pub(super) radius: f32,
}

impl Draw {
    pub(crate) fn mesh(&self, level: usize) -> &Handle<Mesh> {
        &self.levels[level.min(self.levels.len() - 1)]
    }
}

/// For each part, `None` if it is hidden, or else the group that it may be merged within.
pub(super) type Grouping = Vec<Option<usize>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Use {
    Character,
    Prop,
}

#[derive(Resource, Default)]
pub(crate) struct Draws {
    /// By the body's address, which the `Weak` keeps from being reused.
    of_bodies: HashMap<(usize, Use, Grouping), (Weak<Body>, Arc<[Arc<Draw>]>)>,
    of_meshes: HashMap<AssetId<Mesh>, Arc<Draw>>,
}

impl Draws {
    pub(super) fn of_body(
        &mut self,
        body: &Arc<Body>,
        used_as: Use,
        grouping: Grouping,
        most_joints: usize,
        assets: &mut MeshAssets,
    ) -> Arc<[Arc<Draw>]> {
        let entry = self
            .of_bodies
            .entry((Arc::as_ptr(body).addr(), used_as, grouping));
        let (_, draws) = entry.or_insert_with_key(|(_, _, grouping)| {
            let wardrobe = &body.wardrobe;
            let draws = wardrobe
                .batches(|part| grouping[part], most_joints)
                .into_iter()
                .filter_map(|batch| {
                    let material = body.material(batch.material);
                    let names = batch
                        .parts
                        .iter()
                        .map(|&part| wardrobe.part_names()[part].clone())
                        .collect();
                    if used_as == Use::Prop {
                        let mesh = assets.to_mesh(wardrobe.rigid_mesh(&batch)?, &material);
                        return Some(Arc::new(Draw {
                            material,
                            names,
                            ..assets.rigid_draw(mesh)?
                        }));
                    }
                    // A small piece can vanish at a coarse level, but an entity needs some mesh.
                    let geometries = (0..wardrobe.errors().len())
                        .map_while(|level| wardrobe.mesh(&batch, level));
                    let meshes: Vec<_> = geometries
                        .map(|geometry| assets.to_mesh(geometry, &material))
                        .collect();
                    let levels = meshes
                        .into_iter()
                        .map(|mesh| assets.meshes.add(mesh))
                        .collect();
                    Some(Arc::new(Draw {
                        levels,
                        material,
                        palette: batch.palette,
                        morphs: batch.morphs,
                        names,
                        radius: 0.0,
                    }))
                });
            (Arc::downgrade(body), draws.collect())
        });
        draws.clone()
    }

    /// `None` if the mesh's vertices are not on the CPU.
    pub(super) fn of_mesh(
        &mut self,
        id: AssetId<Mesh>,
        assets: &mut MeshAssets,
    ) -> Option<Arc<Draw>> {
        if let Some(draw) = self.of_meshes.get(&id) {
            return Some(draw.clone());
        }
        let source = assets.meshes.get(id)?;
        let mut mesh = Mesh::new(source.primitive_topology(), RenderAssetUsages::default());
        source
            .try_attributes()
            .ok()?
            .for_each(|(attribute, values)| mesh.insert_attribute(*attribute, values.clone()));
        source
            .indices()
            .into_iter()
            .for_each(|indices| mesh.insert_indices(indices.clone()));
        let draw = Arc::new(assets.rigid_draw(mesh)?);
        self.of_meshes.insert(id, draw.clone());
        Some(draw)
    }

    /// Returns whether a copy of the mesh was being kept.
    pub(super) fn forget_mesh(&mut self, id: AssetId<Mesh>) -> bool {
        self.of_meshes.remove(&id).is_some()
    }

    /// Frees the meshes of unloaded files, and of sets of parts that are out of use, bar a few
    /// that are kept so that toggling a part does not build its mesh each time.
    pub(super) fn prune(&mut self) {
        let mut spare = 16usize;
        self.of_bodies.retain(|_, (body, draws)| {
            let is_worn = draws.iter().any(|draw| Arc::strong_count(draw) > 1);
            body.strong_count() > 0
                && (is_worn || spare.checked_sub(1).map(|left| spare = left).is_some())
        });
    }
}

#[derive(bevy::ecs::system::SystemParam)]
pub(super) struct MeshAssets<'w> {
    pub(super) meshes: ResMut<'w, Assets<Mesh>>,
    materials: Res<'w, Assets<StandardMaterial>>,
}

impl MeshAssets<'_> {
    /// Skins every vertex to one joint.
    fn rigid_draw(&mut self, mut mesh: Mesh) -> Option<Draw> {
        let positions = mesh
            .attribute(Mesh::ATTRIBUTE_POSITION)?
            .as_float3()
            .filter(|positions| !positions.is_empty())?;
        let (count, radius) = (
            positions.len(),
            positions
                .iter()
                .map(|&at| Vec3::from(at).length())
                .fold(0.0, f32::max),
        );
        mesh.insert_attribute(
            Mesh::ATTRIBUTE_JOINT_INDEX,
            VertexAttributeValues::Uint16x4(vec![[0; 4]; count]),
        );
        mesh.insert_attribute(
            Mesh::ATTRIBUTE_JOINT_WEIGHT,
            vec![[1.0f32, 0.0, 0.0, 0.0]; count],
        );
        Some(Draw {
            levels: vec![self.meshes.add(mesh)],
            material: default(),
            palette: 0..1,
            morphs: 0..0,
            names: Vec::new(),
            radius,
        })
    }

    fn to_mesh(&self, geometry: Geometry, material: &Handle<StandardMaterial>) -> Mesh {
        let topology = match geometry.topology {
            Topology::Points => PrimitiveTopology::PointList,
            Topology::Lines => PrimitiveTopology::LineList,
            Topology::Triangles => PrimitiveTopology::TriangleList,
        };
        let mut mesh = Mesh::new(topology, RenderAssetUsages::default());
        mesh.insert_indices(if geometry.positions.len() < usize::from(u16::MAX) {
            Indices::U16(geometry.indices.iter().map(|&index| index as u16).collect())
        } else {
            Indices::U32(geometry.indices)
        });
        let [uvs, second_uvs] = geometry.uvs;
        let attributes: [(_, VertexAttributeValues); 8] = [
            (Mesh::ATTRIBUTE_POSITION, geometry.positions.into()),
            (Mesh::ATTRIBUTE_NORMAL, geometry.normals.into()),
            (Mesh::ATTRIBUTE_TANGENT, geometry.tangents.into()),
            (Mesh::ATTRIBUTE_UV_0, uvs.into()),
            (Mesh::ATTRIBUTE_UV_1, second_uvs.into()),
            (Mesh::ATTRIBUTE_COLOR, geometry.colors.into()),
            (
                Mesh::ATTRIBUTE_JOINT_INDEX,
                VertexAttributeValues::Uint16x4(geometry.joints),
            ),
            (Mesh::ATTRIBUTE_JOINT_WEIGHT, geometry.weights.into()),
        ];
        for (attribute, values) in attributes
            .into_iter()
            .filter(|(_, values)| !values.is_empty())
        {
            mesh.insert_attribute(attribute, values);
        }
        if !geometry.morphs.is_empty() {
            let deltas = geometry
                .morphs
                .iter()
                .flatten()
                .map(|&[position, normal, tangent]| {
                    MorphAttributes::new(position.into(), normal.into(), tangent.into())
                });
            mesh.set_morph_targets(deltas.collect());
        }
        let has_normal_map = self
            .materials
            .get(material)
            .is_some_and(|material| material.normal_map_texture.is_some());
        if has_normal_map
            && !mesh.contains_attribute(Mesh::ATTRIBUTE_TANGENT)
            && let Err(error) = mesh.generate_tangents()
        {
            warn!(
                "A character's normal map is unused, because its tangents cannot be generated: {error}"
            );
        }
        mesh
    }
}
