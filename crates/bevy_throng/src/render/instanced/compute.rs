//! Runs the compute passes of the instanced characters, on either side of the kernel's.

use bevy::prelude::*;
use bevy::render::renderer::{FlushCommands, RenderContext, RenderDevice, RenderQueue};
use throng_gpu::Stage;
use throng_instanced::crowd::CrowdBuffers;
use throng_instanced::layout::{Affine, DrawRecord};
use throng_instanced::{Counts, FrameInput, Paint, Renderer, View};

use super::mesh_levels::MeshLevels;
use super::paint::{PaintTextures, WaitingPaints};
use super::views::{BevyViews, FrameViews};
use crate::instanced::InstancedFrame;
use crate::render::crowd::CrowdPass;
use crate::render::feedback::{Feedback, Outbox};
use crate::render::frame::CurrentFrame;
use crate::render::pose_pass::PosePass;
use crate::timing::Timeline;

/// All of it belongs to one device, so it is made again when Bevy recovers from a lost one.
#[derive(Resource, Default)]
pub(super) struct InstancedPass {
    /// `None` until there is an instanced character.
    renderer: Option<Renderer>,
    /// The frame that follows on from what the GPU holds. `None` if it holds nothing to build on.
    next_frame: Option<u64>,
    /// The views that this frame has been culled for. `None` if it has not been.
    culled_views: Option<Vec<Entity>>,
    /// Whether the renderer has had a frame since it was last released.
    holds_memory: bool,
    /// Whether a view has been too large for a canvas. That has a warning of its own, so the
    /// characters that are left out for a few frames afterwards are not reported as well.
    has_lacked_canvas: bool,
    paints: WaitingPaints,
    counts: Counts,
}

impl InstancedPass {
    /// The renderer and the entity of each of its views, if there is anything to draw in this frame.
    pub(super) fn drawn(&self) -> Option<(&Renderer, &[Entity])> {
        Some((self.renderer.as_ref()?, self.culled_views.as_ref()?))
    }

    /// Frees the GPU's memory, and keeps the pipelines.
    fn release(&mut self) {
        self.next_frame = None;
        if self.holds_memory
            && let Some(renderer) = &mut self.renderer
        {
            renderer.release();
        }
        self.holds_memory = false;
        self.counts = Counts::default();
    }
}

pub(super) fn init_on_new_device(mut commands: Commands) {
    commands.insert_resource(InstancedPass::default());
}

pub(super) fn cull(
    mut context: RenderContext,
    mut current: ResMut<CurrentFrame>,
    instanced: ResMut<InstancedPass>,
    mut pose_pass: ResMut<PosePass>,
    mut outbox: ResMut<Outbox>,
    crowds: Res<CrowdPass>,
    views: BevyViews,
    levels: MeshLevels,
    textures: PaintTextures,
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
    timeline: Res<Timeline>,
) {
    let instanced = instanced.into_inner();
    instanced.culled_views = None;
    let Some(frame) = &mut current.0 else {
        return;
    };
    if frame.instanced.is_empty() {
        instanced.release();
        return;
    }
    instanced.paints.add(&mut frame.instanced.paint_jobs);

    // A frame has only what has changed, so after one is missed nothing can be drawn until the main
    // world has sent everything again.
    let expected_frame = instanced.next_frame.take();
    let can_apply = frame.instanced.is_complete || expected_frame == Some(frame.instanced.number);
    let Some((kernel, timer)) = pose_pass.kernel_and_timer(frame).filter(|_| can_apply) else {
        outbox.push(Feedback::PalettesLost);
        return;
    };

    let _span = timeline.span(Stage::Upload);
    let FrameViews {
        views,
        entities,
        has_motion_vectors,
    } = views.list(&frame.instanced.layer_sets);
    let draws = levels.records(&frame.instanced);
    let paints = instanced.paints.take_ready(&textures);
    let crowds = crowds.buffers();
    let input = frame_input(
        &frame.instanced,
        &crowds,
        &views,
        &draws,
        paints,
        has_motion_vectors,
    );
    let renderer = instanced
        .renderer
        .get_or_insert_with(|| Renderer::new(device.wgpu_device(), &queue));
    instanced.holds_memory = true;
    match renderer.cull(context.command_encoder(), &input, kernel, timer) {
        Ok(bytes) => {
            pose_pass.bytes_uploaded += bytes;
            instanced.next_frame = Some(frame.instanced.number + 1);
            instanced.culled_views = Some(entities);
        }
        Err(error) => outbox.push(Feedback::InstancingFailed(error)),
    }
    if let Some(failure) = renderer.canvas_failure() {
        instanced.has_lacked_canvas = true;
        outbox.push(Feedback::PointsFailed(failure));
    }
}

