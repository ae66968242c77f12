//! What the instanced characters of one frame come to, and the gathering of that for the renderer.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use bevy::asset::UntypedAssetId;
use bevy::camera::visibility::RenderLayers;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::utils::Parallel;
use throng_core::Evaluator;
use throng_gpu::transfer::Reservation;
use throng_instanced::layout::Affine;
use throng_instanced::{Demand, Detail, FrameClock, MemberDemand, Patches, Row};

use super::catalog::{Block, Catalog};
use super::clip_tables::ClipTables;
use super::draws::Draws;
use super::outfits::{GpuOutfit, Outfits};
use super::point_material::PaintJob;
use super::row::RowAllocator;
use crate::mesh::MergedMesh;
use crate::timing::PoseCounts;

/// A thread takes room for this many matrices of ranked poses at a time.
const MATRICES_PER_CLAIM: u32 = 2048;

/// The instanced characters' share of a frame.
#[derive(Resource, Default)]
pub(crate) struct InstancedFrame {
    /// It counts up by one on each frame. The rows and the catalog are right only if none is missed.
    pub(crate) number: u64,
    /// Whether it has every row and every block, and so needs no frame before it.
    pub(crate) is_complete: bool,
    pub(crate) clock: FrameClock,
    pub(crate) detail: Detail,
    pub(crate) demand: Demand,
    pub(crate) members: MemberDemand,
    pub(super) has_crowds: bool,
    pub(crate) row_count: u32,
    pub(crate) catalog_length: u32,
    pub(crate) blocks: Vec<Arc<Block>>,
    pub(crate) paint_jobs: Vec<PaintJob>,
    pub(crate) changes: Vec<RowChanges>,
    /// What the kernel is to set aside, and the parts of that which culling fills.
    pub(crate) reservation: Reservation,
    pub(crate) listed_poses: Range<u32>,
    pub(crate) runs: Vec<Range<u32>>,
    pub(crate) draws: Vec<FrameDraw>,
    /// One past the last number that any of those has.
    pub(crate) draw_number_count: u32,
    pub(crate) points_proxies: Option<PointsPair<Entity>>,
    pub(crate) layer_sets: Vec<RenderLayers>,
    /// The most matrices in all ranked poses.
    pub(super) pose_capacity: u32,
}

/// What the renderer needs to know of a draw.
pub(crate) struct FrameDraw {
    pub(crate) proxy: Entity,
    pub(crate) mesh: Arc<MergedMesh>,
    pub(crate) material: UntypedAssetId,
    /// The number of its full mesh. Those of its coarser levels follow.
    pub(crate) first_number: u32,
}

/// What one thread sends to the GPU.
#[derive(Default)]
pub(crate) struct RowChanges {
    pub(crate) patches: Patches,
    /// Ranked poses from the CPU back end, end to end in the order of `pose_copies`.
    pub(crate) pose_matrices: Vec<Affine>,
    /// Where each run of those goes.
    pub(crate) pose_copies: Vec<Range<u32>>,
}

/// What one thread made of its characters. It is aligned so that no two share a cache line.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct RowOutput {
    pub(super) changes: RowChanges,
    pub(super) demand: Demand,
    pub(super) counts: PoseCounts,
    /// For each listed run, how many of its characters may be meshes.
    run_demand: Vec<u32>,
    /// Where the characters are that may have see-through materials, by the address of their outfit.
    pub(super) wearers: HashMap<u32, Wearers>,
    pub(super) evaluator: Evaluator,
    /// What is left of the room that it has taken for ranked poses.
    claimed_poses: Range<u32>,
}

/// Some of the characters that wear one outfit.
pub(super) struct Wearers {
    pub(super) outfit: Arc<GpuOutfit>,
    pub(super) position_sum: Vec3A,
    pub(super) count: f32,
}

#[derive(Resource, Default)]
pub(super) struct RowOutputs {
    pub(super) threads: Parallel<RowOutput>,
    pub(super) pose_allocator: PoseAllocator,
}

/// Hands out this frame's matrices for ranked poses, to all threads.
#[derive(Default)]
pub(super) struct PoseAllocator {
    taken: AtomicU32,
    capacity: u32,
}

impl RowOutputs {
    /// Empties them for a new frame, and keeps their memory.
    pub(super) fn clear(&mut self, pose_capacity: u32) {
        self.pose_allocator = PoseAllocator {
            taken: AtomicU32::new(0),
            capacity: pose_capacity,
        };
        for output in self.threads.iter_mut() {
            output.changes.clear();
            output.demand = Demand::default();
            output.counts = PoseCounts::default();
            output.run_demand.clear();
            output.wearers.clear();
            output.claimed_poses = 0..0;
        }
    }
}

impl RowChanges {
    fn clear(&mut self) {
        self.patches.clear();
        self.pose_copies.clear();
        // A frame with no poses from the CPU gives the memory back. Otherwise a switch to the GPU
        // back end would leave room for the whole crowd's poses allocated.
        if self.pose_matrices.is_empty() {
            self.pose_matrices = Vec::new();
        }
        self.pose_matrices.clear();
    }

    /// Says where the matrices that were just appended go. Neighbouring runs become one copy.
    pub(super) fn send_pose_to(&mut self, matrices: Range<u32>) {
        match self.pose_copies.last_mut() {
            Some(last) if last.end == matrices.start => last.end = matrices.end,
            _ => self.pose_copies.push(matrices),
        }
    }
}

