//! Gives each character its model once its files have loaded, and again when they change.
//!
//! This finds the characters that need it, and `model_loader` does the work for each.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::schedule::ScheduleConfigs;
use bevy::ecs::system::{ScheduleSystem, SystemParam};
use bevy::prelude::*;
use bevy::utils::Parallel;
use throng_gpu::Stage;

use super::animator::Animator;
use super::changes::{ChangedCharacters, Changes};
use super::component::Character;
use super::events::CharacterReady;
use super::library::Library;
use super::loaded_model::LoadedModel;
use super::machines::StateMachines;
use super::model_loader::{ModelLoader, ModelRequest, Progress};
use super::outfit::Outfit;
use crate::asset::{CharacterAsset, MachineAsset};
use crate::schedule::large_batches;
use crate::timing::Timeline;

/// Characters whose animator may have a model to bind, or events or root motion to deliver.
///
/// Loading looks at every changed character anyway, so it makes this list for the `playback`
/// folder, which saves a second pass.
#[derive(Resource, Default)]
pub(crate) struct PendingAnimators(pub(crate) Vec<Entity>);

type Characters<'w, 's> = Query<
    'w,
    's,
    (
        Entity,
        Ref<'static, Character>,
        Ref<'static, Animator>,
        &'static mut LoadedModel,
    ),
>;

/// Has loading look at each character whose outfit or machines have changed, reloaded or gone.
pub(super) fn mark_changed_requests(
    changed: Query<Entity, Or<(Changed<Outfit>, Changed<StateMachines>)>>,
    with_machines: Query<(Entity, &StateMachines)>,
    mut removed_outfits: RemovedComponents<Outfit>,
    mut removed_machines: RemovedComponents<StateMachines>,
    mut machine_events: MessageReader<AssetEvent<MachineAsset>>,
    mut characters: Query<&mut LoadedModel>,
    changed_characters: Res<ChangedCharacters>,
) {
    let mut entities: Vec<Entity> = changed.iter().collect();
    entities.extend(removed_outfits.read().chain(removed_machines.read()));
    let reloaded = read_new_files(&mut machine_events);
    if !reloaded.is_empty() {
        let users = with_machines
            .iter()
            .filter(|(_, machines)| machines.has_any(&reloaded));
        entities.extend(users.map(|(entity, _)| entity));
    }
    for entity in entities {
        if let Ok(mut loaded) = characters.get_mut(entity) {
            loaded.bypass_change_detection().is_request_pending = true;
            changed_characters.mark(entity);
        }
    }
}

pub(super) fn load_characters(mut loading: CharacterLoading, timeline: Res<Timeline>) {
    let _span = timeline.span(Stage::Advance);
    loading.loader.begin_frame();
    loading.finder.collect_candidates(&loading.characters);
    loading.load_candidates();
}

/// The systems that load what the game has asked for in a fixed tick. Without them, the tick on which
/// a character starts would depend on the frame rate.
pub(crate) fn load_in_tick() -> ScheduleConfigs<ScheduleSystem> {
    let load = |mut loading: CharacterLoading| {
        loading
            .finder
            .collect_candidates_of_tick(&loading.characters);
        loading.load_candidates();
    };
    (mark_changed_requests, load).chain()
}

#[derive(SystemParam)]
pub(super) struct CharacterLoading<'w, 's> {
    characters: Characters<'w, 's>,
    requests: Query<'w, 's, (Option<&'static Outfit>, Option<&'static StateMachines>)>,
    finder: OutdatedFinder<'w, 's>,
    loader: ModelLoader<'w, 's>,
}

impl CharacterLoading<'_, '_> {
    fn load_candidates(&mut self) {
        for entity in self.finder.take_outdated() {
            let Ok((_, character, animator, loaded)) = self.characters.get_mut(entity) else {
                continue;
            };
            let (outfit, machines) = self.requests.get(entity).unwrap_or_default();
            let request = ModelRequest {
                file: &character.0,
                libraries: animator.libraries(),
                outfit: outfit.unwrap_or(Outfit::NONE),
                machines: machines.unwrap_or(StateMachines::NONE),
            };
            if self.loader.update(entity, request, loaded) == Progress::Waiting {
                self.finder.changed_characters.mark(entity);
            }
        }
    }
}

/// Finds the characters that loading has work for.
#[derive(SystemParam)]
pub(super) struct OutdatedFinder<'w, 's> {
    changed_characters: ResMut<'w, ChangedCharacters>,
    asset_events: MessageReader<'w, 's, AssetEvent<CharacterAsset>>,
    pending_animators: ResMut<'w, PendingAnimators>,
    candidates: Local<'s, Parallel<Vec<Candidate>>>,
}

/// A character that belongs in [`PendingAnimators`].
pub(super) struct Candidate {
    entity: Entity,
    /// Its model may no longer be what it asks for.
    is_outdated: bool,
}

