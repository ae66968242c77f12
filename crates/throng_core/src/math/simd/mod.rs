//! Chooses vector instructions at run time, so that one binary is fast on any processor.
//!
//! [`vectorize`] has its closure compiled twice: for AVX2 with fused multiply-add, and for the
//! target's baseline. It hands the closure a [`Simd`], whose methods use the best instructions of
//! that copy. Only code that is inlined into the closure is compiled twice, which is why the stages
//! are marked `#[inline(always)]`.

#[cfg(target_arch = "x86_64")]
mod avx2;

use glam::{Affine3A, Mat4, Vec3A};
#[cfg(target_arch = "x86_64")]
use pulp::x86::V3;

use super::trs::{Trs, translated};

/// A matrix in one cache line, so that no wide load or store of it is split.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(crate) struct AlignedAffine(pub(crate) Affine3A);

/// The instructions that the processor is known to have. Where this has been inlined it is a
/// constant, so matching on it costs nothing.
#[derive(Clone, Copy)]
pub(crate) enum Simd {
    /// Those that every processor of the target has.
    Baseline,
    /// AVX2 and fused multiply-add. The token proves that the processor has them.
    #[cfg(target_arch = "x86_64")]
    Avx2(V3),
}

/// Runs `work` with the widest vector instructions that this processor has.
#[inline(always)]
pub(crate) fn vectorize<R>(work: impl FnOnce(Simd) -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if let Some(token) = V3::try_new() {
        return token.vectorize(
            #[inline(always)]
            || work(Simd::Avx2(token)),
        );
    }
    work(Simd::Baseline)
}

impl Simd {
    /// `left * right + addend`. It is fused only where that is one instruction, because elsewhere
    /// `f32::mul_add` is a library call.
    #[inline(always)]
    pub(crate) fn mul_add(self, left: f32, right: f32, addend: f32) -> f32 {
        match self {
            Self::Baseline => left * right + addend,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => left.mul_add(right, addend),
        }
    }

    /// Writes [`Trs::to_affine`] of each of `locals` to `matrices`, which is as long.
    #[inline(always)]
    pub(crate) fn to_affines(self, locals: &[Trs], matrices: &mut [AlignedAffine]) {
        let converted = match self {
            Self::Baseline => 0,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(token) => {
                let (local_pairs, _) = locals.as_chunks();
                let (matrix_pairs, _) = matrices.as_chunks_mut();
                for (local_pair, matrix_pair) in local_pairs.iter().zip(matrix_pairs) {
                    *matrix_pair = avx2::to_affines(token, local_pair).map(AlignedAffine);
                }
                2 * local_pairs.len()
            }
        };
        for (local, matrix) in locals[converted..].iter().zip(&mut matrices[converted..]) {
            matrix.0 = local.to_affine();
        }
    }

    /// `left * right`.
    #[inline(always)]
    pub(crate) fn multiply(self, left: &Affine3A, right: &Affine3A) -> Affine3A {
        match self {
            Self::Baseline => *left * *right,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(token) => avx2::multiply(token, left, right),
        }
    }

    /// `left * right`, followed by a move of `offset`, as a 4×4 matrix.
    #[inline(always)]
    pub(crate) fn multiply_to_mat4(self, left: &Affine3A, right: &Affine3A, offset: Vec3A) -> Mat4 {
        match self {
            Self::Baseline => translated(*left * *right, offset).into(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(token) => avx2::multiply_to_mat4(token, left, right, offset),
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::{Quat, Vec3};

    use super::*;

    #[test]
    fn every_processor_gets_the_same_products() {
        let left = Affine3A::from_scale_rotation_translation(
            Vec3::new(1.0, -2.0, 3.0),
            Quat::from_rotation_x(0.4),
            Vec3::ONE,
        );
        let right = Affine3A::from_rotation_translation(
            Quat::from_rotation_y(2.0),
            Vec3::new(4.0, 5.0, 6.0),
        );

        let affine = |simd: Simd| simd.multiply(&left, &right);
        assert!(vectorize(affine).abs_diff_eq(affine(Simd::Baseline), 1e-5));
        let mat4 = |simd: Simd| simd.multiply_to_mat4(&left, &right, Vec3A::X);
        assert!(vectorize(mat4).abs_diff_eq(mat4(Simd::Baseline), 1e-5));
    }
}
