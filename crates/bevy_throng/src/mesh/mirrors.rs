//! Notices when a negative scale, in a character's `Transform` or in its pose, mirrors it.
//!
//! A mirrored character needs other meshes, which must be made before Bevy announces the frame's new
//! assets. That is before transforms propagate, so this works from the `Transform`s themselves.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy::utils::Parallel;
use throng_core::{Rig, backend};
use throng_gpu::Stage;

use super::outdated::OutdatedCharacters;
use crate::character::{Animator, ChangedCharacters, Changes, Writer};
use crate::schedule::large_batches;
use crate::timing::Timeline;

/// What is mirrored about a character. It changes only when its meshes must.
#[derive(Component, Default, PartialEq)]
#[component(clone_behavior = Ignore)]
pub(super) struct Mirrors {
    /// Its `Transform` and those of its ancestors, taken together.
    pub(super) by_transform: bool,
    /// For each joint, whether it is a mirror image of what it is at rest. `None` if none is.
    // Not an empty list, since comparing two of those is slow on some processors.
    joints: Option<Vec<bool>>,
}

impl Mirrors {
    /// For a pose that mirrors no joint.
    pub(super) fn of_transform(is_mirrored: bool) -> Self {
        Self {
            by_transform: is_mirrored,
            joints: None,
        }
    }

    /// For each of these joints, whether the pose mirrors it. Empty if it mirrors none of them.
    /// The importer has already dealt with the mirrors of the rest pose.
    pub(super) fn of_joints(&self, joints: impl Iterator<Item = usize>) -> Vec<bool> {
        if self.joints.is_none() {
            return Vec::new();
        }
        let mirrored: Vec<bool> = joints.map(|joint| self.has_mirrored(joint)).collect();
        if mirrored.contains(&true) {
            mirrored
        } else {
            Vec::new()
        }
    }

    /// Whether a joint's space is a mirror image of the character's.
    pub(super) fn is_joint_mirrored(&self, rig: &Rig, joint: usize) -> bool {
        let is_mirrored_at_rest = rig.rest_pose()[joint].matrix3.determinant() < 0.0;
        is_mirrored_at_rest != self.has_mirrored(joint)
    }

    fn has_mirrored(&self, joint: usize) -> bool {
        let joints = self.joints.as_deref().unwrap_or_default();
        joints.get(joint) == Some(&true)
    }
}

/// Whether a character's pose is sure to mirror no joint until the game changes its animator.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(super) struct CannotMirror(bool);

/// Whether a transform is a reflection.
pub(crate) fn mirrors(transform: &Transform) -> bool {
    let negative_axes = transform.scale.cmplt(Vec3::ZERO).bitmask();
    negative_axes.count_ones() % 2 == 1
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct MirroredCharacter {
    entity: Entity,
    animator: Ref<'static, Animator>,
    transform: &'static Transform,
    child_of: Option<&'static ChildOf>,
    found: &'static mut Mirrors,
    cannot_mirror: &'static mut CannotMirror,
}

type Ancestors<'w, 's> = Query<'w, 's, (&'static Transform, Option<&'static ChildOf>)>;

/// Brings each character's [`Mirrors`] up to date, and marks those for which they have changed.
pub(super) fn find_mirrors(
    mut characters: Query<MirroredCharacter>,
    ancestors: Ancestors,
    changes: Res<ChangedCharacters>,
    mut outdated: ResMut<OutdatedCharacters>,
    timeline: Res<Timeline>,
    mut turned: Local<Parallel<Vec<Entity>>>,
) {
    let _span = timeline.span(Stage::Cull);
    if let Changes::Few(changed) = changes.latest() {
        let mut changed = characters.iter_many_mut(changed);
        while let Some(mut character) = changed.fetch_next() {
            character.cannot_mirror.0 = false;
        }
    }
    characters
        .par_iter_mut()
        .batching_strategy(large_batches())
        .for_each(|mut character| {
            let mirrors = Mirrors {
                by_transform: character.is_transform_mirrored(&ancestors),
                joints: character.mirrored_joints(&changes),
            };
            if character.found.set_if_neq(mirrors) {
                turned.borrow_local_mut().push(character.entity);
            }
        });
    for character in turned.drain() {
        outdated.mark(character);
    }
}

impl MirroredCharacterItem<'_, '_> {
    #[inline]
    fn is_transform_mirrored(&self, ancestors: &Ancestors) -> bool {
        // Two reflections cancel out.
        let mut is_mirrored = mirrors(self.transform);
        let mut child_of = self.child_of;
        while let Some(parent) = child_of.map(ChildOf::parent)
            && let Ok((parent_transform, parent_child_of)) = ancestors.get(parent)
        {
            is_mirrored ^= mirrors(parent_transform);
            child_of = parent_child_of;
        }
        is_mirrored
    }

    /// An animator is large, so this reads it only if it has to.
    #[inline]
    fn mirrored_joints(&mut self, changes: &ChangedCharacters) -> Option<Vec<bool>> {
        if self.cannot_mirror.0 && changes.last_writer(&self.animator) != Writer::Game {
            return None;
        }
        self.cannot_mirror.0 = !backend::may_mirror(&self.animator);
        backend::mirrored_joints(&self.animator)
    }
}
