//! What a device needs to draw instanced characters, and how many it has room for.

use throng_gpu::transfer::{Reservation, binding_limit};

use crate::layout::{CLOCK_CLIP_MASK, Patch, Row, Unit, units_in};

/// Why a device cannot draw instanced characters, or cannot draw their points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unsupported {
    /// It lacks `INDIRECT_FIRST_INSTANCE`.
    #[error("the device cannot start an indirect draw at any instance but the first")]
    FirstInstance,
    /// It lacks one of the abilities that full WebGPU has.
    #[error(
        "the device cannot shade each sample of a pixel, or use storage buffers while it draws"
    )]
    Shading,
    /// A view is too large for a canvas.
    #[error("a view of {width} by {height} pixels needs a larger buffer than the device allows")]
    ViewSize {
        /// In pixels.
        width: u32,
        /// In pixels.
        height: u32,
    },
}

/// How much a device has room for.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most characters.
    pub rows: u32,
    /// The most units in the catalog.
    pub catalog_units: u32,
    /// The most matrices in all of a frame's ranked poses.
    pub pose_matrices: u32,
}

impl Limits {
    /// The device must be able to run the kernel too.
    pub fn of(device: &wgpu::Device, abilities: wgpu::DownlevelFlags) -> Result<Self, Unsupported> {
        use wgpu::DownlevelFlags as Flags;
        if !device
            .features()
            .contains(wgpu::Features::INDIRECT_FIRST_INSTANCE)
        {
            return Err(Unsupported::FirstInstance);
        }
        if !abilities.contains(
            Flags::MULTISAMPLED_SHADING | Flags::VERTEX_STORAGE | Flags::FRAGMENT_WRITABLE_STORAGE,
        ) {
            return Err(Unsupported::Shading);
        }

        // The most that a row takes in any one buffer is a patch for each of its units.
        let bytes = buffer_limit(device);
        let patch_bytes_per_row = u64::from(units_in::<Row>()) * size_of::<Patch>() as u64;
        Ok(Self {
            rows: (bytes / patch_bytes_per_row) as u32,
            catalog_units: ((bytes / size_of::<Unit>() as u64) as u32).min(CLOCK_CLIP_MASK),
            pose_matrices: Reservation::max_pose_matrices(device),
        })
    }
}

/// The most bytes in one buffer. The shaders count them in 32 bits.
pub(crate) fn buffer_limit(device: &wgpu::Device) -> u64 {
    binding_limit(device).min(1 << 31)
}
