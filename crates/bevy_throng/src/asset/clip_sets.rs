//! Clips that one file borrows from another.
//!
//! A clip set is the clips of one file, baked for the skeleton of another. Each set is baked once,
//! on a background thread, and kept for as long as both files are loaded. A model that has borrowed
//! clips only lists its own clips and those of its sets, so any mix of sets is cheap to make.

use std::sync::{Arc, OnceLock, Weak};

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::tasks::AsyncComputeTaskPool;
use throng_core::backend::{self, ClipPool, ClipSet};
use throng_core::{BuildError, ClipOptions, Model, Rig};

use super::character_asset::CharacterData;
use crate::log_once::LogOnce;
use crate::weak_key::WeakKey;

/// Every clip set that has been asked for, and the models that have been made with them.
#[derive(Resource)]
pub(crate) struct ClipSets {
    /// Makes equal clips one, so that files with the same skeleton share what they borrow.
    pool: Arc<ClipPool>,
    /// The background task fills each cell when it is done.
    sets: HashMap<SetKey, Arc<OnceLock<BakeStatus>>>,
    /// Characters with the same sets, in the same order, get the same model.
    models: HashMap<ModelKey, Weak<Model>>,
}

#[derive(PartialEq, Eq, Hash)]
struct ModelKey {
    own_model: WeakKey<Model>,
    sets: Vec<WeakKey<ClipSet>>,
}

/// Everything that a bake depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
struct SetKey {
    borrower: WeakKey<Model>,
    source: WeakKey<CharacterData>,
    options: ClipOptions,
}

#[derive(Clone)]
pub(crate) enum BakeStatus {
    Baking,
    Baked(BakedClips),
    /// The two skeletons have so few bones in common that the clips would move next to nothing.
    OtherSkeleton,
    Failed(BuildError),
}

/// A clip set that is ready for [`ClipSets::model_with`].
#[derive(Clone)]
pub(crate) struct BakedClips {
    set: Arc<ClipSet>,
    /// The rig that they are baked for.
    rig: Arc<Rig>,
    /// The file that the clips come from.
    source_name: Arc<str>,
}

impl ClipSets {
    pub(super) fn new(pool: Arc<ClipPool>) -> Self {
        Self {
            pool,
            sets: HashMap::new(),
            models: HashMap::new(),
        }
    }

    /// For clips that are baked outside a set, to share them with any that are equal.
    #[cfg(feature = "animation_player")]
    pub(crate) fn pool(&self) -> &ClipPool {
        &self.pool
    }

    /// The clips of `source`, baked for the skeleton of `borrower`. The first call starts the bake.
    pub(crate) fn bake(
        &mut self,
        borrower: &Arc<CharacterData>,
        source: &Arc<CharacterData>,
        options: ClipOptions,
    ) -> BakeStatus {
        let key = SetKey {
            borrower: WeakKey::new(&borrower.model),
            source: WeakKey::new(source),
            options,
        };
        let cell = self.sets.entry(key).or_insert_with_key(|key| {
            let job = BakeJob {
                options: key.options.clone(),
                borrower: borrower.clone(),
                source: source.clone(),
                pool: self.pool.clone(),
            };
            job.start()
        });
        cell.get().cloned().unwrap_or(BakeStatus::Baking)
    }

    /// The model of `borrower`, with the clips of `sets` after its own. They may have been baked
    /// for its skeleton as it is without the bones of its garments.
    pub(crate) fn model_with(
        &mut self,
        borrower: &CharacterData,
        sets: &[BakedClips],
        log: &LogOnce,
    ) -> Arc<Model> {
        let own_model = &borrower.model;
        if sets.is_empty() {
            return own_model.clone();
        }
        let key = ModelKey {
            own_model: WeakKey::new(own_model),
            sets: sets.iter().map(|baked| WeakKey::new(&baked.set)).collect(),
        };
        if let Some(model) = self.models.get(&key).and_then(Weak::upgrade) {
            return model;
        }

        let mut clips = own_model.clips().to_vec();
        for baked in sets {
            if Arc::ptr_eq(&baked.rig, own_model.rig()) {
                clips.extend_from_slice(baked.set.clips());
            } else {
                let extend = |clip| backend::extend_clip(clip, &baked.rig, own_model.rig());
                clips.extend(baked.set.clips().iter().map(|clip| Arc::new(extend(clip))));
            }
            baked.warn_of_unmatched_bones(own_model.name(), log);
        }
        let model = Arc::new(Model::new(own_model.name(), own_model.rig().clone(), clips));
        self.models.insert(key, Arc::downgrade(&model));
        model
    }

    /// Frees the sets of files that have been unloaded or replaced, and forgets unused models.
    pub(crate) fn prune(&mut self) {
        self.sets
            .retain(|key, _| key.borrower.is_alive() && key.source.is_alive());
        self.models.retain(|_, model| model.strong_count() > 0);
    }
}

impl BakedClips {
    pub(crate) fn clip_count(&self) -> usize {
        self.set.clips().len()
    }

    fn warn_of_unmatched_bones(&self, borrower_name: &str, log: &LogOnce) {
        let warn = |has: &str, lacks: &str, bones: &[String]| {
            if !bones.is_empty() {
                log.warn(format_args!(
                    "{has} has bones that {lacks} lacks: {bones:?}."
                ));
            }
        };
        warn(&self.source_name, borrower_name, self.set.missing_bones());
        warn(borrower_name, &self.source_name, self.set.undriven_bones());
    }
}

/// What the background task needs to bake one set.
struct BakeJob {
    options: ClipOptions,
    borrower: Arc<CharacterData>,
    source: Arc<CharacterData>,
    pool: Arc<ClipPool>,
}

impl BakeJob {
    /// Returns the cell that the result will be put in.
    fn start(self) -> Arc<OnceLock<BakeStatus>> {
        let cell = Arc::new(OnceLock::new());
        let task_cell = cell.clone();
        let task = AsyncComputeTaskPool::get().spawn(async move {
            // The bake runs before the cell is touched, so that reading the cell never waits.
            let status = self.run();
            task_cell.get_or_init(|| status);
        });
        task.detach();
        cell
    }

    fn run(self) -> BakeStatus {
        let result = ClipSet::bake(
            &self.borrower.model,
            &self.source.model,
            &self.options,
            self.borrower.error_bound,
            &self.pool,
        );
        match result {
            Ok(set) if set.moves_next_to_nothing() => BakeStatus::OtherSkeleton,
            Ok(set) => BakeStatus::Baked(BakedClips {
                set: Arc::new(set),
                rig: self.borrower.model.rig().clone(),
                source_name: self.source.model.name().into(),
            }),
            Err(error) => BakeStatus::Failed(error),
        }
    }
}
