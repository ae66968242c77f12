//! Says where an instanced character is and where its pose comes from, and counts what it may need.
//!
//! One that plays a single clip on the GPU back end gets a *clock*, and the GPU does the rest. Any
//! other that may be seen gets a *ranked pose* on every frame, from the kernel or from the CPU back
//! end. That has only as many joints as its size on screen calls for. A written pose that has stopped
//! changing is kept on the GPU instead.

use std::sync::Arc;

use bevy::math::Affine3A;
use throng_core::backend::{self, SteadyClip};
use throng_core::{Model, Program};
use throng_gpu::Outputs;
use throng_gpu::transfer::{RankedPose, to_rows};
use throng_instanced::catalog::has_full_table;
use throng_instanced::layout::{Clock, ROW_FULL_DETAIL, ROW_HAS_STILL_POSE, ROW_NEVER_CULLED};
use throng_instanced::{Reach, Sphere};

use super::still::StillPose;
use super::{FrameContext, SharedTables};
use crate::character::{Animator, LoadedModel};
use crate::instanced::clip_tables::ClipTable;
use crate::instanced::output::RowOutput;
use crate::instanced::row::{InstancedRow, SteadyState};
use crate::pose::{AnimationBackend, SpringMotion, ThreadOutput};

/// The share of the allowed error that leaving joints out may take. Points take the rest.
const JOINT_ERROR_SHARE: f32 = 0.5;

/// One character in one frame.
pub(super) struct Posing<'a, 'frame> {
    pub(super) state: &'a mut InstancedRow,
    pub(super) loaded: &'a LoadedModel,
    pub(super) animator: &'a Animator,
    pub(super) is_animator_changed: bool,
    /// `None` unless its spring bones swing in this frame.
    pub(super) springs: Option<&'a mut SpringMotion>,
    pub(super) world_from_character: Affine3A,
    pub(super) backend: AnimationBackend,
    /// The largest magnitude among its morph weights.
    pub(super) morph_peak: f32,
    pub(super) frame: &'a FrameContext<'frame>,
    pub(super) output: &'a mut RowOutput,
    pub(super) poses: &'a mut ThreadOutput,
}

/// How the cameras may draw a character, as far as the CPU can tell.
#[derive(Clone, Copy)]
struct DrawEstimate {
    sphere: Sphere,
    may_be_mesh: bool,
    may_be_points: bool,
    /// The pixels that one unit of its model covers, in the camera that shows it largest.
    pixels: f32,
}

impl Posing<'_, '_> {
    /// Returns whether the character has a pose to be drawn in.
    #[inline]
    pub(super) fn write(&mut self, is_visible: bool) -> bool {
        let world_from_character = self.world_from_character;
        if self.is_pose_changing() {
            self.state.still = None;
        }
        if !is_visible {
            self.place(&world_from_character);
            return false;
        }

        // The sources of a pose are tried from the cheapest to the dearest.
        let may_have_clock = self.backend == AnimationBackend::Gpu && self.springs.is_none();
        self.state.has_lasting_clock &= may_have_clock;
        if self.state.has_lasting_clock {
            self.place_clock(&world_from_character);
            return true;
        }
        if self.write_still_pose() {
            return true;
        }
        if may_have_clock
            && let Some(model) = self.loaded.played_model(self.animator)
            && let Some(steady) = backend::steady_clip(self.animator)
            && self.write_clock(model, &steady)
        {
            return true;
        }

        let mut is_drawn = false;
        self.loaded
            .with_program(self.animator, world_from_character, |model, program| {
                is_drawn = self.write_ranked_pose(model, program);
            });
        is_drawn
    }

    #[inline]
    fn is_pose_changing(&self) -> bool {
        self.is_animator_changed || self.springs.is_some()
    }

    /// Returns false unless it has a written pose that is kept on the GPU.
    #[inline]
    fn write_still_pose(&mut self) -> bool {
        if self.is_pose_changing() {
            return false;
        }
        // One that is still already has a written pose, and its animator need not be read.
        if self.state.still.is_none() && self.animator.written_weight() == 0.0 {
            return false;
        }
        StillPose::count_frame(&mut self.state.still, self.world_from_character);
        let Some(kept) = self.state.still.as_deref().and_then(StillPose::kept) else {
            return false;
        };

        // The row still has the sphere that was found for this pose.
        let world_from_model = kept.world_from_model;
        let row = &mut self.state.row;
        row.flags |= ROW_HAS_STILL_POSE;
        row.first_pose_matrix = kept.block.address();
        row.pose_joint_count = kept.joint_count;
        self.place(&world_from_model);
        let estimate = self.estimate_draw(&world_from_model);
        if self.may_raise_demand(estimate) {
            self.add_demand(estimate);
        }
        true
    }

