//! Characters that follow an `AnimationPlayer` and its `AnimationGraph`, in place of an
//! `Animator`'s layers. Their bones must be where Bevy puts its own joints for the same player.

mod comparison;
mod random;

use std::cell::RefCell;
use std::path::Path;

use bevy::animation::animated_field;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use throng_testing::{asset, corpus};

use crate::harness::*;
use comparison::{Comparison, PlayerState};
use random::any_graph;

fn check_random_graphs(file: &Path) {
    let comparison = Comparison::new(file);
    let targets = comparison.targets();
    let clips = comparison.clips.clone();

    // Starting an app is slow, so all cases share one. A failure may leave it in any state, so the
    // failing graph is printed as it is, and not shrunk.
    let comparison = RefCell::new(comparison);
    let mut runner = TestRunner::new(Config {
        cases: 60,
        max_shrink_iters: 0,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Config::default()
    });
    let outcome = runner.run(&any_graph(targets.len(), clips.len()), |recipe| {
        let mut comparison = comparison.borrow_mut();
        let (graph, state) = recipe.build(&targets, &clips);
        let graph = comparison.test.world_mut().add_asset(graph);
        comparison.check(&graph, &state, "a random graph");
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{file:?}: {failure}");
    }
}

#[test]
fn random_graphs_match_bevys_own_joints() {
    check_random_graphs(&squire());
    let Some(corpus) = corpus() else { return };
    check_random_graphs(&corpus.join("khronos-fox/Fox.glb"));
    check_random_graphs(&corpus.join("kaykit-adventurers/Knight.glb"));
}

/// A curve of a kind that no glTF file has: it turns a joint about Z, and bounces to a stop.
fn bounce(radians: f32) -> impl AnimationCurve {
    let end = Quat::from_rotation_z(radians);
    AnimatableCurve::new(
        animated_field!(Transform::rotation),
        EasingCurve::new(Quat::IDENTITY, end, EaseFunction::BounceOut),
    )
}

#[test]
fn clips_and_graphs_made_or_edited_in_code_take_effect() {
    let mut comparison = Comparison::new(&squire());
    let run_clip = comparison.clips[RUN_CLIP].clone();
    let [first_joint, second_joint, third_joint] =
        [1, 2, 4].map(|bone| comparison.target_of_bone(bone));

    // A clip made in code is blended with one from the file.
    let mut made_clip = AnimationClip::default();
    made_clip.add_curve_to_target(second_joint, bounce(1.0));
    let made_clip: Handle<AnimationClip> = comparison.test.world_mut().add_asset(made_clip);
    let (graph, nodes) = AnimationGraph::from_clips([made_clip.clone(), run_clip.clone()]);
    let graph = comparison.test.world_mut().add_asset(graph);
    let mut state = PlayerState::default();
    for &node in &nodes {
        state.player.play(node).set_seek_time(0.31);
    }
    comparison.check(&graph, &state, "built");

    comparison.test.edit_asset(&made_clip, |clip| {
        clip.add_curve_to_target(third_joint, bounce(-2.0));
    });
    comparison.test.edit_asset(&run_clip, |clip| {
        clip.curves_mut().remove(&first_joint);
    });
    comparison.check(&graph, &state, "clips edited");

    comparison.test.edit_asset(&graph, |graph| {
        graph[nodes[0]].weight = 5.0;
    });
    comparison.check(&graph, &state, "graph edited");
}

#[test]
fn layers_wait_unharmed_while_a_player_drives_the_character() {
    let mut test = Test::without_renderer();
    test.record_events::<RequestRefused>();
    test.record_events::<ClipEvent>();
    let model = test.load(squire());
    let clips = test.load(asset("more_clips.glb"));
    let mut animator = Animator::playing("Cheer").with_clips(clips, BoneLengths::Keep);
    animator.add_event("Cheer", 0.2, "shout");
    test.record_events::<CharacterReady>();
    let character = test.spawn((Character(model), animator));
    test.wait_for::<CharacterReady>();
    test.frames(1);

    // Twenty frames would pass the event, but the animator's clip stands still under a player.
    let graph = test.world_mut().add_asset(AnimationGraph::new());
    test.entity(character)
        .insert((AnimationPlayer::default(), AnimationGraphHandle(graph)));
    test.frames(20);
    assert!(test.take_events::<ClipEvent>().is_empty());

    test.entity(character).remove::<AnimationPlayer>();
    test.frames(20);
    assert_eq!(test.take_events::<ClipEvent>().len(), 1);
    assert!(test.take_events::<RequestRefused>().is_empty());
}

#[test]
fn a_node_with_two_parents_has_the_one_mask_that_bevy_gives_it() {
    let mut comparison = Comparison::new(&squire());
    let targets = comparison.targets();
    let [run, wave] = [RUN_CLIP, WAVE_CLIP].map(|clip| comparison.clips[clip].clone());
    for masks in [[0b01, 0b00], [0b00, 0b01], [0b01, 0b10]] {
        let mut graph = AnimationGraph::new();
        for (index, &target) in targets.iter().enumerate() {
            graph.add_target_to_mask_group(target, index as u32 % 2);
        }
        let [first, second] = masks.map(|mask| graph.add_blend_with_mask(mask, 1.0, graph.root));
        let shared = graph.add_clip(run.clone(), 1.0, first);
        graph.add_edge(second, shared);
        let plain = graph.add_clip(wave.clone(), 1.0, graph.root);

        let mut state = PlayerState::default();
        state.player.play(shared).set_seek_time(0.2);
        state.player.play(plain).set_seek_time(0.3);
        let graph = comparison.test.world_mut().add_asset(graph);
        comparison.check(&graph, &state, &format!("masks {masks:?}"));
    }
}

#[test]
fn a_graph_with_an_add_node_is_culled() {
    let mut test = Test::drawing();
    let model = test.load(squire());
    let gltf = test.load::<Gltf>(squire());
    let mut graph = AnimationGraph::new();
    let add_node = graph.add_additive_blend(1.0, graph.root);
    let mut player = AnimationPlayer::default();
    for clip in [RUN_CLIP, WAVE_CLIP] {
        let clip = test.asset(&gltf).animations[clip].clone();
        player.play(graph.add_clip(clip, 1.0, add_node)).repeat();
    }
    let graph = AnimationGraphHandle(test.world_mut().add_asset(graph));
    let character = test.spawn((Character(model), player, graph));
    assert_shows_squire(&test.settled_picture());
    assert_eq!(test.stats().characters(AnimationBackend::Gpu), 1);

    test.entity(character).insert(OUT_OF_VIEW);
    test.frames(3);
    assert_eq!(test.stats().characters(AnimationBackend::Gpu), 0);
}
