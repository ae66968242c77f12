//! What the GPU tells a game about a crowd. Each event targets the crowd's entity, and comes in
//! `PreUpdate`, a few frames after the one that it is about. Members that have been removed in the
//! meantime are left out.

use bevy::prelude::*;
use throng_core::ClipId;

use super::id::{MemberId, QueryId};

/// Clips that played once have reached their ends.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct MembersFinished {
    /// The crowd.
    pub entity: Entity,
    /// Each member and its clip. There are at most 4,096, and any others come in later events.
    pub members: Vec<(MemberId, ClipId)>,
}

/// The answer to [`Crowd::cast_ray`](crate::Crowd::cast_ray).
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct RayAnswered {
    /// The crowd.
    pub entity: Entity,
    /// What the call returned.
    pub query: QueryId,
    /// The nearest member on the ray, if there is any.
    pub hit: Option<MemberHit>,
}

/// The answer to a ray that picking has cast.
#[derive(Event)]
#[cfg_attr(not(feature = "picking"), expect(dead_code))]
pub(crate) struct PointerRayAnswered(pub(crate) RayAnswered);

/// Where a ray meets a member.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MemberHit {
    /// The member.
    pub member: MemberId,
    /// How far along the ray it is.
    pub distance: f32,
    /// That place in the world.
    pub point: Vec3,
}

/// The answer to [`Crowd::find_in_sphere`](crate::Crowd::find_in_sphere).
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct SphereAnswered {
    /// The crowd.
    pub entity: Entity,
    /// What the call returned.
    pub query: QueryId,
    /// In the order of their indices. If there were more than were asked for, these are any of them.
    pub members: Vec<MemberId>,
    /// How many there were.
    pub total: usize,
}

/// What [`Crowd::read_back`](crate::Crowd::read_back) or `read_back_all` asked for has arrived, and
/// [`Crowd::get`](crate::Crowd::get) now gives it. For a crowd that is not on the GPU, nothing has changed.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct MembersReadBack {
    /// The crowd.
    pub entity: Entity,
    /// What the call returned.
    pub query: QueryId,
}
