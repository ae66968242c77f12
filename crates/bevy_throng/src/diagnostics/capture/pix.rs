//! Captures with PIX on Windows, through the library that PIX loads into an app that it launches.

use libloading::os::windows::Library;

use super::debugger::Debugger;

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
    fn begin(&self, _: &wgpu::Device) {
        let file_name: Vec<u16> = "throng.wpix\0".encode_utf16().collect();
        let parameters = CaptureParameters {
            file_name: file_name.as_ptr(),
            padding: [0; PADDING_WORDS],
        };
        // SAFETY: this is the function that `PIXBeginCapture` calls, and it has this signature.
        let symbol = unsafe { self.0.get::<BeginCapture>(b"BeginProgrammaticGpuCapture\0") };
        if let Ok(begin_capture) = symbol {
            // SAFETY: the parameters and the name that they point to outlive the call.
            unsafe { begin_capture(&parameters) };
        }
    }

    fn end(&self, _: &wgpu::Device) {
        // SAFETY: this is the function that `PIXEndCapture` calls, and it has this signature.
        let symbol = unsafe { self.0.get::<EndCapture>(b"EndProgrammaticGpuCapture\0") };
        if let Ok(end_capture) = symbol {
            // SAFETY: it takes no arguments, and `self` keeps its library loaded.
            unsafe { end_capture() };
        }
    }
}
