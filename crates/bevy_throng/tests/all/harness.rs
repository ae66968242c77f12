//! Small apps, and comparisons of their pictures.

use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};

use bevy::app::PluginGroupBuilder;
use bevy::asset::UnapprovedPathMode;
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::ecs::system::RunSystemOnce;
use bevy::gltf::GltfMesh;
use bevy::light::DirectionalLightShadowMap;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::render::settings::WgpuSettings;
use bevy_throng::prelude::*;
use bevy_throng::{BoneRef, ThrongStats};
use image::RgbImage;
use throng_stage::{Grid, Offscreen, StockClip, StockPlayers};

pub const BACKENDS: [AnimationBackend; 2] = [AnimationBackend::Gpu, AnimationBackend::Cpu];

pub fn squire() -> PathBuf {
    throng_testing::asset("squire.glb")
}

pub struct Test {
    app: App,
    pub camera: Entity,
}

impl Deref for Test {
    type Target = App;

    fn deref(&self) -> &App {
        &self.app
    }
}

impl DerefMut for Test {
    fn deref_mut(&mut self) -> &mut App {
        &mut self.app
    }
}

/// Every event of one type so far.
#[derive(Resource)]
struct Heard<E>(Vec<E>);

fn assets() -> AssetPlugin {
    let file_path = throng_testing::asset("").display().to_string();
    AssetPlugin {
        file_path,
        unapproved_path_mode: UnapprovedPathMode::Allow,
        ..default()
    }
}

/// Bevy's plugins for an app that draws off screen, and loads files from anywhere.
pub fn plugins(settings: WgpuSettings) -> PluginGroupBuilder {
    Offscreen::plugins(settings)
        .set(assets())
        .disable::<LogPlugin>()
}

impl Test {
    /// Nothing but time, assets and the plugin.
    pub fn server() -> Self {
        Self::new((MinimalPlugins, assets()), |_| {})
    }

    /// All of Bevy, with no renderer.
    pub fn blind() -> Self {
        Self::new(
            (
                plugins(WgpuSettings {
                    backends: None,
                    ..default()
                }),
                StockPlayers,
            ),
            |_| {},
        )
    }

    /// A renderer, a camera on the origin, a ground and a sun with shadows.
    pub fn drawing() -> Self {
        Self::drawing_with(plugins(default()), |_| {})
    }

    pub fn drawing_with(plugins: PluginGroupBuilder, prepare: impl FnOnce(&mut App)) -> Self {
        let mut test = Self::new((plugins, StockPlayers), prepare);
        let world = test.world_mut();
        world.insert_resource(DetailSettings::OFF);
        world.insert_resource(DirectionalLightShadowMap { size: 512 });
        throng_stage::spawn_ground(world);
        world.spawn(throng_stage::sun(12.0));
        let (target, place) = (
            Offscreen::new(world, 192, 144).target(),
            Transform::from_xyz(1.2, 2.2, 3.2).looking_at(Vec3::Y * 0.75, Vec3::Y),
        );
        test.camera = world
            .spawn((
                Camera3d::default(),
                target,
                place,
                Msaa::Off,
                Tonemapping::None,
                DebandDither::Disabled,
            ))
            .id();
        test.frames(4);
        test
    }

    pub fn new<M>(plugins: impl bevy::app::Plugins<M>, prepare: impl FnOnce(&mut App)) -> Self {
        _ = bevy::log::tracing_subscriber::fmt()
            .with_test_writer()
            .with_max_level(bevy::log::Level::ERROR)
            .try_init();
        let mut app = App::new();
        app.add_plugins(plugins)
            .add_plugins(ThrongPlugin::default());
        prepare(&mut app);
        throng_stage::start(&mut app);
        Self {
            app,
            camera: Entity::PLACEHOLDER,
        }
    }

    pub fn frames(&mut self, count: usize) {
        (0..count).for_each(|_| self.until("a frame", |_| true));
    }

    pub fn until(&mut self, awaited: &str, is_done: impl FnMut(&mut World) -> bool) {
        throng_stage::run_until(self, awaited, is_done);
    }

    pub fn request<A: Asset>(&self, file: impl AsRef<Path>) -> Handle<A> {
        self.world()
            .load_asset(bevy::asset::AssetPath::from_path_buf(file.as_ref().into()))
    }

    pub fn load<A: Asset>(&mut self, file: impl AsRef<Path>) -> Handle<A> {
        let handle = self.request(file);
        self.until("a file", |world| {
            world
                .resource::<AssetServer>()
                .get_recursive_dependency_load_state(&handle)
                .is_some_and(|state| state.is_loaded() || state.is_failed())
        });
        assert!(
            self.world().resource::<Assets<A>>().contains(&handle),
            "{:?}",
            self.world().resource::<AssetServer>().load_state(&handle)
        );
        handle
    }

    pub fn model(&self, handle: &Handle<CharacterAsset>) -> std::sync::Arc<bevy_throng::Model> {
        self.world()
            .resource::<Assets<CharacterAsset>>()
            .get(handle)
            .unwrap()
            .model()
            .clone()
    }

    /// Where the model fills the picture.
    pub fn place(&self, handle: &Handle<CharacterAsset>) -> Transform {
        let bounds = self.model(handle).rig().rest_bounds();
        Grid::new(1, bounds.min, bounds.max).place(0)
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    pub fn entity(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.world_mut().entity_mut(entity)
    }

    pub fn animator(&mut self, entity: Entity) -> Mut<'_, Animator> {
        self.world_mut().get_mut(entity).unwrap()
    }

