//! What the main world hands to the render world for one frame.

use bevy::prelude::*;

use super::stock_skins::StockSkin;
use crate::crowd::SentCrowd;
use crate::instanced::InstancedFrame;
use crate::mesh::VisibleMeshes;
use crate::pose::{Probe, ThreadOutput};
use crate::timing::ProfileSettings;

#[derive(Default)]
pub(super) struct Frame {
    /// Bevy's `FrameCount` in the main world.
    pub(super) number: u32,
    /// What each thread has posed, or has listed for the compute pass.
    pub(super) poses: Vec<ThreadOutput>,
    /// Extra poses that check the GPU.
    pub(super) probe: Option<Probe>,
    pub(super) visible: VisibleMeshes,
    pub(super) instanced: InstancedFrame,
    pub(super) crowds: Vec<SentCrowd>,
    /// One past the last slot of the palette buffer that a character holds.
    pub(super) palette_slot_end: u32,
    /// One past the last slot of the tracked-bone buffer that a character holds.
    pub(super) bone_slot_end: u32,
    /// After many of Bevy's own skinned meshes have gone: all that are left.
    pub(super) remaining_stock_skins: Option<Vec<StockSkin>>,
    pub(super) profile: ProfileSettings,
}

/// In the render world: the frame that is being drawn. `None` once its poses have been dealt with,
/// and if the main world has sent none.
#[derive(Resource, Default)]
pub(super) struct CurrentFrame(pub(super) Option<Frame>);
