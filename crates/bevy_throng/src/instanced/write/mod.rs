//! Brings each instanced character's row up to date, in one parallel pass, and lists what has
//! changed for the GPU. This is the stage that profilers call `throng/rows`.
//!
//! `extras` does the tints and morph weights, and `pose` says where the character's pose comes from.
//! `still` keeps a written pose that has stopped changing, such as that of a ragdoll at rest.

mod extras;
mod pose;
mod still;

use std::sync::{Mutex, MutexGuard, PoisonError};

use bevy::camera::visibility::NoFrustumCulling;
use bevy::diagnostic::FrameCount;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::light::{NotShadowCaster, NotShadowReceiver, TransmittedShadowReceiver};
use bevy::mesh::MeshTag;
use bevy::prelude::*;
use throng_gpu::Stage;
use throng_instanced::layout::{
    CLOCK_HELD, NO_OUTFIT, ROW_CASTS_SHADOW, ROW_FULL_DETAIL, ROW_NEVER_CULLED,
    ROW_RECEIVES_SHADOW, ROW_RECEIVES_TRANSMITTED_SHADOW,
};
use throng_instanced::{Detail, FrameClock};

use super::catalog::Catalog;
use super::clip_tables::ClipTables;
use super::output::{InstancedFrame, PoseAllocator, RowOutput, RowOutputs};
use super::row::{InstancedRow, RowAllocator};
use super::viewers::{ViewerQueries, Viewers};
use crate::character::{Animator, ChangedCharacters, Changes, LoadedModel, Writer};
use crate::log_once::LogOnce;
use crate::mesh::{BudgetFactor, DetailSettings, FullDetail, Tint};
use crate::playback::Step;
use crate::pose::{
    AnimationBackend, DefaultBackend, GpuStatus, PoseOutput, SpringMotion, ThreadOutput,
};
use crate::schedule::large_batches;
use crate::timing::Timeline;
pub(super) use still::StillPose;

/// A clock that is sure to be right is still compared with its animator once in this many frames,
/// so that rounding cannot build up.
const FRAMES_PER_CHECK: u32 = 32;

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct InstancedCharacter {
    state: &'static mut InstancedRow,
    loaded: &'static LoadedModel,
    animator: Ref<'static, Animator>,
    transform: &'static GlobalTransform,
    visibility: &'static InheritedVisibility,
    backend: Option<&'static AnimationBackend>,
    tint: Option<Ref<'static, Tint>>,
    tag: Option<&'static MeshTag>,
    springs: Option<&'static mut SpringMotion>,
    markers: Markers,
}

#[derive(QueryData)]
pub(crate) struct Markers {
    casts_no_shadow: Has<NotShadowCaster>,
    receives_no_shadow: Has<NotShadowReceiver>,
    receives_transmitted_shadow: Has<TransmittedShadowReceiver>,
    has_full_detail: Has<FullDetail>,
    is_never_culled: Has<NoFrustumCulling>,
}

impl MarkersItem<'_, '_> {
    #[inline]
    pub(crate) fn flags(&self) -> u32 {
        let flag = |is_set: bool, flag: u32| if is_set { flag } else { 0 };
        flag(!self.casts_no_shadow, ROW_CASTS_SHADOW)
            | flag(!self.receives_no_shadow, ROW_RECEIVES_SHADOW)
            | flag(
                self.receives_transmitted_shadow,
                ROW_RECEIVES_TRANSMITTED_SHADOW,
            )
            | flag(self.has_full_detail, ROW_FULL_DETAIL)
            | flag(self.is_never_culled, ROW_NEVER_CULLED)
    }
}

#[derive(SystemParam)]
pub(super) struct FrameSettings<'w> {
    detail: Res<'w, DetailSettings>,
    budget: Res<'w, BudgetFactor>,
    default_backend: Res<'w, DefaultBackend>,
    gpu: Res<'w, GpuStatus>,
    time: Res<'w, Time>,
    step: Res<'w, Step>,
    frame_count: Res<'w, FrameCount>,
    changed: Res<'w, ChangedCharacters>,
    log: Res<'w, LogOnce>,
}

/// What is the same for every character in this frame.
struct FrameContext<'a> {
    clock: FrameClock,
    step: Step,
    detail: Detail,
    viewers: Viewers,
    default_backend: AnimationBackend,
    generation: u32,
    number: u32,
    changed: &'a ChangedCharacters,
    pose_allocator: &'a PoseAllocator,
    /// The lock is seldom taken: only to look up a clip's table, or to keep a still pose.
    tables: Mutex<SharedTables<'a>>,
    log: &'a LogOnce,
}

/// What any thread may add to while it writes a row.
struct SharedTables<'a> {
    clip_tables: &'a mut ClipTables,
    catalog: &'a mut Catalog,
}

