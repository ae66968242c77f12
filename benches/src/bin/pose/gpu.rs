//! Times the pose kernel with GPU timestamps, and in the same frames the [`Floor`], a kernel that
//! only writes the same bytes.
//!
//! Building and uploading each frame's list of poses is not timed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use throng_benches::{Outcome, median_ms};
use throng_core::Model;
use throng_gpu::transfer::{Readback, Springs};
use throng_gpu::{
    BoneRows, BoneSlot, GpuSpan, GpuTimer, Headless, Outputs, PaletteSlot, PoseList, Stage, Targets,
};

use crate::arguments::Arguments;
use crate::crowd::{Member, WARM_UP_FRAMES};
use crate::figures::Figures;
use crate::floor::Floor;

/// The stage that the floor is timed under. The pose kernel's time is all in `Stage::Evaluate`, so
/// this one is free.
const FLOOR_STAGE: Stage = Stage::Palette;

/// The most dispatches that [`Bench::keep_gpu_busy`] makes before a frame.
const MAX_BUSY_DISPATCHES: f64 = 500.0;

/// With `tracked_joint`, that joint of every character is also written out and read back.
pub(crate) fn measure(
    crowd: &mut [Member],
    model: &Arc<Model>,
    arguments: &Arguments,
    tracked_joint: Option<usize>,
) -> Outcome<Figures> {
    let mut bench = Bench::new(model, crowd.len(), tracked_joint)?;
    let mut last_preparation = Duration::ZERO;
    for frame in 0..WARM_UP_FRAMES + arguments.frames {
        // Frames take turns with the two palette buffers. The floor writes the one that is idle.
        let posed_buffer = frame as usize % 2;
        let idle_buffer = 1 - posed_buffer;
        bench.keep_gpu_busy(idle_buffer, last_preparation);

        let started = Instant::now();
        bench.list_poses(crowd);
        let mut encoder = bench.encode_posing(posed_buffer)?;
        bench.encode_floor(&mut encoder, idle_buffer);
        last_preparation = started.elapsed();

        bench.finish_frame(encoder, frame)?;
    }

    let kernel_ms = bench.median_ms(Stage::Evaluate);
    Ok(Figures {
        ms: kernel_ms.ok_or("no timestamps came back")?,
        floor_ms: bench.median_ms(FLOOR_STAGE),
        readback_ms: bench.median_ms(Stage::Readback),
        device: bench.gpu.adapter,
        ..Figures::default()
    })
}

/// The device, and all that lasts from frame to frame.
struct Bench<'a> {
    gpu: Headless,
    timer: GpuTimer,
    model: &'a Arc<Model>,
    character_count: usize,
    tracked_joint: Option<usize>,
    /// Two, as in the plugin, so that a frame does not find its own last writes in the cache.
    palettes: [wgpu::Buffer; 2],
    /// A floor kernel for each of `palettes`.
    floors: [Floor; 2],
    /// Has a slot for each character.
    tracked_bones: wgpu::Buffer,
    readback: Readback<()>,
    poses: PoseList,
    /// The timed passes of every frame after the warm-up.
    spans: Vec<GpuSpan>,
}

impl<'a> Bench<'a> {
    fn new(
        model: &'a Arc<Model>,
        character_count: usize,
        tracked_joint: Option<usize>,
    ) -> Outcome<Self> {
        let gpu = Headless::new()?;
        let timer = GpuTimer::new(&gpu.device, &gpu.queue);
        if !timer.is_timing() {
            return Err(format!("{} has no timestamps", gpu.adapter).into());
        }
        let matrices = character_count * model.rig().binds().len();
        let palettes = [
            gpu.matrix_buffer("throng/palettes/a", matrices)?,
            gpu.matrix_buffer("throng/palettes/b", matrices)?,
        ];
        let tracked_bones = gpu.matrix_buffer("throng/tracked_bones", character_count)?;
        let floors = palettes
            .each_ref()
            .map(|buffer| Floor::new(&gpu.device, buffer, matrices));
        Ok(Self {
            gpu,
            timer,
            model,
            character_count,
            tracked_joint,
            palettes,
            floors,
            tracked_bones,
            readback: Readback::new("throng/readback/bones"),
            poses: PoseList::default(),
            spans: Vec::new(),
        })
    }

