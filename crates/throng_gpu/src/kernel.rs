//! Uploads a frame's characters, and dispatches the kernel over them.

use bytemuck::{bytes_of, cast_slice};
use throng_shaders::{Dispatch, GROUPS_PER_ROW, Instance};
use wgpu::BufferUsages;

use crate::buffer::{GrowingBuffer, binding_limit};
use crate::error::GpuError;
use crate::library::Library;
use crate::list::PoseList;
use crate::pipelines::{self, Pipelines, STAGES, Variant};
use crate::plan::{self, GROUP_WORDS, Path, Plan, SCRATCH_SLOT_BYTES};
use crate::stage::Stage;
use crate::timer::GpuTimer;
use crate::uploader::Uploader;

/// Where the kernel writes. Each is a storage buffer, and none is another.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Targets<'a> {
    /// This frame's palettes, as `mat4x4<f32>`.
    pub palettes: &'a wgpu::Buffer,
    /// The last frame's, which fresh characters write too.
    pub previous_palettes: Option<&'a wgpu::Buffer>,
    /// The world matrices of tracked bones, as [`BoneRows`](crate::BoneRows).
    pub tracked_bones: Option<&'a wgpu::Buffer>,
    /// The matrix of `palettes` that is slot 0.
    pub palette_base: u32,
}

impl<'a> Targets<'a> {
    /// Only palettes, from the start of the buffer.
    pub fn new(palettes: &'a wgpu::Buffer) -> Self {
        Self {
            palettes,
            previous_palettes: None,
            tracked_bones: None,
            palette_base: 0,
        }
    }
}

/// The GPU back end: evaluates [`PoseList`]s in a compute pass.
///
/// Models are uploaded when a list first has them, and freed once they have been dropped.
pub struct Kernel {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipelines: Pipelines,
    library: Library,
    plan: Plan,
    uploader: Uploader,
    dispatches: GrowingBuffer,
    instances: GrowingBuffer,
    scratch: GrowingBuffer,
    /// Bound in place of the optional targets.
    unused: [GrowingBuffer; 2],
    breakdown: bool,
}

/// The distance between uniforms, which is the largest alignment that a device may ask for.
const DISPATCH_STRIDE: usize = 256;
/// Staged batches are split so that they take turns at this much memory.
const SCRATCH_BYTES: u64 = 64 << 20;

impl Kernel {
    /// Whether a device with these limits can run the kernel.
    pub fn check(limits: &wgpu::Limits) -> Result<(), GpuError> {
        pipelines::check(limits)
    }

