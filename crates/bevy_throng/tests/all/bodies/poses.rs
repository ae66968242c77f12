//! Reading and writing whole poses.

use bevy::math::Affine3A;
use bevy::prelude::*;
use bevy_throng::prelude::*;

use crate::harness::*;

#[test]
fn a_whole_pose_has_each_bone_as_a_query_gives_it() {
    let mut test = Test::server();
    let mut animator =
        Animator::playing("WalkArc").with_root_motion(RootMotion::of("root").with_turn());
    animator.steer("hand.l", Steer::reach(Vec3::ONE));
    let parent = test.spawn(Transform::from_xyz(3.0, 0.0, 1.0).with_scale(Vec3::splat(2.0)));
    let character = test.spawn_squire((animator, ChildOf(parent)));
    test.frames(20);

    let pose = test.pose(character);
    let place =
        GlobalTransform::from(*test.get::<Transform>(parent)) * *test.get::<Transform>(character);
    assert_eq!(
        pose.iter_world().len(),
        test.animator(character)
            .model()
            .unwrap()
            .rig()
            .joints()
            .len()
    );
    for (bone, in_world) in pose.iter_world() {
        assert_near(in_world, test.bone(character, bone), 4.0);
        assert_near(place * pose.model(bone).unwrap(), in_world, 4.0);
    }
    assert_mentions(&pose.world("haed").unwrap_err(), "Did you mean \"head\"");
}

#[test]
fn a_wrong_write_is_refused_whole() {
    let mut test = Test::server();
    test.record_events::<RequestRefused>();
    let character = test.spawn_squire(());
    let far_away = Affine3A::from_translation(Vec3::splat(9.0));
    test.animator(character)
        .write_pose([("hips", far_away), ("tail", far_away)], 1.0)
        .write_pose([("hips", Affine3A::NAN)], 1.0)
        .write_pose([("hips", far_away)], f32::NAN)
        .release_pose(-1.0);
    test.frames(1);
    assert_eq!(test.take_events::<RequestRefused>().len(), 4);
    assert_eq!(test.animator(character).written_weight(), 0.0);
}

#[test]
fn a_written_pose_is_drawn_where_it_is_in_every_way() {
    let mut test = Test::drawing();
    let leaning = Transform::from_xyz(0.3, 0.2, 0.0).with_rotation(Quat::from_rotation_z(0.7));
    let model = test.spawn_squire((frozen_at("Attack", 0.3), leaning));
    let expected = test.settled_picture();
    let pose = test.pose(model);
    test.entity(model).despawn();
    assert_shows_squire(&expected);

    for backend in BACKENDS {
        for is_instanced in [false, true] {
            let context = format!("{backend:?}, instanced: {is_instanced}");
            let character = test.spawn_squire((frozen_at("Run", 0.1), backend, OUT_OF_VIEW));
            if is_instanced {
                test.entity(character).insert(Instanced);
            }
            test.animator(character).write_pose(pose.iter_world(), 1.0);
            assert_same(&test.settled_picture(), &expected, &context);

            // Once it has lain still for a while, it is no longer posed.
            test.frames(20);
            assert_eq!(test.stats().characters(backend), 0, "{context}");
            assert_same(&test.picture(), &expected, &context);

            test.get_mut::<Transform>(character).translation.x += 7.0;
            assert_same(&test.picture(), &expected, &context);

            test.frames(20);
            test.animator(character).release_pose(0.1);
            test.frames(8);
            assert_differs(&test.picture(), &expected, &context);
            test.entity(character).despawn();
        }
    }
}
