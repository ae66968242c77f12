//! Packs a frame's characters into workgroups, and workgroups into as few dispatches as possible.

use std::ops::Range;
use std::sync::Arc;

use throng_core::Model;
use throng_shaders::{GroupRecord, RunRecord, WORKGROUP_SIZE};

use crate::library::Library;
use crate::list::{PoseList, Run};

const RUN_WORDS: usize = size_of::<RunRecord>() / 4;
pub(crate) const GROUP_WORDS: usize = size_of::<GroupRecord>() / 4;
pub(crate) const SCRATCH_SLOT_BYTES: u64 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Path {
    /// Programs that only blend clips into one pose.
    Flat,
    /// Programs that need the stack, frozen poses or steering.
    General,
    /// Programs whose poses carry a weight for each channel.
    Graph,
    /// No program: the previous palette is moved.
    Carry,
    /// A dispatch for each stage.
    Staged,
}

/// Workgroups that one dispatch runs, or for the staged path one dispatch for each stage.
pub(crate) struct Batch {
    pub(crate) path: Path,
    pub(crate) groups: Range<usize>,
    /// Set in a breakdown, where a batch has only one model.
    pub(crate) model: Option<Arc<Model>>,
}

/// In the raw buffer, a frame is each list's words, then `runs`, then `groups`.
#[derive(Default)]
pub(crate) struct Plan {
    pub(crate) runs: Vec<RunRecord>,
    pub(crate) groups: Vec<GroupRecord>,
    pub(crate) batches: Vec<Batch>,
    /// The word of `groups[0]`.
    pub(crate) first_group: usize,
    pub(crate) scratch_slots: u64,
    order: Vec<Placed>,
}

struct Placed {
    path: Path,
    model: usize,
    list: usize,
    run: usize,
    first_instance: usize,
    list_words: usize,
}

pub(crate) fn runs<'a>(lists: &'a [&PoseList]) -> impl Iterator<Item = &'a Run> {
    lists
        .iter()
        .flat_map(|list| &list.runs)
        .filter(|run| !run.instances.is_empty())
}

fn characters_per_turn(run: &Run) -> usize {
    (WORKGROUP_SIZE as usize / run.model.rig().joints().len()).max(1)
}

fn turns(run: &Run) -> usize {
    run.instances.len().div_ceil(characters_per_turn(run))
}

/// More turns share the cost of starting a workgroup, but leave fewer workgroups to fill the GPU.
fn turns_per_group(lists: &[&PoseList]) -> usize {
    const ENOUGH_GROUPS: usize = 2048;
    (runs(lists).map(turns).sum::<usize>() / ENOUGH_GROUPS).clamp(1, 4)
}

/// The most of the raw buffer that a frame takes.
pub(crate) fn frame_words(lists: &[&PoseList]) -> u64 {
    let records = runs(lists).map(|run| RUN_WORDS + GROUP_WORDS * turns(run));
    records
        .chain(lists.iter().map(|list| list.words.len()))
        .sum::<usize>() as u64
}

impl Plan {
    /// Staged batches take turns at `most_scratch_slots` of scratch memory.
    pub(crate) fn build(
        &mut self,
        lists: &[&PoseList],
        library: &Library,
        breakdown: bool,
        most_scratch_slots: u64,
    ) {
        let first_run = self.place_runs(lists, library.frame_start() as usize, breakdown);
        self.first_group = first_run + self.order.len() * RUN_WORDS;
        self.runs.clear();
        self.groups.clear();
        self.batches.clear();
        self.scratch_slots = 0;
        let (mut scratch, fused_turns) = (0, turns_per_group(lists));
        for placed in &self.order {
            let run = &lists[placed.list].runs[placed.run];
            let turns = if matches!(placed.path, Path::Carry | Path::Staged) {
                1
            } else {
                fused_turns
            };
            let (joints, per_group) = (
                run.model.rig().joints().len(),
                turns * characters_per_turn(run),
            );
            let scratch_poses = if placed.path == Path::Staged {
                run.most_ops + 3
            } else {
                0
            };
            let record = (first_run + self.runs.len() * RUN_WORDS) as u32;
            self.runs.push(RunRecord {
                list_words: placed.list_words as u32,
                scratch_poses,
                ..library.record(&run.model)
            });
            for first in (0..run.instances.len()).step_by(per_group) {
                let characters = per_group.min(run.instances.len() - first);
                let slots = (characters * joints) as u64 * u64::from(scratch_poses);
                let has_room = |batch: &Batch| {
                    batch.path == placed.path
                        && scratch + slots <= most_scratch_slots
                        && batch
                            .model
                            .as_ref()
                            .is_none_or(|model| Arc::ptr_eq(model, &run.model))
                };
                match self.batches.last_mut() {
                    Some(batch) if has_room(batch) => batch.groups.end += 1,
                    _ => {
                        let groups = self.groups.len()..self.groups.len() + 1;
                        self.batches.push(Batch {
                            path: placed.path,
                            groups,
                            model: breakdown.then(|| run.model.clone()),
                        });
                        scratch = 0;
                    }
                }
                self.groups.push(GroupRecord {
                    run: record,
                    first_instance: (placed.first_instance + first) as u32,
                    counts: (characters << 16 | joints) as u32,
                    scratch: scratch as u32,
                });
                scratch += slots;
                self.scratch_slots = self.scratch_slots.max(scratch);
            }
        }
    }

    /// Notes where each run is uploaded, in the order of dispatch. Returns the word after the lists.
    fn place_runs(&mut self, lists: &[&PoseList], mut list_words: usize, breakdown: bool) -> usize {
        self.order.clear();
        let mut first_instance = 0;
        for (list, contents) in lists.iter().enumerate() {
            for (index, run) in contents
                .runs
                .iter()
                .enumerate()
                .filter(|(_, run)| !run.instances.is_empty())
            {
                let path = match run.path {
                    Path::Flat | Path::General | Path::Graph
                        if breakdown
                            || run.model.rig().joints().len() > WORKGROUP_SIZE as usize =>
                    {
                        Path::Staged
                    }
                    path => path,
                };
                self.order.push(Placed {
                    path,
                    model: Arc::as_ptr(&run.model).addr(),
                    list,
                    run: index,
                    first_instance,
                    list_words,
                });
                first_instance += run.instances.len();
            }
            list_words += contents.words.len();
        }
        self.order
            .sort_unstable_by_key(|placed| (placed.path, placed.model, placed.first_instance));
        list_words
    }
}
