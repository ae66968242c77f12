//! Skins geometry on the CPU into one pose.
//!
//! A mesh's own space can have any scale and orientation, while a pose is in model space.
//! Throughout, `binds` are the entries of the rig's palette that the geometry's joint indices count
//! from.

use glam::{Affine3A, Mat4, Vec3, Vec4};
use throng_core::Bind;
use throng_gltf::Geometry;

/// For each vertex, the blend of its joints' skinning matrices.
pub(crate) fn vertex_matrices(
    model_from_joint: &[Affine3A],
    binds: &[Bind],
    geometry: &Geometry,
) -> Vec<Affine3A> {
    let mut matrices = Vec::with_capacity(geometry.joints.len());
    for (joints, weights) in geometry.joints.iter().zip(&geometry.weights) {
        let mut blended = Mat4::ZERO;
        for (&joint, &weight) in joints.iter().zip(weights) {
            let bind = &binds[usize::from(joint)];
            blended += Mat4::from(model_from_joint[bind.joint] * bind.joint_from_bind) * weight;
        }
        matrices.push(Affine3A::from_mat4(blended));
    }
    matrices
}

/// Turns geometry into a rigid mesh in model space, which looks as the geometry does in a pose.
/// It has one joint and no morph targets.
pub(crate) fn into_rigid(
    model_from_joint: &[Affine3A],
    binds: &[Bind],
    mut geometry: Geometry,
) -> Geometry {
    let matrices = vertex_matrices(model_from_joint, binds, &geometry);
    for (position, matrix) in geometry.positions.iter_mut().zip(&matrices) {
        *position = matrix.transform_point3(Vec3::from(*position)).into();
    }
    for (normal, matrix) in geometry.normals.iter_mut().zip(&matrices) {
        // The inverse transpose keeps a normal at right angles to an unevenly scaled surface.
        let direction = matrix.matrix3.inverse().transpose() * Vec3::from(*normal);
        *normal = direction.normalize_or_zero().into();
    }
    for (tangent, matrix) in geometry.tangents.iter_mut().zip(&matrices) {
        let original = Vec4::from(*tangent);
        let direction = matrix.matrix3 * original.truncate();
        *tangent = direction.normalize_or_zero().extend(original.w).into();
    }

    geometry.joints.fill([0; 4]);
    geometry.weights.fill([1.0, 0.0, 0.0, 0.0]);
    geometry.morphs.clear();
    geometry
}
