//! A device with no window, and a way to run the kernel on it and wait. For tools and tests.

use std::sync::Arc;

use glam::Mat4;
use throng_core::{Model, Program};

use crate::buffer::{binding_limit, create};
use crate::error::GpuError;
use crate::kernel::{Kernel, Targets};
use crate::list::{BoneRows, BoneSlot, Outputs, PaletteSlot, PoseList};
use crate::readback::Readback;
use crate::timer::GpuTimer;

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

const MATRIX_BYTES: u64 = size_of::<Mat4>() as u64;

impl Headless {
    /// Opens the fastest adapter with all its limits. wgpu's environment variables apply.
    pub fn new() -> Result<Self, GpuError> {
        Self::with_limits(|adapter| adapter)
    }

    /// The same, with limits that `choose` makes from the adapter's.
    pub fn with_limits(
        choose: impl FnOnce(wgpu::Limits) -> wgpu::Limits,
    ) -> Result<Self, GpuError> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let power_preference =
            wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let adapter = instance.request_adapter(&wgpu::RequestAdapterOptions {
            power_preference,
            ..Default::default()
        });
        let adapter =
            pollster::block_on(adapter).map_err(|error| GpuError::NoDevice(error.to_string()))?;
        let timestamps =
            wgpu::Features::TIMESTAMP_QUERY | wgpu::Features::TIMESTAMP_QUERY_INSIDE_ENCODERS;
        let request = adapter.request_device(&wgpu::DeviceDescriptor {
            label: Some("throng/device"),
            required_features: adapter.features() & timestamps,
            required_limits: choose(adapter.limits()),
            ..Default::default()
        });
        let (device, queue) =
            pollster::block_on(request).map_err(|error| GpuError::NoDevice(error.to_string()))?;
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
            .map(drop)
            .map_err(|error| GpuError::NoDevice(error.to_string()))
    }

    /// A storage buffer for this many matrices, which can be copied from.
    pub fn matrix_buffer(
        &self,
        label: &'static str,
        matrices: usize,
    ) -> Result<wgpu::Buffer, GpuError> {
        let (bytes, limit) = (
            matrices.max(1) as u64 * MATRIX_BYTES,
            binding_limit(&self.device),
        );
        if bytes > limit {
            return Err(GpuError::TooLarge {
                label,
                bytes,
                limit,
            });
        }
        Ok(create(
            &self.device,
            label,
            bytes,
            wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
        ))
    }

    /// Evaluates the programs in one dispatch, and reads every joint and palette back.
    pub fn evaluate<'a>(
        &mut self,
        programs: impl IntoIterator<Item = (&'a Arc<Model>, Program<'a>)>,
    ) -> Result<Vec<ReadPose>, GpuError> {
        let (mut list, mut places) = (PoseList::default(), Vec::new());
        let (mut joint_count, mut palette_count) = (0, 0);
        for (model, program) in programs {
            let (joints, binds) = (model.rig().joints().len(), model.rig().binds().len());
            let tracked: Vec<_> = (0..joints)
                .map(|joint| (joint, BoneSlot((joint_count + joint) as u32)))
                .collect();
            list.push(
                model,
                &program,
                &Outputs {
                    palette: Some(PaletteSlot(palette_count as u32)),
                    tracked: &tracked,
                    ..Outputs::default()
                },
            );
            places.push((
                joint_count..joint_count + joints,
                palette_count..palette_count + binds,
            ));
            (joint_count, palette_count) = (joint_count + joints, palette_count + binds);
        }
        let (bones, palettes) = (
            self.matrix_buffer("throng/tracked_bones", joint_count)?,
            self.matrix_buffer("throng/palettes", palette_count)?,
        );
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
        let mut readback = Readback::new("throng/readback/poses");
        for buffer in [&bones, &palettes] {
            readback.request(
                &self.device,
                &mut encoder,
                &[(buffer, 0..buffer.size())],
                (),
            );
        }
        self.finish(encoder)?;

        let mut read = Vec::new();
        readback.collect(|(), bytes| read.push(bytes.to_vec()));
        let [bones, palettes] = &read[..] else {
            return Err(GpuError::NoDevice(
                "the poses could not be read back".into(),
            ));
        };
        let bones: Vec<BoneRows> = bytemuck::pod_collect_to_vec(bones);
        let palettes: Vec<Mat4> = bytemuck::pod_collect_to_vec(palettes);
        Ok(places
            .into_iter()
            .map(|(joints, palette)| ReadPose {
                joints: bones[joints].iter().map(|&rows| rows.into()).collect(),
                palette: palettes[palette].to_vec(),
            })
            .collect())
    }
}
