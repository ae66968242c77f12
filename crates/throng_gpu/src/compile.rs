//! Catches a driver's refusal to compile a shader. wgpu would otherwise pass it to the engine's
//! handler of errors, and Bevy's quits.

use wgpu::ErrorFilter;

use crate::error::GpuError;
use crate::error_scope::caught_error;

/// Runs `compile`, which makes a shader module or a pipeline that is called `label`.
///
/// A browser answers only after the frame is over, so there a refusal still goes to the engine.
pub fn try_compile<T>(
    device: &wgpu::Device,
    label: &str,
    compile: impl FnOnce() -> T,
) -> Result<T, GpuError> {
    if cfg!(target_arch = "wasm32") {
        return Ok(compile());
    }

    // wgpu's own objections are errors of validation, and those of the driver's compiler are internal.
    let filters = [
        ErrorFilter::Validation,
        ErrorFilter::Internal,
        ErrorFilter::OutOfMemory,
    ];
    let scopes = filters.map(|filter| device.push_error_scope(filter));
    let compiled = compile();

    let mut outcome = Ok(compiled);
    for scope in scopes.into_iter().rev() {
        if let Some(error) = caught_error(scope) {
            outcome = Err(GpuError::ShaderRefused {
                label: label.into(),
                cause: on_one_line(&error.to_string()),
            });
        }
    }
    outcome
}

fn on_one_line(message: &str) -> String {
    let words: Vec<&str> = message.split_whitespace().collect();
    words.join(" ")
}
