//! Bakes the clips of one model (the *source*) for the rig of another, which then borrows them.

use std::sync::Arc;

use super::bone_name::without_namespace;
use super::curves::ClipCurves;
use super::cut::cut;
use super::mirror::Mirror;
use super::options::{Action, BoneLengths, ClipOptions, Edit, Method};
use super::pool::ClipPool;
use super::retarget::Retargeter;
use super::share::{NameMatch, SLIGHT_SHARE, Sharer, share_morphs};
use super::skeleton::is_of_skin;
use super::unbake::unbake;
use crate::clip::{Clip, Origin};
use crate::error::BuildError;
use crate::model::Model;
use crate::rig::{Joint, Rig};

/// Each matched joint has the unmatched ones above it folded into it. This limits that work: the
/// number of matched joints times the longest chain of unmatched ones.
const MAX_FOLDED_JOINTS: usize = 1 << 22;

/// The clips of one file, baked for one rig.
#[derive(Debug, Default)]
pub struct ClipSet {
    clips: Vec<Arc<Clip>>,
    missing_bones: Vec<String>,
    undriven_bones: Vec<String>,
    matched_bones: usize,
    moves_next_to_nothing: bool,
}

/// What bakes each clip of a set.
struct Baker<'a> {
    target: &'a Model,
    source: &'a Model,
    map: &'a NameMatch<'a>,
    error_bound: f32,
    /// Exporters list the joints of one skeleton in any order. Storing the keys in the source's
    /// order gives all such rigs equal keys, which the pool can then share.
    key_order: Vec<usize>,
    pool: &'a ClipPool,
}

impl Baker<'_> {
    fn bake(&self, curves: &ClipCurves) -> Result<Clip, BuildError> {
        Clip::bake_in_order(self.target.rig(), curves, self.error_bound, &self.key_order)
    }

    /// Bakes each clip of the source, whose joints `transfer` moves to the target.
    fn bake_all(
        &self,
        mut transfer: impl FnMut(&ClipCurves) -> Result<ClipCurves, BuildError>,
    ) -> Result<Vec<Arc<Clip>>, BuildError> {
        let mut clips = Vec::with_capacity(self.source.clips().len());
        for source_clip in self.source.clips() {
            let source_curves = unbake(source_clip, self.source.rig());
            let mut curves = transfer(&source_curves)?;
            share_morphs(self.map, &source_curves, &mut curves);
            let mut clip = self.bake(&curves)?;
            clip.file_name.clone_from(&source_clip.file_name);
            clips.push(self.pool.share(Arc::new(clip)));
        }
        Ok(clips)
    }

    /// Bakes the clips for the same skeleton, whose bones are matched by name.
    fn share(&self, lengths: BoneLengths) -> Result<ClipSet, BuildError> {
        let matched_bones = self.map.driven_joints().count();
        if matched_bones * self.map.longest_unmatched_chain() > MAX_FOLDED_JOINTS {
            return Err(BuildError::ClipTooLarge);
        }
        let sharer = Sharer::new(self.map, lengths);
        let mut source_is_keyed = vec![false; self.source.rig().joints().len()];
        let clips = self.bake_all(|source_curves| {
            for (&joint, joint_curves) in &source_curves.joints {
                source_is_keyed[joint] |= joint_curves.is_keyed();
            }
            Ok(sharer.share(source_curves))
        })?;

        // A match is poor only if it covers little of both the keyed bones and the character. So
        // clips for only an arm pass, and so does a character that is only an arm.
        let missing_bones = missing_bones(self.map, &source_is_keyed);
        let keyed_count = source_is_keyed.iter().filter(|&&is_keyed| is_keyed).count();
        let used_share = 1.0 - missing_bones.len() as f32 / keyed_count.max(1) as f32;
        let has_few_matches = used_share.max(self.map.share_of_target()) <= SLIGHT_SHARE;
        Ok(ClipSet {
            clips,
            missing_bones,
            undriven_bones: undriven_bones(self.map),
            matched_bones,
            moves_next_to_nothing: has_few_matches || matched_bones == 0,
        })
    }

    fn retarget(&self, retargeter: &Retargeter) -> Result<ClipSet, BuildError> {
        Ok(ClipSet {
            clips: self.bake_all(|source_curves| retargeter.retarget(source_curves))?,
            matched_bones: retargeter.link_count(),
            moves_next_to_nothing: retargeter.link_count() == 0,
            ..ClipSet::default()
        })
    }

    /// Renames one of `clips`, or appends a mirrored or cut copy of it.
    fn apply(&self, edit: &Edit, clips: &mut Vec<Arc<Clip>>) -> Result<(), BuildError> {
        let so_far = Model::new(self.source.name(), self.target.rig().clone(), clips.clone());
        let index = so_far
            .clip_id(&edit.clip)
            .map_err(BuildError::unknown_item)?
            .index();
        let original = &clips[index];
        let curves = unbake(original, self.target.rig());

        let mut clip = match edit.action {
            Action::Rename => {
                let mut clip = original.copy();
                clip.first_name.get_or_insert(original.name().into());
                clip.name.clone_from(&edit.name);
                clips[index] = self.pool.share(Arc::new(clip));
                return Ok(());
            }
            Action::Mirror => {
                let mut clip = self.bake(&Mirror::new(self.target.rig()).apply(&curves))?;
                clip.origin = Some(Origin::new(original, 0.0..original.duration()));
                clip
            }
            Action::Cut { start, end } => {
                let seconds = start.0..end.0.min(original.duration());
                if seconds.is_empty() || seconds.start < 0.0 || end.0.is_nan() {
                    return Err(BuildError::EmptyCut {
                        clip: original.name().into(),
                        range: format!("{:?}", start.0..end.0).into(),
                        seconds: original.duration().to_string().into(),
                    });
                }
                let mut clip = self.bake(&cut(&curves, &seconds))?;
                clip.origin = Some(Origin::new(original, seconds));
                clip
            }
        };
        clip.name.clone_from(&edit.name);
        clips.push(self.pool.share(Arc::new(clip)));
        Ok(())
    }
}

