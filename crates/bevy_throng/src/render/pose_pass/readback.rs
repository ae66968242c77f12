//! Copies tracked bones, probes and timestamps back from the GPU, and passes them to the main world.
//!
//! Nothing waits for the GPU. Each frame asks for its own copies, and collects those of earlier
//! frames that have arrived in the meantime.

use bevy::prelude::*;
use bevy::render::renderer::RenderContext;
use bytemuck::pod_collect_to_vec;
use throng_gpu::transfer::Readback;
use throng_gpu::{BoneRows, Stage};
use wgpu::CommandEncoder;

use super::palette_buffers::PaletteBuffers;
use super::state::{PoseBuffers, PosePass, ProbeLayout};
use super::tracked_bones::{self, bone_bytes};
use crate::pose::{BonesOfFrame, ProbeResult};
use crate::render::feedback::{Feedback, Outbox};
use crate::render::frame::{CurrentFrame, Frame};
use crate::timing::{GpuTraffic, Report, Timeline};

pub(super) fn read_back(
    mut context: RenderContext,
    current: Res<CurrentFrame>,
    pass: ResMut<PosePass>,
    buffers: PoseBuffers,
    mut outbox: ResMut<Outbox>,
    timeline: Res<Timeline>,
) {
    let Some(frame) = &current.0 else {
        return;
    };
    let _span = timeline.span(Stage::Readback);
    let pass = pass.into_inner();
    collect_arrivals(pass, &mut outbox);

    let device = context.render_device().wgpu_device().clone();
    let encoder = context.command_encoder();
    let timer = pass.timers.for_frame(frame);
    pass.bytes_read_back = 0;
    // The CPU back end gives the game its characters' bones directly.
    let has_gpu_poses = frame.poses.iter().any(|output| output.counts.on_gpu > 0);
    if (has_gpu_poses || frame.probe.is_some())
        && let Some(tracked_bones) = buffers.tracked_bones.wgpu_buffer()
    {
        let sources = Sources {
            frame,
            device: &device,
            tracked_bones,
            palettes: &buffers.palettes,
        };
        timer.copies(encoder, Stage::Readback, |encoder| {
            let tracked_bytes = sources.request_bones(&mut pass.bone_readbacks, encoder);
            let probe_bytes = sources.request_probe(&mut pass.probe_readbacks, encoder);
            pass.bytes_read_back = tracked_bytes + probe_bytes;
        });
    }
    // On a device that cannot time copies, a frame on the CPU back end has no spans. An empty report
    // is sent for it, or the last times of the GPU back end would go on being shown.
    if timer.is_idle() {
        outbox.push(Feedback::Measured(Report::Gpu {
            frame: frame.number,
            spans: Vec::new(),
        }));
    }
    // With profiling off, this still asks for the times of the last frames that had it on.
    pass.timers
        .profiling
        .end_frame(encoder, frame.number.into());
}

fn collect_arrivals(pass: &mut PosePass, outbox: &mut Outbox) {
    pass.bone_readbacks.collect(|frame, bytes| {
        let bones = pod_collect_to_vec(bytes);
        outbox.push(Feedback::TrackedBones(BonesOfFrame { frame, bones }));
    });
    pass.probe_readbacks.collect(|layout, bytes| {
        let (bones, palettes) = bytes.split_at(bone_bytes(layout.bone_count) as usize);
        let bones: Vec<BoneRows> = pod_collect_to_vec(bones);
        outbox.push(Feedback::ProbeAnswered(ProbeResult {
            frame: layout.frame,
            bones: bones.into_iter().map(Mat4::from).collect(),
            palettes: pod_collect_to_vec(palettes),
        }));
    });
}

/// What this frame's copies are taken from. Each request returns the bytes that it has asked for.
struct Sources<'a> {
    frame: &'a Frame,
    device: &'a wgpu::Device,
    tracked_bones: &'a wgpu::Buffer,
    palettes: &'a PaletteBuffers,
}

impl Sources<'_> {
    fn request_bones(&self, readbacks: &mut Readback<u32>, encoder: &mut CommandEncoder) -> u64 {
        let end = bone_bytes(self.frame.bone_slot_end).min(self.tracked_bones.size());
        let ranges = [(self.tracked_bones, 0..end)];
        readbacks.request(self.device, encoder, &ranges, self.frame.number)
    }

    /// A probe whose slots do not all fit in the buffers is dropped.
    fn request_probe(
        &self,
        readbacks: &mut Readback<ProbeLayout>,
        encoder: &mut CommandEncoder,
    ) -> u64 {
        let Some(probe) = &self.frame.probe else {
            return 0;
        };
        let bones = bone_bytes(probe.bone_slots.start)..bone_bytes(probe.bone_slots.end);
        if bones.end > self.tracked_bones.size() {
            return 0;
        }
        let mut ranges = vec![(self.tracked_bones, bones)];
        for slots in &probe.palettes {
            let pair = self.palettes.pair.as_ref();
            let Some(pair) = pair.filter(|_| slots.end <= self.palettes.slot_count) else {
                return 0;
            };
            ranges.push((&pair.current, self.palettes.byte_range(slots)));
        }
        let layout = ProbeLayout {
            frame: self.frame.number,
            bone_count: probe.bone_slots.len() as u32,
        };
        readbacks.request(self.device, encoder, &ranges, layout)
    }
}

/// Reports the GPU times that have arrived, and what this frame has cost the render world.
pub(super) fn report_measurements(
    current: Res<CurrentFrame>,
    mut pass: ResMut<PosePass>,
    buffers: PoseBuffers,
    mut outbox: ResMut<Outbox>,
    mut timeline: ResMut<Timeline>,
) {
    let Some(frame) = &current.0 else {
        return;
    };
    pass.timers.profiling.collect(|frame_number, spans| {
        let frame = frame_number as u32;
        outbox.push(Feedback::Measured(Report::Gpu { frame, spans }));
    });

    // The spans are taken even when nobody wants them, or they would pile up.
    let spans = timeline.take_spans();
    if !frame.profile.enabled {
        return;
    }
    let traffic = GpuTraffic {
        bytes_uploaded: pass.bytes_uploaded,
        bytes_read_back: pass.bytes_read_back + pass.instanced.bytes_read_back,
        instanced: pass.instanced.counts,
        memory: gpu_memory(&pass, &buffers),
        has_timestamps: pass.timers.profiling.is_timing(),
    };
    outbox.push(Feedback::Measured(Report::RenderWorld {
        frame: frame.number,
        spans,
        traffic,
    }));
}

/// The label and the size in bytes of each buffer and texture.
fn gpu_memory(pass: &PosePass, buffers: &PoseBuffers) -> Vec<(&'static str, u64)> {
    let mut memory = Vec::new();
    if let Some(kernel) = &pass.kernel {
        memory = kernel.memory();
    }
    let tracked_bones = buffers.tracked_bones.wgpu_buffer();
    memory.extend([
        ("throng/palettes", buffers.palettes.total_bytes()),
        (
            tracked_bones::LABEL,
            tracked_bones.map_or(0, wgpu::Buffer::size),
        ),
        pass.uploader.memory(),
        pass.bone_readbacks.memory(),
    ]);
    memory.extend(&pass.instanced.memory);
    memory
}
