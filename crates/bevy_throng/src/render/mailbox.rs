//! The only memory that the two worlds share: frames go one way through it, and feedback the other.
//!
//! With pipelined rendering the worlds run at the same time, so it has a lock. Going through Bevy's
//! extract step instead would hold every readback up by a frame.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy::prelude::*;

use super::feedback::Feedback;
use super::frame::Frame;

#[derive(Default)]
struct Mailbox {
    frame: Option<Frame>,
    /// Oldest first.
    feedback: Vec<Feedback>,
}

#[derive(Resource)]
pub(super) struct MainWorldEnd(Arc<Mutex<Mailbox>>);

#[derive(Resource)]
pub(super) struct RenderWorldEnd(Arc<Mutex<Mailbox>>);

pub(super) fn new() -> (MainWorldEnd, RenderWorldEnd) {
    let mailbox = Arc::new(Mutex::default());
    (MainWorldEnd(mailbox.clone()), RenderWorldEnd(mailbox))
}

impl MainWorldEnd {
    /// Returns the frame that was sent before, if the render world has not taken it.
    pub(super) fn send_frame(&self, frame: Frame) -> Option<Frame> {
        lock(&self.0).frame.replace(frame)
    }

    pub(super) fn take_feedback(&self) -> Vec<Feedback> {
        std::mem::take(&mut lock(&self.0).feedback)
    }
}

impl RenderWorldEnd {
    pub(super) fn take_frame(&self) -> Option<Frame> {
        lock(&self.0).frame.take()
    }

    /// Moves all of `feedback` into the mailbox.
    pub(super) fn send_feedback(&self, feedback: &mut Vec<Feedback>) {
        lock(&self.0).feedback.append(feedback);
    }
}

/// Nothing is left half-changed under this lock, so a panic on another thread cannot have spoilt it.
fn lock(mailbox: &Mutex<Mailbox>) -> MutexGuard<'_, Mailbox> {
    mailbox.lock().unwrap_or_else(PoisonError::into_inner)
}
