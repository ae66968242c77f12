//! One thing that plays on a layer: a clip or a blend space, with its clock and its cross-fade.
//!
//! A clip is treated as a blend of one, so the rest of playback need not tell the two apart.

use std::sync::Arc;
use std::time::Duration;

use glam::Vec2;
use smallvec::SmallVec;

use crate::id::ClipRef;
use crate::model::Model;
use crate::playback::clock::{Playhead, Span};
use crate::playback::fade::Fade;
use crate::playback::request::{Playable, Request, Start};
use crate::program::FrozenPose;

/// One clip's share of an animation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WeightedClip {
    /// A `u32`, because these are stored inline in every character.
    index: u32,
    /// Above 0, and at most 1.
    pub(crate) weight: f32,
}

impl WeightedClip {
    /// The clip's index in the model.
    #[inline]
    pub(crate) fn index(&self) -> usize {
        self.index as usize
    }
}

/// A clip or blend space that has been started on a layer.
#[derive(Clone, Debug)]
pub(crate) struct ActiveAnimation {
    /// What was asked for, by the names that were given.
    pub(crate) playable: Playable,
    /// The clips that it is made of at present, with weights that sum to 1. Empty until a model
    /// is bound.
    pub(crate) clips: SmallVec<[WeightedClip; 3]>,
    /// The one clock of all its clips, which keeps them at the same phase.
    pub(crate) playhead: Playhead,
    /// Its weight, in 0..=1, over all the older animations of its layer together.
    pub(crate) cross_fade: Fade,
    /// The time of a seek that waits for the duration to be known.
    pub(crate) pending_seek_seconds: Option<f32>,
    /// A still pose that stands in for the clips, if it is set. A layer freezes its oldest
    /// animations in this way when too many are fading out.
    pub(crate) frozen_pose: Option<Arc<FrozenPose>>,
}

impl ActiveAnimation {
    /// Starts a request that has been checked.
    pub(super) fn new(request: Request, model: Option<&Model>, blend_position: Vec2) -> Self {
        let mut animation = Self {
            playable: request.what,
            clips: SmallVec::new(),
            playhead: Playhead::new(request.mode, request.speed),
            cross_fade: Fade::new(0.0, 1.0, request.fade, request.easing),
            pending_seek_seconds: None,
            frozen_pose: None,
        };
        if let Some(model) = model {
            animation.update_clips(model, blend_position);
        }
        if let Some(start) = request.start {
            animation.seek(start);
        }
        animation
    }

    /// Whether its clips have been found in a model.
    pub(super) fn is_bound(&self) -> bool {
        !self.clips.is_empty()
    }

    /// Finds its clips and their weights, for a new model or blend position. It keeps its phase.
    pub(super) fn update_clips(&mut self, model: &Model, blend_position: Vec2) {
        self.clips.clear();
        let mut add_clip = |clip: &ClipRef, weight| {
            if let Ok(index) = model.clip_names.find(clip.item_ref()) {
                let index = index as u32;
                self.clips.push(WeightedClip { index, weight });
            }
        };
        match &self.playable {
            Playable::Clip(clip) => add_clip(clip, 1.0),
            Playable::Space(space) => {
                for share in &space.weights_at(blend_position) {
                    add_clip(&space.points()[share.point].clip, share.weight);
                }
            }
        }

        let mean_duration = self
            .clips
            .iter()
            .map(|clip| model.clips()[clip.index()].duration() * clip.weight)
            .sum();
        self.playhead.set_duration(mean_duration);
        if let Some(seconds) = self.pending_seek_seconds.take() {
            self.playhead.seek_seconds(seconds);
        }
    }

    /// Jumps to a place in the clip. A time in seconds waits until a model is bound.
    pub(super) fn seek(&mut self, target: Start) {
        self.pending_seek_seconds = None;
        match target {
            Start::Phase(phase) => self.playhead.seek_phase(phase.into()),
            Start::Seconds(seconds) if self.is_bound() => self.playhead.seek_seconds(seconds),
            Start::Seconds(seconds) => self.pending_seek_seconds = Some(seconds),
        }
    }

    /// Moves its clock and its cross-fade on, and returns the stretch of the clip that was played.
    #[inline]
    pub(super) fn advance(&mut self, step: Duration) -> Option<Span> {
        self.cross_fade.advance(step);
        self.playhead.advance(step)
    }

    /// The time in the clip, in seconds.
    pub(super) fn time(&self) -> f32 {
        if let Some(seconds) = self.pending_seek_seconds {
            return seconds;
        }
        (self.playhead.phase() * f64::from(self.playhead.duration())) as f32
    }

    /// Whether this is `playable`. Given a model, it also knows a clip that is named in another
    /// way, such as by its index.
    pub(super) fn plays(&self, playable: &Playable, model: Option<&Model>) -> bool {
        if *playable == self.playable {
            return true;
        }
        match (playable, &self.playable, model) {
            (Playable::Clip(clip), Playable::Clip(_), Some(model)) => {
                model.clip_names.find(clip.item_ref()).ok() == self.heaviest_clip()
            }
            _ => false,
        }
    }

    /// The index of the clip with the most weight. `None` until a model is bound.
    #[inline]
    pub(crate) fn heaviest_clip(&self) -> Option<usize> {
        self.clips
            .iter()
            .max_by(|left, right| left.weight.total_cmp(&right.weight))
            .map(WeightedClip::index)
    }
}
