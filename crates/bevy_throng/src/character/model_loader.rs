//! Puts a character's model together from its files.
//!
//! A character needs its own file, its garments fitted to that, the clips of each library baked
//! for its skeleton, and its state machines. It waits until all of them have loaded or failed, and
//! its [`LoadedModel`] then changes in one step.

use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use throng_core::{AnimationError, BuildError, Model};

use super::error::CharacterError;
use super::events::CharacterEvents;
use super::files::{CharacterFiles, LoadStatus};
use super::library::Library;
use super::loaded_model::LoadedModel;
use super::machines::{FoundMachines, MachineFiles, StateMachines};
use super::outfit::Outfit;
use crate::asset::{
    AnnotatedFiles, AnnotatedModels, BakeStatus, BakedClips, CharacterAsset, CharacterData,
    ClipSets, ClipSource, Garments, WornGarment,
};

#[derive(SystemParam)]
pub(crate) struct ModelLoader<'w, 's> {
    files: CharacterFiles<'w>,
    machine_files: MachineFiles<'w>,
    clip_sets: ResMut<'w, ClipSets>,
    annotated_files: Res<'w, AnnotatedFiles>,
    annotated_models: ResMut<'w, AnnotatedModels>,
    garments: ResMut<'w, Garments>,
    pub(crate) events: CharacterEvents<'w, 's>,
}

/// The files that a character or a crowd asks for.
#[derive(Clone, Copy)]
pub(crate) struct ModelRequest<'a> {
    pub(crate) file: &'a Handle<CharacterAsset>,
    pub(crate) libraries: &'a [Library],
    pub(crate) outfit: &'a Outfit,
    pub(crate) machines: &'a StateMachines,
}

#[derive(PartialEq)]
pub(crate) enum Progress {
    Waiting,
    Done,
}

/// What a character's files came to, once none is still on its way. Its fields are those of
/// [`LoadedModel`], and are empty if the character's own file has failed.
#[derive(Default)]
struct ResolvedModel {
    body: Option<Arc<CharacterData>>,
    data: Option<Arc<CharacterData>>,
    model: Option<Arc<Model>>,
    garments: Vec<WornGarment>,
    /// The file of each clip library that is in `model`.
    library_files: Vec<Arc<CharacterData>>,
    /// Why some clip libraries were left out of `model`.
    library_errors: Vec<CharacterError>,
    /// Why some files of the outfit were left out of `garments`.
    garment_errors: Vec<CharacterError>,
    /// Why some annotations were left out of `model`.
    annotation_errors: Vec<AnimationError>,
    machines: FoundMachines,
}

impl ModelLoader<'_, '_> {
    /// Frees what no character uses any more. It is called once on each frame.
    pub(super) fn begin_frame(&mut self) {
        self.garments.begin_frame();
        self.annotated_models.prune();
        self.clip_sets.prune();
    }

    /// Brings `loaded` up to date, if all that the character asks for has loaded or failed.
    pub(crate) fn update(
        &mut self,
        entity: Entity,
        request: ModelRequest,
        mut loaded: Mut<LoadedModel>,
    ) -> Progress {
        // A character that asks for another file stops showing the old one at once.
        if loaded.file != Some(request.file.id()) {
            *loaded = LoadedModel {
                file: Some(request.file.id()),
                machines: std::mem::take(&mut loaded.machines),
                ..default()
            };
        }

        let resolved = match self.files.status(request.file) {
            LoadStatus::Waiting => None,
            LoadStatus::Loaded(body) => self.resolve(body, request),
            LoadStatus::Failed(error) => {
                self.events.fail(entity, error);
                Some(ResolvedModel::default())
            }
        };
        // A reload is announced only once, so a character that waits after one must remember it.
        let state = loaded.bypass_change_detection();
        state.may_be_stale = resolved.is_none();
        let Some(resolved) = resolved else {
            return Progress::Waiting;
        };
        state.is_request_pending = false;
        if let Some(model) = &resolved.model {
            state
                .machines
                .update(resolved.machines, model, entity, &mut self.events);
        }

        // An asset's event comes a frame after the asset, so the character may have it already.
        let has_new_files = !loaded.has_dealt_with(request.file, request.libraries)
            || !are_same(resolved.body.as_slice(), loaded.body.as_slice())
            || !are_same(&resolved.library_files, &loaded.library_files);
        let has_new_outfit =
            resolved.garments != loaded.garments || loaded.outfit != *request.outfit;
        let has_new_model = !are_same(resolved.model.as_slice(), loaded.model.as_slice());
        if !has_new_files && !has_new_outfit && !has_new_model {
            return Progress::Done;
        }

        if has_new_files {
            for error in resolved.library_errors {
                self.events.fail(entity, error);
            }
            loaded.is_ready_event_due = resolved.body.is_some();
        }
        for error in resolved.garment_errors {
            self.events.fail(entity, error);
        }
        for error in resolved.annotation_errors {
            self.events.refuse(entity, error);
        }
        loaded.body = resolved.body;
        loaded.data = resolved.data;
        loaded.model = resolved.model;
        loaded.garments = resolved.garments;
        loaded.outfit.clone_from(request.outfit);
        loaded.library_files = resolved.library_files;
        loaded.libraries = Some(request.libraries.to_vec());
        Progress::Done
    }

