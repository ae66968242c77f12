//! A rotation or a direction means the same at any finite length.

use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;

use throng_core::glam::{Affine3A, Quat, Vec3, Vec3A};
use throng_core::{
    Clip, ClipCurves, Curve, Interpolation, Joint, Model, Playback, Rig, Steer, Trs,
};

use crate::fixtures::{bound_playback, hand_position, seconds};

const LENGTHS: [f32; 6] = [1e-38, 1e-20, 1e-11, 1.0, 1e20, f32::MAX];

/// A quaternion of this length that turns X to Y.
fn quarter_turn(length: f32) -> Quat {
    Quat::from_rotation_z(FRAC_PI_2) * length
}

#[test]
fn steering_takes_rotations_and_directions_of_any_length() {
    for length in LENGTHS {
        let rotation = quarter_turn(length);
        for steer in [
            Steer::replace(None, Some(rotation), None),
            Steer::offset(Vec3::ZERO, rotation, Vec3::ONE),
            Steer::look_at(Vec3::Y).with_forward(Vec3::X * length),
        ] {
            let mut playback = bound_playback();
            playback.steer("root", steer);
            let hand = hand_position(&playback);
            assert!(hand.abs_diff_eq(Vec3::Y, 1e-5), "{hand} from {steer:?}");
        }
    }
}

#[test]
fn a_small_character_looks_at_the_furthest_target() {
    let mut playback = bound_playback();
    playback.steer("root", Steer::look_at(Vec3::X * f32::MAX));
    let program = playback.program(Affine3A::from_scale(Vec3::splat(0.01)));
    let forward = program.unwrap().world_from_joint(0).z_axis;
    assert!(forward.abs_diff_eq(Vec3A::X * 0.01, 1e-6), "{forward}");
}

#[test]
fn a_rest_rotation_can_have_any_length() {
    for length in LENGTHS {
        let rest = Trs::new(Vec3::ZERO, quarter_turn(length), Vec3::ONE);
        let rig = Rig::new(vec![Joint::new("root", None, rest)], vec![], vec![]).unwrap();
        let x_axis = rig.rest_pose()[0].x_axis;
        assert!(x_axis.abs_diff_eq(Vec3A::Y, 1e-5), "{x_axis} at {length}");
    }
}

/// The X axis of a lone bone, one second into a clip that has this curve for its rotation.
fn x_axis_after_a_second(rotation: Curve<Quat>) -> Vec3A {
    let rig = Rig::new(
        vec![Joint::new("root", None, Trs::IDENTITY)],
        vec![],
        vec![],
    )
    .unwrap();
    let mut curves = ClipCurves::new("Turn");
    curves.joints.entry(0).or_default().rotation = Some(rotation);
    let clip = Arc::new(Clip::bake(&rig, &curves, 0.0).unwrap());

    let mut playback = Playback::default();
    playback.bind(&Arc::new(Model::new("test.glb", Arc::new(rig), vec![clip])));
    playback.play("Turn");
    playback.advance(seconds(1.0));
    let program = playback.program(Affine3A::IDENTITY).unwrap();
    program.world_from_joint(0).x_axis
}

#[test]
fn rotation_keys_can_have_any_length() {
    for length in LENGTHS {
        // Both curves are at a quarter turn halfway through.
        let start = Quat::from_rotation_z(FRAC_PI_2 - 0.5) * length;
        let end = Quat::from_rotation_z(FRAC_PI_2 + 0.5) * length;
        let flat = Quat::from_array([0.0; 4]);
        let cubic_keys = vec![flat, start, flat, flat, end, flat];
        for curve in [
            Curve::constant(quarter_turn(length)),
            Curve::new(Interpolation::Linear, [0.0, 2.0].into(), vec![start, end]).unwrap(),
            Curve::new(Interpolation::Cubic, [0.0, 2.0].into(), cubic_keys).unwrap(),
        ] {
            let x_axis = x_axis_after_a_second(curve);
            assert!(x_axis.abs_diff_eq(Vec3A::Y, 1e-5), "{x_axis} at {length}");
        }
    }
}
