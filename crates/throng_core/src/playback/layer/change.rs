//! How requests change a layer: starting, queueing and stopping animations, adjusting the one
//! that plays, and binding them all to a model.
//!
//! [`Layer`](crate::Layer) is the game's way to these, and documents them as the game sees them.

use std::mem;
use std::sync::Arc;

use glam::Vec2;

use super::animation::ActiveAnimation;
use super::settings::{AdditiveReference, LayerSettings};
use super::state::LayerState;
use crate::error::AnimationError;
use crate::model::Model;
use crate::playback::clock::Playhead;
use crate::playback::fade::{Easing, Fade};
use crate::playback::refusals::retain_bound;
use crate::playback::request::{Request, Start, When};

/// The most animations that fade out under the current one. Older ones are frozen into one pose.
pub(super) const MAX_OUTGOING: usize = 3;

impl LayerState {
    /// Starts or queues a request that has been checked. A request to queue starts at once if
    /// nothing is playing.
    pub(crate) fn play(&mut self, request: Request, when: When, model: Option<&Model>) {
        if when == When::Queued && self.playing_animation().is_some() {
            self.queue.push_back(request);
        } else {
            self.queue.clear();
            self.start(request, model);
        }
    }

    /// Starts a request at another blend position, which what is playing does not move to.
    pub(crate) fn play_at(&mut self, request: Request, blend_position: Vec2, model: &Model) {
        self.blend_position = blend_position;
        self.play(request, When::Now, Some(model));
    }

    /// Makes a request the current animation, by a cross-fade or by a cut.
    pub(super) fn start(&mut self, request: Request, model: Option<&Model>) {
        let is_in_step = request.is_in_step && self.is_started();
        self.one_shot_fade = request.one_shot_fade;
        self.layer_fade.fade_to(1.0, request.fade, request.easing);
        let mut animation = ActiveAnimation::new(request, model, self.blend_position);
        if is_in_step && let (Some(previous), Some(model)) = (&mut self.current, model) {
            animation.fall_in_step_with(previous, model);
        }

        match (self.current.take(), model) {
            (Some(previous), Some(model)) if animation.cross_fade.is_running() => {
                self.push_outgoing(previous, model);
            }
            // This is a cut, or there is no pose to cross-fade from.
            _ => {
                self.outgoing.clear();
                animation.cross_fade = Fade::constant(1.0);
            }
        }
        self.current = Some(animation);
    }

    /// Keeps the animation that is being replaced, for the new one to fade in over.
    fn push_outgoing(&mut self, previous: ActiveAnimation, model: &Model) {
        let has_shown = previous.cross_fade.value() > 0.0;
        if has_shown {
            self.outgoing.push(previous);
        }
        if self.outgoing.len() > MAX_OUTGOING {
            self.freeze_oldest_two(model);
        }
    }

    /// Replaces the two oldest animations with the pose that they make at this moment. However
    /// often fades are interrupted, the program then stays short and the pose does not jump.
    fn freeze_oldest_two(&mut self, model: &Model) {
        let pose = self.evaluate_pose(&self.outgoing[..2], model);
        self.outgoing.remove(0);

        let oldest = &mut self.outgoing[0];
        oldest.frozen_pose = Some(Arc::new(pose));
        oldest.cross_fade = Fade::constant(1.0);
    }

    /// Empties the queue, and fades the layer out. If it is fading out already, only a stop of
    /// zero seconds changes that, so this can be called on every frame.
    pub(crate) fn stop(&mut self, seconds: f32, easing: Easing) {
        self.queue.clear();
        self.one_shot_fade = None;
        if self.is_started() || seconds == 0.0 {
            self.layer_fade.fade_to(0.0, seconds, easing);
            self.drop_hidden_animations();
        }
    }

    /// Drops the animations that no longer show in the pose.
    pub(super) fn drop_hidden_animations(&mut self) {
        let has_faded_out = !self.is_started() && !self.layer_fade.is_running();
        if has_faded_out {
            self.current = None;
            self.outgoing.clear();
        }

        // The newest animation that has faded in fully hides all that are older.
        let hidden_count = self
            .animations()
            .rev()
            .skip_while(|animation| animation.cross_fade.is_running())
            .skip(1)
            .count();
        self.outgoing.drain(..hidden_count);
    }

