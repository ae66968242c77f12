//! Notices when a negative scale, in a character's `Transform` or in its pose, mirrors it.
//!
//! A mirrored character needs other meshes, which must be made before Bevy announces the frame's new
//! assets. That is before transforms propagate, so this works from the `Transform`s themselves.

use std::ops::Range;

use bevy::prelude::*;
use throng_core::{Rig, backend};
use throng_gpu::Stage;

use crate::character::Animator;
use crate::schedule::large_batches;
use crate::timing::Timeline;

/// What is mirrored about a character. It changes only when its meshes must.
#[derive(Component, Default, PartialEq)]
#[component(clone_behavior = Ignore)]
pub(super) struct Mirrors {
    /// Its `Transform` and those of its ancestors, taken together.
    pub(super) by_transform: bool,
    /// For each joint, whether it is a mirror image of what it is at rest. Empty if none is.
    joints: Vec<bool>,
}

impl Mirrors {
    /// For each of these entries of the palette, whether the pose mirrors its joint. Empty if the
    /// pose mirrors no joint. The importer has already dealt with the mirrors of the rest pose.
    pub(super) fn of_palette(&self, rig: &Rig, entries: Range<usize>) -> Vec<bool> {
        if self.joints.is_empty() {
            return Vec::new();
        }
        let binds = rig.binds()[entries].iter();
        binds.map(|bind| self.has_mirrored(bind.joint)).collect()
    }

    /// Whether a joint's space is a mirror image of the character's.
    pub(super) fn is_joint_mirrored(&self, rig: &Rig, joint: usize) -> bool {
        let is_mirrored_at_rest = rig.rest_pose()[joint].matrix3.determinant() < 0.0;
        is_mirrored_at_rest != self.has_mirrored(joint)
    }

    fn has_mirrored(&self, joint: usize) -> bool {
        self.joints.get(joint) == Some(&true)
    }
}

/// Whether a transform is a reflection.
pub(crate) fn mirrors(transform: &Transform) -> bool {
    let negative_axes = transform.scale.cmplt(Vec3::ZERO).bitmask();
    negative_axes.count_ones() % 2 == 1
}

pub(super) fn find_mirrors(
    mut characters: Query<(&mut Mirrors, &Animator, &Transform, Option<&ChildOf>)>,
    ancestors: Query<(&Transform, Option<&ChildOf>)>,
    timeline: Res<Timeline>,
) {
    let _span = timeline.span(Stage::Cull);
    characters
        .par_iter_mut()
        .batching_strategy(large_batches())
        .for_each(|(mut found, animator, transform, mut child_of)| {
            // Two reflections cancel out.
            let mut by_transform = mirrors(transform);
            while let Some(parent) = child_of.map(ChildOf::parent)
                && let Ok((parent_transform, parent_child_of)) = ancestors.get(parent)
            {
                by_transform ^= mirrors(parent_transform);
                child_of = parent_child_of;
            }
            found.set_if_neq(Mirrors {
                by_transform,
                joints: backend::mirrored_joints(animator).unwrap_or_default(),
            });
        });
}
