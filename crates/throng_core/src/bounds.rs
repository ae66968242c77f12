//! Boxes that hold an animated mesh, found without evaluating its pose each frame.
//!
//! A character that plays one clip gets that clip's own box. Any other gets a cube that no
//! rotation of its joints can leave, grown by how far its clips translate and scale them.

use glam::{Affine3A, Vec3, Vec3A};

use crate::clip::ClipCurves;
use crate::evaluator::Evaluator;
use crate::model::Model;
use crate::program::{Action, Operand, Program};
use crate::rig::{Bind, Joint, Rig};
use crate::stages::blend::LEAST_SCALE;
use crate::stages::steer::SteeringKind;
use crate::trs::Trs;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The least corner.
    pub min: Vec3,
    /// The greatest corner.
    pub max: Vec3,
}

impl Bounds {
    /// The box that holds nothing.
    pub const EMPTY: Self = Self {
        min: Vec3::INFINITY,
        max: Vec3::NEG_INFINITY,
    };

    /// The box that reaches `half_size` each way from `centre`.
    pub fn around(centre: Vec3, half_size: Vec3) -> Self {
        Self {
            min: centre - half_size,
            max: centre + half_size,
        }
    }

    /// Whether it holds nothing.
    pub fn is_empty(&self) -> bool {
        self.min.x > self.max.x
    }

    /// The box that holds both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    /// The middle.
    pub fn centre(&self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    /// The length of each side.
    pub fn size(&self) -> Vec3 {
        (self.max - self.min).max(Vec3::ZERO)
    }

    /// The distance from the origin to the furthest corner.
    pub fn radius(&self) -> f32 {
        if self.is_empty() {
            0.0
        } else {
            self.min.abs().max(self.max.abs()).length()
        }
    }

    /// The box that holds this one after `matrix`.
    #[must_use]
    pub fn transformed(self, matrix: Affine3A) -> Self {
        if self.is_empty() {
            return self;
        }
        Self::around(
            matrix.transform_point3(self.centre()),
            matrix.matrix3.abs() * (self.size() * 0.5),
        )
    }

    pub(crate) fn of_pose(binds: &[Bind], model_from_joint: &[Affine3A]) -> Self {
        let joints = model_from_joint
            .iter()
            .map(|joint| Self::around(joint.translation.into(), Vec3::ZERO));
        let vertices = binds
            .iter()
            .map(|bind| bind.vertices.transformed(model_from_joint[bind.joint]));
        joints.chain(vertices).fold(Self::EMPTY, Self::union)
    }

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

/// How far a rig's vertices can get from the origin by rotation alone.
#[derive(Debug)]
pub(crate) struct Reach {
    /// For each joint, the furthest of its vertices, in its own space.
    pub(crate) vertex_radii: Vec<f32>,
    /// For each joint, the product of [`base_scale`] over it and its ancestors.
    scales: Vec<f32>,
    radius: f32,
    /// What each unit of morph weight beyond 1 adds to `radius`.
    morph_radius: f32,
    at_rest: Stretch,
}

/// The scale that a joint's growth is measured against.
fn base_scale(rest: &Trs) -> f32 {
    Some(rest.scale.abs().max_element())
        .filter(|&scale| scale >= LEAST_SCALE)
        .unwrap_or(1.0)
}

impl Reach {
    pub(crate) fn new(joints: &[Joint], binds: &[Bind]) -> Self {
        let mut vertex_radii = vec![0.0f32; joints.len()];
        for bind in binds {
            vertex_radii[bind.joint] = vertex_radii[bind.joint].max(bind.vertices.radius());
        }
        let (mut scales, mut distances, mut radius) =
            (Vec::<f32>::new(), Vec::<f32>::new(), 0.0f32);
        for (index, joint) in joints.iter().enumerate() {
            let (scale, distance) = joint
                .parent
                .map_or((1.0, 0.0), |parent| (scales[parent], distances[parent]));
            scales.push(scale * base_scale(&joint.rest));
            distances.push(distance + scale * joint.rest.translation.length());
            radius = radius.max(distances[index] + scales[index] * vertex_radii[index]);
        }
        let morph_radius = binds
            .iter()
            .map(|bind| bind.morph_reach * scales[bind.joint])
            .fold(0.0, f32::max);
        let at_rest = Stretch::of_chains(joints, &scales, |joint| {
            Stretch::of_joint(&joints[joint].rest, [], [])
        });
        Self {
            vertex_radii,
            scales,
            radius,
            morph_radius,
            at_rest,
        }
    }
}

/// The most that a pose departs from rest along any one chain, by translation and scale.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stretch {
    travel: f32,
    /// The factor by which scale exceeds its base: 1 or more.
    growth: f32,
    /// The factor by which it falls short, which is growth for whatever is divided by it.
    shrink: f32,
}

impl Stretch {
    const NONE: Self = Self {
        travel: 0.0,
        growth: 1.0,
        shrink: 1.0,
    };

