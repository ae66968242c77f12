//! The kernel's pipelines, each compiled when it is first needed.
//!
//! They all come from one shader module, and differ in their entry point and their overrides.

use std::collections::HashMap;

use crate::compile::try_compile;
use crate::error::GpuError;
use crate::stage::Stage;

const LABEL: &str = "throng/kernel";

/// Names a pipeline. Each [`Variant`](super::batch::Variant) has one, except that the two
/// staged variants have one for each stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum PipelineKey {
    Flat,
    General,
    Graph,
    Springs,
    GraphSprings,
    Listed,
    Carry,
    /// One of the five stages from [`Stage::Sample`] to [`Stage::Palette`].
    Stage(Stage),
    /// The same, for a listed run.
    ListedStage(Stage),
}

impl PipelineKey {
    fn label(self) -> &'static str {
        match self {
            Self::Flat => "throng/evaluate/flat",
            Self::General => "throng/evaluate/general",
            Self::Graph => "throng/evaluate/graph",
            Self::Springs => "throng/evaluate/springs",
            Self::GraphSprings => "throng/evaluate/graph_springs",
            Self::Listed => "throng/evaluate/listed",
            Self::Carry => "throng/evaluate/carry",
            Self::Stage(stage) | Self::ListedStage(stage) => stage.name(),
        }
    }

    fn entry_point(self) -> &'static str {
        match self {
            Self::Flat
            | Self::General
            | Self::Graph
            | Self::Springs
            | Self::GraphSprings
            | Self::Listed => "evaluate",
            Self::Carry => "carry",
            Self::Stage(stage) | Self::ListedStage(stage) => match stage {
                Stage::Sample => "sample_stage",
                Stage::Blend => "blend_stage",
                Stage::Steer => "steer_stage",
                Stage::Hierarchy => "hierarchy_stage",
                Stage::Palette => "palette_stage",
                _ => unreachable!("{stage} is not a stage of the kernel"),
            },
        }
    }

    /// The values of the switches in `variants.wgsl`. A [`Self::Stage`] has to run any program, so it
    /// has them all but `LISTED`. A listed run only blends clips, so it is never `GENERAL`.
    fn overrides(self) -> [(&'static str, f64); 5] {
        let is_listed = matches!(self, Self::Listed | Self::ListedStage(_));
        let is_general = self != Self::Flat && !is_listed;
        let is_graph = is_general && !matches!(self, Self::General | Self::Springs);
        let has_springs = matches!(self, Self::Springs | Self::GraphSprings | Self::Stage(_));
        let is_staged = matches!(self, Self::Stage(_) | Self::ListedStage(_));
        [
            ("GENERAL", is_general.into()),
            ("GRAPH", is_graph.into()),
            ("SPRINGS", has_springs.into()),
            ("STAGED", is_staged.into()),
            ("LISTED", is_listed.into()),
        ]
    }
}

pub(super) struct Pipelines {
    layout: wgpu::PipelineLayout,
    module: wgpu::ShaderModule,
    compiled: HashMap<PipelineKey, wgpu::ComputePipeline>,
    /// Once the driver has refused one, none is used any more.
    refusal: Option<GpuError>,
}

impl Pipelines {
    pub(super) fn new(
        device: &wgpu::Device,
        bind_group_layout: &wgpu::BindGroupLayout,
    ) -> Result<Self, GpuError> {
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: Some(LABEL),
            bind_group_layouts: &[Some(bind_group_layout)],
            immediate_size: 0,
        });
        Ok(Self {
            layout,
            module: try_compile(device, LABEL, || create_module(device))?,
            compiled: HashMap::new(),
            refusal: None,
        })
    }

    pub(super) fn refusal(&self) -> Option<&GpuError> {
        self.refusal.as_ref()
    }

    /// `None` after a [refusal](Self::refusal).
    pub(super) fn get_or_compile(
        &mut self,
        device: &wgpu::Device,
        key: PipelineKey,
    ) -> Option<&wgpu::ComputePipeline> {
        if self.refusal.is_none() && !self.compiled.contains_key(&key) {
            match try_compile(device, key.label(), || self.create_pipeline(device, key)) {
                Ok(pipeline) => {
                    self.compiled.insert(key, pipeline);
                }
                Err(refusal) => {
                    self.compiled.clear();
                    self.refusal = Some(refusal);
                }
            }
        }
        self.compiled.get(&key)
    }

    fn create_pipeline(&self, device: &wgpu::Device, key: PipelineKey) -> wgpu::ComputePipeline {
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(key.label()),
            layout: Some(&self.layout),
            module: &self.module,
            entry_point: Some(key.entry_point()),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &key.overrides(),
                // The shader writes every cell of workgroup memory before it reads it.
                zero_initialize_workgroup_memory: false,
            },
            cache: None,
        })
    }
}

fn create_module(device: &wgpu::Device) -> wgpu::ShaderModule {
    let source = wgpu::ShaderModuleDescriptor {
        label: Some(LABEL),
        source: wgpu::ShaderSource::Wgsl(throng_shaders::SOURCE.into()),
    };
    let checks = wgpu::ShaderRuntimeChecks {
        force_loop_bounding: false,
        ..wgpu::ShaderRuntimeChecks::checked()
    };
    // SAFETY: only the guard against endless loops is off; every index is still checked. Each
    // loop counts up to a number that this crate wrote, halves a range, or follows parents,
    // which `Rig::new` has checked to come before their children.
    unsafe { device.create_shader_module_trusted(source, checks) }
}
