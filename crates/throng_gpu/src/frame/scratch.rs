//! The kernel's scratch memory, which is an array of *cells* of one matrix each.
//!
//! Ranked poses and the staged variant use it from its start, afresh on each frame. The state of
//! spring bones has to last, and lies at its end, since the kernel can bind no further buffer.

use throng_shaders::Affine;
use wgpu::BufferUsages;

use crate::buffer::FrameBuffer;
use crate::error::GpuError;

pub(super) const CELL_BYTES: u64 = size_of::<Affine>() as u64;

pub(super) struct Scratch {
    pub(super) buffer: FrameBuffer,
    /// How many cells at its end the last frame's springs used.
    state_cells: u64,
}

impl Scratch {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        Self {
            buffer: FrameBuffer::new(device, "throng/scratch", usage),
            state_cells: 0,
        }
    }

    pub(super) fn last_cell(&self) -> u32 {
        (cell_count(self.buffer.buffer()) - 1) as u32
    }

    /// Makes room for both uses. If that takes a new buffer, the state is copied to it.
    pub(super) fn fit(
        &mut self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        working_cells: u64,
        state_cells: u64,
    ) -> Result<(), GpuError> {
        let old = self.buffer.buffer().clone();
        self.buffer
            .fit(device, (working_cells + state_cells) * CELL_BYTES)?;
        let new = self.buffer.buffer();

        let kept_cells = self.state_cells.min(state_cells);
        self.state_cells = state_cells;
        if *new != old && kept_cells > 0 {
            let start_in = |buffer| (cell_count(buffer) - kept_cells) * CELL_BYTES;
            let bytes = kept_cells * CELL_BYTES;
            encoder.copy_buffer_to_buffer(&old, start_in(&old), new, start_in(new), bytes);
        }
        Ok(())
    }
}

fn cell_count(buffer: &wgpu::Buffer) -> u64 {
    buffer.size() / CELL_BYTES
}
