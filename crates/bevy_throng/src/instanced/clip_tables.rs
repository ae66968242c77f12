//! Puts each clip in the catalog when a character first plays it alone, so that the GPU can pose
//! that character from its clock.

use std::ops::Range;
use std::sync::{Arc, Weak};

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use throng_core::Model;
use throng_gpu::transfer::Reservation;

use super::catalog::{Block, Catalog};
use crate::slots::SlotAllocator;
use crate::weak_key::WeakKey;

/// A clip in the catalog.
#[derive(Clone)]
pub(super) struct ClipTable {
    /// Held so that it is not freed.
    _block: Arc<Block>,
    pub(super) address: u32,
    pub(super) duration: f32,
    /// The number of its model's listed run, in which the kernel poses those who are meshes.
    pub(super) run: u32,
}

/// A model's tables last for as long as it does.
#[derive(Resource, Default)]
pub(super) struct ClipTables {
    models: HashMap<WeakKey<Model>, ModelTables>,
    runs: SlotAllocator,
}

struct ModelTables {
    model: Weak<Model>,
    /// One number.
    run: Range<u32>,
    /// By the index of the clip. It is `None` for one that can have no table.
    clips: HashMap<usize, Option<ClipTable>>,
}

impl ClipTables {
    /// `None` if the rig is too large, the clip too long, or the catalog full. Such a character is
    /// sent its pose on every frame, as one that blends is.
    pub(super) fn get(
        &mut self,
        model: &Arc<Model>,
        clip: usize,
        catalog: &mut Catalog,
    ) -> Option<ClipTable> {
        if !Reservation::can_list(model) {
            return None;
        }
        let tables = self
            .models
            .entry(WeakKey::new(model))
            .or_insert_with(|| ModelTables {
                model: Arc::downgrade(model),
                run: self.runs.allocate(1, u32::MAX).unwrap_or_default(),
                clips: HashMap::new(),
            });
        let run = tables.run.start;
        let table = tables.clips.entry(clip).or_insert_with(|| {
            let block = catalog
                .add(throng_instanced::catalog::clip(model, clip, run)?)
                .ok()?;
            Some(ClipTable {
                address: block.address(),
                _block: block,
                duration: model.clips()[clip].duration(),
                run,
            })
        });
        table.clone()
    }

    /// One past the last number of a run.
    pub(super) fn run_count(&self) -> usize {
        self.runs.end() as usize
    }

    /// Each model, with the number of its run.
    pub(super) fn runs(&self) -> impl Iterator<Item = (usize, Arc<Model>)> {
        let tables = self.models.values();
        tables.filter_map(|tables| Some((tables.run.start as usize, tables.model.upgrade()?)))
    }

    pub(super) fn free_unused(&mut self) {
        for (_, mut tables) in self.models.extract_if(|model, _| !model.is_alive()) {
            self.runs.free(&mut tables.run);
        }
    }
}
