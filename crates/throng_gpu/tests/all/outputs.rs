//! What the kernel writes beside this frame's palettes: sockets, the previous palettes, carried
//! poses and timestamps.

use std::sync::Arc;

use glam::{Affine3A, Mat4, Quat, Vec3};
use throng_core::{Evaluator, Model, Playback, Program, Steer};
use throng_gpu::{
    BoneRows, BoneSlot, GpuTimer, Headless, Outputs, PaletteSlot, PoseList, Socket, Stage, Targets,
};

use crate::support::{new_encoder, playing, read_matrices, squire};

fn run(gpu: &mut Headless, list: &PoseList, targets: &Targets, timer: &mut GpuTimer) {
    let mut encoder = new_encoder(gpu);
    gpu.kernel.upload(&mut encoder, &[list], targets).unwrap();
    gpu.kernel.dispatch(&mut encoder, targets, timer);
    timer.end_frame(&mut encoder, 0);
    gpu.finish(encoder).unwrap();
}

fn cpu_palette(program: &Program) -> Vec<Mat4> {
    let mut palette = Vec::new();
    Evaluator::default()
        .evaluate(program)
        .append_palette(&mut palette);
    palette
}

#[track_caller]
fn assert_close(actual: &[Mat4], expected: &[Mat4]) {
    assert_eq!(actual.len(), expected.len());
    for (actual, expected) in actual.iter().zip(expected) {
        assert!(
            actual.abs_diff_eq(*expected, 1e-4),
            "{actual} is not {expected}"
        );
    }
}

fn some_transform(seed: f32) -> Affine3A {
    Affine3A::from_rotation_translation(Quat::from_rotation_y(seed), Vec3::new(seed, 1.0, -2.0))
}

/// A playback with an op and with steering, whose records come before those of sockets.
fn busy_playback(model: &Arc<Model>) -> Playback {
    let mut playback = Playback::default();
    playback.bind(model);
    playback.play("Walk").start_phase(0.3);
    playback.layer(1).set_weight(0.5).play("Attack");
    playback.steer("head", Steer::look_at(Vec3::splat(10.0)));
    playback
}

#[test]
fn sockets_and_tracked_bones_follow_their_joints() {
    const PALETTE_BASE: usize = 3;
    let mut gpu = Headless::new().unwrap();
    let model = squire();
    let playback = busy_playback(&model);
    let program = playback.program(some_transform(0.5)).unwrap();
    let [head, foot] = ["head", "foot.l"].map(|name| model.bone_id(name).unwrap().index());

    let mut sockets = [
        Socket::new(head, some_transform(1.0), PaletteSlot(0)),
        Socket::new(foot, some_transform(2.0), PaletteSlot(1)),
    ];
    sockets[1].fresh = true;
    let tracked = [(head, BoneSlot(1)), (foot, BoneSlot(0))];
    let mut outputs = Outputs::default();
    outputs.sockets = &sockets;
    outputs.tracked = &tracked;
    let mut list = PoseList::default();
    list.push(&model, &program, &outputs);

    let world_from_joint = |joint| Mat4::from(program.world_from_joint(joint));
    let expected =
        sockets.map(|socket| world_from_joint(socket.joint) * Mat4::from(socket.joint_from_socket));
    for breakdown in [false, true] {
        let [palettes, previous, bones] = ["palettes", "previous", "bones"]
            .map(|label| gpu.matrix_buffer(label, PALETTE_BASE + 2).unwrap());
        let mut targets = Targets::new(&palettes);
        targets.previous_palettes = Some(&previous);
        targets.tracked_bones = Some(&bones);
        targets.palette_base = PALETTE_BASE as u32;
        gpu.kernel.set_breakdown(breakdown);
        run(&mut gpu, &list, &targets, &mut GpuTimer::off());

        assert_close(&read_matrices(&gpu, &palettes)[PALETTE_BASE..], &expected);
        let only_fresh = [Mat4::ZERO, expected[1]];
        assert_close(&read_matrices(&gpu, &previous)[PALETTE_BASE..], &only_fresh);
        let bones: Vec<BoneRows> = bytemuck::pod_collect_to_vec(&read_matrices(&gpu, &bones));
        let bones = [bones[0], bones[1]].map(Mat4::from);
        assert_close(&bones, &[foot, head].map(world_from_joint));
    }
}

