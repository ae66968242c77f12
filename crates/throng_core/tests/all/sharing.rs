//! Clips that are baked for one skeleton exist once, however many models use them.

use std::sync::Arc;
use std::time::Duration;

use throng_core::backend::{ClipPool, ClipSet, texels};
use throng_core::glam::{Affine3A, Quat, Vec3, Vec3A};
use throng_core::{
    Bind, BoneLengths, Bounds, Clip, ClipCurves, Curve, DEFAULT_ERROR_BOUND, Evaluator,
    Interpolation, Joint, Model, Morph, Playback, Program, Rig, Trs,
};

/// The names of the root's children, in three rigs that have one skeleton.
const LEFT_FIRST: &[&str] = &["left", "right"];
const RIGHT_FIRST: &[&str] = &["right", "left"];
const WITH_HELMET: &[&str] = &["helmet", "left", "right"];

/// A root and its children, each one unit above it.
fn joints(children: &[&str]) -> Vec<Joint> {
    let raised = Trs::new(Vec3::Y, Quat::IDENTITY, Vec3::ONE);
    let mut joints = vec![Joint::new("root", None, Trs::IDENTITY)];
    for &name in children {
        joints.push(Joint::new(name, Some(0), raised));
    }
    joints
}

/// A rig with one morph target, and a cube of vertices that reaches `half_size` from each joint.
fn skinned(joints: Vec<Joint>, half_size: f32) -> Arc<Rig> {
    let mut binds = Vec::new();
    for joint in 0..joints.len() {
        let mut bind = Bind::new(joint, Affine3A::from_translation(Vec3::NEG_Y));
        bind.vertices = Bounds::around(Vec3::ZERO, Vec3::splat(half_size));
        binds.push(bind);
    }
    let morphs = vec![Morph::new("smile", 0, 0.0)];
    Arc::new(Rig::new(joints, binds, morphs).unwrap())
}

fn rig(children: &[&str]) -> Arc<Rig> {
    skinned(joints(children), 0.25)
}

/// A clip that turns joints 1 and 2 in different ways, and moves joint 2.
fn wave() -> ClipCurves {
    let times: Arc<[f32]> = [0.0, 1.0].into();
    let turn = |end| {
        Curve::new(
            Interpolation::Linear,
            times.clone(),
            vec![Quat::IDENTITY, end],
        )
    };
    let slide = Curve::new(
        Interpolation::Linear,
        [0.0, 0.7].into(),
        vec![Vec3A::Y, Vec3A::X],
    );
    let mut curves = ClipCurves::new("Wave");
    curves.joints.entry(1).or_default().rotation = turn(Quat::from_rotation_x(1.0)).ok();
    curves.joints.entry(2).or_default().rotation = turn(Quat::from_rotation_z(-0.5)).ok();
    curves.joints.entry(2).or_default().translation = slide.ok();
    curves
}

fn bake(rig: &Rig, curves: &ClipCurves) -> Arc<Clip> {
    Arc::new(Clip::bake(rig, curves, DEFAULT_ERROR_BOUND).unwrap())
}

/// A file that holds [`wave`] at full precision.
fn clip_file() -> Model {
    let rig = rig(LEFT_FIRST);
    let clip = Clip::bake(&rig, &wave(), 0.0).unwrap();
    Model::new("clips", rig, vec![Arc::new(clip)])
}

fn borrow_set(rig: &Arc<Rig>, error_bound: f32, pool: &ClipPool) -> ClipSet {
    let body = Model::new("body", rig.clone(), vec![]);
    ClipSet::bake(&body, &clip_file(), &Default::default(), error_bound, pool).unwrap()
}

/// A model of `rig` whose one clip is borrowed from [`clip_file`].
fn borrower(rig: Arc<Rig>, pool: &ClipPool) -> Model {
    let set = borrow_set(&rig, DEFAULT_ERROR_BOUND, pool);
    Model::new("body", rig, set.clips().to_vec())
}

fn halfway(model: &Model) -> Program<'_> {
    Program::clip(model, model.clip_id("Wave").unwrap(), 0.5).unwrap()
}

