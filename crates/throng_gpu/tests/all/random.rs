//! Random rigs, and random stacks of layers.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};
use throng_core::backend::{BACKEND_TOLERANCE, Deviation};
use throng_core::*;
use throng_gpu::Headless;

use crate::reference::{self, Keys, Local, Method, Skeleton};

struct Subject {
    skeleton: Skeleton,
    clips: Vec<reference::Clip>,
    model: Arc<Model>,
}

fn vector(random: &mut Rng, spread: f32) -> Vec3 {
    (Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0) * spread
}

/// Rotations stay well short of a half turn apart, where the shorter arc is a matter of rounding.
fn value(random: &mut Rng, channel: usize) -> Vec4 {
    match channel {
        0 => vector(random, 0.3).extend(0.0),
        1 => Quat::from_scaled_axis(vector(random, 0.4)).into(),
        _ => (vector(random, 0.04) + 1.0).extend(0.0),
    }
}

fn random_keys(random: &mut Rng, channel: usize, shared_times: &[f32]) -> Option<Keys> {
    let method = random
        .choice([
            None,
            None,
            Some(Method::Step),
            Some(Method::Linear),
            Some(Method::Linear),
            Some(Method::Cubic),
        ])
        .flatten()?;
    let mut times = if random.u8(..3) == 0 {
        (0..random.usize(1..6))
            .map(|_| random.f32() * 2.0)
            .collect()
    } else {
        shared_times.to_vec()
    };
    times.sort_by(f32::total_cmp);
    let values = (0..times.len()).flat_map(|_| match method {
        Method::Cubic => vec![
            vector(random, 0.1).extend(0.0),
            value(random, channel),
            vector(random, 0.1).extend(0.0),
        ],
        _ => vec![
            value(random, channel)
                * if channel == 1 && random.bool() {
                    -1.0
                } else {
                    1.0
                },
        ],
    });
    Some(Keys {
        method,
        values: values.map(Into::into).collect(),
        times,
    })
}

fn curve<T: Keyable>(keys: &Option<Keys>, convert: fn(Vec4) -> T) -> Option<Curve<T>> {
    let keys = keys.as_ref()?;
    let method = [
        (Method::Step, Interpolation::Step),
        (Method::Linear, Interpolation::Linear),
        (Method::Cubic, Interpolation::Cubic),
    ]
    .into_iter()
    .find(|pair| pair.0 == keys.method)?
    .1;
    Some(
        Curve::new(
            method,
            keys.times.clone().into(),
            keys.values
                .iter()
                .map(|&value| convert(value.into()))
                .collect(),
        )
        .unwrap(),
    )
}

impl Subject {
    fn new(random: &mut Rng, error_bound: f32) -> Self {
        let count = random.choice([1, 2, 7, 30, 67, 129, 256, 300]).unwrap();
        Self::with_joints(count, random, error_bound)
    }

    fn with_joints(count: usize, random: &mut Rng, error_bound: f32) -> Self {
        let parents: Vec<_> = (0..count)
            .map(|joint: usize| {
                (joint > 0 && random.u8(..20) > 0)
                    .then(|| random.usize(joint.saturating_sub(2 + count / 10)..joint))
            })
            .collect();
        let rest: Vec<_> = (0..count)
            .map(|_| {
                Trs::new(
                    value(random, 0).truncate(),
                    Quat::from_vec4(value(random, 1)),
                    value(random, 2).truncate(),
                )
            })
            .collect();
        let binds = (0..count).map(|joint| {
            let mut bind = Bind::new(joint, Affine3A::from_translation(vector(random, 1.0)));
            bind.vertices = Bounds::around(vector(random, 0.1), Vec3::splat(0.2));
            bind
        });
        let joints = (0..count)
            .map(|joint| Joint::new(format!("bone{joint}"), parents[joint], rest[joint]))
            .collect();
        let rig = Rig::new(joints, binds.collect(), vec![]).unwrap();
        let (mut clips, mut baked) = (Vec::new(), Vec::new());
        for _ in 0..4 {
            let times: Vec<_> = (0..random.usize(2..12))
                .map(|key| 0.05 + key as f32 / 7.0)
                .collect();
            let mut clip: reference::Clip = (0..count)
                .map(|_| [0, 1, 2].map(|channel| random_keys(random, channel, &times)))
                .collect();
            clip[0][0] = Some(Keys {
                method: Method::Linear,
                values: times.iter().map(|_| value(random, 0).into()).collect(),
                times,
            });
            let mut curves = ClipCurves::new("");
            for (joint, [translation, rotation, scale]) in clip.iter().enumerate() {
                let curves = curves.joints.entry(joint).or_default();
                (curves.translation, curves.rotation, curves.scale) = (
                    curve(translation, glam::Vec3A::from_vec4),
                    curve(rotation, Quat::from_vec4),
                    curve(scale, glam::Vec3A::from_vec4),
                );
            }
            baked.push(Arc::new(Clip::bake(&rig, &curves, error_bound).unwrap()));
            clips.push(clip);
        }
        let rest = rest
            .iter()
            .map(|rest| {
                (
                    rest.translation.as_dvec3(),
                    rest.rotation.as_dquat().normalize(),
                    rest.scale.as_dvec3(),
                )
            })
            .collect();
        Self {
            skeleton: Skeleton { parents, rest },
            clips,
            model: Arc::new(Model::new("random", Arc::new(rig), baked)),
        }
    }

