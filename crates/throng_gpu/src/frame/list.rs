//! The characters of one frame, encoded for the kernel. Filling a list needs no device.
//!
//! Each character becomes an [`Instance`] of fixed size, which is all that one playing a single
//! clip needs. Whatever else its program has goes into the list's words. Instances are sorted into
//! [`Run`]s as they come, because a workgroup poses only one model with one variant of the kernel.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::Affine3A;
use throng_core::backend::{self, Action, Op, Operand};
use throng_core::{Model, Program};
use throng_shaders::{
    FRESH, HAS_EXTRAS, Instance, InstanceHeader, NONE, RANKED_JOINTS_SHIFT, Sample,
};

use super::encode::{ListWords, ProgramExtras, REST_SAMPLE, encode_sample};
use super::outputs::{Outputs, PaletteSlot, to_rows};
use super::springs::ListSprings;
use crate::evaluator::batch::Variant;

/// Characters to evaluate. Threads can each fill a list, and one dispatch takes them all.
#[derive(Debug, Default)]
pub struct PoseList {
    /// Some may be empty, because [`Self::clear`] keeps the runs that were in use.
    runs: Vec<Run>,
    run_indices: HashMap<RunKey, usize>,
    /// The index of the run that was pushed to last. The next character is usually in it too.
    last_run: usize,
    words: ListWords,
    springs: ListSprings,
}

/// The characters of a list that share a model and a variant of the kernel.
#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) model: Arc<Model>,
    /// The fastest variant that can run their programs. It is never [`Variant::Staged`].
    pub(super) variant: Variant,
    pub(super) instances: Vec<Instance>,
    /// The most ops that any of them has after its first sample.
    pub(super) max_op_count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct RunKey {
    model_address: usize,
    variant: Variant,
}

impl RunKey {
    #[inline]
    fn new(model: &Arc<Model>, variant: Variant) -> Self {
        Self {
            model_address: Arc::as_ptr(model).addr(),
            variant,
        }
    }
}

impl Run {
    #[inline]
    fn key(&self) -> RunKey {
        RunKey::new(&self.model, self.variant)
    }
}

/// The runs of all the lists that have characters, in the order in which they are uploaded.
pub(crate) fn runs_of<'a>(lists: &'a [&PoseList]) -> impl Iterator<Item = &'a Run> + Clone {
    lists
        .iter()
        .flat_map(|list| &list.runs)
        .filter(|run| !run.instances.is_empty())
}

impl PoseList {
    /// Empties the list, and keeps its memory.
    pub fn clear(&mut self) {
        self.drop_empty_runs();
        for run in &mut self.runs {
            run.instances.clear();
            run.max_op_count = 0;
        }
        self.words.clear();
        self.springs.clear();
    }

    /// The number of characters.
    pub fn len(&self) -> usize {
        self.runs.iter().map(|run| run.instances.len()).sum()
    }

    /// Whether it has no characters.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Adds a character.
    ///
    /// # Panics
    ///
    /// If `program` is not for `model`.
    #[inline]
    pub fn push(&mut self, model: &Arc<Model>, program: &Program, outputs: &Outputs) {
        assert!(
            std::ptr::eq(&**model, program.model()),
            "the program is for another model"
        );
        let (first_sample, ops) = split_first_sample(backend::ops(program));
        let springs = outputs.springs.as_ref();
        let spring_step_word = springs.map(|springs| self.springs.push(springs, &mut self.words));
        let extras = ProgramExtras {
            program,
            springs: spring_step_word,
            sockets: outputs.sockets,
            tracked: outputs.tracked,
        };
        let has_extras = !extras.is_empty();

        let first_op_word = self.words.as_slice().len();
        if !ops.is_empty() || has_extras {
            self.words.push_program(ops, &extras);
        }

        let fresh_flag = if outputs.fresh { FRESH } else { 0 };
        let extras_flag = if has_extras { HAS_EXTRAS } else { 0 };
        let mut header = InstanceHeader {
            palette: outputs.palette.map_or(NONE, |slot| slot.0),
            flags: fresh_flag | extras_flag,
            op_count: ops.len() as u32,
            first_op_word: first_op_word as u32,
        };
        if let Some(pose) = outputs.ranked_pose {
            header.palette = pose.first;
            header.flags |= pose.joint_count << RANKED_JOINTS_SHIFT;
        }
        let run = self.run_for(model, choose_variant(program, ops, springs.is_some()));
        run.max_op_count = run.max_op_count.max(header.op_count);
        run.instances.push(Instance {
            world_from_model: to_rows(program.world_from_model()),
            first: first_sample,
            header,
        });
    }

