//! Freezes the ragdolls that have come to rest, and moves the frozen with their characters.

use std::time::Duration;

use avian3d::prelude::Physics;
use bevy::prelude::*;
use throng_core::BoneId;

use super::bodies::RagdollBodies;
use super::component::Ragdoll;
use super::follow::BodyPlaces;
use crate::character::{Animator, LoadedModel};

/// A ragdoll is at rest when, for this long, no body has moved by more than [`MAX_RESTING_TRAVEL`]
/// or turned by more than [`MAX_RESTING_TURN`].
/// Avian's own sleeping goes by speeds, and one twitching foot would keep a whole heap awake.
const TIME_TO_REST: Duration = Duration::from_millis(700);
/// As a share of the character's size.
const MAX_RESTING_TRAVEL: f32 = 0.008;
/// In radians.
const MAX_RESTING_TURN: f32 = 0.12;
/// Jointed bodies creep over the ground at a few centimetres a second, for ever. So both limits are
/// multiplied by the seconds since the ragdoll started, up to this many.
const MAX_LIMIT_FACTOR: f32 = 5.0;

/// On a character whose [`Ragdoll`] has come to rest, and has given up its bodies. It keeps that pose,
/// and follows its `Transform` again. `On<Add, RagdollAtRest>` tells of the moment.
///
/// It costs no physics, but otherwise somewhat more than a character that plays a clip.
#[derive(Component, Debug)]
#[component(clone_behavior = Ignore)]
pub struct RagdollAtRest {
    /// The bones that the ragdoll has written.
    bones: Box<[BoneId]>,
    /// Where the character was when they were written. It is `None` until transforms have propagated.
    place: Option<GlobalTransform>,
}

pub(super) fn freeze_still_ragdolls(
    mut characters: Query<(Entity, &Ragdoll, &mut RagdollBodies)>,
    places: BodyPlaces,
    physics: Option<Res<Time<Physics>>>,
    mut commands: Commands,
) {
    let now = physics.map_or(Duration::ZERO, |physics| physics.elapsed());
    for (character, ragdoll, mut bodies) in &mut characters {
        let may_freeze = ragdoll.freezes && ragdoll.is_whole_body() && !bodies.bodies.is_empty();
        if !may_freeze {
            continue;
        }
        let time_at_rest = bodies.update_time_at_rest(now, &places);
        if time_at_rest >= TIME_TO_REST {
            let at_rest = RagdollAtRest {
                bones: bodies.riders.iter().map(|rider| rider.bone).collect(),
                place: None,
            };
            let mut character = commands.entity(character);
            character.try_remove::<RagdollBodies>().try_insert(at_rest);
        }
    }
}

impl RagdollBodies {
    /// Returns how long no body has left its `resting_place`. If one has, that time starts again from
    /// zero, and each body's present place becomes its resting place.
    fn update_time_at_rest(&mut self, now: Duration, places: &BodyPlaces) -> Duration {
        let started = *self.started.get_or_insert(now);
        let age = now.saturating_sub(started);
        let limit_factor = age.as_secs_f32().clamp(1.0, MAX_LIMIT_FACTOR);
        let has_moved = self.bodies.iter().any(|body| {
            places.get(body.entity).is_ok_and(|place| {
                let travel = place.translation.distance(body.resting_place.translation);
                let turn = place.rotation.angle_between(body.resting_place.rotation);
                travel > limit_factor * MAX_RESTING_TRAVEL * self.size
                    || turn > limit_factor * MAX_RESTING_TURN
            })
        });
        if let Some(since) = self.still_since.filter(|_| !has_moved) {
            return now.saturating_sub(since);
        }

        self.still_since = Some(now);
        for body in &mut self.bodies {
            body.resting_place = places.get(body.entity).copied().unwrap_or_default();
        }
        Duration::ZERO
    }
}

/// A written pose stays in the world. But a game may sink its dead into the ground, or have them lie on
/// a ship, so a frozen pose is written again wherever its character goes.
pub(super) fn carry_resting_poses(
    mut characters: Query<
        (&mut RagdollAtRest, &mut Animator, &GlobalTransform),
        Or<(Changed<GlobalTransform>, Added<RagdollAtRest>)>,
    >,
) {
    for (mut at_rest, mut animator, &place) in &mut characters {
        // A pose that was shrunk to nothing could not be brought back.
        if !place.affine().inverse().is_finite() {
            continue;
        }
        let old_place = at_rest.place.replace(place);
        let Some(old_place) = old_place.filter(|&old_place| old_place != place) else {
            continue;
        };
        if let Ok(pose) = animator.pose(&old_place) {
            let bones = at_rest.bones.iter();
            let moved = bones.filter_map(|&bone| Some((bone, place * pose.model(bone).ok()?)));
            animator.write_pose(moved, 1.0);
        }
    }
}

/// A frozen pose does not fit another skeleton, so a character that gets one starts its ragdoll again.
pub(super) fn wake_on_other_skeletons(
    characters: Query<(Entity, &RagdollAtRest, &LoadedModel), Changed<LoadedModel>>,
    mut commands: Commands,
) {
    for (character, at_rest, loaded) in &characters {
        let Some(model) = &loaded.model else {
            continue;
        };
        if at_rest
            .bones
            .iter()
            .any(|&bone| model.bone_id(bone).is_err())
        {
            commands.entity(character).try_remove::<RagdollAtRest>();
        }
    }
}
