//! Removes triangles from one piece. The vertices that stay are unchanged, skin weights included.

use std::collections::HashMap;

use glam::Vec3;
use meshopt::{SimplifyOptions, VertexDataAdapter};
use throng_core::{Bind, Rig};
use throng_gltf::{Geometry, Topology};

/// What is compared besides position: the mean of the joints, normal, UV and colour.
const ATTRIBUTES: usize = 11;

/// The indices of each level, given the most error that each may have, in model units.
pub(crate) fn simplify(
    rig: &Rig,
    binds: &[Bind],
    geometry: &Geometry,
    errors: &[f32],
) -> Vec<Vec<u32>> {
    let matrices = crate::rest::matrices(rig, binds, geometry);
    let positions: Vec<Vec3> = geometry
        .positions
        .iter()
        .zip(matrices)
        .map(|(&at, matrix)| matrix.transform_point3(at.into()))
        .collect();
    let adapter = VertexDataAdapter::new(bytemuck::cast_slice(&positions), size_of::<Vec3>(), 0);
    let is_sound = geometry.topology == Topology::Triangles
        && positions
            .iter()
            .all(|position| position.abs().max_element() < 1e15 && !position.is_nan());
    let (Ok(adapter), true) = (adapter, is_sound) else {
        return vec![geometry.indices.clone(); errors.len()];
    };
    let attributes = attributes(rig, binds, geometry);
    let extent = meshopt::simplify_scale(&adapter).max(f32::MIN_POSITIVE);
    let (unlocked, options) = (
        vec![false; positions.len()],
        SimplifyOptions::ErrorAbsolute | SimplifyOptions::Prune | SimplifyOptions::Permissive,
    );

    let (mut indices, mut spent) = (welded(geometry, &positions, &attributes), 0.0f32);
    let levels = errors.iter().map(|&error| {
        // Attributes are weighed against positions that meshopt has scaled to a unit cube. Shading
        // may change by as much at one level as at any other, so its weights go with the error.
        let [joint, normal, uv, color] =
            [0.25, error, 12.0 * error, 12.0 * error].map(|weight| (weight / extent).min(10.0));
        let weights = [
            joint, joint, joint, normal, normal, normal, uv, uv, color, color, color,
        ];
        // Each level starts from the last. Their errors point in unrelated directions.
        let allowed = (error * error - spent * spent).max(0.0).sqrt();
        if !indices.is_empty() {
            let stride = ATTRIBUTES * size_of::<f32>();
            indices = meshopt::simplify_with_attributes_and_locks(
                &indices,
                &adapter,
                attributes.as_flattened(),
                &weights,
                stride,
                &unlocked,
                0,
                allowed,
                options,
                None,
            );
        }
        spent = error;
        meshopt::optimize_vertex_cache(&indices, positions.len())
    });
    levels.collect()
}

fn attributes(rig: &Rig, binds: &[Bind], geometry: &Geometry) -> Vec<[f32; ATTRIBUTES]> {
    let of_vertex = |vertex: usize| {
        // A straight arm has no shape at the elbow to keep, but this changes there.
        let influences = geometry.joints[vertex]
            .into_iter()
            .zip(geometry.weights[vertex]);
        let joint: Vec3 = influences
            .map(|(joint, weight)| {
                Vec3::from(rig.rest_pose()[binds[usize::from(joint)].joint].translation) * weight
            })
            .sum();
        let [nx, ny, nz] = geometry.normals.get(vertex).copied().unwrap_or_default();
        let [u, v] = geometry.uvs[0].get(vertex).copied().unwrap_or_default();
        let [r, g, b, _] = geometry.colors.get(vertex).copied().unwrap_or_default();
        [joint.x, joint.y, joint.z, nx, ny, nz, u, v, r, g, b]
            .map(|value| if value.abs() < 1e15 { value } else { 0.0 })
    };
    (0..geometry.positions.len()).map(of_vertex).collect()
}

/// The indices, with vertices that are alike made one. In an unindexed mesh no two triangles touch.
fn welded(geometry: &Geometry, positions: &[Vec3], attributes: &[[f32; ATTRIBUTES]]) -> Vec<u32> {
    let mut first_alike = HashMap::with_capacity(positions.len());
    let keys = positions
        .iter()
        .zip(attributes)
        .map(|(position, attributes)| {
            (
                position.to_array().map(f32::to_bits),
                attributes.map(f32::to_bits),
            )
        });
    let kept: Vec<u32> = keys
        .zip(0..)
        .map(|(key, vertex)| *first_alike.entry(key).or_insert(vertex))
        .collect();
    geometry
        .indices
        .iter()
        .map(|&vertex| kept[vertex as usize])
        .collect()
}
