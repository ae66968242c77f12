//! Puts geometry in its rest pose.

use glam::{Affine3A, Mat4, Vec3};
use throng_core::{Bind, Rig};
use throng_gltf::Geometry;

/// Each vertex's skinning matrix in the rest pose. `binds` is the geometry's part of the palette.
pub(crate) fn matrices(rig: &Rig, binds: &[Bind], geometry: &Geometry) -> Vec<Affine3A> {
    let palette: Vec<_> = binds
        .iter()
        .map(|bind| Mat4::from(rig.rest_pose()[bind.joint] * bind.joint_from_bind))
        .collect();
    let skin = |(joints, weights): (&[u16; 4], &[f32; 4])| {
        joints
            .iter()
            .zip(weights)
            .map(|(&joint, &weight)| palette[usize::from(joint)] * weight)
            .sum()
    };
    geometry
        .joints
        .iter()
        .zip(&geometry.weights)
        .map(skin)
        .map(Affine3A::from_mat4)
        .collect()
}

/// The geometry as it looks at rest, as a rigid mesh in model space.
pub(crate) fn baked(rig: &Rig, binds: &[Bind], mut geometry: Geometry) -> Geometry {
    for (vertex, matrix) in matrices(rig, binds, &geometry).into_iter().enumerate() {
        geometry.positions[vertex] = matrix
            .transform_point3(geometry.positions[vertex].into())
            .into();
        if let Some(normal) = geometry.normals.get_mut(vertex) {
            *normal = (matrix.matrix3.inverse().transpose() * Vec3::from(*normal))
                .normalize_or_zero()
                .into();
        }
        if let Some(tangent) = geometry.tangents.get_mut(vertex) {
            *tangent = (matrix.matrix3 * Vec3::from_slice(tangent))
                .normalize_or_zero()
                .extend(tangent[3])
                .into();
        }
    }
    geometry.joints.fill([0; 4]);
    geometry.weights.fill([1.0, 0.0, 0.0, 0.0]);
    geometry.morphs.clear();
    geometry
}
