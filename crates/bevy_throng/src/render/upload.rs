//! Sends a frame's programs, and what the CPU back end made, to the GPU.

use bevy::prelude::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::tasks::ComputeTaskPool;
use bytemuck::cast_slice;
use throng_gpu::transfer::Uploader;
use throng_gpu::{BoneRows, Stage};

use super::dispatch::{Gpu, targets};
use super::skinning::{MATRIX_BYTES, Palettes};
use super::{Drawing, Link, TrackedBoneBuffer};
use crate::frame::{Destination, Frame};
use crate::profile::Timeline;

/// Submits on its own, so that it can run while Bevy collects its meshes.
pub(super) fn upload(
    (drawing, palettes, link, timeline): (Res<Drawing>, Res<Palettes>, Res<Link>, Res<Timeline>),
    (gpu, mut bones): (ResMut<Gpu>, ResMut<TrackedBoneBuffer>),
    (device, queue): (Res<RenderDevice>, Res<RenderQueue>),
) {
    let (
        Some(frame),
        Gpu {
            kernel,
            timers,
            uploader,
            uploaded,
            unused,
            ..
        },
    ) = (&drawing.0, gpu.into_inner())
    else {
        return;
    };
    let _span = timeline.span(Stage::Upload);
    bones.fit(
        &device,
        frame
            .probes
            .as_ref()
            .map_or(frame.bone_end, |probes| probes.bones.end),
    );
    let lists: Vec<_> = frame
        .shares
        .iter()
        .map(|share| &share.poses)
        .chain(frame.probes.iter().map(|probes| &probes.poses))
        .collect();
    let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor {
        label: Some("throng/frame"),
    });
    *uploaded = timers
        .of(frame)
        .copies(&mut encoder, Stage::Upload, |encoder| {
            let programs = kernel.as_mut().map_or(Ok(0), |kernel| {
                kernel.set_breakdown(frame.profile.breakdown);
                kernel.upload(encoder, &lists, &targets(&palettes, &bones, unused))
            });
            let programs = programs.unwrap_or_else(|error| {
                let mut mailbox = link.lock();
                mailbox.kernel_error = Some(error);
                mailbox.lose_palettes();
                0
            });
            programs
                + upload_matrices(
                    frame,
                    uploader,
                    &device,
                    encoder,
                    &palettes,
                    bones.0.as_deref(),
                )
        });
    // The timer waits for its timestamps, even those around nothing.
    if *uploaded > 0 || timers.of(frame).is_timing() {
        queue.submit([encoder.finish()]);
    }
}

/// Copies what the CPU back end made to its places. Returns the bytes uploaded.
fn upload_matrices(
    frame: &Frame,
    uploader: &mut Uploader,
    device: &RenderDevice,
    encoder: &mut wgpu::CommandEncoder,
    palettes: &Palettes,
    bones: Option<&wgpu::Buffer>,
) -> u64 {
    const CHUNK_BYTES: usize = 1 << 20;
    let slices = || {
        frame.shares.iter().flat_map(|share| {
            [
                cast_slice::<_, u8>(&share.matrices),
                cast_slice(&share.bones),
            ]
        })
    };
    let bytes: u64 = slices().map(|slice| slice.len() as u64).sum();
    if bytes == 0
        || (palettes.buffers.is_none() && bones.is_none())
        || bytes > device.limits().max_buffer_size
    {
        uploader.clear();
        return 0;
    }
    let staging = uploader.stage(device.wgpu_device(), bytes);
    ComputeTaskPool::get().scope(|scope| {
        let (staging, mut offset) = (&staging, 0);
        for chunk in slices().flat_map(|slice| slice.chunks(CHUNK_BYTES)) {
            scope.spawn(async move { staging.write(offset, chunk) });
            offset += chunk.len() as u64;
        }
    });
    staging.finish(encoder, |encoder, source| {
        let (both, mut offset) = (palettes.buffers.as_ref().map_or(&[][..], |both| both), 0);
        for copy in frame
            .shares
            .iter()
            .flat_map(|share| share.copies.iter().chain(&share.bone_copies))
        {
            let size = if copy.to == Destination::TrackedBones {
                BoneRows::BYTES
            } else {
                MATRIX_BYTES
            };
            let (targets, base, length) = match copy.to {
                Destination::Palette => {
                    (&both[..both.len().min(1)], palettes.base, palettes.length)
                }
                Destination::BothPalettes => (both, palettes.base, palettes.length),
                Destination::TrackedBones => (
                    bones.map_or(&[][..], std::slice::from_ref),
                    0,
                    bones.map_or(0, |bones| bones.size() / size) as u32,
                ),
            };
            let fitting = copy.slots.end.min(length).saturating_sub(copy.slots.start);
            for target in targets.iter().filter(|_| fitting > 0) {
                encoder.copy_buffer_to_buffer(
                    source,
                    offset,
                    target,
                    u64::from(base + copy.slots.start) * size,
                    u64::from(fitting) * size,
                );
            }
            offset += copy.slots.len() as u64 * size;
        }
    });
    bytes
}
