//! Decides when a glTF scene is taken over by the plugin, and when it is given back.

use bevy::ecs::entity::{EntityHashMap, EntityIndexSet};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::world_serialization::{WorldInstance, WorldInstanceReady, WorldInstanceSpawner};
use throng_gltf::SceneChoice;

use super::parking::{self, Parked, TakenOver};
use super::survey::Survey;
use crate::animator::Animator;
use crate::asset::{CharacterAsset, CharacterLoaderSettings, GltfCharacters};
use crate::bones::Bones;
use crate::character::Character;
use crate::error::Log;
use crate::loading::Loaded;
use crate::schedule::ThrongSystems;

/// Beside a `WorldAssetRoot` of a glTF scene: has the plugin evaluate and draw it.
///
/// The scene's `AnimationPlayer` stays where it is and is used as before. This entity becomes a
/// [`Character`], so bone queries, attachments and steering work on it. Joints and meshes are
/// disabled and taken out of the hierarchy, bar the joints that the game needs:
/// those with children that it added, with [`KeepJoint`], or named in [`Self::keeping`].
///
/// Removing the component restores the scene. So does anything that the plugin cannot evaluate,
/// with one warning that says why.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_throng"]
pub struct ThrongScene {
    pub(super) kept: Vec<String>,
}

impl ThrongScene {
    /// Keeps the joints with these names in place, with a right `GlobalTransform`.
    pub fn keeping<S: Into<String>>(names: impl IntoIterator<Item = S>) -> Self {
        Self {
            kept: names.into_iter().map(Into::into).collect(),
        }
    }
}

/// On a joint of a [`ThrongScene`]: keeps it in place, with a right `GlobalTransform`.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Clone, Debug, Default)]
#[type_path = "bevy_throng"]
pub struct KeepJoint;

#[derive(Resource, Default)]
pub(super) struct Scenes {
    /// To be taken over, or taken over afresh, as soon as they can be.
    wanted: EntityIndexSet,
    /// Spawned in this frame. The game gets one `Update` with the whole scene.
    just_spawned: EntityIndexSet,
    declined: EntityIndexSet,
    /// Keeps the files of waiting scenes loading.
    files: EntityHashMap<Handle<CharacterAsset>>,
}

impl Scenes {
    pub(super) fn decline(
        &mut self,
        root: Entity,
        file: &str,
        reason: impl std::fmt::Display,
        log: &Log,
    ) {
        log.warn(format_args!(
            "A scene of {file} stays with Bevy's player, because {reason}."
        ));
        self.declined.insert(root);
    }
}

pub(super) fn plugin(app: &mut App) {
    app.register_type::<(ThrongScene, KeepJoint)>()
        .add_observer(
            |ready: On<WorldInstanceReady>, mut scenes: ResMut<Scenes>| {
                _ = scenes.just_spawned.insert(ready.entity)
            },
        )
        .add_observer(|removed: On<Remove, ThrongScene>, mut commands: Commands| {
            let root = removed.entity;
            commands.queue(move |world: &mut World| parking::restore(world, root));
        })
        .add_observer(|kept: On<Add, KeepJoint>, mut waker: Waker| waker.wake(kept.entity))
        .add_observer(wake_parent)
        .add_systems(
            PostUpdate,
            (
                (notice_changes, follow_rigs, take_over)
                    .chain()
                    .in_set(ThrongSystems::Prepare)
                    .before(super::drive::let_go),
                give_back
                    .in_set(ThrongSystems::Prepare)
                    .after(super::drive::drive)
                    .before(crate::advance::settle),
                place_kept_joints
                    .in_set(ThrongSystems::Attach)
                    .before(crate::bones::follow),
            ),
        );
}

/// Has a scene surveyed again, because the game needs a joint that was put away.
#[derive(SystemParam)]
struct Waker<'w, 's> {
    parked: Query<'w, 's, &'static Parked, Allow<Disabled>>,
    scenes: ResMut<'w, Scenes>,
}

impl Waker<'_, '_> {
    fn wake(&mut self, joint: Entity) {
        self.scenes
            .wanted
            .extend(self.parked.get(joint).map(|parked| parked.0));
    }
}

fn wake_parent(child: On<Insert, ChildOf>, parents: Query<&ChildOf>, mut waker: Waker) {
    parents
        .get(child.entity)
        .into_iter()
        .for_each(|parent| waker.wake(parent.parent()));
}

fn notice_changes(
    mut scenes: ResMut<Scenes>,
    changed: Query<Entity, Changed<ThrongScene>>,
    (all, taken): (
        Query<Entity, With<ThrongScene>>,
        Query<(Entity, &TakenOver)>,
    ),
    (new_graphs, mut clip_events): (
        Query<(), Changed<AnimationGraphHandle>>,
        MessageReader<AssetEvent<AnimationClip>>,
    ),
    mut graph_events: MessageReader<AssetEvent<AnimationGraph>>,
    (players, graphs, clips): (
        Query<&AnimationGraphHandle>,
        Res<Assets<AnimationGraph>>,
        Res<Assets<AnimationClip>>,
    ),
) {
    let Scenes {
        wanted,
        just_spawned,
        ..
    } = &mut *scenes;
    wanted.extend(changed.iter().chain(all.iter_many(just_spawned.iter())));
    // A new event may need a joint that has been put away.
    let assets_changed = clip_events.read().count() + graph_events.read().count() > 0;
    if (!assets_changed && new_graphs.is_empty())
        || clips
            .iter()
            .all(|(_, clip)| super::clips::event_targets(clip).next().is_none())
    {
        return;
    }
    for (root, scene) in &taken {
        let handles = players.iter_many(scene.players.iter().map(|(player, _)| player));
        if super::survey::event_targets(handles, &graphs, &clips) != scene.event_targets {
            wanted.insert(root);
        }
    }
}

