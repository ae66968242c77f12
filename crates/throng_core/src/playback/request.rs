//! A request to play something: the clip or blend space, and the options that it starts with.
//!
//! [`Play`](super::Play) builds one, and a layer starts it or keeps it in its queue. Requests are
//! also how a playback is saved, so the names of these types and their fields are a stored format.

use serde::{Deserialize, Serialize};

use super::blend_space::BlendSpace;
use super::clock::PlayMode;
use super::fade::Easing;
use crate::error::{AnimationError, Quantity};
use crate::id::ClipRef;
use crate::model::Model;

/// What can be played. Made with `into()` from a [`BlendSpace`], or from whatever names a clip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Playable {
    /// One clip.
    Clip(ClipRef),
    /// Several, blended by the layer's blend position.
    Space(BlendSpace),
}

impl<C: Into<ClipRef>> From<C> for Playable {
    fn from(clip: C) -> Self {
        Self::Clip(clip.into())
    }
}

impl From<BlendSpace> for Playable {
    fn from(space: BlendSpace) -> Self {
        Self::Space(space)
    }
}

impl From<&BlendSpace> for Playable {
    fn from(space: &BlendSpace) -> Self {
        Self::Space(space.clone())
    }
}

impl Playable {
    /// Checks that `model` has every clip that this names.
    pub(super) fn check_names(&self, model: &Model) -> Result<(), AnimationError> {
        match self {
            Self::Clip(clip) => {
                model.clip_names.find(clip.item_ref())?;
            }
            Self::Space(space) => {
                for point in space.points() {
                    model.clip_names.find(point.clip.item_ref())?;
                }
            }
        }
        Ok(())
    }
}

/// The place in a clip to start from, or to jump to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Start {
    Seconds(f32),
    /// A fraction of the duration.
    Phase(f32),
}

impl Start {
    pub(super) fn check(self) -> Result<(), AnimationError> {
        let (Self::Seconds(value) | Self::Phase(value)) = self;
        Quantity::Time.finite(value)?;
        Ok(())
    }
}

/// Everything that `play` and its options asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Request {
    /// The clip or blend space.
    pub(super) what: Playable,
    pub(super) mode: PlayMode,
    /// 1 is the clip's own speed, 0 holds it, and less plays it backwards.
    pub(super) speed: f32,
    /// With `None` it starts at time 0, or at the end if it plays once and backwards.
    pub(super) start: Option<Start>,
    /// The length of the cross-fade in seconds. Zero is a cut.
    pub(super) fade: f32,
    pub(super) easing: Easing,
}

impl Request {
    /// A request with the default options: cut to it, and loop it at its own speed.
    pub(super) fn new(what: Playable) -> Self {
        Self {
            what,
            mode: PlayMode::Loop,
            speed: 1.0,
            start: None,
            fade: 0.0,
            easing: Easing::Linear,
        }
    }

    /// Checks the numbers, and the names too if a model is given.
    pub(super) fn check(&self, model: Option<&Model>) -> Result<(), AnimationError> {
        Quantity::Speed.finite(self.speed)?;
        Quantity::FadeDuration.not_negative(self.fade)?;
        if let Some(start) = self.start {
            start.check()?;
        }
        if let Playable::Space(space) = &self.what {
            space.check()?;
        }
        if let Some(model) = model {
            self.what.check_names(model)?;
        }
        Ok(())
    }
}

/// When a request takes effect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum When {
    /// At once, as `restart` asks.
    Now,
    /// At once, unless the same thing is playing already, as `play` asks.
    UnlessPlaying,
    /// After what is playing and what is queued, as `queue` asks.
    Queued,
}
