//! Ragdolls, in an app like a server's that has Avian and a ground.

use avian3d::prelude::*;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{RagdollAtRest, RagdollBodies, RagdollBody};
use throng_testing::corpus;

use crate::harness::*;
use crate::saving::{deserialize, save, spawn_scene};

impl Test {
    fn with_physics() -> Self {
        let plugins = (
            MinimalPlugins,
            TransformPlugin,
            asset_plugin(),
            PhysicsPlugins::default(),
        );
        let mut test = Self::new(plugins, |_| {});
        test.spawn((RigidBody::Static, Collider::half_space(Vec3::Y)));
        test
    }

    /// Runs frames until the ragdoll is frozen, and calls `check` after each.
    fn fall(&mut self, character: Entity, mut check: impl FnMut(&mut Self)) {
        for _ in 0..900 {
            self.frames(1);
            check(self);
            if self.has::<RagdollAtRest>(character) {
                return;
            }
        }
        panic!("it never came to rest");
    }

    /// The heights of the lowest and the highest point of its hit shapes.
    fn height_range(&mut self, character: Entity) -> (f32, f32) {
        let mut range = (f32::INFINITY, f32::NEG_INFINITY);
        for shape in self.with_hit_tests(|tests| tests.shapes(character)) {
            let Capsule {
                start, end, radius, ..
            } = shape.capsule;
            range = (
                range.0.min(start.y.min(end.y) - radius),
                range.1.max(start.y.max(end.y) + radius),
            );
        }
        range
    }

    /// How far the squire's left knee is bent backwards, in degrees.
    fn knee_bend(&mut self, character: Entity) -> f32 {
        let [thigh, shin] = ["thigh.l", "shin.l"].map(|bone| self.bone(character, bone).rotation());
        let down = thigh.inverse() * shin * Vec3::NEG_Y;
        (-down.z).atan2(-down.y).to_degrees()
    }
}

fn largest_move(before: &[Vec3], after: &[Vec3]) -> f32 {
    let distances = before
        .iter()
        .zip(after)
        .map(|(before, after)| before.distance(*after));
    distances.fold(0.0, f32::max)
}

#[test]
fn it_falls_within_its_limits_comes_to_rest_and_gives_up_its_bodies() {
    let blows = [
        Vec3::ZERO,
        Vec3::X * 150.0,
        Vec3::Z * 150.0,
        Vec3::NEG_Z * 150.0,
    ];
    for (clip, blow) in ["Idle", "Run", "Attack", "Wave"].into_iter().zip(blows) {
        let mut test = Test::with_physics();
        let character = test.spawn_squire(Animator::playing(clip).with_phase(0.3));
        let entity_count = test.count::<With<Transform>>();
        test.entity(character)
            .insert(Ragdoll::default().with_impulse(Vec3::Y * 1.2, blow));
        test.frames(1);
        assert_eq!(test.count::<With<RagdollBody>>(), 13);

        test.fall(character, |test| {
            let bend = test.knee_bend(character);
            assert!(
                (-12.0..150.0).contains(&bend),
                "{clip}: the knee is at {bend}"
            );
            let thigh = test
                .position(character, "thigh.l")
                .distance(test.position(character, "shin.l"));
            assert!(
                (thigh - 0.35).abs() < 0.03,
                "{clip}: the thigh is {thigh} long"
            );
        });
        let (lowest, highest) = test.height_range(character);
        assert!(
            lowest.abs() < 0.03 && highest < 1.0,
            "{clip}: from {lowest} to {highest}"
        );
        let hips = test.position(character, "hips");
        let place = test.get::<Transform>(character).translation;
        assert!(
            place.distance(hips.with_y(0.0)) < 0.03,
            "{clip}: {place} is not under {hips}"
        );
        assert!(
            blow == Vec3::ZERO || hips.dot(blow.normalize()) > 0.3,
            "{clip}: {hips}"
        );

        assert_eq!(test.count::<With<Transform>>(), entity_count);
        assert_eq!(
            test.count::<Or<(With<SphericalJoint>, With<DistanceJoint>)>>(),
            0
        );
        let changed_at = test
            .entity(character)
            .get_ref::<Animator>()
            .unwrap()
            .last_changed();
        test.frames(5);
        assert_eq!(
            test.entity(character)
                .get_ref::<Animator>()
                .unwrap()
                .last_changed(),
            changed_at
        );
    }
}

