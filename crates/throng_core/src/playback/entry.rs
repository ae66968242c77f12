//! One thing that plays on a layer: a clip, a blend space or a frozen pose.

use std::sync::Arc;

use glam::Vec2;
use smallvec::{SmallVec, smallvec};

use super::blend_space::BlendSpace;
use super::playhead::{PlayMode, Playhead};
use super::ramp::{Easing, Ramp};
use crate::error::{AnimationError, Quantity};
use crate::id::ClipRef;
use crate::model::Model;
use crate::program::FrozenPose;

/// What can be played. Made with `into()` from a [`BlendSpace`], or from whatever names a clip.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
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

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) enum Start {
    Seconds(f32),
    Phase(f32),
}

/// Everything that `play` and its options asked for.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Request {
    pub(super) what: Playable,
    pub(super) mode: PlayMode,
    pub(super) speed: f32,
    pub(super) start: Option<Start>,
    pub(super) fade: f32,
    pub(super) easing: Easing,
}

impl Request {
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

    /// Checks the numbers, and the names too if the model is known.
    pub(super) fn check(&self, model: Option<&Model>) -> Result<(), AnimationError> {
        Quantity::Speed.finite(self.speed)?;
        Quantity::FadeDuration.not_negative(self.fade)?;
        if let Some(Start::Seconds(value) | Start::Phase(value)) = self.start {
            Quantity::Time.finite(value)?;
        }
        if let Playable::Space(space) = &self.what {
            space.check()?;
        }
        model.map_or(Ok(()), |model| self.what.check_names(model))
    }
}

impl Playable {
    pub(super) fn check_names(&self, model: &Model) -> Result<(), AnimationError> {
        let check = |clip: &ClipRef| model.clip_names.find(clip.key()).map(drop);
        match self {
            Self::Clip(clip) => check(clip),
            Self::Space(space) => space.points().iter().try_for_each(|(clip, _)| check(clip)),
        }
    }

    /// The clips that have weight at `position`, by their index in the model.
    fn mix(&self, model: &Model, position: Vec2) -> Mix {
        let share =
            |clip: &ClipRef, weight| Some((model.clip_names.find(clip.key()).ok()? as u32, weight));
        match self {
            Self::Clip(clip) => share(clip, 1.0).into_iter().collect(),
            Self::Space(space) => {
                let shares = space.shares(position);
                shares
                    .into_iter()
                    .filter_map(|(point, weight)| share(&space.points()[point].0, weight))
                    .collect()
            }
        }
    }
}

/// Clip indices with weights that sum to 1. Empty until the model is known.
pub(super) type Mix = SmallVec<[(u32, f32); 3]>;

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) what: Playable,
    pub(super) mix: Mix,
    pub(super) playhead: Playhead,
    /// Its weight over all older entries together.
    pub(super) fade: Ramp,
    /// A seek in seconds that waits for the duration to be known.
    pub(super) pending_seek: Option<f32>,
    /// If set, this stands in for the clips, which are then ignored.
    pub(super) frozen: Option<Arc<FrozenPose>>,
}

impl Entry {
    pub(super) fn new(request: Request, model: Option<&Model>, position: Vec2) -> Self {
        let mut entry = Self {
            what: request.what,
            mix: smallvec![],
            playhead: Playhead::new(request.mode, request.speed),
            fade: Ramp::new(0.0, 1.0, request.fade, request.easing),
            pending_seek: None,
            frozen: None,
        };
        if let Some(model) = model {
            entry.update_mix(model, position);
        }
        if let Some(start) = request.start {
            entry.seek(start);
        }
        entry
    }

    pub(super) fn update_mix(&mut self, model: &Model, position: Vec2) {
        self.mix = self.what.mix(model, position);
        let durations = self
            .mix
            .iter()
            .map(|&(clip, weight)| model.clips()[clip as usize].duration() * weight);
        self.playhead.set_duration(durations.sum());
        if let Some(seconds) = self.pending_seek.take() {
            self.playhead.seek(seconds);
        }
    }

    pub(super) fn seek(&mut self, to: Start) {
        self.pending_seek = None;
        match to {
            Start::Phase(phase) => self.playhead.seek_phase(phase.into()),
            Start::Seconds(seconds) if self.mix.is_empty() => self.pending_seek = Some(seconds),
            Start::Seconds(seconds) => self.playhead.seek(seconds),
        }
    }

    pub(super) fn plays(&self, what: &Playable, model: Option<&Model>) -> bool {
        match (what, &self.what, model) {
            _ if *what == self.what => true,
            (Playable::Clip(clip), Playable::Clip(_), Some(model)) => {
                model.clip_names.find(clip.key()).ok() == self.leading_clip()
            }
            _ => false,
        }
    }

    /// The clip with the most weight.
    #[inline]
    pub(super) fn leading_clip(&self) -> Option<usize> {
        self.mix
            .iter()
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|&(clip, _)| clip as usize)
    }
}
