//! What stays on the GPU: rigs and clips are there once, however many models share them, and
//! neither other models nor a large frame make the kernel upload them again.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3, Vec3A};
use proptest::prelude::*;
use proptest::sample::Index;
use throng_core::{
    Bind, Clip, ClipCurves, Curve, Interpolation, Joint, Model, Program, Rig, Trs, backend,
};
use throng_gpu::{BoneSlot, Headless, Outputs, PoseList, Targets};
use throng_shaders::{BindColumn, ClipHeader, JointChannel};

use crate::support::{Cases, check_property, evaluate_on_both, memory_of, new_encoder, playing};

const JOINT_COUNT: usize = 5;
const KEYS: &str = "throng/clip_keys";
const TABLES: &str = "throng/tables";
const KEY_ROW_BYTES: u64 = 16 << 10;

/// A chain of joints. A clip is baked for one rest pose, so chains differ only in their skins.
fn chain(bind_offset: f32) -> Arc<Rig> {
    let rest = Trs {
        translation: Vec3A::Y,
        ..Trs::IDENTITY
    };
    let joint_from_bind = Affine3A::from_translation(Vec3::X * bind_offset);
    let joints = (0..JOINT_COUNT).map(|joint| Joint::new("", joint.checked_sub(1), rest));
    let binds = (0..JOINT_COUNT).map(|joint| Bind::new(joint, joint_from_bind));
    Arc::new(Rig::new(joints.collect(), binds.collect(), vec![]).unwrap())
}

/// A clip of one second. Clips with different numbers of keys have different poses, so that reading
/// another clip's data shows.
fn clip(rig: &Rig, key_count: usize) -> Arc<Clip> {
    let mut curves = ClipCurves::new("");
    for joint in 0..JOINT_COUNT {
        // The root has a key more, and so times of its own, which go into the track table.
        let joint_keys = key_count + usize::from(joint == 0);
        let times = (0..joint_keys).map(|key| key as f32 / (joint_keys - 1) as f32);
        let angles = (0..joint_keys).map(|key| ((key + joint + key_count) as f32).sin());
        let rotations = angles.map(Quat::from_rotation_z);
        let curve = Curve::new(Interpolation::Linear, times.collect(), rotations.collect());
        curves.joints.entry(joint).or_default().rotation = Some(curve.unwrap());
    }
    Arc::new(Clip::bake(rig, &curves, 0.0).unwrap())
}

fn model_of(rig: &Arc<Rig>, clips: &[Arc<Clip>]) -> Arc<Model> {
    Arc::new(Model::new("chain", rig.clone(), clips.to_vec()))
}

/// A model that shares nothing, with a clip for each number of keys.
fn unshared_model(key_counts: &[usize]) -> Arc<Model> {
    let rig = chain(1.0);
    let clips: Vec<_> = key_counts.iter().map(|&count| clip(&rig, count)).collect();
    model_of(&rig, &clips)
}

/// A rig's rest pose, parents, ranks and inverse binds.
fn rig_bytes() -> u64 {
    let joint_bytes =
        3 * size_of::<JointChannel>() + 2 * size_of::<u32>() + 4 * size_of::<BindColumn>();
    (JOINT_COUNT * joint_bytes) as u64
}

fn key_bytes(clip: &Clip) -> u64 {
    size_of_val(backend::texels(clip).as_slice()) as u64
}

fn clip_bytes(clip: &Clip) -> u64 {
    key_bytes(clip) + size_of_val(backend::table(clip)) as u64
}

fn directory_bytes(model: &Model) -> u64 {
    (model.clips().len() * size_of::<ClipHeader>()) as u64
}

fn model_bytes(model: &Model) -> u64 {
    let all_clips: u64 = model.clips().iter().map(|clip| clip_bytes(clip)).sum();
    rig_bytes() + all_clips + directory_bytes(model)
}

/// Uploads a list, and returns the bytes. The encoder is never submitted, because what stays on the
/// GPU must not depend on it.
fn upload(gpu: &mut Headless, list: &PoseList) -> u64 {
    let palettes = gpu.matrix_buffer("palettes", 1).unwrap();
    let mut encoder = new_encoder(gpu);
    let targets = Targets::new(&palettes);
    gpu.kernel.upload(&mut encoder, &[list], &targets).unwrap()
}

