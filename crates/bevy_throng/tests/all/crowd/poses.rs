//! Members keep time and move as characters do, going by the bones that the GPU tracks.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_throng::MemberMut;
use bevy_throng::prelude::*;

use crate::harness::*;

const BONE: &str = "hand.r";
const SQUIRE_SIZE: f32 = 2.5;

/// A member and a character, which are given the same requests.
struct Twins {
    test: Test,
    crowd: Entity,
    id: MemberId,
    character: Entity,
}

impl Twins {
    fn new(place: Transform, root_motion: Option<RootMotion>) -> Self {
        let (mut test, model) = Test::with_squire();
        let mut crowd = Crowd::new(model.clone());
        let mut animator = Animator::default();
        if let Some(settings) = root_motion {
            crowd = crowd.with_root_motion(settings.clone());
            animator.set_root_motion(settings);
        }
        crowd.track_bone(BONE);
        let id = crowd.add(place.into());
        let crowd = test.spawn(crowd);
        let character = test.spawn((Character(model), animator, place));

        // Only a member that is a mesh in some view is posed by the kernel.
        test.entity(crowd)
            .insert(bevy::camera::visibility::NoFrustumCulling);
        test.entity(character).insert(Visibility::Hidden);
        test.frames(1);
        Self {
            test,
            crowd,
            id,
            character,
        }
    }

    fn both(&mut self, member: impl FnOnce(&mut MemberMut), character: impl FnOnce(&mut Animator)) {
        member(&mut self.test.crowd(self.crowd).member(self.id).unwrap());
        character(&mut self.test.animator(self.character));
    }

    fn play(&mut self, clip: &str, mode: PlayMode, speed: f32, fade: f32) {
        self.both(
            |member| {
                _ = member
                    .restart(clip)
                    .mode(mode)
                    .speed(speed)
                    .fade_in(fade)
                    .easing(Easing::InOut)
            },
            |animator| {
                _ = animator
                    .restart(clip)
                    .mode(mode)
                    .speed(speed)
                    .fade_in(fade)
                    .easing(Easing::InOut)
            },
        );
    }

    /// Runs frames, and after each asserts that the two are within `size` times the usual tolerance.
    #[track_caller]
    fn check(&mut self, frames: usize, size: f32) {
        for _ in 0..frames {
            self.test.frames(1);
            let expected = self.test.bone(self.character, BONE);
            assert_near(self.test.tracked_bones()[0], expected, size);

            let member = self.test.member(self.crowd, self.id);
            let transform = *self.test.get::<Transform>(self.character);
            assert_near(member.transform().into(), transform.into(), SQUIRE_SIZE);
            let time = self.test.get::<Animator>(self.character).time();
            assert!(
                (member.time() - time).abs() < 1e-5,
                "{} is not {time}",
                member.time()
            );
        }
    }

    fn set_frame_time(&mut self, time: Duration) {
        self.test
            .insert_resource(TimeUpdateStrategy::ManualDuration(time));
        let mut virtual_time = self.test.world_mut().resource_mut::<Time<Virtual>>();
        virtual_time.set_max_delta(time);
    }
}

#[test]
fn a_near_member_has_a_characters_pose_in_every_mode_and_through_fades() {
    let place = Transform::from_xyz(0.3, 0.0, -1.0).with_rotation(Quat::from_rotation_y(2.0));
    let mut twins = Twins::new(place, None);
    twins.set_frame_time(Duration::from_millis(83));
    twins.check(1, SQUIRE_SIZE);
    let requests = [
        ("Run", PlayMode::Loop, 1.3, 0.3),
        ("Attack", PlayMode::Once, 2.0, 0.3),
        ("Wave", PlayMode::PingPong, 3.0, 0.4),
        ("Attack", PlayMode::Once, -2.5, 0.0),
        ("Walk", PlayMode::Loop, -1.0, 0.5),
    ];
    for (clip, mode, speed, fade) in requests {
        twins.play(clip, mode, speed, fade);
        twins.check(9, SQUIRE_SIZE);
    }
    twins.both(
        |member| _ = member.set_speed(0.5),
        |animator| _ = animator.set_speed(0.5),
    );
    twins.check(2, SQUIRE_SIZE);
    twins.both(
        |member| _ = member.seek_phase(0.9),
        |animator| _ = animator.seek_phase(0.9),
    );
    twins.both(
        |member| _ = member.set_mode(PlayMode::Once),
        |animator| _ = animator.set_mode(PlayMode::Once),
    );
    twins.check(4, SQUIRE_SIZE);
    twins.both(|member| _ = member.stop(), |animator| _ = animator.stop());
    twins.check(1, SQUIRE_SIZE);
}

