//! The kernel's one bind group: the inputs that this crate fills, and the caller's targets.

use throng_shaders::{
    BINDING_BIND_COLUMNS, BINDING_DISPATCH, BINDING_INSTANCES, BINDING_JOINTS_AND_DIRECTORIES,
    BINDING_KEYS, BINDING_PALETTES, BINDING_PREVIOUS_PALETTES, BINDING_SCRATCH, BINDING_TABLES,
    BINDING_TRACKED_BONES, Dispatch,
};

use crate::buffer::{MIN_BYTES, create_buffer};

const LABEL: &str = "throng/kernel";

/// The storage buffers that the kernel binds. wgpu's default limits allow no more.
pub(super) const STORAGE_BUFFER_COUNT: u32 = 8;

/// Where the kernel writes. Each is a storage buffer, and no two may be the same one.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Targets<'a> {
    /// This frame's palettes, as `mat4x4<f32>`.
    pub palettes: &'a wgpu::Buffer,
    /// The last frame's palettes, which [fresh](crate::Outputs::fresh) characters write too.
    pub previous_palettes: Option<&'a wgpu::Buffer>,
    /// The world matrices of tracked bones, as [`BoneRows`](crate::BoneRows).
    pub tracked_bones: Option<&'a wgpu::Buffer>,
    /// The index of the matrix in `palettes` that is slot 0.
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

/// What the kernel reads, and its working memory. `throng_shaders` describes the records in each.
pub(crate) struct Inputs<'a> {
    /// The keys of clips.
    pub(crate) keys: &'a wgpu::TextureView,
    /// Each rig's rest pose, and each model's directory of clips.
    pub(crate) joints_and_directories: &'a wgpu::Buffer,
    /// Each rig's inverse bind matrices.
    pub(crate) bind_columns: &'a wgpu::Buffer,
    /// Rigs' parents, clips' tracks, characters' programs, and the records of workgroups.
    pub(crate) tables: &'a wgpu::Buffer,
    /// A uniform for each batch.
    pub(crate) dispatches: &'a wgpu::Buffer,
    /// A record for each character.
    pub(crate) instances: &'a wgpu::Buffer,
    /// Ranked poses, the staged variant's poses between its dispatches, and the state of springs.
    pub(crate) scratch: &'a wgpu::Buffer,
}

/// Makes bind groups for the kernel.
pub(super) struct Bindings {
    layout: wgpu::BindGroupLayout,
    /// These are bound in place of targets that the caller leaves out. There are two because
    /// writable bindings may not overlap.
    unused_previous_palettes: wgpu::Buffer,
    unused_tracked_bones: wgpu::Buffer,
}

impl Bindings {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        let usage = wgpu::BufferUsages::STORAGE;
        Self {
            layout: create_layout(device),
            unused_previous_palettes: create_buffer(device, "throng/unused", MIN_BYTES, usage),
            unused_tracked_bones: create_buffer(device, "throng/unused", MIN_BYTES, usage),
        }
    }

    pub(super) fn layout(&self) -> &wgpu::BindGroupLayout {
        &self.layout
    }

    /// A bind group with one dynamic offset, which picks the uniform of a batch.
    pub(super) fn bind(
        &self,
        device: &wgpu::Device,
        inputs: &Inputs,
        targets: &Targets,
    ) -> wgpu::BindGroup {
        let dispatch = wgpu::BindGroupEntry {
            binding: BINDING_DISPATCH,
            resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer: inputs.dispatches,
                offset: 0,
                size: wgpu::BufferSize::new(size_of::<Dispatch>() as u64),
            }),
        };
        let keys = wgpu::BindGroupEntry {
            binding: BINDING_KEYS,
            resource: wgpu::BindingResource::TextureView(inputs.keys),
        };
        let previous_palettes = targets
            .previous_palettes
            .unwrap_or(&self.unused_previous_palettes);
        let tracked_bones = targets.tracked_bones.unwrap_or(&self.unused_tracked_bones);
        device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(LABEL),
            layout: &self.layout,
            entries: &[
                dispatch,
                keys,
                whole_buffer(
                    BINDING_JOINTS_AND_DIRECTORIES,
                    inputs.joints_and_directories,
                ),
                whole_buffer(BINDING_BIND_COLUMNS, inputs.bind_columns),
                whole_buffer(BINDING_INSTANCES, inputs.instances),
                whole_buffer(BINDING_TABLES, inputs.tables),
                whole_buffer(BINDING_SCRATCH, inputs.scratch),
                whole_buffer(BINDING_PALETTES, targets.palettes),
                whole_buffer(BINDING_PREVIOUS_PALETTES, previous_palettes),
                whole_buffer(BINDING_TRACKED_BONES, tracked_bones),
            ],
        })
    }
}

fn whole_buffer(binding: u32, buffer: &wgpu::Buffer) -> wgpu::BindGroupEntry<'_> {
    wgpu::BindGroupEntry {
        binding,
        resource: buffer.as_entire_binding(),
    }
}

fn create_layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let uniform = wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Uniform,
        has_dynamic_offset: true,
        min_binding_size: None,
    };
    let texture = wgpu::BindingType::Texture {
        sample_type: wgpu::TextureSampleType::Uint,
        view_dimension: wgpu::TextureViewDimension::D2Array,
        multisampled: false,
    };
    let storage = |ty| wgpu::BindingType::Buffer {
        ty,
        has_dynamic_offset: false,
        min_binding_size: None,
    };
    let read_only = storage(wgpu::BufferBindingType::Storage { read_only: true });
    let writable = storage(wgpu::BufferBindingType::Storage { read_only: false });
    let entry = |binding, ty| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty,
        count: None,
    };
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: Some(LABEL),
        entries: &[
            entry(BINDING_DISPATCH, uniform),
            entry(BINDING_KEYS, texture),
            entry(BINDING_JOINTS_AND_DIRECTORIES, read_only),
            entry(BINDING_BIND_COLUMNS, read_only),
            entry(BINDING_INSTANCES, read_only),
            entry(BINDING_TABLES, read_only),
            entry(BINDING_SCRATCH, writable),
            entry(BINDING_PALETTES, writable),
            entry(BINDING_PREVIOUS_PALETTES, writable),
            entry(BINDING_TRACKED_BONES, writable),
        ],
    })
}
