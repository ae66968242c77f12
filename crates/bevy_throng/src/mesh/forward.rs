//! Copies components such as `RenderLayers` from a character, where the game puts them, to its mesh
//! entities, where Bevy's renderer looks for them.

use bevy::camera::visibility::{NoFrustumCulling, RenderLayers, VisibilityRange};
use bevy::ecs::schedule::ScheduleConfigs;
use bevy::ecs::system::ScheduleSystem;
use bevy::light::{NotShadowCaster, NotShadowReceiver, TransmittedShadowReceiver};
use bevy::mesh::MeshTag;
use bevy::prelude::*;

use super::entities::MeshEntities;

/// One system for each component that is forwarded.
pub(super) fn systems() -> ScheduleConfigs<ScheduleSystem> {
    (
        forward::<RenderLayers>,
        forward::<NotShadowCaster>,
        forward::<NotShadowReceiver>,
        forward::<TransmittedShadowReceiver>,
        forward::<MeshTag>,
        forward::<NoFrustumCulling>,
        forward::<VisibilityRange>,
    )
        .into_configs()
}

fn forward<C: Component + Clone>(
    changed: Query<(&MeshEntities, &C), Or<(Changed<C>, Changed<MeshEntities>)>>,
    without_component: Query<&MeshEntities, Without<C>>,
    mut removed: RemovedComponents<C>,
    mut commands: Commands,
) {
    for meshes in without_component.iter_many(removed.read()) {
        for entity in meshes.entities() {
            commands.entity(entity).try_remove::<C>();
        }
    }
    for (meshes, component) in &changed {
        for entity in meshes.entities() {
            commands.entity(entity).try_insert(component.clone());
        }
    }
}
