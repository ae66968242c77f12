//! Random stacks of layers on random rigs, on both back ends and against an `f64` reference.

mod models;
mod reference;
mod stacks;

use std::time::Duration;

use glam::{Affine3A, DMat4, Mat4, Vec3};
use proptest::array::uniform;
use proptest::collection::vec;
use proptest::prelude::*;
use throng_core::backend::{self, BACKEND_TOLERANCE, Deviation, GraphKind, GraphNode};
use throng_core::{DEFAULT_ERROR_BOUND, Playback, Program, Steer};
use throng_gpu::Headless;

use crate::support::{
    Cases, any_fraction, any_vector, check_property, evaluate_on_both, evaluate_one,
};
use models::{CLIP_COUNT, RandomModel, any_model, any_model_with};
use stacks::{Stack, any_stack};

/// The error bound that keeps every key at full precision.
const EXACT: f32 = 0.0;

/// Poses 24 stacks on three models in one dispatch, for each case.
fn check_stacks(gpu: &mut Headless, cases: Cases, error_bound: f32) {
    let inputs = (vec(any_model(error_bound), 3), vec(any_stack(), 24));
    check_property(cases, inputs, |(models, stacks)| {
        let model_of = |stack_index: usize| &models[stack_index % models.len()];
        let mut playbacks = Vec::new();
        for (index, stack) in stacks.iter().enumerate() {
            playbacks.push(stack.play(model_of(index)));
        }
        let mut characters = Vec::new();
        for (index, playback) in playbacks.iter().enumerate() {
            let program = playback.program(Affine3A::IDENTITY).unwrap();
            characters.push((&model_of(index).model, program));
        }

        let all_poses = evaluate_on_both(gpu, &characters);
        for (index, (_, program)) in characters.iter().enumerate() {
            let expected = expected_joints(model_of(index), &stacks[index]);
            let rig = program.model().rig();
            for joints in all_poses[index].both() {
                let worst = Deviation::of_joints(rig, &expected, joints);
                assert!(
                    worst.distance <= BACKEND_TOLERANCE.max(error_bound) * rig.size(),
                    "stack {index}: {worst:?} on a rig of size {}",
                    rig.size()
                );
            }
            assert_bounds_hold_vertices(program, &expected);
        }
    });
}

fn expected_joints(model: &RandomModel, stack: &Stack) -> Vec<Mat4> {
    let matrices = model.skeleton.matrices(&stack.expected_pose(model));
    matrices.iter().map(DMat4::as_mat4).collect()
}

/// Checks the box that a program predicts without evaluating a pose, against the real `joints`.
fn assert_bounds_hold_vertices(program: &Program, joints: &[Mat4]) {
    let bounds = program.bounds(0.0, 0.0);
    for bind in program.model().rig().binds() {
        for corner in [bind.vertices.min, bind.vertices.max] {
            let posed = joints[bind.joint].transform_point3(corner);
            let nearest_inside = posed.clamp(bounds.min, bounds.max);
            assert!(
                nearest_inside.abs_diff_eq(posed, 1e-5),
                "{posed} is outside {bounds:?}"
            );
        }
    }
}

#[test]
fn both_back_ends_match_the_reference_at_full_precision() {
    let mut gpu = Headless::new().unwrap();
    check_stacks(&mut gpu, Cases { count: 40, seed: 0 }, EXACT);
}

#[test]
fn compressed_clips_stay_within_their_bound() {
    let mut gpu = Headless::new().unwrap();
    check_stacks(&mut gpu, Cases { count: 15, seed: 1 }, DEFAULT_ERROR_BOUND);
    check_stacks(&mut gpu, Cases { count: 10, seed: 2 }, 1e-2);
}

#[test]
fn a_breakdown_gives_the_same_poses() {
    let mut gpu = Headless::new().unwrap();
    gpu.kernel.set_breakdown(true);
    check_stacks(&mut gpu, Cases { count: 10, seed: 0 }, EXACT);
}

/// Many characters of one model.
#[derive(Debug)]
struct Crowd {
    model: RandomModel,
    members: Vec<Member>,
}

#[derive(Debug)]
struct Member {
    /// Layers that it has as well. Its clip replaces what the bottom one plays.
    stack: Option<Stack>,
    clip: usize,
    phase: f32,
    is_steered: bool,
    position: Vec3,
}

