//! Members that come and go, their ids, wrong requests, and what all that uploads.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{CrowdError, Stage};
use throng_testing::{Limb, Scratch};

use super::{held, held_at};
use crate::harness::*;

#[test]
fn a_stale_id_is_an_error_and_never_another_member() {
    let mut crowd = Crowd::new(default());
    let ids = crowd.add_all((0..5).map(|tag| Member::default().with_tag(tag)));
    let snapshot = crowd.clone();
    crowd.remove(ids[3]).unwrap();
    crowd.remove(ids[1]).unwrap();

    let newcomer = crowd.add(Member::default().with_tag(9));
    assert_eq!(newcomer.index(), 1);
    assert_eq!(crowd.get(newcomer).unwrap().tag(), 9);
    assert_eq!(crowd.get(ids[4]).unwrap().tag(), 4);
    assert_eq!(
        crowd.ids().collect::<Vec<_>>(),
        [ids[0], newcomer, ids[2], ids[4]]
    );
    for stale in [ids[1], ids[3], Crowd::new(default()).add(default())] {
        assert_eq!(crowd.remove(stale), Err(CrowdError::StaleMember(stale)));
        assert!(crowd.get(stale).is_err() && crowd.member(stale).is_err());
    }
    assert_eq!(snapshot.get(ids[1]).unwrap().tag(), 1);

    // Nor does a rollback hand an id out again.
    let undone = snapshot.clone().add(default());
    let mut rolled_back = snapshot;
    assert_eq!(rolled_back.add(default()).index(), undone.index());
    assert!(!rolled_back.contains(undone));

    crowd.clear();
    crowd.extend([Member::default(), Member::default()]);
    assert_eq!(crowd.len(), 2);
    assert!(!crowd.contains(ids[0]) && !crowd.contains(newcomer));
}

#[test]
fn members_are_added_before_the_model_loads_and_wrong_requests_are_refused() {
    let mut test = Test::server();
    test.record_events::<RequestRefused>();
    test.record_events::<CharacterReady>();
    let mut crowd =
        Crowd::new(test.start_loading("squire.glb")).with_root_motion(RootMotion::of("rot"));
    let good = crowd.add(Member::default().playing("Walk").with_velocity(Vec3::X));
    crowd
        .member(good)
        .unwrap()
        .play("Run")
        .fade_in(0.2)
        .start_phase(0.25);
    let wrong = crowd.add_all(vec![Member::default().playing("Runn"); 1000]);
    let crowd = test.spawn(crowd);
    assert_eq!(test.wait_for::<CharacterReady>().entity, crowd);

    let refusals = test.take_events::<RequestRefused>();
    assert_eq!(refusals.len(), 2);
    assert_mentions(
        &refusals[0].error,
        "squire.glb has no clip \"Runn\". Did you mean \"Run\"?",
    );
    assert_mentions(&refusals[1].error, "no bone \"rot\"");
    assert!(test.member(crowd, wrong[0]).clip().is_none());

    // Time starts with the model.
    assert_eq!(test.member(crowd, good).phase(), 0.25);
    {
        let mut crowd = test.crowd(crowd);
        let mut member = crowd.member(good).unwrap();
        member.play("Jump");
        member.play("Wave").fade_in(-1.0);
        member.play("Wave").speed(f32::NAN);
        member.seek_phase(f32::INFINITY);
        member.play("Run").start_phase(0.9);
    }
    assert_eq!(test.member(crowd, good).phase(), 0.25);
    test.frames(6);
    assert_eq!(test.take_events::<RequestRefused>().len(), 4);
    let member = test.member(crowd, good);
    assert!(
        member
            .transform()
            .translation
            .abs_diff_eq(Vec3::X * 0.1, 1e-6)
    );
    assert!(member.phase() > 0.3);
}

#[test]
fn a_missing_file_fails_and_queries_are_still_answered() {
    let mut test = Test::drawing();
    test.record_events::<CharacterFailed>();
    test.record_events::<bevy_throng::SphereAnswered>();
    let mut crowd = Crowd::new(test.start_loading("nobody.glb"));
    crowd.add(default());
    crowd.find_in_sphere(Vec3::ZERO, 1.0, 10);
    let crowd = test.spawn(crowd);
    assert_mentions(&test.wait_for::<CharacterFailed>().error, "nobody.glb");
    assert_eq!(test.wait_for::<bevy_throng::SphereAnswered>().total, 0);
    assert_eq!(test.crowd(crowd).len(), 1);
}

