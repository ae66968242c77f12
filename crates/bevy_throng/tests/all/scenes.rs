//! `ThrongScene`, which has the plugin "take over" an ordinary glTF scene.
//!
//! The scene's root becomes a `Character` that follows the scene's `AnimationPlayer`, and its joint
//! and mesh entities are disabled, but for the joints that the game needs. Removing the component
//! "gives the scene back" to Bevy.

use bevy::animation::{AnimatedBy, AnimationEvent, AnimationTargetId, animated_field};
use bevy::ecs::entity_disabling::Disabled;
use bevy::gltf::GltfLoaderSettings;
use bevy::gltf::convert_coordinates::GltfConvertCoordinates;
use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use bevy::world_serialization::WorldInstanceReady;
use bevy_throng::prelude::*;
use bevy_throng::{KeepJoint, ThrongScene};
use serde_json::json;
use throng_testing::{Limb, Scratch, mismatch};

use crate::harness::*;

/// Spawns the squire as a Bevy scene at the origin, frozen at `time` seconds into "Run".
fn spawn_runner(test: &mut Test, time: f32) -> Entity {
    test.spawn_bevy_scene(squire(), Some(RUN_CLIP), time, Transform::IDENTITY)
}

/// The entity with this name, even if it is disabled.
fn named(test: &mut Test, name: &str) -> Entity {
    let candidates = test.matching::<(With<Name>, Allow<Disabled>)>();
    let has_name = |entity: &Entity| test.get::<Name>(*entity).as_str() == name;
    candidates.into_iter().find(has_name).unwrap()
}

/// Changes Bevy's copy of the squire's clip "Run", which must have been loaded.
fn edit_run_clip(test: &mut Test, edit: impl FnOnce(&mut AnimationClip)) {
    let gltf = test.start_loading::<Gltf>(squire());
    let clip = test.asset(&gltf).animations[RUN_CLIP].clone();
    test.edit_asset(&clip, edit);
}

#[test]
fn a_scene_looks_the_same_taken_over_and_given_back() {
    // The game has hidden the helmet, and painted the sword.
    let mut test = Test::drawing();
    let root = spawn_runner(&mut test, 0.2);
    let helmet = named(&mut test, "Helmet");
    test.entity(helmet).insert(Visibility::Hidden);
    let sword = named(&mut test, "Sword");
    let sword_mesh = test.get::<Children>(sword)[0];
    let red = test.add_material(Color::srgb(1.0, 0.0, 0.0));
    test.entity(sword_mesh).insert(MeshMaterial3d(red));
    let expected = test.settled_picture();
    let joint_count = test.count::<With<AnimatedBy>>();
    assert!(joint_count > 0);

    // Bevy has no joint left to animate. The one target that is not disabled is the player's
    // entity.
    test.take_over(root, default());
    assert_same(&test.picture(), &expected, "taken over");
    assert_eq!(test.count::<With<AnimatedBy>>(), 0);
    assert_eq!(test.count::<With<AnimationTargetId>>(), 1);

    test.seek_bevy_player_by(0.2);
    let later = test.picture();
    assert_differs(&later, &expected, "the player still drives it");

    test.entity(root).remove::<ThrongScene>();
    assert_same(&test.picture(), &later, "given back");
    assert_eq!(test.count::<With<AnimatedBy>>(), joint_count);
    assert_eq!(test.count::<With<CharacterPart>>(), 0);
    assert_eq!(test.count::<With<Disabled>>(), 0);

    // Despawning a scene that is taken over leaves no disabled joint behind.
    test.take_over(root, default());
    test.entity(root).despawn();
    let joints_left = test.count::<(With<AnimationTargetId>, Allow<Disabled>)>();
    assert_eq!(joints_left, 0);
}

