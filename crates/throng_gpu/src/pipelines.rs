//! The kernel's variants, each compiled when it is first needed.

use std::collections::HashMap;

use crate::error::GpuError;
use crate::stage::Stage;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Variant {
    /// Fused, for programs that only blend clips into one pose.
    Flat,
    /// Fused, for any program of layers.
    General,
    /// Fused, for any program.
    Graph,
    /// Moves the previous palette.
    Carry,
    /// One of [`STAGES`] alone.
    Staged(Stage),
}

pub(crate) const STAGES: [Stage; 5] = [
    Stage::Sample,
    Stage::Blend,
    Stage::Steer,
    Stage::Hierarchy,
    Stage::Palette,
];

pub(crate) struct Pipelines {
    pub(crate) bind_layout: wgpu::BindGroupLayout,
    layout: wgpu::PipelineLayout,
    module: wgpu::ShaderModule,
    compiled: HashMap<Variant, wgpu::ComputePipeline>,
}

pub(crate) fn check(limits: &wgpu::Limits) -> Result<(), GpuError> {
    macro_rules! need {
        ($($limit:ident >= $needs:expr),*) => {$(
            if limits.$limit < $needs {
                return Err(GpuError::Unsupported { limit: stringify!($limit), has: limits.$limit.into(), needs: $needs.into() });
            }
        )*};
    }
    need!(
        max_compute_invocations_per_workgroup >= throng_shaders::WORKGROUP_SIZE,
        max_compute_workgroup_size_x >= throng_shaders::WORKGROUP_SIZE,
        max_compute_workgroup_storage_size >= throng_shaders::WORKGROUP_SIZE * 48,
        max_compute_workgroups_per_dimension >= throng_shaders::GROUPS_PER_ROW,
        max_storage_buffers_per_shader_stage >= 8u32,
        max_texture_dimension_2d >= crate::key_texture::SIDE
    );
    Ok(())
}

impl Pipelines {
    pub(crate) fn new(device: &wgpu::Device) -> Self {
        let buffer = |ty, has_dynamic_offset| wgpu::BindingType::Buffer {
            ty,
            has_dynamic_offset,
            min_binding_size: None,
        };
        let entries: Vec<_> = (0..10)
            .map(|binding| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: match binding {
                    0 => buffer(wgpu::BufferBindingType::Uniform, true),
                    1 => wgpu::BindingType::Texture {
                        sample_type: wgpu::TextureSampleType::Uint,
                        view_dimension: wgpu::TextureViewDimension::D2Array,
                        multisampled: false,
                    },
                    _ => buffer(
                        wgpu::BufferBindingType::Storage {
                            read_only: binding < 6,
                        },
                        false,
                    ),
                },
                count: None,
            })
            .collect();
        let label = Some("throng/kernel");
        let bind_layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label,
            entries: &entries,
        });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&bind_layout)],
            immediate_size: 0,
        });
        let source = wgpu::ShaderModuleDescriptor {
            label,
            source: wgpu::ShaderSource::Wgsl(throng_shaders::SOURCE.into()),
        };
        let checks = wgpu::ShaderRuntimeChecks {
            force_loop_bounding: false,
            ..wgpu::ShaderRuntimeChecks::checked()
        };
        // SAFETY: only the guard against endless loops is off; every index is still checked. Each
        // loop counts up to a number that this crate wrote, halves a range, or follows parents,
        // which `Rig::new` has checked to come before their children.
        let module = unsafe { device.create_shader_module_trusted(source, checks) };
        Self {
            bind_layout,
            layout,
            module,
            compiled: HashMap::new(),
        }
    }

    pub(crate) fn get(
        &mut self,
        device: &wgpu::Device,
        variant: Variant,
    ) -> &wgpu::ComputePipeline {
        self.compiled.entry(variant).or_insert_with(|| {
            let (label, entry_point) = match variant {
                Variant::Flat => ("throng/evaluate/flat", "evaluate".into()),
                Variant::General => ("throng/evaluate/general", "evaluate".into()),
                Variant::Graph => ("throng/evaluate/graph", "evaluate".into()),
                Variant::Carry => ("throng/evaluate/carry", "carry".into()),
                Variant::Staged(stage) => {
                    (stage.name(), stage.name().replace("throng/", "") + "_stage")
                }
            };
            let flag = |is_set: bool| f64::from(u8::from(is_set));
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(label),
                layout: Some(&self.layout),
                module: &self.module,
                entry_point: Some(&entry_point),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &[
                        ("GENERAL", flag(variant != Variant::Flat)),
                        (
                            "GRAPH",
                            flag(!matches!(variant, Variant::Flat | Variant::General)),
                        ),
                        ("STAGED", flag(matches!(variant, Variant::Staged(_)))),
                    ],
                    // Every slot is written before it is read.
                    zero_initialize_workgroup_memory: false,
                },
                cache: None,
            })
        })
    }
}
