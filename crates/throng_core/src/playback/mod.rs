//! What a character is playing, and how that changes with time. Nothing here works per joint.

mod blend_space;
mod compile;
mod control;
mod entry;
mod events;
pub(crate) mod graph;
mod layer;
mod mask;
mod morphs;
mod playhead;
mod ramp;
mod retry;
mod root_motion;
mod saved;
mod steering;

use std::sync::Arc;
use std::time::Duration;

use glam::Vec2;
use smol_str::SmolStr;

pub use self::{
    blend_space::BlendSpace,
    control::{Layer, Play},
    entry::Playable,
    events::Notice,
    layer::{Additive, LayerState},
    mask::Mask,
    playhead::PlayMode,
    ramp::Easing,
    root_motion::{Motion, RootMotion},
    steering::Steer,
};
use crate::error::AnimationError;
use crate::id::ClipId;
use crate::limits::MAX_LAYERS;
use crate::model::Model;

/// The animation state of one character.
///
/// Anything can be asked of it before its model is known: names are looked up when the model is
/// bound, and time starts then. A request that is wrong changes nothing, and is reported as a
/// [`Notice::Refused`]. A clone is a full snapshot, which can be assigned back to roll time back.
///
/// Methods that do not name a layer act on layer 0.
#[derive(Clone, Debug, Default)]
pub struct Playback {
    model: Option<Arc<Model>>,
    base: LayerState,
    /// Absent for the many characters that use none of it.
    extras: Option<Box<Extras>>,
    paused: bool,
    notices: Vec<Notice>,
}

#[derive(Clone, Debug, Default)]
struct Extras {
    /// Layers 1 and up.
    layers: Vec<LayerState>,
    /// Shown in place of all layers.
    graph: Option<graph::GraphOps>,
    markers: Vec<events::Marker>,
    root: Option<root_motion::Root>,
    morphs: Vec<(SmolStr, f32)>,
    steers: Vec<steering::SteeredBone>,
    /// The latest refusals. A wrong request that is made every frame is reported only once.
    refused: Vec<AnimationError>,
    retries: Vec<retry::Retry>,
}

