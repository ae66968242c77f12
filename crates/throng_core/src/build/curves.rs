//! A clip as an importer hands it over: plain curves, by joint and by morph target.

use std::collections::BTreeMap;

use glam::{Quat, Vec3A};

use crate::curve::{Curve, Keyable};
use crate::math::Trs;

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
            translation: sample_or(self.translation.as_ref(), time, rest.translation),
            rotation: sample_or(self.rotation.as_ref(), time, rest.rotation),
            scale: sample_or(self.scale.as_ref(), time, rest.scale),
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

    /// The times at which the translation or the rotation jumps from one value to another.
    pub(super) fn jump_times(&self) -> Vec<f32> {
        let mut times = Vec::new();
        times.extend(self.translation.iter().flat_map(Curve::jump_times));
        times.extend(self.rotation.iter().flat_map(Curve::jump_times));
        times
    }

    /// Whether any channel has a curve.
    pub(super) fn is_keyed(&self) -> bool {
        self.translation.is_some() || self.rotation.is_some() || self.scale.is_some()
    }
}

fn sample_or<T: Keyable>(curve: Option<&Curve<T>>, time: f32, rest: T) -> T {
    curve.map_or(rest, |curve| curve.sample(time))
}

/// A clip as curves, ready for [`Clip::bake`](crate::Clip::bake).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ClipCurves {
    /// Its name, which may be empty.
    pub name: String,
    /// Its minimum length in seconds. A later key extends it.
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

    /// The curves of `joint`, which has none if the clip does not list it.
    pub(super) fn of_joint(&self, joint: usize) -> &JointCurves {
        static UNKEYED: JointCurves = JointCurves {
            translation: None,
            rotation: None,
            scale: None,
        };
        self.joints.get(&joint).unwrap_or(&UNKEYED)
    }
}
