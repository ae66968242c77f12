//! Sets the `Transform` of each entity that is attached to a bone, which is called a follower here.
//!
//! A character can itself be a follower, as a rider on a horse is. So followers move in rounds:
//! first those on characters that follow nothing, then those on characters that have just moved.

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy::utils::Parallel;
use throng_core::Trs;

use super::attach::{AttachedTo, BoneOffset, UsesSocket};
use super::query::{BoneError, Bones};
use crate::character::CharacterEvents;

/// The last round. Followers in a longer chain move in it too, and lag by a frame.
const MAX_CHAIN_DEPTH: usize = 8;
/// How far up a hierarchy to look for attachments. It ends the search in a cycle that the follower
/// hangs from and is no part of.
const MAX_ANCESTORS: usize = 256;

#[derive(QueryData)]
pub(super) struct Follower {
    entity: Entity,
    attached_to: Ref<'static, AttachedTo>,
    offset: Option<&'static BoneOffset>,
    child_of: Option<&'static ChildOf>,
}

/// What an entity's place depends on: the character that it is attached to, or else its parent.
type Ancestry<'w, 's> = Query<'w, 's, (Option<&'static AttachedTo>, Option<&'static ChildOf>)>;

/// Where a follower is to be put.
pub(super) struct Placement {
    follower: Entity,
    character: Entity,
    transform: Result<Transform, PlacementError>,
}

enum PlacementError {
    Bone(BoneError),
    /// The character's place depends on the follower's own, so moving one would chase the other.
    Cycle,
}

pub(super) fn follow_bones(
    followers: Query<Follower, Without<UsesSocket>>,
    ancestry: Ancestry,
    mut bones_or_transforms: ParamSet<(Bones, Query<&mut Transform>)>,
    mut events: CharacterEvents,
    mut placements: Local<Parallel<Vec<Placement>>>,
    // The followers whose wrong bone name has been reported.
    mut reported: Local<EntityHashSet>,
) {
    reported.retain(|&entity| {
        let follower = followers.get(entity);
        follower.is_ok_and(|follower| !follower.attached_to.is_changed())
    });
    let mut unplaced_count = followers.iter().len();
    for depth in 0..=MAX_CHAIN_DEPTH {
        if unplaced_count == 0 {
            break;
        }

        // Finding a bone reads transforms, so all of a round's are found before any is written.
        let bones = bones_or_transforms.p0();
        followers.par_iter().for_each(|follower| {
            let character = follower.attached_to.character();
            let transform = match chain_depth(&follower, &ancestry) {
                None if depth == 0 => Err(PlacementError::Cycle),
                Some(own_depth) if own_depth == depth => follower
                    .transform_on_bone(&bones)
                    .map_err(PlacementError::Bone),
                _ => return,
            };
            placements.borrow_local_mut().push(Placement {
                follower: follower.entity,
                character,
                transform,
            });
        });

        let mut transforms = bones_or_transforms.p1();
        for placement in placements.iter_mut().flat_map(|list| list.drain(..)) {
            unplaced_count -= 1;
            placement.apply(&mut transforms, &mut reported, &mut events);
        }
    }
}

impl Placement {
    /// Moves the follower, or reports a wrong bone name unless the follower is in `reported`.
    fn apply(
        self,
        transforms: &mut Query<&mut Transform>,
        reported: &mut EntityHashSet,
        events: &mut CharacterEvents,
    ) {
        match self.transform {
            Ok(new_transform) if new_transform.is_finite() => {
                if let Ok(mut transform) = transforms.get_mut(self.follower) {
                    transform.set_if_neq(new_transform);
                }
            }
            Err(PlacementError::Bone(BoneError::Unknown(error))) if !reported.contains(&self.follower) => {
                reported.insert(self.follower);
                events.refuse(self.character, error);
            }
            Err(PlacementError::Cycle) => events.log.warn_of_first(
                "attachment cycle",
                format_args!(
                    "{} is attached to {}, whose own place depends on it. Attachments that form a cycle stay where they are.",
                    self.follower, self.character
                ),
            ),
            // It stays where it is, for instance while its character is loading.
            _ => {}
        }
    }
}

/// How many attachments lie between the follower's character and the world, up to
/// [`MAX_CHAIN_DEPTH`]. `None` if the way there leads back to the follower.
fn chain_depth(follower: &FollowerItem, ancestry: &Ancestry) -> Option<usize> {
    let mut depth = 0;
    let mut entity = follower.attached_to.character();
    for _ in 0..MAX_ANCESTORS {
        if entity == follower.entity {
            return None;
        }
        match ancestry.get(entity) {
            Ok((Some(attached_to), _)) => {
                depth += 1;
                entity = attached_to.character();
            }
            Ok((None, Some(child_of))) => entity = child_of.parent(),
            _ => break,
        }
    }
    Some(depth.min(MAX_CHAIN_DEPTH))
}

impl FollowerItem<'_, '_> {
    /// The `Transform` that puts the follower on its bone, whatever its own parent is.
    fn transform_on_bone(&self, bones: &Bones) -> Result<Transform, BoneError> {
        let world_from_bone = bones.get(self.attached_to.character(), self.attached_to.bone())?;
        let bone_from_follower = self.offset.copied().unwrap_or_default().0.compute_affine();
        let world_from_follower = world_from_bone.affine() * bone_from_follower;
        let parent_from_follower = match self.child_of {
            Some(child_of) => {
                let world_from_parent = bones.world_from_entity(child_of.parent());
                world_from_parent.inverse() * world_from_follower
            }
            None => world_from_follower,
        };
        Ok(to_transform(Trs::from_affine(parent_from_follower)))
    }
}

/// Bevy's form of a translation, rotation and scale.
pub(crate) fn to_transform(local: Trs) -> Transform {
    Transform {
        translation: local.translation.into(),
        rotation: local.rotation,
        scale: local.scale.into(),
    }
}
