//! Captures with PIX on Windows, through the library that PIX loads into an app that it launches.

use std::path::PathBuf;

use libloading::os::windows::Library;

use super::debugger::{CaptureError, Debugger};

const FILE_NAME: &str = "throng.wpix";
const BEGIN_CAPTURE: &str = "BeginProgrammaticGpuCapture";
const END_CAPTURE: &str = "EndProgrammaticGpuCapture";
/// The 64-bit words after the file's name in [`CaptureParameters`].
const PADDING_WORDS: usize = 31;

/// PIX's `PIXCaptureParameters`. That is a union, whose member for GPU captures has only the name
/// of the file.
#[repr(C)]
struct CaptureParameters {
    /// In UTF-16, and ending with a zero.
    file_name: *const u16,
    /// Zeros, which leave room for the union's largest member.
    padding: [u64; PADDING_WORDS],
}

type BeginCapture = unsafe extern "system" fn(*const CaptureParameters) -> i32;
type EndCapture = unsafe extern "system" fn() -> i32;

pub(super) struct Pix(Library);

impl Pix {
    /// `None` unless PIX has loaded its library into this process.
    pub(super) fn attached() -> Option<Self> {
        Library::open_already_loaded("WinPixGpuCapturer.dll")
            .ok()
            .map(Self)
    }
}

impl Debugger for Pix {
    fn begin(&self, _: &wgpu::Device) -> Result<(), CaptureError> {
        let file_name: Vec<u16> = FILE_NAME.encode_utf16().chain([0]).collect();
        let parameters = CaptureParameters {
            file_name: file_name.as_ptr(),
            padding: [0; PADDING_WORDS],
        };
        // SAFETY: this is the function that `PIXBeginCapture` calls, and it has this signature.
        let symbol = unsafe { self.0.get::<BeginCapture>(BEGIN_CAPTURE.as_bytes()) };
        let begin_capture = symbol.map_err(|_| CaptureError::MissingFunction(BEGIN_CAPTURE))?;
        // SAFETY: the parameters and the name that they point to outlive the call.
        let result = unsafe { begin_capture(&parameters) };
        check(result)
    }

    fn end(&self, _: &wgpu::Device) -> Result<Option<PathBuf>, CaptureError> {
        // SAFETY: this is the function that `PIXEndCapture` calls, and it has this signature.
        let symbol = unsafe { self.0.get::<EndCapture>(END_CAPTURE.as_bytes()) };
        let end_capture = symbol.map_err(|_| CaptureError::MissingFunction(END_CAPTURE))?;
        // SAFETY: it takes no arguments, and `self` keeps its library loaded.
        let result = unsafe { end_capture() };
        check(result)?;
        Ok(Some(FILE_NAME.into()))
    }
}

/// An `HRESULT` is negative if the call has failed.
fn check(result: i32) -> Result<(), CaptureError> {
    if result < 0 {
        return Err(CaptureError::Pix(result));
    }
    Ok(())
}