#[test]
fn it_starts_from_the_pose_and_the_speeds_of_its_animation() {
    let mut test = Test::with_physics();
    test.insert_resource(Gravity::ZERO);
    test.insert_resource(Time::<Fixed>::from_hz(60.0));
    let walking = Animator::playing("WalkArc").with_root_motion(RootMotion::of("root").with_turn());
    let in_air = Transform::from_xyz(0.0, 5.0, 0.0).with_rotation(Quat::from_rotation_y(1.0));
    let [fallen, twin] = [(); 2].map(|()| test.spawn_squire((walking.clone(), in_air)));
    let snapshot = test.animator(twin).clone();
    let place = *test.get::<Transform>(twin);
    test.entity(fallen)
        .insert((snapshot, place, Ragdoll::default()));
    test.frames(1);
    let bones = ["hips", "shin.l", "shin.r", "forearm.l", "neck"];
    let before = bones.map(|bone| test.position(twin, bone));
    assert!(largest_move(&bones.map(|bone| test.position(fallen, bone)), &before) < 1e-4);

    // Each body goes on as its bone does in the twin.
    let bodies: Vec<Entity> = bones
        .iter()
        .map(|&bone| {
            let bone = test
                .animator(fallen)
                .model()
                .unwrap()
                .bone_id(bone)
                .unwrap();
            test.get::<RagdollBodies>(fallen).of_bone(bone).unwrap()
        })
        .collect();
    test.frames(2);
    let moved: Vec<Vec3> = bodies
        .iter()
        .map(|&body| test.get::<Position>(body).0)
        .collect();
    let expected = bones.map(|bone| test.position(twin, bone));
    let (error, travel) = (
        largest_move(&moved, &expected),
        largest_move(&before, &expected),
    );
    assert!(error < 0.25 * travel, "{error} off after {travel}");
}

#[test]
fn it_keeps_the_speed_at_which_the_game_moved_it() {
    let mut test = Test::with_physics();
    test.insert_resource(Gravity::ZERO);
    let character = test.spawn_squire(Transform::from_xyz(0.0, 5.0, 0.0));
    test.add_systems(
        Update,
        move |mut places: Query<&mut Transform, Without<Ragdoll>>, mut commands: Commands| {
            if let Ok(mut place) = places.get_mut(character) {
                place.translation.x += 3.0 / 60.0;
                commands.entity(character).insert(Ragdoll::default());
            }
        },
    );
    test.frames(61);
    let hips = test.position(character, "hips");
    assert!((hips.x - 3.0).abs() < 0.15, "{hips}");
}

#[test]
fn the_fallen_follow_their_transforms_and_get_up_without_a_jump() {
    let mut test = Test::with_physics();
    let character = test.spawn_squire((
        Animator::playing("Idle"),
        Ragdoll::default().with_fade_out(1.0),
    ));
    test.fall(character, |_| {});
    let head = test.position(character, "head");
    test.get_mut::<Transform>(character).translation.x += 10.0;
    test.frames(1);
    assert!(
        test.position(character, "head")
            .distance(head + Vec3::X * 10.0)
            < 1e-3
    );

    // Turning him as he gets up does not turn the body on the ground.
    let mut last_head = test.position(character, "head");
    test.entity(character).remove::<Ragdoll>();
    test.get_mut::<Transform>(character).rotate_y(2.0);
    for frame in 0..62 {
        test.frames(1);
        let head = test.position(character, "head");
        assert!(
            head.distance(last_head) < 0.1,
            "frame {frame}: from {last_head} to {head}"
        );
        last_head = head;
    }
    assert!(last_head.y > 1.3, "{last_head}");
    assert_eq!(test.animator(character).written_weight(), 0.0);
    assert!(!test.animator(character).is_paused() && !test.has::<RagdollAtRest>(character));
}