    pub(crate) fn of_curves(rig: &Rig, curves: &ClipCurves) -> Self {
        Self::of_chains(rig.joints(), &rig.reach.scales, |joint| {
            let curves = curves.joints.get(&joint);
            let translations = curves
                .iter()
                .flat_map(|curves| &curves.translation)
                .flat_map(|curve| curve.hull());
            let scales = curves
                .iter()
                .flat_map(|curves| &curves.scale)
                .flat_map(|curve| curve.hull());
            Self::of_joint(&rig.rest[joint], translations, scales)
        })
    }

    /// For a pose, or for a difference between poses.
    pub(crate) fn of_locals(rig: &Rig, locals: &[Trs], is_difference: bool) -> Self {
        Self::of_chains(rig.joints(), &rig.reach.scales, |joint| {
            let rest = if is_difference {
                &Trs::IDENTITY
            } else {
                &rig.rest[joint]
            };
            Self::of_joint(rest, [locals[joint].translation], [locals[joint].scale])
        })
    }

    fn of_joint(
        rest: &Trs,
        translations: impl IntoIterator<Item = Vec3A>,
        scales: impl IntoIterator<Item = Vec3A>,
    ) -> Self {
        let (least, most) = scales
            .into_iter()
            .fold((rest.scale, rest.scale), |(least, most), scale| {
                (least.min(scale), most.max(scale))
            });
        let nearest_zero = Vec3A::ZERO.clamp(least, most).abs().min_element();
        Self {
            travel: translations
                .into_iter()
                .map(|at| at.distance(rest.translation))
                .fold(0.0, f32::max),
            growth: (least.abs().max(most.abs()).max_element() / base_scale(rest)).max(1.0),
            shrink: (base_scale(rest) / nearest_zero.max(LEAST_SCALE)).max(1.0),
        }
    }

    fn of_chains(joints: &[Joint], scales: &[f32], of_joint: impl Fn(usize) -> Self) -> Self {
        let mut chains: Vec<Self> = Vec::with_capacity(joints.len());
        for (index, joint) in joints.iter().enumerate() {
            let own = of_joint(index);
            chains.push(
                joint
                    .parent
                    .map_or(own, |parent| chains[parent].and(own.under(scales[parent]))),
            );
        }
        chains.into_iter().fold(Self::NONE, |a, b| Self {
            travel: a.travel.max(b.travel),
            growth: a.growth.max(b.growth),
            shrink: a.shrink.max(b.shrink),
        })
    }

    fn under(self, parent_scale: f32) -> Self {
        Self {
            travel: self.travel * parent_scale,
            ..self
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            travel: self.travel + other.travel,
            growth: self.growth * other.growth,
            shrink: self.shrink * other.shrink,
        }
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
                    *self.model.clips()[clip]
                        .bounds
                        .get_or_init(|| Bounds::of_clip(self.model, clip))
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

impl Rig {
    /// An upper bound on the scale of a joint's space in the rest pose, for turning the radius of
    /// something fixed to it into the `socket_radius` of [`Program::bounds`].
    #[doc(hidden)]
    pub fn joint_scale(&self, joint: usize) -> f32 {
        self.reach.scales[joint]
    }
}
