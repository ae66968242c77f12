//! Checks a machine as it is written, and makes its table.

use std::sync::Arc;

use glam::Vec2;
use smol_str::SmolStr;

use super::definition::{
    ConditionDefinition, Definition, Lines, ParameterDefinition, Played, StateDefinition,
    TransitionDefinition,
};
use super::table::{
    Comparison, MachineTable, Parameter, StateEntry, StateMachine, TransitionEntry, find_parameter,
    find_state, state_place,
};
use crate::machine_error::{MachineError, Noun, Place, Problem};
use crate::playback::blend_space::BlendSpace;
use crate::playback::clock::PlayMode;
use crate::playback::request::Playable;

const MAX_PARAMETERS: usize = 256;
const MAX_STATES: usize = 1024;
const MAX_TRANSITIONS: usize = 4096;

/// Bools and triggers are kept as 0 or 1, so a condition on one is a comparison with this.
const SWITCH_THRESHOLD: f32 = 0.5;

pub(super) fn compile(
    name: &str,
    definition: &Definition,
    lines: &Lines,
) -> Result<StateMachine, MachineError> {
    let fail = |place, problem| MachineError::new(name, place, problem);
    check_sizes(definition).map_err(|problem| fail(Place::default(), problem))?;
    let mut table = MachineTable {
        name: name.into(),
        parameters: Vec::new(),
        states: Vec::new(),
        transitions: Vec::new(),
    };

    for (index, parameter) in definition.parameters.iter().enumerate() {
        let (name, value) = name_and_value(parameter);
        let place = Place {
            line: lines.parameters.get(index).copied(),
            description: Some(format!("parameter {name:?}")),
        };
        let result = table.add_parameter(name, value);
        result.map_err(|problem| fail(place, problem))?;
    }
    for (index, state) in definition.states.iter().enumerate() {
        let line = lines.states.get(index).copied();
        let result = table.add_state(state, line);
        result.map_err(|problem| fail(state_place(&state.name, line), problem))?;
    }
    for (index, transition) in definition.transitions.iter().enumerate() {
        let place = transition_place(transition, lines.transitions.get(index).copied());
        let result = table.add_transition(transition);
        result.map_err(|problem| fail(place, problem))?;
    }
    for (state, way_back) in ways_back(&definition.states) {
        let place = state_place(
            &definition.states[state].name,
            lines.states.get(state).copied(),
        );
        let result = table.add_transition(&way_back);
        result.map_err(|problem| fail(place, problem))?;
    }

    table.list_ways_out();
    Ok(StateMachine(Arc::new(table)))
}

fn check_sizes(definition: &Definition) -> Result<(), Problem> {
    if definition.states.is_empty() {
        return Err(Problem::NoStates);
    }
    for (noun, count, limit) in [
        (Noun::Parameter, definition.parameters.len(), MAX_PARAMETERS),
        (Noun::State, definition.states.len(), MAX_STATES),
        (
            Noun::Transition,
            definition.transitions.len(),
            MAX_TRANSITIONS,
        ),
    ] {
        if count > limit {
            return Err(Problem::TooMany { noun, limit });
        }
    }
    Ok(())
}

fn name_and_value(parameter: &ParameterDefinition) -> (&str, Parameter) {
    match parameter {
        ParameterDefinition::Float(name, value) => (name, Parameter::Float(*value)),
        ParameterDefinition::Bool(name, value) => (name, Parameter::Bool(*value)),
        ParameterDefinition::Trigger(name) => (name, Parameter::Trigger(false)),
    }
}

fn transition_place(transition: &TransitionDefinition, line: Option<usize>) -> Place {
    let from = transition.from.as_ref();
    let from = from.map_or("any state".into(), |from| format!("{from:?}"));
    Place {
        line,
        description: Some(format!("transition from {from} to {:?}", transition.to)),
    }
}

/// The index of each one-shot, with the transition from its end to the first state.
fn ways_back(states: &[StateDefinition]) -> impl Iterator<Item = (usize, TransitionDefinition)> {
    states.iter().enumerate().filter_map(|(index, state)| {
        let way_back = TransitionDefinition {
            fade: state.one_shot?,
            from: Some(state.name.clone()),
            to: states[0].name.clone(),
            exit_at: Some(1.0),
            ..TransitionDefinition::default()
        };
        Some((index, way_back))
    })
}

fn finite(what: &'static str, value: f32) -> Result<f32, Problem> {
    let checked = value.is_finite().then_some(value);
    checked.ok_or(Problem::BadNumber(what, "finite"))
}

impl MachineTable {
    fn add_parameter(&mut self, name: &str, value: Parameter) -> Result<(), Problem> {
        finite("value", value.to_number())?;
        if self.parameter_index(name).is_some() {
            return Err(Problem::Duplicate(Noun::Parameter));
        }
        self.parameters.push((SmolStr::new(name), value));
        Ok(())
    }

    fn find_float(&self, name: &str) -> Result<usize, Problem> {
        find_parameter(&self.parameters, name, Parameter::Float(0.0))
    }

