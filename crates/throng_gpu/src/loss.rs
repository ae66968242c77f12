//! Tells whether a device has been lost, before a buffer's mapped memory is touched.
//!
//! After a loss wgpu ignores most calls, but it panics when asked for a mapped range. It has no way
//! to ask about a loss, and its callback for one belongs to the engine and may come too late.

use crate::error_scope::caught_error;

/// Makes a request that is wrong. A working device objects to it, and a lost one ignores it.
pub fn is_lost(device: &wgpu::Device) -> bool {
    // A browser answers later, but it does not panic either.
    if cfg!(target_arch = "wasm32") {
        return false;
    }
    let scope = device.push_error_scope(wgpu::ErrorFilter::Validation);
    let _unusable = device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("throng/loss_check"),
        size: 0,
        usage: wgpu::BufferUsages::empty(),
        mapped_at_creation: false,
    });
    caught_error(scope).is_none()
}
