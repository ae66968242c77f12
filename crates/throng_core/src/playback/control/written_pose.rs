//! The methods of [`Playback`] that put bones in the world, and give them back to the clips.

use glam::Affine3A;

use crate::error::Quantity;
use crate::id::BoneRef;
use crate::playback::state::Playback;
use crate::playback::steering::WrittenPose;

impl Playback {
    /// Puts bones at these matrices in the world, scale included, until the pose is written again
    /// or released. They stay there wherever the character goes.
    ///
    /// Other bones keep their animated transforms on their parents. The pose applies after
    /// steering. With a `weight` under 1, each bone's transform on its parent is blended with the
    /// animated one, so limbs keep their lengths.
    pub fn write_pose<B: Into<BoneRef>>(
        &mut self,
        bones: impl IntoIterator<Item = (B, Affine3A)>,
        weight: f32,
    ) -> &mut Self {
        self.write(bones, weight, /* is_joined */ false)
    }

    /// [`Self::write_pose`] for a part of a body that plays on, such as a limp arm. The topmost of
    /// the bones take only their rotations, so the part stays joined to the body wherever that goes.
    pub fn write_limbs<B: Into<BoneRef>>(
        &mut self,
        bones: impl IntoIterator<Item = (B, Affine3A)>,
        weight: f32,
    ) -> &mut Self {
        self.write(bones, weight, /* is_joined */ true)
    }

    fn write<B: Into<BoneRef>>(
        &mut self,
        bones: impl IntoIterator<Item = (B, Affine3A)>,
        weight: f32,
        is_joined: bool,
    ) -> &mut Self {
        let bones = bones
            .into_iter()
            .map(|(bone, matrix)| (bone.into(), matrix));
        self.attempt(|playback| {
            let written = WrittenPose::new(bones, weight, is_joined, playback.model.as_deref())?;
            playback.extras_mut().written_pose = Some(written);
            Ok(())
        })
    }

    /// Fades from the written pose back to the clips, over `seconds`. Calling it again during the
    /// fade changes nothing, unless `seconds` is zero.
    pub fn release_pose(&mut self, seconds: f32) -> &mut Self {
        self.attempt(|playback| {
            let seconds = Quantity::FadeDuration.not_negative(seconds)?;
            if let Some(extras) = &mut playback.extras
                && let Some(written) = &mut extras.written_pose
            {
                let still_shows = written.release(seconds);
                if !still_shows {
                    extras.written_pose = None;
                }
            }
            Ok(())
        })
    }

    /// How much of the written pose shows, in 0..=1. It is zero if there is none.
    #[inline]
    pub fn written_weight(&self) -> f32 {
        self.written_pose()
            .map_or(0.0, |written| written.weight.value())
    }
}
