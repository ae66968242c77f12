//! Applies each crowd's update on the GPU, and sends back what is found there.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy::render::renderer::{RenderContext, RenderDevice, RenderQueue};
use throng_gpu::Stage;
use throng_instanced::crowd::{CrowdBuffers, Simulator};

use super::pages::CrowdPages;
use crate::crowd::{CrowdFeedback, Epoch, Reply, SentCrowd};
use crate::render::feedback::{Feedback, Outbox};
use crate::render::frame::CurrentFrame;
use crate::render::pose_pass::PosePass;
use crate::timing::Timeline;

/// All of it belongs to one device, so it is made again when Bevy recovers from a lost one.
#[derive(Resource)]
pub(in crate::render) struct CrowdPass {
    simulator: Simulator,
    /// By the entity that each has in the main world.
    pub(super) crowds: BTreeMap<Entity, ResidentCrowd>,
    /// Whether the passes of the instanced characters have had this frame's crowds.
    pub(in crate::render) is_drawn: bool,
}

/// One crowd on the GPU.
pub(super) struct ResidentCrowd {
    epoch: Epoch,
    /// The number of the update that follows on from what it holds.
    next_number: u64,
    pub(super) is_shader_driven: bool,
    pub(super) buffers: CrowdBuffers,
}

impl CrowdPass {
    /// The crowds that have had this frame's update.
    pub(in crate::render) fn buffers(&self) -> Vec<&CrowdBuffers> {
        self.crowds.values().map(|crowd| &crowd.buffers).collect()
    }
}

pub(super) fn init_on_new_device(mut commands: Commands, device: Res<RenderDevice>) {
    commands.insert_resource(CrowdPages::default());
    commands.insert_resource(CrowdPass {
        simulator: Simulator::new(device.wgpu_device()),
        crowds: BTreeMap::new(),
        is_drawn: false,
    });
}

pub(super) fn update_crowds(
    mut context: RenderContext,
    mut current: ResMut<CurrentFrame>,
    pass: ResMut<CrowdPass>,
    mut pose_pass: ResMut<PosePass>,
    mut outbox: ResMut<Outbox>,
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
    timeline: Res<Timeline>,
) {
    let pass = pass.into_inner();
    pass.is_drawn = false;
    let Some(frame) = &mut current.0 else {
        return;
    };
    // Whichever of these gets no update is freed.
    let mut old_crowds = std::mem::take(&mut pass.crowds);
    if frame.crowds.is_empty() {
        return;
    }

    let _span = timeline.span(Stage::Members);
    for sent in std::mem::take(&mut frame.crowds) {
        let old = old_crowds
            .remove(&sent.entity)
            .filter(|old| old.is_followed_by(&sent));
        let mut buffers = match old {
            Some(old) => old.buffers,
            None if sent.is_first => CrowdBuffers::new(device.wgpu_device(), &queue),
            None => {
                outbox.push(feedback(sent.entity, sent.epoch, Reply::Lost));
                continue;
            }
        };

        let encoder = context.command_encoder();
        let timer = pose_pass.timer(frame);
        let uploaded = pass
            .simulator
            .update(encoder, &mut buffers, &sent.update, timer);
        match uploaded {
            Ok(bytes) => {
                pose_pass.bytes_uploaded += bytes;
                let crowd = ResidentCrowd {
                    epoch: sent.epoch,
                    next_number: sent.update.number + 1,
                    is_shader_driven: sent.is_shader_driven,
                    buffers,
                };
                pass.crowds.insert(sent.entity, crowd);
            }
            Err(error) => outbox.push(feedback(sent.entity, sent.epoch, Reply::OutOfMemory(error))),
        }
    }
    if let Err(refusal) = pass.simulator.check_shaders() {
        outbox.push(Feedback::KernelFailed(refusal));
    }
}

impl ResidentCrowd {
    fn is_followed_by(&self, sent: &SentCrowd) -> bool {
        self.epoch == sent.epoch && self.next_number == sent.update.number
    }
}

pub(super) fn report_on_crowds(
    mut context: RenderContext,
    current: Res<CurrentFrame>,
    pass: ResMut<CrowdPass>,
    mut pose_pass: ResMut<PosePass>,
    mut outbox: ResMut<Outbox>,
) {
    if current.0.is_none() {
        return;
    }
    let pass = pass.into_inner();
    let traffic = &mut pose_pass.instanced;
    for (&entity, crowd) in &mut pass.crowds {
        for report in crowd.buffers.collect_reports() {
            outbox.push(feedback(entity, crowd.epoch, Reply::Report(report)));
        }
        traffic.bytes_read_back += crowd
            .buffers
            .request_reports(context.command_encoder(), pass.is_drawn);
        for (label, bytes) in crowd.buffers.memory() {
            traffic.add_memory(label, bytes);
        }
    }
}

fn feedback(crowd: Entity, epoch: Epoch, reply: Reply) -> Feedback {
    Feedback::Crowd(CrowdFeedback {
        crowd,
        epoch,
        reply,
    })
}
