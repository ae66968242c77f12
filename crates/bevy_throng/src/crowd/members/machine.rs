//! The CPU's copy of the members' states and parameters, in a crowd that runs a state machine.
//!
//! Only the GPU runs the machine. This copy has the parameters that the game has set, and whatever was
//! last read back. It is kept by name, so it can be filled before the machine has loaded.
//!
//! A *run* is one member's part of that: its state, its place in that state, and its parameters.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use throng_core::{
    AnimationError, Model, Parameter, PlayMode, Playback, Quantity, StateMachine, backend,
};
use throng_instanced::crowd::MachinePlace;
use throng_instanced::layout::{MAX_MACHINE_PARAMETERS, MachinePatch, Unit};

use super::clips::start_phase;
use super::{MAX_CLIP_POSITION, Members};

/// Crowds are saved with this, so the names of its fields are a stored format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct MachineMembers {
    #[serde(skip)]
    machine: Option<StateMachine>,
    /// What the numbers in `places` stand for.
    states: Vec<SmolStr>,
    /// By the members' indices, as far as any is known. One that is not is in the first state.
    places: Vec<Option<KnownPlace>>,
    /// Once there is a machine, these are its parameters, in order.
    columns: Vec<Column>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct KnownPlace {
    state: u8,
    position: f32,
    /// The crowd's time at which it was there. A crowd that has been loaded starts from zero.
    #[serde(skip)]
    as_of: Duration,
}

/// One parameter of all members.
#[derive(Clone, Serialize, Deserialize)]
struct Column {
    name: SmolStr,
    /// Its type, and the value of a member that has not been given one.
    default: Parameter,
    /// By the members' indices, as far as any has one.
    values: Vec<Option<f32>>,
}

fn get<T: Copy>(list: &[Option<T>], index: u32) -> Option<T> {
    *list.get(index as usize)?
}

fn set<T: Copy>(list: &mut Vec<Option<T>>, index: u32, value: Option<T>) {
    let index = index as usize;
    if index >= list.len() && value.is_some() {
        list.resize(index + 1, None);
    }
    if let Some(old) = list.get_mut(index) {
        *old = value;
    }
}

impl Column {
    fn value_of(&self, index: u32) -> Parameter {
        get(&self.values, index).map_or(self.default, |number| self.default.with_number(number))
    }

    fn is_trigger(&self) -> bool {
        matches!(self.default, Parameter::Trigger(_))
    }

    fn holds(&self, name: &str, value: Parameter) -> bool {
        self.name == name && self.default.has_type_of(value)
    }
}

impl MachineMembers {
    pub(super) fn is_empty(&self) -> bool {
        self.places.is_empty() && self.columns.is_empty()
    }

    /// Whether it could have been saved like this.
    pub(super) fn is_valid(&self) -> bool {
        let is_place = |place: &KnownPlace| {
            let has_state = usize::from(place.state) < self.states.len();
            has_state && (0.0..=MAX_CLIP_POSITION).contains(&place.position)
        };
        let mut values = self
            .columns
            .iter()
            .flat_map(|column| &column.values)
            .flatten();
        self.places.iter().flatten().all(is_place) && values.all(|value| value.is_finite())
    }

    /// For a member that has gone.
    pub(super) fn forget(&mut self, index: u32) {
        set(&mut self.places, index, None);
        for column in &mut self.columns {
            set(&mut column.values, index, None);
        }
    }

    /// Whether the GPU's runs of the present machine are runs of `machine` too.
    fn has_layout_of(&self, machine: &StateMachine) -> bool {
        let mut parameters = self.columns.iter().zip(machine.parameters());
        self.machine.is_some()
            && self.states.iter().eq(machine.states())
            && self.columns.len() == machine.parameters().len()
            && parameters.all(|(column, (name, value))| column.holds(name, value))
    }

    /// Keeps the states and values whose names `machine` has. Returns the columns that are left over.
    fn renumber_for(&mut self, machine: &StateMachine) -> Vec<Column> {
        let mut old_columns = std::mem::take(&mut self.columns);
        for (name, default) in machine.parameters() {
            let old = old_columns
                .iter()
                .position(|column| column.holds(name, default));
            let values = old.map(|index| old_columns.remove(index).values);
            self.columns.push(Column {
                name: name.into(),
                default,
                values: values.unwrap_or_default(),
            });
        }

        let find = |name: &SmolStr| machine.states().position(|own| own == name);
        let numbers: Vec<Option<usize>> = self.states.iter().map(find).collect();
        for known in &mut self.places {
            *known = known.and_then(|place| {
                let state = numbers[usize::from(place.state)]? as u8;
                Some(KnownPlace { state, ..place })
            });
        }
        self.states = machine.states().map(SmolStr::new).collect();
        old_columns
    }
}

