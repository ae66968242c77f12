//! The CPU back end: does the jobs that `extract` has left for it, on Bevy's compute threads.
//!
//! It appends matrices to each thread's output, with a note of the slots that they are to be
//! uploaded to. So it fills the same buffers that the compute pass would have.

use bevy::diagnostic::FrameCount;
use bevy::prelude::*;
use bevy::utils::Parallel;
use throng_core::backend::append_moved;
use throng_core::{Evaluator, Pose};
use throng_gpu::{BoneRows, Stage};

use super::bones::BoneReadback;
use super::history::Job;
use super::output::{Destination, PoseOutput, ThreadOutput};
use super::posed_character::{PosedCharacter, PosedCharacterItem};
use super::target::PoseRate;
use crate::timing::{PoseCounts, Timeline};

/// One thread's working memory. It is aligned so that no two share a cache line.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct ThreadEvaluator(Evaluator);

/// This is the last step of posing, so it also totals the frame's counts.
pub(super) fn evaluate(
    characters: Query<PosedCharacter>,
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
    mut characters: Query<PosedCharacter>,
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
        let pose = evaluator.evaluate(&program);
        output.counts.on_cpu += 1;
        output.counts.joints += model.rig().joints().len();

        if job != Job::Skip {
            let palette_start = output.matrices.len();
            pose.append_palette(&mut output.matrices);
            let palette = &output.matrices[palette_start..];
            let may_be_carried = self.demand.rate != PoseRate::Full;
            let history = self.history.bypass_change_detection();
            if may_be_carried {
                let kept = history.last_cpu_palette.get_or_insert_default();
                palette.clone_into(&mut kept.matrices);
                kept.world_from_character = world_from_character;
            } else {
                history.last_cpu_palette = None;
            }

            let destination = match job {
                Job::PoseIntoBoth => Destination::CurrentAndPrevious,
                _ => Destination::Current,
            };
            output.send_matrices_to(destination, self.target.palette.clone());
            self.append_sockets(&pose, destination, output);
        }
        if let Some(readback) = &mut self.readback
            && !readback.joints().is_empty()
        {
            append_tracked_bones(&pose, frame, readback, output);
        }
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
