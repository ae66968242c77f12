//! Measures one way in this process: builds its app, loads the model, spawns the crowd, and only
//! then adds a camera and times frames.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use avian3d::PhysicsPlugins;
use bevy::ecs::query::QueryFilter;
use bevy::log::{Level, LogPlugin};
use bevy::prelude::*;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::renderer::RenderAdapterInfo;
use bevy_throng::prelude::*;
use bevy_throng::{ProfileSettings, Stage, ThrongScene, ThrongStats};
use throng_benches::{Outcome, ResolvedWorkload, median, median_ms, milliseconds};
use throng_core::Model;
use throng_stage::{BevyPlayersPlugin, Grid, Offscreen, PendingBevyClip, run_until};

use crate::arguments::{Arguments, Scene, Way};
use crate::crowd::{self, Population};
use crate::fallen::knock_everyone_down;
use crate::figures::Figures;
use crate::outfits::{dress_everyone, load_garments};
use crate::pacing::Pacing;
use crate::rays::{Rays, start_casting};
use crate::scene::add_scene;
use crate::spawn::{Template, add_layers_to_players};
use crate::{machine, members};

/// Frames that run before anything is timed, in which Bevy starts up.
const START_UP_FRAMES: u32 = 3;
/// Long enough for pipelines to compile, and for fades to reach their steady number.
const WARM_UP_FRAMES: u32 = 20;
/// The frames that run even if they take longer than `--seconds`.
const MIN_FRAMES: u32 = 5;

const BYTES_PER_MB: f64 = 1e6;

pub(crate) fn measure(
    way: Way,
    arguments: &Arguments,
    workload: ResolvedWorkload,
    model: &Model,
) -> Outcome<Figures> {
    let (asset_plugin, model_path) = throng_stage::assets_beside(&arguments.workload.model);
    let count = arguments.workload.count as usize;
    let bounds = model.rig().rest_bounds();
    let grid = Grid::new(count, bounds.min, bounds.max);
    let population = Population {
        count: if way == Way::Empty { 0 } else { count },
        grid,
        layers: arguments.workload.layers as usize,
        tracked_bone: workload.hand.filter(|_| arguments.workload.track),
        fade_percent: arguments.fades,
        workload,
    };
    let mut app = start_app(way, asset_plugin, population, arguments);

    let load_started = Instant::now();
    let mut template = Template::load(&mut app, way, model_path);
    let load_time = load_started.elapsed();
    if way == Way::Static {
        template = template.into_unskinned(&mut app);
    }
    let spawn_time = time_spawn(&mut app, &template, way);
    add_layers_to_players(app.world_mut());
    if arguments.machine {
        machine::give_to_everyone(app.world_mut(), model)?;
    }
    if arguments.fallen {
        knock_everyone_down(&mut app);
    }
    let offscreen = add_scene(app.world_mut(), arguments.scene, grid, arguments.width);

    run_frames(&mut app, WARM_UP_FRAMES, arguments);
    let dress_time = time_dressing(&mut app, arguments)?;
    let mut figures = summarise(&run_frames(&mut app, arguments.frames, arguments));
    if arguments.scene == Scene::Default && !is_everyone_drawn(app.world_mut(), way) {
        return Err("not all of the crowd was drawn".into());
    }
    figures.device = app.world().resource::<RenderAdapterInfo>().name.clone();
    figures.load_ms = Some(milliseconds(load_time));
    figures.spawn_ms = Some(milliseconds(spawn_time));
    figures.dress_ms = dress_time.map(milliseconds);
    figures.peak_mb = peak_memory_mb();

    if let Some(folder) = &arguments.screenshots {
        std::fs::create_dir_all(folder)?;
        let picture = offscreen.picture(&mut app);
        picture.save(folder.join(way.name() + ".png"))?;
    }
    Ok(figures)
}

