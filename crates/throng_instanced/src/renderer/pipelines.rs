//! The compute pipelines, each compiled when it is first needed, and how one is dispatched.

use std::collections::HashMap;

use crate::layout::{Binding, WORKGROUP_SIZE};
use crate::shaders;

/// Every shader loops over its items, so this many workgroups do for any number of them.
const MAX_GROUPS: u32 = 16_384;

/// One entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Pass {
    ApplyPatches,
    PaintLooks,
    Cull,
    KeepPalettes,
    WritePalettes,
    PlaceBuckets,
    PlaceEntries,
    SortBuckets,
    WriteInstances,
    ClearTiles,
    ForgetTiles,
    Splat,
    ListTiles,
    ListSamples,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Module {
    Patch,
    Looks,
    Frame,
}

impl Pass {
    fn entry_point(self) -> &'static str {
        match self {
            Self::ApplyPatches => "apply_patches",
            Self::PaintLooks => "paint_looks",
            Self::Cull => "cull",
            Self::KeepPalettes => "keep_palettes",
            Self::WritePalettes => "write_palettes",
            Self::PlaceBuckets => "place_buckets",
            Self::PlaceEntries => "place_entries",
            Self::SortBuckets => "sort_buckets",
            Self::WriteInstances => "write_instances",
            Self::ClearTiles => "clear_tiles",
            Self::ForgetTiles => "forget_tiles",
            Self::Splat => "splat",
            Self::ListTiles => "list_tiles",
            Self::ListSamples => "list_samples",
        }
    }

    fn module(self) -> Module {
        match self {
            Self::ApplyPatches => Module::Patch,
            Self::PaintLooks => Module::Looks,
            _ => Module::Frame,
        }
    }

    /// Exactly what it uses of the frame's bindings. The first two passes have bindings of their own.
    pub(super) fn bindings(self) -> &'static [Binding] {
        use Binding::*;
        match self {
            Self::ApplyPatches | Self::PaintLooks => &[],
            Self::Cull => &[
                Frame, Rows, States, Catalog, Views, Tables, Counters, Lists, Instances,
            ],
            Self::KeepPalettes => &[Frame, States, Counters, Lists, Palettes, PreviousPalettes],
            Self::WritePalettes => &[
                Frame,
                Rows,
                States,
                Catalog,
                Counters,
                Lists,
                Poses,
                Palettes,
                PreviousPalettes,
            ],
            Self::PlaceBuckets => &[Frame, Tables, Counters, Lists, Arguments],
            Self::PlaceEntries => &[Frame, Rows, Views, Counters, Lists],
            Self::SortBuckets => &[Frame, Tables, Counters, Lists],
            Self::WriteInstances => &[
                Frame,
                Rows,
                States,
                Catalog,
                Tables,
                Counters,
                Lists,
                MeshUniforms,
                MorphDescriptors,
            ],
            Self::ClearTiles => &[Canvas, Depths, Tiles],
            Self::ForgetTiles => &[Tiles, Samples],
            Self::Splat => &[
                Frame, Rows, States, Catalog, Views, Counters, Lists, Poses, Canvas, Depths,
                Surfaces,
            ],
            Self::ListTiles => &[Frame, Counters, Canvas, Depths, Tiles],
            Self::ListSamples => &[Canvas, Depths, Tiles, Samples],
        }
    }
}

impl Module {
    fn compile(self, device: &wgpu::Device) -> wgpu::ShaderModule {
        let (label, source) = match self {
            Self::Patch => ("throng/instanced/patch", shaders::PATCH.to_owned()),
            Self::Looks => ("throng/instanced/looks", shaders::looks()),
            Self::Frame => ("throng/instanced/frame", shaders::frame()),
        };
        device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some(label),
            source: wgpu::ShaderSource::Wgsl(source.into()),
        })
    }
}

/// The workgroups for a thread to each of `count` items.
pub(super) fn groups_for(count: u32) -> u32 {
    count.div_ceil(WORKGROUP_SIZE)
}

pub(super) struct Pipelines {
    device: wgpu::Device,
    modules: HashMap<Module, wgpu::ShaderModule>,
    compiled: HashMap<Pass, wgpu::ComputePipeline>,
}

impl Pipelines {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        Self {
            device: device.clone(),
            modules: HashMap::new(),
            compiled: HashMap::new(),
        }
    }

    /// Records one dispatch, of at most `groups` workgroups.
    pub(super) fn dispatch(
        &mut self,
        recorder: &mut wgpu::ComputePass,
        pass: Pass,
        entries: &[wgpu::BindGroupEntry],
        groups: u32,
    ) {
        if groups == 0 {
            return;
        }
        let device = &self.device;
        let pipeline = self.compiled.entry(pass).or_insert_with(|| {
            let module = self.modules.entry(pass.module());
            let module = module.or_insert_with_key(|module| module.compile(device));
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(&format!("throng/instanced/{}", pass.entry_point())),
                layout: None,
                module,
                entry_point: Some(pass.entry_point()),
                compilation_options: wgpu::PipelineCompilationOptions::default(),
                cache: None,
            })
        });
        let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(pass.entry_point()),
            layout: &pipeline.get_bind_group_layout(0),
            entries,
        });
        recorder.set_pipeline(pipeline);
        recorder.set_bind_group(0, &bind_group, &[]);
        recorder.dispatch_workgroups(groups.min(MAX_GROUPS), 1, 1);
    }
}

/// The entries of a bind group whose bindings are numbered from zero.
pub(super) fn in_order<'a>(
    resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
) -> Vec<wgpu::BindGroupEntry<'a>> {
    let numbered = (0..).zip(resources);
    numbered
        .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
        .collect()
}
