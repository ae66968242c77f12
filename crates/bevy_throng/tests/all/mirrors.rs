//! A negative scale mirrors a mesh, which must still show its outside, properly lit.
//!
//! The meshes here are balls, so a mirrored one should look just as a plain one does.

use bevy::prelude::*;
use bevy::world_serialization::WorldInstanceReady;
use bevy_throng::ThrongScene;
use bevy_throng::prelude::*;
use serde_json::{Value, json};
use throng_testing::{Scratch, Shape};

use crate::harness::*;

const MIRROR: Vec3 = Vec3::new(-1.0, 1.0, 1.0);
const SIZE: Transform = Transform::from_xyz(0.0, 0.7, 0.0).with_scale(Vec3::splat(0.4));

/// Two balls, "Upper" and "Lower", which are merged into one mesh. The clip "Flip" mirrors the
/// upper one from its first second on.
fn two_balls() -> throng_writer::Gltf {
    let mut file = throng_writer::Gltf::default();
    let mesh = Shape::ball(48).add_to(&mut file);
    let red = json!({"baseColorFactor": [0.9, 0.1, 0.1, 1.0], "metallicFactor": 0.0});
    let material = file.push("materials", json!({"pbrMetallicRoughness": red}));
    file.json["meshes"][mesh]["primitives"][0]["material"] = json!(material);
    let upper = file.node(
        None,
        json!({"name": "Upper", "mesh": mesh, "translation": [0, 1.5, 0]}),
    );
    file.node(None, json!({"name": "Lower", "mesh": mesh}));

    let clip = file.push("animations", json!({"name": "Flip"}));
    let times = file.floats(&[[0.0], [1.0], [2.0]]);
    let scales = file.floats(&[[1.0; 3], MIRROR.into(), MIRROR.into()]);
    file.channel(clip, upper, "scale", "STEP", times, scales);
    file
}

#[test]
fn a_mirrored_character_looks_right_from_the_first_frame() {
    let mut test = Test::drawing();
    let folder = Scratch::default();
    let model = test.load(folder.write("balls.glb", two_balls().to_glb()));
    let without_balls = test.settled_picture();
    let parent = test.spawn((Transform::IDENTITY, Visibility::default()));
    let character = test.spawn((Character(model), SIZE, ChildOf(parent)));
    let expected = test.settled_picture();
    assert_differs(&expected, &without_balls, "the balls are drawn");

    // Every combination of the four ways to mirror, of which any two cancel out.
    for (ways, backend) in (1..16).zip(BACKENDS.into_iter().cycle()) {
        let [by_transform, by_parent, by_clip, by_steer] = [1, 2, 4, 8].map(|way| ways & way != 0);
        let scale_if = |is_mirrored| if is_mirrored { MIRROR } else { Vec3::ONE };
        let mut animator = frozen_at("Flip", if by_clip { 1.5 } else { 0.5 });
        animator.steer(
            "Lower",
            Steer::replace(None, None, Some(scale_if(by_steer))),
        );
        let transform = SIZE.with_scale(SIZE.scale * scale_if(by_transform));
        test.entity(character)
            .insert((animator, transform, backend));
        test.entity(parent)
            .insert(Transform::from_scale(scale_if(by_parent)));
        assert_same(&test.picture(), &expected, &format!("ways {ways:04b}"));
    }
}

#[test]
fn a_prop_is_mirrored_by_its_bone_its_offset_and_its_character() {
    let mut test = Test::drawing();
    let folder = Scratch::default();
    let model = test.load(folder.write("balls.glb", two_balls().to_glb()));
    let character = test.spawn((Character(model), SIZE, HiddenParts::new(["Upper"])));
    let without_prop = test.settled_picture();
    let ball = test
        .world_mut()
        .add_asset(Sphere::new(1.0).mesh().uv(64, 48));
    let blue = test.add_material(Color::srgb(0.1, 0.1, 0.9));
    let prop = test.spawn((Prop::mesh(ball, blue), AttachedTo::new(character, "Upper")));
    let expected = test.settled_picture();
    assert_differs(&expected, &without_prop, "the prop is drawn");

    test.entity(character).insert(frozen_at("Flip", 1.5));
    assert_same(&test.picture(), &expected, "by its bone");
    test.entity(prop)
        .insert(BoneOffset(Transform::from_scale(MIRROR)));
    assert_same(&test.picture(), &expected, "and by its offset");
    test.entity(character)
        .insert(SIZE.with_scale(SIZE.scale * MIRROR));
    assert_same(&test.picture(), &expected, "and by its character");
}

/// One ball on a mirrored node.
fn mirrored_ball(material: Option<Value>) -> Vec<u8> {
    let mut file = throng_writer::Gltf::default();
    let mesh = Shape::ball(24).add_to(&mut file);
    if let Some(material) = material {
        let material = file.push("materials", material);
        file.json["meshes"][mesh]["primitives"][0]["material"] = json!(material);
    }
    file.node(
        None,
        json!({"name": "Ball", "mesh": mesh, "scale": MIRROR.to_array()}),
    );
    file.to_glb()
}

#[test]
fn a_scene_with_a_mirrored_node_is_drawn_as_bevy_draws_it_and_spawned_once() {
    let mut test = Test::drawing();
    test.record_events::<WorldInstanceReady>();
    let folder = Scratch::default();
    let without_ball = test.settled_picture();
    let rough = json!({"pbrMetallicRoughness": {"metallicFactor": 0.0}});
    for (name, material) in [("default.glb", None), ("rough.glb", Some(rough))] {
        let file = folder.write(name, mirrored_ball(material));
        let scene = test
            .world()
            .load_asset(format!("{}#Scene0", file.display()));
        let root = test.spawn((WorldAssetRoot(scene), SIZE));
        test.wait_for::<WorldInstanceReady>();
        test.frames(10);
        let expected = test.picture();
        assert_differs(&expected, &without_ball, name);

        test.take_over(root, default());
        test.frames(10);
        assert_same(&test.picture(), &expected, name);
        assert!(
            test.take_events::<WorldInstanceReady>().is_empty(),
            "{name}"
        );

        // A game that paints the ball copies Bevy's material, which draws back faces.
        test.entity(root).remove::<ThrongScene>();
        test.frames(1);
        let ball = test.single::<(With<Mesh3d>, With<Name>)>();
        let MeshMaterial3d(original) = test.get::<MeshMaterial3d<StandardMaterial>>(ball);
        let painted = StandardMaterial {
            base_color: Color::srgb(0.1, 0.1, 0.9),
            ..test.asset(original).clone()
        };
        let painted = test.world_mut().add_asset::<StandardMaterial>(painted);
        test.entity(ball).insert(MeshMaterial3d(painted));
        let expected = test.settled_picture();
        test.take_over(root, default());
        assert_same(&test.settled_picture(), &expected, "painted");
        test.entity(root).despawn();
    }
}
