//! Plays clips on skeletons that they were not made for.

use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec3A};
use serde_json::json;
use throng_core::backend::Roles;
use throng_core::humanoid::{Limb as LimbBone, Role, Side};
use throng_core::{BoneMap, ClipOptions, DEFAULT_ERROR_BOUND, Joint, Model, Trs};
use throng_testing::{Limb, asset, corpus};

use crate::bodies::{MAIN_BONES, NAMINGS, disguises, humanoids, libraries};
use crate::harness::{import, joint_matrices, load, travel_of_one_loop, with_library};

const SIDES: [Side; 2] = [Side::Left, Side::Right];

/// Each time at which a clip is looked at.
fn times_of(model: &Model, clip: usize, count: u16) -> impl Iterator<Item = f32> {
    let duration = model.clips()[clip].duration();
    (0..count).map(move |step| duration * (f32::from(step) + 0.37) / f32::from(count))
}

#[test]
fn the_same_skeleton_in_disguise_has_every_main_joint_within_2_cm() {
    let squire = load(asset("squire.glb")).model;
    let is_main = |name: &str| MAIN_BONES.contains(&name.split('.').next().unwrap());
    for naming in &NAMINGS {
        for (number, disguise) in disguises().iter().enumerate() {
            let (disguised, new_indices) = disguise.apply(squire.rig(), naming);
            let retargeted = with_library(&disguised, &squire, ClipOptions::retargeted());
            let squire_from_file = disguise.file_from_squire.inverse();
            for clip in 0..squire.clips().len() {
                for time in times_of(&squire, clip, 7) {
                    let expected = joint_matrices(&squire, clip, time);
                    let actual = joint_matrices(&retargeted, clip, time);
                    for (index, joint) in squire.rig().joints().iter().enumerate() {
                        let place = (squire_from_file * actual[new_indices[index]]).translation;
                        let miss = place.distance(expected[index].translation);
                        assert!(
                            miss < 0.02 || !is_main(&joint.name),
                            "{} disguise {number}, clip {clip}: {} is {miss} m off",
                            naming.family,
                            joint.name
                        );
                    }
                }
            }
        }
    }
}

/// The direction of each upper and lower arm and leg.
fn limb_directions(roles: &Roles, pose: &[Affine3A]) -> Vec<Vec3A> {
    use LimbBone::*;
    let mut directions = Vec::new();
    for side in SIDES {
        let place = |limb| pose[roles.get(Role::Limb(side, limb)).unwrap()].translation;
        for [from, to] in [
            [UpperArm, LowerArm],
            [LowerArm, Hand],
            [UpperLeg, LowerLeg],
            [LowerLeg, Foot],
        ] {
            directions.push(place(to) - place(from));
        }
    }
    directions
}

#[test]
fn on_another_body_arms_and_legs_point_within_5_degrees() {
    let bodies: Vec<Arc<Model>> = humanoids().iter().map(|file| load(file).model).collect();
    for library in libraries() {
        let source = load(library).model;
        let source_roles = Roles::of(source.rig());
        for body in &bodies {
            let roles = Roles::of(body.rig());
            let retargeted = with_library(body, &source, ClipOptions::retargeted());
            for (clip, original) in source.clips().iter().enumerate() {
                for time in times_of(&source, clip, 9) {
                    let expected = joint_matrices(&source, clip, time);
                    let actual = joint_matrices(&retargeted, body.clips().len() + clip, time);
                    let expected = limb_directions(&source_roles, &expected);
                    for (limb, own) in limb_directions(&roles, &actual).iter().enumerate() {
                        let degrees = own.angle_between(expected[limb]).to_degrees();
                        assert!(
                            degrees < 5.0,
                            "{} with {} of {}: limb {limb} is {degrees} degrees off at {time}",
                            body.name(),
                            original.name(),
                            source.name()
                        );
                    }
                }
            }
        }
    }
}

