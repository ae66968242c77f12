//! Morph weights: those that clips give, and those set by hand.

use smol_str::SmolStr;

use super::Playback;
use super::compile::View;
use crate::error::{AnimationError, Item, Quantity};
use crate::model::Model;

pub(super) fn check_name(model: &Model, name: &str) -> Result<(), AnimationError> {
    let names = model.rig().morphs().iter().map(|morph| &*morph.name);
    if names.clone().any(|known| known == name) {
        Ok(())
    } else {
        Err(AnimationError::unknown_name(
            model.name(),
            Item::Morph,
            name,
            names,
        ))
    }
}

impl Playback {
    /// Holds every morph target with this name at `weight`, whatever the clips say. The weight
    /// may be outside 0..=1.
    pub fn set_morph(&mut self, name: &str, weight: f32) -> &mut Self {
        self.attempt(|playback| {
            Quantity::Weight.finite(weight)?;
            playback
                .model
                .iter()
                .try_for_each(|model| check_name(model, name))?;
            playback
                .clear_morph(name)
                .extras_mut()
                .morphs
                .push((SmolStr::from(name), weight));
            Ok(())
        })
    }

    /// Gives a morph target back to the clips.
    pub fn clear_morph(&mut self, name: &str) -> &mut Self {
        self.extras
            .iter_mut()
            .for_each(|extras| extras.morphs.retain(|(known, _)| known != name));
        self
    }

    /// The weight of each of [`Rig::morphs`](crate::Rig::morphs) now. Empty until a model is bound.
    pub fn morph_weights(&self) -> impl Iterator<Item = f32> {
        let by_hand = self
            .extras
            .as_ref()
            .map_or(&[][..], |extras| &extras.morphs);
        self.model
            .iter()
            .filter(|model| !model.rig().morphs().is_empty())
            .flat_map(move |model| {
                let program = self.compile(model, View::Whole);
                model
                    .rig()
                    .morphs()
                    .iter()
                    .enumerate()
                    .map(move |(index, morph)| {
                        let held = by_hand.iter().find(|(name, _)| *name == morph.name);
                        held.map_or_else(|| program.morph_weight(index), |&(_, weight)| weight)
                    })
            })
    }
}
