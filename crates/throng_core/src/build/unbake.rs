//! Reads a baked clip back as curves, so that it can be baked for another rig.

use super::curves::{ClipCurves, JointCurves};
use crate::clip::Clip;
use crate::clip::format::{Kind, Packable, Track};
use crate::curve::{Curve, Interpolation};
use crate::rig::Rig;

impl Clip {
    pub(crate) fn unbake(&self, rig: &Rig) -> ClipCurves {
        let joints = rig.rest.iter().enumerate().map(|(joint, rest)| {
            let [translation, rotation, scale] = self.tracks(joint);
            let curves = JointCurves {
                translation: self.curve(translation, rest.translation),
                rotation: self.curve(rotation, rest.rotation),
                scale: self.curve(scale, rest.scale),
            };
            (joint, curves)
        });
        ClipCurves {
            name: self.name.clone(),
            duration: self.duration,
            joints: joints.collect(),
            morphs: self.morphs.clone(),
        }
    }

    fn curve<T: Packable>(&self, track: Track, rest: T) -> Option<Curve<T>> {
        let interpolation = match track.kind() {
            Kind::Unkeyed => return None,
            Kind::Rest => return Some(Curve::constant(rest)),
            Kind::Constant => return Some(Curve::constant(self.value(track.offset(), false))),
            Kind::Step => Interpolation::Step,
            Kind::Linear => Interpolation::Linear,
            Kind::Cubic => Interpolation::Cubic,
        };
        let (times, first, stride) = self.keys(track);
        let mut values = Vec::new();
        for key in 0..times.len() {
            let value = |texel| self.value::<T>(first + key * stride + texel, track.is_packed());
            if interpolation == Interpolation::Cubic {
                let per_second = |from: usize, to: usize| {
                    let seconds = times[to.min(times.len() - 1)] - times[from];
                    if seconds > 0.0 { seconds.recip() } else { 0.0 }
                };
                values.extend([
                    value(0) * per_second(key.saturating_sub(1), key),
                    value(2),
                    value(4) * per_second(key, key + 1),
                ]);
            } else {
                values.push(value(0));
            }
        }
        Some(Curve {
            interpolation,
            times: times.into(),
            values,
        })
    }
}
