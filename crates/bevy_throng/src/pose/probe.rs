//! A request to read poses back from the GPU, and its answer. [`Verify`](crate::Verify) uses them to
//! compare the GPU with the CPU.

use std::ops::Range;

use bevy::prelude::*;
use throng_gpu::PoseList;

/// Extra poses for the compute pass, and what to read back once it has run.
///
/// A probe may get no answer: it is dropped when the GPU is far behind.
pub(crate) struct Probe {
    /// They draw nothing, and write their joints to `bone_slots`.
    pub(crate) poses: PoseList,
    /// Slots of the tracked-bone buffer, which lie after all that characters hold.
    pub(crate) bone_slots: Range<u32>,
    /// Slots of the palette buffer: the palettes of some characters that are really drawn.
    pub(crate) palettes: Vec<Range<u32>>,
}

/// What the GPU wrote for a [`Probe`].
pub(crate) struct ProbeResult {
    /// The `FrameCount` of the frame in which the probe was made.
    pub(crate) frame: u32,
    /// The world matrix in each of [`Probe::bone_slots`].
    pub(crate) bones: Vec<Mat4>,
    /// The matrices of all [`Probe::palettes`], end to end.
    pub(crate) palettes: Vec<Mat4>,
}

/// The results that have arrived from the render world, oldest first.
#[derive(Resource, Default)]
pub(crate) struct ProbeResults(pub(crate) Vec<ProbeResult>);
