//! PIX's programmatic GPU captures.

use libloading::os::windows::Library;

use super::debugger::Debugger;

pub(super) struct Pix(Library);

/// PIX's `PIXCaptureParameters` is a union, whose GPU member is the file's name alone. The rest
/// leaves room for its largest member.
#[repr(C)]
struct Parameters {
    file: *const u16,
    rest: [u64; 31],
}

impl Pix {
    /// `None` unless PIX has put itself into this process.
    pub(super) fn attached() -> Option<Self> {
        Library::open_already_loaded("WinPixGpuCapturer.dll")
            .ok()
            .map(Self)
    }
}

impl Debugger for Pix {
    fn begin(&self, _: &wgpu::Device) {
        type Begin = unsafe extern "system" fn(*const Parameters) -> i32;
        let file: Vec<u16> = "throng.wpix\0".encode_utf16().collect();
        // SAFETY: this is the function that `PIXBeginCapture` calls, with its signature. The
        // parameters and the name outlive the call.
        unsafe {
            if let Ok(begin) = self.0.get::<Begin>(b"BeginProgrammaticGpuCapture\0") {
                begin(&Parameters {
                    file: file.as_ptr(),
                    rest: [0; 31],
                });
            }
        }
    }

    fn end(&self, _: &wgpu::Device) {
        // SAFETY: this is the function that `PIXEndCapture` calls, which takes nothing.
        unsafe {
            if let Ok(end) = self
                .0
                .get::<unsafe extern "system" fn() -> i32>(b"EndProgrammaticGpuCapture\0")
            {
                end();
            }
        }
    }
}
