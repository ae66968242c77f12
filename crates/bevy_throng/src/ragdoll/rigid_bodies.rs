//! What a ragdoll that is starting needs to know of the rigid bodies that exist already: the game's
//! own for the character, and those of a ragdoll that it replaces.

use avian3d::prelude::*;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::start_pose::Velocity;

#[derive(SystemParam)]
pub(super) struct RigidBodies<'w, 's> {
    bodies: Query<'w, 's, BodyState, With<RigidBody>>,
    parents: Query<'w, 's, &'static ChildOf>,
}

#[derive(QueryData)]
struct BodyState {
    entity: Entity,
    position: &'static Position,
    rotation: &'static Rotation,
    centre_of_mass: &'static ComputedCenterOfMass,
    linear: &'static LinearVelocity,
    angular: &'static AngularVelocity,
    collider: Option<&'static Collider>,
}

impl RigidBodies<'_, '_> {
    /// The velocity of the character's own body, or else of the nearest ancestor's that moves.
    pub(super) fn velocity_of_nearest(&self, character: Entity) -> Option<Vec3> {
        let lineage = std::iter::once(character).chain(self.parents.iter_ancestors(character));
        let mut velocities = self.bodies.iter_many(lineage).map(|body| body.linear.0);
        velocities.find(|&velocity| velocity != Vec3::ZERO)
    }

    /// The body with which the game moves the character. That is its own, or an ancestor's whose
    /// collider is around its `middle`. So it is not the ship or the level that it stands on.
    pub(super) fn controller_of(&self, character: Entity, middle: Vec3) -> Option<Entity> {
        if self.bodies.contains(character) {
            return Some(character);
        }
        let is_around_middle = |body: &BodyStateItem| {
            let holds_middle = |collider: &Collider| {
                collider.contains_point(*body.position, *body.rotation, middle)
            };
            body.collider.is_some_and(holds_middle)
        };
        let mut ancestors = self
            .bodies
            .iter_many(self.parents.iter_ancestors(character));
        Some(ancestors.find(is_around_middle)?.entity)
    }

    /// How a point in the world moves if it is fixed to `body`.
    pub(super) fn velocity_at(&self, body: Entity, point: Vec3) -> Option<Velocity> {
        let body = self.bodies.get(body).ok()?;
        let centre = body.position.0 + body.rotation.0 * body.centre_of_mass.0;
        Some(Velocity {
            linear: body.linear.0 + body.angular.0.cross(point - centre),
            angular: body.angular.0,
        })
    }
}
