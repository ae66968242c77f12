//! The GPU back end of `bevy_throng`: skeletal animation in a wgpu compute pass, for any engine.
//!
//! Each frame, push every character's [`Program`](throng_core::Program) into a [`PoseList`]. A
//! [`Kernel`] uploads the lists, and writes world-space skinning matrices into a buffer of yours.
//!
//! A character's *palette* is its skinning matrices, one for each entry of its rig's
//! [`binds`](throng_core::Rig::binds).
//!
//! ```no_run
//! # use throng_gpu::*;
//! # fn frame(kernel: &mut Kernel, playback: &throng_core::Playback, palettes: &wgpu::Buffer, encoder: &mut wgpu::CommandEncoder) -> Result<(), GpuError> {
//! let mut list = PoseList::default();
//! if let Some(model) = playback.model()
//!     && let Some(program) = playback.program(glam::Affine3A::IDENTITY)
//! {
//!     let mut outputs = Outputs::default();
//!     outputs.palette = Some(PaletteSlot(0));
//!     list.push(model, &program, &outputs);
//! }
//! let targets = Targets::new(palettes);
//! kernel.upload(encoder, &[&list], &targets)?;
//! kernel.dispatch(encoder, &targets, &mut GpuTimer::off());
//! # Ok(()) }
//! ```

// `kernel` joins three parts: `resident` holds the rigs and clips that stay on the GPU, `frame`
// makes one frame's list of work, and `evaluator` runs the shader over both. `frame` imports the
// other two, and they import neither it nor each other.
mod buffer;
mod compile;
mod error;
mod error_scope;
mod evaluator;
mod frame;
mod headless;
mod kernel;
mod loss;
mod readback;
mod resident;
mod stage;
mod timer;
mod uploader;

pub use error::GpuError;
pub use evaluator::bindings::Targets;
pub use frame::list::PoseList;
pub use frame::outputs::{BoneRows, BoneSlot, Outputs, PaletteSlot, Socket};
pub use headless::{Headless, ReadPose};
pub use kernel::Kernel;
pub use stage::Stage;
pub use timer::{GpuSpan, GpuTimer};

/// Shared with the other crates of `bevy_throng`, and not part of the stable API.
#[doc(hidden)]
pub mod transfer {
    pub use crate::buffer::{
        FrameBuffer, binding_limit, create_buffer, is_good_size, with_headroom,
    };
    pub use crate::compile::try_compile;
    pub use crate::error_scope::caught_error;
    pub use crate::frame::outputs::{RankedPose, Springs, to_rows};
    pub use crate::frame::reservation::Reservation;
    pub use crate::loss::is_lost;
    pub use crate::readback::Readback;
    pub use crate::uploader::{BufferWrite, Staging, Uploader};
}
