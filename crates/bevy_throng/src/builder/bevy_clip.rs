//! Bakes one of Bevy's clips for a skeleton that has no file.

use std::error::Error;

use bevy::animation::AnimationTargetId;
use bevy::prelude::*;
use throng_core::{Clip, Rig};

use crate::playback::player::sample_and_bake;

pub(super) fn bake(
    name: &str,
    clip: &AnimationClip,
    rig: &Rig,
    error_bound: f32,
) -> Result<Clip, Box<dyn Error>> {
    let joints = 0..rig.joints().len();
    let targets: Vec<_> = joints.map(|joint| find_target(clip, rig, joint)).collect();
    if !clip.curves().is_empty() && targets.iter().all(Option::is_none) {
        return Err(
            "none of its targets has the name of a joint, or the names on the way to one".into(),
        );
    }
    Ok(sample_and_bake(name, clip, rig, &targets, error_bound)?)
}

fn find_target(clip: &AnimationClip, rig: &Rig, joint: usize) -> Option<AnimationTargetId> {
    let name_of = |joint: usize| &rig.joints()[joint].name;
    let up_to_root: Vec<&String> = rig.chain(joint).map(name_of).collect();
    let by_path = AnimationTargetId::from_iter(up_to_root.into_iter().rev());
    let by_name = AnimationTargetId::from_iter([name_of(joint)]);
    let mut candidates = [by_path, by_name].into_iter();
    candidates.find(|&target| clip.curves_for_target(target).is_some())
}
