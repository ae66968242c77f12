//! Reads local transforms out of a baked clip.

use crate::clip::format::{Kind, Packable, Track, unpack_lane};
use crate::clip::{Clip, Sorted};
use crate::curve::{Cursor, hermite};
use crate::math::Trs;
use crate::math::lanes::{LANES, Quats, lanes, slerp_lane};
use crate::math::simd::Instructions;
use crate::model::Model;
use crate::program::{Operand, Sample};

/// Writes every joint of an operand that is not the top of the stack.
#[inline(always)]
pub(crate) fn sample(with: Instructions, model: &Model, operand: &Operand, locals: &mut [Trs]) {
    let rest = &model.rig().rest;
    match operand {
        Operand::Clip(at) => model.clips()[at.clip as usize].sample_all(with, at, rest, locals),
        Operand::Frozen(pose) => locals.copy_from_slice(&pose.locals),
        Operand::Rest | Operand::Top | Operand::Under => locals.copy_from_slice(rest),
    }
}

/// One joint of an operand that is not the top of the stack.
#[inline]
pub(crate) fn sample_joint(model: &Model, operand: &Operand, joint: usize) -> Trs {
    let rest = &model.rig().rest[joint];
    match operand {
        Operand::Clip(at) => model.clips()[at.clip as usize].sample_joint(joint, at, rest),
        Operand::Frozen(pose) => pose.locals[joint],
        Operand::Rest | Operand::Top | Operand::Under => *rest,
    }
}

/// Whether an operand keys a joint's translation, rotation and scale.
pub(crate) fn keyed(model: &Model, operand: &Operand, joint: usize) -> [bool; 3] {
    let Operand::Clip(at) = operand else {
        return [false; 3];
    };
    model.clips()[at.clip as usize]
        .tracks(joint)
        .map(|track| track.kind() != Kind::Unkeyed)
}

impl Clip {
    #[inline(always)]
    fn sample_all(&self, with: Instructions, at: &Sample, rest: &[Trs], locals: &mut [Trs]) {
        let sorted = self.sorted.get_or_init(|| self.sort(rest));
        locals.copy_from_slice(&sorted.still);
        let here = &self.texels[at.key as usize * self.row_stride..];
        let next = if at.fraction > 0.0 {
            &here[self.row_stride..]
        } else {
            here
        };
        let (mut words, mut rotations, mut ends) = ([[0; LANES]; 4], Quats::ZERO, Quats::ZERO);
        for batch in sorted.turns.chunks(LANES) {
            for (lane, &(_, texel)) in batch.iter().enumerate() {
                (
                    [words[0][lane], words[1][lane]],
                    [words[2][lane], words[3][lane]],
                ) = (here[texel as usize], next[texel as usize]);
            }
            // Two short loops, so that the processor overlaps the long chains of several vectors.
            for lane in lanes(batch.len()) {
                rotations.set(lane, unpack_lane(words[0][lane], words[1][lane]));
                ends.set(lane, unpack_lane(words[2][lane], words[3][lane]));
            }
            for lane in lanes(batch.len()) {
                rotations.set(
                    lane,
                    slerp_lane(with, rotations.get(lane), ends.get(lane), at.fraction),
                );
            }
            for (lane, &(joint, _)) in batch.iter().enumerate() {
                locals[joint as usize].rotation = rotations.quat(lane);
            }
        }
        for &(joint, channel, track) in &sorted.others {
            let local = &mut locals[joint];
            match channel {
                0 => local.translation = self.sample_track(track, at, local.translation),
                1 => local.rotation = self.sample_track(track, at, local.rotation),
                _ => local.scale = self.sample_track(track, at, local.scale),
            }
        }
    }

    #[cold]
    fn sort(&self, rest: &[Trs]) -> Sorted {
        let start = Sample {
            clip: 0,
            time: 0.0,
            key: 0,
            fraction: 0.0,
        };
        let (mut turns, mut others) = (Vec::new(), Vec::new());
        for joint in 0..rest.len() {
            for (channel, track) in self.tracks(joint).into_iter().enumerate() {
                match track.kind() {
                    Kind::Unkeyed | Kind::Rest | Kind::Constant => {}
                    Kind::Linear if channel == 1 && track.is_packed() && !track.has_own_times() => {
                        turns.push((joint as u32, track.offset() as u32))
                    }
                    Kind::Step | Kind::Linear | Kind::Cubic => others.push((joint, channel, track)),
                }
            }
        }
        Sorted {
            still: rest
                .iter()
                .enumerate()
                .map(|(joint, rest)| self.sample_joint(joint, &start, rest))
                .collect(),
            turns,
            others,
        }
    }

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
            Cursor {
                key: at.key,
                fraction: at.fraction,
            }
        };
        let texel = first + key as usize * stride;
        match track.kind() {
            Kind::Linear => self.linear(texel, stride, fraction, track.is_packed()),
            Kind::Cubic => {
                let next = if fraction > 0.0 {
                    texel + stride
                } else {
                    texel
                };
                hermite(
                    [texel + 2, texel + 4, next, next + 2].map(|texel| self.value(texel, false)),
                    fraction,
                )
            }
            _ => self.value(texel, track.is_packed()),
        }
    }

    #[inline(always)]
    fn linear<T: Packable>(&self, texel: usize, stride: usize, fraction: f32, packed: bool) -> T {
        let from: T = self.value(texel, packed);
        if fraction > 0.0 {
            from.between(self.value(texel + stride, packed), fraction)
        } else {
            from
        }
    }

    #[inline(always)]
    pub(crate) fn value<T: Packable>(&self, texel: usize, packed: bool) -> T {
        if packed {
            T::unpack(self.texels[texel])
        } else {
            T::from_full([self.texels[texel], self.texels[texel + 1]])
        }
    }
}
