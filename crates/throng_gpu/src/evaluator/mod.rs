//! Runs the shader: its pipelines, its bind group and its dispatches. This is the GPU's
//! counterpart of [`throng_core::Evaluator`].
//!
//! The evaluator is given buffers, and [`Batch`]es that say which variant of the kernel to run over
//! how many workgroups. It does not know how the buffers were filled, so a compute pass could fill
//! them as well as the CPU does.

pub(crate) mod batch;
pub(crate) mod bindings;
pub(crate) mod limits;
mod pipelines;

use throng_shaders::GROUPS_PER_ROW;

use crate::error::GpuError;
use crate::stage::Stage;
use crate::timer::GpuTimer;
use batch::{Batch, Variant};
use bindings::{Bindings, Inputs, Targets};
use pipelines::{PipelineKey, Pipelines};

/// The stages that the staged variant dispatches, in order.
const KERNEL_STAGES: [Stage; 5] = [
    Stage::Sample,
    Stage::Blend,
    Stage::Steer,
    Stage::Hierarchy,
    Stage::Palette,
];

/// Records the compute passes that pose characters.
pub(crate) struct Evaluator {
    device: wgpu::Device,
    bindings: Bindings,
    pipelines: Pipelines,
}

impl Evaluator {
    pub(crate) fn new(device: &wgpu::Device) -> Result<Self, GpuError> {
        let bindings = Bindings::new(device);
        Ok(Self {
            device: device.clone(),
            pipelines: Pipelines::new(device, bindings.layout())?,
            bindings,
        })
    }

    pub(crate) fn refusal(&self) -> Option<&GpuError> {
        self.pipelines.refusal()
    }

    /// Records the batches in order, as one compute pass. If they name their models, as they do in
    /// a breakdown, each stage of each batch is a pass of its own instead.
    pub(crate) fn dispatch(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        inputs: &Inputs,
        targets: &Targets,
        batches: &[Batch],
        timer: &mut GpuTimer,
    ) {
        let Some(first_batch) = batches.first() else {
            return;
        };
        let bind_group = self.bindings.bind(&self.device, inputs, targets);
        if first_batch.model_name.is_some() {
            for batch in batches {
                self.record_as_passes(encoder, &bind_group, batch, timer);
            }
        } else {
            timer.compute_pass(encoder, Stage::Evaluate, None, |pass| {
                for batch in batches {
                    self.record_in_pass(pass, &bind_group, batch);
                }
            });
        }
    }

    /// Adds a batch's dispatches to a pass that all batches share.
    fn record_in_pass(
        &mut self,
        pass: &mut wgpu::ComputePass,
        bind_group: &wgpu::BindGroup,
        batch: &Batch,
    ) {
        match batch.variant {
            Variant::Flat => self.record(pass, bind_group, batch, PipelineKey::Flat),
            Variant::General => self.record(pass, bind_group, batch, PipelineKey::General),
            Variant::Graph => self.record(pass, bind_group, batch, PipelineKey::Graph),
            Variant::Springs => self.record(pass, bind_group, batch, PipelineKey::Springs),
            Variant::GraphSprings => {
                self.record(pass, bind_group, batch, PipelineKey::GraphSprings)
            }
            Variant::Listed => self.record(pass, bind_group, batch, PipelineKey::Listed),
            Variant::Carry => self.record(pass, bind_group, batch, PipelineKey::Carry),
            Variant::Staged => self.record_stages(pass, bind_group, batch, PipelineKey::Stage),
            Variant::ListedStaged => {
                self.record_stages(pass, bind_group, batch, PipelineKey::ListedStage);
            }
        }
    }

    fn record_stages(
        &mut self,
        pass: &mut wgpu::ComputePass,
        bind_group: &wgpu::BindGroup,
        batch: &Batch,
        pipeline_of: fn(Stage) -> PipelineKey,
    ) {
        for stage in KERNEL_STAGES {
            pass.push_debug_group(stage.name());
            self.record(pass, bind_group, batch, pipeline_of(stage));
            pass.pop_debug_group();
        }
    }

    /// Gives each stage of a batch a pass, because a pass is what the timer can time.
    fn record_as_passes(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        bind_group: &wgpu::BindGroup,
        batch: &Batch,
        timer: &mut GpuTimer,
    ) {
        let model_name = batch.model_name.as_deref();
        if batch.variant == Variant::Carry {
            timer.compute_pass(encoder, Stage::Palette, model_name, |pass| {
                self.record(pass, bind_group, batch, PipelineKey::Carry);
            });
            return;
        }
        // A listed run is timed as a whole.
        if matches!(batch.variant, Variant::Listed | Variant::ListedStaged) {
            timer.compute_pass(encoder, Stage::Evaluate, model_name, |pass| {
                self.record_in_pass(pass, bind_group, batch);
            });
            return;
        }
        for stage in KERNEL_STAGES {
            timer.compute_pass(encoder, stage, model_name, |pass| {
                self.record(pass, bind_group, batch, PipelineKey::Stage(stage));
            });
        }
    }

    /// Records one dispatch of one pipeline over a batch's workgroups.
    fn record(
        &mut self,
        pass: &mut wgpu::ComputePass,
        bind_group: &wgpu::BindGroup,
        batch: &Batch,
        pipeline: PipelineKey,
    ) {
        let Some(pipeline) = self.pipelines.get_or_compile(&self.device, pipeline) else {
            return;
        };
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, bind_group, &[batch.dispatch_offset]);
        let columns = batch.group_count.min(GROUPS_PER_ROW);
        let rows = batch.group_count.div_ceil(GROUPS_PER_ROW);
        pass.dispatch_workgroups(columns, rows, 1);
    }
}
