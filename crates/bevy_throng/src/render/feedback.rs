//! What the render world tells the main world.

use bevy::prelude::*;
use throng_gpu::GpuError;

use crate::crowd::CrowdFeedback;
use crate::pose::{BonesOfFrame, ProbeResult};
use crate::timing::Report;

pub(super) enum Feedback {
    /// How many slots of the palette buffer fit beside Bevy's own skins.
    PaletteCapacity(u32),
    /// The palette buffers no longer hold what was written to them.
    PalettesLost,
    /// The compute pass cannot run, or a shader has been refused, so the CPU back end must take over.
    KernelFailed(GpuError),
    /// The instanced characters need a larger buffer than the device allows.
    InstancingFailed(GpuError),
    /// A view can have no canvas, so meshes must take the place of points.
    PointsFailed(throng_instanced::Unsupported),
    Crowd(CrowdFeedback),
    /// What the GPU has culled in an earlier frame, which says how much room crowds want.
    Culled(throng_instanced::Counts),
    /// The tracked bones of an earlier frame have come back from the GPU.
    TrackedBones(BonesOfFrame),
    ProbeAnswered(ProbeResult),
    Measured(Report),
}

/// In the render world: feedback that is waiting to be posted.
#[derive(Resource, Default)]
pub(super) struct Outbox(pub(super) Vec<Feedback>);

impl Outbox {
    pub(super) fn push(&mut self, feedback: Feedback) {
        self.0.push(feedback);
    }
}
