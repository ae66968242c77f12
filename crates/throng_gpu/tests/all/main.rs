//! The kernel against the CPU evaluator, expected poses and a plain `f64` evaluator.
//! Every test fails where there is no adapter.

mod corpus;
mod limits;
mod random;
mod reference;
mod steering;

use std::sync::Arc;

use glam::Mat4;
use throng_core::backend::{BACKEND_TOLERANCE, Deviation};
use throng_core::{Evaluator, Model, Program};
use throng_gpu::Headless;

/// Evaluates the programs in one dispatch, checks that the kernel, the CPU evaluator and single
/// queries agree, and returns each one's joints from the CPU and from the GPU.
fn on_both<'a>(
    gpu: &mut Headless,
    programs: &[(&'a Arc<Model>, Program<'a>)],
) -> Vec<[Vec<Mat4>; 2]> {
    let mut evaluator = Evaluator::default();
    let on_gpu = gpu.evaluate(programs.iter().cloned()).unwrap();
    let checked =
        programs
            .iter()
            .zip(on_gpu)
            .enumerate()
            .map(|(index, ((model, program), on_gpu))| {
                let (rig, pose, mut palette) =
                    (model.rig(), evaluator.evaluate(program), Vec::new());
                pose.append_palette(&mut palette);
                let joints: Vec<Mat4> = (0..rig.joints().len())
                    .map(|joint| pose.world_from_joint(joint).into())
                    .collect();
                let queried: Vec<Mat4> = (0..rig.joints().len())
                    .map(|joint| program.world_from_joint(joint).into())
                    .collect();
                let allowed = BACKEND_TOLERANCE * rig.size()
                    + 4.0 * f32::EPSILON * program.world_from_model().translation.length();
                for worst in [
                    Deviation::of_joints(rig, &joints, &on_gpu.joints),
                    Deviation::of_palettes(rig, &palette, &on_gpu.palette),
                    Deviation::of_joints(rig, &joints, &queried),
                ] {
                    assert!(
                        worst.distance <= allowed,
                        "{}, program {index}: {worst:?}, and {allowed} is allowed",
                        model.name()
                    );
                }
                [joints, on_gpu.joints]
            });
    checked.collect()
}
