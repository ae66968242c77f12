//! Work that outgrows wgpu's default limits, and the errors when a device really is too small.

use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec3A};
use throng_core::{
    Bind, Clip, ClipCurves, Curve, Interpolation, Joint, Model, Program, Rig, Trs, backend,
};
use throng_gpu::{GpuTimer, Headless, Kernel, Outputs, PaletteSlot, PoseList, Targets};
use throng_testing::{Limb, Scratch};

use crate::support::{
    evaluate_on_both, evaluate_one, memory_of, new_encoder, playing, read_matrices,
};

/// How far the joints of a [`limb`] have turned in all, at the end of its clip.
const BEND_RADIANS: f32 = 2.0;
/// The height of the root in a [`long_model`] is the time in seconds, modulo this.
const HEIGHT_PERIOD: usize = 997;

/// wgpu's default limits, with the smallest textures that the kernel accepts.
fn small_limits() -> wgpu::Limits {
    wgpu::Limits {
        max_texture_dimension_2d: 2048,
        ..wgpu::Limits::default()
    }
}

fn small_device() -> Headless {
    Headless::with_limits(|_| small_limits()).unwrap()
}

/// A chain of joints, one unit long in all, with a clip that bends it over one second.
fn limb(joint_count: usize) -> Arc<Model> {
    let folder = Scratch::default();
    let file = Limb::bending(joint_count, BEND_RADIANS).to_glb();
    let path = folder.write("limb.glb", file);
    throng_gltf::load(path, &Default::default()).unwrap().model
}

/// A model whose one clip has more keys than a layer of the key texture holds, one each second.
fn long_model() -> Arc<Model> {
    const KEY_COUNT: usize = 2_300_000;
    // The second joint gives the rig a size, which tolerances are measured against.
    let far_away = Trs {
        translation: Vec3A::X * 999.0,
        ..Trs::IDENTITY
    };
    let joints = vec![
        Joint::new("a", None, Trs::IDENTITY),
        Joint::new("b", Some(0), far_away),
    ];
    let rig = Rig::new(joints, vec![], vec![]).unwrap();

    let times = (0..KEY_COUNT).map(|key| key as f32);
    let values = (0..KEY_COUNT).map(|key| Vec3A::new(0.1, (key % HEIGHT_PERIOD) as f32, 0.0));
    let curve = Curve::new(Interpolation::Linear, times.collect(), values.collect()).unwrap();
    let mut curves = ClipCurves::new("long");
    curves.joints.entry(0).or_default().translation = Some(curve);
    let clip = Arc::new(Clip::bake(&rig, &curves, 0.0).unwrap());
    Arc::new(Model::new("long", Arc::new(rig), vec![clip]))
}

/// A model with no clips, whose joints are all roots. Its palette has only the last of them.
fn wide_model(joint_count: usize) -> Arc<Model> {
    let joints = vec![Joint::new("", None, Trs::IDENTITY); joint_count];
    let binds = vec![Bind::new(joint_count - 1, Affine3A::IDENTITY)];
    let rig = Rig::new(joints, binds, vec![]).unwrap();
    Arc::new(Model::new("wide", Arc::new(rig), vec![]))
}

/// Checks a [`long_model`] at its start, at its end, and on both sides of the edge of a layer.
fn check_long_model(gpu: &mut Headless, model: &Arc<Model>) {
    let mut times = vec![5.5, 2_096_127.5, 2_299_990.5];
    // A layer holds 2_097_152 of its keys, less the room that other clips take before them. So
    // sample every half key from 2_097_135.5 to 2_097_152.5.
    times.extend((0..=34).map(|half_keys| 2_097_135.5 + half_keys as f32 / 2.0));
    let characters: Vec<_> = times.iter().map(|&time| playing(model, 0, time)).collect();
    for (time, poses) in times.into_iter().zip(evaluate_on_both(gpu, &characters)) {
        assert_eq!(poses.gpu[0].w_axis.y, time % HEIGHT_PERIOD as f32);
    }
}

#[test]
fn chains_of_any_length_bend_into_an_arc() {
    let models = [3, 255, 300, 1024].map(limb);
    let characters = models.each_ref().map(|model| playing(model, 0, 1.0));
    let all_poses = evaluate_on_both(&mut small_device(), &characters);
    for (model, poses) in models.iter().zip(all_poses) {
        let bone_count = model.rig().binds().len();
        let bone_length = 1.0 / bone_count as f32;
        let expected_tip: Vec3 = (1..bone_count)
            .map(|bone| Vec3::Y.rotate_z(BEND_RADIANS * bone as f32 * bone_length) * bone_length)
            .sum();
        for joints in poses.both() {
            // Joint 0 is the armature, so this is the last bone.
            let tip = joints[bone_count].w_axis.truncate();
            assert!(tip.abs_diff_eq(expected_tip, 1e-4), "{bone_count} joints");
        }
    }
}

