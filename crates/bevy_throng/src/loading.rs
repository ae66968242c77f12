//! Gives each character its model once its files have loaded, and again when they change.

use std::sync::{Arc, Weak};

use bevy::asset::LoadState;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::utils::Parallel;
use throng_core::{BoneLengths, Model};
use throng_gpu::Stage;

use crate::advance::{Unsettled, needs_settling};
use crate::animator::{Animator, Library};
use crate::asset::{Body, CharacterAsset, GltfCharacters, MetaProbes};
use crate::character::Character;
use crate::error::{CharacterError, Log};
use crate::events::Herald;
use crate::profile::Timeline;
use crate::touched::Touched;

/// The assets that a character is showing.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Loaded {
    pub(crate) body: Option<Arc<Body>>,
    /// The body's model, with any borrowed clips.
    pub(crate) model: Option<Arc<Model>>,
    /// Set until `CharacterReady` has been triggered.
    pub(crate) is_news: bool,
    /// Its files may have changed without its hearing of it.
    pub(crate) may_be_stale: bool,
    /// What was asked for, once all of it has loaded or failed.
    answered: Option<(AssetId<CharacterAsset>, Vec<Library>)>,
    file: Option<AssetId<CharacterAsset>>,
}

impl Loaded {
    /// Whether nothing that the character asks for is still on its way.
    #[inline]
    pub(crate) fn answers(&self, character: &Character, animator: &Animator) -> bool {
        self.answered.as_ref().is_some_and(|(file, libraries)| {
            *file == character.0.id() && libraries == animator.libraries()
        })
    }
}

pub(crate) enum Arrival {
    Waiting,
    Failed(CharacterError),
    Loaded(Arc<Body>),
}

#[derive(SystemParam)]
pub(crate) struct Files<'w> {
    assets: Res<'w, Assets<CharacterAsset>>,
    pub(crate) server: Res<'w, AssetServer>,
    probes: ResMut<'w, MetaProbes>,
    converted: Res<'w, GltfCharacters>,
}

impl Files<'_> {
    pub(crate) fn arrival(&mut self, handle: &Handle<CharacterAsset>) -> Arrival {
        if let Some(asset) = self.assets.get(handle) {
            return Arrival::Loaded(asset.0.clone());
        }
        let file = || {
            handle
                .path()
                .or(self.converted.path(handle.id()))
                .map_or_else(|| handle.id().to_string(), ToString::to_string)
        };
        match self.server.load_state(handle) {
            _ if handle.path().is_some_and(|path| path.label().is_some()) => {
                Arrival::Failed(CharacterError::Labelled { file: file() })
            }
            LoadState::Failed(cause) => Arrival::Failed(CharacterError::Load {
                file: file(),
                cause,
            }),
            LoadState::Loading if self.probes.is_stuck(&self.server, handle) => {
                Arrival::Failed(CharacterError::OtherLoader { file: file() })
            }
            _ if handle.id() == AssetId::default() => Arrival::Failed(CharacterError::NoFile),
            _ => Arrival::Waiting,
        }
    }
}

/// Models with borrowed clips, kept for as long as some character uses them.
#[derive(Default)]
pub(crate) struct Borrowed(
    Vec<(
        Weak<Model>,
        Weak<Model>,
        BoneLengths,
        Result<Weak<Model>, CharacterError>,
    )>,
);

impl Borrowed {
    fn get(
        &mut self,
        own: &Arc<Model>,
        from: &Arc<Model>,
        lengths: BoneLengths,
        error_bound: f32,
        log: &Log,
    ) -> Result<Arc<Model>, CharacterError> {
        self.0.retain(|(own, from, _, made)| {
            own.strong_count() > 0
                && from.strong_count() > 0
                && !made.as_ref().is_ok_and(|made| made.strong_count() == 0)
        });
        let known = self.0.iter().find(|known| {
            (known.0.as_ptr(), known.1.as_ptr(), known.2)
                == (Arc::as_ptr(own), Arc::as_ptr(from), lengths)
        });
        if let Some(made) = known.and_then(|known| {
            known
                .3
                .as_ref()
                .map(Weak::upgrade)
                .map_err(Clone::clone)
                .transpose()
        }) {
            return made;
        }
        let unusable = |cause| CharacterError::Clips {
            file: own.name().into(),
            clips: from.name().into(),
            cause,
        };
        let made = own
            .with_clips_from(from, lengths, error_bound)
            .map_err(|error| unusable(Some(error)))
            .and_then(|borrowed| {
                if borrowed.matched == 0 {
                    return Err(unusable(None));
                }
                for (bones, has, lacks) in [
                    (&borrowed.missing_bones, from, own),
                    (&borrowed.undriven_bones, own, from),
                ] {
                    if !bones.is_empty() {
                        log.warn(format_args!(
                            "{} has bones that {} lacks: {bones:?}.",
                            has.name(),
                            lacks.name()
                        ));
                    }
                }
                Ok(Arc::new(borrowed.model))
            });
        self.0.push((
            Arc::downgrade(own),
            Arc::downgrade(from),
            lengths,
            made.as_ref().map(Arc::downgrade).map_err(Clone::clone),
        ));
        made
    }
}

