//! Decides how many members of crowds can have rows and be meshes, and where those rows are.

use super::input::FrameInput;
use super::plan::MATRIX_BYTES;
use crate::layout::{MESH_UNIFORM_BYTES, ROW_STATE_BYTES};

/// The rows of members start at a multiple of this, so that they seldom move as characters come and go.
const ROW_ALIGNMENT: u32 = 1024;

/// The room for members in one frame.
///
/// There are two ranges of rows for them, which frames use in turn. So what the GPU remembers about a
/// member can be copied from its last row to its new one.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct MemberCapacity {
    /// Where the first of the two ranges starts.
    start: u32,
    /// The most members that get a row for having many points.
    pub(super) large: u32,
    /// The most that get one for being meshes.
    pub(super) meshes: u32,
}

impl MemberCapacity {
    /// As much as the frame asks for, within what the instanced characters leave of each buffer.
    pub(super) fn new(input: &FrameInput, buffer_limit: u64) -> Self {
        let wanted = &input.members;
        if wanted.count == 0 {
            return Self::default();
        }
        let start = input.row_count.next_multiple_of(ROW_ALIGNMENT);
        let spare_rows = (buffer_limit / ROW_STATE_BYTES).saturating_sub(start.into()) / 2;
        let spare_matrices =
            (buffer_limit / MATRIX_BYTES).saturating_sub(input.demand.palette_entries);
        let spare_entries =
            (buffer_limit / MESH_UNIFORM_BYTES).saturating_sub(input.demand.entries);

        let entries_per_mesh = u64::from(wanted.piece_count) * input.views.len() as u64;
        let meshes = u64::from(wanted.meshes)
            .min(spare_matrices / u64::from(wanted.palette_length.max(1)))
            .min(spare_entries / entries_per_mesh.max(1))
            .min(spare_rows);
        let large = u64::from(wanted.large).min(spare_rows - meshes);
        Self {
            start,
            large: large as u32,
            meshes: meshes as u32,
        }
    }

    /// The length of each of the two ranges.
    pub(super) fn rows_per_frame(self) -> u32 {
        self.large + self.meshes
    }

    /// Where the rows of the frame with this number start.
    pub(super) fn first_row(self, frame_number: u32) -> u32 {
        self.start + frame_number % 2 * self.rows_per_frame()
    }

    /// One past the last row of both ranges.
    pub(super) fn end(self) -> u32 {
        self.start + 2 * self.rows_per_frame()
    }
}
