//! Encodes a crowd's state machine and its members' runs. `layout/machine.rs` describes them.

use bytemuck::{Pod, cast_slice, pod_read_unaligned};
use throng_core::backend::{self, Comparison, MachineTable, StateEntry, TransitionEntry};
use throng_core::{MachineError, Model, Parameter, StateMachine};

use super::encoding::{easing_code, mode_code};
use crate::layout::*;

const MAX_STATES: usize = 1 << RUN_STATE_BITS;
const WORDS_PER_UNIT: usize = 4;
/// The [`TransitionRecord::exit_at`] of a transition that has no exit time.
const NO_EXIT: f32 = -1.0;

/// Says why the GPU cannot run a machine, if it cannot.
pub fn check_machine(machine: &StateMachine) -> Result<(), MachineError> {
    let table = backend::machine_table(machine);
    for (things, count, limit) in [
        ("states", table.states.len(), MAX_STATES),
        (
            "parameters",
            table.parameters.len(),
            MAX_MACHINE_PARAMETERS as usize,
        ),
    ] {
        if count > limit {
            let reason = format!("it has {count} {things}, and a crowd's can have {limit}");
            return Err(table.unfit_for_crowds(None, reason));
        }
    }
    match table.states.iter().find(|state| state.blend_by.len() > 1) {
        Some(state) => {
            let reason = "this state blends on a plane, and a member can blend only along a line";
            Err(table.unfit_for_crowds(Some(state), reason.into()))
        }
        None => Ok(()),
    }
}

/// The units that each member has, for a machine with so many parameters.
pub fn member_units(parameter_count: usize) -> u32 {
    units_in::<MachineRun>() + parameter_count.div_ceil(WORDS_PER_UNIT) as u32
}

/// A member's place in its machine, without any fade.
#[derive(Clone, Copy, Debug)]
pub struct MachinePlace {
    /// The index of its state.
    pub state: u8,
    /// See [`MachineRun::position`].
    pub position: f32,
}

impl MachinePlace {
    /// Appends the units of a member that is here, and has these values for its parameters.
    pub fn encode(self, values: impl Iterator<Item = f32>, units: &mut Vec<Unit>) {
        let run = MachineRun {
            flags: self.state.into(),
            position: self.position,
            ..MachineRun::default()
        };
        append(units, &[run]);
        let first = units.len();
        for (index, value) in values.enumerate() {
            units.resize(first + index / WORDS_PER_UNIT + 1, Unit::default());
            units[first + index / WORDS_PER_UNIT][index % WORDS_PER_UNIT] = value.to_bits();
        }
    }

    /// The reverse of [`Self::encode`]. The values are padded to a whole number of units.
    pub fn decode(units: &[Unit]) -> (Self, &[f32]) {
        let (run, values) = units.split_at(units_in::<MachineRun>() as usize);
        let run: MachineRun = pod_read_unaligned(cast_slice(run));
        let place = Self {
            state: run.flags as u8,
            position: run.position,
        };
        (place, cast_slice(values))
    }
}

impl MachinePatch {
    /// Sets one parameter of the member with this index.
    pub fn of_parameter(index: u32, parameter: usize, value: f32) -> Self {
        Self {
            words: [value.to_bits(); WORDS_PER_UNIT],
            index,
            unit: units_in::<MachineRun>() + (parameter / WORDS_PER_UNIT) as u32,
            mask: 1 << (parameter % WORDS_PER_UNIT),
            padding: 0,
        }
    }

    /// Sets all the units of the member with this index.
    pub fn of_units(index: u32, units: &[Unit]) -> impl Iterator<Item = Self> {
        (0..).zip(units).map(move |(unit, &words)| Self {
            words,
            index,
            unit,
            mask: (1 << WORDS_PER_UNIT) - 1,
            padding: 0,
        })
    }

    /// The mask of the parameters that it writes.
    pub fn parameters(&self) -> u32 {
        let unit = self.unit.checked_sub(units_in::<MachineRun>());
        unit.map_or(0, |unit| self.mask << (unit * WORDS_PER_UNIT as u32))
    }

    /// Sorts patches by member, and leaves one for each unit, in which the later ones have won.
    pub fn merge(patches: &mut Vec<Self>) {
        patches.sort_by_key(|patch| (patch.index, patch.unit));
        patches.dedup_by(|later, earlier| {
            let is_same_unit = (later.index, later.unit) == (earlier.index, earlier.unit);
            if is_same_unit {
                for word in (0..WORDS_PER_UNIT).filter(|word| later.mask & (1 << word) != 0) {
                    earlier.words[word] = later.words[word];
                }
                earlier.mask |= later.mask;
            }
            is_same_unit
        });
    }
}

/// Returns the address of the first record.
fn append<T: Pod>(units: &mut Vec<Unit>, records: &[T]) -> u32 {
    let address = units.len() as u32;
    units.extend_from_slice(cast_slice(records));
    address
}

fn mask_of(parameters: impl Iterator<Item = usize>) -> u32 {
    parameters.fold(0, |mask, parameter| mask | 1 << parameter)
}

