//! The methods of [`Playback`] that steer single bones: overrides, offsets, look-at and IK.

use crate::id::BoneRef;
use crate::playback::state::Playback;
use crate::playback::steering::{Steer, SteeredBones};

impl Playback {
    /// Steers a bone until it is released.
    ///
    /// A bone can have one steer of each kind, and steering it again in the same way updates
    /// that one. Steers apply in the order in which they were first given.
    pub fn steer(&mut self, bone: impl Into<BoneRef>, steer: Steer) -> &mut Self {
        let bone = bone.into();
        self.attempt(|playback| {
            steer.check()?;
            let extras = playback.extras.get_or_insert_default();
            extras.steering.set(bone, steer, playback.model.as_deref())
        })
    }

    /// Ends all steering of a bone.
    pub fn release(&mut self, bone: impl Into<BoneRef>) -> &mut Self {
        let bone = bone.into();
        self.attempt(|playback| {
            let model = playback.model.as_deref();
            match &mut playback.extras {
                Some(extras) => extras.steering.remove(&bone, model),
                // Nothing is steered, but a wrong name is still worth reporting.
                None => SteeredBones::default().remove(&bone, model),
            }
        })
    }
}
