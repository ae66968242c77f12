//! The unit of work that the evaluator is asked for.

/// The distance in bytes between the uniforms of batches. It is the largest alignment that a
/// device may ask for.
pub(crate) const DISPATCH_STRIDE: usize = 256;

/// A form of the kernel. The first five are *fused*: one dispatch runs all five stages. Each is as
/// fast as it can be made by leaving out what its programs do not need.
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
    /// The staged variant, for some of a listed run whose rig is too large for one workgroup.
    ListedStaged,
    /// For characters with no program, whose previous palette is moved.
    Carry,
    /// For any program, with a dispatch for each stage. It takes rigs that are too large for one
    /// workgroup, and everything in a breakdown.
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
