//! A clip as a file stores it.

use std::collections::BTreeMap;

use glam::{Quat, Vec3A};

use crate::curve::Curve;
use crate::math::Trs;

/// The default error bound for baking: this fraction of the rig's size, in model space.
pub const DEFAULT_ERROR_BOUND: f32 = 1e-4;

/// The curves of one joint. A channel without one is at rest.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct JointCurves {
    /// Translation keys.
    pub translation: Option<Curve<Vec3A>>,
    /// Rotation keys.
    pub rotation: Option<Curve<Quat>>,
    /// Scale keys.
    pub scale: Option<Curve<Vec3A>>,
}

impl JointCurves {
    /// The joint's transform at `time`, straight from the keys.
    pub fn sample(&self, time: f32, rest: &Trs) -> Trs {
        Trs {
            translation: self
                .translation
                .as_ref()
                .map_or(rest.translation, |curve| curve.sample(time)),
            rotation: self
                .rotation
                .as_ref()
                .map_or(rest.rotation, |curve| curve.sample(time)),
            scale: self
                .scale
                .as_ref()
                .map_or(rest.scale, |curve| curve.sample(time)),
        }
    }

    /// The times of the keys of each keyed channel, one channel after another.
    #[doc(hidden)]
    pub fn key_times(&self) -> impl Iterator<Item = f32> {
        let channels = [
            self.translation.as_ref().map(Curve::times),
            self.rotation.as_ref().map(Curve::times),
            self.scale.as_ref().map(Curve::times),
        ];
        channels.into_iter().flatten().flatten().copied()
    }
}

/// A clip as curves, ready for [`Clip::bake`](crate::Clip::bake).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ClipCurves {
    /// Its name, which may be empty.
    pub name: String,
    /// Its least length in seconds. The last key extends it.
    pub duration: f32,
    /// Curves by the index of their joint.
    pub joints: BTreeMap<usize, JointCurves>,
    /// Weight curves by the index of their morph target.
    pub morphs: BTreeMap<usize, Curve<f32>>,
}

impl ClipCurves {
    /// A clip with no curves yet.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }
}