    /// `None` while a file is loading, or something is being made of one.
    fn resolve(
        &mut self,
        body: Arc<CharacterData>,
        request: ModelRequest,
    ) -> Option<ResolvedModel> {
        let mut resolved = ResolvedModel::default();
        let data = self.dress(&body, request.outfit, &mut resolved)?;

        // Every library is asked for before any is waited for, so that they bake side by side.
        let mut sets = Vec::new();
        let mut clip_count = body.model.clips().len();
        let mut sources = vec![ClipSource {
            handle: request.file,
            file: body.model.clone(),
            clips: 0..clip_count,
        }];
        let mut is_waiting = false;
        for library in request.libraries {
            match self.library_status(&body, &data, &resolved.garments, library) {
                LoadStatus::Waiting => is_waiting = true,
                LoadStatus::Loaded((file, set)) => {
                    sources.push(ClipSource {
                        handle: &library.file,
                        file: file.model.clone(),
                        clips: clip_count..clip_count + set.clip_count(),
                    });
                    clip_count += set.clip_count();
                    resolved.library_files.push(file);
                    sets.push(set);
                }
                LoadStatus::Failed(error) => resolved.library_errors.push(error),
            }
        }
        if is_waiting {
            return None;
        }

        resolved.machines = self.machine_files.find(request.machines)?;
        let plain = self.clip_sets.model_with(&data, &sets, &self.events.log);
        let (model, errors) = self
            .annotated_models
            .get(plain, &sources, &self.annotated_files);
        resolved.model = Some(model);
        resolved.annotation_errors = errors;
        resolved.data = Some(data);
        resolved.body = Some(body);
        Some(resolved)
    }

    /// Adds the outfit's garments to `resolved`, and returns the body as it is with them on. `None`
    /// if it must be asked again on a later frame.
    fn dress(
        &mut self,
        body: &Arc<CharacterData>,
        outfit: &Outfit,
        resolved: &mut ResolvedModel,
    ) -> Option<Arc<CharacterData>> {
        let refusal = |parts: &str, cause: BuildError| CharacterError::Outfit {
            file: body.model.name().into(),
            parts: parts.into(),
            cause,
        };
        for handle in outfit.files() {
            let fitted = match self.files.status(handle) {
                LoadStatus::Waiting => return None,
                LoadStatus::Failed(error) => Err(error),
                LoadStatus::Loaded(file) => {
                    let fit = self.garments.fit(body, &file);
                    fit.map_err(|cause| refusal(file.model.name(), cause))
                }
            };
            match fitted {
                Ok(garment) => resolved.garments.push(WornGarment {
                    file: handle.id(),
                    garment,
                    shift: default(),
                }),
                Err(error) => resolved.garment_errors.push(error),
            }
        }

        match self.garments.dress(body, &mut resolved.garments)? {
            Ok(data) => Some(data),
            Err(cause) => {
                resolved.garment_errors.push(refusal("its outfit", cause));
                resolved.garments.clear();
                Some(body.clone())
            }
        }
    }

    /// The file of `library`, and its clips baked for the character. `dressed` is `body` in `garments`.
    fn library_status(
        &mut self,
        body: &Arc<CharacterData>,
        dressed: &Arc<CharacterData>,
        garments: &[WornGarment],
        library: &Library,
    ) -> LoadStatus<(Arc<CharacterData>, BakedClips)> {
        let source = match self.files.status(&library.file) {
            LoadStatus::Waiting => return LoadStatus::Waiting,
            LoadStatus::Loaded(source) => source,
            LoadStatus::Failed(error) => return LoadStatus::Failed(error),
        };
        // One bake serves every outfit, unless the clips may move bones that the outfit brings.
        let options = library.options();
        let moves_garment =
            |worn: &WornGarment| worn.garment.may_be_moved_by(source.model.rig(), &options);
        let borrower = if garments.iter().any(moves_garment) {
            dressed
        } else {
            body
        };

        let cause = match self.clip_sets.bake(borrower, &source, options) {
            BakeStatus::Baking => return LoadStatus::Waiting,
            BakeStatus::Baked(set) => return LoadStatus::Loaded((source, set)),
            BakeStatus::OtherSkeleton => None,
            BakeStatus::Failed(error) => Some(error),
        };
        LoadStatus::Failed(CharacterError::Clips {
            file: body.model.name().into(),
            clips: source.model.name().into(),
            cause,
        })
    }
}

fn are_same<T>(first: &[Arc<T>], second: &[Arc<T>]) -> bool {
    first
        .iter()
        .map(Arc::as_ptr)
        .eq(second.iter().map(Arc::as_ptr))
}