#[test]
fn a_fresh_character_writes_the_previous_palette_that_a_carried_one_moves() {
    let mut gpu = Headless::new().unwrap();
    let model = squire();
    let (_, program) = playing(&model, 0, 0.3);
    let palette_length = model.rig().binds().len();
    let palettes = gpu.matrix_buffer("palettes", palette_length).unwrap();
    let previous = gpu.matrix_buffer("previous", palette_length).unwrap();
    let mut targets = Targets::new(&palettes);
    targets.previous_palettes = Some(&previous);

    let mut outputs = Outputs::default();
    outputs.palette = Some(PaletteSlot(0));
    outputs.fresh = true;
    let mut list = PoseList::default();
    list.push(&model, &program, &outputs);
    run(&mut gpu, &list, &targets, &mut GpuTimer::off());
    assert_close(&read_matrices(&gpu, &previous), &cpu_palette(&program));

    let now_from_before = some_transform(0.7);
    list.clear();
    list.push_carried(&model, PaletteSlot(0), now_from_before);
    run(&mut gpu, &list, &targets, &mut GpuTimer::off());
    let moved = cpu_palette(&program.placed(now_from_before));
    assert_close(&read_matrices(&gpu, &palettes), &moved);
}

#[test]
fn a_breakdown_times_each_stage_of_each_model() {
    let mut gpu = Headless::new().unwrap();
    let mut timer = GpuTimer::new(&gpu.device, &gpu.queue);
    let model = squire();
    let mut list = PoseList::default();
    list.push(&model, &Program::rest(&model), &Outputs::default());
    let palettes = gpu.matrix_buffer("palettes", 1).unwrap();

    let mut spans = Vec::new();
    for breakdown in [false, true] {
        gpu.kernel.set_breakdown(breakdown);
        run(&mut gpu, &list, &Targets::new(&palettes), &mut timer);
        timer.collect(|_, frame_spans| spans.extend(frame_spans));
    }

    let mut expected = Vec::new();
    if timer.is_timing() {
        use Stage::{Blend, Evaluate, Hierarchy, Palette, Sample, Steer};
        expected = vec![Evaluate, Sample, Blend, Steer, Hierarchy, Palette];
    }
    let stages: Vec<Stage> = spans.iter().map(|span| span.stage).collect();
    assert_eq!(stages, expected);
    for span in spans {
        let expected_name = (span.stage != Stage::Evaluate).then(|| model.name());
        assert_eq!(span.model.as_deref(), expected_name);
    }
}

#[test]
fn a_late_timer_resolves_each_frame_after_it_has_finished() {
    let mut gpu = Headless::new().unwrap();
    let mut timer = GpuTimer::new(&gpu.device, &gpu.queue).resolving_late();
    assert!(timer.is_timing());
    let model = squire();
    let mut list = PoseList::default();
    list.push(&model, &Program::rest(&model), &Outputs::default());
    let palettes = gpu.matrix_buffer("palettes", 1).unwrap();

    let mut spans_by_frame = Vec::new();
    for breakdown in [false, true, false, false] {
        gpu.kernel.set_breakdown(breakdown);
        run(&mut gpu, &list, &Targets::new(&palettes), &mut timer);
        let mut count = 0;
        timer.collect(|_, spans| count += spans.len());
        spans_by_frame.push(count);
    }
    assert_eq!(spans_by_frame, [0, 1, 5, 1]);
}

#[test]
fn a_stage_with_more_spans_than_can_be_timed_has_no_time() {
    let gpu = Headless::new().unwrap();
    let mut timer = GpuTimer::new(&gpu.device, &gpu.queue);
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    timer.compute_pass(&mut encoder, Stage::Cull, None, |_| {});
    for _ in 0..1024 {
        timer.compute_pass(&mut encoder, Stage::Evaluate, None, |_| {});
    }
    timer.end_frame(&mut encoder, 0);
    gpu.finish(encoder).unwrap();

    let mut stages = Vec::new();
    timer.collect(|_, spans| stages.extend(spans.iter().map(|span| span.stage)));
    assert_eq!(stages, [Stage::Cull]);
}

#[test]
fn a_refused_shader_is_an_error_and_not_a_panic() {
    // No shader fits such a device, and nothing checks for it beforehand.
    let mut gpu = Headless::with_limits(|limits| wgpu::Limits {
        max_compute_workgroup_size_z: 0,
        ..limits
    })
    .unwrap();
    let model = squire();
    for _ in 0..2 {
        let error = gpu.evaluate([(&model, Program::rest(&model))]).unwrap_err();
        let message = error.to_string();
        assert!(
            message.starts_with("the GPU driver refused the shader throng/evaluate"),
            "{message}"
        );
        assert!(message.contains("workgroup size"), "{message}");
    }
}
