//! Checks the boxes that characters are culled by, which are built from data that the importer
//! gathers. A box must hold every vertex whatever is playing, without being far too large.

use std::time::Duration;

use glam::{Affine3A, Quat, Vec3};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{TestCaseResult, TestRunner};
use throng_core::{Additive, Playback, RootMotion, Steer};
use throng_gltf::Imported;
use throng_testing::{asset, corpus, corpus_models};

use crate::harness::{clip_pose, load, seeded_runner, skinned_vertices};

/// How far outside its box rounding may leave a vertex, as a fraction of the model's size.
const TOLERANCE: f32 = 1e-5;

/// One clip fading into another, under an additive layer. Clips are given by index.
#[derive(Clone, Debug)]
struct Blend {
    first_clip: usize,
    /// How far through the first clip it starts, in 0..1.
    start_phase: f32,
    second_clip: usize,
    fade_seconds: f32,
    additive_clip: usize,
    additive_reference: Additive,
    additive_weight: f32,
    /// How long it has been playing when it is checked.
    elapsed_seconds: f32,
}

prop_compose! {
    fn blends(clip_count: usize)(
        first_clip in 0..clip_count,
        start_phase in 0.0f32..1.0,
        second_clip in 0..clip_count,
        fade_seconds in 0.0f32..1.0,
        additive_clip in 0..clip_count,
        additive_reference in select(vec![Additive::FirstFrame, Additive::RestPose]),
        additive_weight in prop_oneof![Just(0.0), 0.0f32..1.0],
        elapsed_seconds in 0.0f32..0.5,
    ) -> Blend {
        Blend {
            first_clip,
            start_phase,
            second_clip,
            fade_seconds,
            additive_clip,
            additive_reference,
            additive_weight,
            elapsed_seconds,
        }
    }
}

/// Something besides clips that moves vertices.
#[derive(Clone, Debug)]
enum Modifier {
    /// A joint near the top of the hierarchy gives up its travel and its turn.
    RootMotion,
    /// This joint is moved by the model's whole size along each axis, and tripled in size.
    Steer { joint: usize },
    /// Each morph target is held at its weight in this list.
    MorphWeights(Vec<f32>),
    /// This joint looks at a point, and its limb, if it has one, reaches for another.
    Turn { joint: usize },
    /// This joint is written far away, at twice its size.
    Write { joint: usize, weight: f32 },
}

fn new_playback(imported: &Imported) -> Playback {
    let mut playback = Playback::default();
    playback.bind(&imported.model);
    playback
}

fn play_blend(imported: &Imported, blend: &Blend, modifier: &Modifier) -> Playback {
    let mut playback = new_playback(imported);
    playback
        .play(blend.first_clip)
        .start_phase(blend.start_phase);
    playback
        .restart(blend.second_clip)
        .fade_in(blend.fade_seconds);
    playback
        .layer(1)
        .set_additive(blend.additive_reference.clone())
        .set_weight(blend.additive_weight)
        .play(blend.additive_clip);

    let rig = imported.model.rig();
    match modifier {
        Modifier::RootMotion => {
            let third_or_last_joint = rig.joints().len().min(3) - 1;
            playback.set_root_motion(RootMotion::of(third_or_last_joint).with_turn());
        }
        Modifier::Steer { joint } => {
            let offset = Steer::offset(Vec3::splat(rig.size()), Quat::IDENTITY, Vec3::splat(3.0));
            playback.steer(*joint, offset);
        }
        Modifier::Turn { joint } => {
            playback.steer(*joint, Steer::look_at(Vec3::NEG_ONE * rig.size()));
            playback.steer(*joint, Steer::reach(Vec3::ONE * rig.size()));
        }
        Modifier::Write { joint, weight } => {
            let far_away = Vec3::splat(5.0 * rig.size());
            let moved = Affine3A::from_scale_rotation_translation(
                Vec3::splat(2.0),
                Quat::from_rotation_z(2.0),
                far_away,
            );
            playback.write_pose([(*joint, moved * rig.rest_pose()[*joint])], *weight);
        }
        Modifier::MorphWeights(weights) => {
            for (morph, &weight) in rig.morphs().iter().zip(weights) {
                playback.set_morph(&morph.name, weight);
            }
        }
    }
    playback.advance(Duration::from_secs_f32(blend.elapsed_seconds));
    playback
}

fn check_vertices_are_in_bounds(imported: &Imported, playback: &Playback) -> TestCaseResult {
    let pose = playback.program(Affine3A::IDENTITY).unwrap();
    let morph_weights: Vec<f32> = playback.morph_weights().collect();
    let magnitudes = morph_weights.iter().map(|weight| weight.abs());
    let morph_peak = magnitudes.fold(0.0, f32::max);
    let socket_radius = 0.0;
    let bounds = pose.bounds(morph_peak, socket_radius);

    let tolerance = TOLERANCE * imported.model.rig().size();
    for vertex in skinned_vertices(imported, &pose, &morph_weights) {
        let nearest_inside = vertex.clamp(bounds.min, bounds.max);
        prop_assert!(
            nearest_inside.abs_diff_eq(vertex, tolerance),
            "{}: {vertex} is outside {bounds:?}",
            imported.model.name()
        );
    }
    Ok(())
}

