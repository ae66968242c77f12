//! The plugin's place in a frame.

use bevy::prelude::*;

/// The plugin's systems in the main world, in the order in which they run.
///
/// Time moves before `Update`. So there, events have been delivered, root motion has been
/// applied, and [`Bones`](crate::Bones) gives the pose that this frame will draw, unless you go on
/// to change it. Steering applies after blending, wherever a pose is evaluated.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ThrongSystems {
    /// In `PreUpdate`: moves clocks on, applies root motion, triggers events and delivers readbacks.
    Advance,
    /// In `PostUpdate`, after Bevy's animation: binds models that have loaded, and spawns parts.
    Prepare,
    /// In `PostUpdate`: an empty set for your IK and look-at targets, once all else has moved.
    Steer,
    /// In `PostUpdate`, before transforms propagate: moves entities that follow bones.
    Attach,
    /// In `PostUpdate`, after transforms propagate and before visibility is checked: sets bounds,
    /// morph weights and detail levels.
    Cull,
    /// In `PostUpdate`, after visibility is checked: describes each pose that is needed, and
    /// evaluates those on the CPU back end.
    Evaluate,
}

/// The plugin's systems in the `RenderGraph` schedule. Both run before any camera.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ThrongRenderSystems {
    /// Writes palettes and tracked bones. Run a compute pass that reads them after this.
    Evaluate,
    /// Starts copying tracked bones and timings back to the CPU.
    Readback,
}

/// For passes that spend tens of nanoseconds on a character, where waking a thread for a few
/// dozen of them costs more than it saves.
pub(crate) fn light_work() -> bevy::ecs::batching::BatchingStrategy {
    bevy::ecs::batching::BatchingStrategy::new().min_batch_size(256)
}