#[test]
fn keys_run_on_over_texture_pages_and_are_freed_with_their_model() {
    let mut gpu = small_device();
    let long = long_model();
    let short = limb(3);

    // The short clip's keys come first, and must leave the edge among the keys that are sampled.
    assert!(backend::texels(&short.clips()[0]).len() <= 32);
    evaluate_one(&mut gpu, playing(&short, 0, 0.5));
    check_long_model(&mut gpu, &long);
    assert!(memory_of(&gpu, "throng/clip_keys") > 32 << 20);

    drop(long);
    evaluate_one(&mut gpu, playing(&short, 0, 0.5));
    assert!(memory_of(&gpu, "throng/clip_keys") < 1 << 20);
}

#[test]
fn keys_are_compacted_across_texture_pages() {
    let limits = wgpu::Limits {
        max_texture_array_layers: 3,
        ..small_limits()
    };
    let mut gpu = Headless::with_limits(|_| limits).unwrap();
    let first = long_model();
    let second = long_model();
    check_long_model(&mut gpu, &first);
    check_long_model(&mut gpu, &second);

    // One model needs only two of the three layers, so its keys move to the start of those.
    drop(first);
    check_long_model(&mut gpu, &second);
    assert_eq!(memory_of(&gpu, "throng/clip_keys"), 64 << 20);
}

#[test]
fn more_workgroups_than_one_dimension_allows_all_run() {
    const COUNT: u32 = 66_000;
    let mut gpu = small_device();
    let model = wide_model(129);

    // Lists do not share workgroups, so each character has one to itself.
    let mut lists = Vec::new();
    for index in 0..COUNT {
        let place = Affine3A::from_translation(Vec3::X * (index + 1) as f32);
        let mut outputs = Outputs::default();
        outputs.palette = Some(PaletteSlot(index));
        let mut list = PoseList::default();
        list.push(&model, &Program::rest(&model).placed(place), &outputs);
        lists.push(list);
    }
    let lists: Vec<&PoseList> = lists.iter().collect();

    let palettes = gpu.matrix_buffer("palettes", COUNT as usize).unwrap();
    let targets = Targets::new(&palettes);
    let mut encoder = new_encoder(&gpu);
    gpu.kernel.upload(&mut encoder, &lists, &targets).unwrap();
    gpu.kernel
        .dispatch(&mut encoder, &targets, &mut GpuTimer::off());
    gpu.finish(encoder).unwrap();

    let matrices = read_matrices(&gpu, &palettes);
    let positions = matrices.iter().map(|matrix| matrix.w_axis.x as u32);
    assert!(positions.eq(1..=COUNT));
}

#[test]
fn a_device_that_falls_short_is_told_which_limit() {
    let error = Kernel::check(&wgpu::Limits::downlevel_defaults()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the device has a max_storage_buffers_per_shader_stage of 4, and the kernel needs 8"
    );
}

#[test]
fn keys_past_the_devices_limit_are_an_error_that_other_models_survive() {
    let limits = wgpu::Limits {
        max_texture_array_layers: 1,
        ..small_limits()
    };
    let mut gpu = Headless::with_limits(|_| limits).unwrap();
    let long = long_model();
    let short = limb(3);

    for _ in 0..2 {
        let both = [playing(&short, 0, 0.5), playing(&long, 0, 0.5)];
        assert_eq!(
            gpu.evaluate(both).unwrap_err().to_string(),
            "throng/clip_keys would take 67108864 bytes, and the device allows 33554432"
        );
        evaluate_one(&mut gpu, playing(&short, 0, 0.5));
    }
}

#[test]
fn rigs_past_the_devices_limit_are_an_error_only_if_one_frame_has_them_all() {
    let limits = wgpu::Limits {
        max_storage_buffer_binding_size: 1 << 20,
        ..small_limits()
    };
    let mut gpu = Headless::with_limits(|_| limits).unwrap();
    let palettes = gpu.matrix_buffer("palettes", 1).unwrap();
    let mut upload = |models: &[&Arc<Model>]| {
        let mut list = PoseList::default();
        for model in models {
            list.push_carried(model, PaletteSlot(0), Affine3A::IDENTITY);
        }
        let mut encoder = new_encoder(&gpu);
        let targets = Targets::new(&palettes);
        gpu.kernel.upload(&mut encoder, &[&list], &targets)
    };

    // Either rig fits alone, so each evicts the other.
    let first = wide_model(15_000);
    let second = wide_model(15_000);
    upload(&[&first]).unwrap();
    upload(&[&second]).unwrap();
    assert_eq!(
        upload(&[&first, &second]).unwrap_err().to_string(),
        "throng/joints would take 1440000 bytes, and the device allows 1048576"
    );
    upload(&[&second]).unwrap();
    upload(&[&first]).unwrap();
}

#[test]
fn a_lost_device_gives_an_error_and_no_panic() {
    let mut gpu = Headless::new().unwrap();
    let model = throng_gltf::load(throng_testing::asset("squire.glb"), &Default::default())
        .unwrap()
        .model;
    let character = || [(&model, Program::rest(&model))];
    assert!(gpu.evaluate(character()).is_ok());
    assert!(!throng_gpu::transfer::is_lost(&gpu.device));

    // The first try finds its staging buffer still mapped, and the second finds it gone.
    gpu.device.on_uncaptured_error(std::sync::Arc::new(|_| {}));
    gpu.device.destroy();
    for _ in 0..2 {
        assert!(gpu.evaluate(character()).is_err());
    }
}
