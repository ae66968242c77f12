//! The `sample` stage: reads local transforms out of a baked clip.
//!
//! [`sample`] reads a whole pose, and [`sample_joint`] one joint. The clip's layout, with its rows,
//! tracks and texels, is described in [`format`](crate::clip::format).

use crate::clip::format::{
    CUBIC_IN_TANGENT, CUBIC_OUT_TANGENT, CUBIC_VALUE, Channel, Encoding, Track, TrackKind,
};
use crate::clip::packing::{Packable, unpack_rotation_lane};
use crate::clip::{Clip, MovingTrack, RowRotation, SortedTracks};
use crate::curve::{CubicSpan, Cursor};
use crate::math::Trs;
use crate::math::lanes::{Batch, LANES, lanes, slerp_lane};
use crate::math::simd::Simd;
use crate::model::Model;
use crate::program::{Operand, Sample};
use crate::rig::Rig;

/// Writes every joint of an operand to `locals`. Operands that are on the stack are the caller's
/// to find, and give the rest pose here.
#[inline(always)]
pub(crate) fn sample(
    simd: Simd,
    model: &Model,
    operand: &Operand,
    locals: &mut [Trs],
    batch: &mut Batch,
) {
    let rest = &model.rig().rest;
    match operand {
        Operand::Clip(sample) => {
            sample_pose(simd, sample.clip_in(model), sample, rest, locals, batch)
        }
        Operand::Frozen(pose) => locals.copy_from_slice(&pose.locals),
        Operand::Rest | Operand::Top | Operand::Under => locals.copy_from_slice(rest),
    }
}

/// [`sample`] for one joint.
#[inline]
pub(crate) fn sample_joint(model: &Model, operand: &Operand, joint: usize) -> Trs {
    let rest = &model.rig().rest[joint];
    match operand {
        Operand::Clip(sample) => sample_tracks(sample.clip_in(model), joint, sample, rest),
        Operand::Frozen(pose) => pose.locals[joint],
        Operand::Rest | Operand::Top | Operand::Under => *rest,
    }
}

/// [`sample`] for the weight of one morph target.
#[inline]
pub(crate) fn sample_morph(model: &Model, operand: &Operand, morph: usize) -> f32 {
    let rest = model.rig().morphs()[morph].rest;
    match operand {
        Operand::Clip(sample) => {
            let curve = sample.clip_in(model).morphs.get(&morph);
            curve.map_or(rest, |curve| curve.sample(sample.time))
        }
        Operand::Frozen(pose) => pose.morphs[morph],
        Operand::Rest | Operand::Top | Operand::Under => rest,
    }
}

/// Whether an operand keys the weight of a morph target.
pub(crate) fn keys_morph(model: &Model, operand: &Operand, morph: usize) -> bool {
    let Operand::Clip(sample) = operand else {
        return false;
    };
    sample.clip_in(model).morphs.contains_key(&morph)
}

/// Whether an operand keys a joint's translation, rotation and scale.
pub(crate) fn keyed_channels(model: &Model, operand: &Operand, joint: usize) -> [bool; 3] {
    let Operand::Clip(sample) = operand else {
        return [false; 3];
    };
    let tracks = sample.clip_in(model).tracks(joint);
    tracks.map(|track| track.kind() != TrackKind::Unkeyed)
}

/// Writes every joint of a clip: the start pose first, and then the tracks that move over it.
#[inline(always)]
fn sample_pose(
    simd: Simd,
    clip: &Clip,
    sample: &Sample,
    rest: &[Trs],
    locals: &mut [Trs],
    batch: &mut Batch,
) {
    let sorted = clip
        .sorted_tracks
        .get_or_init(|| sort_tracks(clip, rest, 0..rest.len()));
    locals.copy_from_slice(&sorted.start_pose);
    sample_row_rotations(simd, clip, sample, &sorted.row_rotations, locals, batch);
    sample_other_tracks(clip, sample, &sorted.other_tracks, locals);
}

