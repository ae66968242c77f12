//! The methods of [`Playback`] and [`Layer`] that give a layer a state machine, steer it, and ask
//! where it is.

use super::layer::Layer;
use crate::error::Quantity;
use crate::playback::machine::{Entry, MachineRun, Parameter, StateMachine, Target, no_machine};
use crate::playback::notice::Notice;
use crate::playback::state::Playback;

impl Layer<'_> {
    /// Has a state machine decide what this layer plays. In Bevy, the `StateMachines` component does
    /// this for you.
    ///
    /// If it replaces another, or the playback has been loaded, it keeps the state and the parameters
    /// that have the same names. A machine whose clips the model lacks is refused.
    pub fn set_machine(self, machine: &StateMachine) -> Self {
        self.playback.set_machine(self.index, machine);
        self
    }

    /// Takes its state machine away. What it is playing goes on.
    pub fn clear_machine(self) -> Self {
        let layer = self.index;
        let extras = self.playback.extras.as_mut();
        let run = extras.and_then(|extras| extras.machines.clear(layer));
        if let Some(state) = run.as_ref().and_then(MachineRun::state) {
            let state = state.name.clone();
            self.playback
                .notices
                .get_mut()
                .push(Notice::StateLeft { layer, state });
        }
        self
    }

    /// Sends its state machine to a state at once, whatever the transitions say, with a fade of
    /// `seconds`. It is refused until the machine has started.
    pub fn enter_state(self, state: &str, seconds: f32) -> Self {
        let layer = self.index;
        self.playback.attempt(|playback| {
            let entry = Entry {
                fade: Quantity::FadeDuration.not_negative(seconds)?,
                ..Entry::default()
            };
            let run = playback
                .machine_run(layer)
                .filter(|run| run.state().is_some());
            let run = run.ok_or_else(|| no_machine(playback.model_name(), state))?;
            let index = run.machine().table().find_state(state)?;
            playback.for_each_machine(|run, target| {
                if run.layer() == layer {
                    run.enter(index, entry, target);
                }
            });
            Ok(())
        });
        self
    }
}

// What a game can ask.
impl Playback {
    /// Sets a float parameter, in the machine of each layer that has it. The machines act on their
    /// parameters when time next moves, so several can be set together.
    #[inline]
    pub fn set_float(&mut self, name: &str, value: f32) -> &mut Self {
        self.set_parameter(name, Parameter::Float(value))
    }

    /// Sets a bool parameter.
    #[inline]
    pub fn set_bool(&mut self, name: &str, value: bool) -> &mut Self {
        self.set_parameter(name, Parameter::Bool(value))
    }

    /// Fires a trigger. It stays so until a transition uses it, or until the machine is in a state
    /// that has no transition for it.
    #[inline]
    pub fn fire(&mut self, trigger: &str) -> &mut Self {
        self.set_parameter(trigger, Parameter::Trigger(true))
    }

    /// Sets a parameter of any type. `Parameter::Trigger(false)` takes a trigger back.
    ///
    /// A value that is set before its machine is there is kept for it. If no machine has a parameter
    /// with that name and type when the notices are next drained, it is refused.
    #[inline]
    pub fn set_parameter(&mut self, name: &str, value: Parameter) -> &mut Self {
        self.attempt(|playback| {
            Quantity::Parameter.finite(value.to_number())?;
            playback.extras_mut().machines.set(name, value);
            Ok(())
        })
    }

    /// The value of a parameter, in the lowest layer's machine that has it.
    pub fn parameter(&self, name: &str) -> Option<Parameter> {
        self.extras.as_ref()?.machines.get(name)
    }

    /// The name of the state that layer 0's machine is in, or is fading to.
    pub fn state(&self) -> Option<&str> {
        self.state_of_layer(0)
    }

    /// The same for any layer. `None` until it has a machine and a model.
    pub fn state_of_layer(&self, layer: usize) -> Option<&str> {
        Some(&self.machine_run(layer)?.state()?.name)
    }