    /// The clock of the current animation, if there is one.
    pub(crate) fn playhead_mut(&mut self) -> Option<&mut Playhead> {
        Some(&mut self.current.as_mut()?.playhead)
    }

    /// Jumps to a place in the current animation, if there is one.
    pub(crate) fn seek(&mut self, target: Start) {
        if let Some(animation) = &mut self.current {
            animation.seek(target);
        }
    }

    pub(crate) fn reset_start(&mut self) {
        if let Some(animation) = &mut self.current {
            animation.reset_start();
        }
    }

    /// Moves the blend position. Outgoing animations keep the blend that they had.
    pub(crate) fn set_blend_position(&mut self, position: Vec2, model: Option<&Model>) {
        let has_changed = position != self.blend_position;
        self.blend_position = position;
        if has_changed && let (Some(animation), Some(model)) = (&mut self.current, model) {
            animation.update_clips(model, position);
        }
    }

    /// The settings, which are allocated if this is their first use.
    pub(crate) fn settings_mut(&mut self) -> &mut LayerSettings {
        self.settings.get_or_insert_default()
    }

    /// Makes the layer additive, or with `None` makes it override the layers below.
    pub(crate) fn set_additive(
        &mut self,
        reference: Option<AdditiveReference>,
    ) -> Result<(), AnimationError> {
        let was_additive = self.is_additive();
        let settings = self.settings_mut();
        if let Some(reference) = &reference {
            reference.check_time()?;
        }
        settings.additive = reference;

        // A frozen pose is either a difference or a whole pose, and cannot become the other.
        if self.is_additive() != was_additive {
            for animation in &mut self.outgoing {
                animation.frozen_pose = None;
            }
        }
        Ok(())
    }

    /// Looks every name up in `model`. Whatever the model lacks is dropped, and its error is added to
    /// `errors`. If that is only a clip that is fading out, the cross-fade just ends.
    pub(crate) fn bind(&mut self, model: &Model, errors: &mut Vec<AnimationError>) {
        self.bind_outgoing(model);
        self.bind_queue(model, errors);
        self.bind_current(model, errors);
        if let Some(settings) = &mut self.settings {
            settings.bind(model, errors);
        }
    }

    fn end_cross_fade(&mut self) {
        self.outgoing.clear();
        if let Some(animation) = &mut self.current {
            animation.cross_fade = Fade::constant(1.0);
        }
    }

    fn bind_outgoing(&mut self, model: &Model) {
        let is_missing =
            |animation: &ActiveAnimation| animation.playable.check_names(model).is_err();
        if self.outgoing.iter().any(is_missing) {
            self.end_cross_fade();
        }
        let kind = self.pose_kind();
        for animation in self.outgoing.iter_mut().chain(&mut self.current) {
            if let Some(pose) = &mut animation.frozen_pose {
                *pose = Arc::new(pose.moved_to(model.rig(), kind));
            }
        }
        for animation in &mut self.outgoing {
            animation.update_clips(model, animation.blend_position);
        }
    }

    fn bind_queue(&mut self, model: &Model, errors: &mut Vec<AnimationError>) {
        let mut requests = Vec::from(mem::take(&mut self.queue));
        retain_bound(&mut requests, errors, |request| request.check(Some(model)));
        self.queue = requests.into();
    }

    fn bind_current(&mut self, model: &Model, errors: &mut Vec<AnimationError>) {
        if let Some(animation) = &self.current
            && let Err(error) = animation.playable.check_names(model)
        {
            errors.push(error);
            self.current = None;
            self.one_shot_fade = None;
            self.outgoing.clear();
        }

        match &mut self.current {
            Some(animation) => animation.update_clips(model, self.blend_position),
            None => self.layer_fade = Fade::constant(0.0),
        }
    }
}