// The machine itself.
impl Members {
    pub(in crate::crowd) fn machine(&self) -> Option<&StateMachine> {
        self.machines.machine.as_ref()
    }

    /// The machine must be one that a crowd can run, on the crowd's model. Returns whether the GPU
    /// needs every member again.
    pub(in crate::crowd) fn set_machine(&mut self, machine: Option<&StateMachine>) -> bool {
        let is_first = self.machines.machine.is_none();
        let Some(machine) = machine else {
            self.machines = MachineMembers::default();
            return !is_first;
        };
        let has_same_layout = self.machines.has_layout_of(machine);
        let left_over = self.machines.renumber_for(machine);
        self.machines.machine = Some(machine.clone());
        if is_first {
            for column in left_over {
                self.refuse_column(&column);
            }
        }
        self.register_machine_clips();
        !has_same_layout
    }

    /// For a crowd that has loaded with no machine.
    pub(in crate::crowd) fn refuse_parameters(&mut self) {
        for column in std::mem::take(&mut self.machines).columns {
            self.refuse_column(&column);
        }
    }

    fn refuse_column(&mut self, column: &Column) {
        let file = self.model().map_or("", |model| model.name());
        let table = self.machine().map(backend::machine_table);
        let error = match table {
            Some(table) => table.find_parameter(&column.name, column.default).err(),
            None => Some(backend::no_machine(file, &column.name)),
        };
        if let Some(error) = error {
            self.refuse(error.into());
        }
    }

    /// Has every clip of the machine put on the GPU.
    pub(super) fn register_machine_clips(&mut self) {
        let (Some(machine), Some(model)) = (self.machine().cloned(), self.model().cloned()) else {
            return;
        };
        for state in &backend::machine_table(&machine).states {
            for point in state.line_points(&model) {
                _ = self.clip_number(&point.clip.into());
            }
        }
    }
}

// One member's run of it.
impl Members {
    pub(in crate::crowd) fn set_parameter(
        &mut self,
        index: u32,
        name: &str,
        value: Parameter,
    ) -> Result<(), AnimationError> {
        let number = value.to_number();
        if !number.is_finite() {
            return Err(AnimationError::NotFinite(Quantity::Parameter));
        }
        let Some(position) = self.column_for(name, value)? else {
            return Ok(());
        };
        let is_patched = self.machine().is_some() && self.has_run_on_gpu(index);
        if is_patched {
            let patch = MachinePatch::of_parameter(index, position, number);
            self.unsent.parameters.push(patch);
        }
        // A trigger that the GPU has heard of must not be fired again if the member is sent again.
        let column = &mut self.machines.columns[position];
        if !is_patched || !column.is_trigger() {
            set(&mut column.values, index, Some(number));
        }
        Ok(())
    }

    /// The index of a parameter's column. Until there is a machine, any new name gets a column, or
    /// `None` once there are more columns than a machine can have parameters.
    fn column_for(
        &mut self,
        name: &str,
        value: Parameter,
    ) -> Result<Option<usize>, AnimationError> {
        if let Some(machine) = self.machine() {
            return Ok(Some(
                backend::machine_table(machine).find_parameter(name, value)?,
            ));
        }
        let columns = &mut self.machines.columns;
        if let Some(position) = columns.iter().position(|column| column.holds(name, value)) {
            return Ok(Some(position));
        }
        if columns.len() > MAX_MACHINE_PARAMETERS as usize {
            return Ok(None);
        }
        columns.push(Column {
            name: name.into(),
            default: value.with_number(0.0),
            values: Vec::new(),
        });
        Ok(Some(columns.len() - 1))
    }

    pub(in crate::crowd) fn parameter(&self, index: u32, name: &str) -> Option<Parameter> {
        let column = self
            .machines
            .columns
            .iter()
            .find(|column| column.name == name)?;
        Some(column.value_of(index))
    }

