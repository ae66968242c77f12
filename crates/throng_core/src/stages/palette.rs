//! Makes the world-space matrices that vertices are skinned with.

use glam::{Affine3A, Mat4, Vec3A};

use crate::rig::Bind;

/// Appends one matrix for each bind to `palette`.
#[inline(always)]
pub(crate) fn palette(binds: &[Bind], centred_from_joint: &[Affine3A], centre: Vec3A, palette: &mut Vec<Mat4>) {
    palette.extend(
        binds.iter().map(|bind| Mat4::from(in_world(centred_from_joint[bind.joint] * bind.joint_from_bind, centre))),
    );
}

#[inline(always)]
pub(crate) fn in_world(mut centred: Affine3A, centre: Vec3A) -> Affine3A {
    centred.translation += centre;
    centred
}

/// Appends a palette that was made earlier, moved by `now_from_before`.
pub fn append_moved(now_from_before: Affine3A, before: &[Mat4], palette: &mut Vec<Mat4>) {
    palette.extend(before.iter().map(|&matrix| Mat4::from(now_from_before * Affine3A::from_mat4(matrix))));
}
