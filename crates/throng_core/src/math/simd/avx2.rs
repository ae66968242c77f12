//! Matrix arithmetic in 256-bit registers, each of which holds two four-lane vectors: its *halves*.
//!
//! Every function must be inlined into [`vectorize`](super::vectorize) to get these instructions.

use std::arch::x86_64::__m256;

use bytemuck::cast;
use glam::{Affine3A, Mat3A, Mat4, Vec3A};
use pulp::x86::V3;

use crate::math::trs::Trs;

// Patterns for `swizzle`, with two bits for the source of each lane, the first lane lowest.
const XXXX: i32 = 0b00_00_00_00;
const YYYY: i32 = 0b01_01_01_01;
const ZZZZ: i32 = 0b10_10_10_10;
const WWWW: i32 = 0b11_11_11_11;
const YZXW: i32 = 0b11_00_10_01;
const ZXYW: i32 = 0b11_01_00_10;

// Masks for `_mm256_blend_ps`, each of which takes one lane of both halves from its second operand.
const Y_LANES: i32 = 0b0010_0010;
const Z_LANES: i32 = 0b0100_0100;
const W_LANES: i32 = 0b1000_1000;

/// A register with these halves.
#[inline(always)]
fn pair(token: V3, low: Vec3A, high: Vec3A) -> __m256 {
    token.avx._mm256_set_m128(cast(high), cast(low))
}

/// Reorders the lanes within each half.
#[inline(always)]
fn swizzle<const PATTERN: i32>(token: V3, halves: __m256) -> __m256 {
    token.avx._mm256_permute_ps::<PATTERN>(halves)
}

/// [`Trs::to_affine`] of two joints, one in each half. The steps and their names are the same.
#[inline(always)]
pub(super) fn to_affines(token: V3, [first, second]: &[Trs; 2]) -> [Affine3A; 2] {
    let V3 { avx, fma, .. } = token;
    let rotation = pair(token, cast(first.rotation), cast(second.rotation));
    let scale = pair(token, first.scale, second.scale);

    let doubled = avx._mm256_add_ps(rotation, rotation);
    let squares = avx._mm256_mul_ps(rotation, doubled);
    let other_squares = avx._mm256_add_ps(
        swizzle::<YZXW>(token, squares),
        swizzle::<ZXYW>(token, squares),
    );
    let diagonal = avx._mm256_sub_ps(avx._mm256_set1_ps(1.0), other_squares);
    let skew = avx._mm256_mul_ps(
        swizzle::<ZXYW>(token, rotation),
        swizzle::<WWWW>(token, doubled),
    );
    let doubled_yzx = swizzle::<YZXW>(token, doubled);
    let left = swizzle::<ZXYW>(token, fma._mm256_fmadd_ps(rotation, doubled_yzx, skew));
    let right = fma._mm256_fmsub_ps(rotation, doubled_yzx, skew);

    let x_axes = scaled_columns::<XXXX>(token, [diagonal, left, right], scale);
    let y_axes = scaled_columns::<YYYY>(token, [right, diagonal, left], scale);
    let z_axes = scaled_columns::<ZZZZ>(token, [left, right, diagonal], scale);
    [
        Affine3A {
            matrix3: Mat3A::from_cols(x_axes[0], y_axes[0], z_axes[0]),
            translation: first.translation,
        },
        Affine3A {
            matrix3: Mat3A::from_cols(x_axes[1], y_axes[1], z_axes[1]),
            translation: second.translation,
        },
    ]
}

/// For each half, the column made of the x lane of `x`, the y lane of `y` and the z lane of `z`,
/// times the lane of `scale` that `AXIS` repeats.
#[inline(always)]
fn scaled_columns<const AXIS: i32>(token: V3, [x, y, z]: [__m256; 3], scale: __m256) -> [Vec3A; 2] {
    let xy = token.avx._mm256_blend_ps::<Y_LANES>(x, y);
    let xyz = token.avx._mm256_blend_ps::<Z_LANES>(xy, z);
    cast(token.avx._mm256_mul_ps(xyz, swizzle::<AXIS>(token, scale)))
}

/// `left * right`.
#[inline(always)]
pub(super) fn multiply(token: V3, left: &Affine3A, right: &Affine3A) -> Affine3A {
    cast(product_columns(token, left, right))
}

/// `left * right`, followed by a move of `offset`, as a 4×4 matrix.
#[inline(always)]
pub(super) fn multiply_to_mat4(
    token: V3,
    left: &Affine3A,
    right: &Affine3A,
    offset: Vec3A,
) -> Mat4 {
    let avx = token.avx;
    let [x_and_y, z_and_translation] = product_columns(token, left, right);
    let z_and_translation = avx._mm256_add_ps(z_and_translation, pair(token, Vec3A::ZERO, offset));

    // The w lanes hold leftovers, and must become the bottom row: 0, 0, 0, 1.
    let one_in_last_lane = avx._mm256_set_ps(1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0);
    cast([
        avx._mm256_blend_ps::<W_LANES>(x_and_y, avx._mm256_setzero_ps()),
        avx._mm256_blend_ps::<W_LANES>(z_and_translation, one_in_last_lane),
    ])
}

/// The columns of `left * right`: the x and y axes, then the z axis and the translation.
#[inline(always)]
fn product_columns(token: V3, left: &Affine3A, right: &Affine3A) -> [__m256; 2] {
    let left_axes = [
        pair(token, left.x_axis, left.x_axis),
        pair(token, left.y_axis, left.y_axis),
        pair(token, left.z_axis, left.z_axis),
    ];
    let x_and_y = pair(token, right.x_axis, right.y_axis);
    let z_and_translation = pair(token, right.z_axis, right.translation);
    let left_translation = pair(token, Vec3A::ZERO, left.translation);
    [
        transform(token, left_axes, x_and_y, token.avx._mm256_setzero_ps()),
        transform(token, left_axes, z_and_translation, left_translation),
    ]
}

/// `axes * vectors + addend`, in each half.
#[inline(always)]
fn transform(token: V3, axes: [__m256; 3], vectors: __m256, addend: __m256) -> __m256 {
    let fma = token.fma;
    let sum = fma._mm256_fmadd_ps(axes[0], swizzle::<XXXX>(token, vectors), addend);
    let sum = fma._mm256_fmadd_ps(axes[1], swizzle::<YYYY>(token, vectors), sum);
    fma._mm256_fmadd_ps(axes[2], swizzle::<ZZZZ>(token, vectors), sum)
}
