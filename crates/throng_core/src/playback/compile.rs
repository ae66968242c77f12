//! Compiles a [`Playback`] to a [`Program`], which describes this moment's pose to a back end.
//!
//! The layers, or the graph that stands in for them, write the ops that sample and blend clips.
//! Root motion then moves the model within the character, and steering and a written pose come last.

use glam::Affine3A;

use super::layer::{ClipTime, PosePurpose};
use super::state::{Extras, Playback};
use super::steering::WrittenPose;
use crate::model::Model;
use crate::program::{JointChanges, Program};

impl Playback {
    /// Describes this moment's pose, for a character whose own space is at `world_from_character`.
    /// `None` until a model is bound.
    #[inline]
    pub fn program(&self, world_from_character: Affine3A) -> Option<Program<'_>> {
        let mut program = Program::rest(self.model.as_deref()?);
        self.fill(&mut program, world_from_character);
        Some(program)
    }

    /// Does what [`Self::program`] does, in place, because a program is large to move. `program`
    /// must be [`Program::rest`] of the bound model.
    #[inline]
    pub(crate) fn fill<'a>(&'a self, program: &mut Program<'a>, world_from_character: Affine3A) {
        program.world_from_model = world_from_character;

        // Most of a crowd plays one clip, and has no need of the walk over layers and fades.
        if self.sole_clip().is_some()
            && let Some(animation) = self.drawn().base_layer.playing_animation()
        {
            animation.push_clips(program, ClipTime::Now);
            return;
        }

        self.push_ops(program, PosePurpose::Shown);
        let Some(extras) = &self.extras else {
            return;
        };
        if extras.root_motion.is_some() {
            program.world_from_model *= self.character_from_model(program.model);
        }

        let written = self.drawn_written_pose();
        let written_weight = written.map_or(0.0, |written| written.weight.value());
        let written = written.filter(|_| written_weight > 0.0);
        let changes = JointChanges {
            steering: extras.steering.compiled(),
            top_joints: extras.steering.top_joints(),
            is_written_joined: written.is_some_and(|written| written.is_joined),
            written: written.map_or(&[], WrittenPose::joints),
            written_weight,
            world_from_model: program.world_from_model,
        };
        if !changes.written.is_empty() || changes.active_steering().next().is_some() {
            program.changes = Some(changes);
        }
    }

    /// The written pose that is drawn. A pose that the game writes shows at once, so that is this
    /// playback's own. Only while it fades out does it lag between fixed ticks, as the layers do.
    #[inline]
    fn drawn_written_pose(&self) -> Option<&WrittenPose> {
        let own = self.written_pose()?;
        match self.drawn().written_pose() {
            Some(lagging) if lagging.weight.is_running() && own.weight.is_running() => {
                Some(lagging)
            }
            _ => Some(own),
        }
    }

    /// The clip's index, if the pose is that one clip's and nothing else.
    #[inline]
    pub(crate) fn sole_clip(&self) -> Option<usize> {
        let clip_index = self.drawn().base_layer.sole_clip()?;
        if self.extras.as_deref().is_some_and(Extras::affect_pose) {
            return None;
        }
        Some(clip_index)
    }

    /// The base layer's time in the pose that is drawn, which at a fixed step is between two ticks.
    pub(crate) fn drawn_time(&self) -> f32 {
        self.drawn().time()
    }

    /// A quick first check, which is false for nearly every character that mirrors no joint.
    #[inline]
    pub(crate) fn may_mirror(&self) -> bool {
        let Some(model) = &self.model else {
            return false;
        };
        let extras = self.extras.as_deref();
        model.has_mirroring_clip
            || extras.is_some_and(|extras| extras.graph.is_some() || !extras.steering.is_empty())
    }

    /// A program of the blended clips alone: it is at the origin, and has no steering.
    pub(super) fn blend_program<'a>(
        &'a self,
        model: &'a Model,
        purpose: PosePurpose,
    ) -> Program<'a> {
        let mut program = Program::rest(model);
        self.push_ops(&mut program, purpose);
        program
    }

    #[inline]
    fn push_ops<'a>(&'a self, program: &mut Program<'a>, purpose: PosePurpose) {
        if let Some(graph) = self.graph() {
            graph.push_to(program);
            return;
        }
        for layer in self.drawn().layers() {
            layer.push_to(program, purpose);
        }
    }

    /// The transform that takes the root motion out of this moment's pose.
    pub(super) fn character_from_model(&self, model: &Model) -> Affine3A {
        let extras = self.extras.as_ref();
        let Some(tracker) = extras.and_then(|extras| extras.root_motion.as_ref()) else {
            return Affine3A::IDENTITY;
        };
        let model_from_root = |purpose| {
            self.blend_program(model, purpose)
                .model_from_joint(tracker.joint())
        };
        let start = model_from_root(PosePurpose::RootMotionStart);
        let now = model_from_root(PosePurpose::RootMotionNow);
        tracker.character_from_model(start, now)
    }
}

impl Extras {
    /// Whether any of them can move a joint from where the base layer puts it.
    #[inline]
    fn affect_pose(&self) -> bool {
        self.affect_joints() || self.root_motion.is_some()
    }

    /// The same, apart from root motion, which moves all joints as one.
    #[inline]
    pub(super) fn affect_joints(&self) -> bool {
        !self.upper_layers.is_empty() || self.graph.is_some() || self.has_joint_changes()
    }

    /// Whether there is any steering, or a written pose.
    #[inline]
    pub(super) fn has_joint_changes(&self) -> bool {
        !self.steering.is_empty() || self.written_pose.is_some()
    }
}