fn take_over(world: &mut World) {
    let mut scenes = world.resource_mut::<Scenes>();
    let (wanted, just_spawned) = (
        std::mem::take(&mut scenes.wanted),
        std::mem::take(&mut scenes.just_spawned),
    );
    let mut files = std::mem::take(&mut scenes.files);
    for root in wanted {
        if world.get::<ThrongScene>(root).is_none() {
            continue;
        }
        let known = files.remove(&root).or_else(|| {
            world
                .get::<Character>(root)
                .map(|character| character.0.clone())
        });
        parking::restore(world, root);
        // `known` lives on meanwhile, so that a respawned scene of the same file is not imported again.
        let file = known
            .clone()
            .filter(|_| !just_spawned.contains(&root))
            .or_else(|| file_of(world, root));
        let name = world
            .get::<WorldAssetRoot>(root)
            .and_then(|scene| scene.0.path())
            .map_or_else(|| root.to_string(), |path| path.without_label().to_string());
        let is_spawned = world.get::<WorldInstance>(root).is_some_and(|instance| {
            world
                .resource::<WorldInstanceSpawner>()
                .instance_is_ready(**instance)
        });
        let outcome = match file {
            None => Err(
                "its entity has no `WorldAssetRoot` that was loaded from a glTF file".to_string(),
            ),
            Some(file) => match (
                world.resource::<Assets<CharacterAsset>>().get(&file),
                world.resource::<AssetServer>().load_state(&file),
            ) {
                (_, bevy::asset::LoadState::Failed(error)) => {
                    Err(format!("it cannot be loaded ({error})"))
                }
                (Some(asset), _) if is_spawned && !just_spawned.contains(&root) => {
                    Survey::of(world, root, &asset.0)
                        .map(|survey| parking::park(world, root, file, survey))
                        .map_err(|reason| reason.to_string())
                }
                _ => {
                    let mut scenes = world.resource_mut::<Scenes>();
                    scenes.wanted.insert(root);
                    scenes.files.insert(root, file);
                    Ok(())
                }
            },
        };
        if let Err(reason) = outcome {
            world.resource_scope(|world, mut scenes: Mut<Scenes>| {
                scenes.decline(root, &name, reason, world.resource())
            });
        }
    }
}

fn file_of(world: &mut World, root: Entity) -> Option<Handle<CharacterAsset>> {
    let source = world.get::<WorldAssetRoot>(root)?.0.clone();
    let scene = SceneChoice::Index(
        source
            .path()?
            .label()?
            .strip_prefix("Scene")?
            .parse()
            .ok()?,
    );
    let settings = CharacterLoaderSettings { scene, ..default() };
    Some(
        world
            .resource_mut::<GltfCharacters>()
            .made_from(source.untyped(), settings),
    )
}

/// A reloaded scene is respawned and surveyed before its new rig has been imported.
fn follow_rigs(
    mut events: MessageReader<AssetEvent<CharacterAsset>>,
    taken: Query<(Entity, &Character), With<TakenOver>>,
    mut scenes: ResMut<Scenes>,
) {
    for event in events
        .read()
        .filter(|event| matches!(event, AssetEvent::Modified { .. }))
    {
        scenes.wanted.extend(
            taken
                .iter()
                .filter(|(_, file)| event.is_modified(&file.0))
                .map(|(root, _)| root),
        );
    }
}

fn give_back(world: &mut World) {
    for root in std::mem::take(&mut world.resource_mut::<Scenes>().declined) {
        parking::restore(world, root);
    }
}

fn place_kept_joints(
    scenes: Query<(Entity, &TakenOver, &Loaded, Ref<Animator>)>,
    mut transforms: ParamSet<(Bones, Query<&mut Transform>)>,
    mut placed: Local<bevy::utils::Parallel<Vec<(Entity, Transform)>>>,
) {
    let bones = transforms.p0();
    scenes
        .par_iter()
        .for_each(|(root, scene, loaded, animator)| {
            let program =
                (!scene.kept.is_empty()).then(|| loaded.program(&animator, bones.world_from(root)));
            let Some((model, program)) = program.flatten() else {
                return;
            };
            // For the frame or two after a hot reload, the scene may not match the rig.
            let kept = scene
                .kept
                .iter()
                .filter(|(_, joint)| *joint < model.rig().joints().len());
            let locals = program
                .locals(kept.clone().map(|(_, joint)| *joint))
                .map(crate::bones::to_transform);
            placed
                .borrow_local_mut()
                .extend(kept.map(|(entity, _)| *entity).zip(locals));
        });
    let mut transforms = transforms.p1();
    for (entity, local) in placed.iter_mut().flat_map(|placed| placed.drain(..)) {
        _ = transforms
            .get_mut(entity)
            .map(|mut transform| transform.set_if_neq(local));
    }
}