    fn add_state(&mut self, state: &StateDefinition, line: Option<usize>) -> Result<(), Problem> {
        if self.states.iter().any(|other| other.name == state.name) {
            return Err(Problem::Duplicate(Noun::State));
        }
        let (playable, axes) = match &state.play {
            Played::Nothing => (None, vec![]),
            Played::Clip(clip) => (Some(clip.into()), vec![]),
            Played::Line(x, clips) => {
                let space = BlendSpace::line(clips.iter().map(|(clip, x)| (clip, *x)));
                (Some(space.into()), vec![x])
            }
            Played::Plane(x, y, clips) => {
                let points = clips.iter().map(|(clip, x, y)| (clip, Vec2::new(*x, *y)));
                (Some(BlendSpace::plane(points).into()), vec![x, y])
            }
        };
        if let Some(Playable::Space(space)) = &playable {
            space.check().map_err(|_| Problem::BadBlendSpace)?;
        }
        let blend_by = axes.into_iter().map(|name| self.find_float(name));
        let speed_by = state.speed_by.as_ref().map(|name| self.find_float(name));

        self.states.push(StateEntry {
            name: SmolStr::new(&state.name),
            line,
            playable,
            blend_by: blend_by.collect::<Result<_, _>>()?,
            mode: if state.one_shot.is_some() {
                PlayMode::Once
            } else {
                state.mode
            },
            speed: finite("speed", state.speed.unwrap_or(1.0))?,
            speed_by: speed_by.transpose()?,
            transitions: Vec::new(),
            triggers: Vec::new(),
            exit_times: Vec::new(),
        });
        Ok(())
    }

    fn add_transition(&mut self, transition: &TransitionDefinition) -> Result<(), Problem> {
        if !(0.0..f32::INFINITY).contains(&transition.fade) {
            return Err(Problem::BadNumber("fade", "zero or more seconds"));
        }
        if transition
            .exit_at
            .is_some_and(|share| !(0.0..=1.0).contains(&share))
        {
            return Err(Problem::BadNumber(
                "exit_at",
                "a share of the clip, from 0 to 1",
            ));
        }
        let from = transition
            .from
            .as_ref()
            .map(|name| find_state(&self.states, name));
        let mut entry = TransitionEntry {
            from: from.transpose()?,
            to: find_state(&self.states, &transition.to)?,
            conditions: Vec::new(),
            triggers: Vec::new(),
            exit_at: transition.exit_at,
            fade: transition.fade,
            easing: transition.easing,
            is_in_step: transition.in_step,
            is_uninterruptible: transition.uninterruptible,
        };
        for condition in &transition.when {
            let (name, comparison, usage) = as_comparison(condition);
            let parameter = find_parameter(&self.parameters, name, usage)?;
            let threshold = match usage {
                Parameter::Float(number) => finite("condition", number)?,
                Parameter::Bool(_) | Parameter::Trigger(_) => SWITCH_THRESHOLD,
            };
            entry.conditions.push((parameter, comparison, threshold));
            if usage.is_trigger() && !entry.triggers.contains(&parameter) {
                entry.triggers.push(parameter);
            }
        }
        self.transitions.push(entry);
        Ok(())
    }

    /// Gives each state the transitions that leave it, and what those wait for.
    fn list_ways_out(&mut self) {
        for (index, state) in self.states.iter_mut().enumerate() {
            let mut is_awaited = vec![false; self.parameters.len()];
            for (number, transition) in (0..).zip(&self.transitions) {
                let leaves_state = match transition.from {
                    Some(from) => from == index,
                    // A transition from any state restarts its own target only if it uses up a
                    // trigger. Otherwise it would do so for as long as its conditions hold.
                    None => transition.to != index || !transition.triggers.is_empty(),
                };
                if leaves_state {
                    state.transitions.push(number);
                    state.exit_times.extend(transition.exit_at);
                    for &trigger in &transition.triggers {
                        is_awaited[trigger] = true;
                    }
                }
            }
            state.triggers = (0..is_awaited.len())
                .filter(|&index| is_awaited[index])
                .collect();
            state.exit_times.sort_by(f32::total_cmp);
            state.exit_times.dedup();
        }
    }
}

/// The parameter's name, the comparison, and a value of the type that the parameter must have. A
/// float's value is the threshold. That of a bool or a trigger means nothing.
fn as_comparison(condition: &ConditionDefinition) -> (&str, Comparison, Parameter) {
    use ConditionDefinition::*;
    match condition {
        Above(name, value) => (name, Comparison::Above, Parameter::Float(*value)),
        Below(name, value) => (name, Comparison::Below, Parameter::Float(*value)),
        AtLeast(name, value) => (name, Comparison::AtLeast, Parameter::Float(*value)),
        AtMost(name, value) => (name, Comparison::AtMost, Parameter::Float(*value)),
        Is(name) => (name, Comparison::Above, Parameter::Bool(true)),
        IsNot(name) => (name, Comparison::Below, Parameter::Bool(true)),
        Fired(name) => (name, Comparison::Above, Parameter::Trigger(true)),
    }
}
