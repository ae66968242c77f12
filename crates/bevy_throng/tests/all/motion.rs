//! Motion vectors, which temporal anti-aliasing and motion blur read.
//!
//! They come from the previous frame's palette, so these tests check that it is right. A material
//! that paints each pixel with its motion vector lets them compare pictures like any other test.

use bevy::app::PluginGroupBuilder;
use bevy::asset::uuid_handle;
use bevy::core_pipeline::prepass::MotionVectorPrepass;
use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy::shader::ShaderRef;
use bevy_throng::prelude::*;
use image::RgbImage;

use crate::harness::*;

const SHADER: Handle<Shader> = uuid_handle!("0d6c3f0a-5a55-4f0e-9d0b-6f3a5c1e7b21");
const SHADER_SOURCE: &str = "
#import bevy_pbr::{forward_io::VertexOutput, prepass_utils::prepass_motion_vector}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    return vec4(0.3 + 3.0 * prepass_motion_vector(in.position, 0u), 1.0, 1.0);
}";

/// Paints each pixel with its motion vector, in red and green.
#[derive(Asset, TypePath, AsBindGroup, Clone)]
pub struct MotionMaterial {}

/// The same, for a screen that leaves the motion vectors of what is behind it as they are.
#[derive(Asset, TypePath, AsBindGroup, Clone)]
struct ScreenMaterial {}

impl Material for ScreenMaterial {
    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }

    fn alpha_mode(&self) -> AlphaMode {
        AlphaMode::Blend
    }
}

impl Material for MotionMaterial {
    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }
}

/// A drawing app whose camera has motion vectors, and the material that shows them.
pub fn app_showing_motion(plugins: PluginGroupBuilder) -> (Test, Handle<MotionMaterial>) {
    let mut test = Test::drawing_with(plugins, |app| {
        app.add_plugins(MaterialPlugin::<MotionMaterial>::default());
        app.add_plugins(MaterialPlugin::<ScreenMaterial>::default());
    });
    let shader = Shader::from_wgsl(SHADER_SOURCE, "motion.wgsl");
    let mut shaders = test.world_mut().resource_mut::<Assets<Shader>>();
    shaders.insert(&SHADER, shader).unwrap();
    let material = test.world_mut().add_asset(MotionMaterial {});
    let camera = test.camera;
    test.entity(camera).insert(MotionVectorPrepass);
    (test, material)
}

/// Covers the picture with the motion vectors of the whole scene, whatever its materials are.
pub fn spawn_motion_screen(test: &mut Test) {
    let mesh = Mesh3d(test.world_mut().add_asset(Rectangle::from_length(2.0)));
    let material = test
        .world_mut()
        .add_asset::<ScreenMaterial>(ScreenMaterial {});
    let place = Transform::from_xyz(0.0, 0.0, -0.5);
    test.spawn((mesh, MeshMaterial3d(material), place, ChildOf(test.camera)));
}

/// Where the squire moves to from the origin, in the same frame as its clip goes on a little.
const MOVED: Transform = Transform::from_xyz(0.1, 0.0, 0.0);

/// What Bevy draws for a squire that moves to [`MOVED`], and from 0.1 s to 0.15 s of "Run".
struct BevysPictures {
    /// The frame of the move.
    moving: RgbImage,
    /// A later frame, in which nothing moves.
    still: RgbImage,
}

fn take_bevys_pictures(test: &mut Test, material: &Handle<MotionMaterial>) -> BevysPictures {
    let scene = test.spawn_bevy_scene(squire(), Some(RUN_CLIP), 0.1, Transform::IDENTITY);
    // The ground is the only mesh that has no parent.
    for mesh in test.matching::<(With<Mesh3d>, With<ChildOf>)>() {
        test.entity(mesh)
            .remove::<MeshMaterial3d<StandardMaterial>>()
            .insert(MeshMaterial3d(material.clone()));
    }
    test.frames(4);

    test.entity(scene).insert(MOVED);
    test.seek_bevy_player_by(0.05);
    let moving = test.picture();
    let still = test.settled_picture();
    assert_differs(&moving, &still, "motion shows");
    test.entity(scene).despawn();
    BevysPictures { moving, still }
}

