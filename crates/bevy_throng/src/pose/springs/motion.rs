//! What a character's spring bones keep from frame to frame, and the step that moves them on.
//!
//! Their state is on the CPU or in *cells* on the GPU, whichever poses the character. It is never
//! copied across. Whenever a frame cannot follow on from the last, the bones start afresh.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::math::Affine3A;
use bevy::prelude::*;
use throng_core::backend::{SpringClock, SpringRig, SpringState, SpringStep, largest_scale};
use throng_core::{Evaluator, Pose, Program};
use throng_gpu::transfer::Springs;

use crate::log_once::LogOnce;
use crate::pose::backend::AnimationBackend;
use crate::slots::SlotAllocator;

/// The cells that all characters share. They take 12 MiB, which any device has room for.
const MAX_CELLS: u32 = 1 << 18;

/// Shares the cells out. A character takes the lock only when its springs start or stop.
#[derive(Resource, Default)]
pub(crate) struct SpringCells(Mutex<SlotAllocator>);

impl SpringCells {
    fn lock(&self) -> MutexGuard<'_, SlotAllocator> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What is the same for all spring bones in this frame.
pub(crate) struct SpringFrame<'a> {
    pub(crate) seconds: f32,
    pub(crate) wind: Vec3,
    /// It changes when the GPU may have lost the cells' contents.
    pub(crate) generation: u32,
    pub(crate) cells: &'a SpringCells,
    pub(crate) log: &'a LogOnce,
}

/// On each character that has spring chains.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore, on_discard = free_cells)]
pub(crate) struct SpringMotion {
    pub(crate) rig: Arc<SpringRig>,
    pub(super) own_wind: Option<Vec3>,
    clock: SpringClock,
    /// This frame's wind, and how much of the swing shows in it.
    wind: Vec3,
    weight: f32,
    /// Empty while its springs are skipped.
    cells: Range<u32>,
    cpu_state: SpringState,
    /// The back end that has its state, and the generation in which that was written.
    backend: AnimationBackend,
    generation: u32,
}

impl SpringMotion {
    pub(super) fn new(rig: Arc<SpringRig>, own_wind: Option<Vec3>) -> Self {
        Self {
            rig,
            own_wind,
            ..default()
        }
    }

    /// Whether its bones swing in this frame.
    #[inline]
    pub(crate) fn is_active(&self) -> bool {
        !self.cells.is_empty()
    }

    /// How far swinging may take the mesh past the bounds of its animation, in model units.
    #[inline]
    pub(crate) fn reach(&self) -> f32 {
        if self.is_active() {
            self.rig.reach
        } else {
            0.0
        }
    }

    /// `model_size` is in the character's own units. A `weight` of zero skips the springs.
    pub(crate) fn begin_frame(
        &mut self,
        frame: &SpringFrame,
        world_from_character: &Affine3A,
        model_size: f32,
        weight: f32,
    ) {
        let size = model_size * largest_scale(world_from_character);
        self.clock
            .tick(frame.seconds, world_from_character.translation, size);
        if self.generation != frame.generation {
            self.generation = frame.generation;
            self.clock.start_afresh();
        }
        self.wind = self.own_wind.unwrap_or(frame.wind);
        self.weight = weight;

        let should_swing = weight > 0.0 && !self.rig.joints.is_empty();
        if should_swing && !self.is_active() {
            self.take_cells(frame);
        } else if !should_swing && self.is_active() {
            frame.cells.lock().free(&mut self.cells);
        }
    }

    fn take_cells(&mut self, frame: &SpringFrame) {
        let length = self.rig.cell_count() as u32;
        match frame.cells.lock().allocate(length, MAX_CELLS) {
            Some(cells) => self.cells = cells,
            None => frame.log.warn(
                "Too many characters are near enough for their spring bones to swing, so some do not. Raise `DetailSettings::spring_pixels`.",
            ),
        }
    }

    /// What the compute pass needs to swing the bones of `program`, in this frame's one pose.
    pub(crate) fn step_on_gpu(&mut self, program: &Program) -> Springs<'_> {
        Springs {
            step: self.step(AnimationBackend::Gpu, program),
            rig: &self.rig,
            first_cell: self.cells.start,
        }
    }

    /// Evaluates this frame's one pose.
    pub(crate) fn evaluate_on_cpu<'a, 'model: 'a>(
        &mut self,
        evaluator: &'a mut Evaluator,
        program: &Program<'model>,
    ) -> Pose<'a> {
        let step = self.step(AnimationBackend::Cpu, program);
        evaluator.evaluate_with_springs(program, &self.rig, &step, &mut self.cpu_state)
    }

    fn step(&mut self, backend: AnimationBackend, program: &Program) -> SpringStep {
        if self.backend != backend {
            self.backend = backend;
            self.clock.start_afresh();
        }
        let origin = program.world_from_model().translation;
        self.clock.step(origin, self.wind.into(), self.weight)
    }
}

fn free_cells(mut world: DeferredWorld, context: HookContext) {
    let Some(mut motion) = world.get_mut::<SpringMotion>(context.entity) else {
        return;
    };
    let mut cells = std::mem::take(&mut motion.cells);
    if let Some(all_cells) = world.get_resource::<SpringCells>() {
        all_cells.lock().free(&mut cells);
    }
}
