//! All that the GPU is told about one crowd in one frame.

use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3A, Vec3};

use super::directory::Directory;
use crate::clock::FrameClock;
use crate::layout::{MachinePatch, MemberExtras, MemberPatch, MemberRecord, Unit};

/// One frame of one crowd. The members keep whatever it does not change, so none may be missed.
pub struct CrowdUpdate {
    /// It counts up by one on each frame, and comes back in the reports.
    pub number: u64,
    /// The crowd's own time.
    pub clock: FrameClock,
    /// Where the crowd is.
    pub world_from_crowd: Affine3A,
    /// Whether it is drawn. It moves on, and answers queries, in any case.
    pub is_visible: bool,
    /// The flags of each member's [`Row`](crate::Row).
    pub row_flags: u32,
    /// What its members share.
    pub directory: Arc<Directory>,
    /// Whether the members have [`MemberExtras`].
    pub has_extras: bool,
    /// The records before this one are kept from the last frame.
    pub kept_count: u32,
    /// Changes to those, in the order of their indices, with at most one for each.
    pub patches: Vec<MemberPatch>,
    /// All the records after those.
    pub new_records: Vec<MemberRecord>,
    /// Their extras, if they have any.
    pub new_extras: Vec<MemberExtras>,
    /// Their runs of the directory's state machine, if it has one.
    pub new_machine_units: Vec<Unit>,
    /// Changes to the runs of the kept members, which have been [merged](MachinePatch::merge).
    pub machine_patches: Vec<MachinePatch>,
    /// The rank of the joint that is tracked, if one is.
    pub tracked_rank: Option<u32>,
    /// Each is answered once.
    pub queries: Vec<Query>,
    /// The indices of members to send back. Unless there are none, they make one report.
    pub reads: Vec<Range<u32>>,
    /// The most GPU memory that its members may take.
    pub max_bytes: u64,
}

impl CrowdUpdate {
    /// One past the last record in use.
    pub fn member_count(&self) -> u32 {
        self.kept_count + self.new_records.len() as u32
    }
}

/// A question about where the members are.
#[derive(Clone, Copy, Debug)]
pub struct Query {
    /// It comes back with the answer.
    pub ticket: u64,
    /// In the world.
    pub shape: Shape,
}

/// What a [`Query`] looks in.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// Finds the nearest member whose body it hits.
    Ray {
        /// Where it starts.
        origin: Vec3,
        /// It has a length of 1.
        direction: Vec3,
        /// How far it goes.
        length: f32,
    },
    /// Finds the members whose positions are in it.
    Sphere {
        /// Its centre.
        centre: Vec3,
        /// Its radius.
        radius: f32,
        /// The most members to list. At most [`Self::MAX_CAPACITY`].
        capacity: u32,
    },
}

impl Shape {
    /// The most members that one answer can list.
    pub const MAX_CAPACITY: u32 = 1 << 16;
}
