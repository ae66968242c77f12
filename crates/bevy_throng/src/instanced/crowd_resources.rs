//! What the `crowd` folder gets from this one on each frame: blocks of the catalog, and room.

use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use throng_core::Model;
use throng_instanced::layout::Unit;

use super::catalog::{Block, Catalog, CatalogFull};
use super::clip_tables::{ClipTable, ClipTables};
use super::outfits::GpuOutfit;
use super::output::{InstancedFrame, RowOutputs};
use crate::character::CharacterError;

/// A smaller rig counts as this large, since each mesh takes records in the kernel besides its joints.
const MIN_PALETTE_LENGTH: u32 = 32;

/// The most that any member of one crowd takes.
pub(crate) struct MemberSizes {
    /// See [`ClipTable::run`].
    run: u32,
    palette_length: u32,
    piece_count: u32,
    has_morphs: bool,
    can_be_points: bool,
    /// The outfits that may have see-through materials.
    mesh_only_outfits: Vec<Arc<GpuOutfit>>,
}

impl MemberSizes {
    /// Those of a crowd with no outfits yet. `table` is any of its model's.
    pub(crate) fn new(table: &ClipTable) -> Self {
        Self {
            run: table.run,
            palette_length: 0,
            piece_count: 0,
            has_morphs: false,
            can_be_points: false,
            mesh_only_outfits: Vec::new(),
        }
    }

    pub(crate) fn add(&mut self, outfit: &Arc<GpuOutfit>) {
        self.palette_length = self.palette_length.max(outfit.palette_length);
        self.piece_count = self.piece_count.max(outfit.draws.len() as u32);
        self.has_morphs |= !outfit.morph_reaches.is_empty();
        self.can_be_points |= outfit.can_be_points;
        if !outfit.can_be_points {
            self.mesh_only_outfits.push(outfit.clone());
        }
    }
}

#[derive(SystemParam)]
pub(crate) struct CrowdResources<'w> {
    catalog: ResMut<'w, Catalog>,
    clip_tables: ResMut<'w, ClipTables>,
    outputs: ResMut<'w, RowOutputs>,
    frame: ResMut<'w, InstancedFrame>,
}

impl CrowdResources<'_> {
    /// That of the clip with this index, or of the rest pose for `None`.
    pub(crate) fn clip_table(
        &mut self,
        model: &Arc<Model>,
        clip: Option<usize>,
    ) -> Result<ClipTable, CatalogFull> {
        self.clip_tables
            .get(model, clip, &mut self.catalog)
            .ok_or(CatalogFull)
    }

    pub(crate) fn add_block(&mut self, units: Vec<Unit>) -> Result<Arc<Block>, CatalogFull> {
        self.catalog.add(units)
    }

    /// The error for a crowd of this file that has met [`CatalogFull`].
    pub(crate) fn full_error(&self, file: &str) -> CharacterError {
        self.catalog.full_error_for_crowd(file)
    }

    /// Counts a crowd into this frame. `drawn_count` of its members are drawn, and `mesh_budget` is
    /// as in [`Self::set_budget`].
    pub(crate) fn add_crowd(
        &mut self,
        sizes: &MemberSizes,
        drawn_count: usize,
        mesh_budget: u32,
        position: Vec3A,
    ) {
        self.frame.has_crowds = true;
        if drawn_count == 0 {
            return;
        }
        let members = &mut self.frame.members;
        members.count += drawn_count as u64;
        members.palette_length = members.palette_length.max(sizes.palette_length);
        members.piece_count = members.piece_count.max(sizes.piece_count);

        // The device's room for palettes bounds the meshes too, however large the budget is.
        let fitting_count = self.frame.pose_capacity / sizes.palette_length.max(MIN_PALETTE_LENGTH);
        let mesh_count = drawn_count.min(mesh_budget.min(fitting_count) as usize) as u32;

        let mut output = self.outputs.threads.borrow_local_mut();
        output.demand.has_morphs |= sizes.has_morphs;
        output.demand.has_points |= sizes.can_be_points;
        output.add_run_demand(sizes.run, mesh_count);
        for outfit in &sizes.mesh_only_outfits {
            output.add_wearer(outfit, position);
        }
    }

    /// Says how many members of all crowds can be meshes, and how many can be rows of many points.
    /// It comes after the crowds have been added.
    pub(crate) fn set_budget(&mut self, meshes: u32, large: u32) {
        let members = &mut self.frame.members;
        // No more room is needed than there are members. Their count is rounded up so that the room
        // seldom changes, because the GPU forgets the members' rows whenever it does.
        let most = u32::try_from(members.count.next_power_of_two()).unwrap_or(u32::MAX);
        members.meshes = meshes.min(most);
        members.large = large.min(most);
    }
}
