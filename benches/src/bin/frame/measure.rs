//! Runs one way, and takes its figures.

use std::time::{Duration, Instant};

use bevy::log::{Level, LogPlugin};
use bevy::prelude::*;
use bevy::render::renderer::RenderAdapterInfo;
use bevy_throng::prelude::*;
use bevy_throng::{ProfileSettings, Stage, ThrongScene, ThrongStats};
use throng_benches::{Cast, Outcome, median_ms};
use throng_core::Bounds;
use throng_stage::{Grid, Offscreen, StockClip, StockPlayers, finish_gpu, run_until};

use crate::crowd::{self, Crowd, Source};
use crate::{Arguments, Figures, Way};

pub(crate) fn measure(
    way: Way,
    arguments: &Arguments,
    cast: Cast,
    bounds: Bounds,
) -> Outcome<Figures> {
    let (assets, path) = throng_stage::assets_beside(&arguments.workload.model);
    let grid = Grid::new(arguments.workload.count as usize, bounds.min, bounds.max);
    let mut app = App::new();
    app.add_plugins((
        Offscreen::plugins(default()).set(assets).set(LogPlugin {
            level: Level::WARN,
            ..default()
        }),
        StockPlayers,
        crowd::plugin,
    ));
    app.insert_resource(Crowd {
        arguments: arguments.clone(),
        cast,
        grid,
    });
    if way != Way::Bevy {
        let backend = if matches!(way, Way::Cpu | Way::CpuFull) {
            AnimationBackend::Cpu
        } else {
            AnimationBackend::Gpu
        };
        app.add_plugins(ThrongPlugin::default().with_backend(backend));
        app.world_mut().resource_mut::<ProfileSettings>().enabled =
            !matches!(way, Way::GpuNoStats | Way::Static);
    }
    if matches!(way, Way::CpuFull | Way::GpuFull | Way::Static) {
        app.insert_resource(DetailSettings::OFF);
    }
    throng_stage::start(&mut app);
    (0..3).for_each(|_| app.update());

    let started = Instant::now();
    let source = Source::load(&mut app, way, path);
    let load_ms = median_ms([started.elapsed()]);
    let source = if way == Way::Static {
        source.unskinned(&mut app)
    } else {
        source
    };
    let spawn_ms = median_ms([spawn(&mut app, &source, way)]);
    crowd::add_stock_layers(app.world_mut());
    let offscreen = add_view(app.world_mut(), grid, arguments.width);

    let mut figures = Figures {
        load_ms,
        spawn_ms,
        ..run_frames(&mut app, arguments)
    };
    let hidden = app
        .world_mut()
        .query_filtered::<&ViewVisibility, With<Mesh3d>>()
        .iter(app.world())
        .filter(|seen| !seen.get())
        .count();
    if hidden > 0
        || app
            .world_mut()
            .query_filtered::<(), (With<Character>, Without<Children>)>()
            .iter(app.world())
            .len()
            > 0
    {
        return Err("not all of the crowd was drawn".into());
    }
    figures.device = app.world().resource::<RenderAdapterInfo>().name.clone();
    figures.peak_mb = peak_mb();
    if let Some(folder) = &arguments.screenshots {
        std::fs::create_dir_all(folder)?;
        offscreen
            .picture(&mut app)
            .save(folder.join(way.name() + ".png"))?;
    }
    Ok(figures)
}

/// There is no camera yet, so this is the main world's work alone.
fn spawn(app: &mut App, source: &Source, way: Way) -> Duration {
    let started = Instant::now();
    source.spawn(app.world_mut(), way);
    run_until(app, "the crowd", |world| {
        world
            .query_filtered::<(), Or<(With<StockClip>, (With<ThrongScene>, Without<Character>))>>()
            .iter(world)
            .len()
            == 0
    });
    started.elapsed()
}

/// A camera that sees the whole grid from above one edge, and a light without shadows.
fn add_view(world: &mut World, grid: Grid, width: u32) -> Offscreen {
    let offscreen = Offscreen::new(world, width, width * 9 / 16);
    let span = grid.width() + 3.0;
    let place = Transform::from_xyz(0.0, 0.62 * span, 0.98 * span)
        .looking_at(Vec3::Z * 0.12 * span, Vec3::Y);
    world.spawn((
        Camera3d::default(),
        Projection::from(PerspectiveProjection {
            far: 4.0 * span,
            ..default()
        }),
        place,
        offscreen.target(),
    ));
    world.spawn((
        DirectionalLight::default(),
        Transform::default().looking_to(Vec3::NEG_ONE, Vec3::Y),
    ));
    offscreen
}

fn run_frames(app: &mut App, arguments: &Arguments) -> Figures {
    /// Long enough for pipelines to compile, and for fades to reach their steady number.
    const WARM_UP_FRAMES: u32 = 20;
    let mut frames = Vec::new();
    let mut run = |count, seconds| {
        frames.clear();
        let started = Instant::now();
        for _ in
            (0..count).take_while(|&frame| frame < 5 || started.elapsed().as_secs_f32() < seconds)
        {
            let start = Instant::now();
            app.update();
            let cpu = start.elapsed();
            finish_gpu(app);
            frames.push((
                cpu,
                start.elapsed(),
                app.world()
                    .get_resource::<ThrongStats>()
                    .cloned()
                    .unwrap_or_default(),
            ));
            assert!(app.should_exit().is_none(), "the app quit");
        }
    };
    run(WARM_UP_FRAMES, arguments.seconds);
    run(arguments.frames, arguments.seconds);
    let stats = || frames.iter().map(|(.., stats)| stats);
    Figures {
        cpu_ms: median_ms(frames.iter().map(|frame| frame.0)),
        frame_ms: median_ms(frames.iter().map(|frame| frame.1)),
        kernel_ms: median_ms(stats().filter_map(|stats| stats.gpu_time(Stage::Evaluate))),
        stages_ms: median_ms(stats().filter_map(|stats| {
            Stage::ALL
                .iter()
                .filter_map(|&stage| stats.cpu_time(stage))
                .reduce(|sum, time| sum + time)
        })),
        stages: Stage::ALL
            .iter()
            .filter_map(|&stage| {
                Some((
                    stage.name().into(),
                    median_ms(stats().filter_map(|stats| stats.cpu_time(stage)))?,
                ))
            })
            .collect(),
        gpu_mb: stats().next_back().and_then(|stats| {
            stats
                .gpu_memory()
                .map(|(_, bytes)| bytes as f64 / 1e6)
                .reduce(|sum, size| sum + size)
        }),
        ..default()
    }
}

fn peak_mb() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes: f64 = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?
        .split_whitespace()
        .next()?
        .parse()
        .ok()?;
    Some(kibibytes * 1024.0 / 1e6)
}
