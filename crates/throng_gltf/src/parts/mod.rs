//! Turns the scene's meshes into the parts of a character.
//!
//! Each node with a mesh becomes a [`Part`], and each of the mesh's primitives a [`Piece`]. A piece
//! refers to three lists that the whole character shares, and that grow as the parts are read: the
//! geometries, the palette of skinning matrices, and the morph targets.

mod assembly;
mod morphs;
mod node_extensions;
mod palette;
mod source;

use std::collections::HashMap;
use std::ops::Range;

use glam::Affine3A;
use throng_core::Bind;

use crate::error::{Cause, look_up};
use crate::extensions::GPU_INSTANCING;
use crate::geometry::Geometry;
use crate::materials::Texturing;
use crate::mesh::{GeometrySource, Mesh, Primitive, Skinning};
use crate::warning::{Warning, Warnings};
pub use assembly::{Assembly, LoosePart};
use morphs::MorphList;
pub(crate) use node_extensions::NodeExtensions;
use palette::PaletteBuilder;
pub(crate) use source::PartSource;

/// What each piece is charged to the import's budget, besides its vertices.
const PIECE_BYTES: u64 = 256;

/// How many copies of a piece's vertices and indices are made to draw it: one in the engine's mesh,
/// and one on its way to the GPU.
const DRAWN_COPIES: u64 = 2;

/// The mesh of one node: what is shown or hidden by name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Part {
    /// The node's name, or failing that the mesh's, or failing that the parent node's. It is empty
    /// if none of them has one.
    pub name: String,
    /// The index of the node in the file.
    pub node: usize,
    /// A piece for each of the mesh's primitives that has something to draw. With
    /// `EXT_mesh_gpu_instancing`, a piece for each instance of each of them.
    pub pieces: Vec<Piece>,
}

/// Geometry with one material.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Piece {
    /// An index into [`Imported::geometries`](crate::Imported::geometries).
    pub geometry: usize,
    /// The index of the material in the file, or `None` for glTF's default material.
    pub material: Option<usize>,
    /// The entries of the rig's palette that move the piece. The geometry's joint indices count
    /// from the start of this range.
    pub palette: Range<usize>,
    /// The rig's morph targets whose weights apply to the geometry's morph targets, in order.
    pub morphs: Range<usize>,
    /// Whether a skin moves the piece. If not, it moves as a whole with its node.
    pub skinned: bool,
    /// What the material's textures ask of the vertices.
    #[doc(hidden)]
    pub texturing: Texturing,
}

/// The parts of a scene, and the lists that their pieces refer to.
pub(crate) struct SceneParts {
    pub(crate) parts: Vec<Part>,
    pub(crate) geometries: Vec<Geometry>,
    /// The entries of the palette.
    pub(crate) binds: Vec<Bind>,
    pub(crate) morph_list: MorphList,
}

/// Makes a part of each visible node in the scene that has a mesh, parents first.
pub(crate) fn read_parts(
    source: &PartSource,
    warnings: &mut Warnings,
) -> Result<SceneParts, Cause> {
    let mut builder = PartBuilder {
        source,
        warnings,
        palette: PaletteBuilder::new(source),
        morph_list: MorphList::default(),
        geometries: Vec::new(),
        geometry_of_primitive: HashMap::new(),
        geometry_of_source: HashMap::new(),
        reversed_copies: HashMap::new(),
    };
    let mut parts = Vec::new();
    let mut is_hidden = vec![false; source.nodes.len()];
    for &node in &source.hierarchy.scene_nodes {
        let parent = source.hierarchy.parent_of_node[node];
        let parent_is_hidden = parent.is_some_and(|parent| is_hidden[parent]);
        is_hidden[node] = parent_is_hidden || source.node_extensions[node].is_hidden();
        if !is_hidden[node]
            && let Some(mesh) = source.nodes[node].mesh
        {
            parts.push(builder.build_part(node, mesh.value())?);
        }
    }
    Ok(SceneParts {
        parts,
        geometries: builder.geometries,
        binds: builder.palette.into_binds(),
        morph_list: builder.morph_list,
    })
}

