//! The GPU back end of `bevy_throng`: skeletal animation in a wgpu compute pass, for any engine.
//!
//! Each frame, push every character's [`Program`](throng_core::Program) into a [`PoseList`]. A
//! [`Kernel`] uploads the lists, and writes world-space skinning matrices into a buffer of yours.
//!
//! ```no_run
//! # use throng_gpu::*;
//! # fn frame(kernel: &mut Kernel, playback: &throng_core::Playback, palettes: &wgpu::Buffer, encoder: &mut wgpu::CommandEncoder) -> Result<(), GpuError> {
//! let mut list = PoseList::default();
//! if let (Some(model), Some(program)) = (playback.model(), playback.program(glam::Affine3A::IDENTITY)) {
//!     let mut outputs = Outputs::default();
//!     outputs.palette = Some(PaletteSlot(0));
//!     list.push(model, &program, &outputs);
//! }
//! let targets = Targets::new(palettes);
//! kernel.upload(encoder, &[&list], &targets)?;
//! kernel.dispatch(encoder, &targets, &mut GpuTimer::off());
//! # Ok(()) }
//! ```

mod buffer;
mod error;
mod headless;
mod kernel;
mod key_texture;
mod library;
mod list;
mod pipelines;
mod plan;
mod readback;
mod stage;
mod timer;
mod uploader;

pub use error::GpuError;
pub use headless::{Headless, ReadPose};
pub use kernel::{Kernel, Targets};
pub use list::{BoneRows, BoneSlot, Outputs, PaletteSlot, PoseList, Socket};
pub use stage::Stage;
pub use timer::{GpuSpan, GpuTimer};

/// Shared with `bevy_throng`, and not part of the stable API.
#[doc(hidden)]
pub mod transfer {
    pub use crate::buffer::binding_limit;
    pub use crate::readback::Readback;
    pub use crate::uploader::{Staging, Uploader};
}