/// Appends a machine that has passed [`check_machine`] to a directory, and returns its address.
pub(super) fn append_machine(units: &mut Vec<Unit>, machine: &StateMachine, model: &Model) -> u32 {
    let table = backend::machine_table(machine);
    let is_trigger = |&index: &usize| matches!(table.parameters[index].1, Parameter::Trigger(_));
    let header = MachineHeader {
        state_count: table.states.len() as u32,
        parameter_count: table.parameters.len() as u32,
        triggers: mask_of((0..table.parameters.len()).filter(is_trigger)),
        member_units: member_units(table.parameters.len()),
    };
    let address = append(units, &[header]);
    // The states come next, but are known only once their lists have addresses.
    let first_state = append(
        units,
        &vec![MachineStateRecord::default(); table.states.len()],
    );

    let mut encoder = Encoder::new(units, table, model);
    let states: Vec<MachineStateRecord> = table
        .states
        .iter()
        .map(|state| encoder.state(state))
        .collect();
    let state_units: &[Unit] = cast_slice(&states);
    units[first_state as usize..][..state_units.len()].copy_from_slice(state_units);
    address
}

struct Encoder<'a> {
    units: &'a mut Vec<Unit>,
    model: &'a Model,
    /// The record of each of the machine's transitions.
    transitions: Vec<TransitionRecord>,
    /// A marker's name goes by its place here.
    marker_names: Vec<&'a str>,
}

impl<'a> Encoder<'a> {
    fn new(units: &'a mut Vec<Unit>, table: &MachineTable, model: &'a Model) -> Self {
        let mut transitions = Vec::with_capacity(table.transitions.len());
        for entry in &table.transitions {
            transitions.push(encode_transition(units, entry));
        }
        Self {
            units,
            model,
            transitions,
            marker_names: Vec::new(),
        }
    }

    /// Appends a state's lists, and returns the record that points to them.
    fn state(&mut self, state: &StateEntry) -> MachineStateRecord {
        let points = self.points_of(state);
        let markers = self.markers_of(state);
        let transitions: Vec<_> = state
            .transitions
            .iter()
            .map(|&index| self.transitions[usize::from(index)])
            .collect();
        MachineStateRecord {
            first_point: append(self.units, &points),
            point_count: points.len() as u32,
            first_transition: append(self.units, &transitions),
            transition_count: transitions.len() as u32,
            mode: mode_code(state.mode),
            speed: state.speed,
            speed_by: state.speed_by.map_or(NONE, |index| index as u32),
            blend_by: state.blend_by.first().map_or(NONE, |&index| index as u32),
            first_marker: append(self.units, &markers),
            marker_count: markers.len() as u32,
            triggers: mask_of(state.triggers.iter().copied()),
            padding: 0,
        }
    }

    fn points_of(&self, state: &StateEntry) -> Vec<BlendPoint> {
        let mut points = Vec::new();
        for point in state.line_points(self.model) {
            points.push(BlendPoint {
                clip: (point.clip as u32).min(UNKNOWN_CLIP),
                position: point.position,
                offset: point.offset,
                is_pose: point.is_pose.into(),
            });
        }
        if points.is_empty() {
            points.push(BlendPoint {
                clip: REST_POSE,
                ..BlendPoint::default()
            });
        }
        points
    }

    fn markers_of(&mut self, state: &StateEntry) -> Vec<SyncMarker> {
        let mut markers = Vec::new();
        for marker in state.sync_markers(self.model) {
            let known = self
                .marker_names
                .iter()
                .position(|name| marker.name == *name);
            markers.push(SyncMarker {
                phase: marker.phase as f32,
                name: known.unwrap_or(self.marker_names.len()) as u32,
                padding: [0; 2],
            });
            if known.is_none() {
                self.marker_names.push(&marker.name);
            }
        }
        markers
    }
}

/// Appends a transition's conditions to `units`, and returns the record that points to them.
fn encode_transition(units: &mut Vec<Unit>, transition: &TransitionEntry) -> TransitionRecord {
    let mut conditions = Vec::new();
    for &(parameter, comparison, threshold) in &transition.conditions {
        conditions.push(ConditionRecord {
            parameter: parameter as u32,
            cases: match comparison {
                Comparison::Above => HOLDS_ABOVE,
                Comparison::Below => HOLDS_BELOW,
                Comparison::AtLeast => HOLDS_AT | HOLDS_ABOVE,
                Comparison::AtMost => HOLDS_AT | HOLDS_BELOW,
            },
            threshold,
            padding: 0,
        });
    }
    let lock = if transition.is_uninterruptible {
        RUN_LOCKED
    } else {
        0
    };
    TransitionRecord {
        destination: transition.to as u32,
        first_condition: append(units, &conditions),
        condition_count: conditions.len() as u32,
        triggers: mask_of(transition.triggers.iter().copied()),
        fade: transition.fade,
        exit_at: transition.exit_at.unwrap_or(NO_EXIT),
        run_flags: easing_code(transition.easing) << RUN_EASING_SHIFT | lock,
        is_in_step: transition.is_in_step.into(),
    }
}