/// Checks every clip on its own, at a few points.
fn check_single_clips(imported: &Imported) {
    const CASES_PER_CLIP: u32 = 4;
    for clip in 0..imported.model.clips().len() {
        let mut runner = seeded_runner(clip as u64, CASES_PER_CLIP);
        let outcome = runner.run(&(0.0f32..1.0), |phase| {
            let mut playback = new_playback(imported);
            playback.play(clip).start_phase(phase);
            check_vertices_are_in_bounds(imported, &playback)
        });
        outcome.unwrap_or_else(|failure| panic!("clip {clip}: {failure}"));
    }
}

/// Checks random blends, each with one of `modifiers`.
fn check_blends(
    mut runner: TestRunner,
    imported: &Imported,
    modifiers: impl Strategy<Value = Modifier>,
) {
    let inputs = (blends(imported.model.clips().len()), modifiers);
    let outcome = runner.run(&inputs, |(blend, modifier)| {
        let playback = play_blend(imported, &blend, &modifier);
        check_vertices_are_in_bounds(imported, &playback)
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn skinned_vertices_stay_inside_the_bounds() {
    const ROOT_MOTION_CASES: u32 = 8;
    const STEER_CASES: u32 = 8;
    const TURN_CASES: u32 = 64;
    const MORPH_CASES: u32 = 24;

    let mut paths = vec![asset("squire.glb"), asset("slime.glb")];
    paths.extend(corpus_models());
    for path in paths {
        let imported = load(path);
        if imported.model.clips().is_empty() {
            check_vertices_are_in_bounds(&imported, &new_playback(&imported)).unwrap();
            continue;
        }
        check_single_clips(&imported);

        // Each kind of modifier has its own run, so that no model misses one by chance.
        let rig = imported.model.rig();
        let root_motion = Just(Modifier::RootMotion);
        let steers = (0..rig.joints().len()).prop_map(|joint| Modifier::Steer { joint });
        let morphs = vec(-6.0f32..6.0, rig.morphs().len()).prop_map(Modifier::MorphWeights);
        check_blends(seeded_runner(1, ROOT_MOTION_CASES), &imported, root_motion);
        check_blends(seeded_runner(2, STEER_CASES), &imported, steers);
        check_blends(seeded_runner(3, MORPH_CASES), &imported, morphs);

        let joints = 0..rig.joints().len();
        let turns = joints.clone().prop_map(|joint| Modifier::Turn { joint });
        let writes =
            (joints, 0.0f32..1.2).prop_map(|(joint, weight)| Modifier::Write { joint, weight });
        check_blends(seeded_runner(4, TURN_CASES), &imported, turns);
        check_blends(seeded_runner(5, STEER_CASES), &imported, writes);
    }
}

#[test]
fn one_clip_gets_a_box_near_its_own_size() {
    let squire = load(asset("squire.glb")).model;
    let walk = squire.clip_id("Walk").unwrap().index();
    let size = clip_pose(&squire, walk, 0.0).bounds(0.0, 0.0).size();
    assert!(size.x < 1.3 && size.y < 2.2, "{size}");
}

/// The size of the box halfway through a fade.
fn size_in_fade(imported: &Imported, from: &str, to: &str) -> Vec3 {
    let mut playback = new_playback(imported);
    playback.play(from);
    playback.play(to).fade_in(1.0);
    playback.advance(Duration::from_millis(500));
    let program = playback.program(Affine3A::IDENTITY).unwrap();
    program.bounds(0.0, 0.0).size()
}

#[test]
fn a_fade_gets_a_box_that_its_limbs_could_fill() {
    let size = size_in_fade(&load(asset("squire.glb")), "Walk", "Run");
    assert!(size.max_element() < 2.8, "{size}");

    let Some(folder) = corpus() else {
        return;
    };
    let human = load(folder.join("mesh2motion/human-addon-animations.glb"));
    for (from, to) in [("Idle Listening", "Greeting"), ("Crawl", "Run Anime")] {
        let size = size_in_fade(&human, from, to);
        assert!(size.max_element() < 3.6, "{from} to {to}: {size}");
    }
}

#[test]
fn a_written_pose_gets_a_tight_box_wherever_it_is() {
    let squire = load(asset("squire.glb"));
    let mut playback = new_playback(&squire);
    let hips =
        Affine3A::from_rotation_translation(Quat::from_rotation_x(1.57), Vec3::new(20.0, 0.2, 0.0));
    playback.write_pose([("root", hips)], 1.0);
    let bounds = playback
        .program(Affine3A::IDENTITY)
        .unwrap()
        .bounds(0.0, 0.0);
    // The nodes of his meshes stay at the origin.
    assert!(bounds.max.x > 20.0 && bounds.max.x < 20.5, "{bounds:?}");
    assert!(bounds.size().y < 1.3 && bounds.size().z < 2.2, "{bounds:?}");
}
