use std::time::Duration;

use glam::{Affine3A, Quat, Vec3};
use throng_core::{Additive, Playback, RootMotion, Steer};
use throng_testing::{asset, corpus_models};

#[test]
fn skinned_vertices_stay_inside_the_bounds() {
    for path in [asset("squire.glb"), asset("slime.glb")]
        .into_iter()
        .chain(corpus_models())
    {
        let (imported, mut random) = (crate::load(&path), fastrand::Rng::with_seed(9));
        let (clips, rig) = (imported.model.clips().len(), imported.model.rig());
        for case in 0..if clips == 0 { 1 } else { 40 + 4 * clips } {
            let mut playback = Playback::default();
            playback.bind(&imported.model);
            if clips > 0 {
                playback.play(case % clips).start_phase(random.f32());
            }
            if clips > 0 && case < 40 {
                playback
                    .restart(random.usize(..clips))
                    .fade_in(random.f32());
                let reference = random
                    .choice([Additive::FirstFrame, Additive::RestPose])
                    .unwrap();
                playback
                    .layer(1)
                    .set_additive(reference)
                    .set_weight(random.f32() * f32::from(case % 2 == 0))
                    .play(random.usize(..clips));
                match case % 5 {
                    0 => {
                        _ = playback.set_root_motion(
                            RootMotion::of(rig.joints().len().min(3) - 1).with_turn(),
                        )
                    }
                    1 => {
                        _ = playback.steer(
                            random.usize(..rig.joints().len()),
                            Steer::offset(
                                Vec3::splat(rig.size()),
                                Quat::IDENTITY,
                                Vec3::splat(3.0),
                            ),
                        )
                    }
                    _ => rig.morphs().iter().for_each(|morph| {
                        _ = playback.set_morph(&morph.name, random.f32() * 12.0 - 6.0)
                    }),
                }
                playback.advance(Duration::from_secs_f32(random.f32() * 0.5));
            }
            let (program, weights) = (
                playback.program(Affine3A::IDENTITY).unwrap(),
                playback.morph_weights().collect::<Vec<_>>(),
            );
            let bounds = program.bounds(
                weights
                    .iter()
                    .fold(0.0, |peak, weight| weight.abs().max(peak)),
                0.0,
            );
            for vertex in crate::vertices(&imported, &program, &weights) {
                assert!(
                    vertex
                        .clamp(bounds.min, bounds.max)
                        .abs_diff_eq(vertex, 1e-5 * rig.size()),
                    "{path:?}, case {case}: {vertex} is outside {bounds:?}"
                );
            }
        }
    }
}

#[test]
fn one_clip_gets_a_box_near_its_own_size() {
    let imported = crate::load(asset("squire.glb"));
    let size = crate::at(&imported, 1, 0.0).bounds(0.0, 0.0).size();
    assert!(size.x < 1.3 && size.y < 2.2, "{size}");
}
