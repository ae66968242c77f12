//! Writes a state machine in Rust. Each method has the name of its field in a file.

use glam::Vec2;

use super::compile::compile;
use super::definition::{
    ConditionDefinition, Definition, Lines, ParameterDefinition, Played, StateDefinition,
    TransitionDefinition,
};
use super::table::StateMachine;
use crate::machine_error::MachineError;
use crate::playback::clock::PlayMode;
use crate::playback::fade::Easing;

/// Puts a [`StateMachine`] together. [`StateMachine::builder`] gives it.
#[derive(Clone, Debug)]
#[must_use]
pub struct MachineBuilder {
    name: String,
    definition: Definition,
}

impl StateMachine {
    /// Starts a machine. `name` is what errors will call it.
    pub fn builder(name: impl Into<String>) -> MachineBuilder {
        MachineBuilder {
            name: name.into(),
            definition: Definition::default(),
        }
    }
}

impl MachineBuilder {
    /// Adds a number, with the value that it starts with.
    pub fn float(self, name: impl Into<String>, value: f32) -> Self {
        self.parameter(ParameterDefinition::Float(name.into(), value))
    }

    /// Adds a switch, with the value that it starts with.
    pub fn bool(self, name: impl Into<String>, value: bool) -> Self {
        self.parameter(ParameterDefinition::Bool(name.into(), value))
    }

    /// Adds a trigger, which is used up by the transition that it causes.
    pub fn trigger(self, name: impl Into<String>) -> Self {
        self.parameter(ParameterDefinition::Trigger(name.into()))
    }

    fn parameter(mut self, parameter: ParameterDefinition) -> Self {
        self.definition.parameters.push(parameter);
        self
    }

    /// Adds a state. The machine starts in the first.
    pub fn state(mut self, state: MachineState) -> Self {
        self.definition.states.push(state.0);
        self
    }

    /// Adds a transition. Of several that could be taken, the one that was added first is.
    pub fn transition(mut self, transition: Transition) -> Self {
        self.definition.transitions.push(transition.0);
        self
    }

    /// Checks every name, type and number. Clips are checked once there is a model.
    pub fn build(self) -> Result<StateMachine, MachineError> {
        compile(&self.name, &self.definition, &Lines::default())
    }
}

/// One state of a [`StateMachine`], and what it plays.
#[derive(Clone, Debug)]
#[must_use]
pub struct MachineState(StateDefinition);

impl MachineState {
    /// A state that loops a clip.
    pub fn clip(name: impl Into<String>, clip: impl Into<String>) -> Self {
        Self::new(name.into(), Played::Clip(clip.into()))
    }

    /// A state that blends clips along a line, at the position that a float parameter gives.
    pub fn line<C: Into<String>>(
        name: impl Into<String>,
        parameter: impl Into<String>,
        clips: impl IntoIterator<Item = (C, f32)>,
    ) -> Self {
        let clips = clips.into_iter().map(|(clip, x)| (clip.into(), x));
        Self::new(name.into(), Played::Line(parameter.into(), clips.collect()))
    }

    /// A state that blends clips on a plane, at the position that two float parameters give.
    pub fn plane<C: Into<String>>(
        name: impl Into<String>,
        parameters: [impl Into<String>; 2],
        clips: impl IntoIterator<Item = (C, Vec2)>,
    ) -> Self {
        let [x, y] = parameters.map(Into::into);
        let clips = clips.into_iter();
        let clips = clips.map(|(clip, place)| (clip.into(), place.x, place.y));
        Self::new(name.into(), Played::Plane(x, y, clips.collect()))
    }

    /// A state that plays nothing, and so leaves the pose to the layers below.
    pub fn nothing(name: impl Into<String>) -> Self {
        Self::new(name.into(), Played::Nothing)
    }

    fn new(name: String, play: Played) -> Self {
        Self(StateDefinition {
            name,
            play,
            mode: PlayMode::Loop,
            speed: None,
            speed_by: None,
            one_shot: None,
        })
    }

