//! Runs the compute passes of a frame, on either side of the kernel's.
//!
//! `plan` decides how much room the frame gets, `buffers` and `canvas` make that room, `upload`
//! sends what has changed, and `passes` records the work.

mod buffers;
mod canvas;
mod input;
mod looks;
mod member_rows;
mod passes;
mod plan;
mod upload;

use throng_gpu::transfer::Readback;
use throng_gpu::{GpuError, GpuTimer, Kernel, Stage};

use crate::crowd::CrowdBuffers;
use crate::layout::{
    ARGUMENT_WORDS, COUNTER_LARGE_MEMBERS, COUNTER_LEFT_OUT, COUNTER_LEVELS, COUNTER_MESH_MEMBERS,
    COUNTER_ON_CLOCKS, COUNTER_POSE_MATRICES, FIXED_COUNTERS, LEVEL_POINTS, MAX_LEVELS, WORD_BYTES,
};
use crate::limits::{Unsupported, buffer_limit};
use crate::pipelines::Pipelines;
use buffers::Buffers;
pub use canvas::Canvas;
pub use input::FrameInput;
pub use looks::{Paint, PaintTexture};
use passes::Passes;
use plan::{FramePlan, wants_points};
use upload::Uploads;

/// Canvases are large, so they are kept for this many frames without points before they are freed.
const IDLE_CANVAS_FRAMES: u32 = 120;

/// Everything on the GPU that instanced characters have.
pub struct Renderer {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipelines: Pipelines,
    buffers: Buffers,
    uploads: Uploads,
    /// That of the latest frame.
    plan: FramePlan,
    /// The buffer that the frame before wrote its palettes to.
    last_palettes: wgpu::Buffer,
    /// One for each view, while the frame has points.
    canvases: Vec<Canvas>,
    frames_without_points: u32,
    canvas_failure: Option<Unsupported>,
    readback: Readback<()>,
}

/// What the engine binds to draw the meshes of a frame.
pub struct MeshBuffers<'a> {
    /// Bevy's record for each instance.
    pub mesh_uniforms: &'a wgpu::Buffer,
    /// The skinning matrices.
    pub palettes: &'a wgpu::Buffer,
    /// Those of the frame before, if any camera has motion vectors.
    pub previous_palettes: &'a wgpu::Buffer,
    /// The morph weights of this frame and of the one before.
    pub morph_weights: &'a wgpu::Buffer,
    /// Where each instance finds those, and its morph targets.
    pub morph_descriptors: &'a wgpu::Buffer,
    /// The arguments of the indirect draws. See [`Renderer::argument_offset`].
    pub arguments: &'a wgpu::Buffer,
}

/// What the cameras of one frame drew. Each character counts once, at the finest that it was.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// The characters at each mesh level.
    pub at_level: [u32; MAX_LEVELS as usize],
    /// The characters that were points.
    pub as_points: u32,
    /// The times that a character was left out of a view, shadows included, for want of room.
    pub left_out: u32,
    /// The characters in any view that were posed from their clocks.
    pub on_clocks: u32,
    /// The joints of those of them that were meshes, which the kernel posed.
    pub joints: u32,
    /// The members of crowds that wanted to be meshes, whether or not there was room.
    pub mesh_members: u32,
    /// The same, for those that wanted a row for having many points.
    pub large_members: u32,
}