fn frame_input<'a>(
    frame: &'a InstancedFrame,
    crowds: &'a [&'a CrowdBuffers],
    views: &'a [View],
    draws: &'a [DrawRecord],
    paints: Vec<Paint<'a>>,
    has_motion: bool,
) -> FrameInput<'a> {
    let mut cpu_poses: Vec<(u32, &[Affine])> = Vec::new();
    for changes in &frame.changes {
        let mut remaining = changes.pose_matrices.as_slice();
        for copy in &changes.pose_copies {
            let (matrices, after) = remaining.split_at(copy.len());
            cpu_poses.push((copy.start, matrices));
            remaining = after;
        }
    }
    FrameInput {
        is_complete: frame.is_complete,
        clock: frame.clock,
        detail: frame.detail,
        demand: frame.demand,
        members: frame.members,
        crowds,
        row_count: frame.row_count,
        catalog_length: frame.catalog_length,
        blocks: frame
            .blocks
            .iter()
            .map(|block| (block.address(), &block.units[..]))
            .collect(),
        paints,
        patches: frame
            .changes
            .iter()
            .map(|changes| &changes.patches)
            .collect(),
        cpu_poses,
        listed_poses: frame.listed_poses.clone(),
        runs: &frame.runs,
        views,
        draws,
        has_motion,
    }
}

pub(super) fn draw(
    mut context: RenderContext,
    current: Res<CurrentFrame>,
    instanced: ResMut<InstancedPass>,
    mut pose_pass: ResMut<PosePass>,
    mut crowds: ResMut<CrowdPass>,
    mut outbox: ResMut<Outbox>,
    timeline: Res<Timeline>,
) {
    let instanced = instanced.into_inner();
    pose_pass.instanced = default();
    let (Some(frame), Some(renderer), Some(_)) =
        (&current.0, &mut instanced.renderer, &instanced.culled_views)
    else {
        return;
    };
    let Some((kernel, timer)) = pose_pass.kernel_and_timer(frame) else {
        return;
    };
    let _span = timeline.span(Stage::Meshes);
    renderer.draw(context.command_encoder(), kernel, &crowds.buffers(), timer);
    if let Err(refusal) = renderer.check_shaders() {
        outbox.push(Feedback::KernelFailed(refusal));
        // What the passes have left in their buffers is not fit to draw.
        instanced.culled_views = None;
        return;
    }
    crowds.is_drawn = true;

    if let Some(counts) = renderer.collect_counts() {
        instanced.counts = counts;
        outbox.push(Feedback::Culled(counts));
    }
    if instanced.counts.left_out > 0 && !instanced.has_lacked_canvas {
        error_once!(
            "This device has no room for all the instanced characters that must be drawn as meshes, so some are left out. Points cannot stand in for them: see `DetailSettings::point_pixels`."
        );
    }
    pose_pass.instanced.bytes_read_back = renderer.request_counts(context.command_encoder());
    pose_pass.instanced.counts = instanced.counts;
    pose_pass.instanced.memory = renderer.memory();
}

/// Has the GPU start on the points, which take it a while, as the CPU goes on to record the cameras.
pub(super) fn submit_early(instanced: Res<InstancedPass>, mut commands: FlushCommands) {
    let drawn = instanced.drawn();
    if drawn.is_some_and(|(renderer, _)| !renderer.canvases().is_empty()) {
        commands.flush();
    }
}
