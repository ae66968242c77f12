//! What a user can ask of the clips that a character borrows.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::bone_map::{BoneMap, check_version};
use crate::id::ClipRef;

/// Whose proportions a borrowed clip is played with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum BoneLengths {
    /// The clip's: every translation key is used as it is, in the character's units.
    #[default]
    FromClip,
    /// The character's own. Bones below the hips keep their rest translation. The movement of the
    /// hips and all other bones is scaled by the ratio of the two hip heights.
    Keep,
}

/// How the clips of one file are fitted to a character, and which new clips are made of them.
///
/// ```
/// # use throng_core::ClipOptions;
/// let options = ClipOptions::retargeted()
///     .planting_feet()
///     .rename("mixamo.com", "Fight")
///     .cut("Fight", 1.2..2.0, "KickRight")
///     .mirror("KickRight", "KickLeft");
/// ```
///
/// Each of `rename`, `cut` and `mirror` can name the result of an earlier one. New clips come after
/// those of the file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ClipOptions {
    // Saved scenes hold these fields by name.
    version: Version,
    pub(super) method: Method,
    pub(super) bone_map: BoneMap,
    pub(super) edits: Vec<Edit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Method {
    ByName(BoneLengths),
    Retarget { plants_feet: bool },
}

impl Default for Method {
    fn default() -> Self {
        Self::ByName(BoneLengths::FromClip)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Edit {
    pub(super) clip: ClipRef,
    pub(super) action: Action,
    /// The name of the result.
    pub(super) name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Action {
    Rename,
    Mirror,
    Cut { start: Seconds, end: Seconds },
}

impl ClipOptions {
    /// For clips that were made for the same skeleton. Bones are matched by name. This is the default.
    pub fn by_name(lengths: BoneLengths) -> Self {
        Self {
            method: Method::ByName(lengths),
            ..Self::default()
        }
    }

    /// For clips that were made for another skeleton. Two humanoids need nothing more. Other
    /// creatures need the same names for their bones, or a [`BoneMap`].
    pub fn retargeted() -> Self {
        Self {
            method: Method::Retarget { plants_feet: false },
            ..Self::default()
        }
    }

    /// Retargets, and bends the legs so that a foot that is planted in the clip stays planted and on
    /// the floor. The legs then no longer point exactly as they do in the clip.
    #[must_use]
    pub fn planting_feet(mut self) -> Self {
        self.method = Method::Retarget { plants_feet: true };
        self
    }

    /// Overrides which bone follows which.
    #[must_use]
    pub fn with_bone_map(mut self, map: BoneMap) -> Self {
        self.bone_map = map;
        self
    }

    /// Gives a clip of the file another name.
    #[must_use]
    pub fn rename(self, clip: impl Into<ClipRef>, name: impl Into<String>) -> Self {
        self.with_edit(clip.into(), Action::Rename, name.into())
    }

    /// Adds a clip in which left and right are swapped, in the root motion too.
    #[must_use]
    pub fn mirror(self, clip: impl Into<ClipRef>, name: impl Into<String>) -> Self {
        self.with_edit(clip.into(), Action::Mirror, name.into())
    }

    /// Adds a clip that is a part of a longer one, and has the events that fall within it. A range
    /// that reaches past the end stops there.
    #[must_use]
    pub fn cut(
        self,
        clip: impl Into<ClipRef>,
        seconds: Range<f32>,
        name: impl Into<String>,
    ) -> Self {
        let action = Action::Cut {
            start: Seconds(seconds.start),
            // JSON cannot hold an infinity.
            end: Seconds(seconds.end.clamp(f32::MIN, f32::MAX)),
        };
        self.with_edit(clip.into(), action, name.into())
    }

    fn with_edit(mut self, clip: ClipRef, action: Action, name: String) -> Self {
        self.edits.push(Edit { clip, action, name });
        self
    }
}

/// A time that is compared by its bits, so that options can be the key of a map.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Seconds(pub(super) f32);

impl PartialEq for Seconds {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for Seconds {}

impl Hash for Seconds {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

/// The version of the form in which options are saved. `tests/all/clip_options_v1.json` is a sample.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Version;

impl Version {
    const NUMBER: u32 = 1;
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::NUMBER.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = u32::deserialize(deserializer)?;
        check_version(saved, Self::NUMBER).map_err(de::Error::custom)?;
        Ok(Self)
    }
}