    /// Each layer that has a state machine, with that machine.
    #[inline]
    pub fn machines(&self) -> impl Iterator<Item = (usize, &StateMachine)> {
        let runs = self.extras.iter().flat_map(|extras| extras.machines.runs());
        runs.map(|run| (run.layer(), run.machine()))
    }
}

// What the rest of playback asks.
impl Playback {
    fn machine_run(&self, layer: usize) -> Option<&MachineRun> {
        let runs = self.extras.as_ref()?.machines.runs();
        runs.iter().find(|run| run.layer() == layer)
    }

    fn model_name(&self) -> &str {
        self.model
            .as_ref()
            .map_or("The character", |model| model.name())
    }

    fn set_machine(&mut self, layer: usize, machine: &StateMachine) {
        let replaced = self.machine_run(layer).cloned();
        if replaced
            .as_ref()
            .is_some_and(|run| run.machine() == machine)
        {
            return;
        }
        let mut is_accepted = false;
        self.change_layer(layer, |_, model| {
            if let Some(model) = model {
                machine.check(model)?;
            }
            is_accepted = true;
            Ok(())
        });
        if !is_accepted {
            return;
        }

        let machines = &mut self.extras_mut().machines;
        let was_dropped = machines.was_dropped(layer);
        machines.insert(layer, machine);
        let old_state = replaced.as_ref().and_then(MachineRun::state);
        self.for_each_machine(|run, target| {
            if run.layer() != layer {
                return;
            }
            match (old_state, run.state()) {
                // The state has kept its name, but now plays something else.
                (Some(old), Some(new)) if !new.plays_as(old) => run.replay(target),
                // The layer may have lost the state's clip when its last machine was dropped.
                (None, Some(_)) if was_dropped => run.replay(target),
                // The new machine has no such state, and is about to start in its first.
                (Some(old), None) => {
                    let state = old.name.clone();
                    target.notices.push(Notice::StateLeft { layer, state });
                }
                _ => {}
            }
        });
        self.start_machines();
    }

    pub(crate) fn set_machine_start_phase(&mut self, phase: f32) {
        if self.base_layer.is_empty() && phase.is_finite() {
            self.extras_mut().machines.start_phase = Some(phase);
        }
    }

    /// Puts each machine that has not started into its first state, if a model is bound.
    pub(in crate::playback) fn start_machines(&mut self) {
        let is_base_starting = self.machine_run(0).is_some_and(|run| run.state().is_none());
        let mut base_phase = None;
        if is_base_starting && self.model.is_some() {
            base_phase = self.extras_mut().machines.start_phase.take();
        }
        self.for_each_machine(|run, target| {
            if run.state().is_none() {
                let entry = Entry {
                    phase: base_phase.filter(|_| run.layer() == 0),
                    ..Entry::default()
                };
                run.enter(0, entry, target);
            }
        });
    }

    /// Has each machine take the transitions that it can at this moment.
    #[inline]
    pub(in crate::playback) fn run_machines(&mut self) {
        self.for_each_machine(|run, target| {
            if run.is_due() {
                run.update(target);
            }
        });
    }

    /// Does nothing until a model is bound.
    #[inline]
    fn for_each_machine(&mut self, mut work: impl FnMut(&mut MachineRun, &mut Target)) {
        let (Some(model), Some(extras)) = (&self.model, &mut self.extras) else {
            return;
        };
        for run in extras.machines.runs_mut() {
            let layer = match run.layer() {
                0 => &mut self.base_layer,
                index => &mut extras.upper_layers[index - 1],
            };
            let mut target = Target {
                layer,
                model,
                notices: self.notices.get_mut(),
            };
            work(run, &mut target);
        }
        self.end_interrupted_windows();
    }

    pub(super) fn refuse_unclaimed_parameters(&mut self) {
        let (Some(model), Some(extras)) = (&self.model, &mut self.extras) else {
            return;
        };
        for error in extras.machines.refuse_unclaimed(model.name()) {
            self.refuse(error.into());
        }
    }
}
