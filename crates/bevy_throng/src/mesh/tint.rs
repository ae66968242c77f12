//! The component that gives one character a colour and a flash, and its way to the mesh entities.
//!
//! A tint is not a material. It travels in the record that Bevy already has for each mesh, so
//! characters with different tints are still drawn together.

use bevy::prelude::*;

use super::entities::MeshEntities;
use super::part::MeshSlots;
use crate::pose::WithoutPalette;

/// A colour and a flash for one character, for all of it or for named parts.
///
/// The colour multiplies the material's base colour. Its alpha fades a material that blends, but
/// not its shadow. A flash makes the character glow in place of reflecting light, so it shows in
/// the dark too. On a character, both are cheap to change on every frame, and break no batch.
///
/// ```
/// # use bevy::{color::palettes::css::*, prelude::*};
/// # use bevy_throng::prelude::*;
/// let mut tint = Tint::color(GOLD).with_part("Knight_Cape", RED);
/// tint.set_flash(WHITE, 0.8).set_part_flash("Knight_Helmet", RED, 0.5);
/// assert_eq!(tint.part_flash_strength("Knight_Helmet"), 0.5);
/// assert_eq!(tint.part_flash_strength("Knight_Cape"), 0.8);
/// ```
///
/// It applies to `StandardMaterial`, and to any material whose shader calls Bevy's
/// `pbr_input_from_standard_material`. A [`Prop`](crate::Prop) has the tint of its whole character,
/// unless it has one of its own.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_throng"]
pub struct Tint {
    // Saved scenes hold these fields by name.
    color: LinearRgba,
    /// Its alpha is its strength.
    flash: LinearRgba,
    parts: Vec<PartTint>,
}

/// What one part has in place of the whole character's colour or flash.
#[derive(Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_throng"]
struct PartTint {
    name: String,
    color: Option<LinearRgba>,
    flash: Option<LinearRgba>,
}

impl Default for Tint {
    /// A tint that changes nothing.
    fn default() -> Self {
        Self {
            color: LinearRgba::WHITE,
            flash: LinearRgba::NONE,
            parts: Vec::new(),
        }
    }
}

impl Tint {
    /// A colour for the whole character. Each channel is kept within 0..=1.
    pub fn color(color: impl Into<Color>) -> Self {
        let mut tint = Self::default();
        tint.set_color(color);
        tint
    }

    /// A flash for the whole character. See [`Self::set_flash`].
    pub fn flash(color: impl Into<Color>, strength: f32) -> Self {
        Self::default().with_flash(color, strength)
    }

    /// A colour for the parts with one name. The others keep their own.
    pub fn part(name: &str, color: impl Into<Color>) -> Self {
        Self::default().with_part(name, color)
    }

    /// Adds a flash for the whole character.
    #[must_use]
    pub fn with_flash(mut self, color: impl Into<Color>, strength: f32) -> Self {
        self.set_flash(color, strength);
        self
    }

    /// Adds a colour for the parts with one name.
    #[must_use]
    pub fn with_part(mut self, name: &str, color: impl Into<Color>) -> Self {
        self.set_part_color(name, color);
        self
    }

    /// Changes the colour of every part that has none of its own. White changes nothing.
    pub fn set_color(&mut self, color: impl Into<Color>) -> &mut Self {
        self.color = color.into().to_linear();
        self
    }

    /// Changes the flash of every part that has none of its own. At a `strength` of 0 there is no
    /// flash, and at 1 the character is all `color`.
    pub fn set_flash(&mut self, color: impl Into<Color>, strength: f32) -> &mut Self {
        self.flash = color.into().to_linear().with_alpha(strength);
        self
    }

    /// Gives the parts with one name a colour, in place of the whole character's.
    pub fn set_part_color(&mut self, name: &str, color: impl Into<Color>) -> &mut Self {
        self.part_mut(name).color = Some(color.into().to_linear());
        self
    }

    /// Gives the parts with one name a flash, in place of the whole character's.
    pub fn set_part_flash(
        &mut self,
        name: &str,
        color: impl Into<Color>,
        strength: f32,
    ) -> &mut Self {
        self.part_mut(name).flash = Some(color.into().to_linear().with_alpha(strength));
        self
    }

    /// Has the parts with one name follow the whole character again.
    pub fn clear_part(&mut self, name: &str) -> &mut Self {
        self.parts.retain(|part| part.name != name);
        self
    }

