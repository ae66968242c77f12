//! glTF scenes that the plugin takes over and gives back.

use bevy::animation::{AnimatedBy, AnimationEvent, AnimationTargetId, animated_field};
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy::world_serialization::WorldInstanceReady;
use bevy_throng::prelude::*;
use bevy_throng::{KeepJoint, ThrongScene};
use throng_testing::{Limb, Scratch, mismatch};

use crate::harness::*;

fn named(test: &mut Test, name: &str) -> Entity {
    test.world_mut()
        .query_filtered::<(Entity, &Name), Allow<Disabled>>()
        .iter(test.world())
        .find(|(_, own)| own.as_str() == name)
        .unwrap()
        .0
}

fn take_over(test: &mut Test, root: Entity, scene: ThrongScene) {
    test.entity(root).insert(scene);
    test.run_until("the take-over", |world| {
        world.get::<Character>(root).is_some()
    });
}

fn edit_run(test: &mut Test, edit: impl FnOnce(&mut AnimationClip)) {
    let gltf = test.start_loading::<Gltf>(squire());
    let clip = test
        .world()
        .resource::<Assets<Gltf>>()
        .get(&gltf)
        .unwrap()
        .animations[2]
        .clone();
    edit(
        &mut test
            .world_mut()
            .resource_mut::<Assets<AnimationClip>>()
            .get_mut(&clip)
            .unwrap(),
    );
}

#[test]
fn a_scene_looks_the_same_taken_over_and_given_back() {
    let mut test = Test::drawing();
    let root = test.spawn_bevy_scene(squire(), Some(2), 0.2, Transform::IDENTITY);
    let (helmet, sword, red) = (
        named(&mut test, "Helmet"),
        named(&mut test, "Sword"),
        test.world_mut()
            .add_asset::<StandardMaterial>(Color::srgb(1.0, 0.0, 0.0)),
    );
    test.entity(helmet).insert(Visibility::Hidden);
    let blade = test.world().get::<Children>(sword).unwrap()[0];
    test.entity(blade).insert(MeshMaterial3d(red));
    let (expected, joints) = (test.settled_picture(), test.count::<With<AnimatedBy>>());

    take_over(&mut test, root, default());
    assert_same(&test.picture(), &expected, "taken over");
    assert_eq!(
        (
            test.count::<With<AnimatedBy>>(),
            test.count::<With<AnimationTargetId>>()
        ),
        (0, 1)
    );
    test.world_mut()
        .query::<&mut AnimationPlayer>()
        .single_mut(test.world_mut())
        .unwrap()
        .seek_all_by(0.2);
    let later = test.picture();
    assert_differs(&later, &expected, "the player still drives it");

    test.entity(root).remove::<ThrongScene>();
    assert_same(&test.picture(), &later, "given back");
    assert_eq!(
        (
            test.count::<With<AnimatedBy>>(),
            test.count::<With<CharacterPart>>(),
            test.count::<With<Disabled>>()
        ),
        (joints, 0, 0)
    );
    take_over(&mut test, root, default());
    test.entity(root).despawn();
    assert_eq!(
        test.count::<(With<AnimationTargetId>, Allow<Disabled>)>(),
        0
    );
}

#[test]
fn joints_that_the_game_needs_stay_in_place() {
    let mut test = Test::without_renderer();
    let root = test.spawn_bevy_scene(squire(), Some(2), 0.2, Transform::from_xyz(1.0, 2.0, 3.0));
    let needed = ["hand.l", "foot.r", "head", "hand.r"];
    let joints = needed.map(|name| named(&mut test, name));
    test.spawn((Transform::IDENTITY, ChildOf(joints[0])));
    test.entity(joints[1]).insert(KeepJoint);
    take_over(&mut test, root, ThrongScene::keeping(["head"]));
    assert!(test.entity(joints[3]).contains::<Disabled>());
    test.spawn((Transform::IDENTITY, ChildOf(joints[3])));
    test.animator(root)
        .steer("head", Steer::look_at(Vec3::ZERO));
    test.world_mut()
        .query::<&mut AnimationPlayer>()
        .single_mut(test.world_mut())
        .unwrap()
        .seek_all_by(0.2);
    test.frames(2);
    for (name, joint) in needed.into_iter().zip(joints) {
        assert_eq!(
            mismatch(
                test.bone(root, name).to_matrix(),
                test.world()
                    .get::<GlobalTransform>(joint)
                    .unwrap()
                    .to_matrix(),
                2.0
            ),
            None,
            "{name}"
        );
    }
    let other_foot = named(&mut test, "foot.l");
    assert!(test.entity(other_foot).contains::<Disabled>());
}

