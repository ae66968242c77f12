//! What a capture needs of a GPU debugger. RenderDoc, PIX and Xcode each provide it.

pub(super) trait Debugger {
    /// Starts a capture. Call it before a frame has recorded anything, with no capture under way.
    fn begin(&self, device: &wgpu::Device);

    /// Ends the capture. Call it after `begin`, once all work has been submitted and has finished.
    fn end(&self, device: &wgpu::Device);
}
