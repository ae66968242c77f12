//! Finds the GPU debugger that is in this process, and talks to those that wgpu does not.

#[cfg(any(windows, target_os = "linux", target_os = "android"))]
use super::renderdoc::RenderDoc;

pub(super) const HOW_TO_ATTACH: &str = if cfg!(target_vendor = "apple") {
    "Run the app from Xcode with GPU Frame Capture set to Metal."
} else if cfg!(windows) {
    "Launch the app from RenderDoc, or from PIX with WGPU_BACKEND=dx12 and bevy_throng's `pix` feature."
} else {
    "Launch the app from RenderDoc, or with `renderdoccmd capture --wait-for-exit APP`."
};

pub(super) fn is_attached() -> bool {
    cfg_select! {
        target_vendor = "apple" => {
            // Xcode sets the first when it launches the app, and a user can set the second.
            ["METAL_CAPTURE_ENABLED", "MTL_CAPTURE_ENABLED"].iter().any(|name| std::env::var_os(name).is_some())
        }
        windows => { RenderDoc::attached().is_some() || windows::pix().is_some() }
        any(target_os = "linux", target_os = "android") => { RenderDoc::attached().is_some() }
        _ => { false }
    }
}

/// Returns `false` if it is for wgpu to begin the capture.
pub(super) fn begin() -> bool {
    cfg_select! {
        windows => { windows::pix().map(windows::begin).or_else(|| RenderDoc::attached().map(|api| api.begin())).is_some() }
        any(target_os = "linux", target_os = "android") => { RenderDoc::attached().map(|api| api.begin()).is_some() }
        _ => { false }
    }
}

/// Returns `false` if it is for wgpu to end the capture.
pub(super) fn end() -> bool {
    cfg_select! {
        windows => { windows::pix().map(windows::end).or_else(|| RenderDoc::attached().map(|api| api.end())).is_some() }
        any(target_os = "linux", target_os = "android") => { RenderDoc::attached().map(|api| api.end()).is_some() }
        _ => { false }
    }
}

#[cfg(windows)]
mod windows {
    use std::ffi::{CStr, c_char, c_void};
    use std::ptr::NonNull;

    type Module = NonNull<c_void>;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleA(name: *const c_char) -> Option<Module>;
        fn GetProcAddress(module: Module, name: *const c_char) -> Option<unsafe extern "system" fn()>;
    }

    fn module(name: &CStr) -> Option<Module> {
        // SAFETY: the name is a C string, and the call only looks among loaded modules.
        unsafe { GetModuleHandleA(name.as_ptr()) }
    }

    pub(super) fn pix() -> Option<Module> {
        module(c"WinPixGpuCapturer.dll").filter(|_| cfg!(feature = "pix"))
    }

    /// PIX's `PIXCaptureParameters` is a union, whose GPU member is the file's name alone. The
    /// rest leaves room for its largest member.
    #[repr(C)]
    struct Parameters {
        file: *const u16,
        rest: [u64; 31],
    }

    pub(super) fn begin(pix: Module) {
        let file: Vec<u16> = "throng.wpix\0".encode_utf16().collect();
        // SAFETY: `pix` is loaded, and exports this function with this signature: it is the one
        // that `PIXBeginCapture` calls. The parameters and the name outlive the call.
        unsafe {
            if let Some(begin) = GetProcAddress(pix, c"BeginProgrammaticGpuCapture".as_ptr()) {
                let begin: unsafe extern "system" fn(*const Parameters) -> i32 = std::mem::transmute(begin);
                begin(&Parameters { file: file.as_ptr(), rest: [0; 31] });
            }
        }
    }

    pub(super) fn end(pix: Module) {
        // SAFETY: as in `begin`, for the function that `PIXEndCapture` calls. It takes nothing.
        unsafe {
            if let Some(end) = GetProcAddress(pix, c"EndProgrammaticGpuCapture".as_ptr()) {
                let end: unsafe extern "system" fn() -> i32 = std::mem::transmute(end);
                end();
            }
        }
    }
}
