//! Bakes the clips of one model (the *source*) for the rig of another, which then borrows them.

use std::sync::Arc;

use glam::Affine3A;

use super::bone_map::BoneMap;
use super::pool::ClipPool;
use super::retarget::{BoneLengths, retarget};
use super::unbake::unbake;
use crate::clip::Clip;
use crate::error::BuildError;
use crate::model::Model;
use crate::rig::Rig;

/// The clips of one file, baked for one rig.
#[derive(Debug)]
pub struct ClipSet {
    clips: Vec<Arc<Clip>>,
    missing_bones: Vec<String>,
    undriven_bones: Vec<String>,
    matched_bones: usize,
}

impl ClipSet {
    /// Bakes the clips of `source` for `rig`, as [`Model::with_clips_from`] describes, and shares
    /// them through `pool`.
    ///
    /// The result does not depend on what the pool holds: only the allocations do.
    pub fn bake(
        rig: &Rig,
        source: &Model,
        lengths: BoneLengths,
        error_bound: f32,
        pool: &ClipPool,
    ) -> Result<Self, BuildError> {
        let map = BoneMap::new(rig, source.rig());
        // Exporters list the joints of one skeleton in any order. Storing the keys in the source's
        // order gives all such rigs equal keys, which the pool can then share.
        let key_order = map.joints_in_source_order();

        let mut clips = Vec::with_capacity(source.clips().len());
        let mut source_is_keyed = vec![false; source.rig().joints().len()];
        for source_clip in source.clips() {
            let source_curves = unbake(source_clip, source.rig());
            for (&joint, joint_curves) in &source_curves.joints {
                source_is_keyed[joint] |= joint_curves.is_keyed();
            }
            let curves = retarget(&map, &source_curves, lengths);
            let clip = Clip::bake_in_order(rig, &curves, error_bound, &key_order)?;
            clips.push(pool.share(Arc::new(clip)));
        }

        Ok(Self {
            clips,
            missing_bones: missing_bones(&map, &source_is_keyed),
            undriven_bones: undriven_bones(&map),
            matched_bones: map.driven_joints().count(),
        })
    }

    /// The clips, in the file's order.
    pub fn clips(&self) -> &[Arc<Clip>] {
        &self.clips
    }

    /// Bones that the clips key but the rig lacks.
    pub fn missing_bones(&self) -> &[String] {
        &self.missing_bones
    }

    /// Bones of the rig's skins that the file lacks. They stay at rest.
    pub fn undriven_bones(&self) -> &[String] {
        &self.undriven_bones
    }

    /// How many bones were matched. Zero means that the clips move nothing.
    pub fn matched_bones(&self) -> usize {
        self.matched_bones
    }
}

/// The names of the source's joints that have keys and no match.
fn missing_bones(map: &BoneMap, source_is_keyed: &[bool]) -> Vec<String> {
    let mut names = Vec::new();
    for (index, joint) in map.source.joints().iter().enumerate() {
        if source_is_keyed[index] && !map.is_source_matched(index) {
            names.push(joint.name.clone());
        }
    }
    names
}

/// The names of the target's joints that belong to a skin and have no match.
fn undriven_bones(map: &BoneMap) -> Vec<String> {
    let mut is_in_skin = vec![false; map.target.joints().len()];
    for bind in map.target.binds() {
        // A rigid mesh has a bind too, with an identity matrix, and needs no keys of its own.
        is_in_skin[bind.joint] |= bind.joint_from_bind != Affine3A::IDENTITY;
    }
    let mut names = Vec::new();
    for (index, joint) in map.target.joints().iter().enumerate() {
        if is_in_skin[index] && !map.is_driven(index) {
            names.push(joint.name.clone());
        }
    }
    names
}

/// The result of [`Model::with_clips_from`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Retargeted {
    /// The same rig, with its own clips and then the borrowed ones.
    pub model: Model,
    /// Bones that the clips key but the character lacks.
    pub missing_bones: Vec<String>,
    /// Bones of the character's skins that the clips' rig lacks. They stay at rest.
    pub undriven_bones: Vec<String>,
    /// How many bones were matched. Zero means that the clips move nothing.
    pub matched: usize,
}

impl Model {
    /// A model that has this one's clips and then those of `source`, baked to `error_bound`.
    ///
    /// Bones are matched by name, and unmatched parents of matched bones are matched with each
    /// other, which covers a root with another name. Where one rig has extra bones in a chain,
    /// they are folded into the matched bone below them. Both rigs must use the same bone axes.
    pub fn with_clips_from(
        &self,
        source: &Model,
        lengths: BoneLengths,
        error_bound: f32,
    ) -> Result<Retargeted, BuildError> {
        let pool = ClipPool::default();
        let borrowed = ClipSet::bake(self.rig(), source, lengths, error_bound, &pool)?;
        let clips = [self.clips(), borrowed.clips()].concat();
        Ok(Retargeted {
            model: Model::new(self.name(), self.rig().clone(), clips),
            missing_bones: borrowed.missing_bones,
            undriven_bones: borrowed.undriven_bones,
            matched: borrowed.matched_bones,
        })
    }
}
