//! The component that dresses a character in parts from other files.

use bevy::prelude::*;

use crate::asset::CharacterAsset;

/// Parts from other files, which a [`Character`](crate::Character) wears on its own pose.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_throng::prelude::*;
/// fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
///     let outfit = Outfit::default()
///         .with(assets.load("cape.glb"))
///         .with_parts(assets.load("hats.glb"), ["WizardHat"]);
///     commands.spawn((Character(assets.load("squire.glb")), outfit));
/// }
/// ```
///
/// A file's bones are matched with the character's by name, and those that the character lacks are
/// added to its skeleton. [`HiddenParts`](crate::HiddenParts), [`Tint`](crate::Tint) and
/// [`CharacterMaterial`](crate::CharacterMaterial) apply to worn parts as to the character's own.
///
/// It can be changed on any frame. The character keeps its old outfit until the new one has loaded.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_throng"]
pub struct Outfit {
    // Saved scenes hold these fields by name.
    files: Vec<OutfitFile>,
}

#[derive(Clone, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_throng"]
struct OutfitFile {
    file: Handle<CharacterAsset>,
    /// `None` for all of its parts.
    parts: Option<Vec<String>>,
}

impl Outfit {
    /// That of a character that wears nothing.
    pub(crate) const NONE: &Self = &Self { files: Vec::new() };

    /// See [`Self::wear`].
    #[must_use]
    pub fn with(mut self, file: Handle<CharacterAsset>) -> Self {
        self.wear(file);
        self
    }

    /// See [`Self::wear_parts`].
    #[must_use]
    pub fn with_parts<S: Into<String>>(
        mut self,
        file: Handle<CharacterAsset>,
        parts: impl IntoIterator<Item = S>,
    ) -> Self {
        self.wear_parts(file, parts);
        self
    }

    /// Wears every part of a file.
    pub fn wear(&mut self, file: Handle<CharacterAsset>) -> &mut Self {
        self.take_off(&file);
        self.files.push(OutfitFile { file, parts: None });
        self
    }

    /// Wears the parts of a file that have these names, in place of any others of that file.
    pub fn wear_parts<S: Into<String>>(
        &mut self,
        file: Handle<CharacterAsset>,
        parts: impl IntoIterator<Item = S>,
    ) -> &mut Self {
        self.take_off(&file);
        let parts = Some(parts.into_iter().map(Into::into).collect());
        self.files.push(OutfitFile { file, parts });
        self
    }

    /// Stops wearing any part of a file.
    pub fn take_off(&mut self, file: &Handle<CharacterAsset>) -> &mut Self {
        self.files.retain(|worn| worn.file != *file);
        self
    }

    /// The files that it has parts of.
    pub fn files(&self) -> impl Iterator<Item = &Handle<CharacterAsset>> {
        self.files.iter().map(|worn| &worn.file)
    }

    /// What it has of a file. `None` if it does not have that file.
    pub(crate) fn parts_of(&self, file: AssetId<CharacterAsset>) -> Option<WornParts<'_>> {
        let worn = self.files.iter().find(|worn| worn.file.id() == file)?;
        Some(match &worn.parts {
            Some(names) => WornParts::Named(names),
            None => WornParts::All,
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) enum WornParts<'a> {
    All,
    Named(&'a [String]),
}