#[test]
fn a_clock_is_still_exact_after_days() {
    let mut twins = Twins::new(Transform::IDENTITY, None);
    // Bevy would run a fixed step for each sixty-fourth of a second.
    let day = Duration::from_secs(86_400);
    twins
        .test
        .insert_resource(Time::<Fixed>::from_duration(day));
    twins.play("Wave", PlayMode::Loop, 1.1, 0.0);
    twins.set_frame_time(day + Duration::from_millis(123));
    twins.check(3, 4.0 * SQUIRE_SIZE);

    // One that is started then is as good as one that was started at first.
    twins.set_frame_time(Duration::from_millis(17));
    twins.play("Run", PlayMode::PingPong, 0.9, 0.1);
    twins.check(8, 4.0 * SQUIRE_SIZE);
}

#[test]
fn members_follow_root_motion_on_the_gpu() {
    let place =
        Transform::from_rotation(Quat::from_rotation_y(1.0)).with_scale(Vec3::new(-0.8, 1.0, 0.8));
    let mut twins = Twins::new(place, Some(RootMotion::of("root").with_turn()));
    twins.set_frame_time(Duration::from_millis(170));
    for (mode, speed) in [
        (PlayMode::Loop, 1.0),
        (PlayMode::Loop, -9.0),
        (PlayMode::Once, 2.0),
        (PlayMode::PingPong, 2.0),
    ] {
        twins.play("WalkArc", mode, speed, 0.0);
        twins.check(12, 4.0 * SQUIRE_SIZE);
    }
    let travelled = twins
        .test
        .member(twins.crowd, twins.id)
        .transform()
        .translation;
    assert!(travelled.length() > 0.5, "{travelled}");

    // In a fade the GPU blends the two clips' motion once a frame, which is good to a few millimetres.
    twins.set_frame_time(Duration::from_millis(17));
    twins.play("Walk", PlayMode::Loop, 1.0, 0.1);
    twins.check(8, 100.0 * SQUIRE_SIZE);
    twins.play("WalkArc", PlayMode::Loop, 1.0, 0.0);
    twins.check(2, 4.0 * SQUIRE_SIZE);
}

#[test]
fn a_slow_walk_far_from_the_origin_loses_no_ground() {
    let (mut test, model) = Test::with_squire();
    test.stop_drawing();
    // Here one frame's step is a fifth of the gap between two `f32`.
    let start = Vec3::new(100_000.0, 0.0, 3.0);
    let velocity = Vec3::new(0.1, 0.0, -1.0);
    let mut crowd = Crowd::new(model);
    let id = crowd.add(Member::at(start).with_velocity(velocity));
    let crowd = test.spawn(crowd);
    test.frames(301);
    test.set_paused(true);

    let on_cpu = test.member(crowd, id).transform().translation;
    test.read_back(crowd);
    let on_gpu = test.member(crowd, id).transform().translation;
    for position in [on_cpu, on_gpu] {
        let error = position - start - velocity * 5.0;
        assert!(error.x.abs() < 0.02 && error.z.abs() < 1e-4, "{position}");
    }
}

#[test]
fn a_far_members_bone_is_near_a_characters_and_a_hidden_ones_is_zeros() {
    let (mut test, model) = Test::with_squire();
    let mut crowd = Crowd::new(model.clone());
    crowd.track_bone(BONE);
    let [_, hidden] = [(); 2].map(|()| crowd.add(Member::from(OUT_OF_VIEW).playing("Run")));
    crowd.member(hidden).unwrap().set_hidden(true);
    test.spawn(crowd);
    let character = test.spawn((
        Character(model),
        Animator::playing("Run").with_speed(1.0),
        OUT_OF_VIEW,
    ));
    test.frames(10);

    let bones = test.tracked_bones();
    let expected = test.bone(character, BONE).translation();
    assert!(bones[0].translation().distance(expected) < 0.005);
    assert_eq!(bones[1].affine(), bevy::math::Affine3A::ZERO);
}
