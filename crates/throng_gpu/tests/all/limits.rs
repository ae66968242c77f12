//! Work that outgrows wgpu's default limits.

use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec3A};
use throng_core::*;
use throng_gpu::transfer::Readback;
use throng_gpu::*;
use throng_testing::{Limb, Scratch};

fn small_device() -> Headless {
    Headless::with_limits(|_| wgpu::Limits {
        max_texture_dimension_2d: 2048,
        ..wgpu::Limits::default()
    })
    .unwrap()
}

fn limb(joints: usize) -> Arc<Model> {
    throng_gltf::load(
        Scratch::default().write("limb.glb", Limb::bending(joints, 2.0).to_glb()),
        &Default::default(),
    )
    .unwrap()
    .model
}

fn at(model: &Arc<Model>, time: f32) -> (&Arc<Model>, Program<'_>) {
    (
        model,
        Program::clip(model, model.clip_id(0).unwrap(), time).unwrap(),
    )
}

#[test]
fn chains_of_any_length_bend_into_an_arc() {
    let models = [3, 255, 300, 1024].map(limb);
    for (model, poses) in models.iter().zip(crate::on_both(
        &mut small_device(),
        &models.each_ref().map(|model| at(model, 1.0)),
    )) {
        let joints = model.rig().binds().len();
        let tip: Vec3 = (1..joints)
            .map(|link| Vec3::Y.rotate_z(2.0 * link as f32 / joints as f32) / joints as f32)
            .sum();
        assert!(
            poses
                .iter()
                .all(|pose| pose[joints].w_axis.truncate().abs_diff_eq(tip, 1e-4)),
            "{joints} joints"
        );
    }
}

#[test]
fn keys_run_on_over_texture_pages_and_are_freed_with_their_model() {
    const KEYS: usize = 2_300_000;
    let rig = Rig::new(
        vec![
            Joint::new("a", None, Trs::IDENTITY),
            Joint::new(
                "b",
                Some(0),
                Trs {
                    translation: Vec3A::X * 999.0,
                    ..Trs::IDENTITY
                },
            ),
        ],
        vec![],
        vec![],
    )
    .unwrap();
    let mut curves = ClipCurves::new("long");
    let values = (0..KEYS)
        .map(|key| Vec3A::new(0.1, (key % 997) as f32, 0.0))
        .collect();
    curves.joints.entry(0).or_default().translation = Curve::new(
        Interpolation::Linear,
        (0..KEYS).map(|key| key as f32).collect(),
        values,
    )
    .ok();
    let clip = Arc::new(Clip::bake(&rig, &curves, 0.0).unwrap());
    let (long, short, mut gpu) = (
        Arc::new(Model::new("long", Arc::new(rig), vec![clip])),
        limb(3),
        small_device(),
    );
    let key_bytes = |gpu: &Headless| {
        gpu.kernel
            .memory()
            .into_iter()
            .find(|(label, _)| *label == "throng/clip_keys")
            .unwrap()
            .1
    };

    crate::on_both(&mut gpu, &[at(&short, 0.5)]);
    let times = [5.5, 2_096_127.5, 2_097_151.5, 2_299_990.5];
    for (time, poses) in times
        .into_iter()
        .zip(crate::on_both(&mut gpu, &times.map(|time| at(&long, time))))
    {
        assert_eq!(poses[1][0].w_axis.y, time % 997.0);
    }
    assert!(key_bytes(&gpu) > 32 << 20);
    drop(long);
    crate::on_both(&mut gpu, &[at(&short, 0.5)]);
    assert!(key_bytes(&gpu) < 1 << 20);
}

#[test]
fn more_workgroups_than_one_dimension_allows_all_run() {
    const COUNT: u32 = 66_000;
    let joints = (0..129)
        .map(|_| Joint::new("", None, Trs::IDENTITY))
        .collect();
    let model = Arc::new(Model::new(
        "wide",
        Arc::new(Rig::new(joints, vec![Bind::new(128, Affine3A::IDENTITY)], vec![]).unwrap()),
        vec![],
    ));
    // Lists do not share workgroups.
    let (mut gpu, mut lists) = (small_device(), Vec::new());
    for index in 0..COUNT {
        let (list, mut outputs) = (lists.push_mut(PoseList::default()), Outputs::default());
        outputs.palette = Some(PaletteSlot(index));
        list.push(
            &model,
            &Program::rest(&model).placed(Affine3A::from_translation(Vec3::X * (index + 1) as f32)),
            &outputs,
        );
    }
    let palettes = gpu.matrix_buffer("palettes", COUNT as usize).unwrap();
    let (mut encoder, mut readback) = (
        gpu.device.create_command_encoder(&Default::default()),
        Readback::new("readback"),
    );
    gpu.kernel
        .upload(
            &mut encoder,
            &Vec::from_iter(&lists),
            &Targets::new(&palettes),
        )
        .unwrap();
    gpu.kernel
        .dispatch(&mut encoder, &Targets::new(&palettes), &mut GpuTimer::off());
    readback.request(
        &gpu.device,
        &mut encoder,
        &[(&palettes, 0..palettes.size())],
        (),
    );
    gpu.finish(encoder).unwrap();
    let mut read: Vec<glam::Mat4> = Vec::new();
    readback.collect(|(), bytes| read = bytemuck::pod_collect_to_vec(bytes));
    assert!(
        read.iter()
            .map(|matrix| matrix.w_axis.x as u32)
            .eq(1..=COUNT)
    );
}

#[test]
fn a_device_that_falls_short_is_told_which_limit() {
    let error = Kernel::check(&wgpu::Limits::downlevel_defaults()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the device has a max_storage_buffers_per_shader_stage of 4, and the kernel needs 8"
    );
}
