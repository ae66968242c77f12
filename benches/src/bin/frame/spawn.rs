//! Loads the model in the form that a way needs, and spawns the crowd from it.

use bevy::asset::{AssetPath, UntypedAssetId};
use bevy::ecs::bundle::NoBundleEffect;
use bevy::gltf::Gltf;
use bevy::prelude::*;
use bevy_throng::ThrongScene;
use bevy_throng::prelude::*;
use throng_benches::UPPER_LAYER_WEIGHT;
use throng_stage::{PendingBevyClip, run_until};

use crate::arguments::Way;
use crate::crowd::{Population, Walker, clip_node};
use crate::members::spawn_members;

/// What each character is spawned from.
pub(crate) enum Template {
    /// A `Character`.
    Character(Handle<CharacterAsset>),
    /// A glTF scene with Bevy's own `AnimationPlayer`.
    Scene(Handle<Gltf>),
    /// An entity with these meshes as its children, and no animation.
    Unskinned(Vec<Part>),
}

/// One of the meshes that a character is drawn with.
#[derive(Bundle, Clone)]
pub(crate) struct Part {
    mesh: Mesh3d,
    material: MeshMaterial3d<StandardMaterial>,
}

impl Template {
    /// Runs frames until the file and its textures have loaded or failed.
    pub(crate) fn load(app: &mut App, way: Way, path: AssetPath<'static>) -> Self {
        let server = app.world().resource::<AssetServer>().clone();
        if matches!(way, Way::Bevy | Way::Player) {
            let gltf = server.load(path);
            wait_for_file(app, &server, gltf.id().untyped());
            Self::Scene(gltf)
        } else {
            let model = server.load(path);
            wait_for_file(app, &server, model.id().untyped());
            Self::Character(model)
        }
    }

    /// Turns a character into the meshes that it is drawn with, less their joints and weights.
    pub(crate) fn into_unskinned(self, app: &mut App) -> Self {
        let Self::Character(model) = &self else {
            return self;
        };
        // One character lives for a frame, so that the plugin makes its parts. The app has no
        // other meshes yet.
        let character = app.world_mut().spawn(Character(model.clone())).id();
        app.update();
        let world = app.world_mut();
        let skinned_parts: Vec<Part> = world
            .query::<(&Mesh3d, &MeshMaterial3d<StandardMaterial>)>()
            .iter(world)
            .map(|(mesh, material)| Part {
                mesh: mesh.clone(),
                material: material.clone(),
            })
            .collect();
        world.despawn(character);

        let mut meshes = world.resource_mut::<Assets<Mesh>>();
        let mut parts = Vec::new();
        for part in skinned_parts {
            if let Some(mesh) = meshes.get(&part.mesh).and_then(without_skin) {
                parts.push(Part {
                    mesh: Mesh3d(meshes.add(mesh)),
                    material: part.material,
                });
            }
        }
        Self::Unskinned(parts)
    }

    /// Spawns the whole crowd, and runs no frame.
    pub(crate) fn spawn_crowd(&self, world: &mut World, way: Way) {
        let population = world.resource::<Population>().clone();
        match self {
            Self::Character(model) if way == Way::Crowd => spawn_members(world, &population, model),
            Self::Character(model) if way.is_instanced() => {
                spawn_characters(world, &population, model, Instanced)
            }
            Self::Character(model) => spawn_characters(world, &population, model, ()),
            Self::Scene(gltf) => {
                let scenes = spawn_scenes(world, &population, gltf);
                if way == Way::Player {
                    world.insert_batch(scenes.iter().map(|&root| (root, ThrongScene::default())));
                }
            }
            Self::Unskinned(parts) => spawn_unskinned(world, &population, parts),
        }
    }
}

/// Runs frames until a file and all that it depends on have loaded, or one of them has failed.
pub(crate) fn wait_for_file(app: &mut App, server: &AssetServer, file: UntypedAssetId) {
    run_until(app, "the model", |_| {
        let state = server.get_recursive_dependency_load_state(file);
        state.is_some_and(|state| state.is_loaded() || state.is_failed())
    });
}

