//! How one translation, rotation or scale is stored in texels. The shader's `layout/track.wgsl`
//! mirrors this file.
//!
//! A *full* value is its four `f32`, in two texels. A *packed* value fits in one texel, as three
//! signed integers of `BITS` bits each and a small tag:
//!
//! | Word | Top `BITS` bits | The rest, from the top down |
//! | --- | --- | --- |
//! | 0 | first integer | the high bits of the third integer |
//! | 1 | second integer | the low bits of the third integer, then the tag |
//!
//! A rotation stores its three smallest components at 20 bits, and the tag says which component was
//! left out. A vector stores its components at 19 bits, and the tag is an exponent that they share.

use glam::{IVec4, Quat, Vec3A, Vec4, Vec4Swizzles};

use super::format::Texel;
use crate::curve::{Keyable, sealed::Sealed};

/// A value that a track can store: a translation, a rotation or a scale.
pub(crate) trait Packable: Keyable {
    fn pack(self) -> Texel;

    fn unpack(texel: Texel) -> Self;

    /// An upper bound on the distance between two vectors, or on the angle between two rotations.
    fn error_from(self, other: Self) -> f32 {
        self.distance_to(other)
    }

    /// Whether both arcs to `other` are so nearly as long that packing could change which one is
    /// the shorter.
    fn is_half_turn_from(self, _other: Self) -> bool {
        false
    }

    fn to_full(self) -> [Texel; 2] {
        bytemuck::cast(self.to_vec4().to_array())
    }

    #[inline(always)]
    fn from_full(texels: [Texel; 2]) -> Self {
        Self::from_vec4(Vec4::from_array(bytemuck::cast(texels)))
    }
}

/// Puts three integers of `BITS` bits and a tag in a texel.
fn join<const BITS: u32>([first, second, third]: [i32; 3], tag: u32) -> Texel {
    let spare_bits = u32::BITS - BITS;
    let [first, second, third] = [first, second, third].map(|value| (value as u32) << spare_bits);
    let third_high = third >> BITS;
    let third_low = (third << spare_bits) >> BITS;
    [first | third_high, second | third_low | tag]
}

/// Three words, each with one of a texel's integers in its top `BITS` bits.
#[inline(always)]
fn top_aligned<const BITS: u32>([low, high]: Texel) -> [i32; 3] {
    let spare_bits = u32::BITS - BITS;
    let third = low << BITS | (high << BITS) >> spare_bits;
    [low as i32, high as i32, third as i32]
}

/// The three integers of a texel, in `x`, `y` and `z`.
#[inline(always)]
fn split<const BITS: u32>(texel: Texel) -> Vec4 {
    let [first, second, third] = top_aligned::<BITS>(texel);
    let integers = IVec4::new(first, second, third, 0) >> (u32::BITS - BITS);
    integers.as_vec4()
}

const ROTATION_BITS: u32 = 20;
const MAX_ROTATION_UNITS: i32 = (1 << (ROTATION_BITS - 1)) - 1;
/// The value of one unit. The three smallest components of a unit quaternion lie within ±√½.
const ROTATION_UNIT: f32 = std::f32::consts::FRAC_1_SQRT_2 / MAX_ROTATION_UNITS as f32;
/// The bits of a rotation's tag, which is the index of the component that was left out.
const LARGEST_INDEX_MASK: u32 = 0b11;

/// An upper bound on the angle between two rotations, for each unit of distance between their
/// quaternions. The ratio is 2 for small angles, and reaches π/√2 at a half turn.
pub(crate) const MAX_ANGLE_PER_CHORD: f32 = 2.23;

impl Packable for Quat {
    fn pack(self) -> Texel {
        let components = self.to_array();
        let largest = Vec4::from(self).abs().max_position();
        // `q` and `-q` are one rotation, so the one whose largest component is positive is stored.
        let sign = components[largest].signum();
        let units = [1, 2, 3].map(|places_after| {
            let component = components[(largest + places_after) % 4] * sign;
            let units = (component / ROTATION_UNIT).round() as i32;
            units.clamp(-MAX_ROTATION_UNITS, MAX_ROTATION_UNITS)
        });
        join::<ROTATION_BITS>(units, largest as u32)
    }

    #[inline(always)]
    fn unpack(texel: Texel) -> Self {
        let stored = split::<ROTATION_BITS>(texel) * ROTATION_UNIT;
        let largest = (1.0 - stored.length_squared()).sqrt();
        let largest_last = stored.with_w(largest);
        Self::from_vec4(match texel[1] & LARGEST_INDEX_MASK {
            0 => largest_last.wxyz(),
            1 => largest_last.zwxy(),
            2 => largest_last.yzwx(),
            _ => largest_last,
        })
    }

    fn error_from(self, other: Self) -> f32 {
        MAX_ANGLE_PER_CHORD * self.distance_to(other)
    }