/// [`sample_pose`] for as many joints as `locals` has room for. `tracks` is from [`rank_tracks`].
#[inline(always)]
pub(crate) fn sample_first_joints(
    simd: Simd,
    clip: &Clip,
    tracks: &SortedTracks,
    sample: &Sample,
    locals: &mut [Trs],
    batch: &mut Batch,
) {
    let count = locals.len();
    let rotations = &tracks.row_rotations;
    let rotations = &rotations[..rotations.partition_point(|track| (track.joint as usize) < count)];
    let others = &tracks.other_tracks;
    let others = &others[..others.partition_point(|track| track.joint < count)];

    locals.copy_from_slice(&tracks.start_pose[..count]);
    sample_row_rotations(simd, clip, sample, rotations, locals, batch);
    sample_other_tracks(clip, sample, others, locals);
}

#[inline(always)]
fn sample_other_tracks(clip: &Clip, sample: &Sample, tracks: &[MovingTrack], locals: &mut [Trs]) {
    for moving in tracks {
        let local = &mut locals[moving.joint];
        let track = moving.track;
        match moving.channel {
            Channel::Translation => {
                local.translation = sample_track(clip, track, sample, local.translation);
            }
            Channel::Rotation => local.rotation = sample_track(clip, track, sample, local.rotation),
            Channel::Scale => local.scale = sample_track(clip, track, sample, local.scale),
        }
    }
}

/// Samples the packed, linear rotations in the clip's rows, a batch at a time.
#[inline(always)]
fn sample_row_rotations(
    simd: Simd,
    clip: &Clip,
    sample: &Sample,
    tracks: &[RowRotation],
    locals: &mut [Trs],
    batch: &mut Batch,
) {
    // A track's first texel indexes these slices to give its key before and after the time.
    let start_row = &clip.texels[sample.row as usize * clip.row_stride..];
    let fraction = sample.fraction;
    let end_row = if fraction > 0.0 {
        &start_row[clip.row_stride..]
    } else {
        start_row
    };

    for tracks in tracks.chunks(LANES) {
        for (lane, track) in tracks.iter().enumerate() {
            let texel = track.first_texel as usize;
            batch.start_texels.set(lane, start_row[texel]);
            batch.end_texels.set(lane, end_row[texel]);
        }
        // Two short loops let the processor overlap the long dependency chains of several vectors.
        for lane in lanes(tracks.len()) {
            let start = unpack_rotation_lane(batch.start_texels.get(lane));
            let end = unpack_rotation_lane(batch.end_texels.get(lane));
            batch.rotations.set(lane, start);
            batch.ends.set(lane, end);
        }
        for lane in lanes(tracks.len()) {
            let start = batch.rotations.get(lane);
            let end = batch.ends.get(lane);
            let rotation = slerp_lane(simd, start, end, fraction);
            batch.rotations.set(lane, rotation);
        }
        for (lane, track) in tracks.iter().enumerate() {
            locals[track.joint as usize].rotation = batch.rotations.quat(lane);
        }
    }
}

/// [`sort_tracks`] for a pose whose joints are in the order of their ranks.
pub(crate) fn rank_tracks(clip: &Clip, rig: &Rig) -> SortedTracks {
    let joints = rig.ranking.joints().iter();
    sort_tracks(clip, &rig.rest, joints.map(|joint| joint.index.into()))
}

