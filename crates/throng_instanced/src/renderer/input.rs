//! All that the renderer is told about one frame.

use std::ops::Range;

use super::looks::Paint;
use crate::clock::FrameClock;
use crate::crowd::CrowdBuffers;
use crate::demand::{Demand, Detail, MemberDemand};
use crate::layout::{Affine, DrawRecord, Unit};
use crate::patches::Patches;
use crate::view::View;

/// One frame. The rows and the catalog keep whatever it does not change.
pub struct FrameInput<'a> {
    /// Whether its patches have every row that is in use. The GPU's rows are then cleared first.
    pub is_complete: bool,
    /// Its time.
    pub clock: FrameClock,
    /// Its thresholds.
    pub detail: Detail,
    /// The most that it can need.
    pub demand: Demand,
    /// The room that the members of its crowds are to have.
    pub members: MemberDemand,
    /// Its crowds, which have had their updates.
    pub crowds: &'a [&'a CrowdBuffers],
    /// One past the last row in use.
    pub row_count: u32,
    /// One past the last unit of the catalog that is in use.
    pub catalog_length: u32,
    /// New blocks of the catalog, each with its address.
    pub blocks: Vec<(u32, &'a [Unit])>,
    /// The looks that are to be written, once those blocks have been.
    pub paints: Vec<Paint<'a>>,
    /// The changes of each thread.
    pub patches: Vec<&'a Patches>,
    /// Ranked poses from the CPU back end, each with the index of its first matrix.
    pub cpu_poses: Vec<(u32, &'a [Affine])>,
    /// The matrices that the kernel has set aside for the poses which culling asks for.
    pub listed_poses: Range<u32>,
    /// The kernel's instances for each *run*, which is the instances that culling may list for one
    /// model. It is empty for a run that is not in use.
    pub runs: &'a [Range<u32>],
    /// The cameras, and then the shadow maps.
    pub views: &'a [View],
    /// Every draw. One that is not in use, or not ready, is all zeros.
    pub draws: &'a [DrawRecord],
    /// Whether any camera has motion vectors.
    pub has_motion: bool,
}

impl FrameInput<'_> {
    /// The size of all threads' patches of rows.
    pub(super) fn row_patch_bytes(&self) -> usize {
        self.patches.iter().map(|list| list.row_bytes().len()).sum()
    }

    /// The size of all threads' patches of the catalog.
    pub(super) fn catalog_patch_bytes(&self) -> usize {
        self.patches
            .iter()
            .map(|list| list.catalog_bytes().len())
            .sum()
    }
}