fn upload_empty_frames(gpu: &mut Headless, frame_count: usize) {
    for _ in 0..frame_count {
        assert_eq!(upload(gpu, &PoseList::default()), 0);
    }
}

/// A list of one character, in its rest pose.
fn at_rest(model: &Arc<Model>) -> PoseList {
    let mut list = PoseList::default();
    list.push(model, &Program::rest(model), &Outputs::default());
    list
}

/// A list that takes more than a megabyte of the tables.
fn large_list(model: &Arc<Model>) -> PoseList {
    // A request for a tracked bone takes words of the tables, as a clip's tracks do.
    let tracked = vec![(0, BoneSlot(0)); 200_000];
    let mut outputs = Outputs::default();
    outputs.tracked = &tracked;
    let mut list = PoseList::default();
    list.push(model, &Program::rest(model), &outputs);
    list
}

/// The bytes of rigs, clips and directories that a list uploads: what it takes beyond its repeat.
fn resident_bytes_of(gpu: &mut Headless, list: &PoseList) -> u64 {
    let first_time = upload(gpu, list);
    let second_time = upload(gpu, list);
    first_time - second_time
}

/// Uploads a frame with these models, checks every clip of each against the CPU, and returns the
/// bytes of rigs, clips and directories that this took.
fn show(gpu: &mut Headless, models: &[&Arc<Model>]) -> u64 {
    let mut list = PoseList::default();
    let mut characters = Vec::new();
    for model in models {
        list.push(model, &Program::rest(model), &Outputs::default());
        for clip in 0..model.clips().len() {
            characters.extend([0.0, 0.4, 1.0].map(|time| playing(model, clip, time)));
        }
    }
    let bytes = resident_bytes_of(gpu, &list);
    evaluate_on_both(gpu, &characters);
    bytes
}

fn resident_memory(gpu: &Headless) -> [u64; 4] {
    [KEYS, "throng/joints", "throng/inverse_binds", TABLES].map(|label| memory_of(gpu, label))
}

#[test]
fn a_second_model_with_the_same_rig_and_clips_uploads_only_its_directory() {
    let mut gpu = Headless::new().unwrap();
    let first = unshared_model(&[30, 700, 4]);
    assert_eq!(show(&mut gpu, &[&first]), model_bytes(&first));

    let mut clips = first.clips().to_vec();
    clips.reverse();
    let second = model_of(first.rig(), &clips);
    assert_eq!(show(&mut gpu, &[&first, &second]), directory_bytes(&second));

    // What the two share outlives the model that brought it.
    drop(first);
    assert_eq!(show(&mut gpu, &[&second]), 0);
}

#[test]
fn a_model_with_another_rig_uploads_none_of_the_clips_that_it_shares() {
    let mut gpu = Headless::new().unwrap();
    let first = unshared_model(&[30, 700]);
    show(&mut gpu, &[&first]);

    let second = model_of(&chain(2.0), first.clips());
    let expected = rig_bytes() + directory_bytes(&second);
    assert_eq!(show(&mut gpu, &[&first, &second]), expected);
}

#[test]
fn a_model_that_replaces_another_uploads_only_the_clip_that_it_adds() {
    let mut gpu = Headless::new().unwrap();
    let old = unshared_model(&[30, 700]);
    show(&mut gpu, &[&old]);

    let added = clip(old.rig(), 50);
    let mut clips = old.clips().to_vec();
    clips.push(added.clone());
    let new = model_of(old.rig(), &clips);
    drop(old);
    assert_eq!(
        show(&mut gpu, &[&new]),
        clip_bytes(&added) + directory_bytes(&new)
    );
}

#[test]
fn a_rig_and_clips_that_are_still_loaded_outlast_their_last_model() {
    let mut gpu = Headless::new().unwrap();
    let rig = chain(1.0);
    let clips = [30, 700].map(|key_count| clip(&rig, key_count));
    show(&mut gpu, &[&model_of(&rig, &clips)]);

    for mix in [&clips[..1], &clips[1..], &clips[..]] {
        upload_empty_frames(&mut gpu, 3);
        let model = model_of(&rig, mix);
        assert_eq!(show(&mut gpu, &[&model]), directory_bytes(&model));
    }
}

