//! The `palette` stage: makes the world-space matrices that vertices are skinned with.
//!
//! It takes each joint's matrix in *centred* space, which is the world with its origin moved to the
//! character, applies the inverse bind matrix, and adds the character's position.

use glam::{Affine3A, Mat4, Vec3A};

use crate::math::simd::{AlignedAffine, Simd, vectorize};
use crate::rig::Bind;

/// Appends one matrix for each bind to `palette`, for a character at `centre`.
#[inline(always)]
pub(crate) fn palette(
    simd: Simd,
    binds: &[Bind],
    centred_from_joint: &[AlignedAffine],
    centre: Vec3A,
    palette: &mut Vec<Mat4>,
) {
    append_each(
        palette,
        binds,
        #[inline(always)]
        |bind| {
            let centred_from_joint = &centred_from_joint[bind.joint].0;
            simd.multiply_to_mat4(centred_from_joint, &bind.joint_from_bind, centre)
        },
    );
}

/// Carries a pose: appends a palette that was made earlier, moved by `now_from_before`. It is the
/// CPU's counterpart of the shader's `carry`.
pub fn append_moved(now_from_before: Affine3A, before: &[Mat4], palette: &mut Vec<Mat4>) {
    vectorize(
        #[inline(always)]
        |simd| {
            append_each(
                palette,
                before,
                #[inline(always)]
                |&matrix| {
                    let before_from_bind = Affine3A::from_mat4(matrix);
                    simd.multiply_to_mat4(&now_from_before, &before_from_bind, Vec3A::ZERO)
                },
            );
        },
    );
}

/// Appends the matrix of each of `items`. `Vec::extend` would do, but it is not inlined, so its
/// loop would not get the caller's vector instructions.
#[inline(always)]
fn append_each<T>(palette: &mut Vec<Mat4>, items: &[T], matrix_of: impl Fn(&T) -> Mat4) {
    palette.reserve(items.len());
    for (slot, item) in palette.spare_capacity_mut().iter_mut().zip(items) {
        slot.write(matrix_of(item));
    }
    // SAFETY: room for `items.len()` more was reserved, and the loop has written each of them.
    unsafe { palette.set_len(palette.len() + items.len()) };
}