/// Where a foot's toes are at each of many moments of a clip, and where they are at rest.
fn path_of_toes(model: &Model, clip: usize, side: Side) -> (Vec<Vec3A>, Vec3A) {
    let toes = Roles::of(model.rig())
        .get(Role::Limb(side, LimbBone::Toes))
        .unwrap();
    let place_at = |time| joint_matrices(model, clip, time)[toes].translation;
    let path = times_of(model, clip, 60).map(place_at).collect();
    (path, model.rig().rest_pose()[toes].translation)
}

/// The furthest that the toes are from the floor or slide along it while the source's are planted, as a
/// share of the height. `None` if the source's never are.
fn planting_error(source: &Model, clip: usize, retargeted: &Model, new_clip: usize) -> Option<f32> {
    let height_of = |model: &Model| model.rig().rest_bounds().size().y;
    let still = 0.002 * height_of(source);
    let mut errors = Vec::new();
    for side in SIDES {
        let (source_path, source_rest) = path_of_toes(source, clip, side);
        let (path, rest) = path_of_toes(retargeted, new_clip, side);
        let mut landing = 0;
        for (moment, toes) in source_path.iter().enumerate() {
            let is_on_floor = (toes.y - source_rest.y).abs() < still;
            if !is_on_floor || toes.distance(source_path[landing]) > still {
                landing = moment;
            }
            if is_on_floor && moment > landing {
                errors.push((path[moment].y - rest.y).abs());
                errors.push(path[moment].distance(path[landing]));
            }
        }
    }
    Some(errors.into_iter().reduce(f32::max)? / height_of(retargeted))
}

#[test]
fn planted_feet_stay_planted_and_on_the_floor() {
    let bodies: Vec<Arc<Model>> = humanoids().iter().map(|file| load(file).model).collect();
    let mut worst_without_option = 0.0f32;
    for library in libraries() {
        let source = load(library).model;
        for body in &bodies {
            let planted = with_library(body, &source, ClipOptions::retargeted().planting_feet());
            let plain = with_library(body, &source, ClipOptions::retargeted());
            for (clip, original) in source.clips().iter().enumerate() {
                let new_clip = body.clips().len() + clip;
                let Some(error) = planting_error(&source, clip, &planted, new_clip) else {
                    continue;
                };
                assert!(
                    error < 0.01,
                    "{} with {} of {}: {error}",
                    body.name(),
                    original.name(),
                    source.name()
                );
                let without = planting_error(&source, clip, &plain, new_clip);
                worst_without_option = worst_without_option.max(without.unwrap());
            }
        }
    }
    assert!(worst_without_option > 0.01, "no clip needs the option");
}

#[test]
fn root_motion_is_scaled_by_the_legs_and_keeps_its_way() {
    let squire = load(asset("squire.glb")).model;
    let expected = travel_of_one_loop(&squire, "WalkArc", "root");
    // Neither has a root bone. Their legs are 1.15 m and 0.35 m long, and the squire's 0.71 m.
    for (file, hips, ratio) in [
        ("giant.glb", "mixamorig:Hips", 1.62),
        ("imp.glb", "pelvis", 0.5),
    ] {
        let body = load(asset(file)).model;
        let retargeted = Arc::new(with_library(&body, &squire, ClipOptions::retargeted()));
        let travel = travel_of_one_loop(&retargeted, "WalkArc", hips);
        assert!(
            travel.abs_diff_eq(expected * ratio, 0.04),
            "{travel} {expected}"
        );
    }
}

#[test]
fn a_bone_map_overrides_a_guess() {
    let squire = load(asset("squire.glb")).model;
    let imp = load(asset("imp.glb")).model;
    let local_turn_of = |map: BoneMap, bone: &str| {
        let retargeted = with_library(&imp, &squire, ClipOptions::retargeted().with_bone_map(map));
        let joint = imp.bone_id(bone).unwrap().index();
        let Joint { parent, rest, .. } = &imp.rig().joints()[joint];
        let pose = joint_matrices(&retargeted, 4, 0.4);
        let local = Trs::from_affine(pose[parent.unwrap()].inverse() * pose[joint]);
        local.rotation.angle_between(rest.rotation)
    };
    assert!(local_turn_of(BoneMap::default(), "lowerarm_r") > 0.1);
    assert!(local_turn_of(BoneMap::default().without("lowerarm_r"), "lowerarm_r") < 0.01);
    let second_follower = BoneMap::default().with("hand_r", "forearm.r");
    assert!(local_turn_of(second_follower, "lowerarm_r") > 0.1);
}

