//! A clip library: a file that a character or a crowd borrows clips from.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use throng_core::{BoneLengths, ClipOptions};

use crate::asset::CharacterAsset;

#[derive(Clone, Debug, PartialEq, Reflect)]
pub(crate) struct Library {
    // Saved scenes hold these fields by name, and binary ones by their order.
    pub(super) file: Handle<CharacterAsset>,
    /// All of its options. The name is from when those were only `BoneLengths`.
    lengths: SavedOptions,
}

/// The first two variants are those of `BoneLengths`, which is all that older scenes have.
#[derive(Clone, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(opaque, Clone, Debug, Serialize, Deserialize)]
#[serde(rename = "BoneLengths")]
#[type_path = "bevy_throng"]
enum SavedOptions {
    FromClip,
    Keep,
    Options(Box<ClipOptions>),
}

impl Library {
    /// Adds a library to a list, in place of any that has the same file.
    pub(crate) fn add_to(list: &mut Vec<Self>, file: Handle<CharacterAsset>, options: ClipOptions) {
        let lengths = if options == ClipOptions::by_name(BoneLengths::FromClip) {
            SavedOptions::FromClip
        } else if options == ClipOptions::by_name(BoneLengths::Keep) {
            SavedOptions::Keep
        } else {
            SavedOptions::Options(Box::new(options))
        };
        match list.iter_mut().find(|library| library.file == file) {
            Some(library) => library.lengths = lengths,
            None => list.push(Self { file, lengths }),
        }
    }

    pub(super) fn options(&self) -> ClipOptions {
        match &self.lengths {
            SavedOptions::FromClip => ClipOptions::by_name(BoneLengths::FromClip),
            SavedOptions::Keep => ClipOptions::by_name(BoneLengths::Keep),
            SavedOptions::Options(options) => ClipOptions::clone(options),
        }
    }
}
