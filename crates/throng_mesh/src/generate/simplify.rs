//! Removes triangles from a geometry, with meshopt.
//!
//! Simplifying only removes triangles and reconnects the rest. The vertices that stay are
//! unchanged, skin weights included, so the result is just a new list of indices.
//!
//! meshopt judges an edit by how far it moves the surface, in the mesh's own space, and by how much
//! it changes a list of *attributes* that each vertex is given.

use std::collections::HashMap;

use glam::{Vec2, Vec3};
use meshopt::{SimplifyOptions, VertexDataAdapter};
use throng_core::{Bind, Rig};
use throng_gltf::{Geometry, Piece};

use super::deformation::influences;

/// What meshopt compares besides position. It reads this as a list of numbers.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Attributes {
    /// The weighted mean of the positions of the vertex's joints. At rest a straight arm has no
    /// shape at the elbow, so its vertices there look needless. But this changes at the elbow,
    /// which keeps enough of them to bend.
    joint_mean: [f32; 3],
    /// How far all morph targets together move it, at [`ALTERNATING_MORPH_WEIGHTS`].
    morph_sum: [f32; 3],
    normal: [f32; 3],
    /// In widths of a texture.
    uvs: [[f32; 2]; 2],
    color: [f32; 4],
}

const ATTRIBUTE_COUNT: usize = size_of::<Attributes>() / size_of::<f32>();

/// The morph targets are summed at these two weights in turn, so that a pair of opposites does not
/// cancel out.
const ALTERNATING_MORPH_WEIGHTS: [f32; 2] = [1.0, -0.5];

/// How much a change in `joint_mean` or `morph_sum` counts, against the same change in position.
const JOINT_WEIGHT: f32 = 0.25;
const MORPH_WEIGHT: f32 = 1.0;

/// How much a change of 1 in a normal, in texture coordinates or in a colour counts, as a multiple
/// of the level's error. So shading may change by as much at one level as at any other.
const NORMAL_WEIGHT: f32 = 1.0;
const UV_WEIGHT: f32 = 12.0;
const COLOR_WEIGHT: f32 = 12.0;

/// At a fine level, [`UV_WEIGHT`] alone would let a texture slide by many pixels. So coordinates that
/// a texture uses count at least as if it spanned this share of the mesh.
const MIN_TEXTURE_SPAN: f32 = 0.5;

/// The largest weight that meshopt is given. Weights grow without bound as a mesh gets smaller.
const MAX_WEIGHT: f32 = 10.0;

/// Numbers must be smaller than this. Measuring a triangle takes their fourth power, in `f32`.
const MAX_MAGNITUDE: f32 = 1e8;

/// What simplifying must leave alone.
pub(super) struct Locks {
    /// One for each vertex.
    is_locked: Vec<bool>,
    /// Whether small loose pieces may vanish.
    may_prune: bool,
}

impl Locks {
    pub(super) fn new(vertex_count: usize) -> Self {
        Self {
            is_locked: vec![false; vertex_count],
            may_prune: true,
        }
    }

    pub(super) fn is_locked(&self, vertex: u32) -> bool {
        self.is_locked[vertex as usize]
    }

    pub(super) fn lock_all(&mut self, vertices: &[u32]) {
        for &vertex in vertices {
            self.is_locked[vertex as usize] = true;
        }
    }

    pub(super) fn may_prune(&self) -> bool {
        self.may_prune
    }

    pub(super) fn keep_loose_pieces(&mut self) {
        self.may_prune = false;
    }
}

/// The vertices of one geometry, in the form that meshopt takes.
pub(super) struct Simplifier<'a> {
    geometry: &'a Geometry,
    positions: VertexDataAdapter<'a>,
    attributes: Vec<Attributes>,
    /// `None` for a set of texture coordinates that no texture uses.
    uv_scales: [Option<f32>; 2],
    /// The longest side of the box around the positions. Never zero.
    extent: f32,
}

impl<'a> Simplifier<'a> {
    /// `pieces` are those that draw the geometry. Returns `None` if its positions are absurd.
    pub(super) fn new(geometry: &'a Geometry, pieces: &[&Piece], rig: &Rig) -> Option<Self> {
        let coordinates = geometry.positions.as_flattened();
        if !coordinates.iter().copied().all(is_in_range) {
            return None;
        }
        let position_bytes = bytemuck::cast_slice(coordinates);
        let positions = VertexDataAdapter::new(position_bytes, size_of::<Vec3>(), 0).ok()?;

        let binds = &rig.binds()[pieces[0].palette.clone()];
        let uv_scales = uv_scales(pieces);
        let attributes = (0..geometry.positions.len())
            .map(|vertex| Attributes::of(geometry, vertex, binds, uv_scales))
            .collect();
        Some(Self {
            geometry,
            extent: meshopt::simplify_scale(&positions).max(f32::MIN_POSITIVE),
            positions,
            attributes,
            uv_scales,
        })
    }

    /// The widths of a texture in one unit of the first texture coordinates, if a texture uses them.
    pub(super) fn first_uv_scale(&self) -> Option<f32> {
        self.uv_scales[0]
    }

