//! What the tests share: a comparison of the two back ends, sample models, and a property runner.

use std::cell::RefCell;
use std::sync::Arc;

use glam::{Mat4, Vec3};
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, RngSeed, TestRunner};
use throng_core::backend::{BACKEND_TOLERANCE, Deviation};
use throng_core::{Evaluator, Model, Program};
use throng_gpu::transfer::Readback;
use throng_gpu::{Headless, ReadPose};

/// A program and its model, as [`Headless::evaluate`] takes them.
pub type Character<'a> = (&'a Arc<Model>, Program<'a>);

/// Each joint's matrix in the world, from each back end.
#[derive(Debug, PartialEq)]
pub struct Poses {
    pub cpu: Vec<Mat4>,
    pub gpu: Vec<Mat4>,
}

impl Poses {
    pub fn both(&self) -> [&[Mat4]; 2] {
        [&self.cpu, &self.gpu]
    }
}

/// Evaluates the characters in one dispatch, and checks that the kernel, the CPU evaluator and
/// queries of single joints all agree.
pub fn evaluate_on_both(gpu: &mut Headless, characters: &[Character]) -> Vec<Poses> {
    let gpu_poses = gpu.evaluate(characters.iter().cloned()).unwrap();
    let mut evaluator = Evaluator::default();
    let mut poses = Vec::new();
    for (index, ((_, program), gpu_pose)) in characters.iter().zip(gpu_poses).enumerate() {
        poses.push(compare_with_cpu(&mut evaluator, program, index, gpu_pose));
    }
    poses
}

/// The same, for one character.
pub fn evaluate_one(gpu: &mut Headless, character: Character) -> Poses {
    evaluate_on_both(gpu, &[character]).remove(0)
}

fn compare_with_cpu(
    evaluator: &mut Evaluator,
    program: &Program,
    index: usize,
    gpu_pose: ReadPose,
) -> Poses {
    let rig = program.model().rig();
    let cpu_pose = evaluator.evaluate(program);
    let mut cpu_palette = Vec::new();
    cpu_pose.append_palette(&mut cpu_palette);
    let mut cpu_joints: Vec<Mat4> = Vec::new();
    let mut queried_joints: Vec<Mat4> = Vec::new();
    for joint in 0..rig.joints().len() {
        cpu_joints.push(cpu_pose.world_from_joint(joint).into());
        queried_joints.push(program.world_from_joint(joint).into());
    }

    // Far from the origin, adding the character's position rounds too.
    let distance_from_origin = program.world_from_model().translation.length();
    let allowed = BACKEND_TOLERANCE * rig.size() + 4.0 * f32::EPSILON * distance_from_origin;
    for worst in [
        Deviation::of_joints(rig, &cpu_joints, &gpu_pose.joints),
        Deviation::of_palettes(rig, &cpu_palette, &gpu_pose.palette),
        Deviation::of_joints(rig, &cpu_joints, &queried_joints),
    ] {
        assert!(
            worst.distance <= allowed,
            "{}, program {index}: {worst:?}, and {allowed} is allowed",
            program.model().name()
        );
    }
    Poses {
        cpu: cpu_joints,
        gpu: gpu_pose.joints,
    }
}

/// The sample character, a biped with clips such as `Walk` and `Attack`.
pub fn squire() -> Arc<Model> {
    let path = throng_testing::asset("squire.glb");
    throng_gltf::load(path, &Default::default()).unwrap().model
}

/// A character that shows one of its model's clips at `time` seconds.
pub fn playing(model: &Arc<Model>, clip: usize, time: f32) -> Character<'_> {
    let clip = model.clip_id(clip).unwrap();
    (model, Program::clip(model, clip, time).unwrap())
}

/// The size in bytes of the kernel's GPU object with this label.
pub fn memory_of(gpu: &Headless, label: &str) -> u64 {
    let mut objects = gpu.kernel.memory().into_iter();
    let (_, bytes) = objects.find(|&(name, _)| name == label).unwrap();
    bytes
}

pub fn new_encoder(gpu: &Headless) -> wgpu::CommandEncoder {
    gpu.device.create_command_encoder(&Default::default())
}

/// Waits for the GPU, and returns every matrix in a buffer.
pub fn read_matrices(gpu: &Headless, buffer: &wgpu::Buffer) -> Vec<Mat4> {
    let mut encoder = new_encoder(gpu);
    let mut readback = Readback::new("readback");
    readback.request(&gpu.device, &mut encoder, &[(buffer, 0..buffer.size())], ());
    gpu.finish(encoder).unwrap();
    let mut matrices = Vec::new();
    readback.collect(|(), bytes| matrices = bytemuck::pod_collect_to_vec(bytes));
    matrices
}

/// How many random inputs a property is checked with, and the seed that they come from.
pub struct Cases {
    pub count: u32,
    pub seed: u64,
}

/// Checks a property that asserts by panicking. Unlike the body of `proptest!`, the property can
/// borrow one device for all of its cases.
pub fn check_property<S: Strategy>(cases: Cases, inputs: S, property: impl FnMut(S::Value)) {
    let mut runner = TestRunner::new(ProptestConfig {
        cases: cases.count,
        rng_seed: RngSeed::Fixed(cases.seed),
        // The default generator is slow in a debug build, and a random model takes many numbers.
        rng_algorithm: RngAlgorithm::XorShift,
        failure_persistence: None,
        // Each step of shrinking runs the kernel.
        max_shrink_iters: 100,
        ..ProptestConfig::default()
    });
    let property = RefCell::new(property);
    let outcome = runner.run(&inputs, |input| {
        property.borrow_mut()(input);
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
}

/// Numbers in 0..1.
pub fn any_fraction() -> impl Strategy<Value = f32> + Clone {
    0.0..1.0f32
}

/// Vectors with no component further than `spread` from zero.
pub fn any_vector(spread: f32) -> impl Strategy<Value = Vec3> + Clone {
    prop::array::uniform3(-spread..spread).prop_map(Vec3::from)
}