fn bone_halfway(model: &Model, bone: &str) -> Affine3A {
    let joint = model.bone_id(bone).unwrap().index();
    let mut evaluator = Evaluator::default();
    evaluator.evaluate(&halfway(model)).world_from_joint(joint)
}

#[test]
fn two_loads_of_one_body_get_the_same_clips() {
    let pool = ClipPool::default();
    let first = borrower(rig(LEFT_FIRST), &pool);
    let second = borrower(rig(LEFT_FIRST), &pool);
    assert!(Arc::ptr_eq(&first.clips()[0], &second.clips()[0]));
}

#[test]
fn bodies_with_other_nodes_or_another_order_share_the_keys() {
    let pool = ClipPool::default();
    let first = borrower(rig(LEFT_FIRST), &pool);
    for children in [RIGHT_FIRST, WITH_HELMET] {
        let other = borrower(skinned(joints(children), 0.3), &pool);
        assert!(!Arc::ptr_eq(&first.clips()[0], &other.clips()[0]));
        assert!(Arc::ptr_eq(
            texels(&first.clips()[0]),
            texels(&other.clips()[0])
        ));
        for bone in LEFT_FIRST {
            let expected = bone_halfway(&clip_file(), bone);
            assert!(bone_halfway(&other, bone).abs_diff_eq(expected, 1e-4));
        }
    }
}

#[test]
fn a_shared_clip_has_a_box_for_each_skin() {
    let pool = ClipPool::default();
    let thin = borrower(skinned(joints(LEFT_FIRST), 0.25), &pool);
    let wide = borrower(skinned(joints(LEFT_FIRST), 1.0), &pool);
    assert!(Arc::ptr_eq(&thin.clips()[0], &wide.clips()[0]));

    let thin_box = halfway(&thin).bounds(0.0, 0.0);
    let wide_box = halfway(&wide).bounds(0.0, 0.0);
    let unshared = borrower(skinned(joints(LEFT_FIRST), 1.0), &ClipPool::default());
    assert_ne!(wide_box, thin_box);
    assert_eq!(wide_box, halfway(&unshared).bounds(0.0, 0.0));
}

#[test]
fn a_tighter_error_bound_does_not_get_coarser_keys() {
    let pool = ClipPool::default();
    let packed = borrow_set(&rig(LEFT_FIRST), DEFAULT_ERROR_BOUND, &pool);
    let exact = borrow_set(&rig(LEFT_FIRST), 0.0, &pool);
    let unshared = borrow_set(&rig(LEFT_FIRST), 0.0, &ClipPool::default());
    assert_ne!(texels(&exact.clips()[0]), texels(&packed.clips()[0]));
    assert_eq!(texels(&exact.clips()[0]), texels(&unshared.clips()[0]));
}

#[test]
fn clips_with_equal_keys_stay_apart_if_anything_else_differs() {
    let body = rig(LEFT_FIRST);
    let mut turned_joints = joints(LEFT_FIRST);
    turned_joints[0].rest.rotation = Quat::from_rotation_y(1.0);
    let turned_body = skinned(turned_joints, 0.25);

    let changed = |change: fn(&mut ClipCurves)| {
        let mut curves = wave();
        change(&mut curves);
        bake(&body, &curves)
    };
    let variants = [
        bake(&body, &wave()),
        bake(&turned_body, &wave()),
        changed(|curves| curves.name = "Greet".into()),
        changed(|curves| curves.duration = 2.0),
        changed(|curves| curves.morphs = [(0, Curve::constant(0.5))].into()),
        changed(|curves| curves.morphs = [(0, Curve::constant(1.0))].into()),
    ];

    let pool = ClipPool::default();
    let shared = variants.map(|clip| pool.share(clip));
    for (index, clip) in shared.iter().enumerate() {
        for earlier in &shared[..index] {
            assert!(!Arc::ptr_eq(clip, earlier), "variant {index}");
            assert!(
                Arc::ptr_eq(texels(clip), texels(earlier)),
                "variant {index}"
            );
        }
    }
}

#[test]
fn a_model_accepts_a_clip_for_another_rest_pose_and_rests_as_its_own_rig_does() {
    let clip = bake(&rig(LEFT_FIRST), &wave());
    let mut longer = joints(LEFT_FIRST);
    longer[1].rest.translation *= 2.0;
    let model = Model::new("longer", skinned(longer, 0.25), vec![clip]);
    assert_eq!(bone_halfway(&model, "left").translation, Vec3A::Y * 2.0);
}

