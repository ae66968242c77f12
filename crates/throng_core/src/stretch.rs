//! What a program's translations and scales can do to its mesh, found without evaluating the pose.
//!
//! Each clip knows its own [`Stretch`]. Running the program over those, in place of poses, bounds
//! the stretch of the result at any time. Bounding boxes, the choice of LOD and the drawing of
//! mirrors all start from that.

use crate::math::{Trs, largest_scale};
use crate::program::{Action, Op, Operand, Program, SteeringKind};
use crate::rig::{JointPeak, Stretch};
use crate::stages::blend::graph::GraphChannel;
use crate::stages::sample::keyed_channels;

impl Program<'_> {
    /// An upper bound on the stretch of the pose, whatever the times of its ops.
    #[inline]
    pub(crate) fn stretch(&self) -> Stretch {
        self.stretch_of_ops().plus(self.stretch_of_steering())
    }

    /// An upper bound on how many times larger any joint is than the model's first `clip_count`
    /// clips ever make it. It is 1 or more.
    pub(crate) fn growth_beyond_clips(&self, clip_count: usize) -> f32 {
        // A blend stays between its poses, but adding one pose to another does not.
        let only_blends = |op: &Op| matches!(op.action, Action::Push | Action::Blend | Action::Mix);
        if !self.ops.iter().all(only_blends) {
            return self.stretch().growth;
        }
        let mut growth = self.stretch_of_steering().growth;
        for op in &self.ops {
            let is_among_first_clips =
                matches!(op.operand, Operand::Clip(sample) if (sample.clip as usize) < clip_count);
            if !is_among_first_clips {
                growth *= self.stretch_of_operand(&op.operand).growth;
            }
        }
        growth
    }

    /// For each joint, whether the pose has turned its space into a mirror image of the rest
    /// pose's. `None` if it has done that to no joint.
    pub(crate) fn mirrored_joints(&self) -> Option<Vec<bool>> {
        if !self.stretch().may_mirror {
            return None;
        }
        // Whether a written pose mirrors a joint depends on the character's place, which is unknown.
        let mut unwritten = self.clone();
        if let Some(changes) = &mut unwritten.changes {
            changes.written = &[];
        }
        let joints = self.model.rig().joints();
        let mut is_mirrored: Vec<bool> = Vec::with_capacity(joints.len());
        for (joint, local) in joints.iter().zip(unwritten.locals(0..joints.len())) {
            let mirrors_itself = local.mirrors() != joint.rest.mirrors();
            let is_parent_mirrored = joint.parent.is_some_and(|parent| is_mirrored[parent]);
            // Two reflections cancel out.
            is_mirrored.push(mirrors_itself != is_parent_mirrored);
        }
        is_mirrored.contains(&true).then_some(is_mirrored)
    }

    /// The stretch of a graph that has add nodes, at its present weights.
    ///
    /// An add node sums the translations and scales of its children, so what it does to a joint
    /// depends on which of them key that joint. This therefore runs the ops for each joint. That
    /// is slow, so playback keeps the result in [`Program::graph_stretch`].
    pub(crate) fn measure_graph_stretch(&self) -> Stretch {
        let rig = self.model.rig();
        let mut stretch = Stretch::of_chains(rig.joints(), &rig.extent.scales, |joint| {
            Stretch::of_peak(&rig.rest[joint], self.graph_peak(joint))
        });
        stretch.may_mirror = self
            .ops
            .iter()
            .any(|op| op.weight < 0.0 || self.stretch_of_operand(&op.operand).may_mirror);
        stretch
    }

    /// Blends the peaks of the clips as the graph blends their values.
    fn graph_peak(&self, joint: usize) -> JointPeak {
        let sample = |operand: &Operand| {
            let peak = match operand {
                Operand::Clip(sample) => sample.clip_in(self.model).peaks[joint],
                _ => JointPeak::of_local(&self.model.rig().rest[joint]),
            };
            let [keys_translation, _, keys_scale] = keyed_channels(self.model, operand, joint);
            let distance = GraphChannel::new(peak.distance, keys_translation);
            let scale = GraphChannel::new(peak.scale, keys_scale);
            (distance, scale)
        };
        let (distance, scale) = self.run(sample, |op, &(distance, scale), operand| {
            let &(other_distance, other_scale) = operand;
            // Subtracting a value can move a joint as far as adding it.
            let op = Op {
                weight: op.weight.abs(),
                ..*op
            };
            let distance = distance.blend(other_distance, &op, joint);
            let scale = scale.blend(other_scale, &op, joint);
            (distance, scale)
        });
        JointPeak {
            distance: distance.value,
            scale: scale.value,
        }
    }

    #[inline]
    fn stretch_of_ops(&self) -> Stretch {
        if let Some(&stretch) = self.graph_stretch {
            return stretch;
        }
        self.run(
            |operand| self.stretch_of_operand(operand),
            |op, top, operand| blend_stretch(op.action, top, operand),
        )
    }

    #[inline]
    fn stretch_of_operand(&self, operand: &Operand) -> Stretch {
        match operand {
            Operand::Clip(sample) => sample.clip_in(self.model).stretch,
            Operand::Frozen(pose) => pose.stretch,
            Operand::Rest | Operand::Top | Operand::Under => self.model.rig().extent.rest_stretch,
        }
    }

    #[inline]
    fn stretch_of_steering(&self) -> Stretch {
        let rig = self.model.rig();
        let mut stretch = Stretch::NONE;
        for steering in self.active_steering() {
            let joint = steering.joint;
            let (reference, local) = match &steering.kind {
                SteeringKind::Replace { to, .. } => (&rig.rest[joint], to),
                SteeringKind::Offset(offset) => (&Trs::IDENTITY, offset),
                // These only rotate.
                SteeringKind::LookAt { .. } | SteeringKind::Reach { .. } => continue,
            };
            let joint_stretch = Stretch::of_local(reference, local);
            stretch = stretch.plus(joint_stretch.in_model_units(rig.parent_scale(joint)));
        }
        stretch.growth *= self.growth_of_written_pose();
        stretch
    }

    /// How many times larger than at rest a written pose makes any joint. It is 1 or more.
    ///
    /// That is all of its stretch that counts, because its box comes from evaluating it.
    #[inline]
    fn growth_of_written_pose(&self) -> f32 {
        let Some(changes) = self.changes.as_ref().filter(|_| self.has_written_pose()) else {
            return 1.0;
        };
        let model_scale = largest_scale(&changes.world_from_model);
        let growths = changes.written.iter().map(|written| {
            let scale_at_rest = self.model.rig().joint_scale(written.joint) * model_scale;
            largest_scale(&written.world_from_joint) / scale_at_rest
        });
        growths.fold(1.0, f32::max)
    }
}

/// An upper bound on the stretch of two poses after `action` has combined them.
#[inline]
fn blend_stretch(action: Action, top: &Stretch, operand: &Stretch) -> Stretch {
    match action {
        Action::Push | Action::Blend | Action::Add | Action::Mix => top.plus(*operand),
        // Subtracting divides by the operand's scale, so the result grows where that shrinks.
        Action::Subtract => top.plus(Stretch {
            growth: operand.shrink,
            ..*operand
        }),
        // Only a pass over the joints can bound a sum. See `Program::measure_graph_stretch`.
        Action::Sum => Stretch {
            growth: f32::INFINITY,
            may_mirror: true,
            ..*top
        },
    }
}
