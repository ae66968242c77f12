//! Chooses vector instructions at run time.

use glam::{Affine3A, Mat4, Vec3A};

use super::trs::Trs;

/// A matrix in one cache line, so that no wide load or store of it is split.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(crate) struct Aligned(pub(crate) Affine3A);

/// What the processor is known to have. It is a constant wherever it has been inlined.
#[derive(Clone, Copy)]
pub(crate) struct Instructions {
    has_avx2_and_fma: bool,
}

/// Runs `work` with the widest vector instructions that this processor has. Only code that is
/// inlined into `work` gains from them.
#[inline(always)]
pub(crate) fn with_widest<R>(work: impl FnOnce(Instructions) -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if std::is_x86_feature_detected!("avx2") && std::is_x86_feature_detected!("fma") {
        #[target_feature(enable = "avx2,fma")]
        fn with_avx2<R>(work: impl FnOnce(Instructions) -> R) -> R {
            work(Instructions {
                has_avx2_and_fma: true,
            })
        }
        // SAFETY: the processor has just been found to have both.
        return unsafe { with_avx2(work) };
    }
    work(Instructions {
        has_avx2_and_fma: false,
    })
}

impl Instructions {
    /// `a * b + c`. Without the instruction, `f32::mul_add` is a library call.
    #[inline(always)]
    pub(crate) fn mul_add(self, a: f32, b: f32, c: f32) -> f32 {
        if self.has_avx2_and_fma {
            a.mul_add(b, c)
        } else {
            a * b + c
        }
    }

    /// [`Trs::to_affine`] of each of `locals`.
    #[inline(always)]
    pub(crate) fn to_affines(self, locals: &[Trs], matrices: &mut [Aligned]) {
        #[cfg_attr(not(target_arch = "x86_64"), expect(unused_mut))]
        let mut done = 0;
        #[cfg(target_arch = "x86_64")]
        if self.has_avx2_and_fma {
            for (locals, matrices) in locals.as_chunks().0.iter().zip(matrices.as_chunks_mut().0) {
                // SAFETY: only `with_widest` sets the flag, once it has found both.
                *matrices = unsafe { avx2::to_affines(locals) }.map(Aligned);
                done += 2;
            }
        }
        for (local, matrix) in locals[done..].iter().zip(&mut matrices[done..]) {
            matrix.0 = local.to_affine();
        }
    }

    /// `a * b`.
    #[inline(always)]
    pub(crate) fn multiply(self, a: &Affine3A, b: &Affine3A) -> Affine3A {
        #[cfg(target_arch = "x86_64")]
        if self.has_avx2_and_fma {
            // SAFETY: only `with_widest` sets the flag, once it has found both.
            return unsafe { avx2::multiply(a, b) };
        }
        *a * *b
    }

    /// `a * b`, moved by `offset`, as a full matrix.
    #[inline(always)]
    pub(crate) fn multiply_out(self, a: &Affine3A, b: &Affine3A, offset: Vec3A) -> Mat4 {
        #[cfg(target_arch = "x86_64")]
        if self.has_avx2_and_fma {
            // SAFETY: only `with_widest` sets the flag, once it has found both.
            return unsafe { avx2::multiply_out(a, b, offset) };
        }
        in_world(*a * *b, offset).into()
    }
}

#[inline(always)]
pub(crate) fn in_world(mut centred: Affine3A, centre: Vec3A) -> Affine3A {
    centred.translation += centre;
    centred
}

