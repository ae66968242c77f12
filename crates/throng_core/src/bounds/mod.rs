//! Boxes that hold an animated mesh. Nearly all are found without evaluating a pose on each frame.
//!
//! A character that plays one [`clip`] gets a box that is measured once, by sampling that clip. One
//! that fades or has layers gets the box of its [`blend`]. A written pose is evaluated, since it
//! can be anywhere. Any other gets a *loose* box: a cube that no rotation of its joints can leave
//! (the rig's `Extent`), grown by how far its clips translate and scale them (their [`Stretch`]).

mod blend;
mod clip;
mod swept;

use glam::{Affine3A, Vec3};

use crate::evaluate::Evaluator;
use crate::math::Bounds;
use crate::program::{Operand, Program};
use crate::rig::{Rig, Stretch, pose_bounds};
pub(crate) use clip::clip_bounds;
pub use swept::SweptShapes;

/// The factor by which a loose box allows for rounding.
const LOOSE_MARGIN: f32 = 1.001;
/// The radius that stands for "anywhere". Its square still fits in an `f32`.
const MAX_RADIUS: f32 = 1e15;

/// A box and a sphere with the same centre, each of which holds a pose.
#[derive(Clone, Copy, Debug)]
pub struct Enclosure {
    /// The box.
    pub bounds: Bounds,
    /// The radius of the sphere, in model units.
    pub radius: f32,
}

impl Program<'_> {
    /// A box in the program's world that holds every joint and vertex of the pose.
    ///
    /// `morph_peak` is the largest magnitude among the morph weights. `socket_radius` is how far
    /// anything else that must fit reaches from a joint, in model units. The box stays the same
    /// for as long as the same clips play, unless the program has a written pose.
    pub fn bounds(&self, morph_peak: f32, socket_radius: f32) -> Bounds {
        self.enclosure(morph_peak, socket_radius).bounds
    }

    /// [`Self::bounds`], with a sphere.
    #[inline]
    pub(crate) fn enclosure(&self, morph_peak: f32, socket_radius: f32) -> Enclosure {
        let in_model = self.enclosure_in_model(morph_peak, socket_radius);
        Enclosure {
            bounds: in_model.bounds.transformed(self.world_from_model),
            ..in_model
        }
    }

    /// [`Self::enclosure`] in the model's own space.
    #[inline]
    pub(crate) fn enclosure_in_model(&self, morph_peak: f32, socket_radius: f32) -> Enclosure {
        let rig = self.model.rig();
        let stretch = self.stretch();
        if self.has_written_pose() {
            // The rig's boxes cover morph weights up to 1.
            let morph_reach = rig.extent.morph_radius * (morph_peak - 1.0).max(0.0);
            let margin = (socket_radius + morph_reach) * stretch.growth;
            return Enclosure::around(self.evaluated_bounds(), margin);
        }

        let loose = || Enclosure::sphere(loose_radius(rig, stretch, morph_peak, socket_radius));
        // The measured boxes cover morph weights up to 1.
        if morph_peak > 1.0 {
            return loose();
        }
        let socket_reach = socket_radius * stretch.growth;
        let is_steered = self.changes.is_some();
        let with_sockets = |bounds| Enclosure::around(bounds, socket_reach);
        match &self.ops[..] {
            [] if !is_steered => with_sockets(rig.rest_bounds()),
            [op] if !is_steered && let Operand::Clip(sample) = op.operand => {
                clip_bounds(self.model, sample.clip as usize).map_or_else(loose, with_sockets)
            }
            _ => match self.blend_bounds().map(with_sockets) {
                Some(of_blend) if of_blend.radius < loose().radius => of_blend,
                _ => loose(),
            },
        }
    }

    /// The box of this very pose, in model space.
    fn evaluated_bounds(&self) -> Bounds {
        let model_from_joint: Vec<Affine3A> = Evaluator::with_shared(|evaluator| {
            let pose = evaluator.evaluate(&self.in_model_space());
            pose.world_from_joints().collect()
        });
        let bounds = pose_bounds(self.model.rig().binds(), &model_from_joint);
        let half_size = 0.5 * LOOSE_MARGIN * bounds.size();
        if bounds.radius() < MAX_RADIUS {
            Bounds::around(bounds.centre(), half_size)
        } else {
            Enclosure::sphere(MAX_RADIUS).bounds
        }
    }
}

impl Enclosure {
    /// A box with a margin on every side.
    #[inline]
    fn around(bounds: Bounds, margin: f32) -> Self {
        let half_size = bounds.size() * 0.5;
        Self {
            bounds: Bounds::around(bounds.centre(), half_size + margin),
            radius: half_size.length() + margin,
        }
    }

    /// A sphere about the model's origin.
    #[inline]
    fn sphere(radius: f32) -> Self {
        Self {
            bounds: Bounds::around(Vec3::ZERO, Vec3::splat(radius)),
            radius,
        }
    }
}

/// The radius of a sphere about the model's origin that holds any pose with this stretch.
#[inline]
pub(crate) fn loose_radius(
    rig: &Rig,
    stretch: Stretch,
    morph_peak: f32,
    socket_radius: f32,
) -> f32 {
    // Rounding up keeps the box the same while the weights change a little.
    let extra_morph_weight = (morph_peak - 1.0).max(0.0).ceil();
    let morph_radius = rig.extent.morph_radius * extra_morph_weight;
    let unscaled_radius = rig.extent.radius + morph_radius + socket_radius + stretch.travel;
    let radius = unscaled_radius * stretch.growth * LOOSE_MARGIN;
    radius.min(MAX_RADIUS)
}