    fn at_phase(&self, clip: usize, phase: f32) -> Vec<Local> {
        self.skeleton.sample(
            &self.clips[clip],
            f64::from((f64::from(phase) * reference::duration(&self.clips[clip])) as f32),
        )
    }

    /// Holds a random clip or blend space on a layer, and returns its pose or difference.
    fn play(
        &self,
        random: &mut Rng,
        layer: Layer,
        additive: Option<&Additive>,
        fade: f32,
    ) -> Vec<Local> {
        let (first, second, phase) = (random.usize(..4), random.usize(..4), random.f32());
        let share = if random.bool() { random.f32() } else { 0.0 };
        let what: Playable = if share > 0.0 {
            BlendSpace::line([(first, -share), (second, 1.0 - share)]).into()
        } else {
            first.into()
        };
        layer
            .restart(what)
            .start_phase(phase)
            .speed(0.0)
            .fade_in(fade);
        let at = |phase| {
            reference::blend(
                &self.at_phase(first, phase),
                &self.at_phase(second, phase),
                |_| share.into(),
            )
        };
        match additive {
            None => at(phase),
            Some(Additive::FirstFrame) => reference::difference(&at(phase), &at(0.0)),
            Some(Additive::Clip(ClipRef::Index(clip), time)) => reference::difference(
                &at(phase),
                &self.skeleton.sample(&self.clips[*clip], (*time).into()),
            ),
            Some(_) => reference::difference(&at(phase), &self.skeleton.rest),
        }
    }

    /// A random stack of layers, one second into its fades, and the pose that it should have.
    fn stack(&self, random: &mut Rng) -> (Playback, Vec<Local>) {
        let (mut playback, mut pose) = (Playback::default(), self.skeleton.rest.clone());
        playback.bind(&self.model);
        let mut additive_layers = 0;
        for index in 0..random.choice([0, 1, 1, 2, 4, 9, MAX_LAYERS]).unwrap() {
            let (mut weights, mut additive) = (vec![1.0; pose.len()], None);
            if index > 0 {
                let (weight, top, inside) =
                    (random.f32(), random.usize(..pose.len()), random.f32());
                let masked = random.bool();
                additive = random
                    .choice([
                        Additive::FirstFrame,
                        Additive::RestPose,
                        Additive::Clip(1.into(), 0.3),
                    ])
                    .filter(|_| additive_layers < 2 && random.u8(..3) == 0);
                additive_layers += usize::from(additive.is_some());
                let layer = playback
                    .layer(index)
                    .set_weight(weight)
                    .set_mask(&if masked {
                        Mask::none().with_branch(format!("bone{top}"), inside)
                    } else {
                        Mask::all()
                    });
                additive
                    .clone()
                    .map(|reference| layer.set_additive(reference));
                let is_under = |joint| {
                    std::iter::successors(Some(joint), |&joint: &usize| {
                        self.skeleton.parents[joint]
                    })
                    .any(|link| link == top)
                };
                weights = (0..pose.len())
                    .map(|joint| {
                        f64::from(weight)
                            * if masked {
                                f64::from(inside) * f64::from(is_under(joint))
                            } else {
                                1.0
                            }
                    })
                    .collect();
            }
            let mut own = self.play(random, playback.layer(index), additive.as_ref(), 0.0);
            if random.bool() {
                let fade = 1.0 + 3.0 * random.f32();
                own = reference::blend(
                    &own,
                    &self.play(random, playback.layer(index), additive.as_ref(), fade),
                    |_| 1.0 / f64::from(fade),
                );
            }
            pose = if additive.is_some() {
                reference::add(&pose, &own, |joint| weights[joint])
            } else {
                reference::blend(&pose, &own, |joint| weights[joint])
            };
        }
        playback.advance(Duration::from_secs(1));
        assert_eq!(playback.drain_notices().collect::<Vec<_>>(), []);
        (playback, pose)
    }
}