    /// Returns false if the clip can have no clock.
    #[inline]
    fn write_clock(&mut self, model: &Arc<Model>, steady: &SteadyClip) -> bool {
        let is_known = |known: &SteadyState| {
            known.model.as_ptr() == Arc::as_ptr(model) && known.clip == steady.clip
        };
        let is_same_clip = self.state.steady.as_ref().is_some_and(is_known);
        if !is_same_clip {
            self.state.steady = Some(SteadyState {
                model: Arc::downgrade(model),
                clip: steady.clip,
                table: self.find_table(model, steady.clip),
            });
        }
        let Some(table) = self
            .state
            .steady
            .as_ref()
            .and_then(|known| known.table.as_ref())
        else {
            return false;
        };
        self.state.run = table.run;
        let row = &mut self.state.row;
        row.clock = self
            .frame
            .clock
            .follow(row.clock, steady, table.address, table.duration);

        // Most of a crowd has no need of a program: its sphere is as it was, and it has no root motion.
        let had_clock = row.pose_joint_count == 0;
        row.pose_joint_count = 0;
        let keeps_sphere = is_same_clip && had_clock && row.morph_count == 0;
        let mut world_from_model = self.world_from_character;
        if !keeps_sphere || self.animator.root_motion().is_some() {
            self.loaded
                .with_program(self.animator, self.world_from_character, |_, program| {
                    world_from_model = program.world_from_model();
                    if !keeps_sphere {
                        self.enclose(program);
                    }
                });
        }
        self.state.has_lasting_clock = steady.is_lasting && self.state.row.morph_count == 0;
        self.place_clock(&world_from_model);
        true
    }

    /// Places a character that has a clock, and counts what it may need.
    #[inline]
    fn place_clock(&mut self, world_from_model: &Affine3A) {
        self.place(world_from_model);

        let estimate = self.estimate_draw(world_from_model);
        if self.may_raise_demand(estimate) {
            let is_seen = self.add_demand(estimate);
            if is_seen && estimate.may_be_mesh {
                self.output.add_run_demand(self.state.run, 1);
            }
        }
    }

    /// `None` if the clip is too long, or the catalog full. The character is then sent its pose on
    /// every frame, as one that blends is.
    #[cold]
    fn find_table(&self, model: &Arc<Model>, clip: usize) -> Option<ClipTable> {
        if !has_full_table(model, clip) {
            return None;
        }
        let mut tables = self.frame.lock_tables();
        let SharedTables {
            clip_tables,
            catalog,
        } = &mut *tables;
        clip_tables.get(model, Some(clip), catalog)
    }

    /// Returns whether the character may be seen, and has been given a pose.
    fn write_ranked_pose(&mut self, model: &Arc<Model>, program: &Program) -> bool {
        let world_from_model = program.world_from_model();
        self.place(&world_from_model);
        self.enclose(program);
        if let Some(still) = &mut self.state.still {
            still.keep_if_due(program, self.frame);
        }
        // Any value but zero tells `write_clock` that the sphere is no longer its clip's.
        self.state.row.pose_joint_count = self.state.row.pose_joint_count.max(1);
        let estimate = self.estimate_draw(&world_from_model);
        let is_seen = self.add_demand(estimate);
        if !is_seen {
            return false;
        }

        let mut joint_count = model.rig().joints().len();
        if !estimate.may_be_mesh && self.springs.is_none() {
            let allowed_error = JOINT_ERROR_SHARE * self.frame.detail.pixel_error / estimate.pixels;
            joint_count = backend::joints_needed(program, allowed_error)
                .max(self.state.outfit.min_joint_count)
                .min(joint_count);
        }
        let Some(matrices) = self
            .output
            .claim_pose(joint_count as u32, self.frame.pose_allocator)
        else {
            return self.hold_main_clip(model, estimate);
        };
        self.state.row.first_pose_matrix = matrices.start;
        self.state.row.pose_joint_count = joint_count as u32;

        if self.backend == AnimationBackend::Gpu {
            let mut outputs = Outputs::default();
            outputs.ranked_pose = Some(RankedPose {
                first: matrices.start,
                joint_count: joint_count as u32,
            });
            let springs = self.springs.as_deref_mut();
            outputs.springs = springs.map(|springs| springs.step_on_gpu(program));
            self.poses.gpu_poses.push(model, program, &outputs);
            self.output.counts.on_gpu += 1;
            self.output.counts.joints += model.rig().joints().len();
        } else {
            let changes = &mut self.output.changes;
            let append = |matrix| changes.pose_matrices.push(to_rows(matrix));
            let evaluator = &mut self.output.evaluator;
            match &mut self.springs {
                Some(springs) => springs
                    .evaluate_on_cpu(evaluator, program)
                    .append_ranked(append),
                None => backend::append_ranked_pose(evaluator, program, joint_count, append),
            }
            changes.send_pose_to(matrices);
            self.output.counts.on_cpu += 1;
            self.output.counts.joints += joint_count;
        }
        true
    }