#[test]
fn a_crowd_that_plays_and_moves_on_uploads_only_its_changed_members() {
    let (mut test, model) = Test::with_squire();
    let mut crowd = Crowd::new(model);
    let member = Member::from(OUT_OF_VIEW)
        .playing("Run")
        .with_velocity(Vec3::Z);
    let ids = crowd.add_all(vec![member; 20_000]);
    let crowd = test.spawn(crowd);
    test.frames(5);
    let idle_bytes = test.stats().bytes_uploaded();
    assert!(idle_bytes < 2000, "{idle_bytes}");
    assert!(test.gpu_bytes("throng/crowd/members") < 20_000 * 65);
    assert!(test.stats().cpu_time(Stage::Members).is_some());
    assert!(test.stats().gpu_time(Stage::Members).is_some());

    // The report of a frame arrives in the next.
    for &id in ids.iter().step_by(200) {
        test.crowd(crowd)
            .member(id)
            .unwrap()
            .set_tint(Color::BLACK)
            .set_velocity(Vec3::X);
    }
    test.frames(2);
    assert_eq!(test.stats().bytes_uploaded(), idle_bytes + 100 * 112);
    test.frames(1);
    assert_eq!(test.stats().bytes_uploaded(), idle_bytes);
}

#[test]
fn the_gpu_keeps_up_with_any_order_of_changes() {
    let (mut test, model) = Test::with_squire();
    test.stop_drawing();
    let crowd = test.spawn(Crowd::new(model));
    let mut state = 1u32;
    let mut random = |bound: usize| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 8) as usize % bound
    };
    for round in 0..60 {
        let mut crowd = test.crowd(crowd);
        for _ in 0..random(120) {
            let ids: Vec<MemberId> = crowd.ids().collect();
            let place = Vec3::splat(random(100) as f32);
            // It grows, shrinks to nothing, and grows again. Tags and fades come only later.
            let is_shrinking = (25..45).contains(&round);
            match (random(6), ids.get(random(ids.len() + 1)).or(ids.last())) {
                (0..3, Some(&id)) if is_shrinking => crowd.remove(id).unwrap(),
                (0, Some(&id)) => crowd.remove(id).unwrap(),
                (3, Some(&id)) => _ = crowd.member(id).unwrap().set_velocity(place * 0.1),
                (4, Some(&id)) if round > 10 => {
                    _ = crowd
                        .member(id)
                        .unwrap()
                        .set_tag(round)
                        .play(random(4))
                        .fade_in(0.1);
                }
                _ => _ = crowd.add(Member::at(place).playing(random(4)).with_velocity(Vec3::Y)),
            }
        }
        test.frames(1);
    }

    test.set_paused(true);
    let on_cpu = test.crowd(crowd).clone();
    test.read_back(crowd);
    assert!(on_cpu.len() > 200);
    for id in on_cpu.ids() {
        let [expected, actual] = [on_cpu.get(id).unwrap(), test.member(crowd, id)];
        assert_near(actual.transform().into(), expected.transform().into(), 2.0);
        assert_eq!(actual.clip(), expected.clip());
        assert_eq!(
            (actual.tag(), actual.speed()),
            (expected.tag(), expected.speed())
        );
        let phase_error = (actual.phase() - expected.phase()).abs();
        assert!(phase_error.min(1.0 - phase_error) < 1e-6);
    }
}

#[test]
fn a_removed_member_is_gone_and_a_snapshot_brings_it_back() {
    let (mut test, model) = Test::with_squire();
    let mut crowd = Crowd::new(model);
    let first = crowd.add(held("Run", 0.2));
    let crowd = test.spawn(crowd);
    let only_first = test.settled_picture();
    assert_shows_squire(&only_first);
    let snapshot = test.crowd(crowd).clone();

    let second = test.crowd(crowd).add(held_at(Vec3::X, "Wave", 0.2));
    let both = test.picture();
    test.crowd(crowd).remove(first).unwrap();
    assert_differs(&test.picture(), &both, "removed");
    test.crowd(crowd).add(held("Run", 0.2));
    assert_same(&test.picture(), &both, "added again");
    test.crowd(crowd).member(second).unwrap().set_hidden(true);
    assert_same(&test.picture(), &only_first, "hidden");

    test.crowd(crowd).clear();
    assert_differs(&test.picture(), &only_first, "cleared");
    *test.crowd(crowd) = snapshot;
    assert_same(&test.picture(), &only_first, "rolled back");
}

#[test]
fn a_reloaded_file_shows_its_new_skeleton() {
    let (mut test, _) = Test::with_squire();
    let folder = Scratch::default();
    let path = folder.write("limb.glb", Limb::bending(4, 1.0).to_glb());
    let model = test.load(&path);
    let place = test.fit_in_view(&model);
    let mut crowd = Crowd::new(model.clone());
    crowd.add(
        Member::from(place)
            .playing("Bend")
            .with_phase(0.8)
            .with_speed(0.0),
    );
    test.spawn(crowd);
    test.spawn((Character(model), super::holding("Bend", 0.8), place));
    let before = test.assert_members_look_like_characters("at first");

    test.record_events::<CharacterReady>();
    folder.write("limb.glb", Limb::bending(9, -2.0).to_glb());
    test.asset_server()
        .reload(bevy::asset::AssetPath::from_path_buf(path));
    test.wait_for::<CharacterReady>();
    assert_differs(
        &test.assert_members_look_like_characters("reloaded"),
        &before,
        "reloaded",
    );
}
