//! The CPU back end: does the jobs that `extract` has left for it, on Bevy's compute threads.
//!
//! It appends matrices to each thread's output, with a note of the slots that they are to be
//! uploaded to. So it fills the same buffers that the compute pass would have.

use bevy::diagnostic::FrameCount;
use bevy::prelude::*;
use bevy::utils::Parallel;
use throng_core::backend::{self, append_moved};
use throng_core::{Evaluator, Pose, Program};
use throng_gpu::{BoneRows, Stage};

use super::bones::BoneReadback;
use super::history::Job;
use super::output::{Destination, PoseOutput, ThreadOutput};
use super::posed_character::{PosedCharacter, PosedCharacterItem};
use super::target::MayNeedPose;
use crate::timing::{PoseCounts, Timeline};

/// One thread's working memory. It is aligned so that no two share a cache line.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct ThreadEvaluator(Evaluator);

/// This is the last step of posing, so it also totals the frame's counts.
pub(super) fn evaluate(
    characters: Query<PosedCharacter, MayNeedPose>,
    mut output: ResMut<PoseOutput>,
    mut counts: ResMut<PoseCounts>,
    evaluators: Local<Parallel<ThreadEvaluator>>,
    frame: Res<FrameCount>,
    timeline: Res<Timeline>,
) {
    let _span = timeline.span(Stage::Evaluate);
    if output.threads.iter_mut().any(|thread| thread.has_cpu_jobs) {
        run_cpu_jobs(characters, &evaluators, &output, frame.0);
    }
    *counts = output.total_counts();
}

fn run_cpu_jobs(
    mut characters: Query<PosedCharacter, MayNeedPose>,
    evaluators: &Parallel<ThreadEvaluator>,
    output: &PoseOutput,
    frame: u32,
) {
    let borrow_thread_state = || {
        (
            evaluators.borrow_local_mut(),
            output.threads.borrow_local_mut(),
        )
    };
    characters.par_iter_mut().for_each_init(
        borrow_thread_state,
        |(evaluator, thread_output), mut character| {
            let job = character.history.bypass_change_detection().cpu_job.take();
            match job {
                None => {}
                Some(Job::Carry) => character.carry(thread_output),
                Some(job) => character.pose(job, frame, &mut evaluator.0, thread_output),
            }
        },
    );
}

impl PosedCharacterItem<'_, '_> {
    /// Appends the last palette, moved to where the character now stands.
    #[inline]
    fn carry(&self, output: &mut ThreadOutput) {
        let Some(kept) = &self.history.last_cpu_palette else {
            return;
        };
        let movement = self.transform.affine() * kept.world_from_character.inverse();
        append_moved(movement, &kept.matrices, &mut output.matrices);
        output.send_matrices_to(Destination::Current, self.target.palette.clone());
        output.counts.carried += 1;
    }

    /// Evaluates the pose. For [`Job::Skip`] it appends only the tracked bones.
    #[inline]
    fn pose(&mut self, job: Job, frame: u32, evaluator: &mut Evaluator, output: &mut ThreadOutput) {
        let world_from_character = self.transform.affine();
        let Some((model, program)) = self.loaded.program(&self.animator, world_from_character)
        else {
            return;
        };
        let all_joints = model.rig().joints().len();
        let joint_count = self.joints_needed(&program).unwrap_or(all_joints);
        output.counts.on_cpu += 1;
        output.counts.joints += joint_count;

        // A distant character leaves its small joints out. It has no sockets or tracked bones.
        let palette_start = output.matrices.len();
        if joint_count < all_joints {
            backend::append_coarse_palette(evaluator, &program, joint_count, &mut output.matrices);
            let history = self.history.bypass_change_detection();
            history.joint_error = self.demand.joint_error;
            history.keep_palette(
                &output.matrices[palette_start..],
                self.demand.rate,
                world_from_character,
            );
            output.send_matrices_to(destination_of(job), self.target.palette.clone());
            return;
        }

        // Any other is posed in full.
        let swings = self.swings();
        let pose = match self.springs.as_deref_mut().filter(|_| swings) {
            Some(springs) => springs.evaluate_on_cpu(evaluator, &program),
            None => evaluator.evaluate(&program),
        };
        if job != Job::Skip {
            pose.append_palette(&mut output.matrices);
            let history = self.history.bypass_change_detection();
            history.joint_error = 0.0;
            history.keep_palette(
                &output.matrices[palette_start..],
                self.demand.rate,
                world_from_character,
            );
            output.send_matrices_to(destination_of(job), self.target.palette.clone());
            self.append_sockets(&pose, destination_of(job), output);
        }
        if let Some(readback) = &mut self.readback
            && !readback.joints().is_empty()
        {
            append_tracked_bones(&pose, frame, readback, output);
        }
    }

    /// How many joints a distant character can make do with. `None` if it needs them all, as it does
    /// for sockets, tracked bones and springs.
    #[inline]
    fn joints_needed(&self, program: &Program) -> Option<usize> {
        let allowed_error = self.demand.joint_error;
        let needs_all = allowed_error == 0.0
            || !self.target.sockets.is_empty()
            || self.has_tracked_bones()
            || self.swings();
        (!needs_all).then(|| backend::joints_needed(program, allowed_error))
    }

    /// Each socket goes where the palette does, and a new one always goes to both buffers.
    #[inline]
    fn append_sockets(
        &self,
        pose: &Pose,
        palette_destination: Destination,
        output: &mut ThreadOutput,
    ) {
        for socket in self.sockets() {
            let world_from_socket = pose.world_from_socket(socket.joint, socket.joint_from_socket);
            output.matrices.push(world_from_socket.into());
            let destination = if socket.fresh {
                Destination::CurrentAndPrevious
            } else {
                palette_destination
            };
            output.send_matrices_to(destination, socket.slot.0..socket.slot.0 + 1);
        }
    }
}

#[inline]
fn destination_of(job: Job) -> Destination {
    match job {
        Job::PoseIntoBoth => Destination::CurrentAndPrevious,
        _ => Destination::Current,
    }
}

/// The game gets the bones at once. They are uploaded too, for its own compute shaders.
#[inline]
fn append_tracked_bones(
    pose: &Pose,
    frame: u32,
    readback: &mut BoneReadback,
    output: &mut ThreadOutput,
) {
    let start = output.bones.len();
    for &(joint, _) in readback.joints() {
        output
            .bones
            .push(BoneRows::from(pose.world_from_joint(joint)));
    }
    output.send_bones_to(readback.slots());
    readback.store(frame, &output.bones[start..]);
}
