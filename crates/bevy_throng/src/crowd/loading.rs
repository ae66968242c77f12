//! Gives each crowd its model, and keeps its time from then on.

use std::sync::Arc;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use throng_core::{Model, Notice, Playback};

use super::component::Crowd;
use super::state::CrowdState;
use crate::asset::CharacterAsset;
use crate::character::{
    CharacterReady, ModelLoader, ModelRequest, Outfit, read_new_files, uses_file,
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
    mut crowds: Query<(Entity, &mut Crowd, &mut CrowdState), Allow<Disabled>>,
    with_overrides: Query<Entity, (With<Crowd>, HasOverrides)>,
    mut loader: ModelLoader,
    mut file_events: MessageReader<AssetEvent<CharacterAsset>>,
) {
    let new_files = read_new_files(&mut file_events);
    for (entity, mut crowd, mut state) in &mut crowds {
        let crowd = crowd.bypass_change_detection();
        if state.epoch.is_none() || state.epoch != crowd.members.requests.epoch() {
            reset_gpu_state(crowd, &mut state);
        }

        let uses = |&file| uses_file(&crowd.file, &crowd.libraries, &state.loaded, file);
        let is_settled = state.loaded.is_settled_for(&crowd.file, &crowd.libraries);
        if new_files.iter().any(uses) || crowd.has_new_variants || !is_settled {
            let request = ModelRequest {
                file: &crowd.file,
                libraries: &crowd.libraries,
                outfit: &whole_outfit(crowd),
            };
            let loaded = state.reborrow().map_unchanged(|state| &mut state.loaded);
            loader.update(entity, request, loaded);
        }
        state.has_new_variants |= std::mem::take(&mut crowd.has_new_variants);
        if let Some(model) = &state.loaded.model
            && crowd
                .members
                .model()
                .is_none_or(|bound| !Arc::ptr_eq(bound, model))
        {
            bind(crowd, model);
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
