//! Skins geometry on the CPU into the rest pose, which is how it looks when no clip moves it.
//!
//! A mesh's own space can have any scale and orientation, while the rest pose is in model space.
//! Throughout, `binds` are the entries of the rig's palette that the geometry's joint indices count
//! from.

use glam::{Affine3A, Mat4, Vec3, Vec4};
use throng_core::{Bind, Rig};
use throng_gltf::Geometry;

/// The skinning matrix of one entry of the palette, in the rest pose.
pub(crate) fn model_from_mesh(rig: &Rig, bind: &Bind) -> Affine3A {
    let model_from_joint = rig.rest_pose()[bind.joint];
    model_from_joint * bind.joint_from_bind
}

/// For each vertex, the blend of its joints' skinning matrices in the rest pose.
pub(crate) fn vertex_matrices(rig: &Rig, binds: &[Bind], geometry: &Geometry) -> Vec<Affine3A> {
    let palette: Vec<Mat4> = binds
        .iter()
        .map(|bind| Mat4::from(model_from_mesh(rig, bind)))
        .collect();

    let mut matrices = Vec::with_capacity(geometry.joints.len());
    for (joints, weights) in geometry.joints.iter().zip(&geometry.weights) {
        let mut blended = Mat4::ZERO;
        for (&joint, &weight) in joints.iter().zip(weights) {
            blended += palette[usize::from(joint)] * weight;
        }
        matrices.push(Affine3A::from_mat4(blended));
    }
    matrices
}

/// Turns geometry into a rigid mesh in model space, which looks as the geometry does at rest. It
/// has one joint and no morph targets.
pub(crate) fn into_rigid(rig: &Rig, binds: &[Bind], mut geometry: Geometry) -> Geometry {
    let matrices = vertex_matrices(rig, binds, &geometry);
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
