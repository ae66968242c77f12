//! Binds a [`Playback`] to a model: has each of its parts look up the names of clips, bones and
//! morph targets that it was given, and reports those that the model lacks.
//!
//! This happens when the model first loads, and again when it is reloaded or gains clips or bones.

use std::sync::Arc;

use super::notice::Notice;
use super::retries::Retry;
use super::state::{Extras, Playback};
use crate::clip::Clip;
use crate::error::AnimationError;
use crate::model::Model;

impl Playback {
    /// Looks every name up in `model`, and keeps each clip's phase. Whatever the model lacks is
    /// reported and dropped. The Bevy plugin calls this for you.
    pub fn bind(&mut self, model: &Arc<Model>) {
        if self.is_bound_to(model) {
            return;
        }
        let previous = self.model.replace(Arc::clone(model));
        let same_clips = previous
            .as_deref()
            .filter(|previous| has_clips_of(model, previous));

        let mut errors = Vec::new();
        self.base_layer.bind(model, same_clips, &mut errors);
        if let Some(extras) = &mut self.extras {
            extras.bind(model, same_clips, &mut errors);
        }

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

/// Whether each clip of `previous` is at the same index in `model`, as it is when a character has
/// changed its outfit or gained a library. What is fading out can then play on.
fn has_clips_of(model: &Model, previous: &Model) -> bool {
    let is_same = |(new, old): (&Arc<Clip>, &Arc<Clip>)| {
        new.name() == old.name() && new.duration() == old.duration()
    };
    model.name() == previous.name()
        && model.clips().len() >= previous.clips().len()
        && model.clips().iter().zip(previous.clips()).all(is_same)
}

impl Extras {
    /// Binds each part. Whatever the model lacks is dropped, and its error is added to `errors`.
    fn bind(
        &mut self,
        model: &Model,
        same_clips: Option<&Model>,
        errors: &mut Vec<AnimationError>,
    ) {
        // A mistake that was reported for the previous model is worth reporting for this one.
        self.refusals.clear();
        // A graph holds clip indices and no names, so it cannot move to another model.
        self.graph = None;

        for layer in &mut self.upper_layers {
            layer.bind(model, same_clips, errors);
        }
        self.events.bind(model, errors);
        self.steering.bind(model, errors);
        self.morphs.bind(model, errors);
        if let Some(tracker) = &mut self.root_motion
            && let Err(error) = tracker.bind(model)
        {
            errors.push(error);
            self.root_motion = None;
        }
    }
}
