use throng_core::Program;
use throng_gpu::Headless;
use throng_testing::{Expected, corpus_models};

#[test]
fn every_corpus_pose_is_right_on_both_back_ends() {
    let mut gpu = Headless::new().unwrap();
    for path in corpus_models() {
        let (imported, expected) = (
            throng_gltf::load(&path, &Default::default()).unwrap(),
            Expected::of(&path),
        );
        let model = &imported.model;
        let program = |clip: Option<usize>, time| {
            clip.map_or_else(
                || Program::rest(model),
                |clip| Program::clip(model, model.clip_id(clip).unwrap(), time).unwrap(),
            )
        };
        let programs: Vec<_> = expected
            .samples
            .iter()
            .map(|sample| (model, program(sample.clip, sample.time)))
            .collect();
        for (sample, poses) in expected
            .samples
            .iter()
            .zip(crate::on_both(&mut gpu, &programs))
        {
            for joints in poses {
                expected.check(sample, &path, |node| {
                    joints[imported
                        .nodes
                        .iter()
                        .position(|&known| known == Some(node))
                        .unwrap()]
                });
            }
        }
    }
}
