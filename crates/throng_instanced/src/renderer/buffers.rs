//! The buffers that the passes share, and how each is sized for a frame.

use throng_gpu::GpuError;
use throng_gpu::transfer::{FrameBuffer, create_buffer, is_good_size, with_headroom};
use wgpu::BufferUsages;

use super::input::FrameInput;
use super::plan::{FramePlan, MATRIX_BYTES};
use crate::layout::{
    ARGUMENT_WORDS, MESH_UNIFORM_BYTES, MORPH_DESCRIPTOR_BYTES, ROW_STATE_BYTES, Row, Unit,
    ViewRecord, WORD_BYTES,
};
use crate::limits::buffer_limit;

/// Bevy's layouts ask for a buffer of 256 matrices, however few are used.
const MIN_PALETTE_BYTES: u64 = 256 * MATRIX_BYTES;

pub(super) struct Buffers {
    pub(super) rows: KeptBuffer,
    pub(super) states: KeptBuffer,
    pub(super) catalog: KeptBuffer,
    pub(super) row_patches: FrameBuffer,
    pub(super) catalog_patches: FrameBuffer,
    pub(super) frame: FrameBuffer,
    pub(super) views: FrameBuffer,
    pub(super) tables: FrameBuffer,
    pub(super) counters: FrameBuffer,
    pub(super) lists: FrameBuffer,
    pub(super) palettes: FrameBuffer,
    pub(super) previous_palettes: FrameBuffer,
    pub(super) arguments: FrameBuffer,
    pub(super) mesh_uniforms: FrameBuffer,
    pub(super) morph_descriptors: FrameBuffer,
}

impl Buffers {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        let storage = |label| FrameBuffer::new(device, label, BufferUsages::STORAGE);
        let storage_and =
            |label, usage| FrameBuffer::new(device, label, BufferUsages::STORAGE | usage);
        Self {
            rows: KeptBuffer::new(device, "throng/instanced/rows"),
            states: KeptBuffer::new(device, "throng/instanced/states"),
            catalog: KeptBuffer::new(device, "throng/instanced/catalog"),
            row_patches: storage("throng/instanced/row_patches"),
            catalog_patches: storage("throng/instanced/catalog_patches"),
            frame: FrameBuffer::new(device, "throng/instanced/frame", BufferUsages::UNIFORM),
            views: storage("throng/instanced/views"),
            tables: storage("throng/instanced/tables"),
            counters: storage_and("throng/instanced/counters", BufferUsages::COPY_SRC),
            lists: storage("throng/instanced/lists"),
            palettes: storage("throng/instanced/palettes"),
            previous_palettes: storage("throng/instanced/previous_palettes"),
            arguments: storage_and("throng/instanced/arguments", BufferUsages::INDIRECT),
            mesh_uniforms: storage("throng/instanced/mesh_uniforms"),
            morph_descriptors: storage("throng/instanced/morph_descriptors"),
        }
    }

    /// Makes every buffer large enough for the frame.
    pub(super) fn fit(
        &mut self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        input: &FrameInput,
        plan: &FramePlan,
    ) -> Result<(), GpuError> {
        let row_count = u64::from(input.row_count.max(plan.member_capacity.end()));
        self.rows
            .fit(device, encoder, row_count * size_of::<Row>() as u64);
        self.states
            .fit(device, encoder, row_count * ROW_STATE_BYTES);
        self.catalog.fit(
            device,
            encoder,
            u64::from(input.catalog_length) * size_of::<Unit>() as u64,
        );

        self.row_patches
            .fit(device, input.row_patch_bytes() as u64)?;
        self.catalog_patches
            .fit(device, input.catalog_patch_bytes() as u64)?;

        self.views
            .fit(device, (input.views.len() * size_of::<ViewRecord>()) as u64)?;
        self.tables
            .fit(device, plan.tables.len() as u64 * WORD_BYTES)?;
        self.counters
            .fit(device, u64::from(plan.counter_words) * WORD_BYTES)?;
        self.lists
            .fit(device, u64::from(plan.list_words) * WORD_BYTES)?;
        self.arguments.fit(
            device,
            u64::from(plan.bucket_count() * ARGUMENT_WORDS) * WORD_BYTES,
        )?;

        let palette_bytes = u64::from(plan.uniform.palette_capacity) * MATRIX_BYTES;
        let previous_bytes = if input.has_motion { palette_bytes } else { 0 };
        self.palettes
            .fit(device, palette_bytes.max(MIN_PALETTE_BYTES))?;
        self.previous_palettes
            .fit(device, previous_bytes.max(MIN_PALETTE_BYTES))?;

        let entry_count = u64::from(plan.uniform.entry_capacity);
        let descriptor_count = if plan.has_morphs { entry_count } else { 0 };
        self.mesh_uniforms
            .fit(device, entry_count * MESH_UNIFORM_BYTES)?;
        self.morph_descriptors
            .fit(device, descriptor_count * MORPH_DESCRIPTOR_BYTES)
    }

    /// The label and size in bytes of each.
    pub(super) fn memory(&self) -> impl Iterator<Item = (&'static str, u64)> {
        let kept = [&self.rows, &self.states, &self.catalog];
        let others = [
            &self.row_patches,
            &self.catalog_patches,
            &self.frame,
            &self.views,
            &self.tables,
            &self.counters,
            &self.lists,
            &self.palettes,
            &self.previous_palettes,
            &self.arguments,
            &self.mesh_uniforms,
            &self.morph_descriptors,
        ];
        let kept = kept.map(|kept| (kept.label, kept.buffer.size()));
        kept.into_iter().chain(others.map(FrameBuffer::memory))
    }
}

/// A buffer that keeps its contents from frame to frame, even when it is resized.
pub(super) struct KeptBuffer {
    label: &'static str,
    pub(super) buffer: wgpu::Buffer,
}

impl KeptBuffer {
    fn new(device: &wgpu::Device, label: &'static str) -> Self {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let buffer = create_buffer(device, label, with_headroom(0), usage);
        Self { label, buffer }
    }

    /// `bytes` must be within the device's limit.
    fn fit(&mut self, device: &wgpu::Device, encoder: &mut wgpu::CommandEncoder, bytes: u64) {
        if is_good_size(self.buffer.size(), bytes) {
            return;
        }
        // These are large and seldom change size, so they get an eighth of headroom and not a half:
        // `with_headroom` adds its half to three quarters of `bytes`.
        let size = with_headroom(bytes - bytes / 4).min(buffer_limit(device));
        let resized = create_buffer(device, self.label, size, self.buffer.usage());
        encoder.copy_buffer_to_buffer(&self.buffer, 0, &resized, 0, size.min(self.buffer.size()));
        self.buffer = resized;
    }
}