impl ClipSet {
    /// Bakes the clips of `source` for the rig of `target`, and shares them through `pool`.
    ///
    /// The result does not depend on what the pool holds: only the allocations do.
    pub fn bake(
        target: &Model,
        source: &Model,
        options: &ClipOptions,
        error_bound: f32,
        pool: &ClipPool,
    ) -> Result<Self, BuildError> {
        let pairs = options.bone_map.resolve(target, source)?;
        let map = NameMatch::new(target.rig(), source.rig(), &pairs);
        let baker = Baker {
            target,
            source,
            map: &map,
            error_bound,
            key_order: map.joints_in_source_order(),
            pool,
        };
        let mut set = match options.method {
            Method::ByName(lengths) => baker.share(lengths)?,
            Method::Retarget { plants_feet } => {
                baker.retarget(&Retargeter::new(target, source, &map, &pairs, plants_feet)?)?
            }
        };
        for edit in &options.edits {
            baker.apply(edit, &mut set.clips)?;
        }
        Ok(set)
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

    /// Whether so few bones were matched that the clips must be for another skeleton.
    pub fn moves_next_to_nothing(&self) -> bool {
        self.moves_next_to_nothing
    }
}

/// For each joint of `target`, the joint of `source` that it follows when it borrows that one's clips.
pub fn followed_joints(
    target: &Model,
    source: &Model,
    options: &ClipOptions,
) -> Result<Vec<Option<usize>>, BuildError> {
    let pairs = options.bone_map.resolve(target, source)?;
    let map = NameMatch::new(target.rig(), source.rig(), &pairs);
    let joints = 0..target.rig().joints().len();
    match options.method {
        Method::ByName(_) => Ok(joints.map(|joint| map.source_of(joint)).collect()),
        Method::Retarget { plants_feet } => {
            let retargeter = Retargeter::new(target, source, &map, &pairs, plants_feet)?;
            Ok(joints.map(|joint| retargeter.source_of(joint)).collect())
        }
    }
}

/// Whether the clips of `source` could move a bone with this name, or `options` speak of it.
pub fn may_move_bone(source: &Rig, options: &ClipOptions, bone: &str) -> bool {
    let is_namesake = |joint: &Joint| without_namespace(&joint.name) == without_namespace(bone);
    options.bone_map.has_entry_for(bone) || source.joints().iter().any(is_namesake)
}

/// The names of the source's joints that have keys and no match.
fn missing_bones(map: &NameMatch, source_is_keyed: &[bool]) -> Vec<String> {
    let mut names = Vec::new();
    for (index, joint) in map.source.joints().iter().enumerate() {
        if source_is_keyed[index] && !map.is_source_matched(index) {
            names.push(joint.name.clone());
        }
    }
    names
}

/// The names of the target's joints that belong to a skin and have no match.
fn undriven_bones(map: &NameMatch) -> Vec<String> {
    let mut is_in_skin = vec![false; map.target.joints().len()];
    for bind in map.target.binds() {
        // The node of a rigid mesh needs no keys of its own.
        is_in_skin[bind.joint] |= is_of_skin(bind.joint_from_bind);
    }
    let mut names = Vec::new();
    for (index, joint) in map.target.joints().iter().enumerate() {
        if is_in_skin[index] && !map.is_driven(index) {
            names.push(joint.name.clone());
        }
    }
    names
}

/// The result of [`Model::with_clips_from`] and [`Model::with_library`].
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
    /// Whether so few were matched that the clips must be for another skeleton.
    pub moves_next_to_nothing: bool,
}

impl Model {
    /// A model that has this one's clips and then those of `source`, baked to `error_bound`.
    ///
    /// Bones are matched by name, with or without a prefix such as `mixamorig:`. Unmatched parents
    /// of matched bones are matched with each other, which covers a root with another name. Where
    /// one rig has extra bones in a chain, they are folded into the matched bone below them. Both
    /// rigs must use the same bone axes.
    pub fn with_clips_from(
        &self,
        source: &Model,
        lengths: BoneLengths,
        error_bound: f32,
    ) -> Result<Retargeted, BuildError> {
        self.with_library(source, &ClipOptions::by_name(lengths), error_bound)
    }

    /// The same with any options, and so also for retargeting, mirroring and cutting. `source` can
    /// be this model itself.
    pub fn with_library(
        &self,
        source: &Model,
        options: &ClipOptions,
        error_bound: f32,
    ) -> Result<Retargeted, BuildError> {
        let pool = ClipPool::default();
        let borrowed = ClipSet::bake(self, source, options, error_bound, &pool)?;
        let clips = [self.clips(), borrowed.clips()].concat();
        Ok(Retargeted {
            model: Model::new(self.name(), self.rig().clone(), clips),
            missing_bones: borrowed.missing_bones,
            undriven_bones: borrowed.undriven_bones,
            matched: borrowed.matched_bones,
            moves_next_to_nothing: borrowed.moves_next_to_nothing,
        })
    }
}
