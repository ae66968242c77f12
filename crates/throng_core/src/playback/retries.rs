//! Requests that were refused because the model lacks their clip, kept for a second try.
//!
//! A character can take clips from other files. While those load, it is bound to a model without
//! them, and a request for one is early, not wrong. So the request is made again when the next
//! model is bound. It is kept only until its refusal has been drained, because the game has then
//! been told that it failed.

use std::mem;

use super::events::ClipEvent;
use super::layer::Additive;
use super::request::{Request, When};

/// Requests past this many are not kept, so that one made on every frame cannot fill memory.
const MAX_RETRIES: usize = 64;

/// A request that names a clip, with all that is needed to make it again.
#[derive(Clone, Debug)]
pub(super) enum Retry {
    /// A call of `play`, `restart` or `queue`.
    Play {
        layer: usize,
        request: Request,
        when: When,
    },
    /// A call of `set_additive`.
    SetAdditive { layer: usize, reference: Additive },
    /// A call of `add_event`.
    AddEvent(ClipEvent),
}

/// The requests that wait for a second try, oldest first.
#[derive(Clone, Debug, Default)]
pub(super) struct Retries(Vec<Retry>);

impl Retries {
    /// Keeps a request, unless too many are waiting.
    pub(super) fn push(&mut self, retry: Retry) {
        if self.0.len() < MAX_RETRIES {
            self.0.push(retry);
        }
    }

    /// Takes all the requests, oldest first.
    pub(super) fn take(&mut self) -> Vec<Retry> {
        mem::take(&mut self.0)
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// Forgets what was to be played or queued on a layer, because a later request has replaced it.
    pub(super) fn forget_plays(&mut self, layer_index: usize) {
        self.0
            .retain(|retry| !matches!(retry, Retry::Play { layer, .. } if *layer == layer_index));
    }

    /// Forgets the reference pose that a layer was to get, because a later request has replaced it.
    pub(super) fn forget_additive(&mut self, layer_index: usize) {
        self.0.retain(
            |retry| !matches!(retry, Retry::SetAdditive { layer, .. } if *layer == layer_index),
        );
    }

    /// Forgets the events with this name, because the game has removed them.
    pub(super) fn forget_events(&mut self, name: &str) {
        self.0
            .retain(|retry| !matches!(retry, Retry::AddEvent(event) if event.name == name));
    }

    /// Keeps a copy of a good `queue` request, if a `play` or `restart` is waiting on its layer.
    /// That will empty the queue when it is tried again, so the request must then follow it again.
    pub(super) fn queue_behind_plays(&mut self, layer_index: usize, request: &Request) {
        let will_empty_queue = self.0.iter().any(|retry| match retry {
            Retry::Play { layer, when, .. } => *layer == layer_index && *when != When::Queued,
            Retry::SetAdditive { .. } | Retry::AddEvent(_) => false,
        });
        if will_empty_queue {
            self.push(Retry::Play {
                layer: layer_index,
                request: request.clone(),
                when: When::Queued,
            });
        }
    }
}