    /// Sets what it does at its end, which is otherwise to loop.
    pub fn mode(mut self, mode: PlayMode) -> Self {
        self.0.mode = mode;
        self
    }

    /// Sets its speed, which is otherwise 1.
    pub fn speed(mut self, speed: f32) -> Self {
        self.0.speed = Some(speed);
        self
    }

    /// Multiplies its speed by a float parameter.
    pub fn speed_by(mut self, parameter: impl Into<String>) -> Self {
        self.0.speed_by = Some(parameter.into());
        self
    }

    /// Plays it once, and then fades back to the machine's first state over `seconds`, unless a
    /// transition has left it by then.
    pub fn one_shot(mut self, seconds: f32) -> Self {
        self.0.one_shot = Some(seconds);
        self
    }
}

/// A way from one state of a [`StateMachine`] to another.
#[derive(Clone, Debug)]
#[must_use]
pub struct Transition(TransitionDefinition);

impl Transition {
    /// A cut between two states, which is taken as soon as it can be.
    pub fn new(from: impl Into<String>, to: impl Into<String>) -> Self {
        let mut transition = Self::from_any_state(to);
        transition.0.from = Some(from.into());
        transition
    }

    /// The same from every other state. With a trigger, it also starts `to` itself again.
    pub fn from_any_state(to: impl Into<String>) -> Self {
        Self(TransitionDefinition {
            to: to.into(),
            ..TransitionDefinition::default()
        })
    }

    /// Adds a condition. All must hold.
    pub fn when(mut self, condition: Condition) -> Self {
        self.0.when.push(condition.0);
        self
    }

    /// Waits until the state has played this share of its clip, in 0..=1. A state that plays once can
    /// be left at any time from then on. One that loops can be left only at that moment of each loop.
    pub fn exit_at(mut self, share: f32) -> Self {
        self.0.exit_at = Some(share);
        self
    }

    /// Cross-fades over `seconds`, in place of cutting.
    pub fn fade(mut self, seconds: f32) -> Self {
        self.0.fade = seconds;
        self
    }

    /// Shapes the fade, which is otherwise linear.
    pub fn easing(mut self, easing: Easing) -> Self {
        self.0.easing = easing;
        self
    }

    /// Keeps the same foot down: see [`Play::in_step`](crate::Play::in_step).
    pub fn in_step(mut self) -> Self {
        self.0.in_step = true;
        self
    }

    /// Lets no other transition be taken until its fade is over.
    pub fn uninterruptible(mut self) -> Self {
        self.0.uninterruptible = true;
        self
    }
}

/// What a [`Transition`] asks of one parameter.
#[derive(Clone, Debug)]
pub struct Condition(ConditionDefinition);

impl Condition {
    /// A float is more than `value`.
    pub fn above(parameter: impl Into<String>, value: f32) -> Self {
        Self(ConditionDefinition::Above(parameter.into(), value))
    }

    /// A float is less than `value`.
    pub fn below(parameter: impl Into<String>, value: f32) -> Self {
        Self(ConditionDefinition::Below(parameter.into(), value))
    }

    /// A float is `value` or more.
    pub fn at_least(parameter: impl Into<String>, value: f32) -> Self {
        Self(ConditionDefinition::AtLeast(parameter.into(), value))
    }

    /// A float is `value` or less.
    pub fn at_most(parameter: impl Into<String>, value: f32) -> Self {
        Self(ConditionDefinition::AtMost(parameter.into(), value))
    }

    /// A bool is true.
    pub fn is(parameter: impl Into<String>) -> Self {
        Self(ConditionDefinition::Is(parameter.into()))
    }

    /// A bool is false.
    pub fn is_not(parameter: impl Into<String>) -> Self {
        Self(ConditionDefinition::IsNot(parameter.into()))
    }

    /// A trigger has been fired.
    pub fn fired(parameter: impl Into<String>) -> Self {
        Self(ConditionDefinition::Fired(parameter.into()))
    }
}
