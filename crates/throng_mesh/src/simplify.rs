//! Generates the coarser levels of detail of one geometry, with meshopt.
//!
//! Simplifying only removes triangles and reconnects the rest. The vertices that stay are
//! unchanged, skin weights included, so each level is just a new list of indices.
//!
//! meshopt judges an edit by how far it moves the surface, which it measures here in the rest pose,
//! and by how much it changes a list of *attributes* that each vertex is given.

use std::collections::HashMap;

use glam::Vec3;
use meshopt::{SimplifyOptions, VertexDataAdapter};
use throng_core::{Bind, Rig};
use throng_gltf::{Geometry, Topology};

use crate::rest_pose;

/// What meshopt compares besides position: the weighted mean of the positions of a vertex's joints
/// (3 numbers), its normal (3), its first texture coordinates (2) and its colour (3).
type Attributes = [f32; ATTRIBUTE_COUNT];
const ATTRIBUTE_COUNT: usize = 11;

/// How much a change in the mean position of a vertex's joints counts, against the same change in
/// its own position.
const JOINT_WEIGHT: f32 = 0.25;

/// How much a change of 1 in a normal, in texture coordinates or in a colour counts, as a multiple
/// of the level's error. So shading may change by as much at one level as at any other.
const NORMAL_WEIGHT: f32 = 1.0;
const UV_WEIGHT: f32 = 12.0;
const COLOR_WEIGHT: f32 = 12.0;

/// The largest weight that meshopt is given. Weights grow without bound as a mesh gets smaller.
const MAX_WEIGHT: f32 = 10.0;

/// Numbers must be smaller than this to be passed to meshopt, which squares them in `f32`.
const MAX_MAGNITUDE: f32 = 1e15;

/// Returns the indices of a level for each of `errors`, which are increasing distances in model
/// units. `binds` are the entries of the palette that the geometry's joint indices count from.
///
/// Points, lines and meshes with absurd positions keep all their indices at every level.
pub(crate) fn simplify(
    rig: &Rig,
    binds: &[Bind],
    geometry: &Geometry,
    errors: &[f32],
) -> Vec<Vec<u32>> {
    let positions = rest_positions(rig, binds, geometry);
    let Some(simplifier) = Simplifier::new(rig, binds, geometry, &positions) else {
        return vec![geometry.indices.clone(); errors.len()];
    };

    // Each level is simplified from the one before.
    let mut indices = weld(&geometry.indices, &positions, &simplifier.attributes);
    let mut previous_error = 0.0;
    let mut levels = Vec::with_capacity(errors.len());
    for &error in errors {
        if !indices.is_empty() {
            indices = simplifier.next_level(&indices, previous_error, error);
        }
        levels.push(meshopt::optimize_vertex_cache(&indices, positions.len()));
        previous_error = error;
    }
    levels
}

/// The vertices of one geometry, in the form that meshopt takes.
struct Simplifier<'a> {
    positions: VertexDataAdapter<'a>,
    attributes: Vec<Attributes>,
    /// Whether each vertex must be kept. None must, but meshopt wants the list.
    is_locked: Vec<bool>,
    /// The longest side of the box around the positions. Never zero.
    extent: f32,
}

impl<'a> Simplifier<'a> {
    /// Returns `None` for a geometry that cannot be simplified.
    fn new(rig: &Rig, binds: &[Bind], geometry: &Geometry, positions: &'a [Vec3]) -> Option<Self> {
        let mut coordinates = positions.iter().flat_map(Vec3::to_array);
        if geometry.topology != Topology::Triangles || !coordinates.all(is_in_range) {
            return None;
        }
        let position_bytes = bytemuck::cast_slice(positions);
        let adapter = VertexDataAdapter::new(position_bytes, size_of::<Vec3>(), 0).ok()?;
        let extent = meshopt::simplify_scale(&adapter).max(f32::MIN_POSITIVE);
        let attributes = (0..positions.len())
            .map(|vertex| vertex_attributes(rig, binds, geometry, vertex))
            .collect();
        Some(Self {
            positions: adapter,
            attributes,
            is_locked: vec![false; positions.len()],
            extent,
        })
    }

