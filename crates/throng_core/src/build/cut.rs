//! Makes a clip of a part of a longer one.

use std::ops::Range;

use super::curves::{ClipCurves, JointCurves};
use crate::curve::{Curve, Interpolation, Keyable, VALUES_PER_CUBIC_KEY};

/// The curves of these seconds, which start at time 0. The range must not be empty.
pub(super) fn cut(curves: &ClipCurves, seconds: &Range<f32>) -> ClipCurves {
    let mut part = ClipCurves::new(&curves.name);
    part.duration = seconds.end - seconds.start;
    for (&joint, of_joint) in &curves.joints {
        let joint_curves = JointCurves {
            translation: of_joint
                .translation
                .as_ref()
                .map(|curve| cut_curve(curve, seconds)),
            rotation: of_joint
                .rotation
                .as_ref()
                .map(|curve| cut_curve(curve, seconds)),
            scale: of_joint
                .scale
                .as_ref()
                .map(|curve| cut_curve(curve, seconds)),
        };
        part.joints.insert(joint, joint_curves);
    }
    for (&morph, curve) in &curves.morphs {
        part.morphs.insert(morph, cut_curve(curve, seconds));
    }
    part
}

/// Keeps the keys inside the range, and adds one at each end.
fn cut_curve<T: Keyable>(curve: &Curve<T>, seconds: &Range<f32>) -> Curve<T> {
    if curve.times.len() == 1 {
        return Curve::constant(curve.sample(0.0));
    }
    let mut times = vec![0.0];
    let mut values = key_at(curve, seconds.start);
    let keys = curve.values.chunks(values.len());
    for (&time, key) in curve.times.iter().zip(keys) {
        if seconds.start < time && time < seconds.end {
            times.push(time - seconds.start);
            values.extend_from_slice(key);
        }
    }
    // A long clip often jumps to its next action right at the cut. That jump belongs to the next
    // part, so the last key has the value from just before it.
    times.push(seconds.end - seconds.start);
    values.extend(key_at(curve, seconds.end.next_down()));

    let mut part = Curve {
        interpolation: curve.interpolation,
        times: times.into(),
        values,
    };
    hold_outside_keys(&mut part, curve, seconds);
    part
}

/// The values of a new key at a time, which leaves the curve's shape as it is.
fn key_at<T: Keyable>(curve: &Curve<T>, time: f32) -> Vec<T> {
    match curve.interpolation {
        Interpolation::Step | Interpolation::Linear => vec![curve.sample(time)],
        Interpolation::Cubic => {
            let (value, slope) = curve.cubic_value_and_slope(time);
            vec![slope, value, slope]
        }
    }
}

/// A curve is level before its first key and after its last, whatever their outer tangents are.
fn hold_outside_keys<T: Keyable>(part: &mut Curve<T>, whole: &Curve<T>, seconds: &Range<f32>) {
    if part.interpolation != Interpolation::Cubic {
        return;
    }
    let (keys, _) = part.values.as_chunks_mut::<VALUES_PER_CUBIC_KEY>();
    if seconds.start < whole.times[0] {
        let [in_tangent, ..] = &mut keys[1];
        *in_tangent = *in_tangent * 0.0;
    }
    if seconds.end > whole.times[whole.times.len() - 1] {
        let [.., out_tangent] = &mut keys[keys.len() - 2];
        *out_tangent = *out_tangent * 0.0;
    }
}
