//! Gives each crowd its model, and keeps its time from then on.

use std::sync::Arc;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use throng_core::{Model, Notice, Playback, backend};
use throng_instanced::crowd::check_machine;

use super::component::Crowd;
use super::state::CrowdState;
use crate::asset::{CharacterAsset, MachineAsset};
use crate::character::{
    CharacterError, CharacterEvents, CharacterReady, ModelLoader, ModelRequest, Outfit,
    StateMachines, read_new_files, uses_file,
};
use crate::mesh::{CharacterMaterial, HiddenParts, Tint};

/// A disabled crowd is left out, so its time stands still.
pub(super) fn advance_clocks(mut crowds: Query<&mut Crowd>, time: Res<Time>) {
    for mut crowd in &mut crowds {
        crowd
            .bypass_change_detection()
            .members
            .advance(time.delta());
    }
}

/// Components that a game may expect to apply to a crowd, as they do to a character.
type HasOverrides = Or<(
    With<HiddenParts>,
    With<CharacterMaterial>,
    With<Tint>,
    With<Outfit>,
)>;

pub(super) fn load_crowds(
    mut crowds: Query<
        (Entity, &mut Crowd, &mut CrowdState, Option<&StateMachines>),
        Allow<Disabled>,
    >,
    with_overrides: Query<Entity, (With<Crowd>, HasOverrides)>,
    mut loader: ModelLoader,
    mut file_events: MessageReader<AssetEvent<CharacterAsset>>,
    mut machine_events: MessageReader<AssetEvent<MachineAsset>>,
) {
    let new_files = read_new_files(&mut file_events);
    let new_machines = read_new_files(&mut machine_events);
    for (entity, mut crowd, mut state, machines) in &mut crowds {
        let machines = machines.unwrap_or(StateMachines::NONE);
        let crowd = crowd.bypass_change_detection();
        if state.epoch.is_none() || state.epoch != crowd.members.requests.epoch() {
            reset_gpu_state(crowd, &mut state);
        }

        let uses = |&file| uses_file(&crowd.file, &crowd.libraries, &state.loaded, file);
        let is_settled = state.loaded.is_settled_for(&crowd.file, &crowd.libraries);
        let has_new_machines = state.asked_machines != *machines || machines.has_any(&new_machines);
        let has_new_files = new_files.iter().any(uses);
        if has_new_files || crowd.has_new_variants || has_new_machines || !is_settled {
            state.asked_machines.clone_from(machines);
            let request = ModelRequest {
                file: &crowd.file,
                libraries: &crowd.libraries,
                outfit: &whole_outfit(crowd),
                machines,
            };
            let loaded = state.reborrow().map_unchanged(|state| &mut state.loaded);
            loader.update(entity, request, loaded);
        }
        state.has_new_variants |= std::mem::take(&mut crowd.has_new_variants);
        if let Some(model) = &state.loaded.model {
            let is_bound = crowd.model().is_some_and(|bound| Arc::ptr_eq(bound, model));
            if !is_bound {
                bind(crowd, model);
            }
            check_machines(entity, &mut state, &mut loader.events);
            give_machine(crowd, &mut state);
        }

        for error in crowd.members.take_refusals() {
            loader.events.refuse(entity, error);
        }
        if state.loaded.take_ready_event() {
            loader.events.commands.trigger(CharacterReady { entity });
        }
    }

    for entity in &with_overrides {
        loader.events.log.warn_of_first(
            "overrides on a crowd",
            format_args!(
                "`HiddenParts`, `Outfit`, `CharacterMaterial` and `Tint` have no effect on the crowd {entity}. Give it a `Variant`, and its members tints of their own."
            ),
        );
    }
}

/// Chooses the crowd's machine. In place of one that a crowd cannot run, it keeps the one that it has.
fn check_machines(entity: Entity, state: &mut CrowdState, events: &mut CharacterEvents) {
    if state.loaded.machines.iter().eq(&state.checked_machines) {
        return;
    }
    state.checked_machines = state.loaded.machines.iter().cloned().collect();
    let previous = state.machine.take();
    for (layer, machine) in &state.checked_machines {
        let result = if *layer == 0 {
            // This stays if the check fails.
            state.machine.clone_from(&previous);
            check_machine(machine)
        } else {
            let reason = format!("it is on layer {layer}, and a member has only layer 0");
            Err(backend::machine_table(machine).unfit_for_crowds(None, reason))
        };
        match result {
            Ok(()) => state.machine = Some(machine.clone()),
            Err(error) => events.fail(entity, CharacterError::Machine(error)),
        }
    }
}

fn give_machine(crowd: &mut Crowd, state: &mut CrowdState) {
    if crowd.members.machine() != state.machine.as_ref() {
        state.directory.mark_outdated();
        let must_resend_members = crowd.members.set_machine(state.machine.as_ref());
        if must_resend_members {
            reset_gpu_state(crowd, state);
        }
    }
    let is_settled = state.loaded.is_settled_for(&crowd.file, &crowd.libraries);
    if state.machine.is_none() && is_settled {
        crowd.members.refuse_parameters();
    }
}

/// Every file that any variant wears. All members have one skeleton, with the bones of them all.
fn whole_outfit(crowd: &Crowd) -> Outfit {
    let mut outfit = Outfit::default();
    for variant in &crowd.variants {
        for file in variant.outfit().files() {
            outfit.wear(file.clone());
        }
    }
    outfit
}

/// For a crowd that is new, has been replaced by the game, or has been lost by the GPU.
fn reset_gpu_state(crowd: &mut Crowd, state: &mut CrowdState) {
    crowd.members.mark_all_unsent();
    crowd.has_new_variants = true;
    state.epoch = Some(crowd.members.requests.begin_epoch());
    state.directory.mark_outdated();
    state.is_on_gpu = false;
    state.off_gpu = None;
}

fn bind(crowd: &mut Crowd, model: &Arc<Model>) {
    crowd.members.bind(model);

    // A playback knows what can be wrong with the settings of root motion.
    let Some(settings) = crowd.members.root_motion.clone() else {
        return;
    };
    let mut playback = Playback::default();
    playback.bind(model);
    playback.set_root_motion(settings);
    for notice in playback.drain_notices() {
        if let Notice::Refused(error) = notice {
            crowd.members.refuse(error);
        }
    }
}