    /// A kernel with no models yet.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self, GpuError> {
        Self::check(&device.limits())?;
        let storage = |label| GrowingBuffer::new(device, label, BufferUsages::STORAGE);
        Ok(Self {
            device: device.clone(),
            queue: queue.clone(),
            pipelines: Pipelines::new(device),
            library: Library::new(device)?,
            plan: Plan::default(),
            uploader: Uploader::new("throng/staging/programs"),
            dispatches: GrowingBuffer::new(device, "throng/dispatches", BufferUsages::UNIFORM),
            instances: storage("throng/instances"),
            scratch: storage("throng/scratch"),
            unused: [storage("throng/unused"), storage("throng/unused")],
            breakdown: false,
        })
    }

    /// Runs each stage of each model as a pass of its own, so that a [`GpuTimer`] can tell them
    /// apart. The poses are the same, and it is several times slower.
    pub fn set_breakdown(&mut self, breakdown: bool) {
        self.breakdown = breakdown;
    }

    /// The label and size in bytes of each GPU object that it holds.
    pub fn memory(&self) -> Vec<(&'static str, u64)> {
        let Library {
            keys,
            joints,
            bind_columns,
            tables,
            ..
        } = &self.library;
        let buffers = [
            joints,
            bind_columns,
            tables,
            &self.instances,
            &self.scratch,
            &self.dispatches,
        ];
        let buffers = buffers
            .into_iter()
            .map(|buffer| (buffer.label, buffer.buffer.size()));
        [
            (crate::key_texture::LABEL, keys.bytes()),
            self.uploader.memory(),
        ]
        .into_iter()
        .chain(buffers)
        .collect()
    }

    /// Records the upload of `lists`, and returns its size in bytes. Follow it with
    /// [`Self::dispatch`], and submit `encoder` before the next upload.
    pub fn upload(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        lists: &[&PoseList],
        targets: &Targets,
    ) -> Result<u64, GpuError> {
        self.plan.batches.clear();
        let models = plan::runs(lists).map(|run| &run.model);
        let model_bytes =
            self.library
                .prepare(&self.device, &self.queue, models, plan::frame_words(lists))?;
        self.plan.build(
            lists,
            &self.library,
            self.breakdown,
            SCRATCH_BYTES.min(binding_limit(&self.device)) / SCRATCH_SLOT_BYTES,
        );
        let characters: usize = lists.iter().map(|list| list.len()).sum();
        let fitted = (self
            .instances
            .fit(&self.device, (characters * size_of::<Instance>()) as u64))
        .and_then(|_| {
            self.scratch
                .fit(&self.device, self.plan.scratch_slots * SCRATCH_SLOT_BYTES)
        })
        .and_then(|_| {
            self.dispatches.fit(
                &self.device,
                (self.plan.batches.len() * DISPATCH_STRIDE) as u64,
            )
        });
        fitted.inspect_err(|_| self.plan.batches.clear())?;

        let mut uniforms = vec![0; self.plan.batches.len() * DISPATCH_STRIDE];
        for (batch, bytes) in self
            .plan
            .batches
            .iter()
            .zip(uniforms.chunks_mut(DISPATCH_STRIDE))
        {
            bytes[..size_of::<Dispatch>()].copy_from_slice(bytes_of(&Dispatch {
                groups: (self.plan.first_group + batch.groups.start * GROUP_WORDS) as u32,
                group_count: batch.groups.len() as u32,
                palette_base: targets.palette_base,
            }));
        }
        let instances: Vec<&[u8]> = plan::runs(lists)
            .map(|run| cast_slice(&run.instances))
            .collect();
        let words = lists.iter().map(|list| cast_slice(&list.words));
        let words: Vec<&[u8]> = words
            .chain([cast_slice(&self.plan.runs), cast_slice(&self.plan.groups)])
            .collect();
        let frame_bytes = self.uploader.write(
            &self.device,
            encoder,
            &[
                (&self.instances.buffer, 0, &instances),
                (
                    &self.library.tables.buffer,
                    u64::from(self.library.frame_start()) * 4,
                    &words,
                ),
                (&self.dispatches.buffer, 0, &[&uniforms]),
            ],
        );
        Ok(model_bytes + frame_bytes)
    }

    /// Records the compute pass for the last upload.
    pub fn dispatch(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        targets: &Targets,
        timer: &mut GpuTimer,
    ) {
        if self.plan.batches.is_empty() {
            return;
        }
        let bind_group = self.bind_group(targets);
        let Self {
            device,
            pipelines,
            plan,
            ..
        } = self;
        let mut run = |pass: &mut wgpu::ComputePass, batch: usize, variant| {
            let groups = plan.batches[batch].groups.len() as u32;
            pass.set_pipeline(pipelines.get(device, variant));
            pass.set_bind_group(0, &bind_group, &[(batch * DISPATCH_STRIDE) as u32]);
            pass.dispatch_workgroups(
                groups.min(GROUPS_PER_ROW),
                groups.div_ceil(GROUPS_PER_ROW),
                1,
            );
        };
        if plan.batches[0].model.is_some() {
            for (index, batch) in plan.batches.iter().enumerate() {
                let model = batch.model.as_ref().map(|model| model.name());
                if batch.path == Path::Carry {
                    timer.compute_pass(encoder, Stage::Palette, model, |pass| {
                        run(pass, index, Variant::Carry)
                    });
                    continue;
                }
                for stage in STAGES {
                    timer.compute_pass(encoder, stage, model, |pass| {
                        run(pass, index, Variant::Staged(stage))
                    });
                }
            }
            return;
        }
        timer.compute_pass(encoder, Stage::Evaluate, None, |pass| {
            for (index, batch) in plan.batches.iter().enumerate() {
                match batch.path {
                    Path::Flat => run(pass, index, Variant::Flat),
                    Path::General => run(pass, index, Variant::General),
                    Path::Graph => run(pass, index, Variant::Graph),
                    Path::Carry => run(pass, index, Variant::Carry),
                    Path::Staged => {
                        for stage in STAGES {
                            pass.push_debug_group(stage.name());
                            run(pass, index, Variant::Staged(stage));
                            pass.pop_debug_group();
                        }
                    }
                }
            }
        });
    }

    fn bind_group(&self, targets: &Targets) -> wgpu::BindGroup {
        let size = wgpu::BufferSize::new(size_of::<Dispatch>() as u64);
        let uniform = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer: &self.dispatches.buffer,
            offset: 0,
            size,
        });
        let storage = [
            &self.library.joints.buffer,
            &self.library.bind_columns.buffer,
            &self.instances.buffer,
            &self.library.tables.buffer,
            &self.scratch.buffer,
            targets.palettes,
            targets.previous_palettes.unwrap_or(&self.unused[0].buffer),
            targets.tracked_bones.unwrap_or(&self.unused[1].buffer),
        ];
        let resources = [
            uniform,
            wgpu::BindingResource::TextureView(&self.library.keys.view),
        ]
        .into_iter()
        .chain(storage.map(wgpu::Buffer::as_entire_binding));
        let entries: Vec<_> = resources
            .zip(0..)
            .map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("throng/kernel"),
            layout: &self.pipelines.bind_layout,
            entries: &entries,
        })
    }
}
