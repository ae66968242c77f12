//! The changes that a program makes to single joints after blending.
//!
//! Playback compiles each when the game asks for it, and a program only borrows them. Their targets
//! stay in the world until they are used, so a query pays only for the steering that moves its bone.

use glam::{Affine3A, DMat3, DVec3, Vec2, Vec3, Vec3A};

use crate::math::Trs;

/// A target that is further away than this is brought in to it. At such a distance only the
/// direction matters, and the square of the distance still fits an `f32`.
const MAX_TARGET_DISTANCE: f64 = 1e9;

/// One change to one joint, in the terms that both back ends need.
///
/// Its points are in the world while a playback keeps it, and in model space when a stage gets it.
#[derive(Clone, Copy, Debug)]
pub struct Steering {
    /// The joint's index in the rig. For IK it is the end of the limb.
    pub joint: usize,
    /// How much of the change is made, in 0..=1.
    pub weight: f32,
    /// What is done.
    pub kind: SteeringKind,
}

/// What a [`Steering`] does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SteeringKind {
    /// Blends towards another local transform.
    Replace {
        /// The new local transform.
        to: Trs,
        /// For translation, rotation and scale: 1 if it is replaced, and 0 if it is left alone.
        channels: Vec3,
    },
    /// Adds a difference, as an additive layer does.
    Offset(Trs),
    /// Turns the joint to face a point.
    LookAt {
        /// The point.
        target: Vec3A,
        /// The axis that should point at it, in the joint's space. If zero, nothing turns.
        forward: Vec3A,
        /// The cosine and sine of half the largest angle that the joint may turn by.
        half_limit: Vec2,
    },
    /// Two-bone IK: turns the joint's parent and grandparent to put the joint on a point.
    Reach {
        /// The point.
        target: Vec3A,
        /// A point that the limb bends towards. Without one, it keeps its bend.
        pole: Option<Vec3A>,
    },
}

impl Steering {
    /// The joint nearest to the root that it changes. Whatever it moves is that joint or below it.
    pub(crate) fn top_joint(&self, parents: &[Option<u16>]) -> u16 {
        let parent_of = |joint: u16| parents[usize::from(joint)].unwrap_or(joint);
        let joint = self.joint as u16;
        match self.kind {
            SteeringKind::Reach { .. } => parent_of(parent_of(joint)),
            _ => joint,
        }
    }

    /// The same change, with its points taken from the world to the model's space.
    #[inline]
    pub(crate) fn in_model_space(mut self, world_from_model: &Affine3A) -> Self {
        match &mut self.kind {
            SteeringKind::Replace { .. } | SteeringKind::Offset(_) => {}
            SteeringKind::LookAt { target, .. } => {
                *target = ModelSpace::new(world_from_model).point_from_world(*target);
            }
            SteeringKind::Reach { target, pole } => {
                let model_space = ModelSpace::new(world_from_model);
                *target = model_space.point_from_world(*target);
                *pole = pole.map(|pole| model_space.point_from_world(pole));
            }
        }
        self
    }
}

/// One joint of a *written pose*, which is a set of joints that the game has put in the world.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WrittenJoint {
    /// Its index in the rig.
    pub(crate) joint: usize,
    /// Where in the list its nearest written ancestor is. Ancestors come first.
    pub(crate) base: Option<u16>,
    pub(crate) world_from_joint: Affine3A,
}

/// All that a program does to single joints: its steering, and after that its written pose.
#[derive(Clone, Copy, Debug)]
pub(crate) struct JointChanges<'a> {
    /// In the order in which they apply. Some may have no weight.
    pub(crate) steering: &'a [Steering],
    /// The [top joint](Steering::top_joint) of each of those. A query looks through these, which take
    /// far less of the processor's cache.
    pub(crate) top_joints: &'a [u16],
    /// It is empty if it has no weight.
    pub(crate) written: &'a [WrittenJoint],
    /// In 0..=1.
    pub(crate) written_weight: f32,
    /// Whether the written joints that have no base are only turned.
    pub(crate) is_written_joined: bool,
    /// Where the model was when the program was compiled. Moving the program does not change its pose.
    pub(crate) world_from_model: Affine3A,
}

impl<'a> JointChanges<'a> {
    /// The steering that has weight, with its points in the world.
    #[inline]
    pub(crate) fn active_steering(&self) -> impl Iterator<Item = &'a Steering> + use<'a> {
        self.steering
            .iter()
            .filter(|steering| steering.weight > 0.0)
    }

    /// The same, as a stage takes it.
    #[inline]
    pub(crate) fn steering_in_model_space(&self) -> impl Iterator<Item = Steering> {
        self.active_steering()
            .map(|steering| steering.in_model_space(&self.world_from_model))
    }
}

/// Brings points from the world into a model's space.
///
/// It subtracts the model's position before it turns and scales, which keeps the precision of a
/// target that is near a character who is far from the world's origin. It works in `f64`,
/// where no finite target or scale overflows.
struct ModelSpace {
    origin_in_world: DVec3,
    model_from_world_axes: DMat3,
}

impl ModelSpace {
    fn new(world_from_model: &Affine3A) -> Self {
        Self {
            origin_in_world: world_from_model.translation.as_dvec3(),
            model_from_world_axes: world_from_model.matrix3.as_dmat3().inverse(),
        }
    }

    /// The result is always finite. It is the origin if there is no answer, as at a scale of zero.
    fn point_from_world(&self, point: Vec3A) -> Vec3A {
        let offset = point.as_dvec3() - self.origin_in_world;
        let in_model = self.model_from_world_axes * offset;
        if in_model.is_finite() {
            in_model.clamp_length_max(MAX_TARGET_DISTANCE).as_vec3a()
        } else {
            Vec3A::ZERO
        }
    }
}
