//! The private component that holds what a character's files came to.
//!
//! A model is a skeleton with its clips. A program is `throng_core`'s description of one frame's
//! pose of a model, which either back end can evaluate.

use std::sync::Arc;

use bevy::math::Affine3A;
use bevy::prelude::*;
use throng_core::{Model, Program, backend};

use super::animator::Animator;
use super::library::Library;
use super::machines::LoadedMachines;
use super::outfit::Outfit;
use crate::asset::{CharacterAsset, CharacterData, WornGarment};

/// The assets that a character is showing. While a reload or a new clip library is on its way, it
/// goes on holding the old ones.
///
/// It counts as changed when the character has another model or outfit, or has just been enabled. Either way,
/// whatever is made from the model must be made again.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct LoadedModel {
    /// The contents of the character's file. `None` until it has loaded, and if it has failed.
    pub(super) body: Option<Arc<CharacterData>>,
    /// `body` with the bones and levels of detail that its garments need. Without any, the same.
    pub(crate) data: Option<Arc<CharacterData>>,
    /// The outfit that it shows, and those of its files that could be fitted.
    pub(crate) outfit: Outfit,
    pub(crate) garments: Vec<WornGarment>,
    /// Changing these does not mark the component as changed.
    pub(crate) machines: LoadedMachines,
    /// The game has asked for another outfit or other machines, which it does not have yet.
    pub(crate) is_request_pending: bool,
    /// The model of `data`, with any borrowed clips after its own.
    pub(crate) model: Option<Arc<Model>>,
    /// The file that the character was last seen to ask for.
    pub(super) file: Option<AssetId<CharacterAsset>>,
    /// The clip libraries that `model` was made with. `None` until everything has loaded or failed.
    pub(super) libraries: Option<Vec<Library>>,
    /// The contents of those that could be used.
    pub(super) library_files: Vec<Arc<CharacterData>>,
    /// One of its files may have been reloaded since `model` was made.
    pub(super) may_be_stale: bool,
    /// `CharacterReady` has yet to be triggered for `model`.
    pub(super) is_ready_event_due: bool,
}

impl LoadedModel {
    /// Whether `file`, the outfit and each of the animator's clip libraries have been dealt with:
    /// each is part of the model, or has failed.
    #[inline]
    pub(crate) fn is_complete_for(
        &self,
        file: &Handle<CharacterAsset>,
        animator: &Animator,
    ) -> bool {
        self.has_dealt_with(file, animator.libraries()) && !self.is_request_pending
    }

    #[inline]
    pub(super) fn has_dealt_with(
        &self,
        file: &Handle<CharacterAsset>,
        libraries: &[Library],
    ) -> bool {
        self.file == Some(file.id()) && self.libraries.as_deref() == Some(libraries)
    }

    /// Whether it has dealt with these files, and is waiting for no reload of them.
    pub(crate) fn is_settled_for(
        &self,
        file: &Handle<CharacterAsset>,
        libraries: &[Library],
    ) -> bool {
        self.has_dealt_with(file, libraries) && !self.may_be_stale
    }

    /// Whether its own file will never load.
    pub(crate) fn has_failed(&self) -> bool {
        self.libraries.is_some() && self.data.is_none()
    }

    /// Returns true once for each model that it gets.
    pub(crate) fn take_ready_event(&mut self) -> bool {
        std::mem::take(&mut self.is_ready_event_due)
    }

    /// The model that the animator should look its names up in, if it uses another or none.
    #[inline]
    pub(crate) fn model_to_bind(&self, animator: &Animator) -> Option<&Arc<Model>> {
        let model = self.model.as_ref()?;
        let is_bound = animator
            .model()
            .is_some_and(|bound| Arc::ptr_eq(bound, model));
        // An animator that follows Bevy's player is bound to a model that has the player's clips.
        if is_bound || backend::plays_graph(animator) {
            return None;
        }
        Some(model)
    }

    /// Whether the animator has yet to be given the model or the machines.
    #[inline]
    pub(crate) fn is_missing_from(&self, animator: &Animator) -> bool {
        self.model_to_bind(animator).is_some() || !self.machines.are_in(animator)
    }

    /// The pose to show, and its model. That is the animator's pose, or the rest pose while the
    /// animator is not bound to this skeleton. `None` until the character has loaded.
    #[inline]
    pub(crate) fn program<'a>(
        &'a self,
        animator: &'a Animator,
        world_from_character: Affine3A,
    ) -> Option<(&'a Arc<Model>, Program<'a>)> {
        if let Some(played) = self.played_model(animator) {
            return Some((played, animator.program(world_from_character)?));
        }
        let model = self.model.as_ref()?;
        Some((model, Program::rest(model).placed(world_from_character)))
    }

    /// A program whose bounds are those of [`Self::program`], in the character's own space.
    #[inline]
    pub(crate) fn program_for_bounds<'a>(
        &'a self,
        animator: &'a Animator,
        world_from_character: Affine3A,
    ) -> Option<(&'a Arc<Model>, Program<'a>)> {
        // Only a written pose changes with the character's place so much that its bounds do.
        match self.played_model(animator) {
            Some(played) if animator.written_weight() > 0.0 => {
                let program = backend::program_in_character_space(animator, world_from_character)?;
                Some((played, program))
            }
            _ => self.program(animator, Affine3A::IDENTITY),
        }
    }

    /// Lends [`Self::program`] to `work`. A program is large, so the passes over every character
    /// use this to avoid moving it.
    #[inline]
    pub(crate) fn with_program(
        &self,
        animator: &Animator,
        world_from_character: Affine3A,
        work: impl FnOnce(&Arc<Model>, &Program),
    ) {
        if let Some(played) = self.played_model(animator) {
            backend::with_program(animator, world_from_character, |program| {
                work(played, program);
            });
        } else if let Some(model) = &self.model {
            work(model, &Program::rest(model).placed(world_from_character));
        }
    }

    /// The model that the animator is bound to, if it has this character's skeleton.
    #[inline]
    pub(crate) fn played_model<'a>(&self, animator: &'a Animator) -> Option<&'a Arc<Model>> {
        let loaded = self.model.as_ref()?;
        let bound = animator.model()?;
        Arc::ptr_eq(bound.rig(), loaded.rig()).then_some(bound)
    }
}
