//! Runs a set number of frames, and saves what was asked for.

use bevy::prelude::*;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy_throng::{CaptureFrames, RecordTrace, TraceFinished, Verify};
use throng_stage::Offscreen;

use crate::Arguments;
use crate::crowd::Crowd;

#[derive(Resource, Default)]
struct Progress {
    frames: u32,
    /// Files that have yet to be written.
    pending: u32,
    has_failed: bool,
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Progress>()
        .add_systems(Update, count_frames)
        .add_observer(|trace: On<TraceFinished>, mut progress: ResMut<Progress>| {
            progress.pending = progress.pending.saturating_sub(1);
            progress.has_failed |= trace.result.is_err();
        });
}

fn count_frames(
    mut commands: Commands,
    mut progress: ResMut<Progress>,
    (arguments, crowd, server): (Res<Arguments>, Res<Crowd>, Res<AssetServer>),
    (offscreen, verify): (Option<Res<Offscreen>>, Option<Res<Verify>>),
    mut exit: MessageWriter<AppExit>,
) {
    /// Bevy takes a few frames to prepare meshes, materials and shadow maps.
    const WARM_UP: u32 = 3;
    progress.frames += u32::from(crowd.is_shown(&server));
    if progress.frames == WARM_UP {
        if let Some(path) = &arguments.trace {
            commands.trigger(RecordTrace::new(path, arguments.frames.unwrap_or(60)));
            progress.pending += 1;
        }
        if arguments.capture {
            commands.trigger(CaptureFrames::new(1));
        }
    }
    let Some(last) = arguments
        .frames
        .map(|frames| frames.saturating_add(WARM_UP))
    else {
        return;
    };
    if progress.frames == last && arguments.screenshot.is_some() {
        commands
            .spawn(
                offscreen.map_or_else(Screenshot::primary_window, |offscreen| {
                    Screenshot(offscreen.target())
                }),
            )
            .observe(save);
        progress.pending += 1;
    }
    if progress.frames >= last && progress.pending == 0 {
        if let Some((verify, worst)) = verify
            .as_ref()
            .and_then(|verify| Some((verify, verify.worst()?)))
        {
            println!(
                "Checked {} poses, of which {} failed. The worst: {worst}.",
                verify.checked(),
                verify.failed()
            );
            progress.has_failed |= verify.failed() > 0;
        }
        exit.write(AppExit::from_code(progress.has_failed.into()));
    }
}

fn save(
    captured: On<ScreenshotCaptured>,
    arguments: Res<Arguments>,
    mut progress: ResMut<Progress>,
) {
    let Some(path) = &arguments.screenshot else {
        return;
    };
    let picture = captured
        .image
        .clone()
        .try_into_dynamic()
        .map_err(|error| error.to_string());
    match picture.and_then(|picture| {
        picture
            .to_rgb8()
            .save(path)
            .map_err(|error| error.to_string())
    }) {
        Ok(()) => println!(
            "Wrote {}",
            std::path::absolute(path).as_ref().unwrap_or(path).display()
        ),
        Err(error) => {
            error!("{} cannot be written: {error}", path.display());
            progress.has_failed = true;
        }
    }
    progress.pending = progress.pending.saturating_sub(1);
}
