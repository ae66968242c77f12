//! Runs the kernel, and reads results back.

use bevy::prelude::*;
use bevy::render::renderer::{RenderContext, RenderDevice, RenderQueue};
use throng_gpu::transfer::{Readback, Uploader};
use throng_gpu::{BoneRows, GpuTimer, Kernel, Stage, Targets};

use super::bones::BONES_LABEL;
use super::skinning::{MATRIX_BYTES, Palettes};
use super::{Drawing, Link, Support, TrackedBoneBuffer};
use crate::frame::Frame;
use crate::profile::{Report, Timeline, Traffic};
use crate::verify::{Probed, Probes};

#[derive(Resource)]
pub(super) struct Gpu {
    pub(super) kernel: Option<Kernel>,
    pub(super) timers: Timers,
    pub(super) uploader: Uploader,
    pub(super) uploaded: u64,
    /// With nothing drawn, the kernel still runs for tracked bones, and binds this for palettes.
    pub(super) unused: wgpu::Buffer,
    bones: Readback<u32>,
    probes: Readback<Probes>,
}

pub(super) struct Timers {
    on: GpuTimer,
    off: GpuTimer,
}

impl Timers {
    pub(super) fn of(&mut self, frame: &Frame) -> &mut GpuTimer {
        if frame.profile.enabled {
            &mut self.on
        } else {
            &mut self.off
        }
    }
}

pub(super) fn targets<'a>(
    palettes: &'a Palettes,
    bones: &'a TrackedBoneBuffer,
    unused: &'a wgpu::Buffer,
) -> Targets<'a> {
    let mut targets = Targets::new(
        palettes
            .buffers
            .as_ref()
            .map_or(unused, |[current, _]| current),
    );
    targets.previous_palettes = palettes.buffers.as_ref().map(|[_, previous]| previous);
    targets.tracked_bones = bones.0.as_deref();
    targets.palette_base = palettes.base;
    targets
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
    let kernel = support
        .has_kernel()
        .then(|| Kernel::new(device.wgpu_device(), &queue));
    commands.insert_resource(TrackedBoneBuffer::default());
    commands.insert_resource(Gpu {
        kernel: kernel.and_then(|kernel| {
            kernel
                .map_err(|error| mailbox.kernel_error = Some(error))
                .ok()
        }),
        timers: Timers {
            on: GpuTimer::new(device.wgpu_device(), &queue),
            off: GpuTimer::off(),
        },
        unused: device.wgpu_device().create_buffer(&wgpu::BufferDescriptor {
            label: Some("throng/unused"),
            size: MATRIX_BYTES,
            usage: wgpu::BufferUsages::STORAGE,
            mapped_at_creation: false,
        }),
        uploader: Uploader::new("throng/staging/palettes"),
        bones: Readback::new("throng/readback/bones"),
        probes: Readback::new("throng/readback/verify"),
        uploaded: 0,
    });
}

pub(super) fn evaluate(
    mut context: RenderContext,
    (drawing, palettes, bones, timeline): (
        Res<Drawing>,
        Res<Palettes>,
        Res<TrackedBoneBuffer>,
        Res<Timeline>,
    ),
    gpu: ResMut<Gpu>,
) {
    let _span = timeline.span(Stage::Evaluate);
    if let (
        Some(frame),
        Gpu {
            kernel: Some(kernel),
            timers,
            unused,
            ..
        },
    ) = (&drawing.0, gpu.into_inner())
    {
        kernel.dispatch(
            context.command_encoder(),
            &targets(&palettes, &bones, unused),
            timers.of(frame),
        );
    }
}

pub(super) fn read_back(
    mut context: RenderContext,
    (mut drawing, mut timeline, gpu): (ResMut<Drawing>, ResMut<Timeline>, ResMut<Gpu>),
    (palettes, bones, link): (Res<Palettes>, Res<TrackedBoneBuffer>, Res<Link>),
) {
    let (Some(mut frame), gpu) = (drawing.0.take(), gpu.into_inner()) else {
        return;
    };
    let span = timeline.span(Stage::Readback);
    let device = context.render_device().wgpu_device().clone();
    let (encoder, timer) = (context.command_encoder(), gpu.timers.of(&frame));
    let bytes = |slots: std::ops::Range<u32>, size: u64| {
        u64::from(slots.start) * size..u64::from(slots.end) * size
    };

    let mut arrived = None;
    gpu.bones
        .collect(|number, bytes| arrived = Some((number, bytemuck::pod_collect_to_vec(bytes))));
    let mut probed = Vec::new();
    gpu.probes
        .collect(|probes, bytes| probed.push(Probed::new(probes, bytes)));
    let mut read_back = 0;
    if let Some(bones) = bones
        .0
        .as_deref()
        .filter(|_| frame.shares.iter().any(|share| share.counts.on_gpu > 0))
    {
        timer.copies(encoder, Stage::Readback, |encoder| {
            let tracked = bytes(0..frame.bone_end, BoneRows::BYTES);
            read_back += gpu.bones.request(
                &device,
                encoder,
                &[(bones, 0..tracked.end.min(bones.size()))],
                frame.number,
            );
            let fits = |probes: &Probes| {
                bytes(probes.bones.clone(), BoneRows::BYTES).end <= bones.size()
                    && probes.palettes().all(|slots| slots.end <= palettes.length)
            };
            if let (Some(probes), Some([current, _])) =
                (frame.probes.take().filter(fits), &palettes.buffers)
            {
                let drawn = probes.palettes().map(|slots| {
                    (
                        current,
                        bytes(
                            palettes.base + slots.start..palettes.base + slots.end,
                            MATRIX_BYTES,
                        ),
                    )
                });
                let ranges: Vec<_> = [(bones, bytes(probes.bones.clone(), BoneRows::BYTES))]
                    .into_iter()
                    .chain(drawn)
                    .collect();
                read_back += gpu.probes.request(&device, encoder, &ranges, probes);
            }
        });
    }
    timer.end_frame(encoder, frame.number.into());
    drop(span);

    let mut mailbox = link.lock();
    mailbox.bones = arrived.or(mailbox.bones.take());
    mailbox.probed.append(&mut probed);
    gpu.timers.on.collect(|number, spans| {
        mailbox.reports.push(Report::Gpu {
            frame: number as u32,
            spans,
        })
    });
    let spans = timeline.take_spans();
    if frame.profile.enabled {
        let mut memory = gpu.kernel.as_ref().map(Kernel::memory).unwrap_or_default();
        memory.push((
            "throng/palettes",
            palettes
                .buffers
                .iter()
                .flatten()
                .map(wgpu::Buffer::size)
                .sum(),
        ));
        memory.extend([
            (
                BONES_LABEL,
                bones.0.as_ref().map_or(0, |bones| bones.size()),
            ),
            gpu.uploader.memory(),
            gpu.bones.memory(),
        ]);
        let traffic = Traffic {
            uploaded: gpu.uploaded,
            read_back,
            memory,
            has_timestamps: gpu.timers.on.is_timing(),
        };
        mailbox.reports.push(Report::Drawn {
            frame: frame.number,
            spans,
            traffic,
        });
    }
    mailbox.drawn = Some(frame);
}
