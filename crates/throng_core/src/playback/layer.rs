//! The state of one layer, and how time and new clips change it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use glam::Vec2;

use super::entry::{Entry, Playable, Request};
use super::events::{Marker, Notice};
use super::mask::Mask;
use super::playhead::PlayMode;
use super::ramp::{Easing, Ramp};
use crate::error::AnimationError;
use crate::id::{ClipId, ClipRef};
use crate::model::Model;

/// The pose that an additive layer's clips are measured from.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Additive {
    /// Each clip's own pose at time 0.
    FirstFrame,
    /// The rest pose.
    RestPose,
    /// Another clip, at a time in seconds.
    Clip(ClipRef, f32),
}

/// The most entries that fade out under the current one. Older ones are frozen into one pose.
const MOST_FADING: usize = 3;

/// What one layer is playing. [`Playback::layer_state`](super::Playback::layer_state) gives it.
#[derive(Clone, Debug)]
pub struct LayerState {
    pub(super) current: Option<Entry>,
    /// Oldest first. They are dropped once an entry above them has full weight.
    pub(super) fading: Vec<Entry>,
    pub(super) queue: VecDeque<Request>,
    /// Fades the layer in when it starts from nothing, and out when it is stopped.
    pub(super) presence: Ramp,
    pub(super) position: Vec2,
    pub(super) style: Option<Box<Style>>,
}

/// How a layer above the base combines with those below it.
#[derive(Clone, Debug)]
pub(super) struct Style {
    pub(super) weight: Ramp,
    /// With its weights, once the model is known.
    pub(super) mask: Option<(Mask, Option<Arc<[f32]>>)>,
    /// With the index of its clip, once the model is known.
    pub(super) additive: Option<(Additive, usize)>,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            weight: Ramp::at(1.0),
            mask: None,
            additive: None,
        }
    }
}

impl Default for LayerState {
    fn default() -> Self {
        Self {
            current: None,
            fading: Vec::new(),
            queue: VecDeque::new(),
            presence: Ramp::at(0.0),
            position: Vec2::ZERO,
            style: None,
        }
    }
}

impl LayerState {
    /// What was last played, unless it has been stopped.
    pub fn playing(&self) -> Option<&Playable> {
        self.active().map(|entry| &entry.what)
    }

    /// The time in the clip, in seconds. Zero with no clip.
    pub fn time(&self) -> f32 {
        let seconds =
            |entry: &Entry| (entry.playhead.phase() * f64::from(entry.playhead.duration())) as f32;
        self.active().map_or(0.0, |entry| {
            entry.pending_seek.unwrap_or_else(|| seconds(entry))
        })
    }

    /// The time as a fraction of the duration, in 0..=1.
    pub fn phase(&self) -> f32 {
        self.active()
            .map_or(0.0, |entry| entry.playhead.phase() as f32)
    }

    /// The clip's length in seconds, or a blend space's weighted mean. `None` with no clip, and
    /// until the model has loaded.
    pub fn duration(&self) -> Option<f32> {
        self.loaded().map(|entry| entry.playhead.duration())
    }

    /// The speed, where 1 is the clip's own. Zero with no clip.
    pub fn speed(&self) -> f32 {
        self.active().map_or(0.0, |entry| entry.playhead.speed())
    }

    /// What the clip does at its end.
    pub fn mode(&self) -> PlayMode {
        self.active()
            .map(|entry| entry.playhead.mode())
            .unwrap_or_default()
    }

    /// Whether a clip that plays once is holding its last pose.
    pub fn is_finished(&self) -> bool {
        self.loaded()
            .is_some_and(|entry| entry.playhead.is_finished())
    }

    /// Whether a cross-fade, a fade in or out, or a fade of the weight is under way.
    pub fn is_fading(&self) -> bool {
        !self.fading.is_empty()
            || self.presence.is_moving()
            || self
                .style
                .as_ref()
                .is_some_and(|style| style.weight.is_moving())
    }

    /// The layer's weight now, in 0..=1.
    pub fn weight(&self) -> f32 {
        self.style
            .as_ref()
            .map_or(1.0, |style| style.weight.value())
    }

    /// The position that a blend space is played at.
    pub fn blend_position(&self) -> Vec2 {
        self.position
    }

    pub(super) fn clip(&self, model: &Model) -> Option<ClipId> {
        Some(model.clip_at(self.active()?.leading_clip()?))
    }

    #[inline]
    pub(super) fn active(&self) -> Option<&Entry> {
        self.current
            .as_ref()
            .filter(|_| self.presence.target() > 0.0)
    }

    #[inline]
    pub(super) fn is_still(&self) -> bool {
        let is_held = |entry: &Entry| entry.playhead.speed() == 0.0 || entry.playhead.is_finished();
        self.current.iter().all(is_held) && !self.is_fading() && self.queue.is_empty()
    }

    fn loaded(&self) -> Option<&Entry> {
        self.active().filter(|entry| !entry.mix.is_empty())
    }