    /// Simplifies `indices`, which already stray from the full mesh by `previous_error`, until they
    /// stray by `error`.
    fn next_level(&self, indices: &[u32], previous_error: f32, error: f32) -> Vec<u32> {
        // The errors of two steps point in unrelated directions, so their squares add up.
        let squared_step = error * error - previous_error * previous_error;
        let step_error = squared_step.max(0.0).sqrt();

        // Only the error limits how many triangles go.
        let target_index_count = 0;
        // The error is in model units, small loose pieces may vanish, and edges may collapse across
        // seams in the attributes.
        let options =
            SimplifyOptions::ErrorAbsolute | SimplifyOptions::Prune | SimplifyOptions::Permissive;
        meshopt::simplify_with_attributes_and_locks(
            indices,
            &self.positions,
            self.attributes.as_flattened(),
            &self.attribute_weights(error),
            size_of::<Attributes>(),
            &self.is_locked,
            target_index_count,
            step_error,
            options,
            None,
        )
    }

    /// The weight of each attribute, at the level that has this error.
    fn attribute_weights(&self, error: f32) -> Attributes {
        // meshopt weighs attributes against positions that it has scaled to fit a unit cube.
        let scaled = |weight: f32| (weight / self.extent).min(MAX_WEIGHT);
        let joint = scaled(JOINT_WEIGHT);
        let normal = scaled(NORMAL_WEIGHT * error);
        let uv = scaled(UV_WEIGHT * error);
        let color = scaled(COLOR_WEIGHT * error);
        [
            joint, joint, joint, normal, normal, normal, uv, uv, color, color, color,
        ]
    }
}

/// Whether a number is safe to pass to meshopt. NaN is not.
fn is_in_range(value: f32) -> bool {
    value.abs() < MAX_MAGNITUDE
}

/// The position of each vertex in the rest pose, in model space.
fn rest_positions(rig: &Rig, binds: &[Bind], geometry: &Geometry) -> Vec<Vec3> {
    let matrices = rest_pose::vertex_matrices(rig, binds, geometry);
    geometry
        .positions
        .iter()
        .zip(matrices)
        .map(|(&position, matrix)| matrix.transform_point3(position.into()))
        .collect()
}

/// Any attribute that the geometry lacks, or that is out of range, is zero.
fn vertex_attributes(rig: &Rig, binds: &[Bind], geometry: &Geometry, vertex: usize) -> Attributes {
    // At rest a straight arm has no shape at the elbow, so its vertices there look needless. The
    // mean position of their joints changes at the elbow, which keeps enough of them to bend.
    let mut joint_mean = Vec3::ZERO;
    let joints = geometry.joints[vertex];
    let weights = geometry.weights[vertex];
    for (joint, weight) in joints.into_iter().zip(weights) {
        let model_from_joint = rig.rest_pose()[binds[usize::from(joint)].joint];
        joint_mean += Vec3::from(model_from_joint.translation) * weight;
    }

    let normal = Vec3::from(geometry.normals.get(vertex).copied().unwrap_or_default());
    let uv = geometry.uvs[0].get(vertex).copied().unwrap_or_default();
    let [red, green, blue, _alpha] = geometry.colors.get(vertex).copied().unwrap_or_default();
    let attributes = [
        joint_mean.x,
        joint_mean.y,
        joint_mean.z,
        normal.x,
        normal.y,
        normal.z,
        uv[0],
        uv[1],
        red,
        green,
        blue,
    ];
    attributes.map(|value| if is_in_range(value) { value } else { 0.0 })
}

/// A vertex as bits, since floats cannot be hashed.
#[derive(PartialEq, Eq, Hash)]
struct VertexKey {
    position: [u32; 3],
    attributes: [u32; ATTRIBUTE_COUNT],
}

/// Returns `indices` with each vertex replaced by the first that has the same position and
/// attributes. Without this, no two triangles of an unindexed mesh would share an edge to collapse.
fn weld(indices: &[u32], positions: &[Vec3], attributes: &[Attributes]) -> Vec<u32> {
    let mut first_with_key = HashMap::with_capacity(positions.len());
    let mut replacements = Vec::with_capacity(positions.len());
    for (vertex, (position, attributes)) in positions.iter().zip(attributes).enumerate() {
        let key = VertexKey {
            position: position.to_array().map(f32::to_bits),
            attributes: attributes.map(f32::to_bits),
        };
        let first = *first_with_key.entry(key).or_insert(vertex as u32);
        replacements.push(first);
    }
    indices
        .iter()
        .map(|&vertex| replacements[vertex as usize])
        .collect()
}
