//! Puts each clip in the catalog when a character first plays it alone, so that the GPU can pose
//! that character from its clock.

use std::ops::Range;
use std::sync::{Arc, Weak};

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use throng_core::Model;

use super::catalog::{Block, Catalog};
use crate::slots::SlotAllocator;
use crate::weak_key::WeakKey;

/// A clip in the catalog.
#[derive(Clone)]
pub(crate) struct ClipTable {
    /// Held so that it is not freed.
    _block: Arc<Block>,
    pub(crate) address: u32,
    pub(super) duration: f32,
    /// The number of its model's *listed run*. That is the list to which culling adds each character
    /// of the model that follows a clock and is drawn as a mesh, for the kernel to pose.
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
    /// Its [`ClipTable::run`], as the range of one number that was allocated.
    run: Range<u32>,
    /// By the index of the clip, with `None` for the rest pose. One that found no room has no table.
    clips: HashMap<Option<usize>, Option<ClipTable>>,
}

impl ClipTables {
    /// That of the clip with this index, or of the rest pose for `None`. There is none if the
    /// catalog is full.
    pub(super) fn get(
        &mut self,
        model: &Arc<Model>,
        clip: Option<usize>,
        catalog: &mut Catalog,
    ) -> Option<ClipTable> {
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
                .add(throng_instanced::catalog::clip(model, clip, run))
                .ok()?;
            Some(ClipTable {
                address: block.address(),
                _block: block,
                duration: clip.map_or(0.0, |clip| model.clips()[clip].duration()),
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
