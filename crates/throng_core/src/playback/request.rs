//! A request to play something: the clip or blend space, and the options that it starts with.
//!
//! [`Play`](super::Play) builds one, and a layer starts it or keeps it in its queue. The queue is
//! saved with a playback, so the names of these types and their fields are a stored format.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::blend_space::BlendSpace;
use super::clock::PlayMode;
use super::fade::Easing;
use crate::clip::Moment;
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
    /// Each clip that it names, with its place in the blend space.
    pub(super) fn clips(&self) -> impl Iterator<Item = (&ClipRef, Vec2)> {
        let (clip, points) = match self {
            Self::Clip(clip) => (Some((clip, Vec2::ZERO)), &[][..]),
            Self::Space(space) => (None, space.points()),
        };
        let points = points.iter().map(|point| (&point.clip, point.position));
        clip.into_iter().chain(points)
    }

    /// The sync markers of its first clip that has any. The others are aligned with that one.
    pub(super) fn sync_markers<'a>(&self, model: &'a Model) -> &'a [Moment] {
        if !model.has_sync_markers {
            return &[];
        }
        let indices = self
            .clips()
            .filter_map(|(clip, _)| model.clip_names.find(clip.item_ref()).ok());
        let mut markers = indices.map(|index| &model.marks(index).sync_markers[..]);
        markers
            .find(|markers| !markers.is_empty())
            .unwrap_or_default()
    }

    /// Checks that `model` has every clip that this names.
    pub(super) fn check_names(&self, model: &Model) -> Result<(), AnimationError> {
        for (clip, _) in self.clips() {
            model.clip_names.find(clip.item_ref())?;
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
    /// Whether it starts in step with what it replaces, in place of at `start`.
    pub(super) is_in_step: bool,
    /// The length of the fade with which its layer stops when it ends, if that is to happen.
    pub(super) one_shot_fade: Option<f32>,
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
            is_in_step: false,
            one_shot_fade: None,
        }
    }

    /// Checks the numbers, and the names too if a model is given.
    pub(super) fn check(&self, model: Option<&Model>) -> Result<(), AnimationError> {
        Quantity::Speed.finite(self.speed)?;
        Quantity::FadeDuration.not_negative(self.fade)?;
        Quantity::FadeDuration.not_negative(self.one_shot_fade.unwrap_or(0.0))?;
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