fn check(seeds: std::ops::Range<u64>, error_bound: f32, breakdown: bool) {
    let mut gpu = Headless::new().unwrap();
    gpu.kernel.set_breakdown(breakdown);
    for seed in seeds {
        let mut random = Rng::with_seed(seed);
        let subjects: Vec<_> = (0..3)
            .map(|_| Subject::new(&mut random, error_bound))
            .collect();
        let cases: Vec<_> = (0..24)
            .map(|case| (&subjects[case % 3], subjects[case % 3].stack(&mut random)))
            .collect();
        let programs: Vec<_> = cases
            .iter()
            .map(|(subject, (playback, _))| {
                (
                    &subject.model,
                    playback.program(Affine3A::IDENTITY).unwrap(),
                )
            })
            .collect();
        for (((subject, (_, expected)), poses), (_, program)) in cases
            .iter()
            .zip(crate::on_both(&mut gpu, &programs))
            .zip(&programs)
        {
            let (rig, expected) = (
                subject.model.rig(),
                subject
                    .skeleton
                    .matrices(expected)
                    .iter()
                    .map(|matrix| matrix.as_mat4())
                    .collect::<Vec<Mat4>>(),
            );
            for joints in &poses {
                let worst = Deviation::of_joints(rig, &expected, joints);
                assert!(
                    worst.distance <= BACKEND_TOLERANCE.max(error_bound) * rig.size(),
                    "seed {seed}: {worst:?} on a rig of size {}",
                    rig.size()
                );
            }
            let bounds = program.bounds(0.0, 0.0);
            for bind in rig.binds() {
                for corner in [bind.vertices.min, bind.vertices.max]
                    .map(|corner| expected[bind.joint].transform_point3(corner))
                {
                    assert!(
                        corner
                            .clamp(bounds.min, bounds.max)
                            .abs_diff_eq(corner, 1e-5),
                        "seed {seed}: {corner} is outside {bounds:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn both_back_ends_match_the_reference_at_full_precision() {
    check(0..40, 0.0, false);
}

#[test]
fn compressed_clips_stay_within_their_bound() {
    check(100..115, DEFAULT_ERROR_BOUND, false);
    check(115..125, 1e-2, false);
}

#[test]
fn a_breakdown_gives_the_same_poses() {
    check(0..10, 0.0, true);
}

#[test]
fn a_crowd_so_large_that_workgroups_take_turns_is_posed_the_same() {
    let mut random = Rng::with_seed(7);
    let subjects = [(1, 2_000), (67, 3_001), (129, 7_301)]
        .map(|(joints, count)| (Subject::with_joints(joints, &mut random, 0.0), count));
    let mut crowd = Vec::new();
    for (subject, count) in &subjects {
        crowd.extend((0..*count).map(|index| {
            let mut playback = if index % 16 == 0 {
                subject.stack(&mut random).0
            } else {
                Playback::default()
            };
            playback.bind(&subject.model);
            playback
                .restart(random.usize(..4))
                .start_phase(random.f32());
            if index % 5 == 0 {
                playback.steer("bone0", Steer::look_at(Vec3::splat(100.0)));
            }
            (
                &subject.model,
                playback,
                Affine3A::from_translation(vector(&mut random, 5.0)),
            )
        }));
    }
    let programs: Vec<_> = crowd
        .iter()
        .map(|(model, playback, place)| (*model, playback.program(*place).unwrap()))
        .collect();
    crate::on_both(&mut Headless::new().unwrap(), &programs);
}

#[test]
fn frozen_fades_are_the_same_on_both_back_ends() {
    let (mut gpu, mut random) = (Headless::new().unwrap(), Rng::with_seed(6));
    let subject = Subject::new(&mut random, 0.0);
    let (mut playback, _) = subject.stack(&mut random);
    for _ in 0..60 {
        playback
            .layer(random.usize(..2))
            .restart(random.usize(..4))
            .fade_in(2.0);
        playback.advance(Duration::from_millis(30));
        crate::on_both(
            &mut gpu,
            &[(
                &subject.model,
                playback
                    .program(Affine3A::from_translation(Vec3::X * 1000.0))
                    .unwrap(),
            )],
        );
    }
}