#[test]
fn clips_that_outlast_their_last_model_are_freed_soon_after_they_are_dropped() {
    let mut gpu = Headless::new().unwrap();
    let rig = chain(1.0);
    let mut clips: Vec<_> = (0..600).map(|_| clip(&rig, 2)).collect();
    let large_clips: Vec<_> = (0..8).map(|_| clip(&rig, 3_000)).collect();
    clips.splice(300..300, large_clips);
    let model = model_of(&rig, &clips);
    upload(&mut gpu, &at_rest(&model));
    drop(model);
    upload_empty_frames(&mut gpu, 3);
    assert!(memory_of(&gpu, KEYS) > 1 << 20);

    // No model comes or goes, and the rig stays, so only the clips themselves tell.
    clips.drain(300..308);
    upload_empty_frames(&mut gpu, 4);
    assert!(memory_of(&gpu, KEYS) < 1 << 20);

    let model = model_of(&rig, &clips[298..302]);
    assert_eq!(show(&mut gpu, &[&model]), directory_bytes(&model));
}

#[test]
fn what_a_frame_does_not_use_makes_room_at_the_devices_limit() {
    let limits = wgpu::Limits {
        max_storage_buffer_binding_size: 64 << 10,
        ..wgpu::Limits::default()
    };
    let mut gpu = Headless::with_limits(|_| limits).unwrap();
    // The tables can hold the times of either clip, but not of both.
    let first = unshared_model(&[10_000]);
    let second = unshared_model(&[10_001]);
    for model in [&first, &second, &first] {
        assert_eq!(show(&mut gpu, &[model]), model_bytes(model));
    }

    // A clip with no model left makes room too.
    let _still_loaded = first.clips()[0].clone();
    drop(first);
    upload_empty_frames(&mut gpu, 1);
    assert_eq!(show(&mut gpu, &[&second]), model_bytes(&second));
}

#[test]
fn growing_uploads_only_the_new_model() {
    let mut gpu = Headless::new().unwrap();
    let initial_memory = resident_memory(&gpu);
    let models = [3, 30, 300, 3_000, 30_000].map(|key_count| unshared_model(&[key_count, 7]));
    let mut shown = Vec::new();
    for model in &models {
        shown.push(model);
        assert_eq!(show(&mut gpu, &shown), model_bytes(model));
    }
    for (now, initially) in resident_memory(&gpu).into_iter().zip(initial_memory) {
        assert!(now > initially);
    }
}

#[test]
fn a_large_frame_uploads_no_model_again() {
    let mut gpu = Headless::new().unwrap();
    let model = unshared_model(&[30, 700]);
    show(&mut gpu, &[&model]);

    assert_eq!(resident_bytes_of(&mut gpu, &large_list(&model)), 0);
    assert!(memory_of(&gpu, TABLES) > 1 << 20);

    // Some dozens of small frames give the memory back.
    upload_empty_frames(&mut gpu, 60);
    assert_eq!(show(&mut gpu, &[&model]), 0);
    assert!(memory_of(&gpu, TABLES) < 1 << 20);
}

#[test]
fn the_tables_keep_their_size_while_large_and_small_frames_alternate() {
    let mut gpu = Headless::new().unwrap();
    let model = unshared_model(&[30]);
    let large = large_list(&model);
    let small = at_rest(&model);
    upload(&mut gpu, &large);
    let size = memory_of(&gpu, TABLES);

    for small_frame_count in [1, 1, 24, 24, 24] {
        for _ in 0..small_frame_count {
            upload(&mut gpu, &small);
            assert_eq!(memory_of(&gpu, TABLES), size);
        }
        upload(&mut gpu, &large);
        assert_eq!(memory_of(&gpu, TABLES), size);
    }
}

#[test]
fn small_clips_share_rows_of_the_key_texture() {
    let mut gpu = Headless::new().unwrap();
    let model = unshared_model(&[3; 50]);
    show(&mut gpu, &[&model]);
    assert_eq!(memory_of(&gpu, KEYS), KEY_ROW_BYTES);
}

