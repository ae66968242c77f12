//! Chooses each character's [`Job`] for this frame. A job on the GPU back end is added to the list
//! for the compute pass. One on the CPU back end is left for `evaluate`.
//!
//! This is the stage that profilers call `throng/extract`. It runs in the main world, and not in
//! Bevy's `ExtractSchedule`.

use bevy::diagnostic::FrameCount;
use bevy::math::Affine3A;
use bevy::prelude::*;
use smallvec::SmallVec;
use throng_gpu::{Outputs, PaletteSlot, Socket, Stage};

use super::backend::{AnimationBackend, DefaultBackend, GpuStatus};
use super::carry::can_carry;
use super::history::{FrameState, Generation, Job};
use super::output::{PoseOutput, ThreadOutput};
use super::posed_character::{PosedCharacter, PosedCharacterItem};
use super::target::MayNeedPose;
use crate::schedule::large_batches;
use crate::timing::Timeline;

/// What is the same for every character in this frame.
struct FrameContext<'a> {
    /// Bevy's `FrameCount`.
    number: u32,
    gpu: &'a GpuStatus,
    default_backend: AnimationBackend,
}

pub(super) fn extract(
    mut characters: Query<PosedCharacter, MayNeedPose>,
    mut output: ResMut<PoseOutput>,
    gpu: Res<GpuStatus>,
    default_backend: Res<DefaultBackend>,
    frame_count: Res<FrameCount>,
    timeline: Res<Timeline>,
) {
    let _span = timeline.span(Stage::Extract);
    for thread_output in output.threads.iter_mut() {
        thread_output.clear();
    }
    let frame = FrameContext {
        number: frame_count.0,
        gpu: &gpu,
        default_backend: default_backend.0,
    };
    characters
        .par_iter_mut()
        .batching_strategy(large_batches())
        .for_each_init(
            || output.threads.borrow_local_mut(),
            |thread_output, mut character| character.extract(&frame, thread_output),
        );
}

impl PosedCharacterItem<'_, '_> {
    #[inline]
    fn extract(&mut self, frame: &FrameContext, output: &mut ThreadOutput) {
        let backend = self.choose_backend(frame);
        let previous_place = self.history.world_from_character;
        let job = self.choose_job(backend, frame);
        if self.demand.is_visible {
            output.counts.add_at_level(self.demand.level.into());
        }

        let has_work = job != Job::Skip || self.has_tracked_bones();
        if !has_work || self.loaded.model.is_none() {
            return;
        }
        match (backend, job) {
            (AnimationBackend::Cpu, _) => {
                self.history.bypass_change_detection().cpu_job = Some(job);
                output.has_cpu_jobs = true;
            }
            (AnimationBackend::Gpu, Job::Carry) => self.list_carry(previous_place, output),
            (AnimationBackend::Gpu, _) => self.list_pose(job, frame.number, output),
        }
    }

    #[inline]
    fn choose_backend(&self, frame: &FrameContext) -> AnimationBackend {
        if frame.gpu.has_kernel {
            self.backend.copied().unwrap_or(frame.default_backend)
        } else {
            AnimationBackend::Cpu
        }
    }

    /// Chooses the job, and brings the character's history up to date.
    #[inline]
    fn choose_job(&mut self, backend: AnimationBackend, frame: &FrameContext) -> Job {
        let world_from_character = self.transform.affine();
        let swings = self.swings();
        let is_changed = self.animator.is_changed()
            || self.target.is_changed()
            || self.loaded.is_changed()
            || swings
            // Springs that have just stopped must be posed back into place.
            || self.history.has_swung
            // The last pose left out more joints than it now may.
            || self.history.joint_error > self.demand.joint_error
            || world_from_character != self.history.world_from_character;
        let state = FrameState {
            generation: Generation {
                buffers: frame.gpu.palette_generation(),
                slots: self.target.generation,
            },
            is_visible: self.demand.is_visible,
            is_changed,
            may_carry: self.may_carry(backend, frame.number),
        };

        let is_on_gpu = backend == AnimationBackend::Gpu;
        let history = self.history.bypass_change_detection();
        let job = history.next_job(&state);
        history.world_from_character = world_from_character;
        history.has_swung = swings;
        history.is_posed_on_gpu = is_on_gpu && matches!(job, Job::Pose | Job::PoseIntoBoth);
        if history.is_posed_on_gpu {
            history.joint_error = 0.0;
        }
        if is_on_gpu || !state.is_visible {
            history.last_cpu_palette = None;
        }
        job
    }

    /// Whether the character can keep its last pose in this frame, and that would save time.
    #[inline]
    fn may_carry(&self, backend: AnimationBackend, frame: u32) -> bool {
        // Carrying moves only the palette, so sockets and tracked bones would be left behind.
        let needs_pose = self.demand.rate.is_due(self.entity, frame)
            || self.has_tracked_bones()
            || self.swings()
            || !self.target.sockets.is_empty();
        if needs_pose {
            return false;
        }
        let saves_time = match backend {
            // On the GPU, sampling one clip costs hardly more than moving the last palette.
            AnimationBackend::Gpu => self.animator.is_blending(),
            AnimationBackend::Cpu => self.history.last_cpu_palette.is_some(),
        };
        // A written pose does not move with the character.
        if !saves_time || self.animator.written_weight() > 0.0 {
            return false;
        }
        // The palette may be older than the last frame, but each step since has passed this test.
        can_carry(&self.history.world_from_character, &self.transform.affine())
    }

    /// Has the compute pass move the last palette from `previous_place` to where the character is.
    #[inline]
    fn list_carry(&self, previous_place: Affine3A, output: &mut ThreadOutput) {
        let Some(model) = &self.loaded.model else {
            return;
        };
        let palette = PaletteSlot(self.target.palette.start);
        let movement = self.transform.affine() * previous_place.inverse();
        output.gpu_poses.push_carried(model, palette, movement);
        output.counts.carried += 1;
    }

    /// Has the compute pass evaluate the pose. For [`Job::Skip`] it writes only the tracked bones.
    #[inline]
    fn list_pose(&mut self, job: Job, frame: u32, output: &mut ThreadOutput) {
        if let Some(readback) = &mut self.readback {
            readback.bypass_change_detection().note_gpu_write(frame);
        }

        let mut sockets: SmallVec<[Socket; 2]> = SmallVec::new();
        let mut outputs = Outputs::default();
        if job != Job::Skip {
            sockets.extend(self.sockets());
            outputs.sockets = &sockets;
            outputs.palette = Some(PaletteSlot(self.target.palette.start));
            outputs.fresh = job == Job::PoseIntoBoth;
        }
        if let Some(readback) = &self.readback {
            outputs.tracked = readback.joints();
        }

        let swings = self.swings();
        let springs = self.springs.as_deref_mut().filter(|_| swings);
        let world_from_character = self.transform.affine();
        self.loaded
            .with_program(&self.animator, world_from_character, |model, program| {
                outputs.springs = springs.map(|springs| springs.step_on_gpu(program));
                output.gpu_poses.push(model, program, &outputs);
                output.counts.on_gpu += 1;
                output.counts.joints += model.rig().joints().len();
            });
    }
}
