//! Turns curves into a [`Clip`]: checks them, encodes each track, then lays the tracks out.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use super::budget::JointRange;
use super::curves::{ClipCurves, JointCurves};
use super::encode::encode_joints;
use super::layout::lay_out;
use crate::clip::Clip;
use crate::clip::format::Track;
use crate::curve::Curve;
use crate::error::BuildError;
use crate::rig::{JointPeak, Rig, Stretch};

/// The default error bound for baking: this fraction of the rig's size, in model space.
pub const DEFAULT_ERROR_BOUND: f32 = 1e-4;

impl Clip {
    /// Bakes `curves` for `rig`.
    ///
    /// No joint or vertex ends up further from where the curves put it than `error_bound` times
    /// [`Rig::size`]. A bound of zero keeps every key at full precision.
    pub fn bake(rig: &Rig, curves: &ClipCurves, error_bound: f32) -> Result<Self, BuildError> {
        let rig_order: Vec<usize> = (0..rig.joints().len()).collect();
        Self::bake_in_order(rig, curves, error_bound, &rig_order)
    }

    /// [`Self::bake`], with the joints' keys stored in `key_order`, which lists each joint once.
    pub(super) fn bake_in_order(
        rig: &Rig,
        curves: &ClipCurves,
        error_bound: f32,
        key_order: &[usize],
    ) -> Result<Self, BuildError> {
        check_indices(rig, curves)?;
        let joints = encode_joints(rig, curves, error_bound);
        let layout = lay_out(&joints, key_order);
        if layout.texels.len().max(layout.table.len()) > Track::MAX_OFFSET {
            return Err(BuildError::ClipTooLarge);
        }
        Ok(Self {
            name: curves.name.clone(),
            file_name: None,
            first_name: None,
            origin: None,
            duration: duration(curves),
            rest: rig.rest.clone(),
            table: layout.table,
            texels: Arc::new(layout.texels),
            row_times: layout.row_times,
            row_stride: layout.row_stride,
            morphs: curves.morphs.clone(),
            keyed_channels: hash_keyed_channels(rig, curves),
            stretch: stretch(rig, curves),
            peaks: peaks(rig, curves),
            sorted_tracks: OnceLock::new(),
        })
    }
}

/// Checks that the rig has every joint and morph target that the curves drive.
fn check_indices(rig: &Rig, curves: &ClipCurves) -> Result<(), BuildError> {
    let unknown_joint = curves.joints.range(rig.joints().len()..).next();
    if let Some((&joint, _)) = unknown_joint {
        return Err(BuildError::OutsideRig(joint));
    }
    let unknown_morph = curves.morphs.range(rig.morphs().len()..).next();
    if let Some((&morph, _)) = unknown_morph {
        return Err(BuildError::OutsideRig(morph));
    }
    Ok(())
}

/// The time of the last key, or the stated duration if that is longer. It is never negative.
fn duration(curves: &ClipCurves) -> f32 {
    let joint_times = curves.joints.values().flat_map(JointCurves::key_times);
    let morph_times = curves.morphs.values().flat_map(Curve::times).copied();
    let stated = curves.duration.max(0.0);
    joint_times.chain(morph_times).fold(stated, f32::max)
}

/// A hash that is equal for clips that key the same channels and morph targets.
fn hash_keyed_channels(rig: &Rig, curves: &ClipCurves) -> u64 {
    let mut hasher = DefaultHasher::new();
    for joint in 0..rig.joints().len() {
        let joint_curves = curves.of_joint(joint);
        joint_curves.translation.is_some().hash(&mut hasher);
        joint_curves.rotation.is_some().hash(&mut hasher);
        joint_curves.scale.is_some().hash(&mut hasher);
    }
    for morph in curves.morphs.keys() {
        morph.hash(&mut hasher);
    }
    hasher.finish()
}

/// How far the curves' translations and scales depart from the rest pose, at any time.
fn stretch(rig: &Rig, curves: &ClipCurves) -> Stretch {
    Stretch::of_chains(rig.joints(), &rig.extent.scales, |joint| {
        let joint_curves = curves.of_joint(joint);
        let translations = joint_curves.translation.iter().flat_map(Curve::hull);
        let scales = joint_curves.scale.iter().flat_map(Curve::hull);
        Stretch::of_joint(&rig.rest[joint], translations, scales)
    })
}

fn peaks(rig: &Rig, curves: &ClipCurves) -> Vec<JointPeak> {
    let joints = 0..rig.joints().len();
    joints
        .map(|joint| JointRange::new(rig, curves, joint).peak)
        .collect()
}
