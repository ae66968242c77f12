//! The reference that characters are compared with: a glTF scene that Bevy spawns, animates and
//! skins by itself.

use std::path::Path;

use bevy::gltf::GltfMesh;
use bevy::prelude::*;
use bevy_throng::ThrongScene;
use bevy_throng::prelude::*;
use throng_stage::PendingBevyClip;

use super::app::{BACKENDS, Test};
use super::entities::frozen_at;
use super::pictures::{assert_differs, assert_same};

/// Keeps a scene's file loaded for as long as the scene lives.
#[derive(Component)]
struct KeepLoaded {
    _gltf: Handle<Gltf>,
}

impl Test {
    /// Spawns a file's first scene on Bevy's own player, and runs frames until it is posed.
    ///
    /// It stays at `time` seconds into the clip with this index, or at rest if there is no clip.
    /// Returns the scene's root.
    pub fn spawn_bevy_scene(
        &mut self,
        file: impl AsRef<Path>,
        clip: Option<usize>,
        time: f32,
        transform: Transform,
    ) -> Entity {
        let gltf: Handle<Gltf> = self.load(file);
        let scene = self.asset(&gltf).scenes[0].clone();
        let clip = match clip {
            Some(index) => self.asset(&gltf).animations[index].clone(),
            None => Handle::default(),
        };
        let (graph, node) = AnimationGraph::from_clip(clip);
        let frozen_clip = PendingBevyClip {
            graph: self.world_mut().add_asset(graph),
            node,
            time,
            speed: 0.0,
        };
        self.normalise_joint_weights(&gltf);

        let root = self.spawn((
            WorldAssetRoot(scene),
            frozen_clip,
            transform,
            KeepLoaded { _gltf: gltf },
        ));
        // The component is removed when the scene has spawned and its player has started.
        self.run_until("a scene", |world| {
            world.get::<PendingBevyClip>(root).is_none()
        });
        self.frames(2);
        root
    }

    /// Adds `settings` to a scene's root, and runs frames until the plugin has taken the scene over.
    pub fn take_over(&mut self, root: Entity, settings: ThrongScene) {
        self.entity(root).insert(settings);
        self.run_until("the take-over", |world| {
            world.get::<Character>(root).is_some()
        });
    }

    /// Moves the app's only `AnimationPlayer` on by `seconds`.
    #[track_caller]
    pub fn seek_bevy_player_by(&mut self, seconds: f32) {
        let player = self.single::<With<AnimationPlayer>>();
        self.get_mut::<AnimationPlayer>(player).seek_all_by(seconds);
    }

    /// Makes each vertex's weights sum to one, as the plugin's importer does. Bevy skins with a
    /// file's weights as they are, so any other sum would move the vertex.
    fn normalise_joint_weights(&mut self, gltf: &Handle<Gltf>) {
        let gltf_meshes = self.world().resource::<Assets<GltfMesh>>();
        let mut meshes = Vec::new();
        for handle in &self.asset(gltf).meshes {
            let Some(gltf_mesh) = gltf_meshes.get(handle) else {
                continue;
            };
            for primitive in &gltf_mesh.primitives {
                meshes.push(primitive.mesh.clone());
            }
        }
        for mesh in &meshes {
            self.edit_asset(mesh, Mesh::normalize_joint_weights);
        }
    }
}

/// Asserts that both back ends draw what Bevy's player draws, from a character's first frame.
///
/// It also asserts that a slightly later time does not match, which shows that the comparison can
/// tell poses apart. It leaves nothing spawned.
pub fn compare_with_bevy(test: &mut Test, file: &Path, clip: &str, time: f32) {
    let model = test.load(file);
    let transform = test.fit_in_view(&model);
    let clip_index = test.model(&model).clip_id(clip).unwrap().index();

    let scene = test.spawn_bevy_scene(file, Some(clip_index), time, transform);
    let expected = test.settled_picture();
    test.entity(scene).despawn();

    for backend in BACKENDS {
        let character = test.spawn((
            Character(model.clone()),
            frozen_at(clip, time),
            transform,
            backend,
        ));
        let context = format!("{file:?} on {backend:?}");
        assert_same(&test.picture(), &expected, &context);

        test.animator(character).seek(time + 0.12);
        let context = format!("{file:?} at a wrong time");
        assert_differs(&test.picture(), &expected, &context);
        test.entity(character).despawn();
    }
}