impl Renderer {
    /// A renderer with no rows yet, for a device that has [`Limits`](crate::Limits).
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let buffers = Buffers::new(device);
        Self {
            device: device.clone(),
            queue: queue.clone(),
            pipelines: Pipelines::new(device),
            last_palettes: buffers.palettes.buffer().clone(),
            buffers,
            uploads: Uploads::new(),
            plan: FramePlan::default(),
            canvases: Vec::new(),
            frames_without_points: 0,
            canvas_failure: None,
            readback: Readback::new("throng/readback/counts"),
        }
    }

    /// Fails if the driver has refused one of its shaders. It does nothing from then on.
    pub fn check_shaders(&self) -> Result<(), GpuError> {
        self.pipelines.check()
    }

    /// Frees its memory, and so forgets every row and block. It keeps its pipelines.
    pub fn release(&mut self) {
        let pipelines = std::mem::replace(&mut self.pipelines, Pipelines::new(&self.device));
        *self = Self {
            pipelines,
            ..Self::new(&self.device, &self.queue)
        };
    }

    /// Records all that comes before the kernel's dispatch: the frame's changes, and culling. The
    /// kernel must have had its upload. Returns the bytes uploaded.
    ///
    /// If it fails, the changes are lost, and every row and block has to be sent again.
    pub fn cull(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        input: &FrameInput,
        kernel: &Kernel,
        timer: &mut GpuTimer,
    ) -> Result<u64, GpuError> {
        let last_plan = std::mem::take(&mut self.plan);
        let has_canvases = self.prepare_canvases(input);
        let plan = FramePlan::new(input, &last_plan, has_canvases, buffer_limit(&self.device));
        self.last_palettes = self.buffers.palettes.buffer().clone();
        self.buffers.fit(&self.device, encoder, input, &plan)?;
        self.plan = plan;

        let bytes = timer.copies(encoder, Stage::Upload, |encoder| {
            self.uploads.record(
                &self.device,
                encoder,
                input,
                &self.plan,
                &self.buffers,
                kernel,
            )
        });
        timer.compute_pass(encoder, Stage::Rows, None, |recorder| {
            upload::apply_patches(recorder, &mut self.pipelines, input, &self.buffers);
            let catalog = &self.buffers.catalog.buffer;
            for paint in &input.paints {
                paint.record(
                    &self.device,
                    &self.queue,
                    recorder,
                    &mut self.pipelines,
                    catalog,
                );
            }
        });
        timer.compute_pass(encoder, Stage::Cull, None, |recorder| {
            let (mut passes, _) = self.passes(kernel, input.crowds);
            passes.cull(recorder);
        });
        Ok(bytes)
    }

    /// Returns whether the frame has a canvas for each view.
    fn prepare_canvases(&mut self, input: &FrameInput) -> bool {
        self.canvas_failure = None;
        if !wants_points(input, buffer_limit(&self.device)) {
            self.frames_without_points = self.frames_without_points.saturating_add(1);
            if self.frames_without_points > IDLE_CANVAS_FRAMES {
                self.canvases.clear();
            }
            return false;
        }
        self.frames_without_points = 0;
        let old = std::mem::take(&mut self.canvases);
        match Canvas::for_views(&self.device, &self.queue, input.views, old) {
            Ok(canvases) => self.canvases = canvases,
            Err(failure) => self.canvas_failure = Some(failure),
        }
        self.canvas_failure.is_none()
    }

    /// Records all that comes after the kernel's dispatch: the meshes' records, the points,
    /// and what has been asked of the crowds. Those must be the ones that were culled.
    pub fn draw(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        kernel: &Kernel,
        crowds: &[&CrowdBuffers],
        timer: &mut GpuTimer,
    ) {
        let last_palettes = self.last_palettes.clone();
        let (mut passes, canvases) = self.passes(kernel, crowds);
        if crowds.iter().any(|crowd| crowd.is_inspected()) {
            timer.compute_pass(encoder, Stage::Members, None, |recorder| {
                passes.inspect_crowds(recorder)
            });
        }
        if passes.plan.has_meshes() {
            timer.compute_pass(encoder, Stage::Meshes, None, |recorder| {
                passes.meshes(recorder, &last_palettes)
            });
        }
        if passes.plan.has_points() {
            timer.compute_pass(encoder, Stage::Points, None, |recorder| {
                for canvas in canvases {
                    passes.points(recorder, canvas);
                }
            });
        }
    }

    fn passes<'a>(
        &'a mut self,
        kernel: &'a Kernel,
        crowds: &'a [&'a CrowdBuffers],
    ) -> (Passes<'a>, &'a [Canvas]) {
        let passes = Passes {
            pipelines: &mut self.pipelines,
            buffers: &self.buffers,
            kernel,
            plan: &self.plan,
            crowds,
        };
        (passes, &self.canvases)
    }

    /// Asks for this frame's [`Counts`], and returns the bytes of that.
    pub fn request_counts(&mut self, encoder: &mut wgpu::CommandEncoder) -> u64 {
        let range = (
            self.buffers.counters.buffer(),
            0..u64::from(FIXED_COUNTERS) * WORD_BYTES,
        );
        self.readback.request(&self.device, encoder, &[range], ())
    }

    /// The counts of the latest frame, if any have arrived since the last call.
    pub fn collect_counts(&mut self) -> Option<Counts> {
        let mut latest = None;
        self.readback.collect(|(), bytes| {
            let counters: [u32; FIXED_COUNTERS as usize] = bytemuck::pod_read_unaligned(bytes);
            let levels = &counters[COUNTER_LEVELS as usize..];
            latest = Some(Counts {
                at_level: std::array::from_fn(|level| levels[level]),
                as_points: levels[LEVEL_POINTS as usize],
                left_out: counters[COUNTER_LEFT_OUT as usize],
                on_clocks: counters[COUNTER_ON_CLOCKS as usize],
                joints: counters[COUNTER_POSE_MATRICES as usize],
                mesh_members: counters[COUNTER_MESH_MEMBERS as usize],
                large_members: counters[COUNTER_LARGE_MEMBERS as usize],
            });
        });
        latest
    }

    /// `None` if the frame has no meshes.
    pub fn mesh_buffers(&self) -> Option<MeshBuffers<'_>> {
        self.plan.has_meshes().then(|| MeshBuffers {
            mesh_uniforms: self.buffers.mesh_uniforms.buffer(),
            palettes: self.buffers.palettes.buffer(),
            previous_palettes: self.buffers.previous_palettes.buffer(),
            morph_weights: &self.buffers.catalog.buffer,
            morph_descriptors: self.buffers.morph_descriptors.buffer(),
            arguments: self.buffers.arguments.buffer(),
        })
    }

    /// Where the arguments of one draw in one view are, in bytes.
    pub fn argument_offset(&self, view: u32, draw: u32) -> u64 {
        let bucket = view * self.plan.uniform.draw_count + draw;
        u64::from(bucket * ARGUMENT_WORDS) * WORD_BYTES
    }

    /// One for each view of the frame, or none if it has no points.
    pub fn canvases(&self) -> &[Canvas] {
        if self.plan.has_points() {
            &self.canvases
        } else {
            &[]
        }
    }

    /// Why the frame has no points although it wanted them.
    pub fn canvas_failure(&self) -> Option<Unsupported> {
        self.canvas_failure
    }

    /// The label and size in bytes of each GPU object that it holds.
    pub fn memory(&self) -> Vec<(&'static str, u64)> {
        let canvases = self.canvases.iter();
        let mut memory: Vec<(&'static str, u64)> = self.buffers.memory().collect();
        memory.extend(self.uploads.memory());
        memory.push((
            "throng/points/depths",
            canvases.clone().map(Canvas::depth_bytes).sum(),
        ));
        memory.push((
            "throng/points/surfaces",
            canvases.map(Canvas::surface_bytes).sum(),
        ));
        memory
    }
}
