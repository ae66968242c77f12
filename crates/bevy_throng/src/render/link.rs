//! What the main world and the render world leave for each other.

use std::sync::{Arc, Mutex, MutexGuard};

use bevy::prelude::*;
use throng_gpu::{BoneRows, GpuError};

use crate::frame::Frame;
use crate::profile::Report;
use crate::verify::Probed;

#[derive(Resource, Clone, Default)]
pub(crate) struct Link(Arc<Mutex<Mailbox>>);

impl Link {
    pub(crate) fn lock(&self) -> MutexGuard<'_, Mailbox> {
        crate::error::lock(&self.0)
    }
}

#[derive(Default)]
pub(crate) struct Mailbox {
    /// For the render world to draw.
    pub(crate) ready: Option<Frame>,
    /// For the main world to reuse.
    pub(crate) drawn: Option<Frame>,
    /// The palette slots that fit beside Bevy's own skins.
    pub(crate) palette_capacity: u32,
    /// Counts the times that the palette buffers lost what they held.
    pub(crate) epoch: u32,
    /// Counts the devices that the renderer has started on.
    pub(crate) devices: u32,
    pub(crate) kernel_error: Option<GpuError>,
    /// The latest tracked bones, by slot, and the frame that they are from.
    pub(crate) bones: Option<(u32, Vec<BoneRows>)>,
    pub(crate) probed: Vec<Probed>,
    pub(crate) reports: Vec<Report>,
}

impl Mailbox {
    pub(crate) fn lose_palettes(&mut self) {
        self.epoch = self.epoch.wrapping_add(1);
    }
}