prop_compose! {
    fn any_member()(
        stack in prop::option::weighted(1.0 / 16.0, any_stack()),
        clip in 0..CLIP_COUNT,
        phase in any_fraction(),
        is_steered in prop::bool::weighted(0.2),
        position in any_vector(5.0),
    ) -> Member {
        Member { stack, clip, phase, is_steered, position }
    }
}

prop_compose! {
    fn any_crowd(joint_count: usize, member_count: usize)(
        model in any_model_with(joint_count, EXACT),
        members in vec(any_member(), member_count),
    ) -> Crowd {
        Crowd { model, members }
    }
}

impl Member {
    fn play(&self, model: &RandomModel) -> Playback {
        let mut playback = match &self.stack {
            Some(stack) => stack.play(model),
            None => Playback::default(),
        };
        playback.bind(&model.model);
        playback.restart(self.clip).start_phase(self.phase);
        if self.is_steered {
            playback.steer("bone0", Steer::look_at(Vec3::splat(100.0)));
        }
        playback
    }
}

#[test]
fn a_crowd_so_large_that_workgroups_take_turns_is_posed_the_same() {
    let mut gpu = Headless::new().unwrap();
    let crowds = [
        any_crowd(1, 2_000),
        any_crowd(67, 3_001),
        any_crowd(129, 7_301),
    ];
    // Shrinking would pose the whole crowd again for every step.
    check_property(Cases { count: 1, seed: 7 }, crowds.no_shrink(), |crowds| {
        let mut playbacks = Vec::new();
        let mut places = Vec::new();
        for crowd in &crowds {
            for member in &crowd.members {
                playbacks.push(member.play(&crowd.model));
                places.push(Affine3A::from_translation(member.position));
            }
        }
        let mut characters = Vec::new();
        for (playback, place) in playbacks.iter().zip(places) {
            characters.push((playback.model().unwrap(), playback.program(place).unwrap()));
        }
        evaluate_on_both(&mut gpu, &characters);
    });
}

/// Fades that keep being interrupted pile up, until playback freezes the oldest into one pose.
#[test]
fn frozen_fades_are_the_same_on_both_back_ends() {
    let mut gpu = Headless::new().unwrap();
    let far_away = Affine3A::from_translation(Vec3::X * 1000.0);
    let restarts = vec((0..2usize, 0..CLIP_COUNT), 60);
    let inputs = (any_model(EXACT), any_stack(), restarts);
    check_property(
        Cases { count: 3, seed: 6 },
        inputs,
        |(model, stack, restarts)| {
            let mut playback = stack.play(&model);
            for (layer, clip) in restarts {
                playback.layer(layer).restart(clip).fade_in(2.0);
                playback.advance(Duration::from_millis(30));
                evaluate_one(
                    &mut gpu,
                    (&model.model, playback.program(far_away).unwrap()),
                );
            }
        },
    );
}

prop_compose! {
    fn any_graph_clip()(
        clip in 0..CLIP_COUNT,
        time in 0.0..2.0f32,
        weight in 0.1..1.0f32,
    ) -> GraphNode<'static> {
        GraphNode { weight, kind: GraphKind::Clip(clip, time, None) }
    }
}

/// A blend of two clips, in a blend or a sum with two more.
fn any_graph() -> impl Strategy<Value = GraphNode<'static>> {
    let inputs = (uniform(any_graph_clip()), any::<bool>());
    inputs.prop_map(|([first, second, third, fourth], is_sum)| {
        let inner = GraphNode {
            weight: 0.5,
            kind: GraphKind::Blend(vec![first, second]),
        };
        let children = vec![third, inner, fourth];
        let kind = if is_sum {
            GraphKind::Add(children)
        } else {
            GraphKind::Blend(children)
        };
        GraphNode { weight: 1.0, kind }
    })
}

#[test]
fn graphs_are_the_same_on_both_back_ends() {
    let mut gpu = Headless::new().unwrap();
    // A sum adds up scales, which would compound down a long chain.
    let inputs = (any_model_with(3, EXACT), any_graph(), any::<bool>());
    check_property(
        Cases { count: 40, seed: 9 },
        inputs,
        |(model, graph, breakdown)| {
            let mut playback = Playback::default();
            backend::play_graph(&mut playback, &model.model, Some(&graph)).unwrap();
            let program = playback.program(Affine3A::IDENTITY).unwrap();
            gpu.kernel.set_breakdown(breakdown);
            evaluate_one(&mut gpu, (&model.model, program));
        },
    );
}