/// A copy of an indexed mesh that Bevy will not skin.
fn without_skin(skinned: &Mesh) -> Option<Mesh> {
    let skin_attributes = [
        Mesh::ATTRIBUTE_JOINT_INDEX.id,
        Mesh::ATTRIBUTE_JOINT_WEIGHT.id,
    ];
    let mut mesh = Mesh::new(skinned.primitive_topology(), default());
    mesh.insert_indices(skinned.indices()?.clone());
    for (attribute, values) in skinned.attributes() {
        if !skin_attributes.contains(&attribute.id) {
            mesh.insert_attribute(*attribute, values.clone());
        }
    }
    Some(mesh)
}

/// The components that a character's root has in every way but `crowd`.
fn root_components(population: &Population, index: usize) -> (Walker, Transform, Visibility) {
    let transform = population.grid.place(index);
    let home = transform.translation;
    (Walker { index, home }, transform, Visibility::default())
}

fn spawn_characters(
    world: &mut World,
    population: &Population,
    model: &Handle<CharacterAsset>,
    extra: impl Bundle<Effect: NoBundleEffect> + Copy,
) {
    let bundles = (0..population.count).map(|index| {
        let mut animator = Animator::default();
        population.workload.start(&mut animator, index);
        (
            root_components(population, index),
            Character(model.clone()),
            animator,
            extra,
        )
    });
    let characters: Vec<Entity> = world.spawn_batch(bundles).collect();

    if let Some(bone) = population.tracked_bone {
        let tracking = |&character: &Entity| (character, TrackedBones::new([bone]));
        world.insert_batch(characters.iter().map(tracking));
    }
}

/// Returns the scenes' roots. There are none if the file failed to load.
fn spawn_scenes(world: &mut World, population: &Population, gltf: &Handle<Gltf>) -> Vec<Entity> {
    let Some(gltf) = world.resource::<Assets<Gltf>>().get(gltf) else {
        return Vec::new();
    };
    let workload = &population.workload;
    let scene = gltf.default_scene.as_ref().or(gltf.scenes.first());
    let scene = scene.cloned().unwrap_or_default();
    let duration = world
        .resource::<Assets<AnimationClip>>()
        .get(&gltf.animations[workload.clip])
        .map_or(0.0, AnimationClip::duration);

    // The graph has a clip for each layer, and at least two, for fades to go between.
    let clips = (0..population.layers.max(2))
        .map(|offset| gltf.animations[workload.clip_after(offset)].clone());
    let (graph, nodes) = AnimationGraph::from_clips(clips);
    let graph = world.add_asset(graph);

    let bundles = (0..population.count).map(|index| {
        let clip = PendingBevyClip {
            graph: graph.clone(),
            node: nodes[0],
            time: workload.phase(index) * duration,
            speed: 1.0,
        };
        (
            clip,
            root_components(population, index),
            WorldAssetRoot(scene.clone()),
        )
    });
    world.spawn_batch(bundles).collect()
}

fn spawn_unskinned(world: &mut World, population: &Population, parts: &[Part]) {
    for index in 0..population.count {
        let own_parts = parts.to_vec();
        let children = Children::spawn(SpawnIter(own_parts.into_iter()));
        world.spawn((root_components(population, index), children));
    }
}

/// Gives each of Bevy's players as many clips as a character has layers.
///
/// The players exist only once their scenes have spawned, so this is a step of its own.
pub(crate) fn add_layers_to_players(world: &mut World) {
    let layers = world.resource::<Population>().layers;
    for mut player in world.query::<&mut AnimationPlayer>().iter_mut(world) {
        for layer in 1..layers {
            player
                .play(clip_node(layer))
                .repeat()
                .set_weight(UPPER_LAYER_WEIGHT);
        }
    }
}
