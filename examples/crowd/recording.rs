//! Counts the frames that show the crowd, and does what the command line asked for at the right
//! one.
//!
//! A trace or a GPU capture starts after a short warm-up. With `--frames`, the last frame is the
//! screenshot, and the app quits once every file is written.

use std::error::Error;
use std::path::Path;

use bevy::prelude::*;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy_throng::{CaptureFrames, RecordTrace, TraceFinished, Verify};
use throng_stage::Offscreen;

use crate::arguments::Arguments;
use crate::crowd::Population;

/// Bevy takes a few frames to prepare meshes, materials and shadow maps.
const WARM_UP_FRAMES: u32 = 3;

/// The length of a trace when there is no `--frames`.
const DEFAULT_TRACE_FRAMES: u32 = 60;

#[derive(Resource, Default)]
struct Progress {
    /// The frames that have shown the crowd, with the warm-up.
    frames: u32,
    /// The files that have been asked for and not yet written.
    pending_files: u32,
    has_failed: bool,
}

impl Progress {
    fn finish_file(&mut self) {
        // A trace that the T key started was never counted.
        self.pending_files = self.pending_files.saturating_sub(1);
    }
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Progress>();
    app.add_systems(
        Update,
        (
            count_frame,
            start_profiling,
            take_screenshot,
            quit_when_done,
        )
            .chain(),
    );
    app.add_observer(finish_trace);
}

/// What [`Progress::frames`] is on the last frame of the run, if the run has a set length.
fn last_frame(arguments: &Arguments) -> Option<u32> {
    let frames = arguments.frames?;
    Some(frames.saturating_add(WARM_UP_FRAMES))
}

fn count_frame(
    population: Res<Population>,
    server: Res<AssetServer>,
    mut progress: ResMut<Progress>,
) {
    if population.is_shown(&server) {
        progress.frames += 1;
    }
}

fn start_profiling(
    arguments: Res<Arguments>,
    mut progress: ResMut<Progress>,
    mut commands: Commands,
) {
    if progress.frames != WARM_UP_FRAMES {
        return;
    }
    if let Some(path) = &arguments.trace {
        let frames = arguments.frames.unwrap_or(DEFAULT_TRACE_FRAMES);
        commands.trigger(RecordTrace::new(path, frames));
        progress.pending_files += 1;
    }
    if arguments.capture {
        commands.trigger(CaptureFrames::new(1));
    }
}

fn finish_trace(trace: On<TraceFinished>, mut progress: ResMut<Progress>) {
    if trace.result.is_err() {
        progress.has_failed = true;
    }
    progress.finish_file();
}

fn take_screenshot(
    arguments: Res<Arguments>,
    offscreen: Option<Res<Offscreen>>,
    mut progress: ResMut<Progress>,
    mut commands: Commands,
) {
    let is_last_frame = last_frame(&arguments) == Some(progress.frames);
    if !is_last_frame || arguments.screenshot.is_none() {
        return;
    }
    let screenshot = match offscreen {
        Some(offscreen) => Screenshot(offscreen.target()),
        None => Screenshot::primary_window(),
    };
    commands.spawn(screenshot).observe(save_screenshot);
    progress.pending_files += 1;
}

fn save_screenshot(
    captured: On<ScreenshotCaptured>,
    arguments: Res<Arguments>,
    mut progress: ResMut<Progress>,
) {
    let Some(path) = &arguments.screenshot else {
        return;
    };
    match write_image(&captured.image, path) {
        Ok(()) => {
            let full_path = std::path::absolute(path).unwrap_or_else(|_| path.clone());
            println!("Wrote {}", full_path.display());
        }
        Err(error) => {
            error!("{} cannot be written: {error}", path.display());
            progress.has_failed = true;
        }
    }
    progress.finish_file();
}

fn write_image(image: &Image, path: &Path) -> Result<(), Box<dyn Error>> {
    let picture = image.clone().try_into_dynamic()?;
    picture.to_rgb8().save(path)?;
    Ok(())
}

fn quit_when_done(
    arguments: Res<Arguments>,
    verify: Option<Res<Verify>>,
    mut progress: ResMut<Progress>,
    mut exit: MessageWriter<AppExit>,
) {
    let is_over = last_frame(&arguments).is_some_and(|last| progress.frames >= last);
    if !is_over || progress.pending_files > 0 {
        return;
    }
    if let Some(verify) = verify {
        report_verification(&verify);
        let has_passed = verify.checked() > 0 && verify.failed() == 0;
        if !has_passed {
            progress.has_failed = true;
        }
    }
    if progress.has_failed {
        exit.write(AppExit::error());
    } else {
        exit.write(AppExit::Success);
    }
}

fn report_verification(verify: &Verify) {
    let Some(worst) = verify.worst() else {
        error!(
            "--verify checked no pose. It needs characters on the GPU back end, and enough \
             --frames for their poses to be read back."
        );
        return;
    };
    let checked = verify.checked();
    let failed = verify.failed();
    println!("Checked {checked} poses, of which {failed} failed. The worst: {worst}.");
}
