//! The CPU's results for the probes that the GPU has yet to answer.
//!
//! A probe is one frame's request to read poses back from the GPU. Answers arrive in order and a
//! few frames late, and some never do.

use std::collections::VecDeque;
use std::sync::Arc;

use bevy::math::Affine3A;
use bevy::prelude::*;
use throng_core::Model;
use throng_gpu::Stage;

/// A probe that has had no answer for this many frames is taken to have been dropped.
const MAX_FRAMES_WAITED: u32 = 64;

/// What the CPU made of one character in one frame.
pub(super) struct ExpectedCharacter {
    pub(super) entity: Entity,
    pub(super) model: Arc<Model>,
    pub(super) world_from_model: Affine3A,
    /// The skinning matrices of its whole pose.
    pub(super) palette: Vec<Mat4>,
    /// Whether the GPU's palette is read back. If not, it is worked out from the joints that the GPU
    /// wrote for the last partial pose.
    pub(super) is_palette_read: bool,
    /// In the order in which the GPU writes them.
    pub(super) partial_poses: Vec<PartialPose>,
}

/// A character's pose with only some of its animation applied.
pub(super) struct PartialPose {
    /// The stage that is at fault if this is the first partial pose to be wrong.
    pub(super) stage: Stage,
    /// Each joint's world matrix, in the rig's order.
    pub(super) joints: Vec<Mat4>,
}

/// The probes that are waiting for an answer, oldest first.
#[derive(Resource, Default)]
pub(super) struct PendingProbes(VecDeque<PendingProbe>);

struct PendingProbe {
    /// The `FrameCount` of the frame that made it.
    frame: u32,
    frames_waited: u32,
    characters: Vec<ExpectedCharacter>,
}

impl PendingProbes {
    pub(super) fn push(&mut self, frame: u32, characters: Vec<ExpectedCharacter>) {
        self.0.push_back(PendingProbe {
            frame,
            frames_waited: 0,
            characters,
        });
    }

    /// Removes the probe of `frame`, and returns its characters. Older probes are dropped, because
    /// their answers would have arrived first.
    pub(super) fn take(&mut self, frame: u32) -> Option<Vec<ExpectedCharacter>> {
        let older_count = self.0.iter().position(|probe| probe.frame == frame)?;
        self.0.drain(..older_count);
        self.0.pop_front().map(|probe| probe.characters)
    }

    /// Counts one more frame of waiting, and drops the probes that have waited too long. Each holds
    /// its characters' models, which could not be freed otherwise.
    pub(super) fn age_by_one_frame(&mut self) {
        for probe in &mut self.0 {
            probe.frames_waited += 1;
        }
        self.0
            .retain(|probe| probe.frames_waited < MAX_FRAMES_WAITED);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn probes_of_frames(frames: &[u32]) -> PendingProbes {
        let mut pending = PendingProbes::default();
        for &frame in frames {
            pending.push(frame, Vec::new());
        }
        pending
    }

    fn frames(pending: &PendingProbes) -> Vec<u32> {
        pending.0.iter().map(|probe| probe.frame).collect()
    }

    #[test]
    fn an_answer_drops_older_probes_even_when_the_frame_count_wraps() {
        let mut pending = probes_of_frames(&[u32::MAX, 0, 1]);
        assert!(pending.take(0).is_some());
        assert_eq!(frames(&pending), [1]);
    }

    #[test]
    fn an_answer_to_a_dropped_probe_leaves_the_others() {
        let mut pending = probes_of_frames(&[5, 6]);
        assert!(pending.take(4).is_none());
        assert_eq!(frames(&pending), [5, 6]);
    }

    #[test]
    fn a_probe_without_an_answer_is_dropped_in_the_end() {
        let mut pending = probes_of_frames(&[0]);
        for frame in 1..MAX_FRAMES_WAITED {
            pending.age_by_one_frame();
            assert_eq!(frames(&pending), [0], "after {frame} frames");
        }
        pending.age_by_one_frame();
        assert!(frames(&pending).is_empty());
    }
}