/// Identifies the geometry of a primitive. Nodes that use a mesh in the same way share it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PrimitiveKey {
    mesh: usize,
    /// The index of the primitive in its mesh.
    primitive: usize,
    skinning: Skinning,
}

struct PartBuilder<'a> {
    source: &'a PartSource<'a>,
    warnings: &'a mut Warnings,
    palette: PaletteBuilder<'a>,
    morph_list: MorphList,
    geometries: Vec<Geometry>,
    /// For each primitive read so far, its index in `geometries`, or `None` if it draws nothing.
    geometry_of_primitive: HashMap<PrimitiveKey, Option<usize>>,
    /// The same by accessors, which several meshes may share. These keys are slower to look up.
    geometry_of_source: HashMap<GeometrySource<'a>, Option<usize>>,
    /// For each geometry that some node mirrors, the index of its copy with reversed winding.
    reversed_copies: HashMap<usize, usize>,
}

impl<'a> PartBuilder<'a> {
    fn build_part(&mut self, node_index: usize, mesh_index: usize) -> Result<Part, Cause> {
        let node = &self.source.nodes[node_index];
        let mesh = look_up(self.source.meshes, mesh_index, "mesh")?;
        let first_morph = self.morph_list.add_node(self.source, node_index, mesh)?;

        // A primitive that draws nothing makes no piece, but takes time for each node that has it.
        let bytes = mesh.primitives.len() as u64 * PIECE_BYTES;
        let budget = &self.source.accessors.budget;
        budget.charge(bytes, || format!("another use of mesh {mesh_index}"))?;

        let mut pieces = Vec::new();
        // The first rigid primitive adds the node's entries to the palette, and the rest share them.
        let mut rigid_entries = None;
        for (primitive_index, primitive) in mesh.primitives.iter().enumerate() {
            let texturing = self.texturing_of(primitive)?;

            // Skinning takes both a skin on the node, and joints and weights on the vertices.
            let skin = node.skin.filter(|_| primitive.has_skin_attributes());
            let skinning = match skin {
                Some(_) => Skinning::Skinned,
                None => Skinning::Rigid,
            };
            let key = PrimitiveKey {
                mesh: mesh_index,
                primitive: primitive_index,
                skinning,
            };
            let Some(geometry) = self.geometry_for(key, primitive)? else {
                continue;
            };

            // A piece is made for each of these ranges: one for a skin, or one for each instance.
            let palettes = match skin {
                Some(skin) => vec![self.skin_entries(node_index, skin.value())?],
                None => {
                    let entries = match rigid_entries.take() {
                        Some(entries) => entries,
                        None => self.add_rigid_entries(node_index)?,
                    };
                    rigid_entries = Some(entries.clone());
                    entries.map(|entry| entry..entry + 1).collect()
                }
            };
            self.charge_for_pieces(geometry, texturing, palettes.len(), mesh_index)?;
            for palette in palettes {
                pieces.push(Piece {
                    geometry: self.bind_geometry(geometry, &palette)?,
                    material: primitive.material,
                    palette,
                    morphs: first_morph..first_morph + primitive.morph_target_count(),
                    skinned: skinning == Skinning::Skinned,
                    texturing,
                });
            }
        }

        Ok(Part {
            name: self.part_name(node_index, mesh)?,
            node: node_index,
            pieces,
        })
    }

    /// The parent's name is the last resort. gltfpack moves each mesh to a nameless child of the
    /// node that had it.
    fn part_name(&self, node: usize, mesh: &Mesh) -> Result<String, Cause> {
        let nodes = self.source.nodes;
        let parent = self.source.hierarchy.parent_of_node[node];
        let names = [
            nodes[node].name.as_deref(),
            mesh.name.as_deref(),
            parent.and_then(|parent| nodes[parent].name.as_deref()),
        ];
        let name = names.into_iter().flatten().find(|name| !name.is_empty());
        let budget = &self.source.accessors.budget;
        budget.copy_name(name.unwrap_or_default(), node)
    }

