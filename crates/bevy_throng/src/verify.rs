//! Verify mode: compares what the GPU drew with what the CPU computes.
//!
//! The drawn palette says whether something is wrong, and where. To say in which stage, the same
//! character is evaluated a few more times, with ever more of its program: at rest, each clip
//! alone, blended, then steered. The first of these to go wrong names the stage.

use std::ops::Range;
use std::sync::Arc;

use bevy::math::Affine3A;
use bevy::prelude::*;
use throng_core::backend::{self, BACKEND_TOLERANCE, Deviation};
use throng_core::{Evaluator, Model, Program};
use throng_gpu::{BoneRows, BoneSlot, Outputs, PoseList, Stage};

use crate::animator::Animator;
use crate::bones::BoneSlots;
use crate::frame::{History, Shares};
use crate::loading::Loaded;
use crate::parts::Outfit;
use crate::render::Link;
use crate::schedule::ThrongSystems;

/// Insert this resource to check the GPU against the CPU, on a few characters each frame.
///
/// Nothing waits for the GPU. Results gather here, each checked character gets [`BoneErrors`],
/// and the first error past the tolerance is logged.
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct Verify {
    /// How many of the characters that the GPU poses are checked each frame, taking turns.
    pub characters_per_frame: usize,
    /// The error that is allowed, as a fraction of the model's size.
    pub tolerance: f32,
    checked: u64,
    failed: u64,
    worst: Option<Finding>,
}

impl Default for Verify {
    fn default() -> Self {
        Self {
            characters_per_frame: 4,
            tolerance: BACKEND_TOLERANCE,
            checked: 0,
            failed: 0,
            worst: None,
        }
    }
}

impl Verify {
    /// How many poses have been compared.
    pub fn checked(&self) -> u64 {
        self.checked
    }

    /// How many of them were past the tolerance.
    pub fn failed(&self) -> u64 {
        self.failed
    }

    /// The largest error so far, whether or not it is past the tolerance.
    pub fn worst(&self) -> Option<&Finding> {
        self.worst.as_ref()
    }
}

/// The largest error in one pose.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// The character.
    pub character: Entity,
    /// Its file.
    pub file: String,
    /// The name of the bone.
    pub bone: String,
    /// The first stage that is past the tolerance, or else the one with the largest error.
    pub stage: Stage,
    /// As a fraction of the model's size, less the rounding of its position in the world. It is
    /// infinite for a NaN.
    pub error: f32,
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self {
            character,
            file,
            bone,
            stage,
            error,
        } = self;
        write!(
            f,
            "character {character} ({file}), bone {bone:?}, in {stage}: "
        )?;
        if error.is_finite() {
            write!(f, "off by {error:.1e} of the model's size")
        } else {
            f.write_str("NaN or infinite")
        }
    }
}

/// Each bone's error in a character's latest check by [`Verify`]. The gizmo plugin colours by it.
#[derive(Component, Clone, Debug, Reflect)]
#[reflect(Component, Clone, Debug)]
#[type_path = "bevy_throng"]
pub struct BoneErrors(Vec<f32>);

impl BoneErrors {
    /// As fractions of the model's size, by the bones' indices in the rig.
    pub fn errors(&self) -> &[f32] {
        &self.0
    }
}

/// The extra poses of one frame, and what the CPU expects of them.
pub(crate) struct Probes {
    pub(crate) poses: PoseList,
    /// Slots of the tracked-bone buffer, after those that users hold.
    pub(crate) bones: Range<u32>,
    characters: Vec<Probe>,
}

struct Probe {
    entity: Entity,
    model: Arc<Model>,
    placed: Affine3A,
    slots: Range<u32>,
    palette: Vec<Mat4>,
    /// Each joint's matrix, for each partial program.
    steps: Vec<(Stage, Vec<Mat4>)>,
}

impl Probes {
    pub(crate) fn palettes(&self) -> impl Iterator<Item = Range<u32>> {
        self.characters.iter().map(|probe| probe.slots.clone())
    }
}

/// Probes with what the GPU made of them: all their bones, then all their palettes.
pub(crate) struct Probed {
    probes: Probes,
    matrices: Vec<Mat4>,
}

