//! Carries frames from the main world to the render world, and feedback the other way.
//!
//! With pipelined rendering the worlds run at the same time, so it has a lock. Bevy's extract step
//! would need none, but feedback that waited for it would often arrive a frame later.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy::prelude::*;

use super::feedback::Feedback;
use super::frame::Frame;

#[derive(Default)]
struct Mailbox {
    /// For the render world to draw.
    frame: Option<Frame>,
    /// One that has been drawn, whose memory the main world can use again.
    spare_frame: Option<Frame>,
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

    pub(super) fn take_spare_frame(&self) -> Option<Frame> {
        lock(&self.0).spare_frame.take()
    }

    pub(super) fn take_feedback(&self) -> Vec<Feedback> {
        std::mem::take(&mut lock(&self.0).feedback)
    }
}

impl RenderWorldEnd {
    pub(super) fn take_frame(&self) -> Option<Frame> {
        lock(&self.0).frame.take()
    }

    pub(super) fn return_frame(&self, frame: Frame) {
        lock(&self.0).spare_frame = Some(frame);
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