impl RowOutput {
    /// Counts characters of one listed run that may be meshes.
    #[inline]
    pub(super) fn add_run_demand(&mut self, run: u32, count: u32) {
        let run = run as usize;
        self.run_demand
            .resize(self.run_demand.len().max(run + 1), 0);
        self.run_demand[run] += count;
    }

    /// Notes where someone is whose outfit may have see-through materials.
    pub(super) fn add_wearer(&mut self, outfit: &Arc<GpuOutfit>, position: Vec3A) {
        let wearers = self
            .wearers
            .entry(outfit.address)
            .or_insert_with(|| Wearers {
                outfit: outfit.clone(),
                position_sum: Vec3A::ZERO,
                count: 0.0,
            });
        wearers.position_sum += position;
        wearers.count += 1.0;
    }

    /// The matrices for a ranked pose. `None` once the device has no room for more.
    #[inline]
    pub(super) fn claim_pose(
        &mut self,
        joint_count: u32,
        allocator: &PoseAllocator,
    ) -> Option<Range<u32>> {
        if (self.claimed_poses.len() as u32) < joint_count {
            let length = MATRICES_PER_CLAIM.max(joint_count);
            let take = |taken: u32| Some(taken + length).filter(|&end| end <= allocator.capacity);
            let start = allocator
                .taken
                .fetch_update(Ordering::Relaxed, Ordering::Relaxed, take)
                .ok()?;
            self.claimed_poses = start..start + length;
        }
        let start = self.claimed_poses.start;
        self.claimed_poses.start += joint_count;
        Some(start..start + joint_count)
    }
}

/// Fills in the frame, from what the threads have found and from the caches.
pub(super) fn gather_frame(
    frame: ResMut<InstancedFrame>,
    outputs: ResMut<RowOutputs>,
    mut rows: ResMut<RowAllocator>,
    mut catalog: ResMut<Catalog>,
    mut draws: ResMut<Draws>,
    mut counts: ResMut<PoseCounts>,
    outfits: Res<Outfits>,
    clip_tables: Res<ClipTables>,
) {
    let frame = frame.into_inner();
    let outputs = outputs.into_inner();
    // A row that has been given up is overwritten with one that draws nothing.
    for index in rows.free_released() {
        let patches = &mut outputs.threads.borrow_local_mut().changes.patches;
        patches.set_row(index, &Row::default(), None);
    }
    frame.row_count = rows.row_count();
    frame.take_from_threads(outputs, &clip_tables, &mut counts);

    if frame.is_complete && !frame.is_empty() {
        catalog.resend();
    }
    frame.blocks = catalog.take_unsent();
    frame.catalog_length = catalog.length();
    frame.paint_jobs = draws.take_paint_jobs(frame.is_complete);
    frame.layer_sets.clone_from(&outfits.layer_sets);
    frame.draw_number_count = draws.number_count();
    frame.draws.clear();
    for entry in &draws.entries {
        frame.draws.extend(entry.proxy.map(|proxy| FrameDraw {
            proxy,
            mesh: entry.draw.mesh.clone(),
            material: entry.draw.material.id(),
            first_number: entry.draw.numbers.start,
        }));
    }
}

impl InstancedFrame {
    /// Whether it has neither instanced characters nor crowds.
    pub(crate) fn is_empty(&self) -> bool {
        self.row_count == 0 && !self.has_crowds
    }

    fn take_from_threads(
        &mut self,
        outputs: &mut RowOutputs,
        clip_tables: &ClipTables,
        counts: &mut PoseCounts,
    ) {
        let mut run_demand = vec![0; clip_tables.run_count()];
        self.demand = Demand::default();
        self.changes
            .resize_with(outputs.threads.iter_mut().count(), RowChanges::default);
        for (changes, output) in self.changes.iter_mut().zip(outputs.threads.iter_mut()) {
            std::mem::swap(changes, &mut output.changes);
            self.demand += output.demand;
            *counts += output.counts;
            for (total, count) in run_demand.iter_mut().zip(&output.run_demand) {
                *total += count;
            }
        }

        // The poses that culling asks for come after those that the threads have claimed.
        self.reservation = Reservation::default();
        self.runs = vec![0..0; run_demand.len()];
        let first_listed_pose = *outputs.pose_allocator.taken.get_mut();
        let mut pose_end = u64::from(first_listed_pose);
        for (run, model) in clip_tables.runs().filter(|&(run, _)| run_demand[run] > 0) {
            self.runs[run] = self.reservation.add_run(&model, run_demand[run]);
            pose_end += u64::from(run_demand[run]) * model.rig().joints().len() as u64;
        }
        self.listed_poses = first_listed_pose..pose_end.min(self.pose_capacity.into()) as u32;
        self.reservation.pose_matrices = self.listed_poses.end;
    }

    /// Moves this frame into `sent`, and takes that one's memory for the next.
    pub(crate) fn hand_over(&mut self, sent: &mut Self) {
        std::mem::swap(self, sent);
        self.number = sent.number + 1;
        self.pose_capacity = sent.pose_capacity;
        self.row_count = sent.row_count;
        self.has_crowds = sent.has_crowds;
        // The old frame must not keep blocks, models and meshes from being freed.
        self.blocks.clear();
        self.draws.clear();
        self.reservation = Reservation::default();
    }
}

/// One thing for each of the two draws that put points in a picture.
#[derive(Clone, Copy)]
pub(crate) struct PointsPair<T> {
    /// The draw that covers the tiles of a canvas, in each of Bevy's passes.
    pub(crate) tiles: T,
    /// The draw that lights the samples before that.
    pub(crate) lighting: T,
}
