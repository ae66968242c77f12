//! Sends a frame's changes to the GPU, and writes its patches to where they belong.

use bytemuck::{bytes_of, cast_slice};
use throng_gpu::Kernel;
use throng_gpu::transfer::{BufferWrite, Uploader};

use super::buffers::Buffers;
use super::input::FrameInput;
use super::plan::FramePlan;
use crate::layout::{Affine, Patch, Unit, ViewRecord, WORD_BYTES};
use crate::pipelines::{Pass, Pipelines, bind_patches, groups_for, in_order};
use crate::view::View;

/// Staging buffers. Blocks and poses come and go in bulk, so each has a pool of its own.
pub(super) struct Uploads {
    frame: Uploader,
    blocks: Uploader,
    poses: Uploader,
}

impl Uploads {
    pub(super) fn new() -> Self {
        Self {
            frame: Uploader::new("throng/staging/rows"),
            blocks: Uploader::new("throng/staging/catalog"),
            poses: Uploader::new("throng/staging/poses"),
        }
    }

    pub(super) fn memory(&self) -> [(&'static str, u64); 3] {
        [&self.frame, &self.blocks, &self.poses].map(Uploader::memory)
    }

    /// Records the copies, and returns their size in bytes.
    pub(super) fn record(
        &mut self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        input: &FrameInput,
        plan: &FramePlan,
        buffers: &Buffers,
        kernel: &Kernel,
    ) -> u64 {
        let counter_bytes = u64::from(plan.counter_words) * WORD_BYTES;
        encoder.clear_buffer(buffers.counters.buffer(), 0, Some(counter_bytes));

        if input.is_complete {
            encoder.clear_buffer(&buffers.rows.buffer, 0, None);
        }

        let views: Vec<ViewRecord> = input.views.iter().map(View::record).collect();
        let row_patches: Vec<&[u8]> = input.patches.iter().map(|list| list.row_bytes()).collect();
        let catalog_patches: Vec<&[u8]> = input
            .patches
            .iter()
            .map(|list| list.catalog_bytes())
            .collect();
        let contents: [(&wgpu::Buffer, &[&[u8]]); 5] = [
            (buffers.frame.buffer(), &[bytes_of(&plan.uniform)]),
            (buffers.views.buffer(), &[cast_slice(&views)]),
            (buffers.tables.buffer(), &[cast_slice(&plan.tables)]),
            (buffers.row_patches.buffer(), &row_patches),
            (buffers.catalog_patches.buffer(), &catalog_patches),
        ];
        let writes = contents.map(|(target, slices)| BufferWrite {
            target,
            offset: 0,
            slices,
        });
        let frame_bytes = self.frame.write(device, encoder, &writes);

        let catalog = &buffers.catalog.buffer;
        let block_bytes =
            write_runs::<Unit>(&mut self.blocks, device, encoder, catalog, &input.blocks);
        let poses = kernel.ranked_poses();
        let pose_bytes =
            write_runs::<Affine>(&mut self.poses, device, encoder, poses, &input.cpu_poses);
        frame_bytes + block_bytes + pose_bytes
    }
}

/// Writes each run of items to its index in `target`. Returns their size in bytes.
fn write_runs<T: bytemuck::Pod>(
    uploader: &mut Uploader,
    device: &wgpu::Device,
    encoder: &mut wgpu::CommandEncoder,
    target: &wgpu::Buffer,
    runs: &[(u32, &[T])],
) -> u64 {
    if runs.is_empty() {
        uploader.clear();
        return 0;
    }
    let slices: Vec<[&[u8]; 1]> = runs.iter().map(|(_, items)| [cast_slice(items)]).collect();
    let mut writes = Vec::with_capacity(runs.len());
    for (&(index, _), slices) in runs.iter().zip(&slices) {
        let offset = u64::from(index) * size_of::<T>() as u64;
        writes.push(BufferWrite {
            target,
            offset,
            slices,
        });
    }
    uploader.write(device, encoder, &writes)
}

pub(super) fn apply_patches(
    recorder: &mut wgpu::ComputePass,
    pipelines: &mut Pipelines,
    input: &FrameInput,
    buffers: &Buffers,
) {
    let row_bytes = input.row_patch_bytes();
    let catalog_bytes = input.catalog_patch_bytes();
    let jobs = [
        (&buffers.row_patches, row_bytes, &buffers.rows),
        (&buffers.catalog_patches, catalog_bytes, &buffers.catalog),
    ];
    for (patches, bytes, target) in jobs {
        let source = bind_patches(patches.buffer(), bytes);
        let entries = in_order([source, target.buffer.as_entire_binding()]);
        let count = (bytes / size_of::<Patch>()) as u32;
        pipelines.dispatch(recorder, Pass::ApplyPatches, &entries, groups_for(count));
    }
}
