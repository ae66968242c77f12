//! Spawns the crowd in each way, and keeps it moving.

use std::time::Duration;

use bevy::asset::AssetPath;
use bevy::diagnostic::FrameCount;
use bevy::gltf::Gltf;
use bevy::prelude::*;
use bevy_throng::ThrongScene;
use bevy_throng::prelude::*;
use throng_benches::Cast;
use throng_stage::{Grid, StockClip, run_until};

use crate::{Arguments, Way};

#[derive(Resource)]
pub(crate) struct Crowd {
    pub(crate) arguments: Arguments,
    pub(crate) cast: Cast,
    pub(crate) grid: Grid,
}

#[derive(Component)]
struct Member {
    index: usize,
    home: Vec3,
}

pub(crate) enum Source {
    Ours(Handle<CharacterAsset>),
    Stock(Handle<Gltf>),
    Unskinned(Vec<(Mesh3d, MeshMaterial3d<StandardMaterial>)>),
}

const FADE: f32 = 0.25;

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, (walk, (fade_ours, fade_stock), steer).chain());
}

impl Source {
    pub(crate) fn load(app: &mut App, way: Way, path: AssetPath<'static>) -> Self {
        let server = app.world().resource::<AssetServer>().clone();
        let (id, source) = match way {
            Way::Bevy | Way::Player => {
                let handle = server.load(path);
                (handle.id().untyped(), Self::Stock(handle))
            }
            _ => {
                let handle = server.load(path);
                (handle.id().untyped(), Self::Ours(handle))
            }
        };
        run_until(app, "the model", |_| {
            server
                .get_recursive_dependency_load_state(id)
                .is_some_and(|state| state.is_loaded() || state.is_failed())
        });
        source
    }

    /// The meshes that a character is drawn with, less their joints and weights.
    pub(crate) fn unskinned(self, app: &mut App) -> Self {
        let Self::Ours(model) = &self else {
            return self;
        };
        let character = app.world_mut().spawn(Character(model.clone())).id();
        app.update();
        let world = app.world_mut();
        let parts: Vec<_> = world
            .query::<(&Mesh3d, &MeshMaterial3d<StandardMaterial>)>()
            .iter(world)
            .map(|(mesh, material)| (mesh.clone(), material.clone()))
            .collect();
        world.despawn(character);
        let mut meshes = world.resource_mut::<Assets<Mesh>>();
        let unskinned = parts.into_iter().filter_map(|(mesh, material)| {
            let skinned = meshes.get(&mesh)?;
            let mut mesh = Mesh::new(skinned.primitive_topology(), default())
                .with_inserted_indices(skinned.indices()?.clone());
            let is_skin = |id| {
                [
                    Mesh::ATTRIBUTE_JOINT_INDEX.id,
                    Mesh::ATTRIBUTE_JOINT_WEIGHT.id,
                ]
                .contains(&id)
            };
            skinned
                .attributes()
                .filter(|(attribute, _)| !is_skin(attribute.id))
                .for_each(|(attribute, values)| mesh.insert_attribute(*attribute, values.clone()));
            Some((Mesh3d(meshes.add(mesh)), material))
        });
        Self::Unskinned(unskinned.collect())
    }

