//! Turns a member into the records that the GPU keeps, and back.

use std::f32::consts::SQRT_2;
use std::time::Duration;

use glam::{Quat, Vec3, Vec4, Vec4Swizzles};
use throng_core::backend::{ClipClock, CrossFade, PlainPlayback};
use throng_core::{Easing, Model, PlayMode};

use super::state::MemberState;
use crate::clock::{FrameClock, STEPS_PER_CYCLE, cycles_per_length, fixed_rate, join, split};
use crate::layout::*;

/// One member as the GPU has it. The default is a record with no member.
#[derive(Clone, Copy, Debug, Default)]
pub struct EncodedMember {
    /// What every member has.
    pub record: MemberRecord,
    /// What the members of only some crowds have.
    pub extras: MemberExtras,
}

impl EncodedMember {
    /// `member` is as it is at the time `now`. `generation` counts the members that its record has had.
    pub fn new(member: &MemberState, generation: u32, model: &Model, now: FrameClock) -> Self {
        let mut clock = encode_clock(&member.playback.current, model, now);
        clock.flags |= MEMBER_PRESENT | generation << MEMBER_SERIAL_SHIFT;
        clock.flags |= u32::from(member.variant).min(VARIANT_MASK) << MEMBER_VARIANT_SHIFT;
        if member.is_hidden {
            clock.flags |= MEMBER_HIDDEN;
        }

        let mut extras = MemberExtras {
            flash: member.flash,
            tag: member.tag,
            ..MemberExtras::default()
        };
        if let Some(fade) = &member.playback.fade {
            clock.flags |= MEMBER_FADING;
            extras.outgoing = encode_clock(&fade.outgoing, model, now);
            extras.outgoing.flags |= easing_code(fade.easing) << MEMBER_EASING_SHIFT;
            extras.fade_length = fade.length.as_secs_f32();
            extras.fade_remaining = fade.remaining.as_secs_f32();
        }

        let [rotation_low, rotation_high] = split(pack_rotation(member.rotation));
        let record = MemberRecord {
            position: member.position.as_vec3().into(),
            color: member.color,
            velocity: member.velocity.into(),
            rotation_low,
            scale: member.scale.into(),
            rotation_high,
            clock,
        };
        Self { record, extras }
    }

    /// Has the GPU report its clip, if that has finished. Without this, a clip that arrives
    /// finished is never reported.
    pub fn report_if_finished(&mut self) {
        if self.record.clock.flags & MEMBER_FINISHED != 0 {
            self.record.clock.flags |= MEMBER_UNREPORTED;
        }
    }

    /// A change of these fields of the member with this index.
    pub fn patch(&self, index: u32, fields: Fields) -> MemberPatch {
        MemberPatch {
            record: self.record,
            extras: self.extras,
            index,
            fields: fields.bits(),
            padding: [0; 2],
        }
    }

    /// The member at the time `now`. One that plays a clip which `model` lacks is in the rest pose.
    pub fn decode(&self, model: &Model, now: FrameClock) -> MemberState {
        let Self { record, extras } = self;
        let flags = record.clock.flags;
        let mut playback = PlainPlayback {
            current: decode_clock(&record.clock, model, now),
            fade: None,
        };
        if flags & MEMBER_FADING != 0 {
            let seconds = |value| Duration::try_from_secs_f32(value).unwrap_or_default();
            playback.fade = Some(Box::new(CrossFade {
                outgoing: decode_clock(&extras.outgoing, model, now),
                length: seconds(extras.fade_length),
                remaining: seconds(extras.fade_remaining),
                easing: value_of(&EASINGS, extras.outgoing.flags >> MEMBER_EASING_SHIFT),
            }));
        }
        MemberState {
            position: Vec3::from(record.position).as_dvec3(),
            rotation: unpack_rotation(join([record.rotation_low, record.rotation_high])),
            scale: record.scale.into(),
            velocity: record.velocity.into(),
            playback,
            color: record.color,
            flash: extras.flash,
            tag: extras.tag,
            variant: (flags >> MEMBER_VARIANT_SHIFT & VARIANT_MASK) as u16,
            is_hidden: flags & MEMBER_HIDDEN != 0,
        }
    }
}

impl MemberState {
    /// Takes these fields from `source`.
    pub fn copy_fields(&mut self, source: &Self, fields: Fields) {
        for field in fields {
            match field {
                Fields::POSITION => self.position = source.position,
                Fields::ROTATION => self.rotation = source.rotation,
                Fields::SCALE => self.scale = source.scale,
                Fields::VELOCITY => self.velocity = source.velocity,
                Fields::PLAYBACK => self.playback.clone_from(&source.playback),
                Fields::COLOR => self.color = source.color,
                Fields::FLASH => self.flash = source.flash,
                Fields::TAG => self.tag = source.tag,
                Fields::VARIANT => self.variant = source.variant,
                Fields::HIDDEN => self.is_hidden = source.is_hidden,
                _ => {}
            }
        }
    }
}

const VARIANT_MASK: u32 = (1 << MEMBER_VARIANT_BITS) - 1;

const MODES: [(u32, PlayMode); 3] = [
    (MODE_LOOP, PlayMode::Loop),
    (MODE_ONCE, PlayMode::Once),
    (MODE_PING_PONG, PlayMode::PingPong),
];

const EASINGS: [(u32, Easing); 4] = [
    (EASING_LINEAR, Easing::Linear),
    (EASING_IN, Easing::In),
    (EASING_OUT, Easing::Out),
    (EASING_IN_OUT, Easing::InOut),
];

pub(super) fn mode_code(mode: PlayMode) -> u32 {
    code_of(&MODES, mode)
}

