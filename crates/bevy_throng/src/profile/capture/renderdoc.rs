//! RenderDoc's own API. wgpu calls it only in builds with debug assertions.

use std::ptr::{NonNull, null_mut};

use libloading::Library;
use renderdoc_sys::{RENDERDOC_API_1_4_1, eRENDERDOC_API_Version_1_4_1, pRENDERDOC_GetAPI};

use super::debugger::Debugger;

pub(super) struct RenderDoc {
    api: NonNull<RENDERDOC_API_1_4_1>,
    _library: Library,
}

impl RenderDoc {
    /// `None` unless RenderDoc has put itself into this process.
    pub(super) fn attached() -> Option<Self> {
        let (library, mut api) = (loaded_library()?, null_mut());
        // SAFETY: this is the type that RenderDoc's header gives the symbol, and `api` outlives the call.
        unsafe {
            (*library
                .get::<pRENDERDOC_GetAPI>(b"RENDERDOC_GetAPI\0")
                .ok()?)?(eRENDERDOC_API_Version_1_4_1, &mut api)
        };
        Some(Self {
            api: NonNull::new(api.cast())?,
            _library: library,
        })
    }
}

impl Debugger for RenderDoc {
    fn begin(&self, _: &wgpu::Device) {
        // SAFETY: the table lives as long as the library, and version 1.4.1 has this entry. Null
        // stands for any device and any window.
        unsafe {
            (*self.api.as_ptr())
                .StartFrameCapture
                .map(|start| start(null_mut(), null_mut()))
        };
    }

    fn end(&self, _: &wgpu::Device) {
        // SAFETY: as in `begin`. With no capture under way, it does nothing.
        unsafe {
            (*self.api.as_ptr())
                .EndFrameCapture
                .map(|end| end(null_mut(), null_mut()))
        };
    }
}

#[cfg(windows)]
fn loaded_library() -> Option<Library> {
    libloading::os::windows::Library::open_already_loaded("renderdoc.dll")
        .ok()
        .map(Into::into)
}

#[cfg(not(windows))]
fn loaded_library() -> Option<Library> {
    use libloading::os::unix;
    const RTLD_NOLOAD: i32 = 4;
    let name = if cfg!(target_os = "android") {
        "libVkLayer_GLES_RenderDoc.so"
    } else {
        "librenderdoc.so"
    };
    // SAFETY: with `RTLD_NOLOAD` nothing is loaded, so no initialiser runs.
    unsafe { unix::Library::open(Some(name), unix::RTLD_NOW | RTLD_NOLOAD) }
        .ok()
        .map(Into::into)
}
