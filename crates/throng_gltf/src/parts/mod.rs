//! Turns the scene's meshes into the parts of a character.
//!
//! Each node with a mesh becomes a [`Part`], and each of the mesh's primitives a [`Piece`]. A piece
//! refers to three lists that the whole character shares, and that grow as the parts are read: the
//! geometries, the palette of skinning matrices, and the morph targets.

mod morphs;
mod palette;
mod source;

use std::collections::HashMap;
use std::ops::Range;

use throng_core::Bind;

use crate::error::{Cause, inconsistent, look_up};
use crate::geometry::Geometry;
use crate::mesh::{Primitive, Skinning};
use crate::warning::Warnings;
use morphs::MorphList;
use palette::{PaletteBuilder, PaletteOwner};
pub(crate) use source::PartSource;

/// What each piece is charged to the import's budget, besides its vertices.
const PIECE_BYTES: u64 = 256;

/// The mesh of one node: what is shown or hidden by name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Part {
    /// The node's name, or failing that the mesh's. It is empty if neither has one.
    pub name: String,
    /// The index of the node in the file.
    pub node: usize,
    /// A piece for each of the mesh's primitives that has something to draw.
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
}

/// The parts of a scene, and the lists that their pieces refer to.
pub(crate) struct SceneParts {
    pub(crate) parts: Vec<Part>,
    pub(crate) geometries: Vec<Geometry>,
    /// The entries of the palette.
    pub(crate) binds: Vec<Bind>,
    pub(crate) morph_list: MorphList,
}

/// Makes a part of each node in the scene that has a mesh, parents first.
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
        reversed_copies: HashMap::new(),
    };
    let mut parts = Vec::new();
    for &node in &source.hierarchy.scene_nodes {
        if let Some(mesh) = source.nodes[node].mesh {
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
    /// For each geometry that some node mirrors, the index of its copy with reversed winding.
    reversed_copies: HashMap<usize, usize>,
}

impl PartBuilder<'_> {
    fn build_part(&mut self, node_index: usize, mesh_index: usize) -> Result<Part, Cause> {
        let node = &self.source.nodes[node_index];
        let mesh = look_up(self.source.meshes, mesh_index, "mesh")?;
        let first_morph = self.morph_list.add_node(self.source, node_index, mesh)?;

        let mut pieces = Vec::new();
        for (primitive_index, primitive) in mesh.primitives.iter().enumerate() {
            self.check_material(primitive)?;

            // Skinning takes both a skin on the node, and joints and weights on the vertices.
            let (skinning, owner) = match node.skin {
                Some(skin) if primitive.has_skin_attributes() => {
                    (Skinning::Skinned, PaletteOwner::Skin(skin.value()))
                }
                _ => (Skinning::Rigid, PaletteOwner::RigidNode(node_index)),
            };
            let key = PrimitiveKey {
                mesh: mesh_index,
                primitive: primitive_index,
                skinning,
            };
            let Some(mut geometry) = self.geometry_for(key, primitive)? else {
                continue;
            };
            self.charge_for_piece(geometry, mesh_index)?;

            let palette = self.palette.range_for(owner)?;
            let vertices = &self.geometries[geometry];
            self.palette.grow_bounds(palette.clone(), vertices)?;
            if self.palette.mirrors(&palette, vertices) {
                geometry = self.reversed_copy_of(geometry);
            }
            pieces.push(Piece {
                geometry,
                material: primitive.material,
                palette,
                morphs: first_morph..first_morph + primitive.morph_target_count(),
                skinned: skinning == Skinning::Skinned,
            });
        }

        let name = node.name.as_ref().or(mesh.name.as_ref());
        Ok(Part {
            name: name.cloned().unwrap_or_default(),
            node: node_index,
            pieces,
        })
    }

    fn check_material(&self, primitive: &Primitive) -> Result<(), Cause> {
        let material_count = self.source.material_count;
        match primitive.material {
            Some(material) if material >= material_count => Err(inconsistent!(
                "it refers to material {material}, but has only {material_count}"
            )),
            _ => Ok(()),
        }
    }

    /// Returns the index of a primitive's geometry, which is read on its first use, or `None` if
    /// the primitive draws nothing.
    fn geometry_for(
        &mut self,
        key: PrimitiveKey,
        primitive: &Primitive,
    ) -> Result<Option<usize>, Cause> {
        if let Some(&index) = self.geometry_of_primitive.get(&key) {
            return Ok(index);
        }
        let mut index = None;
        if let Some(geometry) =
            primitive.read(self.source.accessors, key.skinning, self.warnings)?
        {
            index = Some(self.geometries.len());
            self.geometries.push(geometry);
        }
        self.geometry_of_primitive.insert(key, index);
        Ok(index)
    }

    /// Charges the budget for one more use of a geometry. Its memory is shared, but each use visits
    /// every vertex and morph delta to find the bounds.
    fn charge_for_piece(&self, geometry: usize, mesh_index: usize) -> Result<(), Cause> {
        let geometry = &self.geometries[geometry];
        let visits = geometry.positions.len() * (1 + geometry.morphs.len());
        let budget = &self.source.accessors.budget;
        budget.charge(visits as u64 + PIECE_BYTES, || {
            format!("another use of mesh {mesh_index}")
        })
    }

    /// Returns the index of a copy of a geometry that faces the right way once it is mirrored.
    fn reversed_copy_of(&mut self, geometry: usize) -> usize {
        if let Some(&copy) = self.reversed_copies.get(&geometry) {
            return copy;
        }
        let copy = self.geometries.len();
        let reversed = self.geometries[geometry].with_reversed_winding();
        self.geometries.push(reversed);
        self.reversed_copies.insert(geometry, copy);
        copy
    }
}
