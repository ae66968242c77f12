//! A state machine that has been checked, with indices in place of its own names.
//!
//! The tables are public for `throng_instanced`, which runs them on the GPU.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::clip::Moment;
use crate::error::AnimationError;
use crate::machine_error::{MachineError, Noun, Place, Problem};
use crate::model::Model;
use crate::playback::clock::PlayMode;
use crate::playback::fade::Easing;
use crate::playback::gait::offset_from_leader;
use crate::playback::request::Playable;

/// States that each play a clip or a blend space, and transitions between them that parameters steer.
/// It is cheap to clone, is shared by all who run it, and fits any model that has its clips.
///
/// ```
/// # use throng_core::{Condition, MachineState, StateMachine, Transition};
/// let machine = StateMachine::builder("soldier")
///     .float("speed", 0.0)
///     .trigger("attack")
///     .state(MachineState::clip("Idle", "Idle"))
///     .state(MachineState::line("Move", "speed", [("Walk", 1.0), ("Run", 3.0)]))
///     .state(MachineState::clip("Attack", "Attack").one_shot(0.2))
///     .transition(Transition::from_any_state("Attack").when(Condition::fired("attack")).fade(0.1))
///     .transition(Transition::new("Idle", "Move").when(Condition::above("speed", 0.1)).fade(0.2))
///     .transition(Transition::new("Move", "Idle").when(Condition::at_most("speed", 0.1)).fade(0.2))
///     .build()?;
/// # Ok::<(), throng_core::MachineError>(())
/// ```
#[derive(Clone)]
pub struct StateMachine(pub(super) Arc<MachineTable>);

/// The value of one of a [`StateMachine`]'s parameters.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Parameter {
    /// A number.
    Float(f32),
    /// A switch.
    Bool(bool),
    /// Whether it has been fired, and is waiting to be used.
    Trigger(bool),
}

impl Parameter {
    /// Every value is kept as a number, which is 1 for true and 0 for false.
    #[doc(hidden)]
    pub fn to_number(self) -> f32 {
        match self {
            Self::Float(value) => value,
            Self::Bool(is_set) | Self::Trigger(is_set) => is_set.into(),
        }
    }

    /// A value of the same type.
    #[doc(hidden)]
    pub fn with_number(self, number: f32) -> Self {
        match self {
            Self::Float(_) => Self::Float(number),
            Self::Bool(_) => Self::Bool(number != 0.0),
            Self::Trigger(_) => Self::Trigger(number != 0.0),
        }
    }

    #[doc(hidden)]
    pub fn has_type_of(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }

    pub(super) fn is_trigger(self) -> bool {
        matches!(self, Self::Trigger(_))
    }

    /// Fails unless `usage` has the type of this value, which is that of the parameter `name`.
    pub(super) fn check_use(self, name: &str, usage: Self) -> Result<(), Problem> {
        let type_name = |value| match value {
            Self::Float(_) => "float",
            Self::Bool(_) => "bool",
            Self::Trigger(_) => "trigger",
        };
        if self.has_type_of(usage) {
            return Ok(());
        }
        Err(Problem::WrongType {
            name: name.into(),
            actual: type_name(self),
            expected: type_name(usage),
        })
    }
}

/// All of one machine.
#[derive(Debug)]
pub struct MachineTable {
    pub(super) name: SmolStr,
    /// Each one's name, and the value that it starts with.
    pub parameters: Vec<(SmolStr, Parameter)>,
    /// There is at least one.
    pub states: Vec<StateEntry>,
    /// Those that were written, and then the way back from each one-shot.
    pub transitions: Vec<TransitionEntry>,
}

/// One state.
#[derive(Debug)]
pub struct StateEntry {
    /// No other has it.
    pub name: SmolStr,
    pub(super) line: Option<usize>,
    /// `None` for a state that plays nothing.
    pub playable: Option<Playable>,
    /// The parameter for each axis of its blend space.
    pub blend_by: Vec<usize>,
    /// What it does at its end.
    pub mode: PlayMode,
    /// Its own speed.
    pub speed: f32,
    /// The parameter that multiplies that.
    pub speed_by: Option<usize>,
    /// The indices of the transitions that can leave it, in the order in which they are tried.
    pub transitions: Vec<u16>,
    /// The triggers that those ask for. Any other is dropped while the machine is in this state.
    pub triggers: Vec<usize>,
    /// The exit times of those, without repeats.
    pub(super) exit_times: Vec<f32>,
}

/// One transition.
#[derive(Debug)]
pub struct TransitionEntry {
    /// `None` for any state.
    pub(super) from: Option<usize>,
    /// The index of the state that it leads to.
    pub to: usize,
    /// Each one's parameter, and what that is compared with.
    pub conditions: Vec<(usize, Comparison, f32)>,
    /// The triggers among those, which it uses up.
    pub triggers: Vec<usize>,
    /// In 0..=1.
    pub exit_at: Option<f32>,
    /// In seconds.
    pub fade: f32,
    /// The fade's shape.
    pub easing: Easing,
    /// Whether it keeps the same foot down.
    pub is_in_step: bool,
    /// Whether no other can be taken during its fade.
    pub is_uninterruptible: bool,
}

/// How a parameter must relate to a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum Comparison {
    Above,
    Below,
    AtLeast,
    AtMost,
}

impl Comparison {
    #[inline]
    pub(super) fn holds(self, value: f32, threshold: f32) -> bool {
        match self {
            Self::Above => value > threshold,
            Self::Below => value < threshold,
            Self::AtLeast => value >= threshold,
            Self::AtMost => value <= threshold,
        }
    }
}

