//! A device with no window, and a way to run the kernel on it and wait, for tools and tests.

use std::ops::Range;
use std::sync::Arc;

use glam::Mat4;
use throng_core::{Model, Program};

use crate::buffer::{binding_limit, check_size, create_buffer};
use crate::error::GpuError;
use crate::evaluator::bindings::Targets;
use crate::frame::list::PoseList;
use crate::frame::outputs::{BoneRows, BoneSlot, Outputs, PaletteSlot};
use crate::kernel::Kernel;
use crate::readback::Readback;
use crate::timer::GpuTimer;

const MATRIX_BYTES: u64 = size_of::<Mat4>() as u64;

/// A device of its own, and a kernel on it.
#[non_exhaustive]
pub struct Headless {
    /// The adapter's name.
    pub adapter: String,
    /// The device.
    pub device: wgpu::Device,
    /// Its queue.
    pub queue: wgpu::Queue,
    /// The kernel.
    pub kernel: Kernel,
}

/// One character's pose, read back from the GPU.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReadPose {
    /// Each joint's matrix in the world.
    pub joints: Vec<Mat4>,
    /// The skinning matrices.
    pub palette: Vec<Mat4>,
}

impl Headless {
    /// Opens the fastest adapter with all its limits. wgpu's environment variables apply.
    pub fn new() -> Result<Self, GpuError> {
        Self::with_limits(|adapter_limits| adapter_limits)
    }

    /// The same, with limits that `choose` makes from the adapter's.
    pub fn with_limits(
        choose: impl FnOnce(wgpu::Limits) -> wgpu::Limits,
    ) -> Result<Self, GpuError> {
        let adapter = request_adapter()?;
        let timestamps =
            wgpu::Features::TIMESTAMP_QUERY | wgpu::Features::TIMESTAMP_QUERY_INSIDE_ENCODERS;
        let request = adapter.request_device(&wgpu::DeviceDescriptor {
            label: Some("throng/device"),
            required_features: adapter.features() & timestamps,
            required_limits: choose(adapter.limits()),
            ..Default::default()
        });
        let (device, queue) = pollster::block_on(request).map_err(no_device)?;
        Ok(Self {
            adapter: adapter.get_info().name,
            kernel: Kernel::new(&device, &queue)?,
            device,
            queue,
        })
    }

    /// Submits the encoder and waits until the GPU has finished with it.
    pub fn finish(&self, encoder: wgpu::CommandEncoder) -> Result<(), GpuError> {
        self.queue.submit([encoder.finish()]);
        self.device
            .poll(wgpu::PollType::wait_indefinitely())
            .map_err(no_device)?;
        Ok(())
    }

    /// A storage buffer for this many matrices, which can be copied from.
    pub fn matrix_buffer(
        &self,
        label: &'static str,
        matrices: usize,
    ) -> Result<wgpu::Buffer, GpuError> {
        let bytes = matrices.max(1) as u64 * MATRIX_BYTES;
        check_size(label, bytes, binding_limit(&self.device))?;
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
        Ok(create_buffer(&self.device, label, bytes, usage))
    }

    /// Evaluates the programs in one dispatch, and reads every joint and palette back.
    pub fn evaluate<'a>(
        &mut self,
        programs: impl IntoIterator<Item = (&'a Arc<Model>, Program<'a>)>,
    ) -> Result<Vec<ReadPose>, GpuError> {
        // Give each character the slots after those of the one before.
        let mut list = PoseList::default();
        let mut all_slots = Vec::new();
        let mut bone_count = 0;
        let mut palette_length = 0;
        for (model, program) in programs {
            let slots = PoseSlots {
                bones: bone_count..bone_count + model.rig().joints().len(),
                palette: palette_length..palette_length + model.rig().binds().len(),
            };
            push_with_all_bones(&mut list, model, &program, &slots);
            bone_count = slots.bones.end;
            palette_length = slots.palette.end;
            all_slots.push(slots);
        }

        // Run the kernel.
        let bones = self.matrix_buffer("throng/tracked_bones", bone_count)?;
        let palettes = self.matrix_buffer("throng/palettes", palette_length)?;
        let targets = Targets {
            tracked_bones: Some(&bones),
            ..Targets::new(&palettes)
        };
        let mut encoder = self
            .device
            .create_command_encoder(&wgpu::CommandEncoderDescriptor {
                label: Some("throng/frame"),
            });
        self.kernel.upload(&mut encoder, &[&list], &targets)?;
        self.kernel
            .dispatch(&mut encoder, &targets, &mut GpuTimer::off());
        self.kernel.check_shaders()?;

        // Share the results out.
        let [bone_bytes, palette_bytes] = self.finish_and_read(encoder, [&bones, &palettes])?;
        let bones: Vec<BoneRows> = bytemuck::pod_collect_to_vec(&bone_bytes);
        let palettes: Vec<Mat4> = bytemuck::pod_collect_to_vec(&palette_bytes);
        let poses = all_slots.into_iter().map(|slots| ReadPose {
            joints: bones[slots.bones].iter().map(|&rows| rows.into()).collect(),
            palette: palettes[slots.palette].to_vec(),
        });
        Ok(poses.collect())
    }

    /// Submits the encoder, waits, and returns what each of the buffers then holds.
    fn finish_and_read(
        &self,
        mut encoder: wgpu::CommandEncoder,
        buffers: [&wgpu::Buffer; 2],
    ) -> Result<[Vec<u8>; 2], GpuError> {
        let mut readback = Readback::new("throng/readback/poses");
        for buffer in buffers {
            let whole_buffer = (buffer, 0..buffer.size());
            readback.request(&self.device, &mut encoder, &[whole_buffer], ());
        }
        self.finish(encoder)?;

        let mut contents = Vec::new();
        readback.collect(|(), bytes| contents.push(bytes.to_vec()));
        contents
            .try_into()
            .map_err(|_| no_device("the poses could not be read back"))
    }
}

/// Where one character's results go.
struct PoseSlots {
    /// A tracked bone for each joint.
    bones: Range<usize>,
    palette: Range<usize>,
}

/// Adds a character that writes its palette, and every joint as a tracked bone.
fn push_with_all_bones(
    list: &mut PoseList,
    model: &Arc<Model>,
    program: &Program,
    slots: &PoseSlots,
) {
    let bone_slots = slots.bones.clone().map(|slot| BoneSlot(slot as u32));
    let tracked: Vec<_> = bone_slots.enumerate().collect();
    let outputs = Outputs {
        palette: Some(PaletteSlot(slots.palette.start as u32)),
        tracked: &tracked,
        ..Outputs::default()
    };
    list.push(model, program, &outputs);
}

fn request_adapter() -> Result<wgpu::Adapter, GpuError> {
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let instance = wgpu::Instance::new(descriptor);
    let power_preference =
        wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
    let request = instance.request_adapter(&wgpu::RequestAdapterOptions {
        power_preference,
        ..Default::default()
    });
    pollster::block_on(request).map_err(no_device)
}

fn no_device(reason: impl ToString) -> GpuError {
    GpuError::NoDevice(reason.to_string())
}