    /// The geometry's indices, with each vertex replaced by the first that is just like it. Without
    /// this, no two triangles of an unindexed mesh would share an edge to collapse.
    pub(super) fn welded_indices(&self) -> Vec<u32> {
        let geometry = self.geometry;
        let mut first_with_key = HashMap::with_capacity(geometry.positions.len());
        let mut replacements = Vec::with_capacity(geometry.positions.len());
        for (vertex, &attributes) in self.attributes.iter().enumerate() {
            let key = VertexKey {
                position: geometry.positions[vertex].map(f32::to_bits),
                joints: geometry.joints[vertex],
                attributes: bytemuck::cast(attributes),
            };
            let first = *first_with_key.entry(key).or_insert(vertex as u32);
            replacements.push(first);
        }
        let indices = geometry.indices.iter();
        indices
            .map(|&vertex| replacements[vertex as usize])
            .collect()
    }

    /// Removes triangles from `indices` for as long as meshopt estimates its error to be under
    /// `error`, which is in the mesh's units.
    pub(super) fn simplify(&self, indices: &[u32], error: f32, locks: &Locks) -> Vec<u32> {
        // Only the error limits how many triangles go.
        let target_index_count = 0;
        // The error is a distance, and edges may collapse across seams in the attributes.
        let mut options = SimplifyOptions::ErrorAbsolute | SimplifyOptions::Permissive;
        options.set(SimplifyOptions::Prune, locks.may_prune);
        let weights: [f32; ATTRIBUTE_COUNT] = bytemuck::cast(self.attribute_weights(error));
        let simplified = meshopt::simplify_with_attributes_and_locks(
            indices,
            &self.positions,
            bytemuck::cast_slice(&self.attributes),
            &weights,
            size_of::<Attributes>(),
            &locks.is_locked,
            target_index_count,
            error,
            options,
            None,
        );
        meshopt::optimize_vertex_cache(&simplified, self.attributes.len())
    }

    /// The weight of each attribute, at the level that has this error.
    fn attribute_weights(&self, error: f32) -> Attributes {
        // meshopt weighs attributes against positions that it has scaled to fit a unit cube. It
        // skips those whose weight is zero.
        let scaled = |weight: f32, is_present: bool| {
            if is_present {
                (weight / self.extent).min(MAX_WEIGHT)
            } else {
                0.0
            }
        };
        let geometry = self.geometry;
        let uv_weights = |set: usize| {
            let weight = match self.uv_scales[set] {
                Some(_) => (UV_WEIGHT * error).max(MIN_TEXTURE_SPAN * self.extent),
                // The game may give the mesh a material of its own, which would use the first set.
                None if set == 0 => UV_WEIGHT * error,
                None => 0.0,
            };
            [scaled(weight, !geometry.uvs[set].is_empty()); 2]
        };
        Attributes {
            joint_mean: [scaled(JOINT_WEIGHT, true); 3],
            morph_sum: [scaled(MORPH_WEIGHT, !geometry.morphs.is_empty()); 3],
            normal: [scaled(NORMAL_WEIGHT * error, true); 3],
            uvs: [uv_weights(0), uv_weights(1)],
            color: [scaled(COLOR_WEIGHT * error, !geometry.colors.is_empty()); 4],
        }
    }
}

/// [`Texturing::uv_scales`](throng_gltf::Texturing::uv_scales) of all these pieces together.
fn uv_scales(pieces: &[&Piece]) -> [Option<f32>; 2] {
    [0, 1].map(|set| {
        let scales = pieces
            .iter()
            .filter_map(|piece| piece.texturing.uv_scales[set]);
        scales.reduce(f32::max)
    })
}

impl Attributes {
    /// Any attribute that the geometry lacks, or that is out of range, is zero.
    fn of(geometry: &Geometry, vertex: usize, binds: &[Bind], uv_scales: [Option<f32>; 2]) -> Self {
        let mut joint_mean = Vec3::ZERO;
        for (bind, weight) in influences(geometry, vertex, binds) {
            let bind_from_joint = bind.joint_from_bind.inverse();
            joint_mean += Vec3::from(bind_from_joint.translation) * weight;
        }
        let mut morph_sum = Vec3::ZERO;
        let morph_weights = ALTERNATING_MORPH_WEIGHTS.into_iter().cycle();
        for (deltas, weight) in geometry.morphs.iter().zip(morph_weights) {
            let [position_delta, ..] = deltas[vertex];
            morph_sum += Vec3::from(position_delta) * weight;
        }
        let scaled_uv = |set: usize| {
            let uv = geometry.uvs[set].get(vertex).copied().unwrap_or_default();
            (Vec2::from(uv) * uv_scales[set].unwrap_or(1.0)).to_array()
        };
        let attributes = Self {
            joint_mean: joint_mean.into(),
            morph_sum: morph_sum.into(),
            normal: geometry.normals[vertex],
            uvs: [scaled_uv(0), scaled_uv(1)],
            color: geometry.colors.get(vertex).copied().unwrap_or_default(),
        };
        let numbers: [f32; ATTRIBUTE_COUNT] = bytemuck::cast(attributes);
        bytemuck::cast(numbers.map(|number| if is_in_range(number) { number } else { 0.0 }))
    }
}

/// Whether a number is safe to compute with. NaN is not.
fn is_in_range(value: f32) -> bool {
    value.abs() < MAX_MAGNITUDE
}

/// A vertex as bits, since floats cannot be hashed.
#[derive(PartialEq, Eq, Hash)]
struct VertexKey {
    position: [u32; 3],
    joints: [u16; 4],
    attributes: [u32; ATTRIBUTE_COUNT],
}
