//! Binds a [`Playback`] to a model: has each of its parts look up the names of clips, bones and
//! morph targets that it was given, and reports those that the model lacks.
//!
//! This happens when the model first loads, and again when it is reloaded or gains clips or bones.

use std::sync::Arc;

use super::notice::Notice;
use super::retries::Retry;
use super::state::{Extras, Playback};
use crate::error::AnimationError;
use crate::model::Model;

impl Playback {
    /// Looks every name up in `model`, and keeps each clip's phase and every fade. Whatever the model lacks is
    /// reported and dropped. The Bevy plugin calls this for you.
    pub fn bind(&mut self, model: &Arc<Model>) {
        if self.is_bound_to(model) {
            return;
        }
        self.model = Some(Arc::clone(model));

        let mut errors = Vec::new();
        self.base_layer.bind(model, &mut errors);
        if let Some(extras) = &mut self.extras {
            extras.windows.bind(0, &self.base_layer, model);
            extras.bind(model, &mut errors);
        }
        self.start_machines();
        self.end_interrupted_windows();

        // Retrying withdraws the notices about missing clips, so it comes before the new ones.
        self.retry_refused_requests();
        for error in errors {
            self.refuse(error);
        }
    }

    /// Makes again the requests that were refused because the previous model lacked their clips.
    fn retry_refused_requests(&mut self) {
        let Some(extras) = &mut self.extras else {
            return;
        };
        let retries = extras.retries.take();
        if retries.is_empty() {
            return;
        }

        // The refusals are withdrawn. A request that this model cannot serve is refused afresh.
        self.notices
            .get_mut()
            .retain(|notice| !matches!(notice, Notice::Refused(error) if error.is_unknown_clip()));

        for retry in retries {
            match retry {
                Retry::Play {
                    layer,
                    request,
                    when,
                } => self.submit(layer, request, when),
                Retry::SetAdditive { layer, reference } => {
                    self.layer(layer).set_additive(reference);
                }
                Retry::AddEvent(event) => {
                    self.add_event(event.clip, event.time, event.name);
                }
            }
        }
    }
}

impl Extras {
    /// Binds each part. Whatever the model lacks is dropped, and its error is added to `errors`.
    fn bind(&mut self, model: &Model, errors: &mut Vec<AnimationError>) {
        // A mistake that was reported for the previous model is worth reporting for this one.
        self.refusals.clear();
        // A graph holds clip indices and no names, so it cannot move to another model.
        self.graph = None;
        // The copy is still bound to the previous model.
        self.between_ticks.forget_copy();

        for (index, layer) in (1..).zip(&mut self.upper_layers) {
            layer.bind(model, errors);
            self.windows.bind(index, layer, model);
        }
        self.machines.bind(model, errors);
        self.events.bind(model, errors);
        self.steering.bind(model, errors);
        if let Some(written) = &mut self.written_pose {
            written.bind(model, errors);
        }
        self.morphs.bind(model, errors);
        if let Some(tracker) = &mut self.root_motion
            && let Err(error) = tracker.bind(model)
        {
            errors.push(error);
            self.root_motion = None;
        }
    }
}
