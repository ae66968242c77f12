//! A kernel that only writes the palette's bytes.

pub(crate) struct Floor {
    pipeline: wgpu::ComputePipeline,
    bind_group: wgpu::BindGroup,
    groups: u32,
}

impl Floor {
    pub(crate) fn new(device: &wgpu::Device, palettes: &wgpu::Buffer, matrices: usize) -> Self {
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some("throng/floor"),
            layout: None,
            module: &device.create_shader_module(wgpu::include_wgsl!("floor.wgsl")),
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
            groups: matrices.div_ceil(256).max(1) as u32,
        }
    }

    pub(crate) fn dispatch(&self, pass: &mut wgpu::ComputePass) {
        let rows = self.groups.div_ceil(65_535);
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.dispatch_workgroups(self.groups.div_ceil(rows), rows, 1);
    }
}
