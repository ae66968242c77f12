//! The compute pipelines, each compiled when it is first needed, and how one is dispatched.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use throng_gpu::GpuError;
use throng_gpu::transfer::try_compile;

use crate::layout::{Binding, WORKGROUP_SIZE};
use crate::shaders;

/// Every shader loops over its items, so this many workgroups do for any number of them.
const MAX_GROUPS: u32 = 16_384;

/// One entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Pass {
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
    AdvanceMembers,
    PatchMembers,
    RunMachines,
    PatchMachines,
    ShowMachines,
    CountMembers,
    FindCutoffs,
    GiveRows,
    SplatMembers,
    TrackBones,
    AnswerQueries,
    NameNearest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Module {
    Patch,
    Looks,
    Frame,
    Simulation,
    Machine,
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
            Self::AdvanceMembers => "advance_members",
            Self::PatchMembers => "patch_members",
            Self::RunMachines => "run_machines",
            Self::PatchMachines => "patch_machines",
            Self::ShowMachines => "show_machines",
            Self::CountMembers => "count_members",
            Self::FindCutoffs => "find_cutoffs",
            Self::GiveRows => "give_rows",
            Self::SplatMembers => "splat_members",
            Self::TrackBones => "track_bones",
            Self::AnswerQueries => "answer_queries",
            Self::NameNearest => "name_nearest",
        }
    }

    fn module(self) -> Module {
        match self {
            Self::ApplyPatches => Module::Patch,
            Self::PaintLooks => Module::Looks,
            Self::AdvanceMembers | Self::PatchMembers => Module::Simulation,
            Self::RunMachines | Self::PatchMachines | Self::ShowMachines => Module::Machine,
            _ => Module::Frame,
        }
    }

    /// Exactly the shared bindings that it uses. `ApplyPatches` and `PaintLooks` number their own.
    fn bindings(self) -> &'static [Binding] {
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
            Self::AdvanceMembers => &[Crowd, Page, Directory, Report],
            Self::PatchMembers => &[Crowd, Page, Directory, MemberPatches],
            Self::RunMachines | Self::ShowMachines => &[Crowd, Page, Directory],
            Self::PatchMachines => &[Crowd, Page, Directory, MachinePatches],
            Self::CountMembers => &[
                Frame, Catalog, Views, Tables, Counters, Crowd, Page, Directory,
            ],
            Self::FindCutoffs => &[Frame, Counters],
            Self::GiveRows => &[
                Frame, States, Catalog, Views, Tables, Counters, Crowd, Page, Directory, MemberRows,
            ],
            Self::SplatMembers => &[
                Frame, Catalog, Views, Tables, Poses, Canvas, Depths, Surfaces, Crowd, Page,
                Directory,
            ],
            Self::TrackBones => &[Frame, States, Catalog, Poses, Crowd, Page, Directory, Bones],
            Self::AnswerQueries | Self::NameNearest => {
                &[Frame, Catalog, Crowd, Page, Directory, Report, Queries]
            }
        }
    }
}

impl Module {
    fn label_and_source(self) -> (&'static str, String) {
        match self {
            Self::Patch => ("throng/instanced/patch", shaders::patch()),
            Self::Looks => ("throng/instanced/looks", shaders::looks()),
            Self::Frame => ("throng/instanced/frame", shaders::frame()),
            Self::Simulation => ("throng/crowd/simulation", shaders::simulation()),
            Self::Machine => ("throng/crowd/machine", shaders::machine()),
        }
    }

    fn compile(self, device: &wgpu::Device) -> wgpu::ShaderModule {
        let (label, source) = self.label_and_source();
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: Some(label),
            source: wgpu::ShaderSource::Wgsl(source.into()),
        };
        // The guard against endless loops would add a sixth to the time of points.
        let checks = wgpu::ShaderRuntimeChecks {
            force_loop_bounding: false,
            ..wgpu::ShaderRuntimeChecks::checked()
        };
        // SAFETY: only that guard is off; every index is still checked. Each loop counts towards a
        // limit that this crate wrote or that is clamped to a canvas, halves a range, or clears a
        // bit of a mask on each turn. That holds whatever a game's shader has written to a member.
        unsafe { device.create_shader_module_trusted(descriptor, checks) }
    }
}

/// The workgroups for a thread to each of `count` items.
pub(crate) fn groups_for(count: u32) -> u32 {
    count.div_ceil(WORKGROUP_SIZE)
}

pub(crate) struct Pipelines {
    device: wgpu::Device,
    modules: HashMap<Module, wgpu::ShaderModule>,
    compiled: HashMap<Pass, wgpu::ComputePipeline>,
    /// Once the driver has refused one, nothing more is dispatched.
    refusal: Option<GpuError>,
}

impl Pipelines {
    pub(crate) fn new(device: &wgpu::Device) -> Self {
        Self {
            device: device.clone(),
            modules: HashMap::new(),
            compiled: HashMap::new(),
            refusal: None,
        }
    }

    /// Fails if the driver has refused a shader, so that work has been left out.
    pub(crate) fn check(&self) -> Result<(), GpuError> {
        self.refusal.clone().map_or(Ok(()), Err)
    }

