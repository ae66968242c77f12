//! Finds the GPU debugger that has launched this process, among those of this platform.

use super::debugger::Debugger;
#[cfg(windows)]
use super::pix::Pix;
#[cfg(any(windows, target_os = "linux", target_os = "android"))]
use super::renderdoc::RenderDoc;
use super::xcode::Xcode;

/// The advice that is logged when there is none.
pub(super) const HOW_TO_ATTACH: &str = if cfg!(target_vendor = "apple") {
    "Run the app from Xcode with GPU Frame Capture set to Metal."
} else if cfg!(windows) {
    "Launch the app from RenderDoc, or from PIX with WGPU_BACKEND=dx12 and bevy_throng's `pix` feature."
} else {
    "Launch the app from RenderDoc, or with `renderdoccmd capture --wait-for-exit APP`."
};

pub(super) fn attached_debugger() -> Option<Box<dyn Debugger>> {
    #[cfg(windows)]
    if cfg!(feature = "pix")
        && let Some(pix) = Pix::attached()
    {
        return Some(Box::new(pix));
    }
    #[cfg(any(windows, target_os = "linux", target_os = "android"))]
    if let Some(renderdoc) = RenderDoc::attached() {
        return Some(Box::new(renderdoc));
    }
    if let Some(xcode) = Xcode::attached() {
        return Some(Box::new(xcode));
    }
    None
}
