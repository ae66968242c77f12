//! The component with which a game changes a character's hit shapes.

use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;
use throng_core::{AnimationError, BoneRef, Capsule, Model};

use crate::character::{CharacterEvents, LoadedModel};
use crate::reflected;

/// Changes the capsules that a [`Character`](crate::Character) is hit on, and that its ragdoll is
/// made of. Without it, a character has those that were fitted to its skin.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_throng::prelude::*;
/// let shapes = HitShapes::default()
///     .with("head", Capsule::sphere(Vec3::Y * 0.15, 0.2))
///     .without("plume_1");
/// ```
///
/// A bone or a capsule that is wrong is left out, and triggers [`RequestRefused`](crate::RequestRefused).
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_throng"]
pub struct HitShapes {
    // Saved scenes hold these fields by name.
    edits: Vec<BoneEdit>,
    ignores_fitted: bool,
    margin: f32,
}

/// A bone loses its fitted shapes, and gets this one if there is one.
#[derive(Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_throng"]
struct BoneEdit {
    bone: reflected::BoneRef,
    shape: Option<reflected::Capsule>,
}

/// An edit that fits the model.
pub(super) struct JointEdit {
    pub(super) joint: usize,
    pub(super) shape: Option<Capsule>,
}

impl HitShapes {
    /// No shapes at all, until some are added.
    pub fn none() -> Self {
        Self {
            ignores_fitted: true,
            ..default()
        }
    }

    /// Gives a bone a capsule in its own space, in place of its fitted ones. Call it again to give
    /// the bone more than one.
    #[must_use]
    pub fn with(mut self, bone: impl Into<BoneRef>, shape: Capsule) -> Self {
        self.edits.push(BoneEdit {
            bone: reflected::BoneRef(bone.into()),
            shape: Some(reflected::Capsule(shape)),
        });
        self
    }

    /// Takes a bone's capsules away.
    #[must_use]
    pub fn without(mut self, bone: impl Into<BoneRef>) -> Self {
        let bone = reflected::BoneRef(bone.into());
        self.edits.retain(|edit| edit.bone != bone);
        self.edits.push(BoneEdit { bone, shape: None });
        self
    }

    /// Adds this to every radius, in the model's units, as for a more forgiving aim. It can be negative.
    #[must_use]
    pub fn with_margin(mut self, margin: f32) -> Self {
        self.margin = margin;
        self
    }

    pub(super) fn ignores_fitted(&self) -> bool {
        self.ignores_fitted
    }

    /// A margin that is not finite counts as zero.
    pub(super) fn margin(&self) -> f32 {
        if self.margin.is_finite() {
            self.margin
        } else {
            0.0
        }
    }

    pub(super) fn edits(
        &self,
        model: &Model,
    ) -> impl Iterator<Item = Result<JointEdit, AnimationError>> {
        self.edits.iter().map(|edit| {
            let shape = edit.shape.as_ref().map(|shape| shape.0);
            if let Some(shape) = &shape {
                AnimationError::check_capsule(shape)?;
            }
            let joint = model.bone_id(&edit.bone.0)?.index();
            Ok(JointEdit { joint, shape })
        })
    }
}

pub(super) fn refuse_wrong_shapes(
    changed: Query<
        Entity,
        (
            With<HitShapes>,
            Or<(Changed<HitShapes>, Changed<LoadedModel>)>,
        ),
    >,
    characters: Query<(&HitShapes, &LoadedModel)>,
    mut unchecked: Local<EntityHashSet>,
    mut events: CharacterEvents,
) {
    unchecked.extend(&changed);
    for character in std::mem::take(&mut *unchecked) {
        let Ok((shapes, loaded)) = characters.get(character) else {
            continue;
        };
        // A bone that is missing may be in a garment that is still loading.
        if loaded.is_request_pending {
            unchecked.insert(character);
            continue;
        }
        let Some(model) = &loaded.model else {
            continue;
        };
        for error in shapes.edits(model).filter_map(Result::err) {
            events.refuse(character, error);
        }
        if !shapes.margin.is_finite() {
            events.refuse(
                character,
                AnimationError::NotFinite(throng_core::Quantity::Margin),
            );
        }
    }
}
