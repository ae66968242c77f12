//! The unit of work that the evaluator is asked for, and how much of it fits in a workgroup.

use throng_core::Model;
use throng_shaders::WORKGROUP_SIZE;

/// The distance in bytes between the uniforms of batches. It is the largest alignment that a
/// device may ask for.
pub(crate) const DISPATCH_STRIDE: usize = 256;

/// A form of the kernel, which is made faster by leaving out what its programs do not need.
///
/// Those from `Flat` to `Listed` are *fused*: one dispatch runs all five stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Variant {
    /// For programs that only blend clips into one pose.
    Flat,
    /// For programs that need the stack, frozen poses or steering.
    General,
    /// For programs whose poses carry a weight for each channel, as Bevy's graphs need.
    Graph,
    /// The general variant, with spring bones.
    Springs,
    /// The variant for graphs, with spring bones.
    GraphSprings,
    /// The flat variant, for one listed run of a [`Reservation`](crate::transfer::Reservation).
    Listed,
    /// The staged variant, for part of a listed run whose rig is too large for one workgroup.
    ListedStaged,
    /// For characters with no program, whose previous palette is moved.
    Carry,
    /// For any program, with a dispatch for each stage. It takes rigs that are too large for one
    /// workgroup. In a breakdown it takes every character that is neither carried nor listed.
    Staged,
}

/// Workgroups that run one variant together.
pub(crate) struct Batch {
    pub(crate) variant: Variant,
    /// The offset in bytes of its [`Dispatch`](throng_shaders::Dispatch) in the buffer of uniforms,
    /// which is a multiple of [`DISPATCH_STRIDE`].
    pub(crate) dispatch_offset: u32,
    /// How many workgroups to start.
    pub(crate) group_count: u32,
    /// Set only in a *breakdown*, which times each stage of each model. There a batch has one
    /// model, and is staged, carried or listed.
    pub(crate) model_name: Option<String>,
}

/// Whether a model has more joints than a workgroup has threads, so that no fused variant can pose it.
pub(crate) fn exceeds_workgroup(model: &Model) -> bool {
    model.rig().joints().len() > WORKGROUP_SIZE as usize
}

/// How many characters a workgroup poses at once, with a thread for each joint. At least one.
pub(crate) fn characters_per_turn(model: &Model) -> usize {
    (WORKGROUP_SIZE as usize / model.rig().joints().len()).max(1)
}
