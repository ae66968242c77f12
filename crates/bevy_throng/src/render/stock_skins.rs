//! Watches the number of stock skins, which are the skinned meshes that Bevy animates itself.
//!
//! Bevy uploads its whole list of skinning matrices on every frame, and never shortens it. So after
//! a crowd of stock skins has gone, as it does when `ThrongScene` takes their scenes over, the render
//! world is told which are left, and cuts the list down to them.

use bevy::ecs::system::SystemParam;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;

use crate::mesh::IsStockSkin;

pub(super) struct StockSkin {
    pub(super) entity: Entity,
    pub(super) joint_count: u32,
}

#[derive(SystemParam)]
pub(super) struct StockSkins<'w, 's> {
    skins: Query<'w, 's, (Entity, &'static SkinnedMesh), IsStockSkin>,
    /// The most that there have been since they were last listed.
    peak_count: Local<'s, usize>,
}

impl StockSkins<'_, '_> {
    /// All stock skins, if more than half of them have gone since the last time.
    pub(super) fn list_if_many_have_gone(&mut self) -> Option<Vec<StockSkin>> {
        let count = self.skins.count();
        *self.peak_count = count.max(*self.peak_count);
        if count * 2 >= *self.peak_count {
            return None;
        }
        *self.peak_count = count;
        let skins = self.skins.iter().map(|(entity, skin)| StockSkin {
            entity,
            joint_count: skin.joints.len() as u32,
        });
        Some(skins.collect())
    }
}
