//! Reads a baked clip back as curves, so that it can be baked for another rig.

use super::curves::{ClipCurves, JointCurves};
use super::encode::spans_around;
use crate::clip::format::{
    CUBIC_IN_TANGENT, CUBIC_OUT_TANGENT, CUBIC_VALUE, Encoding, Track, TrackKind,
};
use crate::clip::packing::Packable;
use crate::clip::{Clip, TrackKeys};
use crate::curve::{Curve, Interpolation};
use crate::rig::Rig;

/// The curves that play as `clip` does on `rig`. Every joint of the rig has an entry.
pub(super) fn unbake(clip: &Clip, rig: &Rig) -> ClipCurves {
    let mut curves = ClipCurves::new(clip.name());
    curves.duration = clip.duration();
    curves.morphs = clip.morphs.clone();
    for (joint, rest) in rig.rest.iter().enumerate() {
        let [translation, rotation, scale] = clip.tracks(joint);
        let joint_curves = JointCurves {
            translation: unbake_track(clip, translation, rest.translation),
            rotation: unbake_track(clip, rotation, rest.rotation),
            scale: unbake_track(clip, scale, rest.scale),
        };
        curves.joints.insert(joint, joint_curves);
    }
    curves
}

/// The curve of one track, or `None` if the clip does not key it.
fn unbake_track<T: Packable>(clip: &Clip, track: Track, rest: T) -> Option<Curve<T>> {
    let interpolation = match track.kind() {
        TrackKind::Unkeyed => return None,
        TrackKind::Rest => return Some(Curve::constant(rest)),
        TrackKind::Constant => {
            let value = clip.value(track.offset(), Encoding::Full);
            return Some(Curve::constant(value));
        }
        TrackKind::Step => Interpolation::Step,
        TrackKind::Linear => Interpolation::Linear,
        TrackKind::Cubic => Interpolation::Cubic,
    };

    let keys = clip.keys(track);
    let mut values = Vec::new();
    for key in 0..keys.times.len() {
        if interpolation == Interpolation::Cubic {
            values.extend(cubic_key::<T>(clip, &keys, key));
        } else {
            let texel = keys.first_texel + key * keys.stride;
            values.push(clip.value(texel, track.encoding()));
        }
    }
    Some(Curve {
        interpolation,
        times: keys.times.into(),
        values,
    })
}

/// The in-tangent, value and out-tangent of a cubic key. A clip stores tangents per span, and a
/// curve wants them per second.
fn cubic_key<T: Packable>(clip: &Clip, keys: &TrackKeys, key: usize) -> [T; 3] {
    let texel = keys.first_texel + key * keys.stride;
    let read = |part: usize| clip.value::<T>(texel + part, Encoding::Full);
    let reciprocal = |seconds: f32| if seconds > 0.0 { seconds.recip() } else { 0.0 };
    let (seconds_before, seconds_after) = spans_around(keys.times, key);
    [
        read(CUBIC_IN_TANGENT) * reciprocal(seconds_before),
        read(CUBIC_VALUE),
        read(CUBIC_OUT_TANGENT) * reciprocal(seconds_after),
    ]
}
