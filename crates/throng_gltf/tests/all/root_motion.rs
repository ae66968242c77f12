//! Checks root motion on real clips. With root motion, a clip's travel leaves the pose and moves
//! the character instead.

use std::time::Duration;

use glam::{Affine3A, Vec3, Vec3A};
use throng_core::{Playback, RootMotion};
use throng_gltf::Imported;
use throng_testing::corpus;

use crate::harness::load;

/// Where the bone `root` is in the current pose, relative to the character.
fn root_position(playback: &Playback, imported: &Imported) -> Vec3A {
    let root = imported.model.bone_id("root").unwrap().index();
    let pose = playback.program(Affine3A::IDENTITY).unwrap();
    pose.world_from_joint(root).translation
}

/// Plays a clip several times over, and returns how far it moves the character in one loop. On the
/// way it checks that the root bone stays above the character's origin.
fn distance_per_loop(imported: &Imported, clip: &str) -> f32 {
    const LOOPS: f32 = 3.0;
    const STEPS: u32 = 100;

    let mut playback = Playback::default();
    playback.bind(&imported.model);
    playback.set_root_motion(RootMotion::of("root")).play(clip);
    let total_seconds = playback.duration().unwrap() * LOOPS;
    let step = Duration::from_secs_f32(total_seconds / STEPS as f32);

    let mut travel = Vec3::ZERO;
    for _ in 0..STEPS {
        playback.advance(step);
        let drift = root_position(&playback, imported).with_y(0.0);
        assert!(drift.length() < 1e-3, "{clip}: the root is at {drift}");
        travel += playback.take_root_motion().translation;
    }
    travel.length() / LOOPS
}

#[test]
fn corpus_clips_travel_as_far_as_they_should() {
    let Some(corpus) = corpus() else { return };

    let quaternius = load(corpus.join("quaternius-ual/AnimationLibrary_Godot_Standard.gltf"));
    let roll = distance_per_loop(&quaternius, "Roll_RM");
    assert!((roll - 4.99).abs() < 0.01, "{roll}");

    let human = load(corpus.join("mesh2motion/human-addon-animations.glb"));
    let crawl = distance_per_loop(&human, "Crawl RM");
    assert!((crawl - 1.31).abs() < 0.01, "{crawl}");
}
