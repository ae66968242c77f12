//! The bone map, with which a user overrides which bone follows which in borrowed clips.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::error::BuildError;
use crate::model::Model;

const VERSION: u32 = 1;

/// Says which bone of a file of clips each bone of a character follows. It overrides what is guessed
/// for those bones, and leaves the other guesses as they are.
///
/// ```
/// # use throng_core::BoneMap;
/// let in_code = BoneMap::default().with("Tail1", "tail.001").without("Jaw");
/// let in_file = r#"{"version": 1, "bones": {"Tail1": "tail.001", "Jaw": null}}"#;
/// assert_eq!(BoneMap::from_json(in_file)?, in_code);
/// # Ok::<(), throng_core::BuildError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "SavedBoneMap", into = "SavedBoneMap")]
pub struct BoneMap {
    /// By the name of the character's bone.
    bones: BTreeMap<String, Option<String>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedBoneMap {
    version: u32,
    bones: BTreeMap<String, Option<String>>,
}

/// One entry of a [`BoneMap`], as the indices of joints.
#[derive(Clone, Copy)]
pub(super) struct BonePair {
    pub(super) target: usize,
    pub(super) source: Option<usize>,
}

impl BoneMap {
    /// Has the character's `bone` follow the bone `source` of the clips.
    #[must_use]
    pub fn with(mut self, bone: impl Into<String>, source: impl Into<String>) -> Self {
        self.bones.insert(bone.into(), Some(source.into()));
        self
    }

    /// Has the character's `bone` follow nothing, and so stay at rest on its parent.
    #[must_use]
    pub fn without(mut self, bone: impl Into<String>) -> Self {
        self.bones.insert(bone.into(), None);
        self
    }

    /// Reads the text of a file. `Serialize` writes the same form.
    pub fn from_json(text: &str) -> Result<Self, BuildError> {
        let text = text.trim_start_matches('\u{feff}');
        serde_json::from_str(text).map_err(|error| BuildError::BoneMapFile(error.to_string()))
    }

    pub(super) fn has_entry_for(&self, bone: &str) -> bool {
        self.bones.contains_key(bone)
    }

    /// Looks up the bones of each entry. It fails if a model lacks one.
    pub(super) fn resolve(
        &self,
        target: &Model,
        source: &Model,
    ) -> Result<Vec<BonePair>, BuildError> {
        let find = |model: &Model, name: &str| {
            let found = model.bone_id(name);
            found
                .map(|bone| bone.index())
                .map_err(BuildError::unknown_item)
        };
        let mut pairs = Vec::new();
        for (bone, followed) in &self.bones {
            pairs.push(BonePair {
                target: find(target, bone)?,
                source: followed
                    .as_deref()
                    .map(|name| find(source, name))
                    .transpose()?,
            });
        }
        Ok(pairs)
    }
}

impl From<BoneMap> for SavedBoneMap {
    fn from(map: BoneMap) -> Self {
        Self {
            version: VERSION,
            bones: map.bones,
        }
    }
}

impl TryFrom<SavedBoneMap> for BoneMap {
    type Error = String;

    fn try_from(saved: SavedBoneMap) -> Result<Self, String> {
        check_version(saved.version, VERSION)?;
        Ok(Self { bones: saved.bones })
    }
}

pub(super) fn check_version(saved: u32, known: u32) -> Result<(), String> {
    if saved == known {
        return Ok(());
    }
    Err(format!(
        "it is in version {saved} of its format, and this bevy_throng reads version {known}"
    ))
}
