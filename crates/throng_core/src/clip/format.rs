//! The baked form of a clip, which both back ends read. `sample.wgsl` mirrors this file.
//!
//! Keys are 8-byte texels. A *packed* value is one texel, and a *full* value is four `f32` in two.
//! A cubic key is three full values: in-tangent, value and out-tangent, with each tangent already
//! multiplied by the length of its span.
//!
//! The tracks that share the clip's commonest list of times are stored as one row of texels for
//! each time, so the threads of a character read neighbouring memory. Any other track has a record
//! in the clip's table (first texel, key count, offset of its times) and contiguous keys.

use glam::{IVec4, Quat, Vec3A, Vec4, Vec4Swizzles};

use crate::curve::{Keyable, sealed::Sealed};

/// Eight bytes of key data: one texel of the GPU's key texture.
pub type Texel = [u32; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The clip does not key the channel.
    Unkeyed,
    /// The clip keys the channel with its rest value.
    Rest,
    Constant,
    Step,
    Linear,
    Cubic,
}

/// The header of one channel of one joint: kind in bits 0..3, two flags, and a 27-bit offset.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Track(pub(crate) u32);

impl Track {
    const PACKED: u32 = 1 << 3;
    const OWN_TIMES: u32 = 1 << 4;
    const OFFSET_SHIFT: u32 = 5;
    pub(crate) const MAX_OFFSET: usize = (u32::MAX >> Self::OFFSET_SHIFT) as usize;

    pub(crate) fn new(kind: Kind, packed: bool, own_times: bool, offset: usize) -> Self {
        let flags = (u32::from(packed) * Self::PACKED) | (u32::from(own_times) * Self::OWN_TIMES);
        Self(kind as u32 | flags | (offset as u32) << Self::OFFSET_SHIFT)
    }

    #[inline(always)]
    pub(crate) fn kind(self) -> Kind {
        match self.0 & 7 {
            0 => Kind::Unkeyed,
            1 => Kind::Rest,
            2 => Kind::Constant,
            3 => Kind::Step,
            4 => Kind::Linear,
            _ => Kind::Cubic,
        }
    }

    #[inline(always)]
    pub(crate) fn is_packed(self) -> bool {
        self.0 & Self::PACKED != 0
    }

    #[inline(always)]
    pub(crate) fn has_own_times(self) -> bool {
        self.0 & Self::OWN_TIMES != 0
    }

    /// The track's first texel, or the word of its record if it has its own times.
    #[inline(always)]
    pub(crate) fn offset(self) -> usize {
        (self.0 >> Self::OFFSET_SHIFT) as usize
    }

    #[inline(always)]
    pub(crate) fn texels_per_key(self) -> usize {
        match (self.kind(), self.is_packed()) {
            (Kind::Cubic, _) => 6,
            (_, true) => 1,
            (_, false) => 2,
        }
    }
}

/// A value with a one-texel form.
pub(crate) trait Packable: Keyable {
    fn pack(self) -> Texel;
    fn unpack(texel: Texel) -> Self;
    /// An upper bound on the distance, or for rotations the angle, between two values.
    fn distance(self, other: Self) -> f32 {
        self.gap(other)
    }

    /// Whether both ways round to `other` are so alike that packing could swap them.
    fn is_half_turn_from(self, _other: Self) -> bool {
        false
    }

    fn full(self) -> [Texel; 2] {
        bytemuck::cast(self.widen().to_array())
    }

    #[inline(always)]
    fn from_full(texels: [Texel; 2]) -> Self {
        Self::narrow(Vec4::from_array(bytemuck::cast(texels)))
    }
}

/// Three signed integers of `BITS` bits and a tag. The first two fill the top of each word, and
/// the third is split across what is left above the tag.
fn join<const BITS: u32>([a, b, c]: [i32; 3], tag: u32) -> Texel {
    let spare = 32 - BITS;
    let c = (c as u32) << spare;
    [
        (a as u32) << spare | c >> BITS,
        (b as u32) << spare | (c << spare) >> BITS | tag,
    ]
}

#[inline(always)]
fn split<const BITS: u32>([low, high]: Texel) -> Vec4 {
    let spare = 32 - BITS;
    let third = low << BITS | (high << BITS) >> spare;
    (IVec4::new(low as i32, high as i32, third as i32, 0) >> spare).as_vec4()
}