impl<'a> FrameContext<'a> {
    fn lock_tables(&self) -> MutexGuard<'_, SharedTables<'a>> {
        self.tables.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn write_rows(
    mut characters: Query<InstancedCharacter>,
    mut frame: ResMut<InstancedFrame>,
    mut outputs: ResMut<RowOutputs>,
    mut rows: ResMut<RowAllocator>,
    mut clip_tables: ResMut<ClipTables>,
    mut catalog: ResMut<Catalog>,
    poses: Res<PoseOutput>,
    viewers: ViewerQueries,
    settings: FrameSettings,
    timeline: Res<Timeline>,
    mut last_palette_generation: Local<u32>,
) {
    // Everything must be sent if the last frame, which `frame` still describes, had no rows or
    // crowds, since the renderer then frees its buffers. It also loses them with the palettes.
    let palette_generation = settings.gpu.palette_generation();
    frame.is_complete = frame.is_empty() || *last_palette_generation != palette_generation;
    frame.has_crowds = false;
    frame.members = default();
    *last_palette_generation = palette_generation;
    if frame.is_complete {
        rows.generation = rows.generation.wrapping_add(1);
    }
    frame.clock = FrameClock::new(settings.time.elapsed());
    frame.detail = Detail {
        pixel_error: settings.detail.pixel_error * settings.budget.factor,
        point_pixels: settings.detail.point_pixels * settings.budget.factor,
    };
    if frame.detail.pixel_error <= 0.0 {
        frame.detail.point_pixels = 0.0;
    }
    outputs.clear(frame.pose_capacity);
    if characters.is_empty() {
        return;
    }

    let _span = timeline.span(Stage::Rows);
    if let Changes::Few(changed) = settings.changed.latest() {
        let mut changed = characters.iter_many_mut(changed);
        while let Some(mut character) = changed.fetch_next() {
            character.state.has_lasting_clock = false;
        }
    }
    let context = FrameContext {
        clock: frame.clock,
        step: *settings.step,
        detail: frame.detail,
        viewers: viewers.gather(),
        default_backend: settings.default_backend.0,
        generation: rows.generation,
        number: settings.frame_count.0,
        changed: &settings.changed,
        pose_allocator: &outputs.pose_allocator,
        tables: Mutex::new(SharedTables {
            clip_tables: &mut clip_tables,
            catalog: &mut catalog,
        }),
        log: &settings.log,
    };
    characters
        .par_iter_mut()
        .batching_strategy(large_batches())
        .for_each_init(
            || {
                (
                    outputs.threads.borrow_local_mut(),
                    poses.threads.borrow_local_mut(),
                )
            },
            |(output, poses), mut character| character.write_row(&context, output, poses),
        );
}

impl InstancedCharacterItem<'_, '_> {
    /// Whether its row's clock is right without a look at the animator, which is large enough for
    /// reading it to take much of this stage's time.
    #[inline]
    fn is_clock_right(&self, frame: &FrameContext) -> bool {
        // A clock runs with the frames, and an animator that waits for its first tick does not.
        if frame.step == Step::Fixed {
            return false;
        }
        let state = &self.state;
        let is_due = frame
            .number
            .wrapping_add(state.index)
            .is_multiple_of(FRAMES_PER_CHECK);
        let is_in_step = match frame.changed.last_writer(&self.animator) {
            Writer::Clock => true,
            // An animator that has not advanced matches only a clock that stands still.
            Writer::Nobody => state.row.clock.clip & CLOCK_HELD != 0,
            Writer::Game => false,
        };
        state.has_lasting_clock && is_in_step && !is_due
    }

    #[inline]
    fn write_row(
        &mut self,
        frame: &FrameContext,
        output: &mut RowOutput,
        poses: &mut ThreadOutput,
    ) {
        let is_clock_right = self.is_clock_right(frame);
        let state = self.state.bypass_change_detection();
        let is_on_gpu = state.generation == Some(frame.generation);
        let is_new = state.has_new_outfit || !is_on_gpu;
        let sent = state.row;
        state.has_new_outfit = false;
        state.generation = Some(frame.generation);
        state.has_lasting_clock = is_clock_right && !is_new;
        if is_new {
            state.steady = None;
            state.still = None;
        }

        state.row.tag = self.tag.map_or(0, |tag| tag.0);
        state.row.flags = self.markers.flags();
        state.row.extras = state.extras.start;
        state.row.morph_weights = state.extras.start + state.outfit.tint_count as u32;
        extras::write_tints(
            state,
            self.tint.as_ref(),
            is_new,
            &mut output.changes.patches,
        );
        let morph_peak = extras::write_morphs(
            state,
            self.loaded,
            &self.animator,
            is_new,
            &mut output.changes.patches,
        );

        let mut posing = pose::Posing {
            state,
            loaded: self.loaded,
            animator: &self.animator,
            is_animator_changed: self.animator.is_changed(),
            springs: self
                .springs
                .as_deref_mut()
                .filter(|springs| springs.is_active()),
            world_from_character: self.transform.affine(),
            backend: self.backend.copied().unwrap_or(frame.default_backend),
            morph_peak,
            frame,
            output,
            poses,
        };
        let is_drawn = posing.write(self.visibility.get());
        state.row.outfit = if is_drawn {
            state.outfit.address
        } else {
            NO_OUTFIT
        };
        output
            .changes
            .patches
            .set_row(state.index, &state.row, is_on_gpu.then_some(&sent));
    }
}