/// A headless app that is set up for `way`, and has no entities of the crowd yet.
fn start_app(
    way: Way,
    asset_plugin: AssetPlugin,
    population: Population,
    arguments: &Arguments,
) -> App {
    let quiet = LogPlugin {
        level: Level::WARN,
        ..default()
    };
    let mut app = App::new();
    let mut plugins = Offscreen::plugins(default()).set(asset_plugin).set(quiet);
    if arguments.pipelined {
        plugins = plugins.enable::<PipelinedRenderingPlugin>();
    }
    app.add_plugins(plugins);
    app.add_plugins((
        BevyPlayersPlugin,
        crowd::plugin,
        machine::plugin,
        members::plugin,
    ));
    app.insert_resource(population);

    if way != Way::Bevy {
        let backend = match way {
            Way::Cpu | Way::CpuFull | Way::InstancedCpu => AnimationBackend::Cpu,
            _ => AnimationBackend::Gpu,
        };
        app.add_plugins(ThrongPlugin::default().with_backend(backend));
        let keeps_statistics = !matches!(way, Way::GpuNoStats | Way::Static);
        app.world_mut().resource_mut::<ProfileSettings>().enabled = keeps_statistics;
    }
    if matches!(way, Way::CpuFull | Way::GpuFull | Way::Static) {
        app.insert_resource(DetailSettings::OFF);
    }

    if arguments.rays > 0 {
        start_casting(&mut app, arguments.rays);
    }
    if arguments.fallen {
        app.add_plugins(PhysicsPlugins::default());
    }

    throng_stage::start(&mut app);
    for _ in 0..START_UP_FRAMES {
        app.update();
    }
    app
}

fn count_matching<F: QueryFilter>(world: &mut World) -> usize {
    world.query_filtered::<(), F>().iter(world).count()
}

/// The time from spawning the crowd until all of it is animated.
///
/// There is no camera yet, so this is the main world's work alone, and a `Crowd`'s upload.
fn time_spawn(app: &mut App, template: &Template, way: Way) -> Duration {
    /// A scene whose player has not started.
    type NotPlaying = With<PendingBevyClip>;
    /// A scene that the plugin is to animate, and does not yet.
    type NotTakenOver = (With<ThrongScene>, Without<Character>);

    let started = Instant::now();
    template.spawn_crowd(app.world_mut(), way);
    run_until(app, "the crowd", |world| {
        count_matching::<Or<(NotPlaying, NotTakenOver)>>(world) == 0
    });
    started.elapsed()
}

/// The longest frame on the CPU after everyone is given an outfit. `None` without `--wear`.
fn time_dressing(app: &mut App, arguments: &Arguments) -> Outcome<Option<Duration>> {
    if arguments.wear.is_empty() {
        return Ok(None);
    }
    let garments = load_garments(app, &arguments.wear)?;
    // The files' textures go to the GPU first, as they would on a loading screen.
    run_frames(app, START_UP_FRAMES, arguments);
    dress_everyone(app.world_mut(), &garments);
    let frames = run_frames(app, WARM_UP_FRAMES, arguments);
    Ok(frames.iter().map(|frame| frame.cpu_time).max())
}

/// What one frame took.
struct Frame {
    /// The time of `App::update`.
    cpu_time: Duration,
    /// That, and then the wait for the GPU.
    total_time: Duration,
    /// Empty in a way that keeps no statistics.
    stats: ThrongStats,
    rays: Option<Rays>,
}

/// Runs `count` frames, or fewer if they take more than `--seconds`.
fn run_frames(app: &mut App, count: u32, arguments: &Arguments) -> Vec<Frame> {
    let mut pacing = Pacing::new(arguments.pipelined);
    let mut frames = Vec::new();
    let started = Instant::now();
    for index in 0..count {
        let has_time_left = started.elapsed().as_secs_f32() < arguments.seconds;
        if index >= MIN_FRAMES && !has_time_left {
            break;
        }
        frames.push(run_frame(app, &mut pacing));
    }
    frames
}