    /// With no room for its own pose, a character shows its main clip. Returns whether it has one.
    #[cold]
    fn hold_main_clip(&mut self, model: &Arc<Model>, estimate: DrawEstimate) -> bool {
        self.frame.log.warn(
            "This device has no room for the poses of all instanced characters that blend, are steered or use the CPU. The rest show only their main clip.",
        );
        let clip = self
            .animator
            .clip()
            .filter(|_| self.loaded.played_model(self.animator).is_some());
        let Some(table) = clip.and_then(|clip| self.find_table(model, clip.index())) else {
            return false;
        };
        self.state.row.clock = Clock::held(table.address, self.animator.time());
        self.state.row.pose_joint_count = 0;
        self.state.steady = None;
        self.state.run = table.run;
        if estimate.may_be_mesh {
            self.output.add_run_demand(table.run, 1);
        }
        true
    }

    #[inline]
    fn place(&mut self, world_from_model: &Affine3A) {
        let row = &mut self.state.row;
        row.x_axis = world_from_model.x_axis.into();
        row.y_axis = world_from_model.y_axis.into();
        row.z_axis = world_from_model.z_axis.into();
        row.translation = world_from_model.translation.into();
    }

    /// Gives the row a sphere that holds the program's pose.
    fn enclose(&mut self, program: &Program) {
        let spring_reach = self.springs.as_deref().map_or(0.0, SpringMotion::reach);
        let margin = self.state.outfit.socket_radius + spring_reach;
        let enclosure = backend::enclosure_in_model(program, self.morph_peak, margin);
        let own_clip_count = self
            .loaded
            .data
            .as_ref()
            .map_or(0, |data| data.model.clips().len());
        let row = &mut self.state.row;
        row.centre = enclosure.bounds.centre().into();
        row.radius = enclosure.radius;
        row.error_growth =
            backend::growth_beyond_clips(program, own_clip_count) * self.morph_peak.max(1.0);
    }

    #[inline]
    fn estimate_draw(&self, world_from_model: &Affine3A) -> DrawEstimate {
        let row = &self.state.row;
        let outfit = &self.state.outfit;
        let sphere = Sphere::placed(row.centre.into(), row.radius, world_from_model);
        let pixels = self
            .frame
            .viewers
            .pixels_per_model_unit(&sphere, &outfit.layers);
        let reach = Reach {
            size: outfit.size,
            morph_error: row.morph_error,
        };
        let detail = &self.frame.detail;
        let can_be_points = outfit.can_be_points && row.flags & ROW_FULL_DETAIL == 0;
        DrawEstimate {
            sphere,
            may_be_mesh: !can_be_points
                || detail.may_be_mesh(reach, pixels.most * row.error_growth),
            may_be_points: can_be_points
                && detail.may_be_points(reach, pixels.least * row.error_growth),
            pixels: pixels.most * row.error_growth,
        }
    }

    /// One that can only be points takes no room, and the GPU culls it unaided. So once this thread
    /// has noted that there are points, it need not test such a character against the views.
    #[inline]
    fn may_raise_demand(&self, estimate: DrawEstimate) -> bool {
        estimate.may_be_mesh || !self.output.demand.has_points
    }

    /// Counts the room that the character may need. Returns whether any view may see it.
    fn add_demand(&mut self, estimate: DrawEstimate) -> bool {
        let viewers = &self.frame.viewers;
        let view_count = if self.state.row.flags & ROW_NEVER_CULLED == 0 {
            viewers.count_seeing(&estimate.sphere)
        } else {
            viewers.count()
        };
        if view_count == 0 {
            return false;
        }

        let outfit = &self.state.outfit;
        let demand = &mut self.output.demand;
        demand.has_points |= estimate.may_be_points;
        if estimate.may_be_mesh {
            demand.meshes += 1;
            demand.palette_entries += u64::from(outfit.palette_length);
            demand.entries += (outfit.draws.len() * view_count) as u64;
            demand.has_morphs |= self.state.row.morph_count > 0;
        }
        if !outfit.can_be_points {
            self.output
                .add_wearer(outfit, self.world_from_character.translation);
        }
        true
    }
}
