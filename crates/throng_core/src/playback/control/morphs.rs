//! The methods of [`Playback`] that set and read the weights of morph targets.
//!
//! A weight comes from the clips, blended as the pose is, unless the game has overridden it.

use crate::error::Quantity;
use crate::model::Model;
use crate::playback::layer::PosePurpose;
use crate::playback::morphs::check_morph_name;
use crate::playback::state::Playback;

impl Playback {
    /// Holds every morph target with this name at `weight`, whatever the clips say. The weight
    /// may be outside 0..=1.
    pub fn set_morph(&mut self, name: &str, weight: f32) -> &mut Self {
        self.attempt(|playback| {
            Quantity::Weight.finite(weight)?;
            if let Some(model) = &playback.model {
                check_morph_name(model, name)?;
            }
            playback.extras_mut().morphs.set(name, weight);
            Ok(())
        })
    }

    /// Gives a morph target back to the clips.
    pub fn clear_morph(&mut self, name: &str) -> &mut Self {
        if let Some(extras) = &mut self.extras {
            extras.morphs.remove(name);
        }
        self
    }

    /// The weight of each of [`Rig::morphs`](crate::Rig::morphs) now. Empty until a model is bound.
    pub fn morph_weights(&self) -> impl Iterator<Item = f32> {
        // A model with no morph targets is spared compiling a program.
        self.model
            .iter()
            .filter(|model| !model.rig().morphs().is_empty())
            .flat_map(|model| self.morph_weights_of(model))
    }

    fn morph_weights_of<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = f32> {
        let program = self.blend_program(model, PosePurpose::Shown);
        let overrides = self.extras.as_ref().map(|extras| &extras.morphs);
        let morphs = model.rig().morphs().iter().enumerate();
        morphs.map(move |(index, morph)| {
            let overridden = overrides.and_then(|overrides| overrides.weight(&morph.name));
            overridden.unwrap_or_else(|| program.morph_weight(index))
        })
    }
}
