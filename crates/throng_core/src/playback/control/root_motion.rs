//! The methods of [`Playback`] that turn root motion on and off, and collect the motion.
//!
//! With root motion on, one bone's travel is taken out of the pose and added up as time advances,
//! so that it can move the whole character.

use glam::Vec3;

use crate::playback::root_motion::{Motion, RootMotion, RootMotionTracker};
use crate::playback::state::Playback;

impl Playback {
    /// Turns root motion on: the bone's movement leaves the pose and moves the character.
    pub fn set_root_motion(&mut self, settings: RootMotion) -> &mut Self {
        self.attempt(|playback| {
            let mut tracker = RootMotionTracker::new(settings);
            if let Some(model) = &playback.model {
                tracker.bind(model)?;
            }
            let slot = &mut playback.extras_mut().root_motion;
            if let Some(previous) = slot.take() {
                tracker.take_over_from(previous);
            }
            *slot = Some(tracker);
            Ok(())
        })
    }

    /// Turns root motion off, so that all movement stays in the pose.
    pub fn clear_root_motion(&mut self) -> &mut Self {
        if let Some(extras) = &mut self.extras {
            extras.root_motion = None;
        }
        self
    }

    /// The settings in force.
    #[inline]
    pub fn root_motion(&self) -> Option<&RootMotion> {
        self.active_root_motion().map(RootMotionTracker::settings)
    }

    /// Takes the root motion made since the last call.
    pub fn take_root_motion(&mut self) -> Motion {
        if let Some(extras) = &mut self.extras
            && let Some(tracker) = &mut extras.root_motion
        {
            return tracker.take();
        }
        Motion::default()
    }

    #[inline]
    pub(crate) fn unapplied_travel(&mut self) -> Option<&mut Vec3> {
        let tracker = self.extras.as_mut()?.root_motion.as_mut()?;
        Some(&mut tracker.unapplied_travel)
    }
}
