//! Captures with Xcode's Metal debugger, which wgpu can start and stop.

use std::path::PathBuf;

use super::debugger::{CaptureError, Debugger};

/// Either of these environment variables lets Metal capture. Xcode sets the first when it launches
/// the app, and a user can set the second.
const CAPTURE_VARIABLES: [&str; 2] = ["METAL_CAPTURE_ENABLED", "MTL_CAPTURE_ENABLED"];

pub(super) struct Xcode;

impl Xcode {
    /// `None` unless this is an Apple platform, and Metal has been told to allow captures.
    pub(super) fn attached() -> Option<Self> {
        let is_set = |name| std::env::var_os(name).is_some();
        let is_attached =
            cfg!(target_vendor = "apple") && CAPTURE_VARIABLES.into_iter().any(is_set);
        is_attached.then_some(Self)
    }
}

/// wgpu does not say whether either call has worked.
impl Debugger for Xcode {
    fn begin(&self, device: &wgpu::Device) -> Result<(), CaptureError> {
        // SAFETY: the one caller, `begin_capture`, has no capture under way, and runs before the
        // frame has recorded anything.
        unsafe { device.start_graphics_debugger_capture() };
        Ok(())
    }

    fn end(&self, device: &wgpu::Device) -> Result<Option<PathBuf>, CaptureError> {
        // SAFETY: the one caller, `end_capture`, runs only while a capture is under way, and has
        // waited for all its work.
        unsafe { device.stop_graphics_debugger_capture() };
        Ok(None)
    }
}
