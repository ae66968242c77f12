//! Decides what a character's palette needs this frame, from what the two buffers already hold.

use bevy::math::Affine3A;
use bevy::prelude::*;

#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct History {
    held: Held,
    /// The renderer's epoch and the outfit's tenancy, which `held` is true of.
    owner: (u32, u32),
    /// The character's transform when its palette was last written.
    pub(super) placed: Affine3A,
    /// Left by `extract` for `evaluate`.
    pub(super) cpu_job: Option<Job>,
    /// For a distant character on the CPU: its last palette, and where it stood then.
    pub(super) kept: Option<Box<(Vec<Mat4>, Affine3A)>>,
    /// Whether the kernel wrote its whole palette this frame.
    pub(crate) was_posed_on_gpu: bool,
}

/// What the palette buffers hold for a character. They swap on every frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Held {
    /// Nothing that can be drawn.
    #[default]
    Nothing,
    /// The last frame's buffer has what was drawn then, which was an older pose.
    Carried,
    /// The last frame's buffer has the last frame's pose.
    Latest,
    /// Both have it.
    Settled,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Job {
    /// Leave the palette alone.
    Skip,
    /// Keep the last pose, and move it with the transform.
    Carry,
    Pose,
    /// Pose into both buffers, so that motion vectors are zero and not someone else's.
    PoseFresh,
}

pub(super) struct Circumstances {
    pub(super) owner: (u32, u32),
    pub(super) is_visible: bool,
    pub(super) is_changed: bool,
    pub(super) may_carry: bool,
}

impl History {
    #[inline]
    pub(super) fn next_job(&mut self, now: &Circumstances) -> Job {
        let held = if std::mem::replace(&mut self.owner, now.owner) == now.owner {
            self.held
        } else {
            Held::Nothing
        };
        let job;
        (job, self.held) = match (now.is_visible, now.is_changed, held) {
            (_, false, Held::Settled) => (Job::Skip, Held::Settled),
            (false, ..) => (Job::Skip, Held::Nothing),
            (true, _, Held::Nothing) => (Job::PoseFresh, Held::Settled),
            (true, true, _) if now.may_carry => (Job::Carry, Held::Carried),
            (true, false, Held::Latest) => (Job::Pose, Held::Settled),
            (true, ..) => (Job::Pose, Held::Latest),
        };
        job
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays the two buffers out, with a number standing for each pose.
    #[test]
    fn what_is_drawn_is_never_stale() {
        let (mut history, mut random) = (History::default(), fastrand::Rng::with_seed(4));
        let (mut current, mut previous, mut pose, mut drawn_last) = (None, None, 0, None);
        let mut owner = (0, 0);
        for _ in 0..100_000 {
            if random.u8(..40) == 0 {
                owner.0 += 1;
                (current, previous, drawn_last) = (None, None, None);
            }
            let now = Circumstances {
                owner,
                is_visible: random.u8(..5) > 0,
                is_changed: random.bool(),
                may_carry: random.u8(..3) == 0,
            };
            pose += u32::from(now.is_changed);
            std::mem::swap(&mut current, &mut previous);
            let job = history.next_job(&now);
            match job {
                Job::Skip => {}
                Job::Carry => current = previous,
                Job::Pose => current = Some(pose),
                Job::PoseFresh => (current, previous) = (Some(pose), Some(pose)),
            }
            if now.is_visible {
                assert!(current == Some(pose) || (job == Job::Carry && current.is_some()));
                assert!(
                    drawn_last.map_or(previous >= Some(pose.max(1) - 1), |drawn| previous
                        == Some(drawn))
                );
            }
            drawn_last = current.filter(|_| now.is_visible);
        }
    }
}