    /// A glTF scene on Bevy's own player, held at one time of a clip, or at rest.
    pub fn spawn_stock(
        &mut self,
        file: impl AsRef<Path>,
        clip: Option<usize>,
        time: f32,
        place: Transform,
    ) -> Entity {
        let gltf: Handle<Gltf> = self.load(file);
        let loaded = self.world().resource::<Assets<Gltf>>().get(&gltf).unwrap();
        let (scene, (graph, node)) = (
            loaded.scenes[0].clone(),
            AnimationGraph::from_clip(
                clip.map(|clip| loaded.animations[clip].clone())
                    .unwrap_or_default(),
            ),
        );
        let graph = self.world_mut().add_asset(graph);
        self.normalise_weights(&gltf);
        let root = self.spawn((
            WorldAssetRoot(scene),
            StockClip {
                graph,
                node,
                time,
                speed: 0.0,
            },
            place,
            Source { _gltf: gltf },
        ));
        self.until("a scene", |world| world.get::<StockClip>(root).is_none());
        self.frames(2);
        root
    }

    /// Bevy skins with a file's weights as they are, so a sum other than one moves the vertex.
    fn normalise_weights(&mut self, gltf: &Handle<Gltf>) {
        let world = self.world_mut();
        let meshes = &world.resource::<Assets<Gltf>>().get(gltf).unwrap().meshes;
        let meshes = meshes
            .iter()
            .filter_map(|mesh| world.resource::<Assets<GltfMesh>>().get(mesh));
        let ids: Vec<_> = meshes
            .flat_map(|mesh| &mesh.primitives)
            .map(|primitive| primitive.mesh.id())
            .collect();
        for id in ids {
            world
                .resource_mut::<Assets<Mesh>>()
                .get_mut(id)
                .unwrap()
                .normalize_joint_weights();
        }
    }

    pub fn listen<E: Event + Clone>(&mut self) {
        self.insert_resource(Heard::<E>(Vec::new())).add_observer(
            |event: On<E>, mut heard: ResMut<Heard<E>>| heard.0.push(event.event().clone()),
        );
    }

    /// Takes the events that have come since the last call.
    pub fn heard<E: Event>(&mut self) -> Vec<E> {
        std::mem::take(&mut self.world_mut().resource_mut::<Heard<E>>().0)
    }

    pub fn wait_for<E: Event>(&mut self) -> Vec<E> {
        self.until(std::any::type_name::<E>(), |world| {
            !world.resource::<Heard<E>>().0.is_empty()
        });
        self.heard()
    }

    pub fn bone(&mut self, character: Entity, bone: impl Into<BoneRef>) -> GlobalTransform {
        let bone = bone.into();
        self.world_mut()
            .run_system_once(move |bones: Bones| bones.get(character, &bone))
            .unwrap()
            .unwrap()
    }

    pub fn count<F: bevy::ecs::query::QueryFilter>(&mut self) -> usize {
        self.world_mut()
            .query_filtered::<(), F>()
            .iter(self.world())
            .count()
    }

    pub fn stats(&self) -> &ThrongStats {
        self.world().resource()
    }

    pub fn use_backend(&mut self, backend: AnimationBackend) {
        self.insert_resource(DefaultBackend(backend));
    }

    /// The very next frame.
    pub fn picture(&mut self) -> RgbImage {
        self.world().resource::<Offscreen>().clone().picture(self)
    }

    /// A frame after Bevy has had time to prepare anything new.
    pub fn settled_picture(&mut self) -> RgbImage {
        self.frames(3);
        self.picture()
    }
}

/// Keeps a scene's file loaded.
#[derive(Component)]
struct Source {
    _gltf: Handle<Gltf>,
}

pub fn held(clip: impl Into<bevy_throng::Playable>, time: f32) -> Animator {
    Animator::playing(clip)
        .with_mode(PlayMode::Once)
        .with_speed(0.0)
        .with_time(time)
}

/// The pixels that differ by more than rounding.
pub fn difference(a: &RgbImage, b: &RgbImage) -> usize {
    a.pixels()
        .zip(b.pixels())
        .filter(|(a, b)| a.0.into_iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > 8))
        .count()
}

/// A few pixels on an edge can fall the other way.
pub const STRAY_PIXELS: usize = 12;

/// Saves both pictures, and says where they are and how much they differ.
pub fn save(a: &RgbImage, b: &RgbImage, name: &str) -> String {
    let stem = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name.replace(':', "_"));
    a.save(stem.with_extension("a.png")).unwrap();
    b.save(stem.with_extension("b.png")).unwrap();
    format!(
        "{} pixels differ. The pictures are {}.a.png and .b.png",
        difference(a, b),
        stem.display()
    )
}

#[track_caller]
fn judge(is_right: bool, a: &RgbImage, b: &RgbImage, what: &str) {
    assert!(
        is_right,
        "{what}: {}",
        save(a, b, std::thread::current().name().unwrap_or("picture"))
    );
}

#[track_caller]
pub fn assert_same(a: &RgbImage, b: &RgbImage, what: &str) {
    judge(difference(a, b) <= STRAY_PIXELS, a, b, what);
}

#[track_caller]
pub fn assert_differs(a: &RgbImage, b: &RgbImage, what: &str) {
    judge(difference(a, b) > 3 * STRAY_PIXELS, a, b, what);
}