impl OutdatedFinder<'_, '_> {
    /// Returns the candidates whose model may be out of date, and fills [`PendingAnimators`].
    fn take_outdated(&mut self) -> Vec<Entity> {
        let mut outdated = Vec::new();
        for candidate in self.candidates.drain() {
            self.pending_animators.0.push(candidate.entity);
            if candidate.is_outdated {
                outdated.push(candidate.entity);
            }
        }
        outdated
    }

    /// Looks at the characters that have changed, or at all of them if that is quicker or needed.
    fn collect_candidates(&mut self, characters: &Characters) {
        let new_files = read_new_files(&mut self.asset_events);
        self.changed_characters.update(&characters.as_readonly());

        let examine = |character| examine(character, &new_files, &self.candidates);
        match self.changed_characters.latest() {
            Changes::Few(changed) if new_files.is_empty() => {
                for character in characters.iter_many(changed) {
                    examine(character);
                }
            }
            // Very many have changed, or there is a new file, which any character may be using.
            _ => characters
                .par_iter()
                .batching_strategy(large_batches())
                .for_each(examine),
        }
    }

    /// Looks at the characters that the game has changed, and leaves all else to the frame.
    fn collect_candidates_of_tick(&self, characters: &Characters) {
        let everyone = characters.par_iter().batching_strategy(large_batches());
        everyone.for_each(|(entity, character, animator, loaded)| {
            let is_changed = character.is_changed()
                || self.changed_characters.is_changed_by_game(&animator)
                || loaded.is_request_pending;
            if is_changed {
                examine((entity, character, animator, loaded), &[], &self.candidates);
            }
        });
    }
}

/// Adds a character to `candidates`, if it is one.
#[inline]
fn examine(
    (entity, character, animator, loaded): (Entity, Ref<Character>, Ref<Animator>, &LoadedModel),
    new_files: &[AssetId<CharacterAsset>],
    candidates: &Parallel<Vec<Candidate>>,
) {
    let is_outdated = needs_loading(&character, &animator, loaded, new_files);
    if is_outdated || has_pending_work(&animator, loaded) {
        let candidate = Candidate {
            entity,
            is_outdated,
        };
        candidates.borrow_local_mut().push(candidate);
    }
}

/// The files that have been loaded or reloaded since the last frame.
pub(crate) fn read_new_files<A: Asset>(
    events: &mut MessageReader<AssetEvent<A>>,
) -> Vec<AssetId<A>> {
    let mut new_files = Vec::new();
    for event in events.read() {
        if let AssetEvent::Added { id } | AssetEvent::Modified { id } = event {
            new_files.push(*id);
        }
    }
    new_files
}

/// Whether `file` is a character's own, one of its libraries, or in the outfit that it shows.
#[inline]
pub(crate) fn uses_file(
    own: &Handle<CharacterAsset>,
    libraries: &[Library],
    loaded: &LoadedModel,
    file: AssetId<CharacterAsset>,
) -> bool {
    let library_files = libraries.iter().map(|library| &library.file);
    let mut other_files = library_files.chain(loaded.outfit.files());
    own.id() == file || other_files.any(|other| other.id() == file)
}

#[inline]
fn needs_loading(
    character: &Character,
    animator: &Animator,
    loaded: &LoadedModel,
    new_files: &[AssetId<CharacterAsset>],
) -> bool {
    let uses = |&file| uses_file(&character.0, animator.libraries(), loaded, file);
    loaded.may_be_stale
        || !loaded.is_complete_for(&character.0, animator)
        || new_files.iter().any(uses)
}

#[inline]
fn has_pending_work(animator: &Animator, loaded: &LoadedModel) -> bool {
    animator.has_notices() || animator.root_motion().is_some() || loaded.is_missing_from(animator)
}

pub(super) fn trigger_ready(
    mut characters: Query<(Entity, &mut LoadedModel), Changed<LoadedModel>>,
    mut commands: Commands,
) {
    for (entity, mut loaded) in &mut characters {
        if loaded.bypass_change_detection().take_ready_event() {
            commands.trigger(CharacterReady { entity });
        }
    }
}

/// No system has seen what changed while a character was disabled, so when it is enabled again, all
/// of it counts as changed.
pub(super) fn revisit_when_enabled(
    enabled: On<Remove, Disabled>,
    mut characters: Query<(&mut LoadedModel, &mut Transform, &mut Visibility), Allow<Disabled>>,
    changed_characters: Res<ChangedCharacters>,
) {
    let Ok((mut loaded, mut transform, mut visibility)) = characters.get_mut(enabled.entity) else {
        return;
    };
    loaded.may_be_stale = true;
    // This has its mesh entities spawned again.
    loaded.set_changed();
    transform.set_changed();
    visibility.set_changed();
    changed_characters.mark(enabled.entity);
}
