//! Real glTF files, against the poses that another reader computed for them.

use throng_core::Program;
use throng_gpu::Headless;
use throng_testing::{Expected, corpus_models};

use crate::support::{evaluate_on_both, playing};

#[test]
fn every_corpus_pose_is_right_on_both_back_ends() {
    let mut gpu = Headless::new().unwrap();
    for path in corpus_models() {
        let imported = throng_gltf::load(&path, &Default::default()).unwrap();
        let model = &imported.model;
        let joint_of_node = |node: usize| {
            let mut nodes = imported.nodes.iter();
            nodes
                .position(|&joint_node| joint_node == Some(node))
                .unwrap()
        };

        let expected = Expected::of(&path);
        let mut characters = Vec::new();
        for sample in &expected.samples {
            characters.push(match sample.clip {
                Some(clip) => playing(model, clip, sample.time),
                None => (model, Program::rest(model)),
            });
        }

        let all_poses = evaluate_on_both(&mut gpu, &characters);
        for (sample, poses) in expected.samples.iter().zip(all_poses) {
            for joints in poses.both() {
                expected.check(sample, &path, |node| joints[joint_of_node(node)]);
            }
        }
    }
}
