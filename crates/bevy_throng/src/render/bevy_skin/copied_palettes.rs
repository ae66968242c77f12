//! Copies each visible mesh's skinning matrices into the range that Bevy keeps for that mesh. This
//! is the way on devices such as WebGL2, where every character is on the CPU back end.
//!
//! Posing writes only the slots that have changed, as it would in a buffer on the GPU. So a copy of
//! all slots is kept here, on the CPU, and the meshes are filled from that.

use std::ops::Range;

use bevy::ecs::entity::EntityHashMap;
use bevy::pbr::SkinUniforms;
use bevy::prelude::*;
use bevy::render::renderer::RenderQueue;
use throng_gpu::Stage;

use crate::mesh::VisibleMesh;
use crate::pose::{Destination, MatrixCopy};
use crate::render::frame::{CurrentFrame, Frame};
use crate::render::pose_pass::MATRIX_BYTES;
use crate::timing::Timeline;

/// After a crowd has gone, memory for more than this many times the slots in use is given back.
const MAX_OVERSIZE: usize = 4;

/// Stands in for the palette buffers.
#[derive(Resource, Default)]
pub(super) struct CpuPalettes {
    /// The latest matrix of each slot.
    matrices: Vec<Mat4>,
    /// For each slot, whether this frame has written it as new, with no previous matrix.
    is_new: Vec<bool>,
}

impl CpuPalettes {
    fn update(&mut self, frame: &Frame) {
        let slot_count = frame.palette_slot_end as usize;
        self.matrices.resize(slot_count, Mat4::ZERO);
        self.matrices.shrink_to(MAX_OVERSIZE * slot_count);
        self.is_new.clear();
        self.is_new.resize(slot_count, false);

        for output in &frame.poses {
            let mut remaining = output.matrices.as_slice();
            for copy in &output.matrix_copies {
                let (matrices, after) = remaining.split_at(copy.slots.len());
                self.write(copy, matrices);
                remaining = after;
            }
        }
    }

    /// The run may reach past the last slot, if a character was despawned after it had been posed.
    fn write(&mut self, copy: &MatrixCopy, matrices: &[Mat4]) {
        let end = self.matrices.len().min(copy.slots.end as usize);
        let start = end.min(copy.slots.start as usize);
        self.matrices[start..end].copy_from_slice(&matrices[..end - start]);
        let is_new = copy.destination == Destination::CurrentAndPrevious;
        self.is_new[start..end].fill(is_new);
    }
}

/// What has been copied into Bevy's buffer.
#[derive(Resource, Default)]
pub(super) struct Copies {
    /// Where each mesh's matrices start, in this frame and in the last.
    starts: EntityHashMap<u32>,
    last_starts: EntityHashMap<u32>,
    /// The ranges for which Bevy's previous buffer holds nothing of the same mesh.
    without_previous: Vec<Range<usize>>,
}

/// A new device has new, empty buffers.
pub(super) fn forget_copies(mut commands: Commands) {
    commands.insert_resource(Copies::default());
}

/// Runs before Bevy uploads its matrices.
pub(super) fn copy_palettes(
    current: Res<CurrentFrame>,
    mut palettes: ResMut<CpuPalettes>,
    mut skins: ResMut<SkinUniforms>,
    copies: ResMut<Copies>,
    timeline: Res<Timeline>,
) {
    let _span = timeline.span(Stage::Upload);
    let copies = copies.into_inner();
    std::mem::swap(&mut copies.starts, &mut copies.last_starts);
    copies.starts.clear();
    let Some(frame) = &current.0 else {
        return;
    };
    palettes.update(frame);
    for mesh in &frame.visible.meshes {
        copies.copy_mesh(mesh, &palettes, &mut skins);
    }
}

impl Copies {
    fn copy_mesh(&mut self, mesh: &VisibleMesh, palettes: &CpuPalettes, skins: &mut SkinUniforms) {
        let slots = mesh.slots.start as usize..mesh.slots.end as usize;
        let Some(source) = palettes.matrices.get(slots.clone()) else {
            return;
        };
        let Some(start) = skins.skin_index(mesh.entity.into()) else {
            return;
        };
        let range = start as usize..start as usize + source.len();
        let Some(target) = skins.current_staging_buffer.get_mut(range.clone()) else {
            return;
        };
        target.copy_from_slice(source);

        self.starts.insert(mesh.entity, start);
        let was_there = self.last_starts.get(&mesh.entity) == Some(&start);
        if !was_there || palettes.is_new[slots].contains(&true) {
            self.without_previous.push(range);
        }
    }
}

/// Gives the meshes that have no previous matrices their current ones, so that their motion vectors
/// are zero. It runs after Bevy has swapped its buffers.
pub(super) fn copy_previous_palettes(
    skins: Res<SkinUniforms>,
    mut copies: ResMut<Copies>,
    queue: Res<RenderQueue>,
) {
    for range in copies.without_previous.drain(..) {
        let offset = range.start as u64 * MATRIX_BYTES;
        let matrices = &skins.current_staging_buffer[range];
        queue.write_buffer(&skins.prev_buffer, offset, bytemuck::cast_slice(matrices));
    }
}