fn run_frame(app: &mut App, pacing: &mut Pacing) -> Frame {
    let started = Instant::now();
    app.update();
    let cpu_time = started.elapsed();
    pacing.wait_for_gpu(app);
    let total_time = started.elapsed();

    assert!(app.should_exit().is_none(), "the app quit");
    let stats = app.world().get_resource::<ThrongStats>();
    Frame {
        cpu_time,
        total_time,
        stats: stats.cloned().unwrap_or_default(),
        rays: app.world().get_resource::<Rays>().copied(),
    }
}

/// The figures that come from the frames: the medians of their times, and the last one's memory.
fn summarise(frames: &[Frame]) -> Figures {
    let last_stats = frames.last().map(|frame| &frame.stats);
    Figures {
        cpu_ms: median_time(frames, |frame| Some(frame.cpu_time)),
        frame_ms: median_time(frames, |frame| Some(frame.total_time)),
        kernel_ms: median_time(frames, |frame| frame.stats.gpu_time(Stage::Evaluate)),
        stages_ms: median_time(frames, |frame| cpu_time_of_all_stages(&frame.stats)),
        stages: times_by_stage(frames, ThrongStats::cpu_time),
        gpu_stages: times_by_stage(frames, ThrongStats::gpu_time),
        gpu_mb: last_stats.and_then(gpu_memory_mb),
        levels: last_stats
            .iter()
            .flat_map(|stats| stats.characters_by_level())
            .collect(),
        points: last_stats.map_or(0, ThrongStats::characters_as_points),
        rays_ms: median_time(frames, |frame| Some(frame.rays?.time)),
        rays_hit: median(
            frames
                .iter()
                .filter_map(|frame| Some(frame.rays?.hit_count.into())),
        ),
        ..default()
    }
}

/// The median time of each stage that has one, by the stage's name.
fn times_by_stage(
    frames: &[Frame],
    time_of: fn(&ThrongStats, Stage) -> Option<Duration>,
) -> BTreeMap<String, f64> {
    let mut times = BTreeMap::new();
    for &stage in Stage::ALL {
        if let Some(median) = median_time(frames, |frame| time_of(&frame.stats, stage)) {
            times.insert(stage.name().into(), median);
        }
    }
    times
}

/// The median of one of the frames' times, in milliseconds. `None` if no frame has that time.
fn median_time(frames: &[Frame], time_of: impl Fn(&Frame) -> Option<Duration>) -> Option<f64> {
    median_ms(frames.iter().filter_map(time_of))
}

/// `None` if no stage was timed.
fn cpu_time_of_all_stages(stats: &ThrongStats) -> Option<Duration> {
    let times = Stage::ALL.iter().filter_map(|&stage| stats.cpu_time(stage));
    times.reduce(|sum, time| sum + time)
}

/// `None` if the plugin reported no buffers.
fn gpu_memory_mb(stats: &ThrongStats) -> Option<f64> {
    stats
        .gpu_memory()
        .map(|(_, bytes)| bytes as f64 / BYTES_PER_MB)
        .reduce(|sum, size| sum + size)
}

/// Whether the camera saw every character. If not, the way did less work than its figures claim.
fn is_everyone_drawn(world: &mut World, way: Way) -> bool {
    if way.is_instanced() {
        let stats = world.resource::<ThrongStats>();
        let drawn = stats.characters_by_level().sum::<usize>() + stats.characters_as_points();
        return drawn == world.resource::<Population>().count;
    }
    let mut meshes = world.query_filtered::<&ViewVisibility, With<Mesh3d>>();
    let all_meshes_seen = meshes.iter(world).all(|visibility| visibility.get());
    let without_meshes = count_matching::<(With<Character>, Without<Children>)>(world);
    all_meshes_seen && without_meshes == 0
}

/// The most resident memory that this process has had. `None` on systems other than Linux.
fn peak_memory_mb() -> Option<f64> {
    // The line reads like "VmHWM:    412345 kB", for "high-water mark".
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let value = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    let kibibytes: f64 = value.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024.0 / BYTES_PER_MB)
}
