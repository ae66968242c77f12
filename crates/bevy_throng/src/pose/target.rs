//! The components through which a way of drawing asks for a character's pose.

use std::ops::Range;

use bevy::prelude::*;
use throng_gpu::Socket;

use super::bones::BoneReadback;

/// Where in the palette buffer a character's matrices go. Changing it has the character posed again.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct PoseTarget {
    /// The slots of its skinning matrices. Empty while it is not drawn.
    pub(crate) palette: Range<u32>,
    /// One more matrix for each prop, and for each bind of a garment that the body lacks. A socket's
    /// `fresh` flag counts only in the frame in which this component has changed.
    pub(crate) sockets: Vec<Socket>,
    /// Must be changed whenever `palette` holds something that is not this character's last pose:
    /// after it has moved to other slots, or the skeleton has been replaced.
    pub(crate) generation: u32,
}

/// Whether a character's palette is needed in this frame. Nothing looks at whether it has changed.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct PoseDemand {
    /// Some camera or shadow map draws the character.
    pub(crate) is_visible: bool,
    pub(crate) rate: PoseRate,
    /// Its level of detail, which only the statistics need.
    pub(crate) level: u8,
    /// How far leaving small joints out may move a vertex, in model units.
    pub(crate) joint_error: f32,
}

/// On a character whose way of drawing arranges for its pose itself. Only its tracked bones are
/// then left to do here.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct WithoutPalette;

/// A query filter for the characters that posing may have work for.
pub(super) type MayNeedPose = Or<(Without<WithoutPalette>, With<BoneReadback>)>;

/// How often a character needs a new pose. On the frames between, it may be carried: it keeps its
/// last pose, and only moves with its transform.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum PoseRate {
    /// On every frame.
    #[default]
    Full,
    /// On every second frame.
    Half,
    /// On every fourth frame.
    Quarter,
}

impl PoseRate {
    /// Whether `character` is due for a new pose in `frame`. Characters take turns, so that the
    /// work is spread evenly over the frames.
    #[inline]
    pub(super) fn is_due(self, character: Entity, frame: u32) -> bool {
        let turn = frame.wrapping_add(character.index_u32());
        match self {
            Self::Full => true,
            Self::Half => turn.is_multiple_of(2),
            Self::Quarter => turn.is_multiple_of(4),
        }
    }
}
