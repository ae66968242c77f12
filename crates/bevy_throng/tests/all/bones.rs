//! Queries, readback, and entities that follow bones.

use std::sync::{Arc, Mutex};

use bevy::diagnostic::FrameCount;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::renderer::{RenderContext, RenderGraph};
use bevy_throng::prelude::*;
use bevy_throng::{BoneError, ThrongRenderSystems, TrackedBoneBuffer, Verify};
use throng_testing::{Expected, corpus};

use crate::harness::*;

#[test]
fn a_query_a_readback_and_the_drawn_palette_agree_under_blending_and_ik() {
    let mut test = Test::drawing();
    test.init_resource::<Verify>();
    let (model, far) = (test.load(squire()), Vec3::X * 1000.0);
    let (camera, names) = (test.camera, ["hand.r", "foot.l", "plume_2"]);
    test.entity(camera)
        .get_mut::<Transform>()
        .unwrap()
        .translation += far;
    let mut animator = Animator::playing("Walk");
    animator.play("Run").fade_in(9.0);
    animator
        .layer(1)
        .set_additive(Additive::FirstFrame)
        .play("Attack");
    animator
        .steer("head", Steer::look_at(far + Vec3::ONE).with_limit(0.8))
        .steer(
            "foot.l",
            Steer::reach(far + Vec3::new(0.2, 0.3, 0.2)).with_pole(far + Vec3::Z),
        );
    let character = test.spawn((
        Character(model),
        animator,
        TrackedBones::new(names),
        Transform::from_translation(far),
    ));
    let (mut history, mut compared) = (std::collections::HashMap::new(), 0);
    for step in 0..30 {
        test.use_backend(BACKENDS[step / 8 % 2]);
        test.entity(character).insert(if step % 7 == 6 {
            Visibility::Hidden
        } else {
            Visibility::Inherited
        });
        let frame = test.world().resource::<FrameCount>().0;
        test.frames(1);
        history.insert(frame, names.map(|name| test.bone(character, name)));
        let readback = test.world().get::<BoneReadback>(character).unwrap();
        if let Some(from) = readback.frame() {
            assert!(frame - from <= 4);
            readback
                .iter()
                .zip(history[&from])
                .for_each(|(read, queried)| assert_near(read, queried, 2.0));
            compared += readback.iter().count();
        }
    }
    let verify = test.world().resource::<Verify>();
    assert!(
        compared > 75 && verify.checked() > 8 && verify.failed() == 0,
        "{compared}, {verify:?}"
    );
}

#[test]
fn queries_and_readbacks_are_right_by_the_corpus() {
    let Some(file) = corpus().map(|corpus| corpus.join("khronos-fox/Fox.glb")) else {
        return;
    };
    let (mut test, expected, nodes) = (
        Test::drawing(),
        Expected::of(&file),
        throng_gltf::load(&file, &default()).unwrap().nodes,
    );
    let model = test.load(&file);
    let spawn = |sample: &throng_testing::Sample| {
        let animator = sample
            .clip
            .map_or_else(default, |clip| frozen_at(clip, sample.time));
        test.spawn((
            Character(model.clone()),
            animator,
            TrackedBones::new(0..nodes.len()),
            Visibility::Hidden,
        ))
    };
    let characters: Vec<_> = expected.samples.iter().map(spawn).collect();
    test.frames(5);
    for (sample, character) in expected.samples.iter().zip(characters) {
        let joint = |node| nodes.iter().position(|&known| known == Some(node)).unwrap();
        expected.check(sample, "query", |node| {
            test.bone(character, joint(node)).to_matrix()
        });
        expected.check(sample, "readback", |node| {
            test.world()
                .get::<BoneReadback>(character)
                .unwrap()
                .get(joint(node))
                .unwrap()
                .to_matrix()
        });
    }
}

