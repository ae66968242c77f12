//! The pose that stands in for a layer's oldest animations, when too many are fading out.
//!
//! It remembers its rig, so that it can move to another model, and be saved by the names of its bones.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Quat, Vec3A};
use serde::{Deserialize, Serialize};

use crate::math::Trs;
use crate::program::{FrozenPose, PoseKind};
use crate::rig::{Joint, Morph, Rig};

#[derive(Debug)]
pub(crate) struct StillPose {
    pub(super) rig: Arc<Rig>,
    pub(super) pose: FrozenPose,
}

/// For each name in `wanted`, its index in `known`. Names can repeat, so a match at the same index
/// is preferred, and then the first.
fn match_names<'a>(known: &[&str], wanted: impl Iterator<Item = &'a str>) -> Vec<Option<usize>> {
    let mut first_by_name = HashMap::new();
    for (index, &name) in known.iter().enumerate() {
        first_by_name.entry(name).or_insert(index);
    }
    let find = |(index, name): (usize, &str)| {
        let is_in_place = known.get(index) == Some(&name);
        is_in_place
            .then_some(index)
            .or_else(|| first_by_name.get(name).copied())
    };
    wanted.enumerate().map(find).collect()
}

impl StillPose {
    /// The same pose on another rig. Joints and morph targets that only `rig` has are at rest.
    pub(super) fn moved_to(&self, rig: &Arc<Rig>, kind: PoseKind) -> Self {
        let old_joints = self.rig.joints();
        let old_names: Vec<&str> = old_joints.iter().map(|joint| &*joint.name).collect();
        let matches = match_names(&old_names, rig.joints().iter().map(|joint| &*joint.name));
        let mut locals = Vec::new();
        for (joint, old) in rig.joints().iter().zip(matches) {
            locals.push(match (old, kind) {
                (Some(old), PoseKind::Absolute) => {
                    // The bone keeps its own length.
                    let mut local = self.pose.locals[old];
                    local.translation += joint.rest.translation - old_joints[old].rest.translation;
                    local
                }
                (Some(old), PoseKind::Difference) => self.pose.locals[old],
                (None, PoseKind::Absolute) => joint.rest,
                (None, PoseKind::Difference) => Trs::IDENTITY,
            });
        }

        let old_names: Vec<&str> = self.rig.morphs().iter().map(|morph| &*morph.name).collect();
        let matches = match_names(&old_names, rig.morphs().iter().map(|morph| &*morph.name));
        let mut morphs = Vec::new();
        for (morph, old) in rig.morphs().iter().zip(matches) {
            morphs.push(match (old, kind) {
                (Some(old), _) => self.pose.morphs[old],
                (None, PoseKind::Absolute) => morph.rest,
                (None, PoseKind::Difference) => 0.0,
            });
        }
        Self {
            rig: rig.clone(),
            pose: FrozenPose::new(rig, kind, locals, morphs),
        }
    }

    pub(super) fn save(&self) -> SavedPose {
        let save_bone = |(joint, local): (&Joint, &Trs)| SavedBone {
            name: joint.name.clone(),
            rest_translation: joint.rest.translation,
            translation: local.translation,
            rotation: local.rotation,
            scale: local.scale,
        };
        let bones = self.rig.joints().iter().zip(&self.pose.locals);
        let morph_names = self.rig.morphs().iter().map(|morph| morph.name.clone());
        SavedPose {
            bones: bones.map(save_bone).collect(),
            morphs: morph_names.zip(self.pose.morphs.iter().copied()).collect(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedPose {
    bones: Vec<SavedBone>,
    /// The name and the weight of each morph target.
    morphs: Vec<(String, f32)>,
}

#[derive(Serialize, Deserialize)]
struct SavedBone {
    name: String,
    rest_translation: Vec3A,
    translation: Vec3A,
    rotation: Quat,
    scale: Vec3A,
}

impl SavedPose {
    /// The pose gets a stand-in rig, whose bones have no parents, until binding moves it to a model's.
    /// `None` if it is damaged.
    pub(super) fn load(self) -> Option<StillPose> {
        let mut joints = Vec::new();
        let mut locals = Vec::new();
        for bone in self.bones {
            let rest = Trs {
                translation: bone.rest_translation,
                ..Trs::IDENTITY
            };
            joints.push(Joint::new(bone.name, None, rest));
            locals.push(Trs {
                translation: bone.translation,
                rotation: bone.rotation,
                scale: bone.scale,
            });
        }
        let weights: Vec<f32> = self.morphs.iter().map(|&(_, weight)| weight).collect();
        let morphs = self.morphs.into_iter();
        let morphs = morphs.map(|(name, weight)| Morph::new(name, 0, weight));
        let rig = Rig::new(joints, Vec::new(), morphs.collect()).ok()?;

        let is_finite = locals.iter().all(|local| local.to_affine().is_finite());
        is_finite.then(|| StillPose {
            // Either kind would do. It only affects the stretch, which `moved_to` works out afresh.
            pose: FrozenPose::new(&rig, PoseKind::Difference, locals, weights),
            rig: Arc::new(rig),
        })
    }
}