/// Sorts a clip's tracks by how [`sample_pose`] handles them, for a pose that has `joints` in that
/// order. It runs once for each clip.
#[cold]
fn sort_tracks(clip: &Clip, rest: &[Trs], joints: impl Iterator<Item = usize>) -> SortedTracks {
    let start = Sample {
        clip: 0,
        time: 0.0,
        row: 0,
        fraction: 0.0,
    };
    let mut sorted = SortedTracks {
        start_pose: Vec::with_capacity(rest.len()),
        row_rotations: Vec::new(),
        other_tracks: Vec::new(),
    };
    for (place, joint) in joints.enumerate() {
        let local = sample_tracks(clip, joint, &start, &rest[joint]);
        sorted.start_pose.push(local);
        for (channel, track) in Channel::ALL.into_iter().zip(clip.tracks(joint)) {
            let is_packed_in_rows = track.encoding() == Encoding::Packed && !track.has_own_times();
            match track.kind() {
                TrackKind::Unkeyed | TrackKind::Rest | TrackKind::Constant => {}
                TrackKind::Linear if channel == Channel::Rotation && is_packed_in_rows => {
                    sorted.row_rotations.push(RowRotation {
                        joint: place as u32,
                        first_texel: track.offset() as u32,
                    });
                }
                TrackKind::Step | TrackKind::Linear | TrackKind::Cubic => {
                    sorted.other_tracks.push(MovingTrack {
                        joint: place,
                        channel,
                        track,
                    });
                }
            }
        }
    }
    sorted
}

/// Samples the three tracks of one joint.
#[inline(always)]
fn sample_tracks(clip: &Clip, joint: usize, sample: &Sample, rest: &Trs) -> Trs {
    let [translation, rotation, scale] = clip.tracks(joint);
    Trs {
        translation: sample_track(clip, translation, sample, rest.translation),
        rotation: sample_track(clip, rotation, sample, rest.rotation),
        scale: sample_track(clip, scale, sample, rest.scale),
    }
}

#[inline(always)]
fn sample_track<T: Packable>(clip: &Clip, track: Track, sample: &Sample, rest: T) -> T {
    match track.kind() {
        TrackKind::Unkeyed | TrackKind::Rest => rest,
        TrackKind::Constant => clip.value(track.offset(), Encoding::Full),
        TrackKind::Linear if !track.has_own_times() => {
            let texel = track.offset() + sample.row as usize * clip.row_stride;
            sample_linear(clip, track, texel, clip.row_stride, sample.fraction)
        }
        _ => sample_rare_track(clip, track, sample),
    }
}

/// Samples a step or cubic track, or one with its own times. It is not inlined, which keeps the
/// code for the common tracks small.
#[inline(never)]
fn sample_rare_track<T: Packable>(clip: &Clip, track: Track, sample: &Sample) -> T {
    let keys = clip.keys(track);
    let Cursor { key, fraction } = if track.has_own_times() {
        Cursor::find(keys.times, sample.time)
    } else {
        Cursor {
            key: sample.row,
            fraction: sample.fraction,
        }
    };
    let texel = keys.first_texel + key as usize * keys.stride;
    match track.kind() {
        TrackKind::Linear => sample_linear(clip, track, texel, keys.stride, fraction),
        TrackKind::Cubic => sample_cubic(clip, texel, keys.stride, fraction),
        _ => clip.value(texel, track.encoding()),
    }
}

/// Interpolates from the key at `texel` to the one `stride` texels on. At a fraction of zero there
/// may be no such key, and it is not read.
#[inline(always)]
fn sample_linear<T: Packable>(
    clip: &Clip,
    track: Track,
    texel: usize,
    stride: usize,
    fraction: f32,
) -> T {
    let start: T = clip.value(texel, track.encoding());
    if fraction > 0.0 {
        let end = clip.value(texel + stride, track.encoding());
        start.interpolate(end, fraction)
    } else {
        start
    }
}

/// [`sample_linear`] for cubic keys.
#[inline(always)]
fn sample_cubic<T: Packable>(clip: &Clip, texel: usize, stride: usize, fraction: f32) -> T {
    let next_texel = if fraction > 0.0 {
        texel + stride
    } else {
        texel
    };
    let span = CubicSpan::<T> {
        start: clip.value(texel + CUBIC_VALUE, Encoding::Full),
        start_tangent: clip.value(texel + CUBIC_OUT_TANGENT, Encoding::Full),
        end_tangent: clip.value(next_texel + CUBIC_IN_TANGENT, Encoding::Full),
        end: clip.value(next_texel + CUBIC_VALUE, Encoding::Full),
    };
    span.sample(fraction)
}
