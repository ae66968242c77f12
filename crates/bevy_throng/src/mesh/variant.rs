//! What some of a crowd's members wear. It has all that a character would have as components.

use std::sync::Arc;

use bevy::prelude::*;
use throng_core::BoneRef;

use super::clothing::Clothing;
use super::mirrors::Mirrors;
use super::overrides::{CharacterMaterial, HiddenParts};
use super::plan::{AttachedPropItem, MeshPlan, MeshPlanner, OverridesItem, PlannedCharacterItem};
use super::prop::Prop;
use super::tint::{PackedTint, Tint, TintSource};
use crate::asset::{CharacterData, WornGarment};
use crate::character::Outfit;
use crate::pose::{AttachedTo, BoneOffset};
use crate::reflected;

/// A set of hidden parts, worn parts, materials and props, for members of a [`Crowd`](crate::Crowd).
/// The default is the model as its file has it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_throng::prelude::*;
/// # let torch: Handle<CharacterAsset> = default();
/// let torch_bearer = Variant::default()
///     .hiding(["Helmet", "Sword"])
///     .with_prop("hand.r", Prop::gltf(torch), Transform::IDENTITY);
/// ```
#[derive(Clone, Debug, Default, Reflect)]
#[reflect(Clone, Debug, Default)]
#[type_path = "bevy_throng"]
pub struct Variant {
    // Saved scenes hold these fields by name.
    hidden: HiddenParts,
    #[reflect(default)]
    outfit: Outfit,
    materials: CharacterMaterial,
    /// It has only the colours of parts.
    tint: Tint,
    props: Vec<VariantProp>,
}

#[derive(Clone, Debug, Reflect)]
#[type_path = "bevy_throng"]
struct VariantProp {
    bone: reflected::BoneRef,
    prop: Prop,
    offset: Transform,
}

impl Variant {
    /// Hides the parts with these names, as [`HiddenParts`] does.
    #[must_use]
    pub fn hiding<S: AsRef<str>>(mut self, parts: impl IntoIterator<Item = S>) -> Self {
        for part in parts {
            self.hidden.hide(part.as_ref());
        }
        self
    }

    /// Wears parts from other files.
    #[must_use]
    pub fn with_outfit(mut self, outfit: Outfit) -> Self {
        self.outfit = outfit;
        self
    }

    /// Replaces the file's materials.
    #[must_use]
    pub fn with_materials(mut self, materials: CharacterMaterial) -> Self {
        self.materials = materials;
        self
    }

    /// Gives the parts with one name a colour, in place of each member's own. White leaves them
    /// untinted, as a face should be in a team's colours.
    #[must_use]
    pub fn with_part_tint(mut self, part: &str, color: impl Into<Color>) -> Self {
        self.tint.set_part_color(part, color);
        self
    }

    /// Adds a prop on a bone, at `offset` in that bone's space.
    #[must_use]
    pub fn with_prop(mut self, bone: impl Into<BoneRef>, prop: Prop, offset: Transform) -> Self {
        let bone = reflected::BoneRef(bone.into());
        self.props.push(VariantProp { bone, prop, offset });
        self
    }

    pub(crate) fn outfit(&self) -> &Outfit {
        &self.outfit
    }

    /// Makes a character look as a member does that has this variant and this tint.
    pub(crate) fn dress(&self, character: &mut EntityCommands, tint: PackedTint) {
        let mut own_tint = self.tint.clone();
        own_tint.set_packed(tint);
        character.insert((self.hidden.clone(), self.materials.clone(), own_tint));
        character.insert(self.outfit.clone());

        let entity = character.id();
        for VariantProp { bone, prop, offset } in &self.props {
            let attached_to = AttachedTo::new(entity, &bone.0);
            character
                .commands()
                .spawn((attached_to, prop.clone(), BoneOffset(*offset)));
        }
    }
}

impl MeshPlanner<'_, '_> {
    /// Whatever is wrong with the variant is reported on the entity `crowd`.
    pub(crate) fn plan_variant(
        &mut self,
        crowd: Entity,
        data: &Arc<CharacterData>,
        garments: &[WornGarment],
        variant: &Variant,
        is_mirrored: bool,
    ) -> MeshPlan {
        let wearer = PlannedCharacterItem {
            entity: crowd,
            overrides: OverridesItem {
                hidden: Some(&variant.hidden),
                materials: Some(&variant.materials),
                tint: Some(&variant.tint),
            },
            attachments: None,
            mirrors: &Mirrors::of_transform(is_mirrored),
        };
        let mut plan = self.plan(
            &wearer,
            data,
            Clothing {
                outfit: &variant.outfit,
                garments,
            },
        );
        // A member has nowhere to keep the tints of its parts, so the plan has them.
        for planned in &mut plan.meshes {
            if let TintSource::Part(position) = planned.tint {
                let PackedTint([color, _]) = variant.tint.packed(Some(position));
                planned.tint = TintSource::FixedColor(color);
            }
        }

        for VariantProp { bone, prop, offset } in &variant.props {
            let attached = AttachedPropItem {
                entity: crowd,
                prop,
                attached_to: &AttachedTo::new(crowd, &bone.0),
                offset: Some(&BoneOffset(*offset)),
                visibility: None,
                overrides: OverridesItem {
                    hidden: None,
                    materials: None,
                    tint: None,
                },
            };
            self.add_prop(&wearer, &data.model, &attached, &mut plan);
        }
        plan
    }
}
