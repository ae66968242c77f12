//! One frame's list of work, and the buffers that it is uploaded to.
//!
//! Callers encode characters into [`PoseList`]s, on any thread. At the upload, [`Packing`] divides
//! the lists' characters into workgroups and batches, and [`Frame`] sends all of it to the GPU.
//!
//! Records of varying length go into the *tables*, a buffer of `u32` words. All eight storage
//! bindings are taken, so each frame's words go after the resident blocks in the same buffer.

mod encode;
pub(crate) mod list;
pub(crate) mod outputs;
pub(crate) mod packing;
pub(crate) mod reservation;
mod scratch;
mod springs;

use bytemuck::{bytes_of, cast_slice};
use throng_shaders::{Dispatch, Instance};
use wgpu::BufferUsages;

use crate::buffer::{FrameBuffer, binding_limit};
use crate::error::GpuError;
use crate::evaluator::batch::{Batch, DISPATCH_STRIDE};
use crate::resident::ResidentData;
use crate::uploader::{BufferWrite, Uploader};
use list::{PoseList, runs_of};
use packing::{Packing, PackingOptions};
use reservation::Reservation;
use scratch::{CELL_BYTES, Scratch};

/// Staged batches are split so that each needs at most this much scratch memory, which they then
/// use one after another.
const MAX_SCRATCH_BYTES: u64 = 64 << 20;

/// The work of the last upload.
pub(crate) struct Frame {
    /// Whether the next upload is packed so that each stage of each model can be timed.
    pub(crate) breakdown: bool,
    /// What the next upload sets aside.
    pub(crate) reservation: Reservation,
    packing: Packing,
    uploader: Uploader,
    dispatches: FrameBuffer,
    instances: FrameBuffer,
    scratch: Scratch,
}

impl Frame {
    pub(crate) fn new(device: &wgpu::Device) -> Self {
        Self {
            breakdown: false,
            reservation: Reservation::default(),
            packing: Packing::default(),
            uploader: Uploader::new("throng/staging/programs"),
            dispatches: FrameBuffer::new(device, "throng/dispatches", BufferUsages::UNIFORM),
            instances: FrameBuffer::new(device, "throng/instances", BufferUsages::STORAGE),
            scratch: Scratch::new(device),
        }
    }

    pub(crate) fn batches(&self) -> &[Batch] {
        &self.packing.batches
    }

    pub(crate) fn dispatches(&self) -> &wgpu::Buffer {
        self.dispatches.buffer()
    }

    pub(crate) fn instances(&self) -> &wgpu::Buffer {
        self.instances.buffer()
    }

    pub(crate) fn scratch(&self) -> &wgpu::Buffer {
        self.scratch.buffer.buffer()
    }

    /// The label and size in bytes of the staging buffer, instances, scratch memory and uniforms.
    pub(crate) fn memory(&self) -> [(&'static str, u64); 4] {
        [
            self.uploader.memory(),
            self.instances.memory(),
            self.scratch.buffer.memory(),
            self.dispatches.memory(),
        ]
    }

    /// Leaves no batches to dispatch.
    pub(crate) fn clear(&mut self) {
        self.packing.clear();
    }

    /// Packs `lists` and records their upload, whose size in bytes it returns. `resident` must have
    /// been prepared for them. If this fails, it records nothing and leaves no batches.
    pub(crate) fn upload(
        &mut self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        lists: &[&PoseList],
        resident: &ResidentData,
        palette_base: u32,
    ) -> Result<u64, GpuError> {
        // Pack the lists into the scratch memory that ranked poses and springs leave free.
        let reserved_cells = u64::from(self.reservation.pose_matrices) + spring_state_cells(lists);
        let spare_scratch_bytes = binding_limit(device).saturating_sub(reserved_cells * CELL_BYTES);
        let options = PackingOptions {
            reservation: &self.reservation,
            breakdown: self.breakdown,
            max_scratch_cells: MAX_SCRATCH_BYTES.min(spare_scratch_bytes) / CELL_BYTES,
            palette_base,
        };
        self.packing.pack(lists, resident, &options);

        // Make room. The uniforms can be finished only once the scratch memory has its size.
        if let Err(error) = self.fit_buffers(device, encoder, lists) {
            self.clear();
            return Err(error);
        }
        for dispatch in &mut self.packing.dispatches {
            dispatch.last_cell = self.scratch.last_cell();
        }

        // The kernel skips a listed instance that is zero, so clear those of the last frame.
        let listed_bytes = self.listed_instance_bytes();
        if listed_bytes > 0 {
            encoder.clear_buffer(self.instances.buffer(), 0, Some(listed_bytes));
        }

        // Send everything, in the order in which the packing has placed it.
        let instances: Vec<&[u8]> = runs_of(lists)
            .map(|run| cast_slice(&run.instances))
            .collect();
        let mut words: Vec<&[u8]> = lists.iter().map(|list| cast_slice(list.words())).collect();
        words.push(cast_slice(&self.packing.runs));
        words.push(cast_slice(&self.packing.groups));
        let uniforms = pad_uniforms(&self.packing.dispatches);
        let writes = [
            BufferWrite {
                target: self.instances.buffer(),
                offset: listed_bytes,
                slices: &instances,
            },
            BufferWrite {
                target: resident.tables(),
                offset: (resident.first_frame_word() * size_of::<u32>()) as u64,
                slices: &words,
            },
            BufferWrite {
                target: self.dispatches.buffer(),
                offset: 0,
                slices: &[&uniforms],
            },
        ];
        Ok(self.uploader.write(device, encoder, &writes))
    }

    fn listed_instance_bytes(&self) -> u64 {
        u64::from(self.reservation.instance_count()) * size_of::<Instance>() as u64
    }

    fn fit_buffers(
        &mut self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        lists: &[&PoseList],
    ) -> Result<(), GpuError> {
        let character_count: usize = lists.iter().map(|list| list.len()).sum();
        let instance_bytes =
            self.listed_instance_bytes() + (character_count * size_of::<Instance>()) as u64;
        let uniform_bytes = self.packing.dispatches.len() * DISPATCH_STRIDE;
        self.instances.fit(device, instance_bytes)?;
        self.dispatches.fit(device, uniform_bytes as u64)?;

        // This comes last, because it may record a copy.
        let working_cells = u64::from(self.reservation.pose_matrices) + self.packing.scratch_cells;
        self.scratch
            .fit(device, encoder, working_cells, spring_state_cells(lists))
    }
}

/// The cells at the end of the scratch memory that the springs of all lists use. The caller numbers
/// them across lists, so this is a maximum and not a sum.
fn spring_state_cells(lists: &[&PoseList]) -> u64 {
    let ends = lists.iter().map(|list| list.spring_state_end());
    ends.max().unwrap_or(0).into()
}

/// Lays the uniforms out [`DISPATCH_STRIDE`] bytes apart.
fn pad_uniforms(dispatches: &[Dispatch]) -> Vec<u8> {
    let mut bytes = vec![0; dispatches.len() * DISPATCH_STRIDE];
    for (dispatch, padded) in dispatches.iter().zip(bytes.chunks_mut(DISPATCH_STRIDE)) {
        padded[..size_of::<Dispatch>()].copy_from_slice(bytes_of(dispatch));
    }
    bytes
}
