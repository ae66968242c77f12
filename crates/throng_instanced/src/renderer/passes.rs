//! Records the passes that share the frame's bindings: culling, meshes and points.

use throng_gpu::Kernel;
use wgpu::{BindingResource, ComputePass};

use super::buffers::Buffers;
use super::canvas::Canvas;
use super::plan::FramePlan;
use crate::crowd::{CrowdBuffers, Page};
use crate::layout::{Binding, LANES, WORKGROUP_SIZE};
use crate::pipelines::{Pass, Pipelines, groups_for};

/// Clearing has a workgroup for each tile, but only the GPU knows how many those are.
const CLEARING_GROUPS: u32 = 2048;

pub(super) struct Passes<'a> {
    pub(super) pipelines: &'a mut Pipelines,
    pub(super) buffers: &'a Buffers,
    pub(super) kernel: &'a Kernel,
    pub(super) plan: &'a FramePlan,
    pub(super) crowds: &'a [&'a CrowdBuffers],
}

/// What a dispatch binds in place of the frame's own buffers, or beside them.
type Overrides<'a> = [(Binding, BindingResource<'a>)];

impl Passes<'_> {
    pub(super) fn cull(&mut self, recorder: &mut ComputePass) {
        let frame = self.plan.uniform;
        if frame.member_row_capacity > 0 {
            self.dispatch_over_members(recorder, Pass::CountMembers, &[]);
            self.dispatch(recorder, Pass::FindCutoffs, 1, &[]);
            self.dispatch_over_members(recorder, Pass::GiveRows, &[]);
        }
        let row_count = frame.row_count + frame.member_row_capacity;
        self.dispatch(recorder, Pass::Cull, groups_for(row_count), &[]);
    }

    /// Tracks the bones of crowds, and answers their queries.
    pub(super) fn inspect_crowds(&mut self, recorder: &mut ComputePass) {
        for crowd in self.crowds {
            for page in crowd.pages().iter().filter(|page| page.bones.is_some()) {
                self.dispatch_over_page(recorder, Pass::TrackBones, crowd, page, &[]);
            }
        }
        for crowd in self.crowds.iter().filter(|crowd| crowd.has_queries()) {
            for pass in [Pass::AnswerQueries, Pass::NameNearest] {
                for page in crowd.pages() {
                    self.dispatch_over_page(recorder, pass, crowd, page, &[]);
                }
            }
        }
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
        let overrides = [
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
            &overrides,
        );
        self.dispatch(recorder, Pass::ForgetTiles, 1, &overrides);

        self.splat(recorder, &overrides);
        self.dispatch(
            recorder,
            Pass::ListTiles,
            groups_for(canvas.tile_count()),
            &overrides,
        );
        if canvas.has_surfaces() {
            // Of two resources for one binding, the first counts.
            let uniform = [(Binding::Canvas, canvas.surface_uniform.as_entire_binding())];
            let for_surfaces = [&uniform[..], &overrides].concat();
            self.splat(recorder, &for_surfaces);
            self.dispatch(
                recorder,
                Pass::ListSamples,
                groups_for(canvas.mask_count()),
                &overrides,
            );
        }
    }

    fn splat(&mut self, recorder: &mut ComputePass, overrides: &Overrides) {
        let groups = self
            .plan
            .uniform
            .point_capacity
            .div_ceil(WORKGROUP_SIZE / LANES);
        self.dispatch(recorder, Pass::Splat, groups, overrides);
        self.dispatch_over_members(recorder, Pass::SplatMembers, overrides);
    }

    /// Gives a thread to each member of each crowd that is drawn.
    fn dispatch_over_members(
        &mut self,
        recorder: &mut ComputePass,
        pass: Pass,
        overrides: &Overrides,
    ) {
        for crowd in self.crowds {
            for page in crowd.visible_pages() {
                self.dispatch_over_page(recorder, pass, crowd, page, overrides);
            }
        }
    }

    fn dispatch_over_page(
        &mut self,
        recorder: &mut ComputePass,
        pass: Pass,
        crowd: &CrowdBuffers,
        page: &Page,
        overrides: &Overrides,
    ) {
        let groups = groups_for(page.member_count());
        self.pipelines
            .dispatch_with(recorder, pass, groups, |binding| {
                let own = crowd
                    .buffer_of(page, binding)
                    .map(wgpu::Buffer::as_entire_binding);
                own.or_else(|| resource_of(binding, overrides, self.buffers, self.kernel))
            });
    }

    fn dispatch(
        &mut self,
        recorder: &mut ComputePass,
        pass: Pass,
        groups: u32,
        overrides: &Overrides,
    ) {
        self.pipelines
            .dispatch_with(recorder, pass, groups, |binding| {
                resource_of(binding, overrides, self.buffers, self.kernel)
            });
    }
}

/// `None` for a binding of a canvas or a crowd that is not among `overrides`.
fn resource_of<'a>(
    binding: Binding,
    overrides: &Overrides<'a>,
    buffers: &'a Buffers,
    kernel: &'a Kernel,
) -> Option<BindingResource<'a>> {
    if let Some((_, resource)) = overrides.iter().find(|(bound, _)| *bound == binding) {
        return Some(resource.clone());
    }
    let buffer = match binding {
        Binding::Frame => buffers.frame.buffer(),
        Binding::Rows | Binding::MemberRows => &buffers.rows.buffer,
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
        _ => return None,
    };
    Some(buffer.as_entire_binding())
}