#[test]
fn the_pool_keeps_nothing_alive() {
    let pool = ClipPool::default();
    let body = rig(LEFT_FIRST);
    let model = borrower(body.clone(), &pool);
    halfway(&model).bounds(0.0, 0.0);
    let clip = Arc::downgrade(&model.clips()[0]);
    let keys = Arc::downgrade(texels(&model.clips()[0]));
    drop(model);
    assert_eq!(clip.strong_count(), 0);
    assert_eq!(keys.strong_count(), 0);

    let fresh = bake(&body, &wave());
    assert!(Arc::ptr_eq(&pool.share(fresh.clone()), &fresh));
}

#[test]
fn threads_that_bake_at_once_agree_on_one_clip() {
    let pool = ClipPool::default();
    let models = std::thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(|| borrower(rig(LEFT_FIRST), &pool)));
        threads.map(|thread| thread.join().unwrap())
    });
    for model in &models {
        assert!(Arc::ptr_eq(&model.clips()[0], &models[0].clips()[0]));
    }
}

#[test]
fn a_set_names_the_bones_that_did_not_match() {
    let set = borrow_set(&rig(&["left", "tail"]), 0.0, &ClipPool::default());
    assert_eq!(set.missing_bones(), ["right"]);
    assert_eq!(set.undriven_bones(), ["tail"]);
    assert!(!set.moves_next_to_nothing());
}

/// A model on `rig` that has borrowed `curves` from another on the same rig.
fn borrowing(rig: Arc<Rig>, curves: &ClipCurves) -> Model {
    let library = Model::new("clips", rig.clone(), vec![bake(&rig, curves)]);
    let body = Model::new("body", rig, Vec::new());
    let shared = body.with_clips_from(&library, BoneLengths::Keep, 0.0);
    shared.unwrap().model
}

fn at_end_of_first_clip(model: Model) -> Playback {
    let mut playback = Playback::default();
    playback.bind(&Arc::new(model));
    playback.play(0).once();
    playback.advance(Duration::from_secs(9));
    playback
}

#[test]
fn a_body_with_no_hips_keeps_its_travel_and_its_lengths() {
    let ahead = Trs::new(Vec3::Z, Quat::IDENTITY, Vec3::ONE);
    let snake = vec![
        Joint::new("tail", None, Trs::IDENTITY),
        Joint::new("head", Some(0), ahead),
    ];
    let line = |from, to| Curve::new(Interpolation::Linear, [0.0, 1.0].into(), vec![from, to]).ok();
    let mut slither = ClipCurves::new("Slither");
    slither.joints.entry(0).or_default().translation = line(Vec3A::ZERO, Vec3A::X);
    slither.joints.entry(1).or_default().translation = line(Vec3A::Z, Vec3A::Z * 3.0);

    let playback = at_end_of_first_clip(borrowing(skinned(snake, 0.1), &slither));
    let program = playback.program(Affine3A::IDENTITY).unwrap();
    let mut evaluator = Evaluator::default();
    let head = evaluator.evaluate(&program).world_from_joint(1).translation;
    assert!(head.abs_diff_eq(Vec3A::new(1.0, 0.0, 1.0), 1e-4), "{head}");
}

#[test]
fn a_borrowed_curve_for_an_unnamed_morph_target_moves_only_its_own_mesh() {
    for (name, other_weight) in [("0", 0.0), ("smile", 1.0)] {
        let morphs = vec![Morph::new(name, 1, 0.0), Morph::new(name, 2, 0.0)];
        let rig = Arc::new(Rig::new(joints(LEFT_FIRST), Vec::new(), morphs).unwrap());
        let rise = Curve::new(Interpolation::Linear, [0.0, 1.0].into(), vec![0.0, 1.0]);
        let mut curves = ClipCurves::new("Rise");
        curves.morphs.insert(0, rise.unwrap());

        let playback = at_end_of_first_clip(borrowing(rig, &curves));
        let weights: Vec<f32> = playback.morph_weights().collect();
        assert_eq!(weights, [1.0, other_weight], "{name}");
    }
}
