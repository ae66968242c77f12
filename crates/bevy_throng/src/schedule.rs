//! The plugin's place in a frame.
//!
//! Games order their systems against [`ThrongSystems`] and [`ThrongRenderSystems`]. The private
//! sets here divide those further. Each folder of this crate puts its systems into these sets, so
//! that no folder needs to name a system of another.

use bevy::app::AnimationSystems;
use bevy::asset::{AssetEventSystems, AssetTrackingSystems};
use bevy::camera::CameraUpdateSystems;
use bevy::camera::visibility::VisibilitySystems;
use bevy::ecs::batching::BatchingStrategy;
use bevy::mesh::mark_3d_meshes_as_changed_if_their_assets_changed;
use bevy::pbr::wireframe::check_wireframe_entities_needing_specialization;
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
    /// With a fixed step, all but the last happens in this set in `FixedPreUpdate`.
    Advance,
    /// In `PostUpdate`, after Bevy's animation: binds models that have loaded, and spawns parts.
    /// With a fixed step, models are also bound in this set in `FixedPostUpdate`.
    Prepare,
    /// In `PostUpdate`: an empty set for your IK and look-at targets, once all else has moved.
    Steer,
    /// In `PostUpdate`, before transforms propagate: writes the poses of ragdolls, and moves
    /// entities that follow bones.
    Attach,
    /// In `PostUpdate`, after transforms propagate and before visibility is checked: sets bounds,
    /// morph weights and detail levels.
    Cull,
    /// In `PostUpdate`, after visibility is checked: describes each pose that is needed, and
    /// evaluates those on the CPU back end.
    Evaluate,
    /// With a fixed step, in `FixedFirst`: gives each character that root motion moves the
    /// `Transform` of the last tick again.
    Restore,
    /// With a fixed step, in `RunFixedMainLoop` after the ticks: sets the poses that are drawn, and
    /// the `Transform`s of the characters that root motion moves.
    Interpolate,
}

/// The plugin's systems in the `RenderGraph` schedule. All run before any camera.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ThrongRenderSystems {
    /// Writes palettes and tracked bones. Run a compute pass that reads them after this.
    Evaluate,
    /// Starts copying tracked bones and timings back to the CPU.
    Readback,
    /// Before `Evaluate`: an empty set for your compute shaders that change the members of a crowd.
    /// They have been moved on to this frame's time, and have this frame's changes from the CPU.
    Members,
}

/// The steps of [`ThrongSystems::Advance`], in order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum AdvanceSystems {
    /// Takes in what the render world has reported since the last frame.
    ReceiveFeedback,
    /// Gives each character the tracked bones that have come back from the GPU.
    DeliverBones,
    /// Moves clocks on, applies root motion and triggers clip events.
    Clocks,
}

/// The steps of [`ThrongSystems::Prepare`], in order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum PrepareSystems {
    /// Swaps members of crowds for characters, and back.
    SwapMembers,
    /// Turns the glTF scenes that have a `ThrongScene` into characters.
    TakeOverScenes,
    /// Hands characters that have lost their `AnimationPlayer` back to their `Animator`.
    ReleasePlayers,
    /// Tells characters of the files whose annotations have changed.
    Annotate,
    /// Gives each character its model, once its files have loaded.
    Load,
    /// The same for crowds.
    LoadCrowds,
    /// Copies what each `AnimationPlayer` is playing to its character.
    FollowPlayers,
    /// Gives back to Bevy the scenes that the plugin cannot animate.
    RestoreScenes,
    /// Binds animators to new models, and delivers what the game's requests have caused.
    BindAndDeliver,
    /// Looks up the bones of spring chains.
    Springs,
    /// Checks the bones of hit shapes.
    HitShapes,
    /// Spawns, changes and despawns mesh entities.
    Meshes,
    /// Plans the variants of crowds.
    Variants,
    /// Gives instanced characters their rows, in place of mesh entities.
    Rows,
    /// Triggers `CharacterReady`, whose observers can then find the mesh entities.
    Ready,

    // These need nothing from loading, so they run beside it, between the two steps for scenes.
    /// Takes in what the render world has reported since the frame began.
    ReceiveFeedback,
    /// Frees meshes that are no longer used, and marks the characters that no longer fit in the skin
    /// buffer, or whose props have changed.
    Tidy,
    /// Frees what instanced characters no longer use, and follows changes to their materials.
    TidyRows,
}

/// The steps of [`ThrongSystems::Attach`], in order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum AttachSystems {
    /// Starts ragdolls, and writes their poses.
    Ragdolls,
    /// Moves the joint entities that a `ThrongScene` keeps. A character may be a child of one.
    SceneJoints,
    /// Moves the entities that are attached to bones, and looks up tracked bones.
    Attachments,
}

