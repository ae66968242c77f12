//! Packs a frame's characters into workgroups, and workgroups into as few batches as possible.
//!
//! A workgroup takes characters from one *run*: those of one list that share a model and a variant
//! of the kernel. It has a thread for each joint, so in one *turn* it poses as many characters as
//! its threads have room for. A *batch* is the workgroups that one dispatch starts. A *cell*
//! of scratch memory holds one joint of one pose.
//!
//! The *listed runs* of a [`Reservation`] belong to no list, and get their batches last.
//!
//! In the tables, a frame is each list's words, then the run records, then the group records.

use std::sync::Arc;

use throng_core::Model;
use throng_shaders::{
    COUNTS_CHARACTERS_SHIFT, Dispatch, GroupRecord, RunRecord, SCRATCH_SAMPLES, words_in,
};

use super::list::{PoseList, Run, runs_of};
use super::reservation::{LISTED_SAMPLES, ListedRun, Reservation};
use crate::evaluator::batch::{
    Batch, DISPATCH_STRIDE, Variant, characters_per_turn, exceeds_workgroup,
};
use crate::resident::ResidentData;

/// This many workgroups keep a large GPU busy. Past it, each workgroup takes more turns instead.
const ENOUGH_GROUPS: usize = 2048;
const MAX_TURNS_PER_GROUP: usize = 4;

pub(super) struct PackingOptions<'a> {
    /// What is set aside at the start of the instances, and at the start of the scratch memory.
    pub(super) reservation: &'a Reservation,
    /// Whether to give each model batches of its own, with a dispatch for each stage, for timing.
    pub(super) breakdown: bool,
    /// A batch ends before it would need more cells of scratch memory than this.
    pub(super) max_scratch_cells: u64,
    /// Added to every palette slot.
    pub(super) palette_base: u32,
}

/// One frame's records and batches. It is kept from frame to frame for its memory.
#[derive(Default)]
pub(super) struct Packing {
    pub(super) runs: Vec<RunRecord>,
    pub(super) groups: Vec<GroupRecord>,
    pub(super) batches: Vec<Batch>,
    /// The uniform of each batch.
    pub(super) dispatches: Vec<Dispatch>,
    /// The most cells of scratch memory that any batch needs.
    pub(super) scratch_cells: u64,
    sorted_runs: Vec<PlacedRun>,
}

/// A run, and where its data is uploaded to.
struct PlacedRun {
    /// The variant that it is dispatched with.
    variant: Variant,
    model_address: usize,
    list_index: usize,
    run_index: usize,
    first_instance: usize,
    first_list_word: usize,
}

/// The last batch, which further workgroups may join.
#[derive(Clone, Copy)]
struct OpenBatch {
    /// Its position in [`Packing::batches`].
    index: usize,
    variant: Variant,
    model_address: usize,
    /// The cells of scratch memory that its workgroups need so far.
    scratch_cells: u64,
}

impl OpenBatch {
    /// Whether a workgroup of `run`, which needs `scratch_cells`, can join.
    fn accepts(&self, run: &PlacedRun, scratch_cells: u64, options: &PackingOptions) -> bool {
        let allows_model = !options.breakdown || self.model_address == run.model_address;
        let has_scratch = self.scratch_cells + scratch_cells <= options.max_scratch_cells;
        self.variant == run.variant && allows_model && has_scratch
    }
}

/// The most words of the tables that a frame can take, which is with one turn to each workgroup.
pub(crate) fn max_frame_words(lists: &[&PoseList], reservation: &Reservation) -> u64 {
    let list_words: usize = lists.iter().map(|list| list.words().len()).sum();
    let record_words: usize = runs_of(lists)
        .map(|run| words_in::<RunRecord>() + words_in::<GroupRecord>() * turn_count(run))
        .sum();
    let listed_words: usize = reservation.runs.iter().map(max_listed_words).sum();
    (list_words + record_words + listed_words) as u64
}

/// The most words that a listed run's records can take. It has a group record for each batch, and
/// if it is staged it can have as many batches as characters.
fn max_listed_words(run: &ListedRun) -> usize {
    let is_staged = exceeds_workgroup(&run.model);
    let batch_count = if is_staged { run.instances.len() } else { 1 };
    words_in::<RunRecord>() + batch_count * words_in::<GroupRecord>()
}

impl Packing {
    pub(super) fn clear(&mut self) {
        self.runs.clear();
        self.groups.clear();
        self.batches.clear();
        self.dispatches.clear();
        self.scratch_cells = 0;
        self.sorted_runs.clear();
    }

