//! The few entities through which Bevy's passes reach the instanced characters.
//!
//! Each draw has a proxy with its mesh and material, and two more proxies stand for all points. Bevy
//! specialises their pipelines and queues them in every pass, as it does for any mesh.

use bevy::camera::visibility::{NoAutoAabb, NoFrustumCulling, RenderLayers};
use bevy::ecs::entity::Entities;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::pbr::wireframe::NoWireframe;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::batching::NoAutomaticBatching;

use super::draws::{Draw, Draws};
use super::outfits::Outfits;
use super::output::{InstancedFrame, PointsPair, RowOutputs};
use crate::mesh::{AnyMaterial, PaletteBinding, Proxy};

/// On the few mesh entities that stand for all [`Instanced`](crate::Instanced) characters in Bevy's
/// renderer. The plugin makes them again as needed, so leave them out of a scene that you save.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Clone, Debug, Default)]
#[require(NoAutomaticBatching, NoFrustumCulling, NoAutoAabb, NoWireframe)]
#[non_exhaustive]
#[type_path = "bevy_throng"]
pub struct InstancedProxy;

/// The materials of the points. The `render` folder makes them.
#[derive(Resource)]
pub(crate) struct PointsMaterials(pub(crate) PointsPair<AnyMaterial>);

/// The proxies of the points, while any draw has points.
#[derive(Resource, Default)]
pub(super) struct PointsProxies(Option<PointsPair<Entity>>);

/// Spawns the proxies that are lacking, which a game may also have despawned.
pub(super) fn update_proxies(
    mut draws: ResMut<Draws>,
    mut points_proxies: ResMut<PointsProxies>,
    outfits: Res<Outfits>,
    points_materials: Res<PointsMaterials>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut proxy_layers: Query<&mut RenderLayers, With<InstancedProxy>>,
    entities: &Entities,
    mut commands: Commands,
) {
    // A proxy is on every character's layers, and the GPU sorts out who is in which view.
    let layer_sets = outfits.layer_sets.iter();
    let all_layers = layer_sets.fold(RenderLayers::none(), |all, layers| all.union(layers));
    for mut layers in &mut proxy_layers {
        layers.set_if_neq(all_layers.clone());
    }

    let exists =
        |proxy: Option<Entity>| proxy.is_some_and(|proxy| entities.contains_spawned(proxy));
    for entry in &mut draws.entries {
        if !exists(entry.proxy) {
            entry.proxy = Some(spawn_proxy(&entry.draw, all_layers.clone(), &mut commands));
        }
    }

    let has_points = draws
        .entries
        .iter()
        .any(|entry| entry.draw.points.is_some());
    let is_kept = |pair: &PointsPair<Entity>| {
        has_points && exists(Some(pair.tiles)) && exists(Some(pair.lighting))
    };
    if let Some(pair) = points_proxies.0.take_if(|pair| !is_kept(pair)) {
        commands.entity(pair.tiles).try_despawn();
        commands.entity(pair.lighting).try_despawn();
    }
    if has_points && points_proxies.0.is_none() {
        // This mesh is never drawn.
        let mesh = Mesh3d(meshes.add(Triangle3d::default()));
        let mut spawn = |material: &AnyMaterial| {
            let mut entity =
                commands.spawn((InstancedProxy, Proxy, mesh.clone(), all_layers.clone()));
            material.insert_into(&mut entity, None);
            entity.id()
        };
        points_proxies.0 = Some(PointsPair {
            tiles: spawn(&points_materials.0.tiles),
            lighting: spawn(&points_materials.0.lighting),
        });
    }
}

/// Has Bevy sort each proxy that has moved by its new position. Bevy reads the position of a
/// see-through mesh only when it queues the mesh, and it queues it again if its `Mesh3d` has changed.
pub(super) fn sort_moved_proxies(
    mut moved: Query<&mut Mesh3d, (With<Proxy>, Changed<GlobalTransform>)>,
) {
    for mut mesh in &mut moved {
        mesh.set_changed();
    }
}

fn spawn_proxy(draw: &Draw, layers: RenderLayers, commands: &mut Commands) -> Entity {
    let mesh = Mesh3d(draw.mesh.at_level(0).clone());
    let skin = PaletteBinding::Shared.skinned_mesh(0);
    let mut entity = commands.spawn((InstancedProxy, Proxy, mesh, skin, layers));
    if !draw.mesh.morphs.is_empty() {
        let weights = vec![0.0; draw.mesh.morphs.len()];
        entity.insert(MeshMorphWeights::Value { weights });
    }
    draw.material.insert_into(&mut entity, None);
    entity.id()
}

/// Puts each proxy that may be see-through in the middle of its characters, which is where Bevy
/// sorts it among other see-through things.
pub(super) fn place_proxies(
    mut outputs: ResMut<RowOutputs>,
    mut frame: ResMut<InstancedFrame>,
    draws: Res<Draws>,
    points_proxies: Res<PointsProxies>,
    mut transforms: Query<&mut GlobalTransform, With<InstancedProxy>>,
) {
    frame.points_proxies = points_proxies.0;

    // The sum of the positions and their count, by the first number of each draw.
    let mut totals: HashMap<u32, Vec4> = HashMap::new();
    let threads = outputs.threads.iter_mut();
    for wearers in threads.flat_map(|output| output.wearers.values()) {
        for draw in &wearers.outfit.draws {
            // One that can be points is solid, so Bevy does not sort it.
            if !draw.can_be_points {
                let total = totals.entry(draw.numbers.start).or_default();
                *total += wearers.position_sum.extend(wearers.count);
            }
        }
    }
    for entry in &draws.entries {
        if let Some(total) = totals.get(&entry.draw.numbers.start)
            && let Some(mut transform) =
                entry.proxy.and_then(|proxy| transforms.get_mut(proxy).ok())
        {
            transform.set_if_neq(GlobalTransform::from_translation(
                total.truncate() / total.w,
            ));
        }
    }
}