#[test]
fn an_arm_hangs_from_a_body_that_plays_on() {
    let mut test = Test::with_physics();
    let controller = (
        RigidBody::Kinematic,
        Collider::capsule(0.5, 3.0),
        LinearVelocity(Vec3::X * 2.0),
    );
    let character = test.spawn_squire((Animator::playing("Wave").with_phase(0.5), controller));
    let raised = ["hand.l", "hand.r"].map(|hand| test.position(character, hand).y > 1.2);
    let side = if raised[0] { "l" } else { "r" };
    assert!(raised.contains(&true));
    let [arm, hand] = ["upper_arm", "hand"].map(|bone| format!("{bone}.{side}"));
    test.entity(character)
        .insert((Ragdoll::below(&arm), HiddenParts::new(["Sword"])));

    for frame in 0..240 {
        if frame == 120 {
            test.get_mut::<Transform>(character).translation.z += 100.0;
        }
        test.frames(1);
        let place = GlobalTransform::from(*test.get::<Transform>(character));
        let shoulder = test
            .animator(character)
            .unsteered_bone(&arm, &place)
            .unwrap();
        let gap = shoulder
            .translation()
            .distance(test.position(character, &arm));
        assert!(gap < 0.02, "frame {frame}: {gap}");
    }
    assert_eq!(test.count::<With<RagdollBody>>(), 2);
    assert!(test.position(character, &hand).y < 0.95);
    assert!(test.position(character, "head").y > 1.3 && !test.animator(character).is_paused());

    // It stays on him while it fades back, too.
    test.entity(character).remove::<Ragdoll>();
    test.frames(10);
    assert!(
        test.position(character, &arm)
            .distance(test.position(character, "neck"))
            < 0.3
    );
    test.entity(character).insert(Ragdoll::below(&arm));
    test.frames(1);

    test.entity(character).despawn();
    test.frames(1);
    assert_eq!(test.count::<With<RigidBody>>(), 1);
}

#[test]
fn other_people_and_animals_fall_too() {
    let mut files = vec![
        throng_testing::asset("imp.glb"),
        throng_testing::asset("slime.glb"),
    ];
    let of_corpus = [
        "mesh2motion/human-addon-animations.glb",
        "kaykit-adventurers/Knight.glb",
        "khronos-fox/Fox.glb",
    ];
    files.extend(
        corpus()
            .iter()
            .flat_map(|folder| of_corpus.map(|file| folder.join(file))),
    );
    for file in files {
        let mut test = Test::with_physics();
        let model = test.load(&file);
        let place = test.fit_in_view(&model) * Transform::from_rotation(Quat::from_rotation_z(0.3));
        let dropped = place.with_translation(place.translation + Vec3::Y * 0.5);
        let character = test.spawn((Character(model), dropped, Ragdoll::default()));
        test.fall(character, |_| {});
        let (lowest, highest) = test.height_range(character);
        assert!(
            lowest.abs() < 0.04 && highest < 1.9,
            "{file:?}: from {lowest} to {highest}"
        );
        assert!(
            test.get::<Transform>(character).translation.length() < 3.0,
            "{file:?}"
        );
    }
}

#[test]
fn a_ragdoll_that_cannot_be_made_says_why() {
    let mut test = Test::with_physics();
    test.record_events::<RequestRefused>();
    let wrong = [
        (Ragdoll::below("tail"), "no bone \"tail\""),
        (Ragdoll::default().with_mass(0.0), "mass"),
    ];
    for (ragdoll, cause) in wrong {
        let character = test.spawn_squire((Animator::playing("Run"), ragdoll));
        test.frames(3);
        let refusals = test.take_events::<RequestRefused>();
        assert_eq!(refusals.len(), 1);
        assert_mentions(&refusals[0].error, cause);
        assert!(!test.animator(character).is_paused());
    }
    assert_eq!(test.count::<With<RagdollBody>>(), 0);

    Test::server().spawn_squire(Ragdoll::default());
    assert!(count_warnings("lacks Avian's `PhysicsPlugins`") > 0);
}

#[test]
fn a_scene_keeps_a_ragdoll_its_shapes_and_its_springs() {
    let mut test = Test::with_physics();
    let shapes = HitShapes::default()
        .with("head", Capsule::sphere(Vec3::Y * 0.1, 0.2))
        .without("hand.l")
        .with_margin(0.01);
    let plume =
        SpringChain::below("plume_1").with_collider("head", Capsule::new(Vec3::ZERO, Vec3::Y, 0.1));
    let springs = SpringBones::none().with(plume);
    let model = test.load::<CharacterAsset>("squire.glb");
    let ragdoll = Ragdoll::below("upper_arm.l").with_mass(50.0);
    let character = test.spawn((
        Character(model.clone()),
        ragdoll,
        shapes.clone(),
        springs.clone(),
    ));
    test.frames(5);
    let saved = save(&test, &[character]);
    test.entity(character).despawn();

    let frozen = serde_json::from_str(include_str!("scene_bodies_v1.json")).unwrap();
    for saved in [saved, frozen] {
        let scene = deserialize(&test, &saved);
        spawn_scene(&mut test, &scene);
        test.frames(3);
        let restored = test.single::<With<Character>>();
        assert_eq!(*test.get::<HitShapes>(restored), shapes);
        assert_eq!(*test.get::<SpringBones>(restored), springs);
        assert_eq!(test.count::<With<RagdollBody>>(), 2);
        test.entity(restored).despawn();
    }
}

