//! Makes the world-space matrices that vertices are skinned with.

use glam::{Affine3A, Mat4, Vec3A};

use crate::math::simd::{Aligned, Instructions, with_widest};
use crate::rig::Bind;

/// Appends one matrix for each bind to `palette`.
#[inline(always)]
pub(crate) fn palette(
    with: Instructions,
    binds: &[Bind],
    centred_from_joint: &[Aligned],
    centre: Vec3A,
    palette: &mut Vec<Mat4>,
) {
    append_each(
        palette,
        binds,
        #[inline(always)]
        |bind| {
            with.multiply_out(
                &centred_from_joint[bind.joint].0,
                &bind.joint_from_bind,
                centre,
            )
        },
    );
}

/// `Vec::extend` is not inlined, so its loop would not get the caller's vector instructions.
#[inline(always)]
fn append_each<T>(palette: &mut Vec<Mat4>, items: &[T], matrix: impl Fn(&T) -> Mat4) {
    palette.reserve(items.len());
    for (slot, item) in palette.spare_capacity_mut().iter_mut().zip(items) {
        slot.write(matrix(item));
    }
    // SAFETY: room for `items.len()` more was reserved, and the loop has written each of them.
    unsafe { palette.set_len(palette.len() + items.len()) };
}

/// Appends a palette that was made earlier, moved by `now_from_before`.
pub fn append_moved(now_from_before: Affine3A, before: &[Mat4], palette: &mut Vec<Mat4>) {
    with_widest(
        #[inline(always)]
        |with| {
            append_each(
                palette,
                before,
                #[inline(always)]
                |&matrix| {
                    with.multiply_out(&now_from_before, &Affine3A::from_mat4(matrix), Vec3A::ZERO)
                },
            )
        },
    );
}
