//! Sends a frame to the GPU: the list of work for the compute pass, and the matrices that the CPU
//! back end has already made.
//!
//! It submits its own commands, ahead of the render graph, so that it can run while Bevy collects
//! its meshes.

use std::ops::Range;

use bevy::prelude::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::tasks::ComputeTaskPool;
use bytemuck::cast_slice;
use throng_gpu::transfer::{Staging, Uploader, is_lost};
use throng_gpu::{BoneRows, GpuError, Kernel, PoseList, Stage};
use wgpu::CommandEncoder;

use super::palette_buffers::{MATRIX_BYTES, PaletteBuffers};
use super::state::{PoseBuffers, PosePass};
use super::tracked_bones::{TrackedBoneBuffer, bone_bytes};
use crate::pose::{Destination, MatrixCopy};
use crate::render::feedback::{Feedback, Outbox};
use crate::render::frame::{CurrentFrame, Frame};
use crate::timing::Timeline;

/// The CPU back end's matrices are written to the staging buffer by many threads, this much by each.
const BYTES_PER_TASK: usize = 1 << 20;

pub(super) fn resize_tracked_bones(
    current: Res<CurrentFrame>,
    mut tracked_bones: ResMut<TrackedBoneBuffer>,
    device: Res<RenderDevice>,
) {
    let Some(frame) = &current.0 else {
        return;
    };
    // A probe's slots lie after those of the characters.
    let slot_count = match &frame.probe {
        Some(probe) => probe.bone_slots.end,
        None => frame.bone_slot_end,
    };
    tracked_bones.resize(&device, slot_count);
}

pub(super) fn upload(
    current: Res<CurrentFrame>,
    pass: ResMut<PosePass>,
    buffers: PoseBuffers,
    mut outbox: ResMut<Outbox>,
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
    timeline: Res<Timeline>,
) {
    let Some(frame) = &current.0 else {
        return;
    };
    let _span = timeline.span(Stage::Upload);
    let pass = pass.into_inner();
    let timer = pass.timers.for_frame(frame);
    let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor {
        label: Some("throng/frame"),
    });

    let mut work_result = Ok(0);
    let mut cpu_pose_bytes = 0;
    timer.copies(&mut encoder, Stage::Upload, |encoder| {
        if let Some(kernel) = &mut pass.kernel {
            work_result = upload_gpu_work(frame, kernel, &buffers, encoder);
        }
        cpu_pose_bytes = upload_cpu_poses(frame, &mut pass.uploader, &buffers, &device, encoder);
    });

    pass.bytes_uploaded = cpu_pose_bytes;
    pass.has_upload_failed = work_result.is_err();
    match work_result {
        Ok(work_bytes) => pass.bytes_uploaded += work_bytes,
        Err(error) => {
            outbox.push(Feedback::KernelFailed(error));
            outbox.push(Feedback::PalettesLost);
        }
    }

    let has_poses = frame
        .poses
        .iter()
        .any(|output| output.counts.on_gpu > 0 || !output.matrices.is_empty());
    if has_poses && pass.bytes_uploaded == 0 && is_lost(device.wgpu_device()) {
        warn!(
            "The GPU device was lost in the middle of a frame. Bevy may panic when it next creates a buffer."
        );
    }

    // The timer waits for its timestamps, so they are submitted even with nothing between them.
    if pass.bytes_uploaded > 0 || timer.is_timing() {
        queue.submit([encoder.finish()]);
    }
}

/// Returns the bytes uploaded.
fn upload_gpu_work(
    frame: &Frame,
    kernel: &mut Kernel,
    buffers: &PoseBuffers,
    encoder: &mut CommandEncoder,
) -> Result<u64, GpuError> {
    let mut lists: Vec<&PoseList> = frame.poses.iter().map(|output| &output.gpu_poses).collect();
    if let Some(probe) = &frame.probe {
        lists.push(&probe.poses);
    }
    kernel.reserve(frame.instanced.reservation.clone());
    kernel.set_breakdown(frame.profile.breakdown);
    kernel.upload(encoder, &lists, &buffers.kernel_targets())
}