/// What one unit of a packed rotation is worth: its three smaller components lie within ±√½.
const ROTATION_UNIT: f32 = std::f32::consts::FRAC_1_SQRT_2 / 524_287.0;

/// The three smallest components at 20 bits each, and which one was left out.
impl Packable for Quat {
    fn pack(self) -> Texel {
        let largest = Vec4::from(self).abs().max_position();
        let all = self.to_array();
        let kept = [1, 2, 3].map(|after| all[(largest + after) % 4] * all[largest].signum());
        let units =
            kept.map(|value| ((value / ROTATION_UNIT).round() as i32).clamp(-524_287, 524_287));
        join::<20>(units, largest as u32)
    }

    #[inline(always)]
    fn unpack(texel: Texel) -> Self {
        let kept = split::<20>(texel) * ROTATION_UNIT;
        let all = kept.with_w((1.0 - kept.length_squared()).sqrt());
        Self::from_vec4(match texel[1] & 3 {
            0 => all.wxyz(),
            1 => all.zwxy(),
            2 => all.yzwx(),
            _ => all,
        })
    }

    fn distance(self, other: Self) -> f32 {
        // The angle is twice the chord for the small ones that matter, and at most π/√2 chords.
        2.23 * self.gap(other)
    }

    fn is_half_turn_from(self, other: Self) -> bool {
        self.dot(other).abs() < 1e-4
    }
}

/// `Quat::unpack` with no branch, for one lane of a batch.
#[inline(always)]
pub(crate) fn unpack_lane(low: u32, high: u32) -> [f32; 4] {
    let value = |bits: u32| (bits as i32 >> 12) as f32 * ROTATION_UNIT;
    let (a, b, c) = (
        value(low),
        value(high),
        value(low << 20 | (high << 20) >> 12),
    );
    let largest = (1.0 - (a * a + c * c + b * b)).sqrt();
    // The components are turned round by one place, by two, by both or by neither.
    let (by_one, by_two) = (
        (high & 1).wrapping_sub(1),
        ((high.wrapping_add(1) >> 1) & 1).wrapping_neg(),
    );
    let pick = |mask: u32, set: f32, clear: f32| {
        f32::from_bits(set.to_bits() & mask | clear.to_bits() & !mask)
    };
    let [x, y, z, w] = [
        pick(by_one, largest, a),
        pick(by_one, a, b),
        pick(by_one, b, c),
        pick(by_one, c, largest),
    ];
    [
        pick(by_two, z, x),
        pick(by_two, w, y),
        pick(by_two, x, z),
        pick(by_two, y, w),
    ]
}

/// The biased `f32` exponent of the smallest unit of a packed vector.
const LEAST_EXPONENT: u32 = 47;

/// Three 19-bit integers and a shared 7-bit exponent.
impl Packable for Vec3A {
    fn pack(self) -> Texel {
        let least_unit = self.abs().max_element() / 262_143.0;
        let exponent =
            ((least_unit.to_bits() >> 23) + 1).clamp(LEAST_EXPONENT, LEAST_EXPONENT + 127);
        let units = (self / f32::from_bits(exponent << 23)).round().as_ivec3();
        join::<19>(units.to_array(), exponent - LEAST_EXPONENT)
    }

    #[inline(always)]
    fn unpack(texel: Texel) -> Self {
        Self::from_vec4(
            split::<19>(texel) * f32::from_bits(((texel[1] & 127) + LEAST_EXPONENT) << 23),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packed_values_keep_their_precision() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let raw = Vec4::from_array([(); 4].map(|()| random.f32() * 2.0 - 1.0));
            let rotation = Quat::from_vec4(raw.normalize());
            assert!(
                Quat::unpack(rotation.pack()).distance(rotation) < 6e-6,
                "{rotation}"
            );
            let vector = Vec3A::from_vec4(raw) * 10f32.powi(random.i32(-9..9));
            let error = Vec3A::unpack(vector.pack()).distance(vector);
            assert!(error <= 7e-6 * vector.abs().max_element(), "{vector}");
        }
        assert_eq!(Vec3A::unpack(Vec3A::ZERO.pack()), Vec3A::ZERO);
        assert_eq!(Vec3A::unpack(Vec3A::ONE.pack()), Vec3A::ONE);
    }
}
