//! What the pose pass keeps from frame to frame. All of it belongs to one device, so it is made
//! again when Bevy recovers from a lost one.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use throng_gpu::transfer::{Readback, Uploader};
use throng_gpu::{GpuTimer, Kernel, Targets};

use super::palette_buffers::{MATRIX_BYTES, PaletteBuffers};
use super::tracked_bones::TrackedBoneBuffer;
use crate::render::feedback::{Feedback, Outbox};
use crate::render::frame::Frame;
use crate::render::support::DeviceSupport;

#[derive(Resource)]
pub(in crate::render) struct PosePass {
    /// The compute shader and its data. `None` where the device cannot run it.
    pub(super) kernel: Option<Kernel>,
    pub(super) timers: Timers,
    /// Staging buffers for the matrices of the CPU back end.
    pub(super) uploader: Uploader,
    /// Copies of the tracked-bone buffer that are on their way back, each with its frame's number.
    pub(super) bone_readbacks: Readback<u32>,
    pub(super) probe_readbacks: Readback<ProbeLayout>,
    /// This frame's traffic.
    pub(in crate::render) bytes_uploaded: u64,
    pub(super) bytes_read_back: u64,
    /// What the instanced characters' passes add to this frame's report.
    pub(in crate::render) instanced: InstancedTraffic,
    /// Whether the kernel could not take this frame's upload.
    pub(super) has_upload_failed: bool,
}

#[derive(Default)]
pub(in crate::render) struct InstancedTraffic {
    pub(in crate::render) bytes_read_back: u64,
    pub(in crate::render) memory: Vec<(&'static str, u64)>,
    pub(in crate::render) counts: throng_instanced::Counts,
}

impl InstancedTraffic {
    /// Adds to the size of the objects with one label.
    pub(in crate::render) fn add_memory(&mut self, label: &'static str, bytes: u64) {
        match self.memory.iter_mut().find(|(known, _)| *known == label) {
            Some((_, total)) => *total += bytes,
            None => self.memory.push((label, bytes)),
        }
    }
}

impl PosePass {
    pub(in crate::render) fn timer(&mut self, frame: &Frame) -> &mut GpuTimer {
        self.timers.for_frame(frame)
    }

    /// For passes that work beside the kernel's. `None` if the kernel does not have this frame.
    pub(in crate::render) fn kernel_and_timer(
        &mut self,
        frame: &Frame,
    ) -> Option<(&Kernel, &mut GpuTimer)> {
        let kernel = self.kernel.as_ref().filter(|_| !self.has_upload_failed)?;
        Some((kernel, self.timers.for_frame(frame)))
    }
}

/// How to read the bytes of a probe: its bones come first, then its palettes.
pub(super) struct ProbeLayout {
    pub(super) frame: u32,
    pub(super) bone_count: u32,
}

/// Every stage on the GPU goes through a timer, which marks it for debuggers.
pub(super) struct Timers {
    /// This one takes timestamps as well.
    pub(super) profiling: GpuTimer,
    marking_only: GpuTimer,
}

impl Timers {
    pub(super) fn for_frame(&mut self, frame: &Frame) -> &mut GpuTimer {
        if frame.profile.enabled {
            &mut self.profiling
        } else {
            &mut self.marking_only
        }
    }
}

/// With nothing drawn there are no palette buffers, but the kernel still runs for tracked bones. It
/// then binds this in their place.
#[derive(Resource)]
pub(super) struct PlaceholderPalettes(wgpu::Buffer);

/// The buffers that poses are written to.
#[derive(SystemParam)]
pub(super) struct PoseBuffers<'w> {
    pub(super) palettes: Res<'w, PaletteBuffers>,
    pub(super) tracked_bones: Res<'w, TrackedBoneBuffer>,
    placeholder: Res<'w, PlaceholderPalettes>,
}

impl PoseBuffers<'_> {
    pub(super) fn kernel_targets(&self) -> Targets<'_> {
        let mut targets = Targets::new(&self.placeholder.0);
        if let Some(pair) = &self.palettes.pair {
            targets.palettes = &pair.current;
            targets.previous_palettes = Some(&pair.previous);
        }
        targets.palette_base = self.palettes.first_slot;
        targets.tracked_bones = self.tracked_bones.wgpu_buffer();
        targets
    }
}

pub(super) fn init_on_new_device(
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
    support: Res<DeviceSupport>,
    old_state: Option<Res<PosePass>>,
    mut outbox: ResMut<Outbox>,
    mut commands: Commands,
) {
    if old_state.is_some() {
        outbox.push(Feedback::PalettesLost);
    }

    let device = device.wgpu_device();
    let mut kernel = None;
    if support.has_kernel {
        match Kernel::new(device, &queue) {
            Ok(new_kernel) => kernel = Some(new_kernel),
            Err(error) => outbox.push(Feedback::KernelFailed(error)),
        }
    }
    let placeholder = device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("throng/unused"),
        size: MATRIX_BYTES,
        usage: wgpu::BufferUsages::STORAGE,
        mapped_at_creation: false,
    });

    commands.insert_resource(PaletteBuffers::default());
    commands.insert_resource(TrackedBoneBuffer::default());
    commands.insert_resource(PlaceholderPalettes(placeholder));
    commands.insert_resource(PosePass {
        kernel,
        timers: Timers {
            profiling: GpuTimer::new(device, &queue).resolving_late(),
            marking_only: GpuTimer::off(),
        },
        uploader: Uploader::new("throng/staging/palettes"),
        bone_readbacks: Readback::new("throng/readback/bones"),
        probe_readbacks: Readback::new("throng/readback/verify"),
        bytes_uploaded: 0,
        bytes_read_back: 0,
        instanced: InstancedTraffic::default(),
        has_upload_failed: false,
    });
}