#[test]
fn a_dropped_models_ranges_are_reused() {
    let mut gpu = Headless::new().unwrap();
    let before = unshared_model(&[2_000]);
    let mut between = unshared_model(&[900]);
    let after = unshared_model(&[2_100]);
    show(&mut gpu, &[&before, &between, &after]);
    let memory = resident_memory(&gpu);

    for key_count in 880..900 {
        drop(between);
        assert_eq!(show(&mut gpu, &[&before, &after]), 0);
        between = unshared_model(&[key_count]);
        assert_eq!(
            show(&mut gpu, &[&before, &between, &after]),
            model_bytes(&between)
        );
        assert_eq!(resident_memory(&gpu), memory);
    }
}

#[test]
fn compacting_gives_memory_back_and_uploads_only_the_directories_of_clips_that_moved() {
    let mut gpu = Headless::new().unwrap();
    let staying = unshared_model(&[300]);
    let large = unshared_model(&[100_000]);
    let moving = unshared_model(&[700, 20]);
    let idle = unshared_model(&[450]);
    show(&mut gpu, &[&staying, &large, &moving, &idle]);

    // The caller submits nothing for a frame with no characters.
    drop(large);
    assert_eq!(upload(&mut gpu, &PoseList::default()), 0);
    assert!(resident_memory(&gpu).iter().all(|&bytes| bytes < 200_000));

    assert_eq!(
        show(&mut gpu, &[&staying, &moving]),
        directory_bytes(&moving)
    );
    assert_eq!(show(&mut gpu, &[&idle]), directory_bytes(&idle));
}

/// One frame's change to a set of live models.
#[derive(Clone, Debug)]
enum Change {
    /// Adds a model with a new clip. It may share the rig and the last clip of a live model.
    Add {
        key_count: usize,
        shares_with: Option<Index>,
    },
    Drop(Index),
}

fn any_change() -> impl Strategy<Value = Change> {
    let key_count = prop_oneof![2..40usize, 200..3_000usize];
    let add =
        (key_count, any::<Option<Index>>()).prop_map(|(key_count, shares_with)| Change::Add {
            key_count,
            shares_with,
        });
    prop_oneof![add, any::<Index>().prop_map(Change::Drop)]
}

/// Applies a change, and returns the bytes of the rigs and clips that it brings.
fn apply(change: Change, models: &mut Vec<Arc<Model>>) -> u64 {
    match change {
        Change::Add {
            key_count,
            shares_with: Some(index),
        } if !models.is_empty() => {
            let other = index.get(models).clone();
            let shared_clip = other.clips().last().unwrap().clone();
            let new_clip = clip(other.rig(), key_count);
            models.push(model_of(other.rig(), &[shared_clip, new_clip.clone()]));
            clip_bytes(&new_clip)
        }
        Change::Add { key_count, .. } => {
            let model = unshared_model(&[key_count]);
            let bytes = rig_bytes() + clip_bytes(&model.clips()[0]);
            models.push(model);
            bytes
        }
        Change::Drop(index) => {
            if !models.is_empty() {
                models.remove(index.index(models.len()));
            }
            0
        }
    }
}

#[test]
fn churn_keeps_poses_right_and_memory_in_proportion() {
    let mut gpu = Headless::new().unwrap();
    let changes = prop::collection::vec(any_change(), 60);
    check_property(Cases { count: 4, seed: 1 }, changes, |changes| {
        let mut models = Vec::new();
        for change in changes {
            let new_bytes = apply(change, &mut models);
            let shown: Vec<_> = models.iter().collect();
            let uploaded = show(&mut gpu, &shown);

            let all_directories: u64 = models.iter().map(|model| directory_bytes(model)).sum();
            assert!((new_bytes..=new_bytes + all_directories).contains(&uploaded));

            let mut clips: Vec<_> = models.iter().flat_map(|model| model.clips()).collect();
            clips.sort_by_key(|clip| Arc::as_ptr(clip));
            clips.dedup_by_key(|clip| Arc::as_ptr(clip));
            let live_key_bytes: u64 = clips.iter().map(|clip| key_bytes(clip)).sum();
            assert!(memory_of(&gpu, KEYS) <= 2 * (live_key_bytes + KEY_ROW_BYTES));
        }
    });
}
