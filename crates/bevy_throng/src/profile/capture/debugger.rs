//! Finds the GPU debugger that is in this process.

#[cfg(windows)]
use super::pix::Pix;
#[cfg(any(windows, target_os = "linux", target_os = "android"))]
use super::renderdoc::RenderDoc;

pub(super) const HOW_TO_ATTACH: &str = if cfg!(target_vendor = "apple") {
    "Run the app from Xcode with GPU Frame Capture set to Metal."
} else if cfg!(windows) {
    "Launch the app from RenderDoc, or from PIX with WGPU_BACKEND=dx12 and bevy_throng's `pix` feature."
} else {
    "Launch the app from RenderDoc, or with `renderdoccmd capture --wait-for-exit APP`."
};

pub(super) trait Debugger {
    /// Call it before a frame has recorded anything, with no capture under way.
    fn begin(&self, device: &wgpu::Device);
    /// Call it after `begin`, once all work has been submitted and has finished.
    fn end(&self, device: &wgpu::Device);
}

pub(super) fn attached() -> Option<Box<dyn Debugger>> {
    #[cfg(windows)]
    if let Some(pix) = Pix::attached().filter(|_| cfg!(feature = "pix")) {
        return Some(Box::new(pix));
    }
    #[cfg(any(windows, target_os = "linux", target_os = "android"))]
    if let Some(renderdoc) = RenderDoc::attached() {
        return Some(Box::new(renderdoc));
    }
    Xcode::is_attached().then(|| Box::new(Xcode) as _)
}

/// Reached through wgpu.
struct Xcode;

impl Xcode {
    fn is_attached() -> bool {
        // Xcode sets the first when it launches the app, and a user can set the second.
        let names = ["METAL_CAPTURE_ENABLED", "MTL_CAPTURE_ENABLED"];
        cfg!(target_vendor = "apple") && names.iter().any(|name| std::env::var_os(name).is_some())
    }
}

impl Debugger for Xcode {
    fn begin(&self, device: &wgpu::Device) {
        // SAFETY: the trait's one caller has no capture under way, and the frame has recorded nothing.
        unsafe { device.start_graphics_debugger_capture() };
    }

    fn end(&self, device: &wgpu::Device) {
        // SAFETY: that caller has begun this capture, and has waited for all its work.
        unsafe { device.stop_graphics_debugger_capture() };
    }
}
