//! One character's progress through one state machine.
//!
//! A machine looks for a transition at the start of the first step after a parameter has changed, and
//! at the end of any step in which an exit time or the end of an uninterruptible fade may have come.

use std::time::Duration;

use glam::Vec2;
use smallvec::SmallVec;

use super::table::{MachineTable, Parameter, StateEntry, StateMachine, TransitionEntry};
use crate::model::Model;
use crate::playback::clock::Span;
use crate::playback::fade::Easing;
use crate::playback::layer::LayerState;
use crate::playback::notice::Notice;
use crate::playback::request::{Request, Start};

/// The most transitions that a machine takes with no time between them. Any further one waits until
/// time has moved, so a loop of them cannot hang.
pub const MAX_CHAIN: u32 = 8;

#[derive(Clone, Debug)]
pub(crate) struct MachineRun {
    pub(super) machine: StateMachine,
    pub(super) progress: Progress,
}

/// All that changes as a machine runs.
#[derive(Clone, Debug)]
pub(super) struct Progress {
    pub(super) layer: usize,
    /// `None` until it has started.
    pub(super) state: Option<usize>,
    /// The value of each of the machine's parameters, as a [number](Parameter::to_number).
    pub(super) values: SmallVec<[f32; 8]>,
    /// What is left of an uninterruptible fade.
    pub(super) locked_for: Duration,
    /// Whether anything has changed since it last looked for a transition.
    pub(super) needs_check: bool,
    /// Whether a transition may lack nothing but its exit time. It is true until the machine has looked.
    awaits_exit_time: bool,
    /// What its layer played in the step that has just ended.
    pub(super) played: Option<Span>,
}

/// What a machine acts on.
pub(crate) struct Target<'a> {
    pub(crate) layer: &'a mut LayerState,
    pub(crate) model: &'a Model,
    pub(crate) notices: &'a mut Vec<Notice>,
}

/// How a state is entered.
#[derive(Clone, Copy, Default)]
pub(crate) struct Entry {
    pub(crate) fade: f32,
    pub(crate) easing: Easing,
    pub(crate) is_in_step: bool,
    pub(crate) phase: Option<f32>,
}

impl MachineRun {
    pub(super) fn new(machine: &StateMachine, layer: usize) -> Self {
        let values = machine.parameters().map(|(_, value)| value.to_number());
        let progress = Progress {
            layer,
            state: None,
            values: values.collect(),
            locked_for: Duration::ZERO,
            needs_check: true,
            awaits_exit_time: true,
            played: None,
        };
        Self {
            machine: machine.clone(),
            progress,
        }
    }

    #[inline]
    pub(crate) fn layer(&self) -> usize {
        self.progress.layer
    }

    #[inline]
    pub(crate) fn machine(&self) -> &StateMachine {
        &self.machine
    }

    #[inline]
    pub(crate) fn state(&self) -> Option<&StateEntry> {
        Some(&self.machine.table().states[self.progress.state?])
    }

    /// The name and the value of each parameter.
    pub(crate) fn parameters(&self) -> impl Iterator<Item = (&str, Parameter)> {
        let with_numbers = self.machine.parameters().zip(&self.progress.values);
        with_numbers.map(|((name, initial), &number)| (name, initial.with_number(number)))
    }

    /// Sets the parameter that has this name and type. Returns whether the machine has one.
    #[inline]
    pub(super) fn try_set(&mut self, name: &str, value: Parameter) -> bool {
        let table = self.machine.table();
        let Some(index) = table.parameter_index(name) else {
            return false;
        };
        let (_, initial) = &table.parameters[index];
        if !initial.has_type_of(value) {
            return false;
        }
        let old = std::mem::replace(&mut self.progress.values[index], value.to_number());
        self.progress.needs_check |= old != value.to_number();
        true
    }

    /// The time until time alone may let it move on, or `limit` if that is sooner.
    #[inline]
    pub(crate) fn time_until_due(&self, layer: &LayerState, limit: Duration) -> Duration {
        if !self.progress.locked_for.is_zero() {
            return limit.min(self.progress.locked_for);
        }
        if !self.progress.awaits_exit_time {
            return limit;
        }
        let (Some(state), Some(animation)) = (self.state(), layer.playing_animation()) else {
            return limit;
        };
        let mut time = limit;
        for &share in &state.exit_times {
            time = animation.playhead.time_until_share(share.into(), time);
        }
        time
    }

    /// Whether [`Self::update`] may have anything to do.
    #[inline]
    pub(crate) fn is_due(&self) -> bool {
        let progress = &self.progress;
        progress.state.is_some() && (progress.needs_check || progress.awaits_exit_time)
    }

    /// Whether it stays as it is until the game sets a parameter.
    #[inline]
    pub(super) fn is_at_rest(&self) -> bool {
        !self.is_due() && self.progress.locked_for.is_zero()
    }

    /// Brings the layer's speed and blend position up to date, and takes the transitions that it can.
    pub(crate) fn update(&mut self, target: &mut Target) {
        let table = self.machine.table();
        let progress = &mut self.progress;
        let mut played = progress.played.take();
        for _ in 0..MAX_CHAIN {
            let Some(state) = progress.state.map(|index| &table.states[index]) else {
                return;
            };
            let has_changed = std::mem::take(&mut progress.needs_check);
            if has_changed {
                progress.apply_parameters(state, target);
            }
            let Some(transition) = progress.find_transition(table, state, target.layer, played)
            else {
                progress.stay(table, state, has_changed);
                return;
            };
            progress.take_transition(table, transition, target);
            // The state that has just been entered has played nothing yet.
            played = None;
        }
    }

