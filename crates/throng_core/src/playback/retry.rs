//! Gives requests for clips that the model lacks a second try, in case they are being borrowed.
//!
//! They are kept only until their refusal has been drained.

use super::control::When;
use super::entry::Request;
use super::events::Marker;
use super::{Additive, Notice, Playback};
use crate::error::AnimationError;

#[derive(Clone, Debug)]
pub(super) enum Retry {
    Play(usize, Request, When),
    Additive(usize, Additive),
    Event(Marker),
}

const MOST_RETRIES: usize = 64;

impl Playback {
    pub(super) fn retry(&mut self) {
        let Some(extras) = self
            .extras
            .as_mut()
            .filter(|extras| !extras.retries.is_empty())
        else {
            return;
        };
        self.notices
            .retain(|notice| !matches!(notice, Notice::Refused(error) if error.is_unknown_clip()));
        for retry in std::mem::take(&mut extras.retries) {
            match retry {
                Retry::Play(layer, request, when) => self.layer(layer).submit(request, when),
                Retry::Additive(layer, reference) => _ = self.layer(layer).set_additive(reference),
                Retry::Event(marker) => _ = self.add_event(marker.clip, marker.time, marker.name),
            }
        }
    }

    pub(super) fn refuse_for_now(&mut self, error: AnimationError, retry: Retry) {
        let retries = &mut self.extras_mut().retries;
        if error.is_unknown_clip() && retries.len() < MOST_RETRIES {
            retries.push(retry);
        }
        self.refuse(error);
    }

    /// For when a later request takes the place of a layer's earlier ones.
    pub(super) fn forget_retries(&mut self, layer: usize) {
        if let Some(extras) = &mut self.extras {
            extras
                .retries
                .retain(|retry| !matches!(retry, Retry::Play(own, ..) if *own == layer));
        }
    }

    /// A `play` that is tried again empties the queue, so what was queued since must follow it again.
    pub(super) fn queue_after_retries(&mut self, layer: usize, request: &Request) {
        let Some(retries) = self.extras.as_mut().map(|extras| &mut extras.retries) else {
            return;
        };
        let empties = |retry: &Retry| matches!(retry, Retry::Play(own, _, when) if *own == layer && *when != When::Afterwards);
        if retries.len() < MOST_RETRIES && retries.iter().any(empties) {
            retries.push(Retry::Play(layer, request.clone(), When::Afterwards));
        }
    }
}