#[derive(AnimationEvent, Clone)]
struct Step(&'static str);

#[test]
fn events_on_bevys_clips_still_fire() {
    let mut test = Test::without_renderer();
    test.record_events::<Step>();
    let root = test.spawn_bevy_scene(squire(), Some(2), 0.0, Transform::IDENTITY);
    take_over(&mut test, root, default());
    let foot = named(&mut test, "foot.l");
    let target = *test.world().get::<AnimationTargetId>(foot).unwrap();
    edit_run(&mut test, |clip| {
        clip.add_event(0.2, Step("plain"));
        clip.add_event_to_target(target, 0.3, Step("targeted"));
    });
    test.world_mut()
        .query::<&mut AnimationPlayer>()
        .single_mut(test.world_mut())
        .unwrap()
        .playing_animations_mut()
        .for_each(|(_, active)| _ = active.set_speed(1.0));
    test.frames(30);
    assert_eq!(
        test.take_events::<Step>()
            .iter()
            .map(|step| step.0)
            .collect::<Vec<_>>(),
        ["plain", "targeted"]
    );
    assert!(test.entity(root).contains::<Character>());
}

#[derive(Component, Reflect, Clone)]
struct Glow {
    strength: f32,
}

#[test]
fn what_cannot_be_evaluated_stays_with_bevys_player() {
    let mut test = Test::without_renderer();
    let root = test.spawn_bevy_scene(squire(), Some(2), 0.5, Transform::IDENTITY);
    let head = named(&mut test, "head");
    let target = *test
        .entity(head)
        .insert(Glow { strength: 0.0 })
        .get::<AnimationTargetId>()
        .unwrap();
    take_over(&mut test, root, default());
    edit_run(&mut test, |clip| {
        clip.add_curve_to_target(
            target,
            AnimatableCurve::new(
                animated_field!(Glow::strength),
                EasingCurve::new(0.0, 4.0, EaseFunction::Linear),
            ),
        )
    });
    test.frames(4);
    assert!(!test.entity(root).contains::<Character>());
    assert_eq!(test.world().get::<Glow>(head).unwrap().strength, 2.0);
}

#[test]
fn a_scene_is_not_respawned_when_the_game_has_not_kept_its_gltf() {
    let mut test = Test::drawing();
    test.record_events::<WorldInstanceReady>();
    let scene = test
        .world()
        .load_asset(format!("{}#Scene0", squire().display()));
    let root = test.spawn(WorldAssetRoot(scene));
    test.wait_for::<WorldInstanceReady>();
    test.frames(10);
    let expected = test.picture();
    take_over(&mut test, root, default());
    test.frames(10);
    assert!(test.take_events::<WorldInstanceReady>().is_empty());
    assert_same(&test.picture(), &expected, "taken over");
}

#[test]
fn kept_joints_follow_a_rig_that_is_reloaded() {
    let (mut test, folder) = (Test::without_renderer(), Scratch::default());
    test.record_events::<CharacterReady>();
    let path = format!(
        "{}#Scene0",
        folder.write("limb.glb", Limb::still(3).to_glb()).display()
    );
    let scene = test.world().load_asset(&path);
    let root = test.spawn((WorldAssetRoot(scene), ThrongScene::keeping(["bone2"])));
    test.wait_for::<CharacterReady>();
    test.frames(10);
    let mut longer = Limb::still(4);
    // One more joint before the others moves every index.
    let extra = longer.push(
        "nodes",
        serde_json::json!({"name": "extra", "translation": [5, 0, 0]}),
    );
    longer.json["nodes"][0]["children"] = serde_json::json!([extra, 1]);
    folder.write("limb.glb", longer.to_glb());
    test.world().resource::<AssetServer>().reload(&path);
    test.run_until("the new rig", |world| {
        world
            .get::<Animator>(root)
            .and_then(|animator| animator.model())
            .is_some_and(|model| model.bone_id("extra").is_ok())
    });
    test.frames(10);
    let joint = named(&mut test, "bone2");
    assert!(test.entity(root).contains::<Character>());
    assert_eq!(
        test.world()
            .get::<GlobalTransform>(joint)
            .unwrap()
            .translation(),
        Vec3::Y * 0.5
    );
}

#[test]
fn what_the_game_did_to_the_scenes_nodes_is_kept() {
    let mut test = Test::drawing();
    let root = test.spawn_bevy_scene(squire(), Some(2), 0.2, Transform::IDENTITY);
    let (helmet, sword, head) = (
        named(&mut test, "Helmet"),
        named(&mut test, "Sword"),
        named(&mut test, "head"),
    );
    test.entity(helmet).despawn();
    // The game moves the player to the root.
    let own = test
        .world_mut()
        .query_filtered::<Entity, With<AnimationPlayer>>()
        .single(test.world())
        .unwrap();
    let player = test
        .entity(own)
        .take::<(AnimationPlayer, AnimationGraphHandle)>()
        .unwrap();
    test.entity(root).insert(player);
    test.world_mut()
        .query::<&mut AnimatedBy>()
        .iter_mut(test.world_mut())
        .for_each(|mut by| by.0 = root);
    let expected = test.settled_picture();
    take_over(&mut test, root, default());
    assert_same(
        &test.picture(),
        &expected,
        "no helmet, and a player on the root",
    );

    test.entity(root).remove::<ThrongScene>();
    test.entity(sword).insert(ChildOf(head));
    let moved = test.settled_picture();
    test.entity(root).insert(ThrongScene::default());
    assert_same(&test.settled_picture(), &moved, "a moved sword");
    assert!(!test.entity(root).contains::<Character>());
}
