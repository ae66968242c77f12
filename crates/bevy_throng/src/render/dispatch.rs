//! Writes a frame's palettes and tracked bones on the GPU, and reads results back.

use bevy::prelude::*;
use bevy::render::render_resource::Buffer;
use bevy::render::renderer::{RenderContext, RenderDevice, RenderQueue};
use bevy::tasks::ComputeTaskPool;
use bytemuck::cast_slice;
use throng_gpu::transfer::{Readback, Uploader, binding_limit};
use throng_gpu::{BoneRows, GpuTimer, Kernel, Stage, Targets};
use wgpu::BufferUsages;

use super::skinning::{MATRIX_BYTES, Palettes};
use super::{Drawing, Link, Support};
use crate::frame::{Destination, Frame};
use crate::profile::{Report, Timeline, Traffic};
use crate::verify::{Probed, Probes};

/// In the render world: the world matrix of every tracked bone, for your own compute shader.
///
/// Bind it as `array<mat3x4<f32>>`, in which `vec4(point, 1.0) * bones[slot]` takes a point from
/// the bone's space to the world. Index it by [`BoneReadback::slot`](crate::BoneReadback::slot),
/// and run after [`ThrongRenderSystems::Evaluate`](crate::ThrongRenderSystems::Evaluate). It holds
/// that frame's poses, from either back end.
#[derive(Resource, Default)]
pub struct TrackedBoneBuffer(Option<Buffer>);

impl TrackedBoneBuffer {
    /// The buffer, which may be another on any frame. `None` while no bone is tracked, and on a
    /// device without storage buffers.
    pub fn buffer(&self) -> Option<&Buffer> {
        self.0.as_ref()
    }

    fn fit(&mut self, device: &RenderDevice, slots: u32) {
        let (limit, bytes) = (binding_limit(device.wgpu_device()), u64::from(slots) * BoneRows::BYTES);
        if slots == 0 || device.limits().max_storage_buffers_per_shader_stage == 0 {
            self.0 = None;
        } else if self.0.as_ref().is_none_or(|buffer| buffer.size() < bytes.min(limit) || buffer.size() > 8 * bytes) {
            self.0 = Some(device.create_buffer(&wgpu::BufferDescriptor {
                label: Some(BONES_LABEL),
                size: bytes.next_power_of_two().min(limit),
                usage: BufferUsages::STORAGE | BufferUsages::COPY_DST | BufferUsages::COPY_SRC,
                mapped_at_creation: false,
            }));
        }
    }
}

const BONES_LABEL: &str = "throng/tracked_bones";

#[derive(Resource)]
pub(super) struct Gpu {
    kernel: Option<Kernel>,
    timer: GpuTimer,
    /// Stands in for `timer` while profiling is off.
    markers: GpuTimer,
    uploader: Uploader,
    bones: Readback<u32>,
    probes: Readback<Probes>,
    uploaded: u64,
}

pub(super) fn start(
    mut commands: Commands,
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
    support: Res<Support>,
    link: Res<Link>,
) {
    let mut mailbox = link.lock();
    mailbox.devices += 1;
    if mailbox.devices > 1 {
        mailbox.lose_palettes();
    }
    let kernel = support.has_kernel().then(|| Kernel::new(device.wgpu_device(), &queue));
    commands.insert_resource(TrackedBoneBuffer::default());
    commands.insert_resource(Gpu {
        kernel: kernel.and_then(|kernel| kernel.map_err(|error| mailbox.kernel_error = Some(error)).ok()),
        timer: GpuTimer::new(device.wgpu_device(), &queue),
        markers: GpuTimer::off(),
        uploader: Uploader::new("throng/staging/palettes"),
        bones: Readback::new("throng/readback/bones"),
        probes: Readback::new("throng/readback/verify"),
        uploaded: 0,
    });
}

