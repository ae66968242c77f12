//! All of one character's state machines, and the parameters that they share by name.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::run::MachineRun;
use super::table::{Parameter, StateMachine};
use crate::error::AnimationError;
use crate::machine_error::{MachineError, Place, Problem};
use crate::model::Model;
use crate::playback::clock::Span;

/// Values past this many are not kept for a machine that has yet to come.
const MAX_UNCLAIMED: usize = 256;

type Values = Vec<(SmolStr, Parameter)>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Machines {
    /// At most one for each layer, from the lowest up.
    runs: SmallVec<[MachineRun; 1]>,
    /// Runs that have been loaded, or whose machines did not fit a model. Each goes on once its
    /// layer is given a machine again.
    waiting: Vec<SavedRun>,
    /// Values that no machine has a parameter for. One may still be loading.
    unclaimed: Values,
    /// Where the first state of layer 0's machine is to start.
    pub(crate) start_phase: Option<f32>,
}

/// A run by names, without its machine.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedRun {
    layer: usize,
    state: Option<SmolStr>,
    values: Values,
    locked_for: Duration,
    needs_check: bool,
    /// Whether its machine did not fit a model, so that its layer may have lost the state's clip.
    #[serde(skip)]
    was_dropped: bool,
}

impl SavedRun {
    fn of(run: &MachineRun) -> Self {
        let values = run.parameters().map(|(name, value)| (name.into(), value));
        Self {
            layer: run.layer(),
            state: run.state().map(|state| state.name.clone()),
            values: values.collect(),
            locked_for: run.progress.locked_for,
            needs_check: run.progress.needs_check,
            was_dropped: false,
        }
    }

    /// Whatever `run`'s machine lacks is left out. Without its state, it starts afresh.
    fn resume_in(&self, run: &mut MachineRun) {
        for (name, value) in &self.values {
            run.try_set(name, *value);
        }
        let states = &run.machine.table().states;
        let state = states
            .iter()
            .position(|state| Some(&state.name) == self.state.as_ref());
        if state.is_some() {
            run.progress.state = state;
            run.progress.locked_for = self.locked_for;
            run.progress.needs_check = self.needs_check || self.was_dropped;
        }
    }
}

impl Machines {
    #[inline]
    pub(crate) fn runs(&self) -> &[MachineRun] {
        &self.runs
    }

    #[inline]
    pub(crate) fn runs_mut(&mut self) -> &mut [MachineRun] {
        &mut self.runs
    }

    /// Whether no machine will move on unless its layer does.
    #[inline]
    pub(crate) fn is_settled(&self) -> bool {
        let mut all = self.runs.iter().map(|run| &run.progress);
        all.all(|progress| !progress.needs_check && progress.locked_for.is_zero())
    }

    /// Whether no machine will move on until the game sets a parameter.
    #[inline]
    pub(crate) fn are_at_rest(&self) -> bool {
        self.runs.iter().all(MachineRun::is_at_rest)
    }

    /// Whether a layer's run waits because its machine did not fit a model.
    pub(crate) fn was_dropped(&self, layer: usize) -> bool {
        let mut waiting = self.waiting.iter();
        waiting.any(|saved| saved.layer == layer && saved.was_dropped)
    }

    /// Gives a layer a machine. It goes on from the layer's last one as far as their names agree.
    pub(crate) fn insert(&mut self, layer: usize, machine: &StateMachine) {
        let mut run = MachineRun::new(machine, layer);
        for (name, value) in self.runs.iter().flat_map(MachineRun::parameters) {
            run.try_set(name, value);
        }
        if let Some(replaced) = self.remove(layer) {
            SavedRun::of(&replaced).resume_in(&mut run);
            run.progress.needs_check = true;
        }
        for saved in self.waiting.extract_if(.., |saved| saved.layer == layer) {
            saved.resume_in(&mut run);
        }
        self.unclaimed.retain(|(name, value)| {
            let is_claimed = run.try_set(name, *value);
            !is_claimed
        });

        let index = self.runs.partition_point(|other| other.layer() < layer);
        self.runs.insert(index, run);
    }

    /// Takes a layer's machine away, and forgets a loaded run that waits to go on there. One that
    /// did not fit a model is kept, so that it goes on when the file has been mended.
    pub(crate) fn clear(&mut self, layer: usize) -> Option<MachineRun> {
        self.waiting
            .retain(|saved| saved.layer != layer || saved.was_dropped);
        self.remove(layer)
    }

    fn remove(&mut self, layer: usize) -> Option<MachineRun> {
        let index = self.runs.iter().position(|run| run.layer() == layer)?;
        Some(self.runs.remove(index))
    }

