//! A state machine as it is written, with names that have yet to be checked.
//!
//! These types are version 1 of the file format, so the names of their fields and variants are fixed.
//! `tests/all/machine_v1.ron` is a sample.

use serde::Deserialize;

use crate::playback::clock::PlayMode;
use crate::playback::fade::Easing;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename = "Machine", deny_unknown_fields)]
pub(super) struct Definition {
    /// `file` has checked it already.
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    pub(super) parameters: Vec<ParameterDefinition>,
    /// The machine starts in the first.
    pub(super) states: Vec<StateDefinition>,
    /// In the order in which they are tried.
    #[serde(default)]
    pub(super) transitions: Vec<TransitionDefinition>,
}

/// Each has a name, and the value that it starts with.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename = "Parameter")]
pub(super) enum ParameterDefinition {
    Float(String, f32),
    Bool(String, bool),
    Trigger(String),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename = "State", deny_unknown_fields)]
pub(super) struct StateDefinition {
    pub(super) name: String,
    pub(super) play: Played,
    #[serde(default)]
    pub(super) mode: PlayMode,
    pub(super) speed: Option<f32>,
    pub(super) speed_by: Option<String>,
    pub(super) one_shot: Option<f32>,
}

/// A blend space has the names of the parameters that give its position, and then its clips.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename = "Play")]
pub(super) enum Played {
    Nothing,
    Clip(String),
    Line(String, Vec<(String, f32)>),
    Plane(String, String, Vec<(String, f32, f32)>),
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename = "Transition", deny_unknown_fields)]
pub(super) struct TransitionDefinition {
    /// `None` for any state.
    pub(super) from: Option<String>,
    pub(super) to: String,
    #[serde(default)]
    pub(super) when: Vec<ConditionDefinition>,
    pub(super) exit_at: Option<f32>,
    #[serde(default)]
    pub(super) fade: f32,
    #[serde(default)]
    pub(super) easing: Easing,
    #[serde(default)]
    pub(super) in_step: bool,
    #[serde(default)]
    pub(super) uninterruptible: bool,
}

/// Each starts with the name of a parameter.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename = "Condition")]
pub(super) enum ConditionDefinition {
    Above(String, f32),
    Below(String, f32),
    AtLeast(String, f32),
    AtMost(String, f32),
    Is(String),
    IsNot(String),
    Fired(String),
}

/// The line on which each item of a [`Definition`] starts. They are empty for one made in code.
#[derive(Default)]
pub(super) struct Lines {
    pub(super) parameters: Vec<usize>,
    pub(super) states: Vec<usize>,
    pub(super) transitions: Vec<usize>,
}
