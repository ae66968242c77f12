//! [`LayerState`] itself, and the questions that can be asked of it.
//!
//! Three kinds of fade meet in a layer. Each animation has a *cross-fade* over the older ones. The
//! *layer fade* brings the whole layer in and out. The *weight* is the game's to set and to fade.

use std::collections::VecDeque;
use std::time::Duration;

use glam::Vec2;

use super::animation::ActiveAnimation;
use super::settings::{AdditiveReference, LayerSettings};
use crate::model::Model;
use crate::playback::clock::PlayMode;
use crate::playback::fade::Fade;
use crate::playback::request::{Playable, Request, When};

/// What one layer is playing. [`Playback::layer_state`](crate::Playback::layer_state) gives it.
#[derive(Clone, Debug)]
pub struct LayerState {
    /// The animation that was started last. After a stop, it stays until the layer has faded out.
    pub(super) current: Option<ActiveAnimation>,
    /// The earlier animations that still show under the current one, oldest first. Each is dropped
    /// once a newer one has full weight.
    pub(super) outgoing: Vec<ActiveAnimation>,
    /// What starts when the current animation finishes or ends its cycle, next first.
    pub(super) queue: VecDeque<Request>,
    /// For a one-shot: the seconds over which the layer fades out when the current animation ends,
    /// unless something is queued by then.
    pub(super) one_shot_fade: Option<f32>,
    /// Heads for 1 when the layer starts to play, and for 0 when it is stopped.
    pub(super) layer_fade: Fade,
    /// Where blend spaces are played. It stays the same from one animation to the next.
    pub(super) blend_position: Vec2,
    /// The weight, mask and additive reference. `None` until the game sets one of them, and
    /// always for the base layer.
    pub(super) settings: Option<Box<LayerSettings>>,
}

impl Default for LayerState {
    fn default() -> Self {
        Self {
            current: None,
            outgoing: Vec::new(),
            queue: VecDeque::new(),
            one_shot_fade: None,
            layer_fade: Fade::constant(0.0),
            blend_position: Vec2::ZERO,
            settings: None,
        }
    }
}

// What a game can ask.
impl LayerState {
    /// What was last played, unless it has been stopped.
    pub fn playing(&self) -> Option<&Playable> {
        Some(&self.playing_animation()?.playable)
    }

    /// The time in the clip, in seconds. Zero with no clip.
    pub fn time(&self) -> f32 {
        self.playing_animation().map_or(0.0, ActiveAnimation::time)
    }

    /// The time as a fraction of the duration, in 0..=1.
    pub fn phase(&self) -> f32 {
        self.playing_animation()
            .map_or(0.0, |animation| animation.playhead.phase() as f32)
    }

    /// The clip's length in seconds, or a blend space's weighted mean. `None` with no clip, and
    /// until the model has loaded.
    pub fn duration(&self) -> Option<f32> {
        let animation = self.playing_animation()?;
        animation.is_bound().then(|| animation.playhead.duration())
    }

    /// The speed, where 1 is the clip's own. Zero with no clip.
    pub fn speed(&self) -> f32 {
        self.playing_animation()
            .map_or(0.0, |animation| animation.playhead.speed())
    }

    /// What the clip does at its end.
    pub fn mode(&self) -> PlayMode {
        self.playing_animation()
            .map(|animation| animation.playhead.mode())
            .unwrap_or_default()
    }

    /// Whether a clip that plays once is holding its last pose. One with another queued behind it
    /// never does, so watch [`Self::queued`] or the notice of its end for that.
    pub fn is_finished(&self) -> bool {
        self.playing_animation()
            .is_some_and(|animation| animation.is_bound() && animation.playhead.is_finished())
    }

    /// Whether a cross-fade, a fade in or out, or a fade of the weight is under way.
    #[inline]
    pub fn is_fading(&self) -> bool {
        !self.outgoing.is_empty()
            || self.layer_fade.is_running()
            || self
                .settings()
                .is_some_and(|settings| settings.weight.is_running())
    }

    /// What waits in the queue, next first.
    pub fn queued(&self) -> impl ExactSizeIterator<Item = &Playable> {
        self.queue.iter().map(|request| &request.what)
    }

    /// How much of the layer shows, in 0..=1: its [weight](Self::weight), less as it fades in or out,
    /// and zero once it has stopped.
    #[inline]
    pub fn shown_weight(&self) -> f32 {
        self.weight() * self.layer_fade.value()
    }

