//! Skins real meshes with only the joints that an error calls for, and measures how far they move.

use glam::{Mat4, Vec3};
use throng_core::{Evaluator, backend};
use throng_gltf::{Geometry, Imported};
use throng_testing::corpus;

use crate::levels::{build_levels, load, squire};
use crate::motion::frames_of;

fn skinned(mesh: &Geometry, vertex: usize, palette: &[Mat4]) -> Vec3 {
    let position = Vec3::from(mesh.positions[vertex]);
    let influences = mesh.joints[vertex].into_iter().zip(mesh.weights[vertex]);
    influences
        .map(|(joint, weight)| palette[usize::from(joint)].transform_point3(position) * weight)
        .sum()
}

#[track_caller]
fn assert_fewer_joints_hold(imported: Imported) {
    let model = imported.model.clone();
    let joint_count = model.rig().joints().len();
    let meshes = build_levels(imported);
    let mut evaluator = Evaluator::default();
    let mut fewest = joint_count;
    for (program, _) in frames_of(&model, 12) {
        let mut whole = Vec::new();
        evaluator.evaluate(&program).append_palette(&mut whole);
        for share in [0.005, 0.02, 0.08] {
            let allowed_error = share * meshes.size();
            let needed = backend::joints_needed(&program, allowed_error);
            if needed == joint_count {
                continue;
            }
            fewest = fewest.min(needed);
            let mut coarse = Vec::new();
            backend::append_coarse_palette(&mut evaluator, &program, needed, &mut coarse);

            for batch in meshes.batches(|_| Some(()), usize::MAX) {
                let mesh = meshes.mesh(&batch, 0).unwrap();
                for vertex in 0..mesh.positions.len() {
                    let [exact, near] = [&whole, &coarse]
                        .map(|palette| skinned(&mesh, vertex, &palette[batch.palette.clone()]));
                    assert!(
                        exact.distance(near) <= allowed_error,
                        "{} at {share}",
                        model.name()
                    );
                }
            }
        }
    }
    assert!(fewest < joint_count * 2 / 3, "{}: {fewest}", model.name());
}

#[test]
fn fewer_joints_keep_every_vertex_within_the_allowed_error() {
    assert_fewer_joints_hold(squire());
    let Some(corpus) = corpus() else { return };
    for file in [
        "mesh2motion/human-addon-animations.glb",
        "kaykit-adventurers/Knight.glb",
    ] {
        assert_fewer_joints_hold(load(corpus.join(file)));
    }
}