/// Asserts that, on both back ends, a character that moves has Bevy's motion vectors, and one that
/// has only just appeared has none. Each character is given `way`.
pub fn check_motion_vectors(plugins: PluginGroupBuilder, way: impl Bundle + Clone) {
    let (mut test, material) = app_showing_motion(plugins);
    let model = test.load(squire());
    let BevysPictures { moving, still } = take_bevys_pictures(&mut test, &material);

    for backend in BACKENDS {
        let painted_squire = (
            Character(model.clone()),
            CharacterMaterial::all(material.clone()),
            backend,
            way.clone(),
        );
        let after_the_move = (MOVED, frozen_at("Run", 0.15));

        // It moves in the very frame in which a crowd makes the palette buffers grow.
        let character = test.spawn((painted_squire.clone(), frozen_at("Run", 0.1)));
        test.frames(4);
        test.entity(character).insert(after_the_move.clone());
        let crowd = test.spawn_many(100, (Character(model.clone()), OUT_OF_VIEW, way.clone()));
        let context = format!("in motion on {backend:?}");
        assert_same(&test.picture(), &moving, &context);
        assert_same(&test.picture(), &still, "at rest again");

        // What it did while it was hidden is not motion.
        let elsewhere = (Transform::IDENTITY, frozen_at("Idle", 0.0));
        test.entity(character)
            .insert((Visibility::Hidden, elsewhere));
        test.frames(2);
        test.entity(character)
            .insert((Visibility::Inherited, after_the_move.clone()));
        assert_same(&test.picture(), &still, "back in view");

        // Nor is the pose that another character left in the same palette.
        test.entity(character).insert(frozen_at("Wave", 0.0));
        test.frames(2);
        test.entity(character).despawn();
        let successor = test.spawn((painted_squire, after_the_move));
        assert_same(&test.picture(), &still, "new, in another's palette");

        test.despawn_all(&crowd);
        test.entity(successor).despawn();
    }
}

#[test]
fn motion_vectors_match_bevys_and_are_never_someone_elses() {
    check_motion_vectors(plugins(default()), ());
}

/// The picture of a frame in which a character's sword is moving.
fn picture_mid_swing(test: &mut Test, character: Entity) -> RgbImage {
    test.entity(character).insert(frozen_at("Attack", 0.42));
    test.frames(4);
    test.animator(character).seek(0.46);
    test.picture()
}

/// Spawns a squire, hides the sword of its file, attaches `sword` in its place, and asserts that
/// the picture is as it was.
fn check_sword_as_prop(test: &mut Test, squire: impl Bundle, sword: Prop, context: &str) {
    let side_on = Transform::from_rotation(Quat::from_rotation_y(1.6));
    let character = test.spawn((squire, side_on));
    let expected = picture_mid_swing(test, character);

    test.entity(character).insert(HiddenParts::new(["Sword"]));
    assert_differs(&picture_mid_swing(test, character), &expected, "unarmed");

    let grip = BoneOffset(Transform::from_xyz(0.03, -0.085, 0.0));
    let prop = test.spawn((sword, AttachedTo::new(character, "hand.r"), grip));
    assert_same(&picture_mid_swing(test, character), &expected, context);

    test.entity(character).despawn();
    assert!(!test.exists(prop));
    assert_eq!(test.count::<With<CharacterPart>>(), 0);
}

#[test]
fn a_prop_attached_at_run_time_looks_like_one_in_the_file() {
    /// The sword's index among the meshes of the squire's file.
    const SWORD_MESH: usize = 2;

    let (mut test, motion) = app_showing_motion(plugins(default()));
    let model = test.load(squire());
    let gltf: Handle<Gltf> = test.load(squire());
    let sword = test.asset(&test.asset(&gltf).meshes[SWORD_MESH]);
    let sword_mesh = sword.primitives[0].mesh.clone();
    let red = test.add_material(Color::srgb(1.0, 0.0, 0.0));

    for backend in BACKENDS {
        let squire = (Character(model.clone()), backend);
        check_sword_as_prop(
            &mut test,
            (squire.clone(), CharacterMaterial::all(motion.clone())),
            Prop::mesh(sword_mesh.clone(), motion.clone()),
            &format!("the prop's motion on {backend:?}"),
        );
        check_sword_as_prop(
            &mut test,
            (squire, CharacterMaterial::part("Sword", red.clone())),
            Prop::mesh(sword_mesh.clone(), red.clone()),
            &format!("the prop's shading on {backend:?}"),
        );
    }
}