    pub(crate) fn spawn(&self, world: &mut World, way: Way) {
        let Crowd {
            arguments,
            cast,
            grid,
        } = world.resource::<Crowd>();
        let (cast, grid, workload) = (cast.clone(), *grid, arguments.workload.clone());
        let members = (0..workload.count as usize).map(|index| {
            (
                Member {
                    index,
                    home: grid.place(index).translation,
                },
                grid.place(index),
                Visibility::default(),
            )
        });
        let members: Vec<_> = match self {
            Self::Ours(model) => {
                let characters = members.map(|member| {
                    let mut animator = Animator::default();
                    cast.start(&mut animator, member.0.index);
                    (member, Character(model.clone()), animator)
                });
                world.spawn_batch(characters).collect()
            }
            Self::Unskinned(parts) => {
                let with_parts = |member| {
                    world
                        .spawn((
                            member,
                            Children::spawn(SpawnIter(parts.clone().into_iter())),
                        ))
                        .id()
                };
                return members.map(with_parts).for_each(drop);
            }
            Self::Stock(gltf) => {
                let Some(gltf) = world.resource::<Assets<Gltf>>().get(gltf) else {
                    return;
                };
                let scene = gltf
                    .default_scene
                    .clone()
                    .or(gltf.scenes.first().cloned())
                    .unwrap_or_default();
                let duration = world
                    .resource::<Assets<AnimationClip>>()
                    .get(&gltf.animations[cast.clip])
                    .map_or(0.0, AnimationClip::duration);
                let (graph, nodes) = AnimationGraph::from_clips(
                    (0..workload.layers.max(2) as usize)
                        .map(|step| gltf.animations[cast.other_clip(step)].clone()),
                );
                let graph = world.add_asset(graph);
                let clip = |index| StockClip {
                    graph: graph.clone(),
                    node: nodes[0],
                    time: cast.phase(index) * duration,
                    speed: 1.0,
                };
                world
                    .spawn_batch(members.map(|member| {
                        (clip(member.0.index), member, WorldAssetRoot(scene.clone()))
                    }))
                    .collect()
            }
        };
        if way == Way::Player {
            world.insert_batch(
                members
                    .iter()
                    .map(|&member| (member, ThrongScene::default())),
            );
        }
        if let Some(hand) = cast
            .hand
            .filter(|_| workload.track && matches!(self, Self::Ours(_)))
        {
            world.insert_batch(
                members
                    .iter()
                    .map(|&member| (member, TrackedBones::new([hand]))),
            );
        }
    }
}

/// Gives each of Bevy's players as many clips as our characters have layers.
pub(crate) fn add_stock_layers(world: &mut World) {
    let layers = world.resource::<Crowd>().arguments.workload.layers;
    for mut player in world.query::<&mut AnimationPlayer>().iter_mut(world) {
        (1..layers).for_each(|layer| {
            _ = player
                .play(AnimationNodeIndex::new(layer as usize + 1))
                .repeat()
                .set_weight(0.5)
        });
    }
}

fn walk(mut members: Query<(&Member, &mut Transform)>, time: Res<Time>) {
    members.par_iter_mut().for_each(|(member, mut transform)| {
        transform.translation =
            member.home + Vec3::Z * 0.2 * (time.elapsed_secs() * 2.0 + member.index as f32).sin();
    });
}

impl Crowd {
    /// Whether the character at this place in a query starts a fade now, and to which of two clips.
    fn fade(&self, place: usize, frame: &FrameCount) -> Option<usize> {
        let (period, turn) = (
            ((100.0 / self.arguments.fades) as usize).max(1),
            place + frame.0 as usize,
        );
        (turn % period == 0).then_some(turn / period % 2)
    }
}

fn fade_ours(
    mut animators: Query<&mut Animator, Without<ThrongScene>>,
    crowd: Res<Crowd>,
    frame: Res<FrameCount>,
) {
    for (place, mut animator) in animators
        .iter_mut()
        .enumerate()
        .take_while(|_| crowd.arguments.fades > 0.0)
    {
        crowd
            .fade(place, &frame)
            .inspect(|&clip| _ = animator.restart(crowd.cast.other_clip(clip)).fade_in(FADE));
    }
}

fn fade_stock(
    mut players: Query<(&mut AnimationPlayer, &mut AnimationTransitions)>,
    crowd: Res<Crowd>,
    frame: Res<FrameCount>,
) {
    for (place, (mut player, mut transitions)) in players
        .iter_mut()
        .enumerate()
        .take_while(|_| crowd.arguments.fades > 0.0)
    {
        crowd.fade(place, &frame).inspect(|&clip| {
            _ = transitions
                .play(
                    &mut player,
                    AnimationNodeIndex::new(clip + 1),
                    Duration::from_secs_f32(FADE),
                )
                .repeat()
        });
    }
}

fn steer(mut animators: Query<(&mut Animator, &Transform)>, crowd: Res<Crowd>) {
    if crowd.cast.steers() {
        animators
            .par_iter_mut()
            .for_each(|(mut animator, transform)| {
                crowd
                    .cast
                    .steer(&mut animator, transform.translation, transform.scale.x)
            });
    }
}
