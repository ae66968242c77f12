//! Decides what a character's palette needs in this frame, from what the buffers already hold.
//!
//! There are two palette buffers, which swap on every frame. The current one is drawn, and motion
//! vectors compare it with the previous one. So a character that has stopped changing must be posed
//! once more, into the other buffer, and can then be left alone.

use bevy::math::Affine3A;
use bevy::prelude::*;

use super::target::PoseRate;

/// What posing remembers about a character from one frame to the next.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct PoseHistory {
    contents: Contents,
    /// `contents` is true only while the generation stays the same.
    generation: Generation,
    /// Where the character stood in the last frame.
    pub(super) world_from_character: Affine3A,
    /// The job that `extract` has left for the CPU back end.
    pub(super) cpu_job: Option<Job>,
    /// Kept for a distant character on the CPU back end, which needs it to carry the character.
    pub(super) last_cpu_palette: Option<Box<KeptPalette>>,
    /// The error that its last pose was allowed for leaving joints out, or zero if it had them all.
    pub(super) joint_error: f32,
    /// Whether its spring bones swung in the last frame.
    pub(super) has_swung: bool,
    /// Whether the compute pass writes its whole palette in this frame.
    pub(crate) is_posed_on_gpu: bool,
}

/// A copy of the skinning matrices that the CPU back end last worked out.
#[derive(Default)]
pub(super) struct KeptPalette {
    pub(super) matrices: Vec<Mat4>,
    /// Where the character stood then.
    pub(super) world_from_character: Affine3A,
}

/// Two counters, one of which changes whenever a character's slots lose their contents.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Generation {
    /// That of the palette buffers as a whole.
    pub(super) buffers: u32,
    /// That of the character's own slots.
    pub(super) slots: u32,
}

/// What the two buffers hold for a character, at the end of a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Contents {
    /// Nothing that can be drawn.
    #[default]
    Nothing,
    /// The buffer that was drawn has an older pose, which was carried.
    OlderPose,
    /// The buffer that was drawn has that frame's pose.
    LatestInOne,
    /// Both buffers have that frame's pose.
    LatestInBoth,
}

/// What to do with a character's palette in this frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Job {
    /// Leave it alone.
    Skip,
    /// Keep the last pose, and move it with the transform.
    Carry,
    /// Evaluate the pose into the current buffer.
    Pose,
    /// Evaluate it into both buffers. The previous one holds nothing of this character's, and would
    /// give wrong motion vectors.
    PoseIntoBoth,
}

/// What is true of a character in this frame.
#[derive(Debug)]
pub(super) struct FrameState {
    pub(super) generation: Generation,
    pub(super) is_visible: bool,
    /// Its pose, its place or its slots differ from the last frame's.
    pub(super) is_changed: bool,
    /// It can do without a new pose in this frame, and carrying it would save time.
    pub(super) may_carry: bool,
}

impl PoseHistory {
    /// Keeps a copy of a palette from the CPU back end, if the character may be carried.
    #[inline]
    pub(super) fn keep_palette(
        &mut self,
        palette: &[Mat4],
        rate: PoseRate,
        world_from_character: Affine3A,
    ) {
        if rate == PoseRate::Full {
            self.last_cpu_palette = None;
            return;
        }
        let kept = self.last_cpu_palette.get_or_insert_default();
        palette.clone_into(&mut kept.matrices);
        kept.world_from_character = world_from_character;
    }

    /// Chooses this frame's job, and records what the buffers will hold once it is done.
    #[inline]
    pub(super) fn next_job(&mut self, state: &FrameState) -> Job {
        if self.generation != state.generation {
            self.generation = state.generation;
            self.contents = Contents::Nothing;
        }
        let (job, contents) = match self.contents {
            Contents::LatestInBoth if !state.is_changed => (Job::Skip, Contents::LatestInBoth),
            _ if !state.is_visible => (Job::Skip, Contents::Nothing),
            Contents::Nothing => (Job::PoseIntoBoth, Contents::LatestInBoth),
            _ if state.is_changed && state.may_carry => (Job::Carry, Contents::OlderPose),
            Contents::LatestInOne if !state.is_changed => (Job::Pose, Contents::LatestInBoth),
            _ => (Job::Pose, Contents::LatestInOne),
        };
        self.contents = contents;
        job
    }
}

#[cfg(test)]
mod tests {
    use proptest::bool::weighted;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// What happens to the character in one frame.
    #[derive(Clone, Debug)]
    struct Happening {
        loses_buffers: bool,
        is_visible: bool,
        is_changed: bool,
        may_carry: bool,
    }

    prop_compose! {
        fn happening()(
            loses_buffers in weighted(0.025),
            is_visible in weighted(0.8),
            is_changed in weighted(0.5),
            may_carry in weighted(0.33),
        ) -> Happening {
            Happening { loses_buffers, is_visible, is_changed, may_carry }
        }
    }

    /// The two palette buffers, with a number standing for each pose.
    #[derive(Default)]
    struct Buffers {
        current: Option<u32>,
        previous: Option<u32>,
    }

    impl Buffers {
        fn run(&mut self, job: Job, pose: u32) {
            std::mem::swap(&mut self.current, &mut self.previous);
            match job {
                Job::Skip => {}
                Job::Carry => self.current = self.previous,
                Job::Pose => self.current = Some(pose),
                Job::PoseIntoBoth => {
                    self.current = Some(pose);
                    self.previous = Some(pose);
                }
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 1000,
            rng_seed: RngSeed::Fixed(4),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn what_is_drawn_is_never_stale(frames in prop::collection::vec(happening(), 100)) {
            let mut history = PoseHistory::default();
            let mut buffers = Buffers::default();
            let mut generation = Generation::default();
            let mut pose = 0_u32;
            let mut last_drawn = None;

            for frame in frames {
                if frame.loses_buffers {
                    generation.buffers += 1;
                    buffers = Buffers::default();
                    last_drawn = None;
                }
                if frame.is_changed {
                    pose += 1;
                }
                let job = history.next_job(&FrameState {
                    generation,
                    is_visible: frame.is_visible,
                    is_changed: frame.is_changed,
                    may_carry: frame.may_carry,
                });
                buffers.run(job, pose);
                if !frame.is_visible {
                    last_drawn = None;
                    continue;
                }

                let is_carried = job == Job::Carry && buffers.current.is_some();
                prop_assert!(buffers.current == Some(pose) || is_carried);
                // Motion vectors start from what was on screen, or else from a recent pose.
                match last_drawn {
                    Some(drawn) => prop_assert_eq!(buffers.previous, Some(drawn)),
                    None => prop_assert!(buffers.previous >= Some(pose.saturating_sub(1))),
                }
                last_drawn = buffers.current;
            }
        }
    }
}