    /// Records one dispatch of a pass that has [`Binding`]s. `resource_of` must have each of those.
    pub(crate) fn dispatch_with<'a>(
        &mut self,
        recorder: &mut wgpu::ComputePass,
        pass: Pass,
        groups: u32,
        resource_of: impl Fn(Binding) -> Option<wgpu::BindingResource<'a>>,
    ) {
        let entry_of = |&binding: &Binding| wgpu::BindGroupEntry {
            binding: binding as u32,
            resource: resource_of(binding)
                .unwrap_or_else(|| unreachable!("{pass:?} lacks {binding:?}")),
        };
        let entries: Vec<wgpu::BindGroupEntry> = pass.bindings().iter().map(entry_of).collect();
        self.dispatch(recorder, pass, &entries, groups);
    }

    /// Records one dispatch, of at most `groups` workgroups.
    pub(crate) fn dispatch(
        &mut self,
        recorder: &mut wgpu::ComputePass,
        pass: Pass,
        entries: &[wgpu::BindGroupEntry],
        groups: u32,
    ) {
        if groups == 0 || self.refusal.is_some() {
            return;
        }
        if let Err(refusal) = self.compile(pass) {
            self.refusal = Some(refusal);
            return;
        }
        let pipeline = &self.compiled[&pass];
        let bind_group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(pass.entry_point()),
            layout: &pipeline.get_bind_group_layout(0),
            entries,
        });
        recorder.set_pipeline(pipeline);
        recorder.set_bind_group(0, &bind_group, &[]);
        recorder.dispatch_workgroups(groups.min(MAX_GROUPS), 1, 1);
    }

    /// Does nothing if the pass has its pipeline already.
    fn compile(&mut self, pass: Pass) -> Result<(), GpuError> {
        if self.compiled.contains_key(&pass) {
            return Ok(());
        }
        let device = &self.device;
        let label = format!("throng/instanced/{}", pass.entry_point());
        let module = match self.modules.entry(pass.module()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let module = try_compile(device, &label, || pass.module().compile(device))?;
                place.insert(module)
            }
        };
        let descriptor = wgpu::ComputePipelineDescriptor {
            label: Some(&label),
            layout: None,
            module,
            entry_point: Some(pass.entry_point()),
            compilation_options: wgpu::PipelineCompilationOptions::default(),
            cache: None,
        };
        let pipeline = try_compile(device, &label, || {
            device.create_compute_pipeline(&descriptor)
        })?;
        self.compiled.insert(pass, pipeline);
        Ok(())
    }
}

/// Binds only the first `bytes` of a buffer, because a shader counts its patches by the size of
/// their binding.
pub(crate) fn bind_patches(buffer: &wgpu::Buffer, bytes: usize) -> wgpu::BindingResource<'_> {
    wgpu::BindingResource::Buffer(wgpu::BufferBinding {
        buffer,
        offset: 0,
        size: wgpu::BufferSize::new(bytes as u64),
    })
}

/// The entries of a bind group whose bindings are numbered from zero.
pub(crate) fn in_order<'a>(
    resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
) -> Vec<wgpu::BindGroupEntry<'a>> {
    let numbered = (0..).zip(resources);
    numbered
        .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
        .collect()
}

#[cfg(test)]
mod tests {
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::*;

    #[test]
    fn a_refused_shader_is_reported_and_never_dispatched() {
        // No shader fits such a device, and nothing checks for it beforehand.
        let gpu = throng_gpu::Headless::with_limits(|limits| wgpu::Limits {
            max_compute_workgroup_size_z: 0,
            ..limits
        })
        .unwrap();
        let mut pipelines = Pipelines::new(&gpu.device);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut recorder = encoder.begin_compute_pass(&Default::default());
        pipelines.dispatch(&mut recorder, Pass::ApplyPatches, &[], 1);
        pipelines.dispatch(&mut recorder, Pass::Cull, &[], 1);
        drop(recorder);

        // wgpu panics on any error that has not been caught.
        gpu.finish(encoder).unwrap();
        let message = pipelines.check().unwrap_err().to_string();
        assert!(
            message.contains("throng/instanced/apply_patches"),
            "{message}"
        );
    }

    #[test]
    fn each_pass_lists_the_bindings_that_it_uses() {
        use Pass::*;
        let passes = [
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
            AdvanceMembers,
            PatchMembers,
            CountMembers,
            FindCutoffs,
            GiveRows,
            SplatMembers,
            TrackBones,
            AnswerQueries,
            NameNearest,
            RunMachines,
            PatchMachines,
            ShowMachines,
        ];
        for pass in passes {
            let (_label, source) = pass.module().label_and_source();
            let module = naga::front::wgsl::parse_str(&source).unwrap();
            let mut validator = Validator::new(ValidationFlags::all(), Capabilities::empty());
            let info = validator.validate(&module).unwrap();
            let mut names = module.entry_points.iter().map(|entry| &entry.name);
            let uses =
                info.get_entry_point(names.position(|name| name == pass.entry_point()).unwrap());

            let variables = module.global_variables.iter();
            let mut used: Vec<u32> = variables
                .filter(|&(handle, _)| !uses[handle].is_empty())
                .filter_map(|(_, variable)| Some(variable.binding?.binding))
                .collect();
            used.sort_unstable();
            let listed: Vec<u32> = pass
                .bindings()
                .iter()
                .map(|&binding| binding as u32)
                .collect();
            assert_eq!(used, listed, "{pass:?}");
        }
    }
}