    /// Packs `lists`, whose models must be in `resident`.
    pub(super) fn pack(
        &mut self,
        lists: &[&PoseList],
        resident: &ResidentData,
        options: &PackingOptions,
    ) {
        self.clear();
        let first_run_word = self.sort_runs(lists, resident.first_frame_word(), options);
        self.add_runs(lists, resident);
        self.add_groups(lists, first_run_word, options);
        for run in &options.reservation.runs {
            self.add_listed_run(run, first_run_word, resident, options);
        }
        let first_group_word = first_run_word + self.runs.len() * words_in::<RunRecord>();
        self.add_dispatches(first_group_word, options.palette_base);
    }

    /// Notes where each run is uploaded to, and brings together the runs that can share a batch.
    /// Returns the word after those of the last list.
    fn sort_runs(
        &mut self,
        lists: &[&PoseList],
        first_frame_word: usize,
        options: &PackingOptions,
    ) -> usize {
        let mut first_list_word = first_frame_word;
        let mut first_instance = options.reservation.instance_count() as usize;
        for (list_index, list) in lists.iter().enumerate() {
            for (run_index, run) in list.runs().iter().enumerate() {
                if run.instances.is_empty() {
                    continue;
                }
                self.sorted_runs.push(PlacedRun {
                    variant: dispatched_variant(run, options),
                    model_address: Arc::as_ptr(&run.model).addr(),
                    list_index,
                    run_index,
                    first_instance,
                    first_list_word,
                });
                first_instance += run.instances.len();
            }
            first_list_word += list.words().len();
        }
        self.sorted_runs
            .sort_unstable_by_key(|run| (run.variant, run.model_address, run.first_instance));
        first_list_word
    }

    /// Makes a record for each run.
    fn add_runs(&mut self, lists: &[&PoseList], resident: &ResidentData) {
        for placed in &self.sorted_runs {
            let run = &lists[placed.list_index].runs()[placed.run_index];
            let scratch_poses = match placed.variant {
                Variant::Staged => scratch_pose_count(run),
                _ => 0,
            };
            self.runs.push(RunRecord {
                list_words: placed.first_list_word as u32,
                scratch_poses,
                ..run_record(&run.model, resident)
            });
        }
    }

    /// Gives a listed run batches of its own. All workgroups of such a batch share one record.
    fn add_listed_run(
        &mut self,
        run: &ListedRun,
        first_run_word: usize,
        resident: &ResidentData,
        options: &PackingOptions,
    ) {
        let joint_count = run.model.rig().joints().len() as u32;
        let (variant, scratch_poses) = if exceeds_workgroup(&run.model) {
            (Variant::ListedStaged, SCRATCH_SAMPLES + LISTED_SAMPLES)
        } else {
            (Variant::Listed, 0)
        };
        let run_word = first_run_word + self.runs.len() * words_in::<RunRecord>();
        self.runs.push(RunRecord {
            scratch_poses,
            ..run_record(&run.model, resident)
        });

        // A batch takes as many characters as the scratch memory holds, or all if they need none.
        let cells_per_character = u64::from(scratch_poses * joint_count);
        let batch_length = match options.max_scratch_cells.checked_div(cells_per_character) {
            Some(fitting_count) => fitting_count.max(1) as usize,
            None => usize::MAX,
        };
        for first_instance in run.instances.clone().step_by(batch_length) {
            let length = (first_instance..run.instances.end).len().min(batch_length);
            self.groups.push(GroupRecord {
                run: run_word as u32,
                first_instance,
                counts: pack_counts(run.characters_per_group, joint_count),
                scratch: options.reservation.pose_matrices,
            });
            let index = push_empty_batch(&mut self.batches, variant, &run.model, options);
            self.batches[index].group_count = length as u32 / run.characters_per_group;
            self.scratch_cells = self.scratch_cells.max(length as u64 * cells_per_character);
        }
    }