/// Puts all matrices and tracked bones in one staging buffer, and copies each run of them to its
/// slots. Returns the bytes uploaded.
fn upload_cpu_poses(
    frame: &Frame,
    uploader: &mut Uploader,
    buffers: &PoseBuffers,
    device: &RenderDevice,
    encoder: &mut CommandEncoder,
) -> u64 {
    let tracked_bones = buffers.tracked_bones.wgpu_buffer();
    let has_destination = buffers.palettes.pair.is_some() || tracked_bones.is_some();
    let bytes: u64 = staged_slices(frame).map(|slice| slice.len() as u64).sum();
    if bytes == 0 || !has_destination || bytes > device.limits().max_buffer_size {
        uploader.clear();
        return 0;
    }

    let Some(staging) = uploader.stage(device.wgpu_device(), bytes) else {
        return 0;
    };
    fill_in_parallel(&staging, frame);
    staging.finish(encoder, |encoder, source| {
        let mut copier = StagingCopier {
            encoder,
            source,
            offset: 0,
        };
        for output in &frame.poses {
            for copy in &output.matrix_copies {
                copier.copy_matrices(copy, &buffers.palettes);
            }
            for slots in &output.bone_copies {
                copier.copy_bones(slots, tracked_bones);
            }
        }
    });
    bytes
}

/// What the staging buffer holds, in order: each thread's matrices, then its tracked bones.
fn staged_slices(frame: &Frame) -> impl Iterator<Item = &[u8]> {
    let outputs = frame.poses.iter();
    outputs.flat_map(|output| [cast_slice(&output.matrices), cast_slice(&output.bones)])
}

fn fill_in_parallel(staging: &Staging, frame: &Frame) {
    ComputeTaskPool::get().scope(|scope| {
        let mut offset = 0;
        for chunk in staged_slices(frame).flat_map(|slice| slice.chunks(BYTES_PER_TASK)) {
            scope.spawn(async move { staging.write(offset, chunk) });
            offset += chunk.len() as u64;
        }
    });
}

/// Walks through the staging buffer, and copies each run to its slots. Slots that lie past the end
/// of their buffer are passed over.
struct StagingCopier<'a> {
    encoder: &'a mut CommandEncoder,
    source: &'a wgpu::Buffer,
    /// Where the next run starts in `source`.
    offset: u64,
}

impl StagingCopier<'_> {
    fn copy_matrices(&mut self, copy: &MatrixCopy, palettes: &PaletteBuffers) {
        if let Some(pair) = &palettes.pair {
            let slots = copy.slots.start..copy.slots.end.min(palettes.slot_count);
            self.copy_to(&pair.current, palettes.byte_range(&slots));
            if copy.destination == Destination::CurrentAndPrevious {
                self.copy_to(&pair.previous, palettes.byte_range(&slots));
            }
        }
        self.offset += copy.slots.len() as u64 * MATRIX_BYTES;
    }

    fn copy_bones(&mut self, slots: &Range<u32>, tracked_bones: Option<&wgpu::Buffer>) {
        if let Some(buffer) = tracked_bones {
            let slot_count = (buffer.size() / BoneRows::BYTES) as u32;
            let end = slots.end.min(slot_count);
            self.copy_to(buffer, bone_bytes(slots.start)..bone_bytes(end));
        }
        self.offset += slots.len() as u64 * BoneRows::BYTES;
    }

    fn copy_to(&mut self, target: &wgpu::Buffer, range: Range<u64>) {
        if !range.is_empty() {
            let size = range.end - range.start;
            self.encoder
                .copy_buffer_to_buffer(self.source, self.offset, target, range.start, size);
        }
    }
}
