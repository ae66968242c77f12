//! Multiplies local transforms down the hierarchy.

use glam::{Affine3A, Mat3A, Vec3A};

use crate::trs::Trs;
use crate::widest::Instructions;

/// Writes each joint's matrix in *centred* space: the world's axes and units, with the origin at
/// the character. The character's position is added only at the end, by the palette stage, so a
/// character far from the origin rounds once and not once for each ancestor.
#[inline(always)]
pub(crate) fn hierarchy(
    with: Instructions,
    parents: &[Option<u16>],
    centred_from_model: Mat3A,
    locals: &[Trs],
    centred_from_joint: &mut [Affine3A],
) {
    let root = Affine3A { matrix3: centred_from_model, translation: Vec3A::ZERO };
    for (joint, (parent, local)) in parents.iter().zip(locals).enumerate() {
        let above = parent.map_or(&root, |parent| &centred_from_joint[usize::from(parent)]);
        centred_from_joint[joint] = with.multiply(above, &local.to_affine());
    }
}
