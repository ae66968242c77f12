//! Any material, in every pass and with every kind of camera and light.

use bevy::camera::visibility::RenderLayers;
use bevy::camera::{RenderTarget, Viewport};
use bevy::core_pipeline::prepass::{
    DeferredPrepass, DepthPrepass, MotionVectorPrepass, NormalPrepass,
};
use bevy::light::PointLightShadowMap;
use bevy::mesh::MeshTag;
use bevy::pbr::DefaultOpaqueRendererMethod;
use bevy::prelude::*;
use bevy::render::occlusion_culling::OcclusionCulling;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::AsBindGroup;
use bevy::shader::ShaderRef;
use bevy_throng::prelude::*;
use throng_testing::asset;

use crate::harness::*;
use crate::motion::{app_showing_motion, check_motion_vectors};

/// Spawns three squires, one behind another, with the nearest in the middle of the list.
fn spawn_file_of_squires(test: &mut Test, extra: impl Bundle + Clone) -> Vec<Entity> {
    let model = test.load(squire());
    let spawn = |distance: f32| {
        let place = Transform::from_xyz(0.2 * distance, 0.0, distance);
        test.spawn((
            Character(model.clone()),
            frozen_at("Run", 0.2),
            place,
            extra.clone(),
        ))
    };
    [0.0, 0.9, -0.9].map(spawn).into()
}

#[test]
fn each_alpha_mode_shows_with_and_without_prepasses() {
    let mut test = Test::drawing();
    let empty = test.settled_picture();
    let checks = Image::new(
        wgpu::Extent3d {
            width: 2,
            height: 1,
            depth_or_array_layers: 1,
        },
        wgpu::TextureDimension::D2,
        vec![255, 0, 0, 255, 0, 0, 255, 90],
        wgpu::TextureFormat::Rgba8UnormSrgb,
        default(),
    );
    let texture = test.world_mut().add_asset::<Image>(checks);
    for has_prepasses in [false, true] {
        if has_prepasses {
            let camera = test.camera;
            test.entity(camera).insert((
                DepthPrepass,
                NormalPrepass,
                MotionVectorPrepass,
                Msaa::Sample4,
            ));
        }
        for (alpha_mode, specular_transmission) in [
            (AlphaMode::Mask(0.3), 0.0),
            (AlphaMode::Blend, 0.0),
            (AlphaMode::Opaque, 0.5),
        ] {
            let material = test
                .world_mut()
                .add_asset::<StandardMaterial>(StandardMaterial {
                    base_color: Color::WHITE.with_alpha(0.6),
                    base_color_texture: Some(texture.clone()),
                    alpha_mode,
                    specular_transmission,
                    ..default()
                });
            let squires = spawn_file_of_squires(
                &mut test,
                (
                    CharacterMaterial::all(material),
                    HiddenParts::new(["Sword"]),
                ),
            );
            test.entity(squires[1])
                .insert(Tint::color(Color::srgba(0.1, 1.0, 0.1, 0.4)));
            test.frames(3);
            let context = format!("{alpha_mode:?}, {specular_transmission}, {has_prepasses}");
            assert_differs(
                &test.assert_instancing_changes_nothing(&context),
                &empty,
                &context,
            );
            test.despawn_all(&squires);
        }
    }
}

#[test]
fn a_see_through_character_is_sorted_against_glass_as_it_moves() {
    let mut test = Test::drawing();
    test.look_from(Vec3::new(0.0, 1.2, 5.0), Vec3::Y);
    let [glass, ghost] = [
        Color::srgba(0.0, 0.0, 1.0, 0.6),
        Color::srgba(1.0, 0.0, 0.0, 0.8),
    ]
    .map(|color| test.add_material(color));
    let pane = Mesh3d(test.world_mut().add_asset(Rectangle::from_length(2.0)));
    test.spawn((
        pane,
        MeshMaterial3d(glass),
        Transform::from_xyz(0.0, 1.0, 0.0),
    ));
    let model = test.load(squire());
    let character = test.spawn((
        Character(model),
        CharacterMaterial::all(ghost),
        frozen_at("Run", 0.2),
    ));

    for (from, to) in [(1.5, -1.5), (-1.5, 1.5)] {
        test.set_instanced(false);
        test.entity(character)
            .insert(Transform::from_xyz(0.0, 0.0, to));
        let expected = test.settled_picture();
        test.set_instanced(true);
        test.entity(character)
            .insert(Transform::from_xyz(0.0, 0.0, from));
        test.frames(3);
        test.entity(character)
            .insert(Transform::from_xyz(0.0, 0.0, to));
        assert_same(&test.settled_picture(), &expected, &format!("at {to}"));
    }
}

#[test]
fn deferred_rendering_works_beside_bevys_own_skins() {
    let mut test = Test::drawing_with(plugins(default()), |app| {
        app.insert_resource(DefaultOpaqueRendererMethod::deferred());
    });
    let camera = test.camera;
    test.entity(camera)
        .insert((DepthPrepass, DeferredPrepass, OcclusionCulling));
    test.spawn_bevy_scene(
        squire(),
        Some(WAVE_CLIP),
        0.3,
        Transform::from_xyz(-1.0, 0.0, 0.0),
    );
    let scene_alone = test.settled_picture();
    spawn_file_of_squires(&mut test, Tint::flash(Color::WHITE, 0.2));
    test.frames(3);
    assert_differs(
        &test.assert_instancing_changes_nothing("deferred"),
        &scene_alone,
        "deferred",
    );
}

