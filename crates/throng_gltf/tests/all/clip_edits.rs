//! Renames, mirrors and cuts clips.

use std::sync::Arc;
use std::time::Duration;

use glam::{Vec3, Vec3A};
use throng_core::backend::Roles;
use throng_core::humanoid::{Role, Side};
use throng_core::{ClipOptions, DEFAULT_ERROR_BOUND, Model, Notice, Playback};
use throng_testing::asset;

use crate::bodies::humanoids;
use crate::harness::{joint_matrices, load, travel_of_one_loop, with_library};

fn squire_with(options: ClipOptions) -> Arc<Model> {
    let squire = load(asset("squire.glb")).model;
    Arc::new(with_library(&squire, &squire, options))
}

fn index_of(model: &Model, clip: &str) -> usize {
    model.clip_id(clip).unwrap().index()
}

fn on_other_side(role: Role) -> Role {
    let other = |side| {
        if side == Side::Left {
            Side::Right
        } else {
            Side::Left
        }
    };
    match role {
        Role::Limb(side, limb) => Role::Limb(other(side), limb),
        Role::Finger(side, finger, segment) => Role::Finger(other(side), finger, segment),
        _ => role,
    }
}

#[test]
fn a_mirrored_clip_has_each_joint_where_its_twin_was_on_any_bone_axes() {
    let squire = load(asset("squire.glb")).model;
    for file in humanoids() {
        let body = load(&file).model;
        let options = ClipOptions::retargeted()
            .rename("Attack", "Right")
            .mirror("Right", "Left");
        let model = with_library(&body, &squire, options);
        let roles = Roles::of(model.rig());
        for time in [0.1, 0.45, 0.8] {
            let original = joint_matrices(&model, index_of(&model, "Right"), time);
            let mirrored = joint_matrices(&model, index_of(&model, "Left"), time);
            for (role, joint) in roles.iter() {
                let twin = roles.get(on_other_side(role)).unwrap();
                let expected = original[twin].translation * Vec3A::new(-1.0, 1.0, 1.0);
                let miss = mirrored[joint].translation.distance(expected) / model.rig().size();
                assert!(miss < 0.002, "{file:?}: {role} is off by {miss}");
            }
        }
    }
}

#[test]
fn root_motion_is_mirrored() {
    let model = squire_with(ClipOptions::default().mirror("WalkArc", "OtherWay"));
    let original = travel_of_one_loop(&model, "WalkArc", "root");
    let mirrored = travel_of_one_loop(&model, "OtherWay", "root");
    assert!(original.x.abs() > 0.1, "{original}");
    assert!(mirrored.abs_diff_eq(original * Vec3::new(-1.0, 1.0, 1.0), 1e-3));
}

#[test]
fn a_cut_plays_as_its_range_does() {
    let model = squire_with(ClipOptions::default().cut("Attack", 0.31..0.83, "Swing"));
    let swing = index_of(&model, "Swing");
    assert!((model.clips()[swing].duration() - 0.52).abs() < 1e-6);
    for time in [0.0, 0.013, 0.2, 0.52] {
        let expected = joint_matrices(&model, index_of(&model, "Attack"), 0.31 + time);
        for (actual, expected) in joint_matrices(&model, swing, time).iter().zip(expected) {
            assert!(
                actual.translation.distance(expected.translation) < 1e-3,
                "at {time}"
            );
        }
    }
}

#[test]
fn a_cut_has_only_its_own_events_and_its_mirror_has_the_same() {
    let options = ClipOptions::default().cut("Attack", 0.3..0.8, "Swing");
    let options = options.mirror("Swing", "OtherSwing");
    let model = squire_with(options.rename("Attack", "Strike"));
    for (original, clip) in [
        ("Attack", "Swing"),
        ("Attack", "OtherSwing"),
        ("Strike", "Swing"),
    ] {
        let mut playback = Playback::default();
        playback.bind(&model);
        for (time, name) in [(0.1, "before"), (0.5, "hit"), (0.8, "after")] {
            playback.add_event(original, time, name);
        }
        playback.play(clip).once();
        playback.advance(Duration::from_secs(2));
        let mut events = Vec::new();
        for notice in playback.drain_notices() {
            if let Notice::Event { name, time, .. } = notice {
                events.push(format!("{name} at {time:.2}"));
            }
        }
        assert_eq!(events, ["hit at 0.20"], "{clip}");
    }
}

#[test]
fn a_wrong_name_or_range_is_refused_with_its_cause() {
    let squire = load(asset("squire.glb")).model;
    let refusal = |options| {
        let result = squire.with_library(&squire, &options, DEFAULT_ERROR_BOUND);
        result.unwrap_err().to_string()
    };
    let none = ClipOptions::default;
    assert!(refusal(none().mirror("Atack", "Left")).contains(r#"Did you mean "Attack""#));
    for range in [2.0..3.0, 0.5..0.5, -1.0..0.5, f32::NAN..1.0, 0.0..f32::NAN] {
        let message = refusal(none().cut("Attack", range, "Part"));
        assert!(
            message.contains(r#"is not a part of the clip "Attack""#),
            "{message}"
        );
    }
}
