//! How much of the GPU's memory crowds get.

use bevy::prelude::*;
use throng_instanced::Counts;

/// There is always room for this many members as meshes, even before the GPU has said how many want it.
const FIRST_MESHES: u32 = 2048;
/// The same for large members, which are drawn as so many points that each needs a row of its own.
const FIRST_LARGE: u32 = 1 << 14;
/// Large members past this many are still drawn, only more coarsely.
const MAX_LARGE: u32 = 1 << 17;

/// Limits on what all [`Crowd`](crate::Crowd)s may take.
#[derive(Resource, Clone, Debug, PartialEq, Reflect)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[type_path = "bevy_throng"]
pub struct CrowdSettings {
    /// The most members of all crowds together that are drawn as meshes. If more are near enough for
    /// that, the farthest of them are drawn as points.
    pub max_meshes: u32,
    /// A crowd whose members' records would take more bytes than this is refused, as one is that the
    /// device has no room for. Set it where a driver would page out in place of refusing.
    pub max_bytes: u64,
}

impl Default for CrowdSettings {
    fn default() -> Self {
        Self {
            max_meshes: 8192,
            max_bytes: u64::MAX,
        }
    }
}

/// How many members there is room for as meshes, and as rows of many points. Only the GPU knows how
/// many want that room, so it follows what the GPU reports, a few frames behind.
#[derive(Resource)]
pub(crate) struct MemberBudget {
    pub(super) meshes: u32,
    pub(super) large: u32,
}

impl Default for MemberBudget {
    fn default() -> Self {
        Self {
            meshes: FIRST_MESHES,
            large: FIRST_LARGE,
        }
    }
}

impl MemberBudget {
    pub(crate) fn follow(&mut self, counts: &Counts) {
        self.meshes = room_for(counts.mesh_members, self.meshes).max(FIRST_MESHES);
        self.large = room_for(counts.large_members, self.large).clamp(FIRST_LARGE, MAX_LARGE);
    }
}

/// It grows before it is full, and shrinks only when most of it is idle, so that it seldom changes.
fn room_for(wanted: u32, old_room: u32) -> u32 {
    let with_headroom = wanted.saturating_add(wanted / 4);
    let is_good = (old_room / 4..=old_room).contains(&with_headroom);
    if is_good {
        old_room
    } else {
        with_headroom
            .checked_next_power_of_two()
            .unwrap_or(u32::MAX)
    }
}
