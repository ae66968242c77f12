//! The records of one member of a crowd, and the changes that are sent to them.

use bytemuck::{Pod, Zeroable};

/// What every member has. It is 64 bytes, so that ten million fit in under a gigabyte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct MemberRecord {
    /// In the crowd's space.
    pub position: [f32; 3],
    /// The colour of its tint.
    pub color: u32,
    /// In the crowd's space, for each second.
    pub velocity: [f32; 3],
    /// The low word of its packed rotation.
    pub rotation_low: u32,
    /// Along its own axes.
    pub scale: [f32; 3],
    /// The high word of its packed rotation.
    pub rotation_high: u32,
    /// What it plays. The flags of this clock are also those of the whole member.
    pub clock: MemberClock,
}

/// What members have only in a crowd where any needs it. All zeros is no fade, flash or tag.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct MemberExtras {
    /// What is fading out, with the fade's easing at [`MEMBER_EASING_SHIFT`].
    pub outgoing: MemberClock,
    /// The length of the fade in seconds.
    pub fade_length: f32,
    /// What is left of that.
    pub fade_remaining: f32,
    /// The flash of its tint.
    pub flash: u32,
    /// A number of the game's own, for its materials.
    pub tag: u32,
}

/// A clip, and a rule that gives its time on any frame, as a [`Clock`](super::Clock) is.
///
/// A looping clip takes a whole cycle. A ping-pong goes forwards in the first half of a cycle and
/// back in the second, and a clip that plays once uses only the first half.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct MemberClock {
    /// The clip's index in the model, the mode, and the other `MEMBER_` fields.
    pub flags: u32,
    /// The position at time zero, where 2³² is a whole cycle. Once finished, it is the position.
    pub origin: u32,
    /// What each nanosecond adds to the position, where 2⁶⁴ is a whole cycle. The low word is first.
    pub rate: [u32; 2],
}

/// The bits of the flags that are the clip.
pub const MEMBER_CLIP_MASK: u32 = 0xfff;
/// The clip that stands for the rest pose.
pub const REST_POSE: u32 = MEMBER_CLIP_MASK;
/// Stands for every clip from this index on. A member that plays it is hidden.
pub const UNKNOWN_CLIP: u32 = REST_POSE - 1;

/// The two bits from here are one of the `MODE_` values.
pub const MEMBER_MODE_SHIFT: u32 = 12;
/// See [`PlayMode`](throng_core::PlayMode).
pub const MODE_LOOP: u32 = 0;
/// The same.
pub const MODE_ONCE: u32 = 1;
/// The same.
pub const MODE_PING_PONG: u32 = 2;

/// Flag: its clip has played once, and stands still.
pub const MEMBER_FINISHED: u32 = 1 << 14;
/// Flag: the CPU has yet to be told of that.
pub const MEMBER_UNREPORTED: u32 = 1 << 15;
/// Flag: its extras have a fade.
pub const MEMBER_FADING: u32 = 1 << 16;

/// The bits from here are its variant.
pub const MEMBER_VARIANT_SHIFT: u32 = 17;
/// How many bits those are.
pub const MEMBER_VARIANT_BITS: u32 = 10;
/// In an outgoing clock, the two bits from here are one of the `EASING_` values.
pub const MEMBER_EASING_SHIFT: u32 = MEMBER_VARIANT_SHIFT;
/// See [`Easing`](throng_core::Easing).
pub const EASING_LINEAR: u32 = 0;
/// The same.
pub const EASING_IN: u32 = 1;
/// The same.
pub const EASING_OUT: u32 = 2;
/// The same.
pub const EASING_IN_OUT: u32 = 3;

/// Flag: the game has hidden it.
pub const MEMBER_HIDDEN: u32 = 1 << 27;
/// Flag: the record has a member at all.
pub const MEMBER_PRESENT: u32 = 1 << 28;
/// The bits from here up count the members that have had the record, so that a new one does not
/// inherit the motion vectors or the level of the last.
pub const MEMBER_SERIAL_SHIFT: u32 = 29;

/// A packed rotation has this many bits for each of the three smallest components of its
/// quaternion. Then come two bits that say which one is left out.
pub const ROTATION_BITS: u32 = 20;
/// In the high word of a packed rotation: what was packed was no rotation.
pub const ROTATION_INVALID: u32 = 1 << 31;

/// New values for some fields of one member. The GPU keeps its own values of the others.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct MemberPatch {
    /// The source of the values.
    pub record: MemberRecord,
    /// The same.
    pub extras: MemberExtras,
    /// The member's index in its crowd.
    pub index: u32,
    /// The bits of its [`Fields`].
    pub fields: u32,
    /// Zeros.
    pub padding: [u32; 2],
}

bitflags::bitflags! {
    /// Some of the fields of a member. In the shader, each has `FIELD_` before its name.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Fields: u32 {
        /// Its position.
        const POSITION = 1;
        /// Its rotation.
        const ROTATION = 1 << 1;
        /// Its scale.
        const SCALE = 1 << 2;
        /// Its velocity.
        const VELOCITY = 1 << 3;
        /// Both of its clocks, and its fade.
        const PLAYBACK = 1 << 4;
        /// With `PLAYBACK`: the fade is from whatever the GPU has been showing.
        const NEW_FADE = 1 << 5;
        /// The colour of its tint.
        const COLOR = 1 << 6;
        /// The flash of its tint.
        const FLASH = 1 << 7;
        /// Its tag.
        const TAG = 1 << 8;
        /// Its variant.
        const VARIANT = 1 << 9;
        /// Whether it is hidden.
        const HIDDEN = 1 << 10;
        /// Its record has another member, or none.
        const WHOLE_RECORD = 1 << 11;
        /// Its place in the crowd's state machine, and its parameters. Those have patches of their own.
        const MACHINE = 1 << 12;
    }
}