/// The steps of [`ThrongSystems::Evaluate`], in order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum EvaluateSystems {
    /// Each way of drawing says which of its characters are visible.
    MarkVisible,
    /// Lists the poses for the GPU, and evaluates those for the CPU.
    Pose,
    /// Brings the rows of instanced characters up to date, and adds the poses that they need.
    Rows,
    /// Makes the update of each crowd.
    Members,
    /// Sums up what both of those need.
    Gather,
    /// Adds the extra poses that `Verify` checks the GPU with.
    Probe,
    /// Hands the frame to the render world.
    SendFrame,
}

/// Orders the main world's sets among themselves and against Bevy's.
pub(crate) fn plugin(app: &mut App) {
    order_public_sets(app);
    order_private_sets(app);
}

fn order_public_sets(app: &mut App) {
    use ThrongSystems::{Advance, Attach, Cull, Evaluate, Prepare, Steer};

    app.configure_sets(PreUpdate, Advance.after(AssetTrackingSystems));
    app.configure_sets(
        PostUpdate,
        (
            (Prepare, Steer, Attach, Cull, Evaluate).chain(),
            // Meshes that are made here must reach the renderer in the same frame.
            Prepare.after(AnimationSystems).before(AssetEventSystems),
            Attach.before(TransformSystems::Propagate),
            Cull.after(TransformSystems::Propagate)
                .after(CameraUpdateSystems)
                .before(VisibilitySystems::CalculateBounds),
            // A change of LOD swaps the mesh, which must happen before Bevy looks for the entities
            // that need another pipeline.
            Cull.before(mark_3d_meshes_as_changed_if_their_assets_changed)
                .before(check_wireframe_entities_needing_specialization),
            Evaluate.after(VisibilitySystems::MarkNewlyHiddenEntitiesInvisible),
        ),
    );
}

fn order_private_sets(app: &mut App) {
    let advance = (
        AdvanceSystems::ReceiveFeedback,
        AdvanceSystems::DeliverBones,
        AdvanceSystems::Clocks,
    );
    let prepare = (
        PrepareSystems::SwapMembers,
        PrepareSystems::TakeOverScenes,
        PrepareSystems::ReleasePlayers,
        PrepareSystems::Annotate,
        PrepareSystems::Load,
        PrepareSystems::LoadCrowds,
        PrepareSystems::FollowPlayers,
        PrepareSystems::RestoreScenes,
        PrepareSystems::BindAndDeliver,
        PrepareSystems::Springs,
        PrepareSystems::HitShapes,
        PrepareSystems::Meshes,
        PrepareSystems::Variants,
        PrepareSystems::Rows,
        PrepareSystems::Ready,
    );
    let beside_loading = (
        PrepareSystems::ReceiveFeedback,
        PrepareSystems::Tidy,
        PrepareSystems::TidyRows,
    )
        .chain()
        .after(PrepareSystems::Annotate)
        .before(PrepareSystems::RestoreScenes);
    let attach = (
        AttachSystems::Ragdolls,
        AttachSystems::SceneJoints,
        AttachSystems::Attachments,
    );
    let evaluate = (
        EvaluateSystems::MarkVisible,
        EvaluateSystems::Pose,
        EvaluateSystems::Rows,
        EvaluateSystems::Members,
        EvaluateSystems::Gather,
        EvaluateSystems::Probe,
        EvaluateSystems::SendFrame,
    );
    app.configure_sets(PreUpdate, advance.chain().in_set(ThrongSystems::Advance));
    app.configure_sets(
        PostUpdate,
        (
            prepare.chain().in_set(ThrongSystems::Prepare),
            beside_loading.in_set(ThrongSystems::Prepare),
            attach.chain().in_set(ThrongSystems::Attach),
            evaluate.chain().in_set(ThrongSystems::Evaluate),
        ),
    );
}

/// How to share out a parallel pass that spends tens of nanoseconds on each character. Waking a
/// thread for only a few dozen of them would cost more than it saves. With several batches for each
/// thread, one that wakes late does not hold up the rest.
pub(crate) fn large_batches() -> BatchingStrategy {
    BatchingStrategy::new()
        .min_batch_size(256)
        .batches_per_thread(4)
}

/// Whether the app draws 3D meshes at all. A server does not.
pub(crate) fn has_renderer(app: &App) -> bool {
    let has_render_world = app.get_sub_app(bevy::render::RenderApp).is_some();
    has_render_world && app.is_plugin_added::<bevy::pbr::PbrPlugin>()
}