#[test]
fn a_bone_that_a_map_gives_a_second_follower_still_drives_its_namesake() {
    let squire = load(asset("squire.glb")).model;
    let map = BoneMap::default().with("hand.l", "forearm.r");
    let shared = with_library(&squire, &squire, ClipOptions::default().with_bone_map(map));
    let hand = squire.bone_id("hand.r").unwrap().index();
    let expected = joint_matrices(&squire, 4, 0.4)[hand];
    let actual = joint_matrices(&shared, squire.clips().len() + 4, 0.4)[hand];
    assert!(actual.abs_diff_eq(expected, 1e-3));
}

#[test]
fn animals_are_no_humanoids_and_follow_bones_with_their_names() {
    let Some(corpus) = corpus() else {
        return;
    };
    for file in ["khronos-fox/Fox.glb", "mesh2motion/dragon-animations.glb"] {
        let animal = load(corpus.join(file)).model;
        assert!(!Roles::of(animal.rig()).is_humanoid(), "{file}");
        let retargeted = with_library(&animal, &animal, ClipOptions::retargeted());
        let expected = joint_matrices(&animal, 1, 0.3);
        let actual = joint_matrices(&retargeted, animal.clips().len() + 1, 0.3);
        for (actual, expected) in actual.iter().zip(expected) {
            let miss = actual.translation.distance(expected.translation);
            assert!(miss < 0.01 * animal.rig().size(), "{file}: {miss}");
        }
    }
}

#[test]
fn a_creature_needs_a_bone_map_and_then_follows_it() {
    let source = import(&Limb::bending(3, 1.5)).unwrap().model;
    let mut file = Limb::still(3);
    for (node, name) in ["skeleton", "tail_a", "tail_b", "tail_c"]
        .into_iter()
        .enumerate()
    {
        file.json["nodes"][node]["name"] = json!(name);
    }
    let tail = import(&file).unwrap().model;
    let refusal = |map| {
        let options = ClipOptions::retargeted().with_bone_map(map);
        let result = tail.with_library(&source, &options, DEFAULT_ERROR_BOUND);
        result.unwrap_err().to_string()
    };
    assert!(refusal(BoneMap::default()).contains("test.glb is not a humanoid"));
    assert!(
        refusal(BoneMap::default().with("tail_a", "bone00")).contains(r#"Did you mean "bone0""#)
    );

    let map = BoneMap::default()
        .with("tail_a", "bone0")
        .with("tail_b", "bone1")
        .with("tail_c", "bone2");
    let retargeted = with_library(&tail, &source, ClipOptions::retargeted().with_bone_map(map));
    let tip_of = |model: &Model, bone: &str| {
        let joint = model.bone_id(bone).unwrap().index();
        joint_matrices(model, 0, 1.0)[joint].transform_point3(Vec3::Y)
    };
    assert!(tip_of(&retargeted, "tail_c").abs_diff_eq(tip_of(&source, "bone2"), 1e-3));
}

#[test]
fn a_bone_is_found_by_its_role_whatever_it_is_called() {
    let heads = [
        ("squire.glb", "head"),
        ("giant.glb", "mixamorig:Head"),
        ("imp.glb", "head"),
    ];
    for (file, name) in heads {
        let model = load(asset(file)).model;
        let head = model.bone_with_role(Role::Head);
        assert_eq!(head, Some(model.bone_id(name).unwrap()), "{file}");
        assert_eq!(model.bone_with_role(Role::Neck(9)), None, "{file}");
    }
}
