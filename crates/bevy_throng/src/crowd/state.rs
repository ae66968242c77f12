//! The private component that holds all that the plugin has made for a crowd.

use bevy::prelude::*;
use throng_core::StateMachine;

use super::component::Crowd;
use super::directory::CrowdDirectory;
use super::outfits::{CrowdOutfits, OutfitInputs};
use super::requests::Epoch;
use crate::character::{LoadedModel, StateMachines};

#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(super) struct CrowdState {
    pub(super) loaded: LoadedModel,
    /// The machines that loading was last asked for.
    pub(super) asked_machines: StateMachines,
    /// The loaded machines that were last checked, each with its layer.
    pub(super) checked_machines: Vec<(usize, StateMachine)>,
    /// The last of them that a crowd can run.
    pub(super) machine: Option<StateMachine>,
    /// The epoch that this state was built for. If the `Crowd` has another, the game has replaced it.
    /// `None` has everything made and sent again.
    pub(super) epoch: Option<Epoch>,
    /// Whether an update of that epoch has been sent.
    pub(super) is_on_gpu: bool,
    /// Whether the variants have changed since they were last planned.
    pub(super) has_new_variants: bool,
    /// What `outfits` were last made from, or failed to be.
    pub(super) outfit_inputs: Option<OutfitInputs>,
    pub(super) outfits: Option<CrowdOutfits>,
    pub(super) directory: CrowdDirectory,
    pub(super) off_gpu: Option<OffGpuReason>,
}

/// Why a crowd is not on the GPU. The game has been told.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OffGpuReason {
    /// The device cannot draw crowds.
    Unsupported,
    /// The catalog has no room for its clips or outfits.
    CatalogFull,
    /// The device has no room for so many members.
    OutOfMemory { members: u32, has_bones: bool },
}

pub(super) fn remove_with_crowd(removed: On<Remove, Crowd>, mut commands: Commands) {
    // The entity is gone by then if the crowd is being despawned.
    commands.entity(removed.entity).try_remove::<CrowdState>();
}