    pub(in crate::crowd) fn state_name(&self, index: u32) -> Option<&str> {
        self.machine()?;
        Some(&self.machines.states[usize::from(self.place_of(index).state)])
    }

    /// A member that has not been read back starts the first state at its own phase.
    fn place_of(&self, index: u32) -> KnownPlace {
        get(&self.machines.places, index).unwrap_or_else(|| {
            let slot = &self.slots[index as usize];
            let phase = slot.member.playback.current.phase() as f32;
            let first = self
                .machine()
                .map(|machine| &backend::machine_table(machine).states[0]);
            let position = match first {
                Some(state) if phase == 0.0 => start_phase(state.mode, state.speed) as f32,
                _ => phase,
            };
            KnownPlace {
                state: 0,
                position,
                as_of: slot.as_of.elapsed(),
            }
        })
    }

    /// Appends a member's run as the GPU is to have it, if there is a machine.
    pub(super) fn take_run(&mut self, index: u32, units: &mut Vec<Unit>) {
        if self.machine().is_none() {
            return;
        }
        let KnownPlace {
            state, position, ..
        } = self.place_of(index);
        let columns = &mut self.machines.columns;
        let values = columns
            .iter()
            .map(|column| column.value_of(index).to_number());
        MachinePlace { state, position }.encode(values, units);
        for column in columns.iter_mut().filter(|column| column.is_trigger()) {
            set(&mut column.values, index, None);
        }
    }

    /// Takes in a run that has been read back. `newer` masks the parameters that the game has set since.
    pub(super) fn merge_run(&mut self, index: u32, units: &[Unit], as_of: Duration, newer: u32) {
        let (MachinePlace { state, position }, values) = MachinePlace::decode(units);
        if usize::from(state) < self.machines.states.len() {
            let place = KnownPlace {
                state,
                position,
                as_of,
            };
            set(&mut self.machines.places, index, Some(place));
        }
        for (number, (column, &value)) in self.machines.columns.iter_mut().zip(values).enumerate() {
            if newer & (1 << number) == 0 {
                set(&mut column.values, index, Some(value));
            }
        }
    }

    /// Whether the machine plays on for a member that nobody sees, such as one that is promoted.
    pub(in crate::crowd) fn is_hidden_with_machine(&self, index: u32) -> bool {
        let slot = self.slots.get(index as usize);
        self.machine().is_some() && slot.is_some_and(|slot| slot.member.is_hidden)
    }

    /// A playback that runs the machine on from where a member is known to have been.
    pub(in crate::crowd) fn machine_playback(
        &self,
        index: u32,
        model: &Arc<Model>,
    ) -> Option<Playback> {
        let place = self.place_of(index);
        let mut playback = Playback::default();
        playback.bind(model);
        playback.layer(0).set_machine(self.machine()?);
        for column in &self.machines.columns {
            playback.set_parameter(&column.name, column.value_of(index));
        }
        let state = self.state_name(index)?;
        playback
            .layer(0)
            .enter_state(state, 0.0)
            .seek_phase(place.position);
        playback.advance(self.now.saturating_sub(place.as_of));

        // The notices are of time that the member has already played, so they are not triggered.
        drop(playback.drain_notices());
        if let Some(settings) = &self.root_motion {
            playback.set_root_motion(settings.clone());
        }
        Some(playback)
    }

    /// Gives a member the state and the parameters of a playback, as far as the names agree.
    pub(in crate::crowd) fn copy_run_from(&mut self, index: u32, playback: &Playback) {
        let mut states = self.machines.states.iter();
        let state = states.position(|name| Some(name.as_str()) == playback.state());
        // A phase does not say which way a ping-pong is going.
        let steady = backend::steady_clip(playback).filter(|clip| clip.mode == PlayMode::PingPong);
        let phase = playback.layer_state(0).map_or(0.0, |layer| layer.phase());
        let place = state.map(|state| KnownPlace {
            state: state as u8,
            position: steady.map_or(phase, |clip| clip.position as f32),
            as_of: self.now,
        });
        set(&mut self.machines.places, index, place);
        for column in &mut self.machines.columns {
            let value = playback.parameter(&column.name);
            let value = value.filter(|&value| column.default.has_type_of(value));
            set(&mut column.values, index, value.map(Parameter::to_number));
        }
    }
}
