//! The floor: a kernel that writes as many bytes as the palettes take, and does nothing else.
//!
//! No kernel that poses the crowd can be faster, so its time says how much is left to gain.

/// Each workgroup of `floor.wgsl` writes 1,024 columns, which make this many matrices.
const MATRICES_PER_WORKGROUP: usize = 256;

/// WebGPU's limit on each dimension of a dispatch.
const MAX_WORKGROUPS_PER_DIMENSION: u32 = 65_535;

pub(crate) struct Floor {
    pipeline: wgpu::ComputePipeline,
    bind_group: wgpu::BindGroup,
    /// At least one.
    workgroups: u32,
}

impl Floor {
    /// A kernel that fills `palettes`, which holds `matrices` matrices.
    pub(crate) fn new(device: &wgpu::Device, palettes: &wgpu::Buffer, matrices: usize) -> Self {
        let module = device.create_shader_module(wgpu::include_wgsl!("floor.wgsl"));
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some("throng/floor"),
            layout: None,
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("throng/floor"),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry {
                binding: 0,
                resource: palettes.as_entire_binding(),
            }],
        });
        Self {
            pipeline,
            bind_group,
            workgroups: matrices.div_ceil(MATRICES_PER_WORKGROUP).max(1) as u32,
        }
    }

    pub(crate) fn dispatch(&self, pass: &mut wgpu::ComputePass) {
        // Workgroups that do not fit in one dimension are folded into rows.
        let rows = self.workgroups.div_ceil(MAX_WORKGROUPS_PER_DIMENSION);
        let workgroups_per_row = self.workgroups.div_ceil(rows);
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.dispatch_workgroups(workgroups_per_row, rows, 1);
    }
}
