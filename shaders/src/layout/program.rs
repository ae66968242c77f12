//! The records of one character's program, which are among its list's words.
//!
//! A program blends poses on a stack, with an [`OpRecord`] for each step. If the character has
//! *extras*, the ops are followed by an [`ExtrasHeader`], then its [`SteeringRecord`]s, its
//! [`SocketRecord`]s and its [`TrackedBoneRecord`]s. Masks and frozen poses are wherever the ops
//! say that they are.

use bytemuck::{Pod, Zeroable};

use super::bindings::words_in;
use super::work::Sample;

/// Combines a second pose, the *operand*, with the pose on top of the stack.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct OpRecord {
    /// One of the `ACTION_` codes, and above it one of the `OPERAND_` codes.
    pub code: u32,
    /// How much of the operand is used.
    pub weight: f32,
    /// The offset among the list's words of an `f32` for each joint, which multiplies the weight.
    /// [`NONE`](crate::NONE) if there is no mask.
    pub mask: u32,
    /// The operand, if it is a clip or a frozen pose.
    pub sample: Sample,
}

/// The bits of [`OpRecord::code`] from here up are the operand's code.
pub const CODE_OPERAND_SHIFT: u32 = 8;
/// The bits below those are the action.
pub const CODE_ACTION_MASK: u32 = (1 << CODE_OPERAND_SHIFT) - 1;

/// Puts the operand on the stack.
pub const ACTION_PUSH: u32 = 0;
/// Moves the top pose towards the operand.
pub const ACTION_BLEND: u32 = 1;
/// Applies the operand, a difference, to the top pose.
pub const ACTION_ADD: u32 = 2;
/// Turns the top pose into its difference from the operand.
pub const ACTION_SUBTRACT: u32 = 3;
/// Joins the operand to a weighted mean. Only graphs use this action and the next.
pub const ACTION_MIX: u32 = 4;
/// Joins the operand to a weighted sum.
pub const ACTION_SUM: u32 = 5;

/// The operand is a clip at one time, or the rest pose.
pub const OPERAND_CLIP: u32 = 0;
/// The operand is a pose that was evaluated earlier: a [`TrsRecord`] for each joint.
pub const OPERAND_FROZEN: u32 = 1;
/// The operand is taken off the top of the stack. Only this code and the next pop the stack.
pub const OPERAND_TOP: u32 = 2;
/// The operand is taken from under the top of the stack.
pub const OPERAND_UNDER: u32 = 3;

/// A joint's local transform.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct TrsRecord {
    /// Its translation.
    pub translation: [f32; 3],
    /// Its rotation, as a quaternion with `w` last.
    pub rotation: [f32; 4],
    /// Its scale.
    pub scale: [f32; 3],
}

/// How many records of each type follow, and where the springs are.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ExtrasHeader {
    /// The number of [`SteeringRecord`]s.
    pub steering_count: u32,
    /// The number of [`SocketRecord`]s.
    pub socket_count: u32,
    /// The number of [`TrackedBoneRecord`]s.
    pub tracked_count: u32,
    /// The offset among the list's words of a [`SpringStepRecord`](crate::SpringStepRecord), or
    /// [`NONE`](crate::NONE).
    pub springs: u32,
}

/// One change to one joint after blending.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SteeringRecord {
    /// One of the `STEER_` codes.
    pub kind: u32,
    /// The joint, which for IK is the end of the limb.
    pub joint: u32,
    /// In 0..=1.
    pub weight: f32,
    /// The arguments that the kind names, then zeros. [`ReplaceArguments`] are the longest.
    pub arguments: [u32; words_in::<ReplaceArguments>()],
}

/// Blends the joint towards a transform, with [`ReplaceArguments`].
pub const STEER_REPLACE: u32 = 0;
/// Adds a difference to the joint, with [`OffsetArguments`].
pub const STEER_OFFSET: u32 = 1;
/// Turns the joint towards a point, with [`LookAtArguments`].
pub const STEER_LOOK_AT: u32 = 2;
/// Puts the joint on a point by two-bone IK, with [`ReachArguments`].
pub const STEER_REACH: u32 = 3;

/// The arguments of [`STEER_REPLACE`].
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ReplaceArguments {
    /// The local transform to blend towards.
    pub to: TrsRecord,
    /// For translation, rotation and scale: 1 to replace it, or 0 to leave it.
    pub channels: [f32; 3],
}

/// The arguments of [`STEER_OFFSET`].
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct OffsetArguments {
    /// The difference, which is applied as an additive layer's is.
    pub by: TrsRecord,
}

/// The arguments of [`STEER_LOOK_AT`].
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct LookAtArguments {
    /// The point to face, in model space.
    pub target: [f32; 3],
    /// The axis that faces it, in the joint's space.
    pub forward: [f32; 3],
    /// The cosine and sine of half the largest angle that the joint may turn by.
    pub half_limit: [f32; 2],
}

/// The arguments of [`STEER_REACH`].
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ReachArguments {
    /// The point to reach, in model space.
    pub target: [f32; 3],
    /// The point that the limb bends towards, in model space.
    pub pole: [f32; 3],
    /// 1 if there is a pole, or 0 to ignore it.
    pub has_pole: f32,
}

/// Asks for one more palette matrix, for something that is fixed to a joint.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SocketRecord {
    /// The joint.
    pub joint: u32,
    /// The palette slot that is written.
    pub slot: u32,
    /// 1 to write that slot of the previous palettes too, or 0.
    pub fresh: u32,
    /// The columns of the matrix that says where the thing sits on the joint.
    pub joint_from_socket: [[f32; 3]; 4],
}

/// Asks for a joint's world matrix.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct TrackedBoneRecord {
    /// The joint.
    pub joint: u32,
    /// The slot that is written, in the buffer of tracked bones.
    pub slot: u32,
}
