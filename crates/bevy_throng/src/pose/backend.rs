//! The choice between the two back ends, and whether the GPU's can be used at all.

use bevy::prelude::*;

/// Where poses are evaluated. As a component, it overrides [`DefaultBackend`] for one character.
///
/// Both give the same pose, so it can change on any frame. Where the device cannot run the
/// kernel, every character uses the CPU, and [`GpuStatus::can_pose`] says so.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[type_path = "bevy_throng"]
pub enum AnimationBackend {
    /// In a compute pass.
    #[default]
    Gpu,
    /// On Bevy's compute threads, with the palettes then uploaded.
    Cpu,
}

impl AnimationBackend {
    /// The CPU for the GPU, and the GPU for the CPU.
    #[must_use]
    pub fn toggled(self) -> Self {
        match self {
            Self::Gpu => Self::Cpu,
            Self::Cpu => Self::Gpu,
        }
    }
}

/// The back end of every character that has no [`AnimationBackend`] component.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_throng"]
pub struct DefaultBackend(pub AnimationBackend);

/// What the renderer has found out about the GPU.
#[derive(Resource, Debug, Default)]
pub struct GpuStatus {
    /// Whether the device can run the kernel, which is the compute shader that poses characters. If
    /// not, every character uses the CPU back end.
    pub(crate) has_kernel: bool,
    /// Counts the times that the palette buffers have lost what they held. It wraps.
    palette_generation: u32,
}

impl GpuStatus {
    /// Whether [`AnimationBackend::Gpu`] works here. If not, as on WebGL2 or after the driver has
    /// refused our shader, characters that ask for it get the CPU.
    pub fn can_pose(&self) -> bool {
        self.has_kernel
    }

    /// Says that the palette buffers no longer hold what was written to them, as after a lost
    /// device or a frame that was never drawn. Everyone in view is then posed again.
    pub(crate) fn invalidate_palettes(&mut self) {
        self.palette_generation = self.palette_generation.wrapping_add(1);
    }

    pub(crate) fn palette_generation(&self) -> u32 {
        self.palette_generation
    }
}
