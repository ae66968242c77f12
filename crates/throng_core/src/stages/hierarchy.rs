//! The `hierarchy` stage: multiplies local transforms down the skeleton.
//!
//! Its matrices are in *centred* space, which has the world's axes and units, and its origin at the
//! character. The `palette` stage adds the character's position at the very end, so a character far
//! from the world's origin rounds once, and not once for each ancestor.

use glam::{Affine3A, Mat3A, Vec3A};

use crate::math::Trs;
use crate::math::simd::{AlignedAffine, Simd};
use crate::rig::ParentLink;

/// Writes each joint's matrix in centred space. `links` lists every joint after its parent.
#[inline(always)]
pub(crate) fn hierarchy(
    simd: Simd,
    links: &[ParentLink],
    centred_from_model: Mat3A,
    locals: &[Trs],
    centred_from_joint: &mut [AlignedAffine],
) {
    let centred_from_model = Affine3A {
        matrix3: centred_from_model,
        translation: Vec3A::ZERO,
    };

    // Each slot first gets its joint's local matrix. Doing this in a pass of its own keeps each
    // chain of instructions short enough for the processor to overlap it with the next.
    simd.to_affines(locals, centred_from_joint);

    for link in links {
        let joint = usize::from(link.joint);
        let centred_from_parent = match link.parent {
            Some(parent) => &centred_from_joint[usize::from(parent)].0,
            None => &centred_from_model,
        };
        let parent_from_joint = &centred_from_joint[joint].0;
        centred_from_joint[joint].0 = simd.multiply(centred_from_parent, parent_from_joint);
    }
}