    /// Gives the GPU about `time` of untimed work, as the floor kernel over one palette buffer.
    ///
    /// A card that idles while the CPU prepares a frame lowers its clock several times over, and in
    /// a game it would be drawing. This does nothing until the floor has been timed once.
    fn keep_gpu_busy(&self, buffer: usize, time: Duration) {
        let Some(last_floor) = self.spans.iter().rfind(|span| span.stage == FLOOR_STAGE) else {
            return;
        };
        let dispatches = time.div_duration_f64(last_floor.duration);
        let dispatches = dispatches.min(MAX_BUSY_DISPATCHES) as u32;

        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for _ in 0..dispatches {
            self.floors[buffer].dispatch(&mut pass);
        }
        drop(pass);
        self.gpu.queue.submit([encoder.finish()]);
    }

    /// Advances everyone by a frame, and lists their poses for the kernel.
    fn list_poses(&mut self, crowd: &mut [Member]) {
        let palette_length = self.model.rig().binds().len();
        self.poses.clear();
        for (index, member) in crowd.iter_mut().enumerate() {
            member.advance();
            let bone_slot = BoneSlot(index as u32);
            let tracked = self.tracked_joint.map(|joint| (joint, bone_slot));
            let mut outputs = Outputs::default();
            outputs.palette = Some(PaletteSlot((index * palette_length) as u32));
            outputs.tracked = tracked.as_slice();
            outputs.springs = member.springs.as_mut().map(|springs| Springs {
                step: springs.next_step(&member.world_from_model),
                first_cell: (index * springs.rig.cell_count()) as u32,
                rig: &springs.rig,
            });
            if let Some(program) = member.playback.program(member.world_from_model) {
                self.poses.push(self.model, &program, &outputs);
            }
        }
    }

    /// Starts a frame's commands: the upload, the pose kernel, and the copy of any tracked bones.
    fn encode_posing(&mut self, buffer: usize) -> Outcome<wgpu::CommandEncoder> {
        let mut targets = Targets::new(&self.palettes[buffer]);
        targets.tracked_bones = Some(&self.tracked_bones);
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let kernel = &mut self.gpu.kernel;
        kernel.upload(&mut encoder, &[&self.poses], &targets)?;
        kernel.dispatch(&mut encoder, &targets, &mut self.timer);

        if self.tracked_joint.is_some() {
            let bytes = 0..self.character_count as u64 * BoneRows::BYTES;
            let sources = [(&self.tracked_bones, bytes)];
            self.timer.copies(&mut encoder, Stage::Readback, |encoder| {
                self.readback
                    .request(&self.gpu.device, encoder, &sources, ())
            });
        }
        Ok(encoder)
    }

    fn encode_floor(&mut self, encoder: &mut wgpu::CommandEncoder, buffer: usize) {
        let floor = &self.floors[buffer];
        self.timer
            .compute_pass(encoder, FLOOR_STAGE, None, |pass| floor.dispatch(pass));
    }

    /// Submits a frame, waits for it, and keeps its times unless it is part of the warm-up.
    fn finish_frame(&mut self, mut encoder: wgpu::CommandEncoder, frame: u32) -> Outcome {
        self.timer.end_frame(&mut encoder, frame.into());
        self.gpu.finish(encoder)?;
        self.timer.collect(|timed_frame, spans| {
            if timed_frame >= WARM_UP_FRAMES.into() {
                self.spans.extend(spans);
            }
        });
        // The bones are not needed, but collecting them frees their buffer for another frame.
        self.readback.collect(|(), _| {});
        Ok(())
    }

    /// `None` if the stage never ran.
    fn median_ms(&self, stage: Stage) -> Option<f64> {
        let spans = self.spans.iter().filter(|span| span.stage == stage);
        median_ms(spans.map(|span| span.duration))
    }
}