pub(super) fn evaluate(
    mut context: RenderContext,
    (drawing, palettes, link, timeline): (Res<Drawing>, Res<Palettes>, Res<Link>, Res<Timeline>),
    (gpu, mut bones): (ResMut<Gpu>, ResMut<TrackedBoneBuffer>),
) {
    let (Some(frame), Gpu { kernel, timer, markers, uploader, uploaded, .. }) = (&drawing.0, gpu.into_inner()) else {
        return;
    };
    let device = context.render_device().clone();
    let (encoder, timer) = (context.command_encoder(), if frame.profile.enabled { timer } else { markers });

    let upload_span = timeline.span(Stage::Upload);
    bones.fit(&device, frame.probes.as_ref().map_or(frame.bone_end, |probes| probes.bones.end));
    let lists: Vec<_> =
        frame.shares.iter().map(|share| &share.poses).chain(frame.probes.iter().map(|probes| &probes.poses)).collect();
    let bones = bones.0.as_deref();
    // With nothing drawn, the kernel still runs for tracked bones, and writes no palette.
    let spare = (palettes.buffers.is_none() && lists.iter().any(|list| !list.is_empty())).then(|| {
        device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("throng/unused"),
            size: MATRIX_BYTES,
            usage: BufferUsages::STORAGE,
            mapped_at_creation: false,
        })
    });
    let targets = palettes.buffers.as_ref().map(|[current, _]| current).or(spare.as_deref()).map(|current| {
        let mut targets = Targets::new(current);
        targets.previous_palettes = palettes.buffers.as_ref().map(|[_, previous]| previous);
        targets.tracked_bones = bones;
        targets.palette_base = palettes.base;
        targets
    });
    *uploaded = timer.copies(encoder, Stage::Upload, |encoder| {
        let programs = kernel.as_mut().zip(targets.as_ref()).map_or(Ok(0), |(kernel, targets)| {
            kernel.set_breakdown(frame.profile.breakdown);
            kernel.upload(encoder, &lists, targets)
        });
        let programs = programs.unwrap_or_else(|error| {
            let mut mailbox = link.lock();
            mailbox.kernel_error = Some(error);
            mailbox.lose_palettes();
            0
        });
        programs + upload_matrices(frame, uploader, &device, encoder, &palettes, bones)
    });
    drop(upload_span);

    let _span = timeline.span(Stage::Evaluate);
    if let (Some(kernel), Some(targets)) = (kernel, &targets) {
        kernel.dispatch(encoder, targets, timer);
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
    let slices =
        || frame.shares.iter().flat_map(|share| [cast_slice::<_, u8>(&share.matrices), cast_slice(&share.bones)]);
    let bytes: u64 = slices().map(|slice| slice.len() as u64).sum();
    if bytes == 0 || (palettes.buffers.is_none() && bones.is_none()) || bytes > device.limits().max_buffer_size {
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
        for copy in frame.shares.iter().flat_map(|share| share.copies.iter().chain(&share.bone_copies)) {
            let size = if copy.to == Destination::TrackedBones { BoneRows::BYTES } else { MATRIX_BYTES };
            let (targets, base, length) = match copy.to {
                Destination::Palette => (&both[..both.len().min(1)], palettes.base, palettes.length),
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

pub(super) fn read_back(
    mut context: RenderContext,
    (mut drawing, mut timeline, gpu): (ResMut<Drawing>, ResMut<Timeline>, ResMut<Gpu>),
    (palettes, bones, link): (Res<Palettes>, Res<TrackedBoneBuffer>, Res<Link>),
) {
    let (Some(mut frame), gpu) = (drawing.0.take(), gpu.into_inner()) else { return };
    let span = timeline.span(Stage::Readback);
    let device = context.render_device().wgpu_device().clone();
    let (encoder, timer) =
        (context.command_encoder(), if frame.profile.enabled { &mut gpu.timer } else { &mut gpu.markers });
    let bytes = |slots: std::ops::Range<u32>, size: u64| u64::from(slots.start) * size..u64::from(slots.end) * size;

    let mut arrived = None;
    gpu.bones.collect(|number, bytes| arrived = Some((number, bytemuck::pod_collect_to_vec(bytes))));
    let mut probed = Vec::new();
    gpu.probes.collect(|probes, bytes| probed.push(Probed::new(probes, bytes)));
    let mut read_back = 0;
    if let Some(bones) = bones.0.as_deref().filter(|_| frame.shares.iter().any(|share| share.counts.on_gpu > 0)) {
        timer.copies(encoder, Stage::Readback, |encoder| {
            let tracked = bytes(0..frame.bone_end, BoneRows::BYTES);
            read_back +=
                gpu.bones.request(&device, encoder, &[(bones, 0..tracked.end.min(bones.size()))], frame.number);
            let fits = |probes: &Probes| {
                bytes(probes.bones.clone(), BoneRows::BYTES).end <= bones.size()
                    && probes.palettes().all(|slots| slots.end <= palettes.length)
            };
            if let (Some(probes), Some([current, _])) = (frame.probes.take().filter(fits), &palettes.buffers) {
                let drawn = probes.palettes().map(|slots| {
                    (current, bytes(palettes.base + slots.start..palettes.base + slots.end, MATRIX_BYTES))
                });
                let ranges: Vec<_> =
                    [(bones, bytes(probes.bones.clone(), BoneRows::BYTES))].into_iter().chain(drawn).collect();
                read_back += gpu.probes.request(&device, encoder, &ranges, probes);
            }
        });
    }
    timer.end_frame(encoder, frame.number.into());
    drop(span);

    let mut mailbox = link.lock();
    mailbox.bones = arrived.or(mailbox.bones.take());
    mailbox.probed.append(&mut probed);
    gpu.timer.collect(|number, spans| mailbox.reports.push(Report::Gpu { frame: number as u32, spans }));
    let spans = timeline.take_spans();
    if frame.profile.enabled {
        let mut memory = gpu.kernel.as_ref().map(Kernel::memory).unwrap_or_default();
        memory.push(("throng/palettes", palettes.buffers.iter().flatten().map(wgpu::Buffer::size).sum()));
        memory.extend([
            (BONES_LABEL, bones.0.as_ref().map_or(0, |bones| bones.size())),
            gpu.uploader.memory(),
            gpu.bones.memory(),
        ]);
        let traffic = Traffic { uploaded: gpu.uploaded, read_back, memory, has_timestamps: gpu.timer.is_timing() };
        mailbox.reports.push(Report::Drawn { frame: frame.number, spans, traffic });
    }
    mailbox.drawn = Some(frame);
}