impl Playback {
    /// Plays a clip or blend space: see [`Layer::play`].
    pub fn play(&mut self, what: impl Into<Playable>) -> Play<'_> {
        self.layer(0).play(what)
    }

    /// Plays it from the start, even if it is already playing.
    pub fn restart(&mut self, what: impl Into<Playable>) -> Play<'_> {
        self.layer(0).restart(what)
    }

    /// Plays it after what is playing: see [`Layer::queue`].
    pub fn queue(&mut self, what: impl Into<Playable>) -> Play<'_> {
        self.layer(0).queue(what)
    }

    /// Goes back to the rest pose at once.
    pub fn stop(&mut self) -> &mut Self {
        self.layer(0).stop().playback
    }

    /// See [`Layer::set_speed`].
    pub fn set_speed(&mut self, speed: f32) -> &mut Self {
        self.layer(0).set_speed(speed).playback
    }

    /// See [`Layer::set_mode`].
    pub fn set_mode(&mut self, mode: PlayMode) -> &mut Self {
        self.layer(0).set_mode(mode).playback
    }

    /// See [`Layer::seek`].
    pub fn seek(&mut self, seconds: f32) -> &mut Self {
        self.layer(0).seek(seconds).playback
    }

    /// See [`Layer::seek_phase`].
    pub fn seek_phase(&mut self, phase: f32) -> &mut Self {
        self.layer(0).seek_phase(phase).playback
    }

    /// See [`Layer::set_blend`].
    pub fn set_blend(&mut self, position: f32) -> &mut Self {
        self.layer(0).set_blend(position).playback
    }

    /// See [`Layer::set_blend_2d`].
    pub fn set_blend_2d(&mut self, position: Vec2) -> &mut Self {
        self.layer(0).set_blend_2d(position).playback
    }

    /// Stops time for every layer and fade.
    pub fn pause(&mut self) -> &mut Self {
        self.paused = true;
        self
    }

    /// Lets time run again.
    pub fn resume(&mut self) -> &mut Self {
        self.paused = false;
        self
    }

    /// Whether time is stopped.
    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// The clip that is playing, or a blend space's heaviest. `None` until the model is known.
    pub fn clip(&self) -> Option<ClipId> {
        self.base.clip(self.model.as_deref()?)
    }

    /// The name of [`Self::clip`].
    pub fn clip_name(&self) -> Option<&str> {
        Some(self.model.as_ref()?.clips()[self.clip()?.index()].name())
    }

    /// See [`LayerState::time`].
    pub fn time(&self) -> f32 {
        self.base.time()
    }

    /// See [`LayerState::duration`].
    pub fn duration(&self) -> Option<f32> {
        self.base.duration()
    }

    /// See [`LayerState::speed`].
    pub fn speed(&self) -> f32 {
        self.base.speed()
    }

    /// See [`LayerState::is_finished`].
    pub fn is_finished(&self) -> bool {
        self.base.is_finished()
    }

    /// Controls a layer, below [`MAX_LAYERS`]. Higher layers apply on top of lower ones.
    pub fn layer(&mut self, index: usize) -> Layer<'_> {
        Layer {
            playback: self,
            index,
        }
    }

    /// What a layer is playing. `None` above the highest that has been used.
    pub fn layer_state(&self, index: usize) -> Option<&LayerState> {
        self.layers().nth(index)
    }

    /// The model that names are looked up in, once it is known.
    #[inline]
    pub fn model(&self) -> Option<&Arc<Model>> {
        self.model.as_ref()
    }

    /// Looks every name up in `model`, and keeps each clip's phase. Whatever the model lacks is
    /// reported and dropped. The Bevy plugin calls this for you.
    pub fn bind(&mut self, model: &Arc<Model>) {
        if self
            .model
            .as_ref()
            .is_some_and(|bound| Arc::ptr_eq(bound, model))
        {
            return;
        }
        self.model = Some(model.clone());
        let mut errors = Vec::new();
        self.base.bind(model, |error| errors.push(error));
        if let Some(extras) = &mut self.extras {
            extras.refused.clear();
            extras.graph = None;
            extras
                .layers
                .iter_mut()
                .for_each(|layer| layer.bind(model, |error| errors.push(error)));
            let mut is_ok = |result: Result<(), AnimationError>| {
                result.map_err(|error| errors.push(error)).is_ok()
            };
            extras
                .markers
                .retain_mut(|marker| is_ok(marker.bind(model)));
            extras
                .steers
                .retain_mut(|steered| is_ok(steered.bind(model)));
            extras
                .morphs
                .retain(|(name, _)| is_ok(morphs::check_name(model, name)));
            extras.root.take_if(|root| !is_ok(root.bind(model)));
        }
        self.retry();
        errors.into_iter().for_each(|error| self.refuse(error));
    }

    /// The clip's index, if the pose is that one clip's and nothing else.
    #[inline]
    pub(crate) fn sole_clip(&self) -> Option<usize> {
        let adds_nothing = |extras: &Extras| {
            extras.layers.is_empty()
                && extras.graph.is_none()
                && extras.root.is_none()
                && extras.steers.is_empty()
        };
        match self.base.active()?.mix[..] {
            [(clip, _)]
                if !self.base.is_fading() && self.extras.as_deref().is_none_or(adds_nothing) =>
            {
                Some(clip as usize)
            }
            _ => None,
        }
    }

    /// Whether the pose is made of more than one clip.
    #[inline]
    #[doc(hidden)]
    pub fn is_blending(&self) -> bool {
        let of_layers = || {
            self.layers()
                .flat_map(LayerState::entries)
                .map(|entry| entry.mix.len())
                .sum()
        };
        self.graph().map_or_else(of_layers, |ops| ops.len()) > 1
    }

    /// Whether advancing time would leave the pose as it is.
    #[inline]
    #[doc(hidden)]
    pub fn is_still(&self) -> bool {
        self.paused || self.graph().is_some() || self.layers().all(LayerState::is_still)
    }

    /// Moves time on, unless it is paused or no model is bound.
    ///
    /// The pose and the events are the same for any way of cutting a span of time into calls.
    #[inline]
    pub fn advance(&mut self, time: Duration) {
        let (Some(model), false) = (&self.model, self.paused || time.is_zero()) else {
            return;
        };
        if self.extras.is_none() && self.base.queue.is_empty() {
            self.base.advance(time, 0, model, &[], &mut self.notices);
        } else if self.graph().is_none() {
            self.advance_in_steps(time);
        }
    }

    fn advance_in_steps(&mut self, time: Duration) {
        /// Bounds the work of one very long frame.
        const MOST_BLENDED_STEPS: u32 = 1 << 14;
        let mut left = time;
        while !left.is_zero() {
            let mut step = self
                .layers()
                .filter_map(LayerState::time_to_queued)
                .fold(left, Duration::min);
            if self.blends_root_motion() {
                step = step.min(root_motion::BLENDED_STEP.max(time / MOST_BLENDED_STEPS));
            }
            self.gather_root_motion(step);
            let Self {
                model: Some(model),
                base,
                extras,
                notices,
                ..
            } = self
            else {
                return;
            };
            let (upper, markers) = extras.as_mut().map_or((&mut [][..], &[][..]), |extras| {
                (&mut extras.layers, &extras.markers)
            });
            for (index, layer) in std::iter::once(base).chain(upper).enumerate() {
                layer.advance(step, index, model, markers, notices);
            }
            left -= step;
        }
    }

    #[inline]
    fn layers(&self) -> impl Iterator<Item = &LayerState> {
        std::iter::once(&self.base).chain(
            self.extras
                .as_ref()
                .map_or(&[][..], |extras| &extras.layers),
        )
    }

    fn extras_mut(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }

    /// Runs a change that checks before it writes, and reports its error.
    fn attempt(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<(), AnimationError>,
    ) -> &mut Self {
        if let Err(error) = change(self) {
            self.refuse(error);
        }
        self
    }

    fn refuse(&mut self, error: AnimationError) {
        const REMEMBERED: usize = 8;
        let refused = &mut self.extras_mut().refused;
        if !refused.contains(&error) {
            refused.insert(0, error.clone());
            refused.truncate(REMEMBERED);
            self.notices.push(Notice::Refused(error));
        }
    }
}