    /// The weight that the game has given the layer, in 0..=1, as far as its fade has got. It is the
    /// same whether or not anything plays: see [`Self::shown_weight`].
    pub fn weight(&self) -> f32 {
        self.settings()
            .map_or(1.0, |settings| settings.weight.value())
    }

    /// The position that a blend space is played at.
    pub fn blend_position(&self) -> Vec2 {
        self.blend_position
    }
}

// What the rest of playback asks.
impl LayerState {
    /// Whether the layer has been started, and not stopped since.
    #[inline]
    pub(super) fn is_started(&self) -> bool {
        self.layer_fade.target() > 0.0
    }

    /// Whether it has no animation at all, not even one that is fading out.
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.current.is_none()
    }

    /// The current animation, unless the layer has been stopped.
    #[inline]
    pub(crate) fn playing_animation(&self) -> Option<&ActiveAnimation> {
        self.current.as_ref().filter(|_| self.is_started())
    }

    /// Every animation that shows in the layer's pose, oldest first.
    #[inline]
    pub(crate) fn animations(&self) -> impl DoubleEndedIterator<Item = &ActiveAnimation> {
        self.outgoing.iter().chain(&self.current)
    }

    /// How many clips those animations have between them.
    #[inline]
    pub(crate) fn clip_count(&self) -> usize {
        self.animations()
            .map(|animation| animation.clips.len())
            .sum()
    }

    /// The clip's index, if the layer is playing a single clip and no fade is under way.
    #[inline]
    pub(crate) fn sole_clip(&self) -> Option<usize> {
        let [clip] = self.current.as_ref()?.clips.as_slice() else {
            return None;
        };
        if !self.is_started() || self.is_fading() {
            return None;
        }
        Some(clip.index())
    }

    /// Whether anything is to happen when the current animation ends.
    #[inline]
    pub(crate) fn has_queued(&self) -> bool {
        !self.queue.is_empty() || self.one_shot_fade.is_some()
    }

    /// Whether advancing time would leave the layer's pose as it is.
    #[inline]
    pub(crate) fn is_still(&self) -> bool {
        let is_held = self.current.as_ref().is_none_or(|animation| {
            animation.playhead.speed() == 0.0 || animation.playhead.is_finished()
        });
        is_held && !self.is_fading() && !self.has_queued()
    }

    /// Whether a request to play `playable` asks for what the layer is doing already.
    pub(crate) fn is_redundant(
        &self,
        playable: &Playable,
        when: When,
        model: Option<&Model>,
    ) -> bool {
        match (when, self.queue.back()) {
            (When::Now, _) => false,
            (When::Queued, Some(last_queued)) => last_queued.what == *playable,
            (When::Queued, None) | (When::UnlessPlaying, _) => self
                .playing_animation()
                .is_some_and(|animation| animation.plays(playable, model)),
        }
    }

    #[inline]
    pub(crate) fn settings(&self) -> Option<&LayerSettings> {
        self.settings.as_deref()
    }

    /// The reference pose, if the layer is additive.
    pub(crate) fn additive(&self) -> Option<&AdditiveReference> {
        self.settings()?.additive.as_ref()
    }

    pub(crate) fn is_additive(&self) -> bool {
        self.additive().is_some()
    }

    /// The mask's weight for each joint. `None` with no mask, and until a model is bound.
    #[inline]
    pub(super) fn mask_weights(&self) -> Option<&[f32]> {
        self.settings()?.mask_weights()
    }

    /// The mask's weight for one joint, which is 1 with no mask.
    pub(crate) fn mask_weight(&self, joint: usize) -> f32 {
        self.mask_weights().map_or(1.0, |weights| weights[joint])
    }

    /// The cross-fades, the layer fade and the fade of the weight that are under way.
    pub(crate) fn running_fades(&self) -> impl Iterator<Item = &Fade> {
        let cross_fades = self.animations().map(|animation| &animation.cross_fade);
        let weight = self.settings().map(|settings| &settings.weight);
        let fades = cross_fades.chain([&self.layer_fade]).chain(weight);
        fades.filter(|fade| fade.is_running())
    }

    /// What [`Self::shown_weight`] will be when `step` has passed.
    pub(crate) fn shown_weight_after(&self, step: Duration) -> f32 {
        let weight = self
            .settings()
            .map_or(1.0, |settings| settings.weight.value_after(step));
        weight * self.layer_fade.value_after(step)
    }
}