    /// Adds a character that keeps the last frame's pose, moved by `now_from_before`. This reads
    /// [`Targets::previous_palettes`](crate::Targets::previous_palettes) in place of any clip.
    pub fn push_carried(
        &mut self,
        model: &Arc<Model>,
        palette: PaletteSlot,
        now_from_before: Affine3A,
    ) {
        let instance = Instance {
            world_from_model: to_rows(now_from_before),
            first: Sample::zeroed(),
            header: InstanceHeader {
                palette: palette.0,
                ..InstanceHeader::zeroed()
            },
        };
        self.run_for(model, Variant::Carry).instances.push(instance);
    }

    /// All of its runs, the empty ones too.
    pub(super) fn runs(&self) -> &[Run] {
        &self.runs
    }

    pub(super) fn words(&self) -> &[u32] {
        self.words.as_slice()
    }

    /// One past the last cell that the state of its characters' springs takes.
    pub(super) fn spring_state_end(&self) -> u32 {
        self.springs.state_end
    }

    /// Finds or starts the run of a model and a variant.
    #[inline]
    fn run_for(&mut self, model: &Arc<Model>, variant: Variant) -> &mut Run {
        let key = RunKey::new(model, variant);
        let last_key = self.runs.get(self.last_run).map(Run::key);
        if last_key != Some(key) {
            match self.run_indices.entry(key) {
                Entry::Occupied(entry) => self.last_run = *entry.get(),
                Entry::Vacant(entry) => {
                    self.last_run = self.runs.len();
                    entry.insert(self.last_run);
                    self.runs.push(Run {
                        model: model.clone(),
                        variant,
                        instances: Vec::new(),
                        max_op_count: 0,
                    });
                }
            }
        }
        &mut self.runs[self.last_run]
    }

    /// Drops the runs that have had no characters since the last clear, which lets go of their
    /// models.
    fn drop_empty_runs(&mut self) {
        let run_count = self.runs.len();
        self.runs.retain(|run| !run.instances.is_empty());
        if self.runs.len() < run_count {
            self.run_indices.clear();
            for (index, run) in self.runs.iter().enumerate() {
                self.run_indices.insert(run.key(), index);
            }
        }
    }
}

/// The pose that a program starts from, which goes into the instance, and the ops that follow it.
#[inline]
fn split_first_sample<'ops, 'a>(ops: &'ops [Op<'a>]) -> (Sample, &'ops [Op<'a>]) {
    match ops {
        [first, others @ ..] if is_sampled(first) && first.action == Action::Push => {
            (encode_sample(&first.operand), others)
        }
        _ => (REST_SAMPLE, ops),
    }
}

/// The fastest variant that can run a program, given the `ops` that follow its first sample.
#[inline]
fn choose_variant(program: &Program, ops: &[Op], has_springs: bool) -> Variant {
    let blends_a_sample = |op: &Op| op.action == Action::Blend && is_sampled(op);
    let is_flat = || !backend::is_steered(program) && ops.iter().all(blends_a_sample);
    match (backend::is_graph(program), has_springs) {
        (true, true) => Variant::GraphSprings,
        (true, false) => Variant::Graph,
        (false, true) => Variant::Springs,
        (false, false) if is_flat() => Variant::Flat,
        (false, false) => Variant::General,
    }
}

/// Whether a [`Sample`] alone describes the op's operand.
#[inline]
fn is_sampled(op: &Op) -> bool {
    matches!(op.operand, Operand::Clip(_) | Operand::Rest)
}