    /// The strength of the whole character's flash, for fading it out.
    pub fn flash_strength(&self) -> f32 {
        self.flash.alpha
    }

    /// The strength of the flash that the parts with one name have, their own or the whole character's.
    pub fn part_flash_strength(&self, name: &str) -> f32 {
        let own = self.position_of(name).and_then(|at| self.parts[at].flash);
        own.unwrap_or(self.flash).alpha
    }

    /// Adds the part if it has no tint of its own yet.
    fn part_mut(&mut self, name: &str) -> &mut PartTint {
        let position = self.position_of(name).unwrap_or(self.parts.len());
        if position == self.parts.len() {
            self.parts.push(PartTint {
                name: name.into(),
                color: None,
                flash: None,
            });
        }
        &mut self.parts[position]
    }

    /// The names of the parts that have a tint of their own. Each such part needs its own mesh.
    pub(super) fn part_names(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().map(|part| part.name.as_str())
    }

    /// The position of `part` in [`Self::part_names`].
    pub(super) fn position_of(&self, part: &str) -> Option<usize> {
        self.part_names().position(|name| name == part)
    }

    /// Changes the colour and the flash of the whole.
    pub(super) fn set_packed(&mut self, tint: PackedTint) {
        [self.color, self.flash] = tint.0.map(unpack_color);
    }

    /// The tint of the part at a position in [`Self::part_names`], or of the whole for `None`.
    pub(crate) fn packed(&self, position: Option<usize>) -> PackedTint {
        let part = position.and_then(|position| self.parts.get(position));
        let color = part.and_then(|part| part.color).unwrap_or(self.color);
        let flash = part.and_then(|part| part.flash).unwrap_or(self.flash);
        PackedTint([pack_color(color), pack_color(flash)])
    }
}

/// Eight bits a channel. Square roots spend them evenly on what the eye can tell apart.
pub(crate) fn pack_color(color: LinearRgba) -> u32 {
    let channels = color.to_vec3().map(f32::sqrt).extend(color.alpha);
    // Converting clamps each to the range of a byte, and takes NaN to zero.
    u32::from_le_bytes(
        channels
            .to_array()
            .map(|channel| (channel * 255.0).round() as u8),
    )
}

pub(crate) fn unpack_color(word: u32) -> LinearRgba {
    let [red, green, blue, alpha] = word.to_le_bytes().map(|channel| f32::from(channel) / 255.0);
    LinearRgba::new(red * red, green * green, blue * blue, alpha)
}

/// A colour and a flash, as the shaders read them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PackedTint(pub(crate) [u32; 2]);

impl PackedTint {
    /// White, with no flash.
    pub(crate) const NONE: Self = Self([u32::MAX, 0]);
}

/// Where one mesh of a character gets its tint from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TintSource {
    /// The character's [`Tint`], as a whole.
    Whole,
    /// The part at this position in the character's [`Tint`].
    Part(usize),
    /// The [`Tint`] of a prop. The character's meshes are planned again when that changes.
    Fixed(PackedTint),
    /// A colour of a crowd's variant, with the flash of the whole member.
    FixedColor(u32),
}

impl TintSource {
    pub(super) fn read(self, tint: Option<&Tint>) -> PackedTint {
        match (self, tint) {
            (Self::Fixed(packed), _) => packed,
            (Self::FixedColor(color), _) => {
                let PackedTint([_, flash]) = Self::Whole.read(tint);
                PackedTint([color, flash])
            }
            (_, None) => PackedTint::NONE,
            (Self::Whole, Some(tint)) => tint.packed(None),
            (Self::Part(position), Some(tint)) => tint.packed(Some(position)),
        }
    }
}

type TintOrMeshesChanged = Or<(Changed<Tint>, Changed<MeshEntities>)>;

/// Passes tints on to the mesh entities of the characters that are not instanced.
pub(super) fn tint_mesh_entities(
    changed: Query<(&MeshEntities, Option<&Tint>), (TintOrMeshesChanged, Without<WithoutPalette>)>,
    characters: Query<(&MeshEntities, Option<&Tint>)>,
    mut removed: RemovedComponents<Tint>,
    mut slots: Query<&mut MeshSlots>,
) {
    for (meshes, tint) in changed.iter().chain(characters.iter_many(removed.read())) {
        for mesh in &meshes.list {
            if let Ok(mut slots) = slots.get_mut(mesh.entity) {
                slots.tint = mesh.tint.read(tint);
            }
        }
    }
}