impl Probed {
    pub(crate) fn new(probes: Probes, bytes: &[u8]) -> Self {
        let (bones, palettes) = bytes.split_at(probes.bones.len() * size_of::<BoneRows>());
        let bones = bytemuck::pod_collect_to_vec::<_, BoneRows>(bones)
            .into_iter()
            .map(Mat4::from);
        Self {
            probes,
            matrices: bones
                .chain(bytemuck::pod_collect_to_vec(palettes))
                .collect(),
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.register_type::<BoneErrors>().add_systems(
        PreUpdate,
        compare
            .in_set(ThrongSystems::Advance)
            .after(crate::advance::advance),
    );
}

pub(crate) fn probe(
    verify: Option<Res<Verify>>,
    characters: Query<(
        Entity,
        &Loaded,
        &Animator,
        &Outfit,
        &GlobalTransform,
        &History,
    )>,
    slots: Res<BoneSlots>,
    mut shares: ResMut<Shares>,
    mut turn: Local<usize>,
) {
    let Some(verify) = verify else { return };
    let mut posed: Vec<_> = characters
        .iter()
        .filter(|(.., history)| history.was_posed_on_gpu)
        .collect();
    let Some(first) = turn.checked_rem(posed.len()) else {
        return;
    };
    posed.rotate_left(first);
    *turn = first + verify.characters_per_frame.min(posed.len());

    let mut probes = Probes {
        poses: default(),
        bones: slots.end()..slots.end(),
        characters: Vec::new(),
    };
    let mut evaluator = Evaluator::default();
    for (entity, loaded, animator, outfit, transform, _) in
        posed.into_iter().take(verify.characters_per_frame)
    {
        let Some((model, program)) = loaded.program(animator, transform.affine()) else {
            continue;
        };
        let mut probe = Probe {
            entity,
            model: model.clone(),
            placed: program.world_from_model(),
            slots: outfit.palette.clone(),
            palette: Vec::new(),
            steps: Vec::new(),
        };
        evaluator
            .evaluate(&program)
            .append_palette(&mut probe.palette);
        let rest = Program::rest(model).placed(program.world_from_model());
        let samples = backend::samples(&program)
            .into_iter()
            .map(|sample| (Stage::Sample, sample));
        for (stage, step) in [(Stage::Hierarchy, rest)]
            .into_iter()
            .chain(samples)
            .chain([
                (Stage::Blend, program.clone().unsteered()),
                (Stage::Steer, program.clone()),
            ])
        {
            let tracked: Vec<_> = (0..model.rig().joints().len())
                .zip((probes.bones.end..).map(BoneSlot))
                .collect();
            probes.bones.end += tracked.len() as u32;
            let mut outputs = Outputs::default();
            outputs.tracked = &tracked;
            probes.poses.push(model, &step, &outputs);
            let pose = evaluator.evaluate(&step);
            probe.steps.push((
                stage,
                tracked
                    .iter()
                    .map(|&(joint, _)| pose.world_from_joint(joint).into())
                    .collect(),
            ));
        }
        probes.characters.push(probe);
    }
    shares.probes = Some(probes);
}

fn compare(verify: Option<ResMut<Verify>>, link: Res<Link>, mut commands: Commands) {
    let probed = std::mem::take(&mut link.lock().probed);
    let Some(mut verify) = verify else { return };
    for Probed { probes, matrices } in probed {
        let (mut bones, mut palettes) = matrices.split_at(probes.bones.len());
        for probe in &probes.characters {
            let (finding, errors) = probe.judge(&mut bones, &mut palettes, verify.tolerance);
            commands.entity(probe.entity).try_insert(errors);
            verify.checked += 1;
            if finding.error > verify.tolerance {
                verify.failed += 1;
                if verify.failed == 1 {
                    error!("The GPU disagrees with the CPU: {finding}.");
                }
            }
            if verify
                .worst
                .as_ref()
                .is_none_or(|worst| finding.error > worst.error)
            {
                verify.worst = Some(finding);
            }
        }
    }
}

impl Probe {
    /// Takes this character's matrices off the front of `bones` and `palettes`.
    fn judge(
        &self,
        bones: &mut &[Mat4],
        palettes: &mut &[Mat4],
        tolerance: f32,
    ) -> (Finding, BoneErrors) {
        let rig = self.model.rig();
        let scale = [self.placed.x_axis, self.placed.y_axis, self.placed.z_axis]
            .map(Vec3A::length)
            .into_iter()
            .fold(0.0, f32::max);
        let rounding = 4.0 * f32::EPSILON * self.placed.translation.length();
        let relative = |deviation: Deviation| {
            (deviation.distance - rounding).max(0.0) / (rig.size() * scale).max(f32::MIN_POSITIVE)
        };

        let drawn = palettes.split_off(..self.palette.len()).unwrap_or_default();
        let mut errors = vec![0.0f32; rig.joints().len()];
        for entry in Deviation::of_each_entry(rig, &self.palette, drawn) {
            errors[entry.joint] = errors[entry.joint].max(relative(entry));
        }
        let steps = self.steps.iter().map(|(stage, expected)| {
            (
                *stage,
                Deviation::of_joints(
                    rig,
                    expected,
                    bones.split_off(..expected.len()).unwrap_or(expected),
                ),
            )
        });
        let all: Vec<_> = steps
            .chain([(
                Stage::Palette,
                Deviation::of_palettes(rig, &self.palette, drawn),
            )])
            .collect();
        let largest = all.iter().fold(all[0], |worst, &step| {
            if step.1.distance > worst.1.distance {
                step
            } else {
                worst
            }
        });
        let (stage, deviation) = all
            .into_iter()
            .find(|&(_, deviation)| relative(deviation) > tolerance)
            .unwrap_or(largest);
        let finding = Finding {
            character: self.entity,
            file: self.model.name().into(),
            bone: rig.joints()[deviation.joint].name.clone(),
            stage,
            error: relative(deviation),
        };
        (finding, BoneErrors(errors))
    }
}
