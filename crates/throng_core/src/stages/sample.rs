//! Reads local transforms out of a baked clip.

use crate::clip::Clip;
use crate::clip::format::{Kind, Packable, Track};
use crate::curve::{Cursor, hermite};
use crate::model::Model;
use crate::program::{Operand, Sample};
use crate::trs::Trs;

/// Writes every joint of an operand that is not the top of the stack.
#[inline(always)]
pub(crate) fn sample(model: &Model, operand: &Operand, locals: &mut [Trs]) {
    let rest = &model.rig().rest;
    match operand {
        Operand::Clip(at) => {
            let clip = &*model.clips()[at.clip as usize];
            for (joint, (local, rest)) in locals.iter_mut().zip(rest).enumerate() {
                *local = clip.sample_joint(joint, at, rest);
            }
        }
        Operand::Frozen(pose) => locals.copy_from_slice(&pose.locals),
        Operand::Rest | Operand::Top => locals.copy_from_slice(rest),
    }
}

/// One joint of an operand that is not the top of the stack.
#[inline]
pub(crate) fn sample_joint(model: &Model, operand: &Operand, joint: usize) -> Trs {
    let rest = &model.rig().rest[joint];
    match operand {
        Operand::Clip(at) => model.clips()[at.clip as usize].sample_joint(joint, at, rest),
        Operand::Frozen(pose) => pose.locals[joint],
        Operand::Rest | Operand::Top => *rest,
    }
}

impl Clip {
    #[inline(always)]
    fn sample_joint(&self, joint: usize, at: &Sample, rest: &Trs) -> Trs {
        let [translation, rotation, scale] = self.tracks(joint);
        Trs {
            translation: self.sample_track(translation, at, rest.translation),
            rotation: self.sample_track(rotation, at, rest.rotation),
            scale: self.sample_track(scale, at, rest.scale),
        }
    }

    #[inline(always)]
    fn sample_track<T: Packable>(&self, track: Track, at: &Sample, rest: T) -> T {
        match track.kind() {
            Kind::Unkeyed | Kind::Rest => rest,
            Kind::Constant => self.value(track.offset(), false),
            Kind::Linear if !track.has_own_times() => {
                let texel = track.offset() + at.key as usize * self.row_stride;
                self.linear(texel, self.row_stride, at.fraction, track.is_packed())
            }
            _ => self.sample_rare_track(track, at),
        }
    }

    #[inline(never)]
    fn sample_rare_track<T: Packable>(&self, track: Track, at: &Sample) -> T {
        let (times, first, stride) = self.keys(track);
        let Cursor { key, fraction } = if track.has_own_times() {
            Cursor::find(times, at.time)
        } else {
            Cursor { key: at.key, fraction: at.fraction }
        };
        let texel = first + key as usize * stride;
        match track.kind() {
            Kind::Linear => self.linear(texel, stride, fraction, track.is_packed()),
            Kind::Cubic => {
                let next = if fraction > 0.0 { texel + stride } else { texel };
                hermite([texel + 2, texel + 4, next, next + 2].map(|texel| self.value(texel, false)), fraction)
            }
            _ => self.value(texel, track.is_packed()),
        }
    }

    #[inline(always)]
    fn linear<T: Packable>(&self, texel: usize, stride: usize, fraction: f32, packed: bool) -> T {
        let from: T = self.value(texel, packed);
        if fraction > 0.0 { from.between(self.value(texel + stride, packed), fraction) } else { from }
    }

    #[inline(always)]
    pub(crate) fn value<T: Packable>(&self, texel: usize, packed: bool) -> T {
        if packed { T::unpack(self.texels[texel]) } else { T::from_full([self.texels[texel], self.texels[texel + 1]]) }
    }
}
