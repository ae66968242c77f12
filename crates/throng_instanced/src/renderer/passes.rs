//! Records the passes that share the frame's bindings: culling, meshes and points.

use throng_gpu::Kernel;
use wgpu::{BindGroupEntry, BindingResource, ComputePass};

use super::buffers::Buffers;
use super::canvas::Canvas;
use super::pipelines::{Pass, Pipelines, groups_for};
use super::plan::FramePlan;
use crate::layout::{Binding, LANES, WORKGROUP_SIZE};

/// Clearing has a workgroup for each tile, but only the GPU knows how many those are.
const CLEARING_GROUPS: u32 = 2048;

pub(super) struct Passes<'a> {
    pub(super) pipelines: &'a mut Pipelines,
    pub(super) buffers: &'a Buffers,
    pub(super) kernel: &'a Kernel,
    pub(super) plan: &'a FramePlan,
}

/// What a dispatch binds in place of the frame's own buffers, or beside them.
type Extras<'a> = [(Binding, BindingResource<'a>)];

impl Passes<'_> {
    pub(super) fn cull(&mut self, recorder: &mut ComputePass) {
        self.dispatch(
            recorder,
            Pass::Cull,
            groups_for(self.plan.uniform.row_count),
            &[],
        );
    }

    /// `last_palettes` is the buffer that the last frame's palettes were written to.
    pub(super) fn meshes(&mut self, recorder: &mut ComputePass, last_palettes: &wgpu::Buffer) {
        let frame = self.plan.uniform;
        if frame.has_motion != 0 {
            let source = [(Binding::Palettes, last_palettes.as_entire_binding())];
            self.dispatch(recorder, Pass::KeepPalettes, frame.mesh_capacity, &source);
        }
        self.dispatch(recorder, Pass::WritePalettes, frame.mesh_capacity, &[]);

        self.dispatch(
            recorder,
            Pass::PlaceBuckets,
            groups_for(self.plan.bucket_count()),
            &[],
        );
        self.dispatch(
            recorder,
            Pass::PlaceEntries,
            groups_for(frame.entry_capacity),
            &[],
        );
        if self.plan.has_sorting {
            self.dispatch(recorder, Pass::SortBuckets, self.plan.bucket_count(), &[]);
        }
        self.dispatch(
            recorder,
            Pass::WriteInstances,
            groups_for(frame.entry_capacity),
            &[],
        );
    }

    pub(super) fn points(&mut self, recorder: &mut ComputePass, canvas: &Canvas) {
        let extras = [
            (Binding::Canvas, canvas.uniform.as_entire_binding()),
            (Binding::Depths, canvas.depths.as_entire_binding()),
            (Binding::Tiles, canvas.tiles.as_entire_binding()),
            (Binding::Samples, canvas.samples.as_entire_binding()),
            (
                Binding::Surfaces,
                BindingResource::TextureView(&canvas.surfaces),
            ),
        ];
        self.dispatch(
            recorder,
            Pass::ClearTiles,
            canvas.tile_count().min(CLEARING_GROUPS),
            &extras,
        );
        self.dispatch(recorder, Pass::ForgetTiles, 1, &extras);

        let groups = self
            .plan
            .uniform
            .point_capacity
            .div_ceil(WORKGROUP_SIZE / LANES);
        self.dispatch(recorder, Pass::Splat, groups, &extras);
        self.dispatch(
            recorder,
            Pass::ListTiles,
            groups_for(canvas.tile_count()),
            &extras,
        );
        if canvas.has_surfaces() {
            // Of two resources for one binding, the first counts.
            let uniform = [(Binding::Canvas, canvas.surface_uniform.as_entire_binding())];
            let for_surfaces = [&uniform[..], &extras].concat();
            self.dispatch(recorder, Pass::Splat, groups, &for_surfaces);
            self.dispatch(
                recorder,
                Pass::ListSamples,
                groups_for(canvas.mask_count()),
                &extras,
            );
        }
    }

    fn dispatch(&mut self, recorder: &mut ComputePass, pass: Pass, groups: u32, extras: &Extras) {
        let mut entries = Vec::new();
        for &binding in pass.bindings() {
            let extra = extras.iter().find(|(extra, _)| *extra == binding);
            let resource = match extra {
                Some((_, resource)) => resource.clone(),
                None => buffer_of(binding, self.buffers, self.kernel).as_entire_binding(),
            };
            entries.push(BindGroupEntry {
                binding: binding as u32,
                resource,
            });
        }
        self.pipelines.dispatch(recorder, pass, &entries, groups);
    }
}

fn buffer_of<'a>(binding: Binding, buffers: &'a Buffers, kernel: &'a Kernel) -> &'a wgpu::Buffer {
    match binding {
        Binding::Frame => buffers.frame.buffer(),
        Binding::Rows => &buffers.rows.buffer,
        Binding::States => &buffers.states.buffer,
        Binding::Catalog => &buffers.catalog.buffer,
        Binding::Views => buffers.views.buffer(),
        Binding::Tables => buffers.tables.buffer(),
        Binding::Counters => buffers.counters.buffer(),
        Binding::Lists => buffers.lists.buffer(),
        Binding::Instances => kernel.listed_instances(),
        Binding::Poses => kernel.ranked_poses(),
        Binding::Palettes => buffers.palettes.buffer(),
        Binding::PreviousPalettes => buffers.previous_palettes.buffer(),
        Binding::Arguments => buffers.arguments.buffer(),
        Binding::MeshUniforms => buffers.mesh_uniforms.buffer(),
        Binding::MorphDescriptors => buffers.morph_descriptors.buffer(),
        Binding::Canvas
        | Binding::Depths
        | Binding::Surfaces
        | Binding::Tiles
        | Binding::Samples => {
            unreachable!("{binding:?} belongs to a canvas")
        }
    }
}
