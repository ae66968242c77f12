//! Evaluates every joint of a [`Playback`] at once, in the character's own space.
//!
//! That space is the model's, but with any root motion taken out.

use std::time::Duration;

use glam::Affine3A;

use super::state::Playback;
use crate::evaluate::Evaluator;
use crate::program::Program;

impl Playback {
    /// The pose of [`Self::program`], placed in the character's own space and not in the world.
    pub(crate) fn program_in_character_space(
        &self,
        world_from_character: Affine3A,
    ) -> Option<Program<'_>> {
        let mut program = self.program(world_from_character)?;
        program.world_from_model = self.character_from_model(program.model);
        Some(program)
    }

    /// Each joint's matrix in the character's own space. `None` until a model is bound.
    pub(crate) fn character_from_joints(
        &self,
        world_from_character: Affine3A,
    ) -> Option<Vec<Affine3A>> {
        let program = self.program_in_character_space(world_from_character)?;
        let matrices = Evaluator::with_shared(|evaluator| {
            evaluator.evaluate(&program).world_from_joints().collect()
        });
        Some(matrices)
    }

    /// The joints' matrices now and after `step`, both in the space that the character has now.
    /// Root motion is part of the change. The playback itself stays as it is.
    pub(crate) fn preview(
        &self,
        world_from_character: Affine3A,
        step: Duration,
    ) -> Option<[Vec<Affine3A>; 2]> {
        let mut copy = self.clone();
        if let Some(tracker) = &mut copy.extras_mut().root_motion {
            tracker.forget_motion();
        }
        let now = copy.character_from_joints(world_from_character)?;

        copy.advance(step);
        let motion = copy.take_root_motion();
        let now_from_later =
            Affine3A::from_rotation_translation(motion.rotation, motion.translation);
        let mut later = copy.character_from_joints(world_from_character * now_from_later)?;
        for matrix in &mut later {
            *matrix = now_from_later * *matrix;
        }
        Some([now, later])
    }
}
