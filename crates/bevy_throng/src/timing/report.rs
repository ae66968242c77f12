//! What the main world, the render world and the GPU each report about a frame.

use std::ops::AddAssign;

use bevy::prelude::*;
use throng_gpu::GpuSpan;

use super::timeline::CpuSpan;

/// One source's measurements of one frame. `frame` is Bevy's `FrameCount` in the main world.
///
/// The three reports of a frame arrive at different times, the GPU's a few frames late.
pub(crate) enum Report {
    MainWorld {
        frame: u32,
        spans: Vec<CpuSpan>,
        counts: PoseCounts,
    },
    RenderWorld {
        frame: u32,
        spans: Vec<CpuSpan>,
        traffic: GpuTraffic,
    },
    Gpu {
        frame: u32,
        spans: Vec<GpuSpan>,
    },
}

/// In the main world: the reports that have arrived from the render world, oldest first.
#[derive(Resource, Default)]
pub(crate) struct RenderReports(pub(crate) Vec<Report>);

/// How much posing was done. As a resource, it holds this frame's totals.
#[derive(Resource, Clone, Copy, Debug, Default)]
pub(crate) struct PoseCounts {
    /// Characters that the compute pass posed.
    pub(crate) on_gpu: usize,
    /// Characters that the CPU back end posed.
    pub(crate) on_cpu: usize,
    /// Distant characters that kept their last pose, and only moved with their transform.
    pub(crate) carried: usize,
    /// The joints of all characters that were posed.
    pub(crate) joints: usize,
    /// The characters with mesh entities that are seen at each level of detail.
    pub(crate) at_level: [u32; LEVEL_COUNT],
}

/// The levels that are counted. Any coarser one counts as the last of them.
pub(crate) const LEVEL_COUNT: usize = throng_instanced::layout::MAX_LEVELS as usize;

impl PoseCounts {
    /// The characters at each level, with the instanced ones.
    pub(crate) fn with_instanced(
        &self,
        instanced: &throng_instanced::Counts,
    ) -> [u32; LEVEL_COUNT] {
        std::array::from_fn(|level| self.at_level[level] + instanced.at_level[level])
    }

    #[inline]
    pub(crate) fn add_at_level(&mut self, level: usize) {
        self.at_level[level.min(LEVEL_COUNT - 1)] += 1;
    }
}

impl AddAssign for PoseCounts {
    fn add_assign(&mut self, other: Self) {
        self.on_gpu += other.on_gpu;
        self.on_cpu += other.on_cpu;
        self.carried += other.carried;
        self.joints += other.joints;
        for (count, other_count) in self.at_level.iter_mut().zip(other.at_level) {
            *count += other_count;
        }
    }
}

/// What went to and from the GPU in one frame, and what is kept there.
#[derive(Clone, Debug, Default)]
pub(crate) struct GpuTraffic {
    pub(crate) bytes_uploaded: u64,
    pub(crate) bytes_read_back: u64,
    /// The label and the size in bytes of each buffer and texture.
    pub(crate) memory: Vec<(&'static str, u64)>,
    /// What the GPU made of the instanced characters, a few frames ago.
    pub(crate) instanced: throng_instanced::Counts,
    /// Whether the device has timestamps, so that a [`Report::Gpu`] will follow.
    pub(crate) has_timestamps: bool,
}