#[test]
fn joints_that_the_game_needs_stay_in_place() {
    const NEEDED: [&str; 4] = ["hand.l", "foot.r", "head", "hand.r"];

    let mut test = Test::without_renderer();
    let transform = Transform::from_xyz(1.0, 2.0, 3.0);
    let root = test.spawn_bevy_scene(squire(), Some(RUN_CLIP), 0.2, transform);
    let joints = NEEDED.map(|name| named(&mut test, name));
    let [left_hand, right_foot, _head, right_hand] = joints;

    // A joint is kept if it has a child of the game's, has `KeepJoint`, or is listed by name.
    test.spawn((Transform::IDENTITY, ChildOf(left_hand)));
    test.entity(right_foot).insert(KeepJoint);
    test.take_over(root, ThrongScene::keeping(["head"]));

    // A joint that was not kept comes back when it is given a child.
    assert!(test.has::<Disabled>(right_hand));
    test.spawn((Transform::IDENTITY, ChildOf(right_hand)));

    // All four follow both the player and the plugin's steering.
    test.animator(root)
        .steer("head", Steer::look_at(Vec3::ZERO));
    test.seek_bevy_player_by(0.2);
    test.frames(2);
    for (name, joint) in NEEDED.into_iter().zip(joints) {
        let expected = test.bone(root, name).to_matrix();
        let actual = test.get::<GlobalTransform>(joint).to_matrix();
        assert_eq!(mismatch(expected, actual, 2.0), None, "{name}");
    }
    let left_foot = named(&mut test, "foot.l");
    assert!(test.has::<Disabled>(left_foot));
}