pub(super) fn easing_code(easing: Easing) -> u32 {
    code_of(&EASINGS, easing)
}

fn code_of<T: PartialEq>(table: &[(u32, T)], wanted: T) -> u32 {
    let row = table.iter().find(|(_, value)| *value == wanted);
    row.map_or(0, |&(code, _)| code)
}

/// The code is the lowest two of `bits`.
fn value_of<T: Copy + Default>(table: &[(u32, T)], bits: u32) -> T {
    let row = table.iter().find(|&&(code, _)| code == bits & 0b11);
    row.map_or_else(T::default, |&(_, value)| value)
}

fn encode_clock(clock: &ClipClock, model: &Model, now: FrameClock) -> MemberClock {
    let mut flags = clock.clip.map_or(REST_POSE, |clip| clip.min(UNKNOWN_CLIP));
    flags |= mode_code(clock.mode) << MEMBER_MODE_SHIFT;

    let duration = f64::from(clock.duration(model));
    let mut rate = 0;
    if duration > 0.0 {
        rate = fixed_rate(f64::from(clock.speed) / duration * cycles_per_length(clock.mode));
    }
    let mut origin = (clock.position * cycles_per_length(clock.mode) * STEPS_PER_CYCLE) as u32;
    if clock.is_finished(model) {
        flags |= MEMBER_FINISHED;
    } else {
        origin = origin.wrapping_sub(now.steps_at(rate));
    }
    MemberClock {
        flags,
        origin,
        rate: split(rate),
    }
}

fn decode_clock(clock: &MemberClock, model: &Model, now: FrameClock) -> ClipClock {
    let index = clock.flags & MEMBER_CLIP_MASK;
    let clip = model.clips().get(index as usize);
    let Some(clip) = clip.filter(|_| index < UNKNOWN_CLIP) else {
        return ClipClock::REST;
    };
    let mode = value_of(&MODES, clock.flags >> MEMBER_MODE_SHIFT);
    let rate = join(clock.rate);
    let mut steps = clock.origin;
    if clock.flags & MEMBER_FINISHED == 0 {
        steps = steps.wrapping_add(now.steps_at(rate));
    }

    let mut decoded = ClipClock {
        clip: Some(index),
        mode,
        ..ClipClock::REST
    };
    decoded.seek_phase(f64::from(steps) / STEPS_PER_CYCLE / cycles_per_length(mode));
    if clip.duration() > 0.0 {
        let cycles_per_second = rate as i64 as f64 * 1e9 / STEPS_PER_CYCLE / STEPS_PER_CYCLE;
        let lengths_per_second = cycles_per_second / cycles_per_length(mode);
        decoded.speed = (lengths_per_second * f64::from(clip.duration())) as f32;
    }
    decoded
}

/// No stored component is over the square root of a half, so that is scaled to the largest integer.
const ROTATION_STEPS: f32 = ((1 << (ROTATION_BITS - 1)) - 1) as f32 * SQRT_2;
const COMPONENT_MASK: u64 = (1 << ROTATION_BITS) - 1;
const LARGEST_SHIFT: u32 = 3 * ROTATION_BITS;
const INVALID_ROTATION: u64 = (ROTATION_INVALID as u64) << u32::BITS;

/// The twin of `pack_rotation` in `records.wgsl`.
fn pack_rotation(rotation: Quat) -> u64 {
    let Some(mut turned) = Vec4::from(rotation).try_normalize() else {
        return INVALID_ROTATION;
    };
    // Bring the largest component round to `w`, and make it positive.
    let peak = turned.abs().max_element();
    let mut turns = 0;
    while turned.w.abs() < peak {
        turned = turned.yzwx();
        turns += 1;
    }
    let steps = (turned.xyz() * turned.w.signum() * ROTATION_STEPS).round();
    let [x, y, z] = steps
        .to_array()
        .map(|step| step as i64 as u64 & COMPONENT_MASK);
    x | y << ROTATION_BITS | z << (2 * ROTATION_BITS) | turns << LARGEST_SHIFT
}

fn unpack_rotation(bits: u64) -> Quat {
    if bits & INVALID_ROTATION != 0 {
        return Quat::NAN;
    }
    // Shifting a component to the top and back again brings its sign along.
    let spare_bits = u64::BITS - ROTATION_BITS;
    let steps =
        [0, 1, 2].map(|place| (bits << (spare_bits - place * ROTATION_BITS)) as i64 >> spare_bits);
    let smallest = Vec3::from(steps.map(|step| step as f32)) / ROTATION_STEPS;
    let mut rotation = smallest.extend((1.0 - smallest.length_squared()).max(0.0).sqrt());
    for _ in 0..bits >> LARGEST_SHIFT {
        rotation = rotation.wxyz();
    }
    Quat::from_vec4(rotation)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packed_rotation_is_within_a_few_millionths() {
        for step in 0..2000 {
            let angle = step as f32;
            let axis = Vec3::new(angle.sin(), (1.7 * angle).cos(), (0.3 * angle).sin());
            let rotation = Quat::from_axis_angle(axis.normalize(), 0.37 * angle);
            let unpacked = unpack_rotation(pack_rotation(rotation));
            for axis in Vec3::AXES {
                assert!((unpacked * axis).abs_diff_eq(rotation * axis, 6e-6));
            }
        }
        assert_eq!(
            unpack_rotation(pack_rotation(Quat::IDENTITY)),
            Quat::IDENTITY
        );
    }

    #[test]
    fn what_is_no_rotation_stays_none() {
        for bad in [
            Quat::NAN,
            Quat::from_vec4(Vec4::ZERO),
            Quat::from_vec4(Vec4::INFINITY),
        ] {
            assert!(unpack_rotation(pack_rotation(bad)).is_nan());
        }
    }
}
