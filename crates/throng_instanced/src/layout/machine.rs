//! The records of a crowd's state machine.
//!
//! The machine itself is at the end of the crowd's directory: a [`MachineHeader`], a [`MachineStateRecord`]
//! for each state, and then the lists that those point to. Each member has a [`MachineRun`] in its page,
//! and after that the values of the parameters, four to a unit.

use bytemuck::{Pod, Zeroable};

/// A mask of parameters has a bit for each.
pub const MAX_MACHINE_PARAMETERS: u32 = 32;
/// The bits of a state's index in a run's flags.
pub const RUN_STATE_BITS: u32 = 8;

/// The start of a machine.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct MachineHeader {
    /// The number of its states.
    pub state_count: u32,
    /// The number of its parameters.
    pub parameter_count: u32,
    /// The mask of those that are triggers.
    pub triggers: u32,
    /// The units that each member has in its page.
    pub member_units: u32,
}

/// One state.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct MachineStateRecord {
    /// The address of its first [`BlendPoint`]. They go from the lowest position up.
    pub first_point: u32,
    /// At least 1.
    pub point_count: u32,
    /// The address of the first [`TransitionRecord`] that leaves it.
    pub first_transition: u32,
    /// The number of those.
    pub transition_count: u32,
    /// One of the `MODE_` values.
    pub mode: u32,
    /// Its own speed.
    pub speed: f32,
    /// The parameter that multiplies that, or [`NONE`](super::NONE).
    pub speed_by: u32,
    /// The parameter that is its blend position, or [`NONE`](super::NONE).
    pub blend_by: u32,
    /// The address of its first [`SyncMarker`].
    pub first_marker: u32,
    /// The number of those.
    pub marker_count: u32,
    /// The mask of the triggers that its transitions ask for.
    pub triggers: u32,
    /// Zero.
    pub padding: u32,
}

/// One clip of a state.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct BlendPoint {
    /// Its index in the model, or [`REST_POSE`](super::REST_POSE).
    pub clip: u32,
    /// Its place on the line.
    pub position: f32,
    /// How far its phase is ahead of the state's.
    pub offset: f32,
    /// 1 if the clip is a single pose. A blend with a clip that moves has the duration of that one.
    pub is_pose: u32,
}

/// One sync marker of a state.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct SyncMarker {
    /// In 0..1.
    pub phase: f32,
    /// The same for all markers with one name.
    pub name: u32,
    /// Zeros.
    pub padding: [u32; 2],
}

/// One transition.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct TransitionRecord {
    /// The state that it leads to.
    pub destination: u32,
    /// The address of its first [`ConditionRecord`].
    pub first_condition: u32,
    /// The number of those.
    pub condition_count: u32,
    /// The mask of the triggers that it uses up.
    pub triggers: u32,
    /// In seconds.
    pub fade: f32,
    /// In 0..=1, or negative if it has no exit time.
    pub exit_at: f32,
    /// Its easing at [`RUN_EASING_SHIFT`], and [`RUN_LOCKED`] if it is uninterruptible.
    pub run_flags: u32,
    /// 1 if it keeps the same foot down.
    pub is_in_step: u32,
}

/// One condition.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct ConditionRecord {
    /// The parameter's index.
    pub parameter: u32,
    /// The `HOLDS_` flags of the cases in which it holds.
    pub cases: u32,
    /// What the parameter is compared with.
    pub threshold: f32,
    /// Zero.
    pub padding: u32,
}

/// Flag: the condition holds below its threshold.
pub const HOLDS_BELOW: u32 = 1;
/// Flag: it holds at it.
pub const HOLDS_AT: u32 = 2;
/// Flag: it holds above it.
pub const HOLDS_ABOVE: u32 = 4;

/// One member's progress through the machine.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct MachineRun {
    /// Its state, then the one that is fading out, and then the other `RUN_` fields.
    pub flags: u32,
    /// In lengths of the state's clip: in 0..=1, or in 1..2 on the way back of a ping-pong.
    pub position: f32,
    /// The same for the state that is fading out.
    pub outgoing_position: f32,
    /// What each second adds to that.
    pub outgoing_rate: f32,
    /// The length of the fade in seconds.
    pub fade_length: f32,
    /// What is left of that. It is zero if there is no fade.
    pub fade_remaining: f32,
    /// The blend position that the state which is fading out had.
    pub outgoing_blend: f32,
    /// Zero.
    pub padding: u32,
}

/// The two bits from here are the fade's `EASING_` value.
pub const RUN_EASING_SHIFT: u32 = 2 * RUN_STATE_BITS;
/// Flag: no transition is taken while the fade lasts.
pub const RUN_LOCKED: u32 = 1 << 18;

/// New values for some words of one unit of a member's run or parameters.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct MachinePatch {
    /// The source of the values.
    pub words: [u32; 4],
    /// The member's index in its crowd.
    pub index: u32,
    /// Which of its units.
    pub unit: u32,
    /// A bit for each word that is written.
    pub mask: u32,
    /// Zero.
    pub padding: u32,
}
