//! The components with which a game hides a character's parts, or gives them other materials.

use bevy::prelude::*;

use super::material::AnyMaterial;

/// The parts of a character that are not drawn, by the names of their glTF nodes.
///
/// [`CharacterAsset::part_names`](crate::CharacterAsset::part_names) and `throng inspect` list them.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_throng"]
pub struct HiddenParts {
    names: Vec<String>,
}

impl HiddenParts {
    /// Hides these parts.
    pub fn new<S: Into<String>>(names: impl IntoIterator<Item = S>) -> Self {
        Self {
            names: names.into_iter().map(Into::into).collect(),
        }
    }

    /// Hides every part with this name.
    pub fn hide(&mut self, name: &str) -> &mut Self {
        if !self.contains(name) {
            self.names.push(name.into());
        }
        self
    }

    /// Shows every part with this name.
    pub fn show(&mut self, name: &str) -> &mut Self {
        self.names.retain(|hidden| hidden != name);
        self
    }

    /// Whether parts with this name are hidden.
    pub fn contains(&self, name: &str) -> bool {
        self.names.iter().any(|hidden| hidden == name)
    }

    /// The names that are hidden.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }
}

/// Replaces the file's materials, on a character or a [`Prop`](crate::Prop). Any [`Material`] will do.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_throng::prelude::*;
/// # let (stone, gold): (Handle<StandardMaterial>, Handle<StandardMaterial>) = default();
/// let statue = CharacterMaterial::all(stone).with_part("Knight_Helmet", gold);
/// ```
#[derive(Component, Clone, Debug, Default, Reflect)]
#[reflect(Component, Clone, Debug, Default)]
#[type_path = "bevy_throng"]
pub struct CharacterMaterial {
    all: Option<AnyMaterial>,
    /// Each part name and its material. Saved scenes hold them as pairs.
    parts: Vec<(String, AnyMaterial)>,
}

impl CharacterMaterial {
    /// One material for every part.
    pub fn all<M: Material>(material: Handle<M>) -> Self {
        Self {
            all: Some(AnyMaterial::new(material)),
            parts: Vec::new(),
        }
    }

    /// A material for the parts with one name. The others keep the file's.
    pub fn part<M: Material>(name: impl Into<String>, material: Handle<M>) -> Self {
        Self::default().with_part(name, material)
    }

    /// Adds a material for the parts with one name.
    #[must_use]
    pub fn with_part<M: Material>(mut self, name: impl Into<String>, material: Handle<M>) -> Self {
        let name = name.into();
        self.parts.retain(|(part, _)| *part != name);
        self.parts.push((name, AnyMaterial::new(material)));
        self
    }

    /// The names of the parts that have a material of their own.
    pub(super) fn part_names(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().map(|(name, _)| name.as_str())
    }

    /// The position of `part` in [`Self::part_names`].
    pub(super) fn position_of(&self, part: &str) -> Option<usize> {
        self.part_names().position(|name| name == part)
    }

    /// The material that replaces the file's on `part`, if any does.
    pub(super) fn material_for(&self, part: &str) -> Option<&AnyMaterial> {
        match self.parts.iter().find(|(name, _)| name == part) {
            Some((_, material)) => Some(material),
            None => self.all.as_ref(),
        }
    }
}