    /// Divides each run into workgroups, and starts a batch whenever one cannot join the last.
    fn add_groups(&mut self, lists: &[&PoseList], first_run_word: usize, options: &PackingOptions) {
        let fused_turns = fused_turns_per_group(lists);
        let mut last_batch: Option<OpenBatch> = None;
        for (index, placed) in self.sorted_runs.iter().enumerate() {
            let run = &lists[placed.list_index].runs()[placed.run_index];
            let run_word = first_run_word + index * words_in::<RunRecord>();
            let joint_count = run.model.rig().joints().len();
            let cells_per_character =
                joint_count as u64 * u64::from(self.runs[index].scratch_poses);
            let turns = match placed.variant {
                Variant::Flat
                | Variant::General
                | Variant::Graph
                | Variant::Springs
                | Variant::GraphSprings => fused_turns,
                Variant::Carry | Variant::Staged | Variant::Listed | Variant::ListedStaged => 1,
            };

            let mut first_instance = placed.first_instance;
            let characters_per_group = turns * characters_per_turn(&run.model);
            for characters in run.instances.chunks(characters_per_group) {
                let scratch_cells = characters.len() as u64 * cells_per_character;
                let mut batch = match last_batch {
                    Some(batch) if batch.accepts(placed, scratch_cells, options) => batch,
                    _ => start_batch(&mut self.batches, placed, run, options),
                };
                self.groups.push(GroupRecord {
                    run: run_word as u32,
                    first_instance: first_instance as u32,
                    counts: pack_counts(characters.len() as u32, joint_count as u32),
                    scratch: options.reservation.pose_matrices + batch.scratch_cells as u32,
                });
                self.batches[batch.index].group_count += 1;
                batch.scratch_cells += scratch_cells;
                self.scratch_cells = self.scratch_cells.max(batch.scratch_cells);
                last_batch = Some(batch);
                first_instance += characters.len();
            }
        }
    }

    /// Makes each batch's uniform. The batches' group records are end to end, in order.
    fn add_dispatches(&mut self, first_group_word: usize, palette_base: u32) {
        let mut group_word = first_group_word;
        for batch in &self.batches {
            self.dispatches.push(Dispatch {
                first_group_word: group_word as u32,
                group_count: batch.group_count,
                palette_base,
                // The upload sets this, once the scratch memory has its size.
                last_cell: 0,
            });
            let record_count = match batch.variant {
                Variant::Listed | Variant::ListedStaged => 1,
                _ => batch.group_count as usize,
            };
            group_word += record_count * words_in::<GroupRecord>();
        }
    }
}

/// The record of a run of `model` that has no words of a list, and no scratch memory.
fn run_record(model: &Arc<Model>, resident: &ResidentData) -> RunRecord {
    let location = resident.location(model);
    RunRecord {
        first_joint: location.first_joint,
        first_column: location.first_column,
        column_count: location.column_count,
        directory: location.directory,
        list_words: 0,
        rounds: location.rounds,
        scratch_poses: 0,
        first_parent_word: location.first_parent_word,
    }
}

/// The value of [`GroupRecord::counts`].
fn pack_counts(character_count: u32, joint_count: u32) -> u32 {
    (character_count << COUNTS_CHARACTERS_SHIFT) | joint_count
}

/// Appends a batch with no workgroups yet, and returns its index.
fn push_empty_batch(
    batches: &mut Vec<Batch>,
    variant: Variant,
    model: &Model,
    options: &PackingOptions,
) -> usize {
    let index = batches.len();
    batches.push(Batch {
        variant,
        dispatch_offset: (index * DISPATCH_STRIDE) as u32,
        group_count: 0,
        model_name: options.breakdown.then(|| model.name().to_owned()),
    });
    index
}

/// Appends a batch that a run's workgroups can join.
fn start_batch(
    batches: &mut Vec<Batch>,
    placed: &PlacedRun,
    run: &Run,
    options: &PackingOptions,
) -> OpenBatch {
    let index = push_empty_batch(batches, placed.variant, &run.model, options);
    OpenBatch {
        index,
        variant: placed.variant,
        model_address: placed.model_address,
        scratch_cells: 0,
    }
}

/// The run's own variant, unless its stages have to be separate dispatches.
fn dispatched_variant(run: &Run, options: &PackingOptions) -> Variant {
    let needs_stages = options.breakdown || exceeds_workgroup(&run.model);
    if needs_stages && run.variant != Variant::Carry {
        Variant::Staged
    } else {
        run.variant
    }
}

/// The poses of scratch memory that a staged character of `run` needs.
fn scratch_pose_count(run: &Run) -> u32 {
    // The samples come last: the first one, then one for each op.
    let last_pose_index = SCRATCH_SAMPLES + run.max_op_count;
    last_pose_index + 1
}

/// The turns that all of a run's characters take.
fn turn_count(run: &Run) -> usize {
    run.instances
        .len()
        .div_ceil(characters_per_turn(&run.model))
}

/// More turns share the cost of starting a workgroup, but leave fewer workgroups to fill the GPU.
fn fused_turns_per_group(lists: &[&PoseList]) -> usize {
    let total_turns: usize = runs_of(lists).map(turn_count).sum();
    (total_turns / ENOUGH_GROUPS).clamp(1, MAX_TURNS_PER_GROUP)
}
