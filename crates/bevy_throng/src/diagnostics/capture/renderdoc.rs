//! Captures with RenderDoc, through the library that it loads into an app that it launches.
//!
//! wgpu can call that library too, but does so only in builds with debug assertions.

use std::ffi::CStr;
use std::path::PathBuf;
use std::ptr::{NonNull, null_mut};

use libloading::Library;
use renderdoc_sys::{RENDERDOC_API_1_4_1, eRENDERDOC_API_Version_1_4_1, pRENDERDOC_GetAPI};

use super::debugger::{CaptureError, Debugger};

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

    fn functions(&self) -> &RENDERDOC_API_1_4_1 {
        // SAFETY: the table lives as long as the library, and RenderDoc never changes it.
        unsafe { self.api.as_ref() }
    }

    /// How many captures it has written to files.
    fn capture_count(&self) -> Result<u32, CaptureError> {
        let count_captures = required(self.functions().GetNumCaptures, "GetNumCaptures")?;
        // SAFETY: it takes no arguments.
        Ok(unsafe { count_captures() })
    }

    fn file_of(&self, capture: u32) -> Option<PathBuf> {
        let get_capture = self.functions().GetCapture?;
        let mut length = 0;
        // SAFETY: RenderDoc writes only through the pointers that are not null.
        unsafe { get_capture(capture, null_mut(), &mut length, null_mut()) };
        let mut bytes = vec![0_u8; length as usize];
        // SAFETY: `bytes` has the length that RenderDoc has asked for, which counts the final zero.
        unsafe { get_capture(capture, bytes.as_mut_ptr().cast(), &mut length, null_mut()) };

        let path = CStr::from_bytes_until_nul(&bytes).ok()?;
        Some(path.to_str().ok()?.into())
    }
}

impl Debugger for RenderDoc {
    fn begin(&self, _: &wgpu::Device) -> Result<(), CaptureError> {
        let start_capture = required(self.functions().StartFrameCapture, "StartFrameCapture")?;
        let is_capturing = required(self.functions().IsFrameCapturing, "IsFrameCapturing")?;
        // SAFETY: RenderDoc takes the null pointers to mean any device and any window.
        unsafe { start_capture(null_mut(), null_mut()) };
        // SAFETY: it takes no arguments.
        let has_started = unsafe { is_capturing() } != 0;
        if !has_started {
            return Err(CaptureError::RenderDocNotStarted);
        }
        Ok(())
    }

    fn end(&self, _: &wgpu::Device) -> Result<Option<PathBuf>, CaptureError> {
        let end_capture = required(self.functions().EndFrameCapture, "EndFrameCapture")?;
        let earlier_count = self.capture_count()?;
        // SAFETY: the null pointers are as in `begin`. With no capture under way, it does nothing.
        let has_ended = unsafe { end_capture(null_mut(), null_mut()) } != 0;

        // It reports success even if it could not write the file, but then it lists no new capture.
        if !has_ended || self.capture_count()? == earlier_count {
            return Err(CaptureError::RenderDocNotWritten);
        }
        Ok(self.file_of(earlier_count))
    }
}

fn required<F>(function: Option<F>, name: &'static str) -> Result<F, CaptureError> {
    function.ok_or(CaptureError::MissingFunction(name))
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
