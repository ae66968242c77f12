//! The component that gives a character or a crowd its state machines, and what those come to.

use bevy::asset::LoadState;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use throng_core::{Model, Playback, StateMachine};

use super::error::CharacterError;
use super::events::CharacterEvents;
use super::files::LoadStatus;
use crate::asset::MachineAsset;

/// The [`StateMachine`] of each layer of a [`Character`](crate::Character), or that of all members of
/// a [`Crowd`](crate::Crowd). The [`Animator`](crate::Animator) has their states and parameters.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_throng::prelude::*;
/// fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
///     let machines = StateMachines::new(assets.load("soldier.machine.ron"));
///     commands.spawn((Character(assets.load("squire.glb")), machines));
/// }
///
/// fn steer(mut animator: Single<&mut Animator>) {
///     animator.set_float("speed", 2.0).fire("attack");
/// }
/// ```
///
/// The character is ready once its machines have loaded too. If a reload is broken, or plays a clip
/// that the model lacks, the character keeps the machine that it has.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_throng"]
pub struct StateMachines {
    // Saved scenes hold these fields by name.
    /// From the lowest layer up.
    layers: Vec<LayerMachine>,
}

#[derive(Clone, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_throng"]
struct LayerMachine {
    layer: usize,
    machine: Handle<MachineAsset>,
}

impl StateMachines {
    /// Those of a character that has no machines.
    pub(crate) const NONE: &Self = &Self { layers: Vec::new() };

    /// A machine for layer 0.
    pub fn new(machine: Handle<MachineAsset>) -> Self {
        Self::default().with_layer(0, machine)
    }

    /// Gives a layer a machine, in place of any that it has. Set that layer's mask and weight on the
    /// [`Animator`](crate::Animator), as for any other.
    #[must_use]
    pub fn with_layer(mut self, layer: usize, machine: Handle<MachineAsset>) -> Self {
        self.layers.retain(|other| other.layer != layer);
        self.layers.push(LayerMachine { layer, machine });
        self.layers.sort_by_key(|entry| entry.layer);
        self
    }

    /// The machine of a layer.
    pub fn get(&self, layer: usize) -> Option<&Handle<MachineAsset>> {
        let entry = self.layers.iter().find(|entry| entry.layer == layer)?;
        Some(&entry.machine)
    }

    pub(crate) fn has_any(&self, machines: &[AssetId<MachineAsset>]) -> bool {
        let mut own = self.layers.iter();
        own.any(|entry| machines.contains(&entry.machine.id()))
    }
}

/// Looks up the machines of characters.
#[derive(SystemParam)]
pub(crate) struct MachineFiles<'w> {
    assets: Res<'w, Assets<MachineAsset>>,
    server: Res<'w, AssetServer>,
}

/// What each layer's file came to.
pub(super) type FoundMachines = Vec<(usize, Result<StateMachine, CharacterError>)>;

impl MachineFiles<'_> {
    /// `None` while any is loading.
    pub(super) fn find(&self, machines: &StateMachines) -> Option<FoundMachines> {
        let mut found = Vec::new();
        for LayerMachine { layer, machine } in &machines.layers {
            let result = match self.status(machine) {
                LoadStatus::Waiting => return None,
                LoadStatus::Loaded(machine) => Ok(machine),
                LoadStatus::Failed(error) => Err(error),
            };
            found.push((*layer, result));
        }
        Some(found)
    }

    /// After a reload that has failed, the asset is still the last good one.
    fn status(&self, handle: &Handle<MachineAsset>) -> LoadStatus<StateMachine> {
        if let Some(machine) = self.assets.get(handle) {
            return LoadStatus::Loaded(StateMachine::clone(machine));
        }
        match (self.server.load_state(handle), handle.path()) {
            (LoadState::Failed(cause), Some(path)) => {
                let file = path.to_string();
                LoadStatus::Failed(CharacterError::Load { file, cause })
            }
            _ if handle.id() == AssetId::default() => {
                LoadStatus::Failed(CharacterError::NoMachineFile)
            }
            _ => LoadStatus::Waiting,
        }
    }
}

/// The machines that a character is to run.
#[derive(Default)]
pub(crate) struct LoadedMachines {
    /// Each with its layer.
    running: Vec<(usize, StateMachine)>,
    /// Layers that have lost their machines, which the animator has yet to hear of.
    cleared: Vec<usize>,
    /// What was last found, whether or not it could be used. A fault is reported only when it is new.
    last_found: Vec<(usize, Option<StateMachine>)>,
}

impl LoadedMachines {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &(usize, StateMachine)> {
        self.running.iter()
    }

    /// Takes the machines that fit `model`. In place of any other, a layer keeps the one that it has.
    pub(super) fn update(
        &mut self,
        found: FoundMachines,
        model: &Model,
        character: Entity,
        events: &mut CharacterEvents,
    ) {
        let old = std::mem::take(&mut self.running);
        let found_before = std::mem::take(&mut self.last_found);
        for (layer, result) in found {
            let entry = (layer, result.as_ref().ok().cloned());
            let is_new = !found_before.contains(&entry);
            self.last_found.push(entry);

            let checked = result.and_then(|machine| match machine.check(model) {
                Ok(()) => Ok(machine),
                Err(error) => Err(CharacterError::Machine(error)),
            });
            match checked {
                Ok(machine) => self.running.push((layer, machine)),
                Err(error) => {
                    let previous = old.iter().find(|&&(own, _)| own == layer);
                    let kept = previous.filter(|(_, machine)| machine.check(model).is_ok());
                    self.running.extend(kept.cloned());
                    if is_new {
                        events.fail(character, error);
                    }
                }
            }
        }
        for (layer, _) in old {
            if self.running.iter().all(|&(own, _)| own != layer) {
                self.cleared.push(layer);
            }
        }
    }

    /// Whether a playback has these machines.
    #[inline]
    pub(crate) fn are_in(&self, playback: &Playback) -> bool {
        let is_in = |(layer, machine): &(usize, StateMachine)| {
            playback.machines().any(|other| other == (*layer, machine))
        };
        self.cleared.is_empty() && self.running.iter().all(is_in)
    }

    pub(crate) fn give_to(&mut self, playback: &mut Playback) {
        for layer in self.cleared.drain(..) {
            playback.layer(layer).clear_machine();
        }
        for (layer, machine) in &self.running {
            playback.layer(*layer).set_machine(machine);
        }
    }
}
