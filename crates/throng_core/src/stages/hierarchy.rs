//! Multiplies local transforms down the hierarchy.

use glam::{Affine3A, Mat3A, Vec3A};

use crate::math::Trs;
use crate::math::simd::{Aligned, Instructions};

/// Writes each joint's matrix in *centred* space: the world's axes and units, with the origin at
/// the character. The character's position is added only at the end, by the palette stage, so a
/// character far from the origin rounds once and not once for each ancestor.
#[inline(always)]
pub(crate) fn hierarchy(
    with: Instructions,
    by_depth: &[(u16, Option<u16>)],
    centred_from_model: Mat3A,
    locals: &[Trs],
    centred_from_joint: &mut [Aligned],
) {
    let root = Affine3A {
        matrix3: centred_from_model,
        translation: Vec3A::ZERO,
    };
    // A pass of their own keeps each chain of instructions short enough to overlap with the next.
    with.to_affines(locals, centred_from_joint);
    for &(joint, parent) in by_depth {
        let above = parent.map_or(&root, |parent| &centred_from_joint[usize::from(parent)].0);
        centred_from_joint[usize::from(joint)].0 =
            with.multiply(above, &centred_from_joint[usize::from(joint)].0);
    }
}
