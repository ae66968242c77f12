//! Takes pictures of an example at set times, saves them as one, and quits.
//!
//! `THRONG_PICTURE` names the file. `THRONG_PICTURE_AT` lists the times in seconds, with commas between
//! them, and several make a sheet. Time moves in fixed steps, and stands still while anything loads or
//! compiles, so the picture does not depend on the machine.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use bevy::prelude::*;
use bevy::render::render_resource::PipelineCache;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::render::{Render, RenderApp, RenderSystems};
use bevy::time::TimeUpdateStrategy;
use bevy::window::{CursorMoved, WindowEvent};
use image::{RgbImage, imageops};

const SIZE: UVec2 = UVec2::new(720, 405);
const SHEET_COLUMNS: usize = 3;
const FRAME_TIME: Duration = Duration::from_nanos(16_666_667);
/// How many frames must pass with no pipeline to compile before time starts, and before each picture.
const FRAMES_TO_START: u32 = 60;
const FRAMES_TO_SETTLE: u32 = 6;

#[derive(Resource)]
struct Shoot {
    file: PathBuf,
    times: Vec<f32>,
    requested_count: usize,
    pictures: Vec<RgbImage>,
    /// The frames since a pipeline was last being compiled. The render world counts them.
    quiet_frames: Arc<AtomicU32>,
}

pub(crate) fn plugin(app: &mut App) {
    let Some(file) = std::env::var_os("THRONG_PICTURE") else {
        return;
    };
    let times = std::env::var("THRONG_PICTURE_AT").unwrap_or_else(|_| "1".into());
    let parse = |time: &str| time.parse().expect("THRONG_PICTURE_AT lists seconds");
    let quiet_frames = Arc::new(AtomicU32::new(0));
    app.insert_resource(Shoot {
        file: file.into(),
        times: times.split(',').map(parse).collect(),
        requested_count: 0,
        pictures: Vec::new(),
        quiet_frames: quiet_frames.clone(),
    })
    .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME_TIME))
    .add_systems(PostStartup, set_up_window)
    .add_systems(Last, (point_at_middle, take_due_picture));

    let count_quiet_frames = move |pipelines: Res<PipelineCache>| {
        if pipelines.waiting_pipelines().count() == 0 {
            quiet_frames.fetch_add(1, Ordering::Relaxed);
        } else {
            quiet_frames.store(0, Ordering::Relaxed);
        }
    };
    app.sub_app_mut(RenderApp)
        .add_systems(Render, count_quiet_frames.in_set(RenderSystems::Cleanup));
}

/// The picture is small, so it leaves out the caption and any other text.
fn set_up_window(mut window: Single<&mut Window>, mut texts: Query<&mut Visibility, With<Text>>) {
    window.resolution.set_physical_resolution(SIZE.x, SIZE.y);
    for mut visibility in &mut texts {
        *visibility = Visibility::Hidden;
    }
}

/// An example that answers the mouse then has something to show.
fn point_at_middle(window: Single<(Entity, &Window)>, mut events: MessageWriter<WindowEvent>) {
    let (entity, window) = *window;
    events.write(WindowEvent::CursorMoved(CursorMoved {
        window: entity,
        position: window.size() * 0.5,
        delta: None,
    }));
}

fn take_due_picture(
    mut shoot: ResMut<Shoot>,
    mut time: ResMut<Time<Virtual>>,
    mut commands: Commands,
) {
    let Some(&due) = shoot.times.get(shoot.requested_count) else {
        return;
    };
    let quiet_frames = shoot.quiet_frames.load(Ordering::Relaxed);
    let is_starting = time.elapsed().is_zero() && quiet_frames < FRAMES_TO_START;
    let is_due = time.elapsed_secs() >= due;
    if is_starting || (is_due && quiet_frames < FRAMES_TO_SETTLE) {
        time.pause();
        return;
    }

    time.unpause();
    if is_due {
        shoot.requested_count += 1;
        commands
            .spawn(Screenshot::primary_window())
            .observe(keep_picture);
    }
}

fn keep_picture(
    captured: On<ScreenshotCaptured>,
    mut shoot: ResMut<Shoot>,
    mut exit: MessageWriter<AppExit>,
) -> Result {
    let picture = captured.image.clone().try_into_dynamic()?;
    shoot.pictures.push(picture.to_rgb8());
    if shoot.pictures.len() == shoot.times.len() {
        join_into_sheet(&shoot.pictures).save(&shoot.file)?;
        exit.write(AppExit::Success);
    }
    Ok(())
}

/// Several pictures go in rows, each at half its size.
fn join_into_sheet(pictures: &[RgbImage]) -> RgbImage {
    if let [only] = pictures {
        return only.clone();
    }
    let cell = SIZE / 2;
    let columns = pictures.len().min(SHEET_COLUMNS);
    let rows = pictures.len().div_ceil(columns);
    let mut sheet = RgbImage::new(cell.x * columns as u32, cell.y * rows as u32);
    for (index, picture) in pictures.iter().enumerate() {
        let small = imageops::resize(picture, cell.x, cell.y, imageops::FilterType::Triangle);
        let corner = cell * UVec2::new((index % columns) as u32, (index / columns) as u32);
        imageops::replace(&mut sheet, &small, corner.x.into(), corner.y.into());
    }
    sheet
}