/// Two columns to a register.
#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use bytemuck::cast;
    use glam::{Affine3A, Mat3A, Mat4, Vec3A};

    use crate::math::Trs;

    #[inline]
    #[target_feature(enable = "avx2,fma")]
    fn pair(low: Vec3A, high: Vec3A) -> __m256 {
        _mm256_set_m128(cast(high), cast(low))
    }

    /// [`Trs::to_affine`], a joint to each half of a register.
    #[inline]
    #[target_feature(enable = "avx2,fma")]
    pub(super) fn to_affines([a, b]: &[Trs; 2]) -> [Affine3A; 2] {
        const YZX: i32 = 0b11_00_10_01;
        const ZXY: i32 = 0b11_01_00_10;
        let (q, scale) = (
            pair(cast(a.rotation), cast(b.rotation)),
            pair(a.scale, b.scale),
        );
        let twice = _mm256_add_ps(q, q);
        let squares = _mm256_mul_ps(q, twice);
        let others = _mm256_add_ps(
            _mm256_permute_ps::<YZX>(squares),
            _mm256_permute_ps::<ZXY>(squares),
        );
        let diagonal = _mm256_sub_ps(_mm256_set1_ps(1.0), others);
        let turned = _mm256_mul_ps(
            _mm256_permute_ps::<ZXY>(q),
            _mm256_permute_ps::<0xff>(twice),
        );
        let below =
            _mm256_permute_ps::<ZXY>(_mm256_fmadd_ps(q, _mm256_permute_ps::<YZX>(twice), turned));
        let above = _mm256_fmsub_ps(q, _mm256_permute_ps::<YZX>(twice), turned);
        let axes = |x, y, z, scale| -> [Vec3A; 2] {
            cast(_mm256_mul_ps(
                _mm256_blend_ps::<0x44>(_mm256_blend_ps::<0x22>(x, y), z),
                scale,
            ))
        };
        let x = axes(diagonal, below, above, _mm256_permute_ps::<0x00>(scale));
        let y = axes(above, diagonal, below, _mm256_permute_ps::<0x55>(scale));
        let z = axes(below, above, diagonal, _mm256_permute_ps::<0xaa>(scale));
        [
            Affine3A {
                matrix3: Mat3A::from_cols(x[0], y[0], z[0]),
                translation: a.translation,
            },
            Affine3A {
                matrix3: Mat3A::from_cols(x[1], y[1], z[1]),
                translation: b.translation,
            },
        ]
    }

    #[inline]
    #[target_feature(enable = "avx2,fma")]
    fn product(a: &Affine3A, b: &Affine3A) -> [__m256; 2] {
        let (x, y, z) = (
            pair(a.x_axis, a.x_axis),
            pair(a.y_axis, a.y_axis),
            pair(a.z_axis, a.z_axis),
        );
        let columns = |of_b: __m256, start: __m256| {
            let sum = _mm256_fmadd_ps(x, _mm256_permute_ps::<0x00>(of_b), start);
            let sum = _mm256_fmadd_ps(y, _mm256_permute_ps::<0x55>(of_b), sum);
            _mm256_fmadd_ps(z, _mm256_permute_ps::<0xaa>(of_b), sum)
        };
        [
            columns(pair(b.x_axis, b.y_axis), _mm256_setzero_ps()),
            columns(
                pair(b.z_axis, b.translation),
                pair(Vec3A::ZERO, a.translation),
            ),
        ]
    }

    #[inline]
    #[target_feature(enable = "avx2,fma")]
    pub(super) fn multiply(a: &Affine3A, b: &Affine3A) -> Affine3A {
        cast(product(a, b))
    }

    #[inline]
    #[target_feature(enable = "avx2,fma")]
    pub(super) fn multiply_out(a: &Affine3A, b: &Affine3A, offset: Vec3A) -> Mat4 {
        const LAST_ROW: i32 = 0b1000_1000;
        let [first, second] = product(a, b);
        let (second, corner) = (
            _mm256_add_ps(second, pair(Vec3A::ZERO, offset)),
            _mm256_set_ps(1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0),
        );
        cast([
            _mm256_blend_ps::<LAST_ROW>(first, _mm256_setzero_ps()),
            _mm256_blend_ps::<LAST_ROW>(second, corner),
        ])
    }
}

#[cfg(test)]
mod tests {
    use glam::{Quat, Vec3};

    use super::*;

    #[test]
    fn every_processor_gets_the_same_products() {
        let a = Affine3A::from_scale_rotation_translation(
            Vec3::new(1.0, -2.0, 3.0),
            Quat::from_rotation_x(0.4),
            Vec3::ONE,
        );
        let b = Affine3A::from_rotation_translation(
            Quat::from_rotation_y(2.0),
            Vec3::new(4.0, 5.0, 6.0),
        );
        let products =
            |with: Instructions| (with.multiply(&a, &b), with.multiply_out(&a, &b, Vec3A::X));
        let (wide, plain) = (
            with_widest(products),
            products(Instructions {
                has_avx2_and_fma: false,
            }),
        );
        assert!(wide.0.abs_diff_eq(plain.0, 1e-5) && wide.1.abs_diff_eq(plain.1, 1e-5));
    }
}
