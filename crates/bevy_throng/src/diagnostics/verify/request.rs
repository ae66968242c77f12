//! Chooses the characters to check in this frame, and asks the renderer for their poses with a
//! [`Probe`]. The CPU evaluates the same poses at once, before the characters move on.
//!
//! A program is `throng_core`'s description of one pose, which either back end can evaluate.

use std::ops::Range;
use std::sync::Arc;

use bevy::diagnostic::FrameCount;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use throng_core::{Evaluator, Model, Program, backend};
use throng_gpu::{BoneSlot, Outputs, PoseList, Stage};

use super::expected::{ExpectedCharacter, PartialPose, PendingProbes};
use super::results::Verify;
use crate::character::{Animator, LoadedModel};
use crate::pose::{
    AnimationBackend, BoneSlots, DefaultBackend, PoseHistory, PoseOutput, PoseTarget, Probe,
    SpringMotion, WithoutPalette,
};

#[derive(QueryData)]
pub(super) struct CheckedCharacter {
    entity: Entity,
    loaded: &'static LoadedModel,
    animator: &'static Animator,
    transform: &'static GlobalTransform,
    target: &'static PoseTarget,
    history: &'static PoseHistory,
    backend: Option<&'static AnimationBackend>,
    springs: Option<&'static SpringMotion>,
    is_instanced: Has<WithoutPalette>,
}

impl CheckedCharacterItem<'_, '_> {
    fn is_on_gpu(&self, default_backend: &DefaultBackend) -> bool {
        if self.is_instanced {
            *self.backend.unwrap_or(&default_backend.0) == AnimationBackend::Gpu
        } else {
            self.history.is_posed_on_gpu
        }
    }

    /// Where the GPU writes the skinning matrices that it draws the character with.
    ///
    /// `None` if they cannot be checked. The CPU does not know where those of an instanced character
    /// are, and cannot reproduce those of spring bones, whose state is on the GPU.
    fn palette_slots(&self) -> Option<Range<u32>> {
        let has_active_springs = self.springs.is_some_and(SpringMotion::is_active);
        let can_be_checked = !self.is_instanced && !has_active_springs;
        can_be_checked.then(|| self.target.palette.clone())
    }
}

pub(super) fn request_probe(
    verify: Option<Res<Verify>>,
    characters: Query<CheckedCharacter>,
    bone_slots: Res<BoneSlots>,
    default_backend: Res<DefaultBackend>,
    frame: Res<FrameCount>,
    mut output: ResMut<PoseOutput>,
    mut pending: ResMut<PendingProbes>,
    mut next_index: Local<usize>,
) {
    let Some(verify) = verify else {
        return;
    };
    let mut candidates: Vec<_> = characters
        .iter()
        .filter(|character| character.is_on_gpu(&default_backend))
        .collect();
    if candidates.is_empty() {
        return;
    }

    // The characters take turns: each frame starts where the last one stopped.
    let first_index = *next_index % candidates.len();
    candidates.rotate_left(first_index);
    candidates.truncate(verify.characters_per_frame);
    *next_index = first_index + candidates.len();

    let mut builder = ProbeBuilder::new(bone_slots.end());
    for character in candidates {
        let world_from_character = character.transform.affine();
        let loaded = character.loaded;
        if let Some((model, program)) = loaded.program(character.animator, world_from_character) {
            let palette_slots = character.palette_slots();
            builder.add_character(character.entity, model, &program, palette_slots);
        }
    }
    output.probe = Some(builder.probe);
    pending.push(frame.0, builder.expected);
}

/// Builds a probe and the CPU's results for it side by side, so that both are in the same order.
struct ProbeBuilder {
    probe: Probe,
    expected: Vec<ExpectedCharacter>,
    evaluator: Evaluator,
}

impl ProbeBuilder {
    /// The probe's joints go to the tracked-bone buffer, from `first_bone_slot` on.
    fn new(first_bone_slot: u32) -> Self {
        Self {
            probe: Probe {
                poses: PoseList::default(),
                bone_slots: first_bone_slot..first_bone_slot,
                palettes: Vec::new(),
            },
            expected: Vec::new(),
            evaluator: Evaluator::default(),
        }
    }

    fn add_character(
        &mut self,
        entity: Entity,
        model: &Arc<Model>,
        program: &Program,
        palette_slots: Option<Range<u32>>,
    ) {
        let mut palette = Vec::new();
        self.evaluator
            .evaluate(program)
            .append_palette(&mut palette);
        let is_palette_read = palette_slots.is_some();
        self.probe.palettes.extend(palette_slots);

        // Each partial pose needs one stage more than the one before. The rest pose needs only the
        // hierarchy.
        let world_from_model = program.world_from_model();
        let rest = Program::rest(model).placed(world_from_model);
        let mut partial_poses = vec![self.add_partial_pose(Stage::Hierarchy, model, &rest)];
        for one_clip in backend::samples(program) {
            partial_poses.push(self.add_partial_pose(Stage::Sample, model, &one_clip));
        }
        let blended = program.clone().unsteered();
        partial_poses.push(self.add_partial_pose(Stage::Blend, model, &blended));
        partial_poses.push(self.add_partial_pose(Stage::Steer, model, program));

        self.expected.push(ExpectedCharacter {
            entity,
            model: Arc::clone(model),
            world_from_model,
            palette,
            is_palette_read,
            partial_poses,
        });
    }

    /// Has the GPU write every joint of `program`'s pose, and returns what the CPU makes of it.
    fn add_partial_pose(
        &mut self,
        stage: Stage,
        model: &Arc<Model>,
        program: &Program,
    ) -> PartialPose {
        let joint_count = model.rig().joints().len();
        let first_slot = self.probe.bone_slots.end;
        self.probe.bone_slots.end += joint_count as u32;
        let slots = (first_slot..).map(BoneSlot);
        let slot_of_each_joint: Vec<_> = (0..joint_count).zip(slots).collect();

        let mut outputs = Outputs::default();
        outputs.tracked = &slot_of_each_joint;
        self.probe.poses.push(model, program, &outputs);

        let pose = self.evaluator.evaluate(program);
        let joints = (0..joint_count)
            .map(|joint| Mat4::from(pose.world_from_joint(joint)))
            .collect();
        PartialPose { stage, joints }
    }
}
