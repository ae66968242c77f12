//! The public front of the GPU back end, which joins its three parts.
//!
//! An upload makes the frame's models resident on the GPU, packs its characters into workgroups,
//! and sends that list of work. A dispatch hands the buffers of both to the evaluator.

use crate::error::GpuError;
use crate::evaluator::Evaluator;
use crate::evaluator::bindings::{Inputs, Targets};
use crate::evaluator::limits::check_limits;
use crate::frame::Frame;
use crate::frame::list::{PoseList, runs_of};
use crate::frame::packing::max_frame_words;
use crate::frame::reservation::Reservation;
use crate::resident::ResidentData;
use crate::timer::GpuTimer;

/// The GPU back end: evaluates [`PoseList`]s in a compute pass.
///
/// A rig or a clip is uploaded when a list first has a model with it, and is on the GPU only once,
/// however many models share it. It stays until it is dropped, or until a frame that does not use
/// it needs its room to stay within the device's limits.
pub struct Kernel {
    device: wgpu::Device,
    queue: wgpu::Queue,
    resident: ResidentData,
    frame: Frame,
    evaluator: Evaluator,
}

impl Kernel {
    /// Whether a device with these limits can run the kernel.
    pub fn check(limits: &wgpu::Limits) -> Result<(), GpuError> {
        check_limits(limits)
    }

    /// A kernel with no models yet.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self, GpuError> {
        Self::check(&device.limits())?;
        Ok(Self {
            device: device.clone(),
            queue: queue.clone(),
            resident: ResidentData::new(device)?,
            frame: Frame::new(device),
            evaluator: Evaluator::new(device)?,
        })
    }

    /// Runs each stage of each model as a pass of its own, so that a [`GpuTimer`] can tell them
    /// apart. The poses are the same, and it is several times slower.
    pub fn set_breakdown(&mut self, breakdown: bool) {
        self.frame.breakdown = breakdown;
    }

    /// Fails if the driver has refused one of the kernel's shaders, each of which is compiled by the
    /// first [dispatch](Self::dispatch) that needs it. That dispatch has left poses out, and every
    /// later upload fails.
    pub fn check_shaders(&self) -> Result<(), GpuError> {
        self.evaluator.refusal().cloned().map_or(Ok(()), Err)
    }

    /// Sets the room that every later upload leaves for instanced characters.
    #[doc(hidden)]
    pub fn reserve(&mut self, reservation: Reservation) {
        self.frame.reservation = reservation;
    }

    /// The buffer that starts with the instances of the last upload's listed runs.
    #[doc(hidden)]
    pub fn listed_instances(&self) -> &wgpu::Buffer {
        self.frame.instances()
    }

    /// The buffer that starts with the ranked poses of the last upload.
    #[doc(hidden)]
    pub fn ranked_poses(&self) -> &wgpu::Buffer {
        self.frame.scratch()
    }

    /// The label and size in bytes of each GPU object that it holds.
    pub fn memory(&self) -> Vec<(&'static str, u64)> {
        let [keys, joints, inverse_binds, tables] = self.resident.memory();
        let [staging, instances, scratch, dispatches] = self.frame.memory();
        vec![
            keys,
            staging,
            joints,
            inverse_binds,
            tables,
            instances,
            scratch,
            dispatches,
        ]
    }

    /// Records the upload of `lists`, and returns its size in bytes. Follow it with
    /// [`Self::dispatch`], and submit `encoder` before the next upload.
    ///
    /// If it fails or returns zero, it has recorded nothing, and `encoder` need not be submitted.
    /// This may call `Queue::submit` when a resident buffer is replaced.
    pub fn upload(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        lists: &[&PoseList],
        targets: &Targets,
    ) -> Result<u64, GpuError> {
        // If this upload fails, the dispatch that follows must not run the last frame's work.
        self.frame.clear();
        self.check_shaders()?;
        let listed_models = self.frame.reservation.runs.iter().map(|run| &run.model);
        let models = runs_of(lists).map(|run| &run.model).chain(listed_models);
        let frame_words = max_frame_words(lists, &self.frame.reservation);
        let resident_bytes =
            self.resident
                .prepare(&self.device, &self.queue, models, frame_words)?;
        let frame_bytes = self.frame.upload(
            &self.device,
            encoder,
            lists,
            &self.resident,
            targets.palette_base,
        )?;
        Ok(resident_bytes + frame_bytes)
    }

    /// Records the compute pass for the last upload.
    pub fn dispatch(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        targets: &Targets,
        timer: &mut GpuTimer,
    ) {
        let inputs = Inputs {
            keys: self.resident.keys(),
            joints_and_directories: self.resident.joints_and_directories(),
            bind_columns: self.resident.bind_columns(),
            tables: self.resident.tables(),
            dispatches: self.frame.dispatches(),
            instances: self.frame.instances(),
            scratch: self.frame.scratch(),
        };
        let batches = self.frame.batches();
        self.evaluator
            .dispatch(encoder, &inputs, targets, batches, timer);
    }
}
