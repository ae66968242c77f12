//! Decides how long each frame waits for the GPU.

use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::Duration;

use bevy::prelude::*;
use bevy::render::render_resource::PollType;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use throng_stage::finish_gpu;

const POLL_INTERVAL: Duration = Duration::from_micros(100);

pub(crate) enum Pacing {
    /// Each frame is finished before the next begins, so the CPU's and the GPU's times add up.
    Serial,
    /// The CPU may be one frame ahead of the GPU, as a window's swap chain lets it be.
    Pipelined {
        /// Hears when the GPU has done the last frame.
        last_frame: Option<Receiver<()>>,
    },
}

impl Pacing {
    pub(crate) fn new(is_pipelined: bool) -> Self {
        if is_pipelined {
            Self::Pipelined { last_frame: None }
        } else {
            Self::Serial
        }
    }

    /// Call this after each `App::update`.
    pub(crate) fn wait_for_gpu(&mut self, app: &App) {
        let Self::Pipelined { last_frame } = self else {
            finish_gpu(app);
            return;
        };
        let (sender, this_frame) = mpsc::channel();
        let queue = app.world().resource::<RenderQueue>();
        queue.on_submitted_work_done(move || _ = sender.send(()));
        let Some(awaited) = last_frame.replace(this_frame) else {
            return;
        };

        // A poll that waits would keep the render thread from submitting its work.
        let device = app.world().resource::<RenderDevice>();
        while awaited.try_recv() == Err(TryRecvError::Empty) {
            std::thread::sleep(POLL_INTERVAL);
            device.poll(PollType::Poll).expect("the device works");
        }
    }
}
