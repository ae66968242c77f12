//! The raw measurements of one world.

use std::sync::Mutex;
use std::time::Duration;

use bevy::log::tracing::span::EnteredSpan;
use bevy::platform::time::Instant;
use bevy::prelude::*;
use throng_gpu::{GpuSpan, Stage};

use crate::error::lock;

#[derive(Resource, Default)]
pub(crate) struct Timeline {
    spans: Mutex<Vec<CpuSpan>>,
    pub(crate) counts: Counts,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct CpuSpan {
    pub(crate) stage: Stage,
    pub(crate) start: Instant,
    pub(crate) duration: Duration,
}

impl Timeline {
    /// Times a stage, inside its `tracing` span, until the result is dropped.
    pub(crate) fn span(&self, stage: Stage) -> Timing<'_> {
        Timing {
            timeline: self,
            stage,
            _traced: stage.span().entered(),
            start: Instant::now(),
        }
    }

    pub(crate) fn take_spans(&mut self) -> Vec<CpuSpan> {
        lock(&self.spans).drain(..).collect()
    }
}

pub(crate) struct Timing<'a> {
    timeline: &'a Timeline,
    stage: Stage,
    start: Instant,
    _traced: EnteredSpan,
}

impl Drop for Timing<'_> {
    fn drop(&mut self) {
        lock(&self.timeline.spans).push(CpuSpan {
            stage: self.stage,
            start: self.start,
            duration: self.start.elapsed(),
        });
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    pub(crate) on_gpu: usize,
    pub(crate) on_cpu: usize,
    pub(crate) carried: usize,
    pub(crate) joints: usize,
    /// Characters that `extract` left for the CPU back end.
    pub(crate) cpu_jobs: usize,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.on_gpu += other.on_gpu;
        self.on_cpu += other.on_cpu;
        self.carried += other.carried;
        self.joints += other.joints;
        self.cpu_jobs += other.cpu_jobs;
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Traffic {
    pub(crate) uploaded: u64,
    pub(crate) read_back: u64,
    pub(crate) memory: Vec<(&'static str, u64)>,
    pub(crate) has_timestamps: bool,
}

/// One source's account of one frame.
pub(crate) enum Report {
    Simulated {
        frame: u32,
        spans: Vec<CpuSpan>,
        counts: Counts,
    },
    Drawn {
        frame: u32,
        spans: Vec<CpuSpan>,
        traffic: Traffic,
    },
    Gpu {
        frame: u32,
        spans: Vec<GpuSpan>,
    },
}