#[derive(AnimationEvent, Clone, Debug, PartialEq)]
struct Step(&'static str);

#[test]
fn events_on_bevys_clips_still_fire() {
    let mut test = Test::without_renderer();
    test.record_events::<Step>();
    let root = spawn_runner(&mut test, 0.0);
    test.take_over(root, default());
    let foot = named(&mut test, "foot.l");
    let foot_target = *test.get::<AnimationTargetId>(foot);
    edit_run_clip(&mut test, |clip| {
        clip.add_event(0.2, Step("plain"));
        clip.add_event_to_target(foot_target, 0.3, Step("targeted"));
    });

    // The clip plays for half a second, which passes each event once.
    let player = test.single::<With<AnimationPlayer>>();
    let mut player = test.get_mut::<AnimationPlayer>(player);
    for (_, animation) in player.playing_animations_mut() {
        animation.set_speed(1.0);
    }
    test.frames(30);
    let steps = test.take_events::<Step>();
    assert_eq!(steps, [Step("plain"), Step("targeted")]);
    assert!(test.has::<Character>(root), "it is still taken over");
}

/// A component of the game's own, which only Bevy's player can animate.
#[derive(Component, Reflect, Clone)]
struct Glow {
    strength: f32,
}

#[test]
fn what_cannot_be_evaluated_stays_with_bevys_player() {
    let mut test = Test::without_renderer();
    let root = spawn_runner(&mut test, 0.5);
    let head = named(&mut test, "head");
    test.entity(head).insert(Glow { strength: 0.0 });
    let head_target = *test.get::<AnimationTargetId>(head);
    test.take_over(root, default());

    // The curve is one second long, and the player is frozen half-way along it.
    let brighten = AnimatableCurve::new(
        animated_field!(Glow::strength),
        EasingCurve::new(0.0, 4.0, EaseFunction::Linear),
    );
    edit_run_clip(&mut test, |clip| {
        clip.add_curve_to_target(head_target, brighten);
    });
    test.frames(4);
    assert!(!test.has::<Character>(root), "it is given back");
    assert_eq!(test.get::<Glow>(head).strength, 2.0);
}

#[test]
fn a_scene_is_not_respawned_when_the_game_has_not_kept_its_gltf() {
    let mut test = Test::drawing();
    test.record_events::<WorldInstanceReady>();
    let scene_path = format!("{}#Scene0", squire().display());
    let scene = test.world().load_asset(scene_path);
    let root = test.spawn(WorldAssetRoot(scene));
    test.wait_for::<WorldInstanceReady>();
    test.frames(10);
    let expected = test.picture();
    assert_shows_squire(&expected);

    test.take_over(root, default());
    test.frames(10);
    assert!(test.take_events::<WorldInstanceReady>().is_empty());
    assert_same(&test.picture(), &expected, "taken over");
}

/// A limb of four joints with a node "extra" before them, which moves the index of every joint.
fn limb_with_extra_node() -> Vec<u8> {
    const ARMATURE_NODE: usize = 0;
    const FIRST_JOINT_NODE: usize = 1;

    let mut file = Limb::still(4);
    let extra = file.push("nodes", json!({"name": "extra", "translation": [5, 0, 0]}));
    file.json["nodes"][ARMATURE_NODE]["children"] = json!([extra, FIRST_JOINT_NODE]);
    file.to_glb()
}

#[test]
fn kept_joints_follow_a_rig_that_is_reloaded() {
    let mut test = Test::without_renderer();
    let folder = Scratch::default();
    test.record_events::<CharacterReady>();
    let file = folder.write("limb.glb", Limb::still(3).to_glb());
    let scene_path = format!("{}#Scene0", file.display());
    let scene = test.world().load_asset(&scene_path);
    let root = test.spawn((WorldAssetRoot(scene), ThrongScene::keeping(["bone2"])));
    test.wait_for::<CharacterReady>();
    test.frames(10);

    folder.write("limb.glb", limb_with_extra_node());
    test.asset_server().reload(&scene_path);
    test.run_until("the new rig", |world| {
        let animator = world.get::<Animator>(root);
        let model = animator.and_then(|animator| animator.model());
        model.is_some_and(|model| model.bone_id("extra").is_ok())
    });
    test.frames(10);

    // The limb is one unit high, so the third of its four joints is half-way up.
    assert!(test.has::<Character>(root));
    let joint = named(&mut test, "bone2");
    let position = test.get::<GlobalTransform>(joint).translation();
    assert_eq!(position, Vec3::Y * 0.5);
}

/// Moves a scene's `AnimationPlayer` from the node where Bevy put it to the scene's root.
fn move_player_to_root(test: &mut Test, root: Entity) {
    let node = test.single::<With<AnimationPlayer>>();
    let player = test
        .entity(node)
        .take::<(AnimationPlayer, AnimationGraphHandle)>()
        .unwrap();
    test.entity(root).insert(player);
    for joint in test.matching::<With<AnimatedBy>>() {
        test.get_mut::<AnimatedBy>(joint).0 = root;
    }
}

#[test]
fn what_the_game_did_to_the_scenes_nodes_is_kept() {
    let mut test = Test::drawing();
    let root = spawn_runner(&mut test, 0.2);
    let helmet = named(&mut test, "Helmet");
    let sword = named(&mut test, "Sword");
    let head = named(&mut test, "head");

    test.entity(helmet).despawn();
    move_player_to_root(&mut test, root);
    let expected = test.settled_picture();
    assert_shows_squire(&expected);
    test.take_over(root, default());
    let context = "no helmet, and a player on the root";
    assert_same(&test.picture(), &expected, context);

    // A node that has another parent than in the file cannot be followed, so Bevy keeps the scene.
    test.entity(root).remove::<ThrongScene>();
    test.entity(sword).insert(ChildOf(head));
    let sword_on_head = test.settled_picture();
    test.entity(root).insert(ThrongScene::default());
    assert_same(&test.settled_picture(), &sword_on_head, "a moved sword");
    assert!(!test.has::<Character>(root));
}

#[test]
fn a_scene_faces_the_way_that_its_own_load_turned_it() {
    for (rotate_scene_entity, rotate_meshes) in [(true, false), (false, true), (true, true)] {
        let mut test = Test::drawing();
        test.record_events::<WorldInstanceReady>();
        let convert = move |settings: &mut GltfLoaderSettings| {
            settings.convert_coordinates = Some(GltfConvertCoordinates {
                rotate_scene_entity,
                rotate_meshes,
            });
        };
        let builder = test.asset_server().load_builder().with_settings(convert);
        let scene = builder.load(format!("{}#Scene0", squire().display()));
        let root = test.spawn(WorldAssetRoot(scene));
        test.wait_for::<WorldInstanceReady>();
        test.frames(10);
        let expected = test.picture();
        assert_shows_squire(&expected);

        test.take_over(root, default());
        let context = format!("scene {rotate_scene_entity}, meshes {rotate_meshes}");
        assert_same(&test.settled_picture(), &expected, &context);
    }
}

#[test]
fn a_scene_whose_top_entity_has_been_moved_stays_with_bevy() {
    let mut test = Test::without_renderer();
    let root = spawn_runner(&mut test, 0.2);
    let top = test.get::<Children>(root)[0];
    test.entity(top).insert(Transform::from_xyz(1.0, 0.0, 0.0));
    test.entity(root).insert(ThrongScene::default());
    test.run_until("the warning", |_| {
        count_warnings("the entity at its top") == 1
    });
    assert!(!test.has::<Character>(root));
}

#[test]
fn parts_are_matched_to_nodes_that_have_no_name() {
    // As gltfpack writes it: the name is on the parent of the node that has the mesh.
    let mut file = Limb::still(2);
    let mesh_node = file.json["nodes"].as_array().unwrap().len() - 1;
    file.json["nodes"][mesh_node] = json!({"name": "Twins"});
    let twins = [0, 1].map(|_| file.node(Some(mesh_node), json!({"mesh": 0, "skin": 0})));
    let folder = Scratch::default();
    let file = folder.write("twins.glb", file.to_glb());
    let mut test = Test::without_renderer();
    let scene = test
        .world()
        .load_asset(format!("{}#Scene0", file.display()));
    test.record_events::<WorldInstanceReady>();
    let root = test.spawn(WorldAssetRoot(scene));
    test.wait_for::<WorldInstanceReady>();
    let [first, second] = twins.map(|node| named(&mut test, &format!("GltfNode{node}")));

    // A character hides parts by name, so it cannot hide just one of the two.
    test.entity(first).insert(Visibility::Hidden);
    test.entity(root).insert(ThrongScene::default());
    test.run_until("the warning", |_| {
        count_warnings(r#"its part "Twins""#) == 1
    });
    assert!(!test.has::<Character>(root));

    test.entity(second).insert(Visibility::Hidden);
    test.take_over(root, default());
    assert_eq!(test.get::<HiddenParts>(root), &HiddenParts::new(["Twins"]));
}

#[test]
fn giving_a_scene_back_keeps_what_the_game_has_set() {
    let mut test = Test::without_renderer();
    let root = spawn_runner(&mut test, 0.2);
    let helmet = named(&mut test, "Helmet");
    let foot = named(&mut test, "foot.l");
    test.entity(helmet).insert(Visibility::Hidden);
    test.entity(foot).insert(Disabled);
    test.entity(root).insert(HiddenParts::new(["Sword"]));
    for mesh in test.matching::<With<Mesh3d>>() {
        test.entity(mesh).insert(NotShadowCaster);
    }

    test.take_over(root, default());
    assert_eq!(
        test.get::<HiddenParts>(root),
        &HiddenParts::new(["Sword", "Helmet"])
    );
    test.entity(root).remove::<ThrongScene>();
    test.frames(1);
    assert_eq!(test.get::<HiddenParts>(root), &HiddenParts::new(["Sword"]));
    assert_eq!(test.matching::<With<Disabled>>(), [foot]);
    assert!(!test.has::<NotShadowCaster>(root));

    // A component that the game has inserted again is its own.
    test.take_over(root, default());
    test.entity(root).insert(NotShadowCaster);
    test.entity(root).remove::<ThrongScene>();
    test.frames(1);
    assert!(test.has::<NotShadowCaster>(root));
}