    fn is_half_turn_from(self, other: Self) -> bool {
        /// The dot product is zero at a half turn, and packing moves it by far less than this.
        const MARGIN: f32 = 1e-4;
        self.dot(other).abs() < MARGIN
    }
}

/// `Quat::unpack` without a branch, so that the compiler can vectorise a loop over rotations.
#[inline(always)]
pub(crate) fn unpack_rotation_lane(texel: Texel) -> [f32; 4] {
    let decode = |word: i32| (word >> (u32::BITS - ROTATION_BITS)) as f32 * ROTATION_UNIT;
    let words = top_aligned::<ROTATION_BITS>(texel);
    let first = decode(words[0]);
    let second = decode(words[1]);
    let third = decode(words[2]);
    let largest = (1.0 - (first * first + third * third + second * second)).sqrt();

    // The largest component gets from the last place to its own by a rotation of all four: by one
    // place for index 0, by two for index 1, by both for index 2, and by neither for index 3.
    // Each mask is all ones if its rotation applies, and zero if not.
    let tag = texel[1];
    let by_one_mask = (tag & 1).wrapping_sub(1);
    let by_two_mask = ((tag.wrapping_add(1) >> 1) & 1).wrapping_neg();
    let x = select(by_one_mask, largest, first);
    let y = select(by_one_mask, first, second);
    let z = select(by_one_mask, second, third);
    let w = select(by_one_mask, third, largest);
    [
        select(by_two_mask, z, x),
        select(by_two_mask, w, y),
        select(by_two_mask, x, z),
        select(by_two_mask, y, w),
    ]
}

#[inline(always)]
fn select(mask: u32, if_set: f32, if_clear: f32) -> f32 {
    f32::from_bits(if_set.to_bits() & mask | if_clear.to_bits() & !mask)
}

const VECTOR_BITS: u32 = 19;
const MAX_VECTOR_UNITS: i32 = (1 << (VECTOR_BITS - 1)) - 1;
/// The bits of a vector's tag, which is its unit's exponent less [`MIN_EXPONENT`].
const EXPONENT_MASK: u32 = 0x7f;
/// The biased `f32` exponent of the smallest unit that a packed vector can have.
const MIN_EXPONENT: u32 = 47;
/// The position of the exponent in the bits of an `f32`.
const F32_EXPONENT_SHIFT: u32 = 23;

#[inline(always)]
fn power_of_two(biased_exponent: u32) -> f32 {
    f32::from_bits(biased_exponent << F32_EXPONENT_SHIFT)
}

impl Packable for Vec3A {
    fn pack(self) -> Texel {
        // The unit is the first power of two above the smallest unit in which all components fit.
        let smallest_unit = self.abs().max_element() / MAX_VECTOR_UNITS as f32;
        let next_exponent = (smallest_unit.to_bits() >> F32_EXPONENT_SHIFT) + 1;
        let exponent = next_exponent.clamp(MIN_EXPONENT, MIN_EXPONENT + EXPONENT_MASK);
        let units = (self / power_of_two(exponent)).round().as_ivec3();
        join::<VECTOR_BITS>(units.to_array(), exponent - MIN_EXPONENT)
    }

    #[inline(always)]
    fn unpack(texel: Texel) -> Self {
        let unit = power_of_two((texel[1] & EXPONENT_MASK) + MIN_EXPONENT);
        Self::from_vec4(split::<VECTOR_BITS>(texel) * unit)
    }
}

#[cfg(test)]
mod tests {
    use proptest::array::{uniform3, uniform4};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn rotations() -> impl Strategy<Value = Quat> {
        uniform4(-1.0f32..1.0).prop_filter_map("a rotation needs a direction", |components| {
            Vec4::from(components).try_normalize().map(Quat::from_vec4)
        })
    }

    fn vectors() -> impl Strategy<Value = Vec3A> {
        (uniform3(-1.0f32..1.0), -9..9)
            .prop_map(|(components, power)| Vec3A::from(components) * 10f32.powi(power))
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn packed_rotations_keep_their_precision(rotation in rotations()) {
            let texel = rotation.pack();
            prop_assert!(Quat::unpack(texel).error_from(rotation) < 6e-6);
            let from_lane = Quat::from_array(unpack_rotation_lane(texel));
            prop_assert!(from_lane.error_from(rotation) < 6e-6);
        }

        #[test]
        fn packed_vectors_keep_their_precision(vector in vectors()) {
            let error = Vec3A::unpack(vector.pack()).distance(vector);
            prop_assert!(error <= 7e-6 * vector.abs().max_element());
        }
    }

    #[test]
    fn zero_and_one_are_packed_exactly() {
        assert_eq!(Vec3A::unpack(Vec3A::ZERO.pack()), Vec3A::ZERO);
        assert_eq!(Vec3A::unpack(Vec3A::ONE.pack()), Vec3A::ONE);
    }
}
