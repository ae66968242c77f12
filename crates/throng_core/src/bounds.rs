//! Boxes that hold an animated mesh, found without evaluating its pose each frame.
//!
//! A character that plays one clip gets that clip's own box. Any other gets a cube that no
//! rotation of its joints can leave, grown by how far its clips translate and scale them.

use glam::{Affine3A, Vec3, Vec3A};

use crate::evaluate::Evaluator;
use crate::math::{Bounds, Trs};
use crate::model::Model;
use crate::program::{Action, Operand, Program, SteeringKind};
use crate::rig::Stretch;

impl Bounds {
    /// Samples a clip finely, and allows for the way between two samples. `None` for a clip
    /// so long that this would be felt.
    fn of_clip(model: &Model, index: usize) -> Option<Self> {
        const SAMPLES_PER_SECOND: f32 = 60.0;
        const MOST_JOINT_SAMPLES: usize = 1 << 17;
        let (clip, rig) = (&model.clips()[index], model.rig());
        let most_samples = MOST_JOINT_SAMPLES / rig.joints().len();
        let even_steps = ((clip.duration() * SAMPLES_PER_SECOND).ceil() as usize).max(1);
        if even_steps.max(clip.row_times.len()) > most_samples {
            return None;
        }
        let mut times = clip.key_times();
        // A quarter of a span is at most 45 degrees of a linear rotation, and shows a cubic's bulge.
        let quarters: Vec<_> = times
            .windows(2)
            .flat_map(|span| [0.25, 0.5, 0.75].map(|t| span[0] + (span[1] - span[0]) * t))
            .collect();
        times.extend(quarters);
        times
            .extend((0..=even_steps).map(|step| clip.duration() * step as f32 / even_steps as f32));
        if times.len() > 4 * most_samples {
            return None;
        }
        times.sort_by(f32::total_cmp);

        let mut evaluator = Evaluator::default();
        let (mut all, mut longest_step) = (Self::EMPTY, 0.0f32);
        let (mut pose, mut before) = (Vec::new(), Vec::<Affine3A>::new());
        for time in times {
            let mut program = Program::rest(model);
            program.push(Operand::clip(model, index, time));
            let evaluated = evaluator.evaluate(&program);
            pose.clear();
            pose.extend((0..rig.joints().len()).map(|joint| evaluated.world_from_joint(joint)));
            all = all.union(Self::of_pose(rig.binds(), &pose));
            for ((now, before), radius) in pose.iter().zip(&before).zip(&rig.reach.vertex_radii) {
                let turn = (now.matrix3 - before.matrix3).abs() * Vec3A::splat(*radius);
                longest_step = longest_step
                    .max((now.translation - before.translation).length() + turn.max_element());
            }
            std::mem::swap(&mut pose, &mut before);
        }
        Some(Self::around(
            all.centre(),
            all.size() * 0.505 + 0.5 * longest_step,
        ))
    }
}

impl Program<'_> {
    /// A box in the program's world that holds every joint and vertex of the pose.
    ///
    /// `morph_peak` is the largest magnitude among the morph weights. `socket_radius` is how far
    /// anything else that must fit reaches from a joint, in model units. The box stays the same
    /// for as long as the same clips play.
    pub fn bounds(&self, morph_peak: f32, socket_radius: f32) -> Bounds {
        let rig = self.model.rig();
        let tight = match &self.ops[..] {
            _ if morph_peak > 1.0 || !self.steering.is_empty() => None,
            [] => Some(rig.rest_bounds()),
            [only] => match only.operand {
                Operand::Clip(at) => {
                    let clip = at.clip as usize;
                    *self.model.clip_bounds[clip].get_or_init(|| {
                        let measure = || Bounds::of_clip(self.model, clip);
                        rig.clip_bounds
                            .get_or_measure(&self.model.clips()[clip], measure)
                    })
                }
                _ => None,
            },
            _ => None,
        };
        let with_sockets = |tight: Bounds| {
            Bounds::around(
                tight.centre(),
                tight.size() * 0.5 + socket_radius * self.stretch().growth,
            )
        };
        let in_model = tight.map(with_sockets).unwrap_or_else(|| {
            /// Stands for "anywhere", and can still be squared in an `f32`.
            const BOUNDLESS: f32 = 1e15;
            let Stretch { travel, growth, .. } = self.stretch();
            let morphs = rig.reach.morph_radius * (morph_peak - 1.0).max(0.0).ceil();
            let radius = (rig.reach.radius + morphs + socket_radius + travel) * growth * 1.001;
            Bounds::around(Vec3::ZERO, Vec3::splat(radius.min(BOUNDLESS)))
        });
        in_model.transformed(self.world_from_model)
    }

    fn stretch(&self) -> Stretch {
        let rig = self.model.rig();
        let of_operand = |operand: &Operand| match operand {
            Operand::Clip(at) => self.model.clips()[at.clip as usize].stretch,
            Operand::Frozen(pose) => pose.stretch,
            Operand::Rest | Operand::Top | Operand::Under => rig.reach.at_rest,
        };
        let blended = self.run(of_operand, |op, top, operand| match op.action {
            Action::Subtract => top.and(Stretch {
                growth: operand.shrink,
                ..*operand
            }),
            Action::Push | Action::Blend | Action::Add | Action::Mix => top.and(*operand),
            // Scales add up at every joint of a chain, which no useful bound holds.
            Action::Sum => Stretch {
                growth: f32::INFINITY,
                ..*top
            },
        });
        self.steering.iter().fold(blended, |stretch, steering| {
            let (from, to) = match steering.kind {
                SteeringKind::Replace { to, .. } => (&rig.rest[steering.joint], to),
                SteeringKind::Offset(by) => (&Trs::IDENTITY, by),
                SteeringKind::LookAt { .. } | SteeringKind::Reach { .. } => return stretch,
            };
            let parent_scale = rig.joints()[steering.joint]
                .parent
                .map_or(1.0, |parent| rig.reach.scales[parent]);
            stretch.and(Stretch::of_joint(from, [to.translation], [to.scale]).under(parent_scale))
        })
    }
}
