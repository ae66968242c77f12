//! What a capture needs of a GPU debugger. RenderDoc, PIX and Xcode each provide it.

use std::path::PathBuf;

pub(super) trait Debugger {
    /// Starts a capture. Call it before a frame has recorded anything, with no capture under way.
    fn begin(&self, device: &wgpu::Device) -> Result<(), CaptureError>;

    /// Ends the capture. Call it after `begin`, once all work has been submitted and has finished.
    /// Returns the file that it was written to, if the debugger says.
    fn end(&self, device: &wgpu::Device) -> Result<Option<PathBuf>, CaptureError>;
}

/// Why there is no capture, in words that follow "because".
#[derive(Debug, thiserror::Error)]
#[allow(dead_code, reason = "each platform has only some of the debuggers")]
pub(super) enum CaptureError {
    #[error("the debugger is no longer attached")]
    Detached,
    #[error("this version of the debugger has no function {0}")]
    MissingFunction(&'static str),
    #[error("RenderDoc is not watching the device. It can capture Vulkan, DX12 and OpenGL")]
    RenderDocNotStarted,
    #[error("RenderDoc could not write it. Its own log says why")]
    RenderDocNotWritten,
    #[error("PIX gave the error {0:#010x}. It can capture only with WGPU_BACKEND=dx12")]
    Pix(i32),
}
