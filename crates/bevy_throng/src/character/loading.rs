//! Gives each character its model once its files have loaded, and again when they change.
//!
//! A character needs its own file, and the clips of each library baked for its skeleton. It waits
//! until all of them have loaded or failed, and its [`LoadedModel`] then changes in one step.

use std::sync::Arc;

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::utils::Parallel;
use throng_core::Model;
use throng_gpu::Stage;

use super::animator::{Animator, Library};
use super::changes::{ChangedCharacters, Changes};
use super::component::Character;
use super::error::CharacterError;
use super::events::{CharacterEvents, CharacterReady};
use super::files::{CharacterFiles, LoadStatus};
use super::loaded_model::LoadedModel;
use crate::asset::{BakeStatus, BakedClips, CharacterAsset, CharacterData, ClipSets};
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

pub(super) fn load_characters(
    mut characters: Characters,
    mut finder: OutdatedFinder,
    mut loader: ModelLoader,
    timeline: Res<Timeline>,
) {
    let _span = timeline.span(Stage::Advance);
    loader.clip_sets.prune();
    for entity in finder.find_outdated(&characters) {
        let Ok((_, character, animator, loaded)) = characters.get_mut(entity) else {
            continue;
        };
        let progress = loader.update(entity, &character.0, animator.libraries(), loaded);
        if progress == Progress::Waiting {
            finder.changed_characters.mark(entity);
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
    /// Returns the characters whose model may be out of date, and fills [`PendingAnimators`].
    fn find_outdated(&mut self, characters: &Characters) -> Vec<Entity> {
        self.collect_candidates(characters);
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

        let candidates = &*self.candidates;
        let examine =
            |(entity, character, animator, loaded): (_, Ref<Character>, Ref<Animator>, _)| {
                let is_outdated = needs_loading(&character, &animator, loaded, &new_files);
                if is_outdated || has_pending_work(&animator, loaded) {
                    candidates.borrow_local_mut().push(Candidate {
                        entity,
                        is_outdated,
                    });
                }
            };
        match self.changed_characters.latest() {
            Changes::Few(changed) if new_files.is_empty() => {
                characters.iter_many(changed).for_each(examine);
            }
            // Any character may be using a new file.
            _ => characters
                .par_iter()
                .batching_strategy(large_batches())
                .for_each(examine),
        }
    }
}

/// The files that have been loaded or reloaded since the last frame.
pub(crate) fn read_new_files(
    events: &mut MessageReader<AssetEvent<CharacterAsset>>,
) -> Vec<AssetId<CharacterAsset>> {
    let mut new_files = Vec::new();
    for event in events.read() {
        if let AssetEvent::Added { id } | AssetEvent::Modified { id } = event {
            new_files.push(*id);
        }
    }
    new_files
}

/// Whether `file` is a character's own, or one of its libraries.
#[inline]
pub(crate) fn uses_file(
    own: &Handle<CharacterAsset>,
    libraries: &[Library],
    file: AssetId<CharacterAsset>,
) -> bool {
    own.id() == file || libraries.iter().any(|library| library.file.id() == file)
}

#[inline]
fn needs_loading(
    character: &Character,
    animator: &Animator,
    loaded: &LoadedModel,
    new_files: &[AssetId<CharacterAsset>],
) -> bool {
    let uses = |&file| uses_file(&character.0, animator.libraries(), file);
    loaded.may_be_stale
        || !loaded.is_complete_for(&character.0, animator)
        || new_files.iter().any(uses)
}

#[inline]
fn has_pending_work(animator: &Animator, loaded: &LoadedModel) -> bool {
    animator.has_notices()
        || animator.root_motion().is_some()
        || loaded.model_to_bind(animator).is_some()
}

/// Puts a character's model together from its files.
#[derive(SystemParam)]
pub(crate) struct ModelLoader<'w, 's> {
    files: CharacterFiles<'w>,
    clip_sets: ResMut<'w, ClipSets>,
    pub(crate) events: CharacterEvents<'w, 's>,
}

#[derive(PartialEq)]
pub(crate) enum Progress {
    Waiting,
    Done,
}

/// What a character's files came to, once none is still on its way.
#[derive(Default)]
struct ResolvedModel {
    /// `None` if the character's own file has failed, and then so is `model`.
    data: Option<Arc<CharacterData>>,
    model: Option<Arc<Model>>,
    /// Why some clip libraries were left out of `model`.
    library_errors: Vec<CharacterError>,
}

impl ModelLoader<'_, '_> {
    /// Brings `loaded` up to date, if all that the character asks for has loaded or failed.
    pub(crate) fn update(
        &mut self,
        entity: Entity,
        file: &Handle<CharacterAsset>,
        libraries: &[Library],
        mut loaded: Mut<LoadedModel>,
    ) -> Progress {
        // A character that asks for another file stops showing the old one at once.
        if loaded.file != Some(file.id()) {
            *loaded = LoadedModel {
                file: Some(file.id()),
                ..default()
            };
        }

        let resolved = match self.files.status(file) {
            LoadStatus::Waiting => None,
            LoadStatus::Loaded(data) => self.resolve(data, libraries),
            LoadStatus::Failed(error) => {
                self.events.fail(entity, error);
                Some(ResolvedModel::default())
            }
        };
        // A reload is announced only once, so a character that waits after one must remember it.
        loaded.bypass_change_detection().may_be_stale = resolved.is_none();
        let Some(resolved) = resolved else {
            return Progress::Waiting;
        };

        // An asset's event comes a frame after the asset, so the character may have it already.
        let new_model = resolved.model.as_ref().map(Arc::as_ptr);
        let old_model = loaded.model.as_ref().map(Arc::as_ptr);
        if new_model == old_model && loaded.has_dealt_with(file, libraries) {
            return Progress::Done;
        }

        for error in resolved.library_errors {
            self.events.fail(entity, error);
        }
        loaded.is_ready_event_due = resolved.data.is_some();
        loaded.data = resolved.data;
        loaded.model = resolved.model;
        loaded.libraries = Some(libraries.to_vec());
        Progress::Done
    }

    /// The model of `data` with the clips of `libraries`. `None` while one is loading or being baked.
    fn resolve(
        &mut self,
        data: Arc<CharacterData>,
        libraries: &[Library],
    ) -> Option<ResolvedModel> {
        // Every library is asked for before any is waited for, so that they bake side by side.
        let mut sets = Vec::new();
        let mut library_errors = Vec::new();
        let mut is_waiting = false;
        for library in libraries {
            match self.library_status(&data, library) {
                LoadStatus::Waiting => is_waiting = true,
                LoadStatus::Loaded(set) => sets.push(set),
                LoadStatus::Failed(error) => library_errors.push(error),
            }
        }
        if is_waiting {
            return None;
        }

        let model = self.clip_sets.model_with(&data, &sets, &self.events.log);
        Some(ResolvedModel {
            data: Some(data),
            model: Some(model),
            library_errors,
        })
    }

    /// The clips of `library`, baked for the skeleton of `borrower`.
    fn library_status(
        &mut self,
        borrower: &Arc<CharacterData>,
        library: &Library,
    ) -> LoadStatus<BakedClips> {
        let source = match self.files.status(&library.file) {
            LoadStatus::Waiting => return LoadStatus::Waiting,
            LoadStatus::Loaded(source) => source,
            LoadStatus::Failed(error) => return LoadStatus::Failed(error),
        };
        let cause = match self.clip_sets.bake(borrower, &source, library.lengths.0) {
            BakeStatus::Baking => return LoadStatus::Waiting,
            BakeStatus::Baked(set) => return LoadStatus::Loaded(set),
            BakeStatus::NoCommonBones => None,
            BakeStatus::Failed(error) => Some(error),
        };
        LoadStatus::Failed(CharacterError::Clips {
            file: borrower.model.name().into(),
            clips: source.model.name().into(),
            cause,
        })
    }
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
