//! What posing produces in one frame: a list of work for the compute pass, and the matrices that
//! the CPU back end has already worked out.

use std::ops::Range;

use bevy::prelude::*;
use bevy::utils::Parallel;
use throng_gpu::{BoneRows, PoseList};

use super::probe::Probe;
use crate::timing::PoseCounts;

/// A thread keeps room for this many matrices, however few it uses.
const MATRICES_ALWAYS_KEPT: usize = 1 << 16;
/// Beyond that, it gives its memory back once that is this many times what it has last used.
const MAX_OVERSIZE: usize = 4;

/// This frame's poses. Each thread fills an output of its own, and they are never merged.
#[derive(Resource, Default)]
pub(crate) struct PoseOutput {
    pub(crate) threads: Parallel<ThreadOutput>,
    /// Extra poses that are evaluated only to check the GPU.
    pub(crate) probe: Option<Probe>,
}

impl PoseOutput {
    /// What all threads have posed, on both back ends.
    pub(super) fn total_counts(&mut self) -> PoseCounts {
        let mut total = PoseCounts::default();
        for thread_output in self.threads.iter_mut() {
            total += thread_output.counts;
        }
        total
    }
}

/// What one thread made of its characters. It is aligned so that no two share a cache line.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct ThreadOutput {
    /// The characters that the compute pass is to pose.
    pub(crate) gpu_poses: PoseList,
    /// Skinning matrices from the CPU back end, end to end in the order of `matrix_copies`.
    pub(crate) matrices: Vec<Mat4>,
    pub(crate) matrix_copies: Vec<MatrixCopy>,
    /// Tracked bones from the CPU back end, end to end in the order of `bone_copies`.
    pub(crate) bones: Vec<BoneRows>,
    /// The slots of the tracked-bone buffer that each run of `bones` goes to.
    pub(crate) bone_copies: Vec<Range<u32>>,
    pub(crate) counts: PoseCounts,
    /// Whether `extract` has left any character for the CPU back end.
    pub(super) has_cpu_jobs: bool,
}

/// Where one run of the CPU back end's matrices goes.
pub(crate) struct MatrixCopy {
    pub(crate) destination: Destination,
    pub(crate) slots: Range<u32>,
}

/// Which of the two palette buffers are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Destination {
    /// The one that this frame draws.
    Current,
    /// That one, and the previous frame's too, which motion vectors are measured from.
    CurrentAndPrevious,
}

impl ThreadOutput {
    /// Empties it for a new frame, and keeps its memory.
    pub(super) fn clear(&mut self) {
        // Threads get uneven shares of the work. If each kept its largest allocation, each would
        // end up with room for the whole crowd.
        let worth_keeping = MATRICES_ALWAYS_KEPT.max(MAX_OVERSIZE * self.matrices.len());
        if self.matrices.capacity() > worth_keeping {
            self.matrices = Vec::new();
        }
        self.gpu_poses.clear();
        self.matrices.clear();
        self.matrix_copies.clear();
        self.bones.clear();
        self.bone_copies.clear();
        self.counts = PoseCounts::default();
        self.has_cpu_jobs = false;
    }

    /// Says where the matrices that were just appended go. Neighbouring runs become one copy.
    pub(super) fn send_matrices_to(&mut self, destination: Destination, slots: Range<u32>) {
        if slots.is_empty() {
            return;
        }
        match self.matrix_copies.last_mut() {
            Some(last) if last.destination == destination && last.slots.end == slots.start => {
                last.slots.end = slots.end;
            }
            _ => self.matrix_copies.push(MatrixCopy { destination, slots }),
        }
    }

    /// Says where the tracked bones that were just appended go. Neighbouring runs become one copy.
    pub(super) fn send_bones_to(&mut self, slots: Range<u32>) {
        match self.bone_copies.last_mut() {
            Some(last) if last.end == slots.start => last.end = slots.end,
            _ => self.bone_copies.push(slots),
        }
    }
}
