//! Copies components from a character to its parts, where Bevy's renderer looks for them.

use bevy::camera::visibility::{NoFrustumCulling, RenderLayers, VisibilityRange};
use bevy::ecs::schedule::ScheduleConfigs;
use bevy::ecs::system::ScheduleSystem;
use bevy::light::{NotShadowCaster, NotShadowReceiver, TransmittedShadowReceiver};
use bevy::mesh::MeshTag;
use bevy::prelude::*;

use super::Outfit;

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
    changed: Query<(&Outfit, &C), Or<(Changed<C>, Changed<Outfit>)>>,
    without: Query<&Outfit, Without<C>>,
    mut removed: RemovedComponents<C>,
    mut commands: Commands,
) {
    for worn in without
        .iter_many(removed.read())
        .flat_map(|outfit| &outfit.worn)
    {
        commands.entity(worn.entity).try_remove::<C>();
    }
    for (outfit, component) in &changed {
        for worn in &outfit.worn {
            commands.entity(worn.entity).try_insert(component.clone());
        }
    }
}