pub(crate) fn load(
    mut characters: Query<(Entity, Ref<Character>, Ref<Animator>, &mut Loaded)>,
    mut events: MessageReader<AssetEvent<CharacterAsset>>,
    mut files: Files,
    mut herald: Herald,
    mut borrowed: Local<Borrowed>,
    mut found: Local<Parallel<Vec<(Entity, bool)>>>,
    (mut touched, mut unsettled, timeline): (ResMut<Touched>, ResMut<Unsettled>, Res<Timeline>),
) {
    let _span = timeline.span(Stage::Advance);
    let changed = events.read().filter_map(|event| match event {
        AssetEvent::Added { id } | AssetEvent::Modified { id } => Some(*id),
        _ => None,
    });
    let changed: Vec<_> = changed.collect();
    let look_at = |(entity, character, animator, loaded): (
        Entity,
        Ref<Character>,
        Ref<Animator>,
        &Loaded,
    )| {
        let uses = |id: &AssetId<CharacterAsset>| {
            character.0.id() == *id
                || animator
                    .libraries()
                    .iter()
                    .any(|library| library.file.id() == *id)
        };
        let is_outdated = !loaded.answers(&character, &animator)
            || loaded.may_be_stale
            || changed.iter().any(uses);
        if is_outdated || needs_settling(loaded, &animator) {
            found.borrow_local_mut().push((entity, is_outdated));
        }
    };
    let few = touched.take(
        characters
            .iter()
            .map(|(entity, character, animator, _)| (entity, character, animator)),
    );
    match few.filter(|_| changed.is_empty()) {
        Some(few) => characters.iter_many(few).for_each(look_at),
        None => characters
            .par_iter()
            .batching_strategy(crate::schedule::light_work())
            .for_each(look_at),
    }

    unsettled
        .0
        .extend(found.iter_mut().flatten().map(|(entity, _)| *entity));
    let mut characters = characters.iter_many_mut(
        found
            .drain()
            .filter_map(|(entity, is_outdated)| is_outdated.then_some(entity)),
    );
    while let Some((entity, character, animator, mut loaded)) = characters.fetch_next() {
        if loaded.file != Some(character.0.id()) {
            *loaded = Loaded {
                file: Some(character.0.id()),
                ..default()
            };
        }
        let own = files.arrival(&character.0);
        let libraries: Vec<_> = animator
            .libraries()
            .iter()
            .map(|library| (files.arrival(&library.file), library.lengths.0))
            .collect();
        let body = match own {
            Arrival::Loaded(body)
                if !libraries
                    .iter()
                    .any(|(file, _)| matches!(file, Arrival::Waiting)) =>
            {
                Some(body)
            }
            Arrival::Loaded(_) | Arrival::Waiting => {
                touched.noted.borrow_local_mut().push(entity);
                continue;
            }
            Arrival::Failed(error) => {
                herald.fail(entity, error);
                None
            }
        };
        loaded.bypass_change_detection().may_be_stale = false;
        let was_answered = loaded.answers(&character, &animator);
        let mut errors = Vec::new();
        let model = body.as_ref().map(|body| {
            libraries
                .into_iter()
                .fold(body.model.clone(), |model, (file, lengths)| {
                    let with_clips = match file {
                        Arrival::Loaded(from) => borrowed.get(
                            &model,
                            &from.model,
                            lengths,
                            body.error_bound,
                            &herald.log,
                        ),
                        Arrival::Failed(error) => Err(error),
                        Arrival::Waiting => return model,
                    };
                    with_clips
                        .map_err(|error| errors.push(error))
                        .unwrap_or(model)
                })
        });
        // An asset's event comes a frame after the asset, which may have been taken up already.
        if !was_answered
            || model.as_ref().map(Arc::as_ptr) != loaded.model.as_ref().map(Arc::as_ptr)
        {
            errors
                .into_iter()
                .for_each(|error| herald.fail(entity, error));
            let answered = Some((character.0.id(), animator.libraries().to_vec()));
            *loaded = Loaded {
                is_news: body.is_some(),
                body,
                model,
                answered,
                file: loaded.file,
                may_be_stale: false,
            };
        }
    }
}
