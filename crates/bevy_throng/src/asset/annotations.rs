//! The events, windows, curves and sync markers that a game has put on its files' clips.
//!
//! They are kept apart from the files, so that they can be given before a file has loaded, and
//! outlast its reloads. Characters with the same model and the same annotations share the result.

use std::ops::Range;
use std::sync::{Arc, Weak};

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use throng_core::backend::{self, AnnotatedFile};
use throng_core::{AnimationError, ClipAnnotations, Model};

use super::character_asset::CharacterAsset;
use crate::weak_key::WeakKey;

/// The [`ClipAnnotations`] of each file. They apply to everyone who plays its clips, as their own or
/// as a library, and to the clips that are cut or mirrored from those.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_throng::prelude::*;
/// fn annotate(mut files: ResMut<AnnotatedFiles>, assets: Res<AssetServer>) {
///     let annotations = ClipAnnotations::default().event("Walk", 0.25, "footstep");
///     files.insert(assets.load("squire.glb"), annotations);
/// }
/// ```
#[derive(Resource, Debug, Default)]
pub struct AnnotatedFiles {
    /// The handles keep the files loaded, so that their ids stay the same.
    files: HashMap<Handle<CharacterAsset>, Arc<ClipAnnotations>>,
    /// The files whose characters have yet to hear of a change.
    changed: Vec<AssetId<CharacterAsset>>,
}

impl AnnotatedFiles {
    /// Gives a file's clips these annotations, in place of any others. That keeps the file loaded.
    pub fn insert(&mut self, file: Handle<CharacterAsset>, annotations: ClipAnnotations) {
        if self.get(&file) != Some(&annotations) {
            self.changed.push(file.id());
            self.files.insert(file, Arc::new(annotations));
        }
    }

    /// Takes a file's annotations away.
    pub fn remove(&mut self, file: &Handle<CharacterAsset>) {
        if self.files.remove(file).is_some() {
            self.changed.push(file.id());
        }
    }

    /// The annotations of a file.
    pub fn get(&self, file: &Handle<CharacterAsset>) -> Option<&ClipAnnotations> {
        self.files.get(file).map(AsRef::as_ref)
    }
}

/// Has characters treat a file with new annotations as one that has been reloaded.
pub(super) fn announce_changes(
    mut files: ResMut<AnnotatedFiles>,
    mut events: MessageWriter<AssetEvent<CharacterAsset>>,
) {
    let changed = files.bypass_change_detection().changed.drain(..);
    events.write_batch(changed.map(|id| AssetEvent::Modified { id }));
}

/// One of the files that a model has its clips from.
pub(crate) struct ClipSource<'a> {
    pub(crate) handle: &'a Handle<CharacterAsset>,
    pub(crate) file: Arc<Model>,
    /// Where they are in the model.
    pub(crate) clips: Range<usize>,
}

/// Every model that has been annotated, for as long as anyone plays it.
#[derive(Resource, Default)]
pub(crate) struct AnnotatedModels(HashMap<ModelKey, AnnotatedModel>);

#[derive(PartialEq, Eq, Hash)]
struct ModelKey {
    plain: WeakKey<Model>,
    /// Each with the first clip that it is for.
    annotations: Vec<(WeakKey<ClipAnnotations>, usize)>,
}

struct AnnotatedModel {
    /// This keeps the key alive, so that the next character finds it.
    _plain: Arc<Model>,
    annotated: Weak<Model>,
    errors: Vec<AnimationError>,
}

impl AnnotatedModels {
    /// `plain` with the annotations of its sources, and what is wrong with those that are left out.
    pub(crate) fn get(
        &mut self,
        plain: Arc<Model>,
        sources: &[ClipSource],
        files: &AnnotatedFiles,
    ) -> (Arc<Model>, Vec<AnimationError>) {
        let mut annotations = Vec::new();
        let mut annotated_files = Vec::new();
        for source in sources {
            if let Some(of_file) = files.files.get(source.handle) {
                annotations.push((WeakKey::new(of_file), source.clips.start));
                annotated_files.push(AnnotatedFile {
                    file: &source.file,
                    annotations: of_file,
                    clips: source.clips.clone(),
                });
            }
        }
        if annotations.is_empty() {
            return (plain, Vec::new());
        }

        let key = ModelKey {
            plain: WeakKey::new(&plain),
            annotations,
        };
        if let Some(known) = self.0.get(&key)
            && let Some(model) = known.annotated.upgrade()
        {
            return (model, known.errors.clone());
        }
        let mut errors = Vec::new();
        let model = Arc::new(backend::annotate(&plain, &annotated_files, &mut errors));
        let entry = AnnotatedModel {
            _plain: plain,
            annotated: Arc::downgrade(&model),
            errors: errors.clone(),
        };
        self.0.insert(key, entry);
        (model, errors)
    }

    pub(crate) fn prune(&mut self) {
        self.0.retain(|_, model| model.annotated.strong_count() > 0);
    }
}
