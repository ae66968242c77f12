//! Captures with RenderDoc, through the library that it loads into an app that it launches.
//!
//! wgpu can call that library too, but does so only in builds with debug assertions.

use std::ptr::{NonNull, null_mut};

use libloading::Library;
use renderdoc_sys::{RENDERDOC_API_1_4_1, eRENDERDOC_API_Version_1_4_1, pRENDERDOC_GetAPI};

use super::debugger::Debugger;

pub(super) struct RenderDoc {
    /// RenderDoc's table of functions, which lies in the library.
    api: NonNull<RENDERDOC_API_1_4_1>,
    /// Keeps `api` valid.
    _library: Library,
}

impl RenderDoc {
    /// `None` unless RenderDoc has loaded its library into this process.
    pub(super) fn attached() -> Option<Self> {
        let library = already_loaded_library()?;
        // SAFETY: this is the type that RenderDoc's header gives the symbol.
        let symbol = unsafe { library.get::<pRENDERDOC_GetAPI>(b"RENDERDOC_GetAPI\0") }.ok()?;
        let get_api = (*symbol)?;

        // The pointer stays null if this RenderDoc is too old to have the version.
        let mut api = null_mut();
        // SAFETY: the library is still loaded, and `api` outlives the call.
        unsafe { get_api(eRENDERDOC_API_Version_1_4_1, &mut api) };
        Some(Self {
            api: NonNull::new(api.cast())?,
            _library: library,
        })
    }
}

impl Debugger for RenderDoc {
    fn begin(&self, _: &wgpu::Device) {
        // SAFETY: the table lives as long as the library, and version 1.4.1 has this entry.
        let entry = unsafe { (*self.api.as_ptr()).StartFrameCapture };
        if let Some(start_frame_capture) = entry {
            // SAFETY: RenderDoc takes the null pointers to mean any device and any window.
            unsafe { start_frame_capture(null_mut(), null_mut()) };
        }
    }

    fn end(&self, _: &wgpu::Device) {
        // SAFETY: the table lives as long as the library, and version 1.4.1 has this entry.
        let entry = unsafe { (*self.api.as_ptr()).EndFrameCapture };
        if let Some(end_frame_capture) = entry {
            // SAFETY: the null pointers are as in `begin`. With no capture under way, it does
            // nothing.
            unsafe { end_frame_capture(null_mut(), null_mut()) };
        }
    }
}

#[cfg(windows)]
fn already_loaded_library() -> Option<Library> {
    libloading::os::windows::Library::open_already_loaded("renderdoc.dll")
        .ok()
        .map(Into::into)
}

#[cfg(not(windows))]
fn already_loaded_library() -> Option<Library> {
    use libloading::os::unix;

    /// Has `dlopen` fail unless the library is loaded already. libloading has no name for it.
    const RTLD_NOLOAD: i32 = 4;

    let name = if cfg!(target_os = "android") {
        "libVkLayer_GLES_RenderDoc.so"
    } else {
        "librenderdoc.so"
    };
    // SAFETY: with `RTLD_NOLOAD` nothing is loaded, so no initialiser runs.
    let library = unsafe { unix::Library::open(Some(name), unix::RTLD_NOW | RTLD_NOLOAD) };
    library.ok().map(Into::into)
}
