//! The facts that `throng inspect` prints about a file.
//!
//! These types are also the format of `--json`, so scripts depend on their fields' names.

use glam::Mat4;
use serde::Serialize;
use throng_core::Rig;
use throng_core::backend::Roles;
use throng_core::humanoid::Role;
use throng_gltf::{Imported, Topology};

#[derive(Serialize)]
pub(super) struct Report<'a> {
    pub(super) file: &'a str,
    /// The diagonal of the box around the rest pose, in the file's units.
    pub(super) size: f32,
    /// The rig's joints. A parent comes before its children.
    pub(super) bones: Vec<Bone<'a>>,
    pub(super) humanoid: Humanoid<'a>,
    pub(super) clips: Vec<Clip<'a>>,
    pub(super) parts: Vec<Part<'a>>,
    pub(super) morph_targets: Vec<&'a str>,
    /// The memory of all the baked clips, which characters share.
    pub(super) clip_bytes: usize,
    /// The memory of one palette, which is one character's skinning matrices for one frame.
    pub(super) palette_bytes: usize,
    /// What the importer corrected or left out.
    pub(super) warnings: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct Bone<'a> {
    pub(super) name: &'a str,
    /// An index into [`Report::bones`], or `None` for a root.
    pub(super) parent: Option<usize>,
    /// The index of its node in the file, or `None` if the importer added it.
    node: Option<usize>,
}

/// What retargeting makes of the bones.
#[derive(Serialize)]
pub(super) struct Humanoid<'a> {
    /// Whether enough was found to retarget without a bone map.
    pub(super) is_retargetable: bool,
    pub(super) found: Vec<FoundRole<'a>>,
    /// The roles of a full body that no bone has.
    pub(super) missing: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct FoundRole<'a> {
    /// Its name in VRM 1.0.
    pub(super) role: String,
    /// An index into [`Report::bones`], and that bone's name.
    pub(super) bone: usize,
    pub(super) name: &'a str,
}

#[derive(Serialize)]
pub(super) struct Clip<'a> {
    pub(super) name: &'a str,
    /// In seconds.
    pub(super) duration: f32,
    /// Its memory once baked.
    pub(super) bytes: usize,
}

/// A mesh of the character, such as its body or its sword.
#[derive(Serialize)]
pub(super) struct Part<'a> {
    pub(super) name: &'a str,
    /// Whether any of it is skinned. If not, it moves rigidly with one bone.
    pub(super) skinned: bool,
    /// Points and lines are not counted.
    pub(super) triangles: usize,
}

impl<'a> Report<'a> {
    pub(super) fn new(imported: &'a Imported) -> Self {
        let model = &imported.model;
        let rig = model.rig();
        Self {
            file: model.name(),
            size: rig.size(),
            bones: bones(imported),
            humanoid: humanoid(rig),
            clips: clips(imported),
            parts: parts(imported),
            morph_targets: rig.morphs().iter().map(|morph| &*morph.name).collect(),
            clip_bytes: model.clip_bytes(),
            palette_bytes: rig.binds().len() * size_of::<Mat4>(),
            warnings: imported.warnings.iter().map(ToString::to_string).collect(),
        }
    }
}

/// A bone for each joint of the rig. "Bone" is the word that users see for a joint.
fn bones(imported: &Imported) -> Vec<Bone<'_>> {
    let joints = imported.model.rig().joints();
    let mut bones = Vec::new();
    for (joint, &node) in joints.iter().zip(&imported.nodes) {
        bones.push(Bone {
            name: &joint.name,
            parent: joint.parent,
            node,
        });
    }
    bones
}

fn humanoid(rig: &Rig) -> Humanoid<'_> {
    let roles = Roles::of(rig);
    let describe = |(role, bone): (Role, usize)| FoundRole {
        role: role.to_string(),
        bone,
        name: &rig.joints()[bone].name,
    };
    let mut missing = Role::usual();
    missing.retain(|&role| roles.get(role).is_none());
    Humanoid {
        is_retargetable: roles.is_humanoid(),
        found: roles.iter().map(describe).collect(),
        missing: missing.iter().map(Role::to_string).collect(),
    }
}

fn clips(imported: &Imported) -> Vec<Clip<'_>> {
    let mut clips = Vec::new();
    for clip in imported.model.clips() {
        clips.push(Clip {
            name: clip.name(),
            duration: clip.duration(),
            bytes: clip.bytes(),
        });
    }
    clips
}

fn parts(imported: &Imported) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    for part in &imported.parts {
        let mut triangles = 0;
        for piece in &part.pieces {
            let geometry = &imported.geometries[piece.geometry];
            if geometry.topology == Topology::Triangles {
                triangles += geometry.indices.len() / 3;
            }
        }
        parts.push(Part {
            name: &part.name,
            skinned: part.pieces.iter().any(|piece| piece.skinned),
            triangles,
        });
    }
    parts
}