    #[inline]
    pub(super) fn entries(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.fading.iter().chain(&self.current)
    }

    pub(super) fn additive(&self) -> Option<&(Additive, usize)> {
        self.style.as_ref()?.additive.as_ref()
    }

    #[inline]
    pub(super) fn mask_weights(&self) -> Option<&[f32]> {
        self.style.as_ref()?.mask.as_ref()?.1.as_deref()
    }

    /// Starts a request that has been checked.
    pub(super) fn start(&mut self, request: Request, model: Option<&Model>) {
        self.presence.redirect(1.0, request.fade, request.easing);
        let mut entry = Entry::new(request, model, self.position);
        match (self.current.take(), model) {
            (Some(outgoing), Some(model)) if entry.fade.is_moving() => {
                if outgoing.fade.value() > 0.0 {
                    self.fading.push(outgoing);
                }
                if self.fading.len() > MOST_FADING {
                    self.freeze_oldest(model);
                }
            }
            _ => {
                self.fading.clear();
                entry.fade = Ramp::at(1.0);
            }
        }
        self.current = Some(entry);
    }

    pub(super) fn stop(&mut self, seconds: f32, easing: Easing) {
        self.queue.clear();
        if self.presence.target() > 0.0 || seconds == 0.0 {
            self.presence.redirect(0.0, seconds, easing);
            self.drop_hidden();
        }
    }

    fn drop_hidden(&mut self) {
        if self.presence.target() == 0.0 && !self.presence.is_moving() {
            self.current = None;
            self.fading.clear();
        }
        let hidden = self
            .entries()
            .rev()
            .skip_while(|entry| entry.fade.is_moving())
            .skip(1)
            .count();
        self.fading.drain(..hidden);
    }

    /// The time until the next queued clip starts.
    pub(super) fn time_to_queued(&self) -> Option<Duration> {
        self.queue.front()?;
        self.active()
            .map_or(Some(Duration::ZERO), |entry| entry.playhead.time_to_end())
    }

    /// Moves on by a step that does not pass [`Self::time_to_queued`].
    #[inline]
    pub(super) fn advance(
        &mut self,
        step: Duration,
        index: usize,
        model: &Model,
        markers: &[Marker],
        notices: &mut Vec<Notice>,
    ) {
        let queued_is_due = self.time_to_queued().is_some_and(|wait| wait <= step);
        let (was_fading, is_active) = (self.is_fading(), self.presence.target() > 0.0);
        if let Some(entry) = &mut self.current {
            let clip = entry.leading_clip().filter(|_| is_active);
            let of_clip = markers
                .iter()
                .enumerate()
                .filter(|(_, marker)| Some(marker.clip_index) == clip);
            entry.playhead.advance(
                step,
                of_clip.map(|(index, marker)| (index, marker.phase)),
                |crossing| {
                    notices.extend(clip.map(|clip| {
                        Notice::of_crossing(crossing, index, model.clip_at(clip), markers)
                    }));
                },
            );
            entry.fade.advance(step);
        }
        if was_fading {
            for entry in &mut self.fading {
                entry.playhead.advance(step, std::iter::empty(), drop);
                entry.fade.advance(step);
            }
            self.presence.advance(step);
            self.style
                .iter_mut()
                .for_each(|style| style.weight.advance(step));
            self.drop_hidden();
        }
        if queued_is_due && let Some(request) = self.queue.pop_front() {
            self.start(request, Some(model));
        }
    }

    /// Looks every name up in `model`. Whatever is not there is reported and dropped.
    pub(super) fn bind(&mut self, model: &Model, mut report: impl FnMut(AnimationError)) {
        let mut is_ok = |result: Result<(), AnimationError>| result.map_err(&mut report).is_ok();
        self.fading.clear();
        self.queue
            .retain(|request| is_ok(request.check(Some(model))));
        self.current
            .take_if(|entry| !is_ok(entry.what.check_names(model)));
        match &mut self.current {
            Some(entry) => {
                entry.fade = Ramp::at(1.0);
                entry.update_mix(model, self.position);
            }
            None => self.presence = Ramp::at(0.0),
        }
        let Some(style) = &mut self.style else { return };
        if let Some((mask, weights)) = &mut style.mask {
            // A mask that names a missing bone lets nothing through, which is safer than everything.
            *weights = Some(vec![0.0; model.rig().joints().len()].into());
            is_ok(mask.weights(model).map(|found| *weights = Some(found)));
        }
        if let Some((additive, index)) = &mut style.additive
            && !is_ok(additive.clip_index(model).map(|found| *index = found))
        {
            *additive = Additive::FirstFrame;
        }
    }
}

impl Additive {
    pub(super) fn clip_index(&self, model: &Model) -> Result<usize, AnimationError> {
        match self {
            Self::Clip(clip, _) => model.clip_names.find(clip.key()),
            Self::FirstFrame | Self::RestPose => Ok(0),
        }
    }
}