/// One clip of a state, as a model has it.
#[derive(Clone, Copy, Debug)]
pub struct LinePoint {
    /// Its index in the model.
    pub clip: usize,
    /// Its place along the first axis of the blend space.
    pub position: f32,
    /// How far its phase is ahead of the state's, if that loops.
    pub offset: f32,
    /// Whether it is a single pose, whose duration does not count beside another clip's.
    pub is_pose: bool,
}

impl StateEntry {
    /// Its clips that `model` has, from the lowest position up.
    pub fn line_points(&self, model: &Model) -> Vec<LinePoint> {
        let leader = self.sync_markers(model);
        let mut points = Vec::new();
        for (clip, position) in self.playable.iter().flat_map(Playable::clips) {
            if let Ok(clip) = model.clip_names.find(clip.item_ref()) {
                points.push(LinePoint {
                    clip,
                    position: position.x,
                    offset: offset_from_leader(leader, &model.marks(clip).sync_markers),
                    is_pose: model.clips()[clip].is_pose(),
                });
            }
        }
        points.sort_by(|a, b| a.position.total_cmp(&b.position));
        points
    }

    /// The sync markers that it keeps in step by.
    pub fn sync_markers<'a>(&self, model: &'a Model) -> &'a [Moment] {
        let playable = self.playable.as_ref();
        playable.map_or(&[], |playable| playable.sync_markers(model))
    }

    /// Whether a layer that plays `other` plays this too.
    pub(crate) fn plays_as(&self, other: &Self) -> bool {
        let has_same_speed =
            self.speed == other.speed && self.speed_by.is_some() == other.speed_by.is_some();
        self.playable == other.playable && self.mode == other.mode && has_same_speed
    }

    fn place(&self) -> Place {
        state_place(&self.name, self.line)
    }
}

pub(super) fn state_place(name: &str, line: Option<usize>) -> Place {
    Place {
        line,
        description: Some(format!("state {name:?}")),
    }
}

impl MachineTable {
    pub(super) fn parameter_index(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|(own, _)| own == name)
    }

    /// The index of the parameter with this name, which must have the type of `usage`.
    pub fn find_parameter(&self, name: &str, usage: Parameter) -> Result<usize, MachineError> {
        let found = find_parameter(&self.parameters, name, usage);
        found.map_err(|problem| self.error(Place::default(), problem))
    }

    /// Every number that a float parameter is compared with, and every place in a blend that it drives.
    pub fn landmarks_of(&self, name: &str) -> Vec<f32> {
        let Some(parameter) = self.parameter_index(name) else {
            return Vec::new();
        };
        let mut landmarks = Vec::new();
        for transition in &self.transitions {
            for &(compared, _, threshold) in &transition.conditions {
                if compared == parameter {
                    landmarks.push(threshold);
                }
            }
        }
        for state in &self.states {
            if let Some(axis) = state
                .blend_by
                .iter()
                .position(|&driver| driver == parameter)
            {
                let points = state.playable.iter().flat_map(Playable::clips);
                landmarks.extend(points.map(|(_, position)| position[axis]));
            }
        }
        landmarks
    }

    /// The index of the state with this name.
    pub fn find_state(&self, name: &str) -> Result<usize, MachineError> {
        let found = find_state(&self.states, name);
        found.map_err(|problem| self.error(Place::default(), problem))
    }

    /// Says that a crowd cannot run it, or one of its states.
    pub fn unfit_for_crowds(&self, state: Option<&StateEntry>, reason: String) -> MachineError {
        let place = state.map(StateEntry::place).unwrap_or_default();
        self.error(place, Problem::NotForCrowds(reason))
    }

    fn error(&self, place: Place, problem: Problem) -> MachineError {
        MachineError::new(&self.name, place, problem)
    }
}

pub(super) fn find_parameter(
    parameters: &[(SmolStr, Parameter)],
    name: &str,
    usage: Parameter,
) -> Result<usize, Problem> {
    let names = parameters.iter().map(|(name, _)| name.as_str());
    let index = names.clone().position(|own| own == name);
    let index = index.ok_or_else(|| Problem::unknown(Noun::Parameter, name, names))?;
    let (_, initial) = &parameters[index];
    initial.check_use(name, usage)?;
    Ok(index)
}

pub(super) fn find_state(states: &[StateEntry], name: &str) -> Result<usize, Problem> {
    let names = states.iter().map(|state| state.name.as_str());
    let index = names.clone().position(|own| own == name);
    index.ok_or_else(|| Problem::unknown(Noun::State, name, names))
}

impl StateMachine {
    /// Its file, or the name that it was built with.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The names of its states. It starts in the first.
    pub fn states(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.states.iter().map(|state| state.name.as_str())
    }

    /// The name of each parameter, and the value that it starts with.
    pub fn parameters(&self) -> impl ExactSizeIterator<Item = (&str, Parameter)> {
        let parameters = self.0.parameters.iter();
        parameters.map(|(name, value)| (name.as_str(), *value))
    }

    /// Checks that `model` has every clip that it plays.
    pub fn check(&self, model: &Model) -> Result<(), MachineError> {
        for state in &self.0.states {
            let checked = state
                .playable
                .as_ref()
                .map(|playable| playable.check_names(model));
            // A machine's clips all go by name, so nothing else can be wrong.
            if let Some(Err(AnimationError::UnknownName {
                file,
                name,
                nearest,
                ..
            })) = checked
            {
                let problem = Problem::Unknown {
                    model: Some(file),
                    noun: Noun::Clip,
                    name,
                    nearest,
                };
                return Err(self.0.error(state.place(), problem));
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn table(&self) -> &MachineTable {
        &self.0
    }
}

/// A machine is equal only to its own clones.
impl PartialEq for StateMachine {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for StateMachine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("StateMachine").field(&self.0.name).finish()
    }
}