    /// Leaves the present state, if there is one, for the one with this index.
    pub(crate) fn enter(&mut self, state: usize, entry: Entry, target: &mut Target) {
        self.progress
            .enter(self.machine.table(), state, entry, target);
    }

    /// Has the layer play the present state afresh, after a reload has changed what that is.
    pub(crate) fn replay(&self, target: &mut Target) {
        if let Some(state) = self.state() {
            let entry = Entry {
                phase: Some(target.layer.phase()),
                ..Entry::default()
            };
            self.progress.play(state, entry, target);
        }
    }
}

impl Progress {
    fn speed_of(&self, state: &StateEntry) -> f32 {
        let factor = state.speed_by.map_or(1.0, |index| self.values[index]);
        (state.speed * factor).clamp(f32::MIN, f32::MAX)
    }

    fn blend_position_of(&self, state: &StateEntry) -> Vec2 {
        let along = |axis: usize| {
            state
                .blend_by
                .get(axis)
                .map_or(0.0, |&index| self.values[index])
        };
        Vec2::new(along(0), along(1))
    }

    fn apply_parameters(&self, state: &StateEntry, target: &mut Target) {
        if !state.blend_by.is_empty() {
            let position = self.blend_position_of(state);
            target
                .layer
                .set_blend_position(position, Some(target.model));
        }
        if state.speed_by.is_some()
            && let Some(playhead) = target.layer.playhead_mut()
        {
            playhead.set_speed(self.speed_of(state));
        }
    }

    fn find_transition<'a>(
        &self,
        table: &'a MachineTable,
        state: &StateEntry,
        layer: &LayerState,
        played: Option<Span>,
    ) -> Option<&'a TransitionEntry> {
        if !self.locked_for.is_zero() {
            return None;
        }
        let has_come = |share: f32| {
            let animation = layer.playing_animation();
            animation.is_none_or(|animation| animation.playhead.has_reached_share(share.into()))
                || played.is_some_and(|span| span.passes_share(share.into()))
        };
        let mut open = self.open_transitions(table, state);
        open.find(|transition| transition.exit_at.is_none_or(has_come))
    }

    /// The transitions out of `state` whose conditions hold, in order.
    fn open_transitions<'a>(
        &self,
        table: &'a MachineTable,
        state: &StateEntry,
    ) -> impl Iterator<Item = &'a TransitionEntry> {
        let indices = state.transitions.iter();
        let transitions = indices.map(|&index| &table.transitions[usize::from(index)]);
        transitions.filter(|transition| {
            let mut conditions = transition.conditions.iter();
            conditions.all(|&(index, comparison, threshold)| {
                comparison.holds(self.values[index], threshold)
            })
        })
    }

    /// Ends a check that has found no transition to take.
    fn stay(&mut self, table: &MachineTable, state: &StateEntry, has_changed: bool) {
        if has_changed {
            self.clear_unused_triggers(table, state);
        }
        let awaits_exit_time = self
            .open_transitions(table, state)
            .any(|transition| transition.exit_at.is_some());
        self.awaits_exit_time = awaits_exit_time;
    }

    fn take_transition(
        &mut self,
        table: &MachineTable,
        transition: &TransitionEntry,
        target: &mut Target,
    ) {
        for &trigger in &transition.triggers {
            self.values[trigger] = 0.0;
        }
        let entry = Entry {
            fade: transition.fade,
            easing: transition.easing,
            is_in_step: transition.is_in_step,
            phase: None,
        };
        self.enter(table, transition.to, entry, target);
        if transition.is_uninterruptible {
            self.locked_for = Duration::try_from_secs_f32(transition.fade).unwrap_or(Duration::MAX);
        }
    }

    fn enter(&mut self, table: &MachineTable, index: usize, entry: Entry, target: &mut Target) {
        let layer = self.layer;
        if let Some(old) = self.state.replace(index) {
            let state = table.states[old].name.clone();
            target.notices.push(Notice::StateLeft { layer, state });
        }
        let state = table.states[index].name.clone();
        target.notices.push(Notice::StateEntered { layer, state });
        self.locked_for = Duration::ZERO;
        self.needs_check = true;
        self.awaits_exit_time = true;
        self.play(&table.states[index], entry, target);
    }

    fn play(&self, state: &StateEntry, entry: Entry, target: &mut Target) {
        let Some(playable) = &state.playable else {
            target.layer.stop(entry.fade, entry.easing);
            return;
        };
        let request = Request {
            mode: state.mode,
            speed: self.speed_of(state),
            start: entry.phase.map(Start::Phase),
            fade: entry.fade,
            easing: entry.easing,
            is_in_step: entry.is_in_step,
            ..Request::new(playable.clone())
        };
        target
            .layer
            .play_at(request, self.blend_position_of(state), target.model);
    }

    /// A trigger that nothing in this state waits for would otherwise go off in some much later one.
    fn clear_unused_triggers(&mut self, table: &MachineTable, state: &StateEntry) {
        for (index, (_, initial)) in table.parameters.iter().enumerate() {
            if initial.is_trigger() && !state.triggers.contains(&index) {
                self.values[index] = 0.0;
            }
        }
    }
}