    /// Sets a parameter in every machine that has it.
    #[inline]
    pub(crate) fn set(&mut self, name: &str, value: Parameter) {
        let mut is_claimed = false;
        for run in &mut self.runs {
            is_claimed |= run.try_set(name, value);
        }
        for saved in &mut self.waiting {
            let was_saved = replace_value(&mut saved.values, name, value);
            saved.needs_check |= was_saved;
            is_claimed |= was_saved;
        }
        if is_claimed {
            return;
        }
        let was_kept = replace_value(&mut self.unclaimed, name, value);
        if !was_kept && self.unclaimed.len() < MAX_UNCLAIMED {
            self.unclaimed.push((name.into(), value));
        }
    }

    /// The value of a parameter, also before its machine has come.
    pub(crate) fn get(&self, name: &str) -> Option<Parameter> {
        let saved = self.waiting.iter().flat_map(|saved| &saved.values);
        let kept = saved
            .chain(&self.unclaimed)
            .map(|(name, value)| (name.as_str(), *value));
        let mut all = self
            .runs
            .iter()
            .flat_map(MachineRun::parameters)
            .chain(kept);
        all.find(|&(own, _)| own == name).map(|(_, value)| value)
    }

    #[inline]
    pub(crate) fn has_unclaimed(&self) -> bool {
        !self.unclaimed.is_empty()
    }

    /// Drops the values that no machine has taken, and says what is wrong with each.
    pub(crate) fn refuse_unclaimed(&mut self, model_name: &str) -> Vec<MachineError> {
        let mut errors = Vec::new();
        for (name, value) in self.unclaimed.drain(..) {
            // A machine that has the name can say that the type is wrong. Otherwise the lowest one
            // says that the name is unknown.
            let mut tables = self.runs.iter().map(|run| run.machine.table());
            let with_name = tables
                .clone()
                .find(|table| table.parameter_index(&name).is_some());
            errors.extend(match with_name.or_else(|| tables.next()) {
                Some(table) => table.find_parameter(&name, value).err(),
                None => Some(no_machine(model_name, &name)),
            });
        }
        errors
    }

    /// Tells a layer's machine that time has passed, and what the layer played in it.
    #[inline]
    pub(crate) fn note_step(&mut self, layer: usize, step: Duration, played: Option<Span>) {
        let Some(run) = self.runs.iter_mut().find(|run| run.layer() == layer) else {
            return;
        };
        let progress = &mut run.progress;
        let was_locked = !progress.locked_for.is_zero();
        if was_locked {
            progress.locked_for = progress.locked_for.saturating_sub(step);
            progress.needs_check |= progress.locked_for.is_zero();
        }
        // An exit time that passes during an uninterruptible fade is missed.
        run.progress.played = played.filter(|_| run.is_due() && !was_locked);
    }

    /// A machine whose clips `model` lacks is dropped, and its error is added to `errors`. Its run
    /// waits for another.
    pub(crate) fn bind(&mut self, model: &Model, errors: &mut Vec<AnimationError>) {
        self.runs.retain(|run| {
            let Err(error) = run.machine.check(model) else {
                return true;
            };
            errors.push(error.into());
            self.waiting.push(SavedRun {
                was_dropped: true,
                ..SavedRun::of(run)
            });
            false
        });
    }

    pub(crate) fn save(&self) -> SavedMachines {
        let running = self.runs.iter().map(SavedRun::of);
        SavedMachines {
            runs: running.chain(self.waiting.iter().cloned()).collect(),
            unclaimed: self.unclaimed.clone(),
            start_phase: self.start_phase,
        }
    }
}

/// The error for a request that names a state or a parameter, of a character that has no machine.
pub fn no_machine(model_name: &str, name: &str) -> MachineError {
    MachineError::new(
        model_name,
        Place::default(),
        Problem::NoMachine(name.into()),
    )
}

/// Overwrites the value that has this name and type. Returns whether there is one.
fn replace_value(values: &mut Values, name: &str, value: Parameter) -> bool {
    let mut all = values.iter_mut();
    let found = all.find(|(own, old)| own == name && old.has_type_of(value));
    let Some((_, old)) = found else {
        return false;
    };
    *old = value;
    true
}

/// [`Machines`] in the saved format. The machines themselves are not saved.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct SavedMachines {
    runs: Vec<SavedRun>,
    unclaimed: Values,
    start_phase: Option<f32>,
}

impl SavedMachines {
    pub(crate) fn is_empty(&self) -> bool {
        self.runs.is_empty() && self.unclaimed.is_empty() && self.start_phase.is_none()
    }

    pub(crate) fn is_valid(&self, layer_count: usize) -> bool {
        let mut values = self
            .runs
            .iter()
            .flat_map(|run| &run.values)
            .chain(&self.unclaimed);
        values.all(|(_, value)| value.to_number().is_finite())
            && self.runs.iter().all(|run| run.layer < layer_count)
            && self.start_phase.is_none_or(f32::is_finite)
    }

    pub(crate) fn load(self) -> Machines {
        Machines {
            runs: SmallVec::new(),
            waiting: self.runs,
            unclaimed: self.unclaimed,
            start_phase: self.start_phase,
        }
    }
}
