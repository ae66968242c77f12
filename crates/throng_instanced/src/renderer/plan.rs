//! Works out how much room one frame gets, and where each of its lists is in the shared buffers.

use super::input::FrameInput;
use super::member_rows::MemberCapacity;
use crate::layout::{
    DrawRecord, ENTRY_WORDS, FIXED_COUNTERS, FrameUniform, MESH_UNIFORM_BYTES, NEARNESS_BINS,
    ORDER_WORDS, WORD_BYTES,
};

pub(super) const MATRIX_BYTES: u64 = size_of::<glam::Mat4>() as u64;

/// The layout of one frame.
#[derive(Clone, Default)]
pub(super) struct FramePlan {
    pub(super) uniform: FrameUniform,
    /// The contents of `tables`.
    pub(super) tables: Vec<u32>,
    /// The lengths of `counters` and `lists`, in words.
    pub(super) counter_words: u32,
    pub(super) list_words: u32,
    pub(super) member_capacity: MemberCapacity,
    pub(super) has_morphs: bool,
    /// Whether any draw is sorted.
    pub(super) has_sorting: bool,
}

/// Hands out one range after another.
struct Cursor {
    /// One past the last word that has been handed out.
    end: u32,
}

impl Cursor {
    /// Returns the start of the next `length` words.
    fn take(&mut self, length: u32) -> u32 {
        let start = self.end;
        self.end += length;
        start
    }
}

/// Whether the frame may have points. Those who find no room as meshes become points too.
pub(super) fn wants_points(input: &FrameInput, buffer_limit: u64) -> bool {
    let demand = &input.demand;
    let is_overfull = demand.palette_entries * MATRIX_BYTES > buffer_limit
        || demand.entries * MESH_UNIFORM_BYTES > buffer_limit;
    let has_members_without_meshes =
        input.members.count > MemberCapacity::new(input, buffer_limit).meshes.into();
    demand.has_points || is_overfull || has_members_without_meshes
}

impl FramePlan {
    /// `last` is the plan of the frame before, and `buffer_limit` is the most bytes in one buffer.
    pub(super) fn new(
        input: &FrameInput,
        last: &Self,
        has_canvases: bool,
        buffer_limit: u64,
    ) -> Self {
        let view_count = input.views.len() as u32;
        let draw_count = input.draws.len() as u32;
        let bucket_count = view_count * draw_count;

        // Skipping a number tells the GPU that the rows of members are no longer where they were.
        let member_capacity = MemberCapacity::new(input, buffer_limit);
        let step = if member_capacity == last.member_capacity {
            1
        } else {
            2
        };
        let number = last.uniform.number.wrapping_add(step);

        // Capacities. The lists of points get half of their buffer at most.
        let mut demand = input.demand;
        let member_meshes = u64::from(member_capacity.meshes);
        demand.meshes += member_meshes;
        demand.palette_entries += member_meshes * u64::from(input.members.palette_length);
        demand.entries += member_meshes * u64::from(input.members.piece_count * view_count);
        let mesh_capacity = demand.meshes as u32;
        let palette_capacity = demand.palette_entries.min(buffer_limit / MATRIX_BYTES) as u32;
        let entry_capacity = demand.entries.min(buffer_limit / MESH_UNIFORM_BYTES) as u32;
        let max_points = (buffer_limit / 2 / WORD_BYTES) as u32 / view_count.max(1);
        let point_capacity = if has_canvases {
            (input.row_count + member_capacity.rows_per_frame()).min(max_points)
        } else {
            0
        };

        // The tables.
        let mut tables = bytemuck::cast_slice::<DrawRecord, u32>(input.draws).to_vec();
        let layer_table = tables.len() as u32;
        for view in input.views {
            tables.extend(view.sees_layer_sets.iter().map(|&sees| u32::from(sees)));
        }
        let run_table = tables.len() as u32;
        tables.extend(input.runs.iter().flat_map(|run| [run.start, run.end]));

        let mut counters = Cursor {
            end: FIXED_COUNTERS,
        };
        // `lists` starts with a word for each character that is a mesh.
        let mut lists = Cursor { end: mesh_capacity };
        let uniform = FrameUniform {
            clock: input.clock.words(),
            row_count: input.row_count,
            view_count,
            camera_count: input.views.iter().filter(|view| view.is_camera()).count() as u32,
            draw_count,
            pixel_error: input.detail.pixel_error,
            point_pixels: input.detail.point_pixels,
            has_motion: input.has_motion.into(),
            first_listed_pose: input.listed_poses.start,
            pose_capacity: input.listed_poses.end,
            palette_capacity,
            mesh_capacity,
            entry_capacity,
            point_capacity,
            layer_set_count: input
                .views
                .first()
                .map_or(0, |view| view.sees_layer_sets.len() as u32),
            layer_table,
            run_table,
            run_counters: counters.take(input.runs.len() as u32),
            point_counters: counters.take(view_count),
            bucket_counters: counters.take(bucket_count),
            bucket_list: lists.take(bucket_count),
            point_lists: lists.take(view_count * point_capacity),
            entry_list: lists.take(entry_capacity * ENTRY_WORDS),
            order_list: lists.take(entry_capacity * ORDER_WORDS),
            number,
            first_member_row: member_capacity.first_row(number),
            member_row_capacity: member_capacity.rows_per_frame(),
            large_member_capacity: member_capacity.large,
            mesh_member_capacity: member_capacity.meshes,
            nearness_counters: counters.take(2 * NEARNESS_BINS),
            padding: 0,
        };
        Self {
            uniform,
            tables,
            counter_words: counters.end,
            list_words: lists.end,
            member_capacity,
            has_morphs: demand.has_morphs,
            has_sorting: input.draws.iter().any(|draw| draw.is_sorted != 0),
        }
    }

    pub(super) fn bucket_count(&self) -> u32 {
        self.uniform.view_count * self.uniform.draw_count
    }

    pub(super) fn has_meshes(&self) -> bool {
        self.uniform.entry_capacity > 0 && self.bucket_count() > 0
    }

    pub(super) fn has_points(&self) -> bool {
        self.uniform.point_capacity > 0
    }
}
