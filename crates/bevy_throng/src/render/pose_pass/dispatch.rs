//! Runs the compute pass over the work that `upload` has sent, before any camera is drawn.

use bevy::prelude::*;
use bevy::render::renderer::RenderContext;
use throng_gpu::Stage;

use super::state::{PoseBuffers, PosePass};
use crate::render::feedback::{Feedback, Outbox};
use crate::render::frame::CurrentFrame;
use crate::timing::Timeline;

pub(super) fn dispatch(
    mut context: RenderContext,
    current: Res<CurrentFrame>,
    pass: ResMut<PosePass>,
    buffers: PoseBuffers,
    mut outbox: ResMut<Outbox>,
    timeline: Res<Timeline>,
) {
    let _span = timeline.span(Stage::Evaluate);
    let pass = pass.into_inner();
    if let Some(frame) = &current.0
        && let Some(kernel) = &mut pass.kernel
    {
        let timer = pass.timers.for_frame(frame);
        kernel.dispatch(context.command_encoder(), &buffers.kernel_targets(), timer);

        if let Err(refusal) = kernel.check_shaders() {
            outbox.push(Feedback::KernelFailed(refusal));
            outbox.push(Feedback::PalettesLost);
            pass.kernel = None;
        }
    }
}