#[test]
fn a_users_shader_reads_tracked_bones_in_the_same_frame() {
    const SOURCE: &str = "
        @group(0) @binding(0) var<storage> bones: array<mat3x4<f32>>;
        @group(0) @binding(1) var<storage, read_write> tip: vec3<f32>;
        @compute @workgroup_size(1) fn main() { tip = vec4(0.0, 0.0, 0.6, 1.0) * bones[1]; }";
    let tip = Arc::new(Mutex::new(None::<wgpu::Buffer>));
    let written = tip.clone();
    let run_shader = move |mut context: RenderContext, bones: Res<TrackedBoneBuffer>| {
        let (Some(bones), device) = (
            bones.buffer(),
            context.render_device().wgpu_device().clone(),
        ) else {
            return;
        };
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(SOURCE.into()),
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &module,
            entry_point: None,
            compilation_options: default(),
            cache: None,
        });
        let buffer = |usage| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: 16,
                usage,
                mapped_at_creation: false,
            })
        };
        let (output, copy) = (
            buffer(wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC),
            buffer(wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST),
        );
        let entries = [(0, &**bones), (1, &output)].map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        });
        let encoder = context.command_encoder();
        let mut pass = encoder.begin_compute_pass(&default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(
            0,
            &device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &pipeline.get_bind_group_layout(0),
                entries: &entries,
            }),
            &[],
        );
        pass.dispatch_workgroups(1, 1, 1);
        drop(pass);
        encoder.copy_buffer_to_buffer(&output, 0, &copy, 0, 16);
        encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., Result::unwrap);
        *written.lock().unwrap() = Some(copy);
    };
    let mut test = Test::drawing_with(plugins(default()), |app| {
        app.sub_app_mut(RenderApp).add_systems(
            RenderGraph,
            run_shader
                .after(ThrongRenderSystems::Evaluate)
                .before(ThrongRenderSystems::Readback),
        );
    });
    let model = test.load(squire());
    let character = test.spawn((
        Character(model),
        Animator::playing("Attack"),
        TrackedBones::new(["head", "hand.r"]),
    ));
    for backend in BACKENDS {
        test.use_backend(backend);
        test.frames(2);
        assert_eq!(
            test.world().get::<BoneReadback>(character).unwrap().slot(1),
            Some(1)
        );
        let read: Vec3 = bytemuck::pod_read_unaligned(
            &tip.lock().unwrap().as_ref().unwrap().get_mapped_range(..)[..12],
        );
        assert!(
            read.abs_diff_eq(
                test.bone(character, "hand.r")
                    .transform_point(Vec3::Z * 0.6),
                1e-4
            ),
            "{backend:?}"
        );
    }
}

#[test]
fn entities_follow_bones_in_the_same_frame_through_any_chain() {
    let mut test = Test::without_renderer();
    let model = test.load(squire());
    let cart = test.spawn((
        Transform::from_xyz(3.0, 0.0, 1.0)
            .with_rotation(Quat::from_rotation_y(1.0))
            .with_scale(Vec3::splat(2.0)),
        Visibility::default(),
    ));
    let giant = test.spawn((
        Character(model.clone()),
        Animator::playing("Run"),
        ChildOf(cart),
    ));
    let rider = test.spawn((
        Character(model),
        Animator::playing("Wave"),
        AttachedTo::new(giant, "head"),
    ));
    let offset = Transform::from_xyz(0.0, 0.2, 0.1);
    let lamp = test.spawn((
        AttachedTo::new(rider, "hand.l"),
        BoneOffset(offset),
        ChildOf(cart),
    ));
    for _ in 0..5 {
        test.entity(cart)
            .get_mut::<Transform>()
            .unwrap()
            .translation
            .x += 1.0;
        test.frames(1);
        assert_near(
            *test.world().get(rider).unwrap(),
            test.bone(giant, "head"),
            4.0,
        );
        assert_near(
            *test.world().get(lamp).unwrap(),
            test.bone(rider, "hand.l") * offset,
            4.0,
        );
    }
    let error = test.animator(giant).bone("hand.R", &default()).unwrap_err();
    assert!(
        matches!(error, BoneError::Unknown(_))
            && error.to_string().contains(r#"Did you mean "hand.r"?"#)
    );
    test.entity(giant).despawn();
    assert!(test.world().get_entity(lamp).is_err());
}
