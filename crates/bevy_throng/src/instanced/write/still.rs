//! Keeps a written pose on the GPU once it has stopped changing, so that a ragdoll at rest costs no
//! more than a character that plays a clip.
//!
//! The pose becomes a block of the catalog. It is dropped as soon as anything moves.

use std::sync::Arc;

use bevy::math::Affine3A;
use throng_core::Program;
use throng_instanced::catalog::still_pose;

use super::FrameContext;
use crate::instanced::catalog::Block;

/// A pose is kept once it has lasted this many frames. One that changes at each fixed tick never does.
const FRAMES_UNTIL_KEPT: u32 = 16;

/// On a character whose written pose is as it was in the last frame.
pub(in crate::instanced) struct StillPose {
    world_from_character: Affine3A,
    frames: u32,
    kept: Option<KeptPose>,
}

pub(super) struct KeptPose {
    pub(super) block: Arc<Block>,
    pub(super) world_from_model: Affine3A,
    pub(super) joint_count: u32,
}

impl StillPose {
    /// Counts one more frame in which the animator has not changed.
    pub(super) fn count_frame(still: &mut Option<Box<Self>>, world_from_character: Affine3A) {
        match still {
            Some(still) if still.world_from_character == world_from_character => {
                still.frames = still.frames.saturating_add(1);
            }
            _ => {
                *still = Some(Box::new(Self {
                    world_from_character,
                    frames: 0,
                    kept: None,
                }));
            }
        }
    }

    pub(super) fn kept(&self) -> Option<&KeptPose> {
        self.kept.as_ref()
    }

    /// Puts the pose in the catalog if this is the frame for that. If that is full, the character
    /// goes on being posed.
    pub(super) fn keep_if_due(&mut self, program: &Program, frame: &FrameContext) {
        if self.frames != FRAMES_UNTIL_KEPT {
            return;
        }
        let units = still_pose(program);
        let mut tables = frame.lock_tables();
        self.kept = tables.catalog.add(units).ok().map(|block| KeptPose {
            block,
            world_from_model: program.world_from_model(),
            joint_count: program.model().rig().joints().len() as u32,
        });
    }
}
