//! Morph target weights that the game sets by hand, in place of those that the clips give.
//!
//! They are kept by name and not by index, because several meshes of one model can each have a
//! target with the same name, and an override holds them all.

use smol_str::SmolStr;

use super::refusals::retain_bound;
use crate::error::{AnimationError, Item};
use crate::model::Model;

#[derive(Clone, Debug)]
pub(super) struct MorphOverride {
    pub(super) name: SmolStr,
    /// Any finite number. It is not clamped to 0..=1.
    pub(super) weight: f32,
}

/// One character's overrides. There is at most one for each name.
#[derive(Clone, Debug, Default)]
pub(super) struct MorphOverrides(Vec<MorphOverride>);

impl MorphOverrides {
    pub(super) fn as_slice(&self) -> &[MorphOverride] {
        &self.0
    }

    /// The weight that the targets with this name are held at, if they are.
    pub(super) fn weight(&self, name: &str) -> Option<f32> {
        let morph = self.0.iter().find(|morph| morph.name == name)?;
        Some(morph.weight)
    }

    pub(super) fn set(&mut self, name: &str, weight: f32) {
        self.remove(name);
        self.0.push(MorphOverride {
            name: name.into(),
            weight,
        });
    }

    pub(super) fn remove(&mut self, name: &str) {
        self.0.retain(|morph| morph.name != name);
    }

    /// Drops the overrides of targets that `model` lacks.
    pub(super) fn bind(&mut self, model: &Model, errors: &mut Vec<AnimationError>) {
        retain_bound(&mut self.0, errors, |morph| {
            check_morph_name(model, &morph.name)
        });
    }
}

/// Checks that `model` has a morph target with this name.
pub(super) fn check_morph_name(model: &Model, name: &str) -> Result<(), AnimationError> {
    let morphs = model.rig().morphs();
    if morphs.iter().any(|morph| morph.name == name) {
        return Ok(());
    }
    let names = morphs.iter().map(|morph| morph.name.as_str());
    let error = AnimationError::unknown_name(model.name(), Item::Morph, name, names);
    Err(error)
}