/// Takes the sun away, and calls `check` with a point light and then with a spot light.
pub(super) fn under_each_local_light(
    test: &mut Test,
    height: f32,
    mut check: impl FnMut(&mut Test, &str),
) {
    test.insert_resource(PointLightShadowMap { size: 256 });
    let sun = test.single::<With<DirectionalLight>>();
    test.entity(sun).despawn();
    let place =
        Transform::from_xyz(-0.5 * height, height, 0.7 * height).looking_at(Vec3::ZERO, Vec3::Y);
    let intensity = 60_000.0 * height * height;
    let range = 5.0 * height;

    let light = PointLight {
        intensity,
        range,
        shadow_maps_enabled: true,
        ..default()
    };
    let light = test.spawn((light, place));
    test.frames(3);
    check(test, "a point light");
    test.entity(light).despawn();

    test.spawn((
        SpotLight {
            intensity,
            range,
            shadow_maps_enabled: true,
            ..default()
        },
        place,
    ));
    test.frames(3);
    check(test, "a spot light");
}

#[test]
fn point_and_spot_lights_cast_shadows() {
    let mut test = Test::drawing();
    let squires = spawn_file_of_squires(&mut test, ());
    under_each_local_light(&mut test, 3.0, |test, light| {
        let with_shadows = test.assert_instancing_changes_nothing(light);
        test.entity(squires[1]).insert(bevy::light::NotShadowCaster);
        assert_differs(&test.picture(), &with_shadows, light);
        test.entity(squires[1])
            .remove::<bevy::light::NotShadowCaster>();
    });
}

/// Gives the right half of the picture to a second camera, which looks from `position`.
pub(super) fn split_screen(test: &mut Test, position: Vec3, layers: RenderLayers) {
    let half = |left: u32| {
        Some(Viewport {
            physical_position: UVec2::new(left, 0),
            physical_size: UVec2::new(96, 144),
            ..default()
        })
    };
    let first = test.camera;
    let second = test.entity(first).clone_and_spawn_with_opt_in(|builder| {
        builder.allow::<(
            Camera3d,
            RenderTarget,
            Msaa,
            bevy::core_pipeline::tonemapping::Tonemapping,
        )>();
    });
    test.get_mut::<Camera>(first).viewport = half(0);
    let camera = Camera {
        order: 1,
        viewport: half(96),
        clear_color: ClearColorConfig::None,
        ..default()
    };
    let place = Transform::from_translation(position).looking_at(Vec3::Y, Vec3::Y);
    test.entity(second).insert((camera, place, layers));
}

#[test]
fn each_camera_sees_its_own_layers_with_pipelined_rendering() {
    let mut test = Test::drawing_with(
        plugins(default()).enable::<PipelinedRenderingPlugin>(),
        |_| {},
    );
    split_screen(
        &mut test,
        Vec3::new(-3.0, 2.0, 1.0),
        RenderLayers::from_layers(&[0, 1]),
    );
    let squires = spawn_file_of_squires(&mut test, ());
    test.entity(squires[1]).insert(RenderLayers::layer(1));
    test.frames(3);
    assert_shows_squire(&test.assert_instancing_changes_nothing("two cameras"));
}

#[test]
fn motion_vectors_are_bevys() {
    check_motion_vectors(plugins(default()), Instanced);
}

#[test]
fn motion_vectors_follow_morph_targets() {
    let (mut test, material) = app_showing_motion(plugins(default()));
    let model = test.load(asset("slime.glb"));
    let place = test.fit_in_view(&model);
    let character = test.spawn((Character(model), CharacterMaterial::all(material), place));
    let [with_entities, instanced] = [false, true].map(|is_instanced| {
        test.set_instanced(is_instanced);
        test.entity(character).insert(frozen_at("Hop", 0.1));
        test.frames(4);
        test.animator(character).seek(0.2);
        test.picture()
    });
    assert_same(&instanced, &with_entities, "in motion");
    assert_differs(&instanced, &test.picture(), "at rest again");
}

const TAG_SHADER: Handle<Shader> =
    bevy::asset::uuid_handle!("3f1f4b9e-7c55-4d0a-8a60-2b9f0e6d41c3");
const TAG_SOURCE: &str = "
#import bevy_pbr::{forward_io::VertexOutput, mesh_functions}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    let local = mesh_functions::get_local_from_world(in.instance_index) * in.world_position;
    return vec4(f32(mesh_functions::get_tag(in.instance_index)) / 4.0, abs(local.xz), 1.0);
}";

/// Paints a mesh with its tag, and with where each pixel is in its own space.
#[derive(Asset, TypePath, AsBindGroup, Clone)]
struct TagMaterial {}

impl Material for TagMaterial {
    fn fragment_shader() -> ShaderRef {
        TAG_SHADER.into()
    }
}

#[test]
fn a_custom_material_reads_the_tag_and_the_transform_and_stays_a_mesh() {
    let mut test = Test::drawing_with(plugins(default()), |app| {
        app.add_plugins(MaterialPlugin::<TagMaterial>::default());
    });
    let mut shaders = test.world_mut().resource_mut::<Assets<Shader>>();
    shaders
        .insert(&TAG_SHADER, Shader::from_wgsl(TAG_SOURCE, "tag.wgsl"))
        .unwrap();
    let material = test.world_mut().add_asset::<TagMaterial>(TagMaterial {});
    test.world_mut()
        .resource_mut::<DetailSettings>()
        .point_pixels = 1e6;

    let squires = spawn_file_of_squires(&mut test, CharacterMaterial::all(material));
    test.frames(3);
    let untagged = test.picture();
    for (tag, &squire) in (1..).zip(&squires) {
        test.entity(squire).insert(MeshTag(tag));
        test.get_mut::<Transform>(squire).rotate_y(tag as f32);
    }
    assert_differs(
        &test.assert_instancing_changes_nothing("tags"),
        &untagged,
        "tags",
    );
    test.frames(3);
    assert_eq!(test.stats().characters_as_points(), 0);
}