    /// Returns the entries of the palette that move a node's skinned primitives.
    fn skin_entries(&mut self, node: usize, skin: usize) -> Result<Range<usize>, Cause> {
        // A skinned mesh ignores its node's transform, so instances would have nothing to follow.
        if self.source.node_extensions[node].instancing().is_some() {
            let description = format!("{GPU_INSTANCING} on a skinned mesh");
            self.warnings.add(Warning::ExtensionIgnored(description));
        }
        self.palette.skin_range(skin)
    }

    /// Adds the entries of the palette that move a node's rigid primitives, one for each instance.
    fn add_rigid_entries(&mut self, node: usize) -> Result<Range<usize>, Cause> {
        let instances = match self.source.node_extensions[node].instancing() {
            Some(instancing) => instancing.read(node, self.source.accessors, self.warnings)?,
            None => vec![Affine3A::IDENTITY],
        };
        self.palette.add_instances(node, &instances)
    }

    /// Grows the bounds of these entries around a geometry. Returns the geometry to draw with them,
    /// which is a reversed copy if they mirror it.
    fn bind_geometry(&mut self, geometry: usize, palette: &Range<usize>) -> Result<usize, Cause> {
        let vertices = &self.geometries[geometry];
        self.palette.grow_bounds(palette.clone(), vertices)?;
        if self.palette.mirrors(palette, vertices) {
            self.reversed_copy_of(geometry)
        } else {
            Ok(geometry)
        }
    }

    fn texturing_of(&self, primitive: &Primitive) -> Result<Texturing, Cause> {
        match primitive.material {
            Some(material) => look_up(self.source.texturings, material, "material").copied(),
            None => Ok(Texturing::default()),
        }
    }

    /// Returns the index of a primitive's geometry, which is read on its first use, or `None` if
    /// the primitive draws nothing.
    fn geometry_for(
        &mut self,
        key: PrimitiveKey,
        primitive: &'a Primitive,
    ) -> Result<Option<usize>, Cause> {
        if let Some(&index) = self.geometry_of_primitive.get(&key) {
            return Ok(index);
        }
        let source = primitive.source(key.skinning);
        let index = match self.geometry_of_source.get(&source) {
            Some(&index) => index,
            None => self.read_geometry(primitive, key.skinning)?,
        };
        self.geometry_of_source.insert(source, index);
        self.geometry_of_primitive.insert(key, index);
        Ok(index)
    }

    fn read_geometry(
        &mut self,
        primitive: &Primitive,
        skinning: Skinning,
    ) -> Result<Option<usize>, Cause> {
        let Some(geometry) = primitive.read(self.source.accessors, skinning, self.warnings)? else {
            return Ok(None);
        };
        self.geometries.push(geometry);
        Ok(Some(self.geometries.len() - 1))
    }

    /// Charges the budget for `count` more uses of a geometry. The pieces share it here, but each
    /// gets its own vertices when they are merged for drawing.
    fn charge_for_pieces(
        &self,
        geometry: usize,
        texturing: Texturing,
        count: usize,
        mesh_index: usize,
    ) -> Result<(), Cause> {
        let geometry = &self.geometries[geometry];
        let mut bytes_each = PIECE_BYTES + DRAWN_COPIES * geometry.bytes();
        if texturing.has_normal_map && geometry.tangents.is_empty() {
            // The engine generates them, and keeps a copy besides those that are drawn.
            let tangent_bytes = geometry.positions.len() * size_of::<[f32; 4]>();
            bytes_each += (DRAWN_COPIES + 1) * tangent_bytes as u64;
        }
        let budget = &self.source.accessors.budget;
        budget.charge(bytes_each.saturating_mul(count as u64), || {
            format!("drawing mesh {mesh_index} on each node that has it")
        })
    }

    /// Returns the index of a copy of a geometry that faces the right way once it is mirrored.
    fn reversed_copy_of(&mut self, geometry: usize) -> Result<usize, Cause> {
        if let Some(&copy) = self.reversed_copies.get(&geometry) {
            return Ok(copy);
        }
        let original = &self.geometries[geometry];
        let budget = &self.source.accessors.budget;
        budget.charge(original.bytes(), || "a mirrored mesh".into())?;

        let copy = self.geometries.len();
        self.geometries.push(original.with_reversed_winding());
        self.reversed_copies.insert(geometry, copy);
        Ok(copy)
    }
}