#[test]
fn a_restart_keeps_its_speed_and_a_blow_is_given_once() {
    let mut test = Test::with_physics();
    test.insert_resource(Gravity::ZERO);
    let hips = Vec3::Y * 5.9;
    let blow = Ragdoll::default().with_impulse(hips, Vec3::X * 140.0);
    let character = test.spawn_squire(Transform::from_xyz(0.0, 5.0, 0.0));
    let mut speed_after = |change: &dyn Fn(&mut EntityWorldMut)| {
        change(&mut test.entity(character));
        test.frames(30);
        let before = test.position(character, "hips").x;
        test.frames(30);
        2.0 * (test.position(character, "hips").x - before)
    };

    let speed = speed_after(&|entity| _ = entity.insert(blow.clone()));
    assert!((speed - 2.0).abs() < 0.3, "{speed}");
    let speed = speed_after(&|entity| _ = entity.insert(HitShapes::default().with_margin(0.005)));
    assert!((speed - 2.0).abs() < 0.3, "{speed}");
    let speed = speed_after(&|entity| _ = entity.insert(blow.clone()));
    assert!((speed - 4.0).abs() < 0.6, "{speed}");
}

#[test]
fn it_undoes_only_what_it_did() {
    let mut test = Test::with_physics();
    let character = test.spawn_squire(Animator::playing("Idle"));
    test.animator(character).pause();
    let ragdoll = Ragdoll::default().with_fade_out(0.0);
    test.entity(character).insert(ragdoll.clone());
    test.fall(character, |_| {});

    // Waking it does not stand it up.
    test.entity(character).insert(ragdoll);
    test.frames(2);
    assert!(test.has::<RagdollBodies>(character));
    assert!(test.position(character, "head").y < 0.8);

    test.entity(character).insert(Disabled);
    test.frames(1);
    assert_eq!(test.count::<With<RagdollBody>>(), 0);
    test.entity(character).remove::<Disabled>();
    test.frames(2);
    assert_eq!(test.count::<With<RagdollBody>>(), 13);

    test.entity(character).remove::<Ragdoll>();
    test.frames(1);
    assert!(test.animator(character).is_paused());

    test.animator(character)
        .write_pose([("head", Transform::IDENTITY)], 1.0);
    test.entity(character).insert(Ragdoll::below("tail"));
    test.frames(1);
    test.entity(character).remove::<Ragdoll>();
    test.frames(60);
    assert_eq!(test.animator(character).written_weight(), 1.0);
}

#[test]
fn it_lies_on_the_ship_that_it_is_a_child_of() {
    let mut test = Test::with_physics();
    let deck = Collider::cuboid(10.0, 1.0, 10.0);
    let ship = test.spawn((
        RigidBody::Kinematic,
        deck,
        Transform::from_xyz(0.0, 3.0, 0.0),
    ));
    let character = test.spawn_squire((ChildOf(ship), Transform::from_xyz(0.0, 0.5, 0.0)));
    test.entity(character).insert(Ragdoll::default());
    test.fall(character, |_| {});
    let (lowest, _) = test.height_range(character);
    assert!((lowest - 3.5).abs() < 0.04, "{lowest}");
}

#[test]
fn a_limp_arm_does_not_push_its_controller() {
    let mut test = Test::with_physics();
    test.insert_resource(Gravity::ZERO);
    let controller = (
        RigidBody::Dynamic,
        Collider::capsule(0.5, 3.0),
        Transform::from_xyz(0.0, 5.0, 0.0),
    );
    let character = test.spawn_squire((controller, Ragdoll::below("upper_arm.l")));
    test.frames(30);
    assert_eq!(test.get::<LinearVelocity>(character).0, Vec3::ZERO);
}

#[test]
fn it_falls_quietly_with_few_hit_shapes_or_none() {
    let only_head = HitShapes::none().with("head", Capsule::sphere(Vec3::Y * 0.15, 0.2));
    for shapes in [
        HitShapes::none(),
        only_head,
        HitShapes::default().with_margin(-1.0),
    ] {
        let mut test = Test::with_physics();
        let character = test.spawn_squire((shapes.clone(), Ragdoll::default()));
        test.fall(character, |test| {
            let hips = test.position(character, "hips");
            assert!(hips.length() < 1.5, "{shapes:?}: {hips}");
        });
    }
}
