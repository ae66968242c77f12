//! Motion vectors, seen through a material of the test's own.

use bevy::asset::uuid_handle;
use bevy::core_pipeline::prepass::MotionVectorPrepass;
use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy::shader::ShaderRef;
use bevy_throng::prelude::*;
use image::RgbImage;

use crate::harness::*;

const SHADER: Handle<Shader> = uuid_handle!("0d6c3f0a-5a55-4f0e-9d0b-6f3a5c1e7b21");
const SOURCE: &str = "
#import bevy_pbr::{forward_io::VertexOutput, prepass_utils::prepass_motion_vector}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    return vec4(0.3 + 3.0 * prepass_motion_vector(in.position, 0u), 1.0, 1.0);
}";

/// Paints each pixel with its motion vector.
#[derive(Asset, TypePath, AsBindGroup, Clone)]
pub struct Motion {}

impl Material for Motion {
    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }
}

pub fn showing_motion(plugins: bevy::app::PluginGroupBuilder) -> (Test, Handle<Motion>) {
    let mut test = Test::drawing_with(plugins, |app| {
        _ = app.add_plugins(MaterialPlugin::<Motion>::default())
    });
    test.world_mut()
        .resource_mut::<Assets<Shader>>()
        .insert(&SHADER, Shader::from_wgsl(SOURCE, "motion.wgsl"))
        .unwrap();
    let (camera, material) = (test.camera, test.world_mut().add_asset(Motion {}));
    test.entity(camera).insert(MotionVectorPrepass);
    (test, material)
}

pub fn check_motion_vectors(plugins: bevy::app::PluginGroupBuilder) {
    let (mut test, material) = showing_motion(plugins);
    let (model, moved) = (test.load(squire()), Transform::from_xyz(0.1, 0.0, 0.0));
    let stock = test.spawn_bevy_scene(squire(), Some(2), 0.1, Transform::IDENTITY);
    let world = test.world_mut();
    for mesh in world
        .query_filtered::<Entity, (With<Mesh3d>, With<ChildOf>)>()
        .iter(world)
        .collect::<Vec<_>>()
    {
        world
            .entity_mut(mesh)
            .remove::<MeshMaterial3d<StandardMaterial>>()
            .insert(MeshMaterial3d(material.clone()));
    }
    test.frames(4);
    test.entity(stock).insert(moved);
    test.world_mut()
        .query::<&mut AnimationPlayer>()
        .single_mut(test.world_mut())
        .unwrap()
        .seek_all_by(0.05);
    let (moving, still) = (test.picture(), test.settled_picture());
    assert_differs(&moving, &still, "motion shows");
    test.entity(stock).despawn();

    for backend in BACKENDS {
        let look = (
            Character(model.clone()),
            CharacterMaterial::all(material.clone()),
            backend,
        );
        let character = test.spawn((look.clone(), frozen_at("Run", 0.1)));
        test.frames(4);
        test.entity(character)
            .insert((moved, frozen_at("Run", 0.15)));
        // The buffers are replaced in this very frame.
        let crowd: Vec<_> = (0..100)
            .map(|_| {
                test.spawn((
                    Character(model.clone()),
                    Transform::from_xyz(0.0, 0.0, 500.0),
                ))
            })
            .collect();
        assert_same(
            &test.picture(),
            &moving,
            &format!("in motion on {backend:?}"),
        );
        assert_same(&test.picture(), &still, "at rest again");

        test.entity(character).insert((
            Visibility::Hidden,
            Transform::IDENTITY,
            frozen_at("Idle", 0.0),
        ));
        test.frames(2);
        test.entity(character)
            .insert((Visibility::Inherited, moved, frozen_at("Run", 0.15)));
        assert_same(&test.picture(), &still, "back in view");

        test.entity(character).insert(frozen_at("Wave", 0.0));
        test.frames(2);
        test.entity(character).despawn();
        let successor = test.spawn((look, moved, frozen_at("Run", 0.15)));
        assert_same(&test.picture(), &still, "new, in another's slots");
        crowd
            .into_iter()
            .chain([successor])
            .for_each(|entity| test.entity(entity).despawn());
    }
}

#[test]
fn motion_vectors_match_bevys_and_are_never_someone_elses() {
    check_motion_vectors(plugins(default()));
}

/// The second frame of an attack.
fn mid_swing(test: &mut Test, character: Entity) -> RgbImage {
    test.entity(character).insert(frozen_at("Attack", 0.42));
    test.frames(4);
    test.animator(character).seek(0.46);
    test.picture()
}

#[test]
fn a_prop_attached_at_run_time_looks_like_one_in_the_file() {
    let (mut test, material) = showing_motion(plugins(default()));
    let model = test.load(squire());
    let gltf: Handle<Gltf> = test.load(squire());
    let world = test.world();
    let mesh = &world.resource::<Assets<Gltf>>().get(&gltf).unwrap().meshes[2];
    let mesh = world
        .resource::<Assets<bevy::gltf::GltfMesh>>()
        .get(mesh)
        .unwrap()
        .primitives[0]
        .mesh
        .clone();
    let grip = BoneOffset(Transform::from_xyz(0.03, -0.085, 0.0));
    let red = test
        .world_mut()
        .add_asset::<StandardMaterial>(Color::srgb(1.0, 0.0, 0.0));
    let looks = [
        (
            CharacterMaterial::all(material.clone()),
            Prop::mesh(mesh.clone(), material),
        ),
        (
            CharacterMaterial::part("Sword", red.clone()),
            Prop::mesh(mesh, red),
        ),
    ];
    for (backend, (look, prop)) in BACKENDS
        .into_iter()
        .flat_map(|backend| looks.clone().map(|look| (backend, look)))
    {
        let character = test.spawn((
            Character(model.clone()),
            look,
            backend,
            Transform::from_rotation(Quat::from_rotation_y(1.6)),
        ));
        let expected = mid_swing(&mut test, character);
        test.entity(character).insert(HiddenParts::new(["Sword"]));
        assert_differs(&mid_swing(&mut test, character), &expected, "unarmed");
        let prop = test.spawn((prop, AttachedTo::new(character, "hand.r"), grip));
        assert_same(
            &mid_swing(&mut test, character),
            &expected,
            &format!("armed again on {backend:?}"),
        );
        test.entity(character).despawn();
        assert!(test.world().get_entity(prop).is_err() && test.count::<With<CharacterPart>>() == 0);
    }
}
