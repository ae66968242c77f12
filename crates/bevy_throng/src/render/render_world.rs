//! The render world's end of the mailbox. It makes each frame the [`CurrentFrame`], and posts what
//! the other render systems have put in the [`Outbox`].

use bevy::core_pipeline::schedule::camera_driver;
use bevy::prelude::*;
use bevy::render::ExtractSchedule;
use bevy::render::renderer::{RenderGraph, RenderGraphSystems};

use super::feedback::{Feedback, Outbox};
use super::frame::CurrentFrame;
use super::mailbox::RenderWorldEnd;
use crate::schedule::ThrongRenderSystems;

pub(super) fn build(render_app: &mut SubApp, mailbox: RenderWorldEnd) {
    // Drawing the cameras can take long, and the main world should not have to wait for that.
    let finish_frame = finish_frame
        .in_set(RenderGraphSystems::Render)
        .after(ThrongRenderSystems::Readback)
        .before(camera_driver);
    render_app
        .insert_resource(mailbox)
        .init_resource::<CurrentFrame>()
        .init_resource::<Outbox>()
        .add_systems(ExtractSchedule, begin_frame)
        .add_systems(RenderGraph, finish_frame);
}

fn begin_frame(
    mailbox: Res<RenderWorldEnd>,
    mut current: ResMut<CurrentFrame>,
    mut outbox: ResMut<Outbox>,
) {
    // The last frame is still here if it was never drawn, and then the palette buffers lack what the
    // main world believes them to hold.
    if current.0.is_some() {
        outbox.push(Feedback::PalettesLost);
    }
    current.0 = mailbox.take_frame();
    // Posting here too means that news of a lost frame or a new device reaches the very next frame.
    mailbox.send_feedback(&mut outbox.0);
}

fn finish_frame(
    mailbox: Res<RenderWorldEnd>,
    mut current: ResMut<CurrentFrame>,
    mut outbox: ResMut<Outbox>,
) {
    if let Some(frame) = current.0.take() {
        mailbox.return_frame(frame);
    }
    mailbox.send_feedback(&mut outbox.0);
}
