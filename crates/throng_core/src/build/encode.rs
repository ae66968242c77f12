//! Picks the cheapest way to store each track that stays within the clip's error budget.
//!
//! From the cheapest, a track is stored as its rest value, as one constant, as packed keys or as
//! full keys. A curve's own keys are kept, and nothing is resampled.

use super::budget::Budget;
use super::curves::ClipCurves;
use crate::clip::format::{Channel, Encoding, Texel, TrackKind};
use crate::clip::packing::{MAX_ANGLE_PER_CHORD, Packable};
use crate::curve::{Curve, Interpolation, VALUES_PER_CUBIC_KEY};
use crate::rig::Rig;

/// A track whose keys are encoded, but have no place in the clip yet.
pub(super) struct EncodedTrack<'a> {
    pub(super) kind: TrackKind,
    pub(super) encoding: Encoding,
    /// The time of each key, or `None` if the track does not move.
    pub(super) times: Option<&'a [f32]>,
    /// The keys, one after another.
    pub(super) texels: Vec<Texel>,
}

/// The translation, rotation and scale tracks of one joint.
pub(super) type EncodedJoint<'a> = [EncodedTrack<'a>; 3];

impl<'a> EncodedTrack<'a> {
    fn still(kind: TrackKind, texels: &[Texel]) -> Self {
        Self {
            kind,
            encoding: Encoding::Full,
            times: None,
            texels: texels.to_vec(),
        }
    }

    fn moving<T: Packable>(curve: &'a Curve<T>, encoding: Encoding, texels: Vec<Texel>) -> Self {
        let kind = match curve.interpolation {
            Interpolation::Step => TrackKind::Step,
            Interpolation::Linear => TrackKind::Linear,
            Interpolation::Cubic => TrackKind::Cubic,
        };
        Self {
            kind,
            encoding,
            times: Some(curve.times()),
            texels,
        }
    }
}

/// Encodes the tracks of every joint of `rig`, in the rig's order.
pub(super) fn encode_joints<'a>(
    rig: &Rig,
    curves: &'a ClipCurves,
    error_bound: f32,
) -> Vec<EncodedJoint<'a>> {
    let mut budget = Budget::new(rig, curves, error_bound);
    let mut encoded = Vec::with_capacity(rig.joints().len());
    for (index, joint) in rig.joints().iter().enumerate() {
        budget.start_joint(index, joint.parent);
        let mut encoder = JointEncoder {
            budget: &mut budget,
            joint: index,
        };
        let curves = curves.of_joint(index);
        let rest = joint.rest;
        encoded.push([
            encoder.encode(Channel::Translation, &curves.translation, rest.translation),
            encoder.encode(Channel::Rotation, &curves.rotation, rest.rotation),
            encoder.encode(Channel::Scale, &curves.scale, rest.scale),
        ]);
    }
    encoded
}

/// Encodes the tracks of one joint, and charges their errors to it.
struct JointEncoder<'a> {
    budget: &'a mut Budget,
    joint: usize,
}

impl JointEncoder<'_> {
    fn encode<'a, T: Packable>(
        &mut self,
        channel: Channel,
        curve: &'a Option<Curve<T>>,
        rest: T,
    ) -> EncodedTrack<'a> {
        let Some(curve) = curve else {
            return EncodedTrack::still(TrackKind::Unkeyed, &[]);
        };
        if self.try_spend(channel, error_as_constant(curve, rest)) {
            return EncodedTrack::still(TrackKind::Rest, &[]);
        }

        let first_value = curve.sample(f32::MIN);
        let has_one_key = curve.times.len() == 1;
        if has_one_key || self.try_spend(channel, error_as_constant(curve, first_value)) {
            return EncodedTrack::still(TrackKind::Constant, &first_value.to_full());
        }

        if curve.interpolation == Interpolation::Cubic {
            return EncodedTrack::moving(curve, Encoding::Full, cubic_texels(curve));
        }
        if !has_half_turn(curve) {
            let packed: Vec<Texel> = curve.values.iter().map(|value| value.pack()).collect();
            if self.try_spend(channel, packing_error(&curve.values, &packed)) {
                return EncodedTrack::moving(curve, Encoding::Packed, packed);
            }
        }
        let full = curve.values.iter().flat_map(|value| value.to_full());
        EncodedTrack::moving(curve, Encoding::Full, full.collect())
    }

    fn try_spend(&mut self, channel: Channel, error: f32) -> bool {
        self.budget.try_spend(self.joint, channel, error)
    }
}

/// An upper bound on the error of replacing the whole curve with `constant`.
fn error_as_constant<T: Packable>(curve: &Curve<T>, constant: T) -> f32 {
    let error_of = |value: T| match curve.interpolation {
        // `q` and `-q` are one rotation, but a cubic curve swings a full turn between them. So here
        // the components are compared as they are.
        Interpolation::Cubic => MAX_ANGLE_PER_CHORD * value.to_vec4().distance(constant.to_vec4()),
        Interpolation::Step | Interpolation::Linear => value.error_from(constant),
    };
    curve.hull().map(error_of).fold(0.0, f32::max)
}

/// Whether two neighbouring keys are a half turn apart, where packing could reverse the turn.
fn has_half_turn<T: Packable>(curve: &Curve<T>) -> bool {
    let mut spans = curve.values.windows(2);
    spans.any(|span| span[0].is_half_turn_from(span[1]))
}

/// The largest error among `packed`, which are the packed forms of `values`.
fn packing_error<T: Packable>(values: &[T], packed: &[Texel]) -> f32 {
    let mut max_error = 0.0f32;
    for (&value, &texel) in values.iter().zip(packed) {
        max_error = max_error.max(T::unpack(texel).error_from(value));
    }
    max_error
}

/// The keys of a cubic curve, with each tangent multiplied by the length of its span.
fn cubic_texels<T: Packable>(curve: &Curve<T>) -> Vec<Texel> {
    let (keys, _) = curve.values.as_chunks::<VALUES_PER_CUBIC_KEY>();
    let mut texels = Vec::new();
    for (key, &[in_tangent, value, out_tangent]) in keys.iter().enumerate() {
        let (seconds_before, seconds_after) = spans_around(curve.times(), key);
        texels.extend((in_tangent * seconds_before).to_full());
        texels.extend(value.to_full());
        texels.extend((out_tangent * seconds_after).to_full());
    }
    texels
}

/// The lengths in seconds of the spans before and after `key`. Past either end the length is zero.
pub(super) fn spans_around(times: &[f32], key: usize) -> (f32, f32) {
    let previous = key.saturating_sub(1);
    let next = (key + 1).min(times.len() - 1);
    (times[key] - times[previous], times[next] - times[key])
}
