//! Times whole frames of a headless Bevy app, with the crowd animated in each of several ways.

mod crowd;
mod measure;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use clap::{Parser, ValueEnum};
use serde::{Deserialize, Serialize};
use throng_benches::{Outcome, Workload, median};

/// Times frames of a crowd that is all in view and moving. Each way runs in a process of its own.
#[derive(Parser, Clone)]
struct Arguments {
    #[command(flatten)]
    workload: Workload,
    /// The ways to run
    #[arg(
        long,
        value_enum,
        value_delimiter = ',',
        default_value = "bevy,cpu,gpu,player,static"
    )]
    ways: Vec<Way>,
    /// The percentage of the crowd that starts a 0.25 s cross-fade on each frame
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0)]
    fades: f64,
    /// Frames to take the median of
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
    /// A way stops sooner once it has had this long, and at least five frames
    #[arg(long, default_value_t = 10.0)]
    seconds: f32,
    /// Runs all ways this many times in turn, and reports the median of each figure
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Pixels across. The height is 9/16 of it
    #[arg(long, default_value_t = 1920, value_parser = clap::value_parser!(u32).range(16..=8192))]
    width: u32,
    /// Saves each way's last frame in this folder
    #[arg(long, value_name = "FOLDER")]
    screenshots: Option<PathBuf>,
    /// Runs this way here, and prints its figures
    #[arg(long, value_enum, hide = true)]
    only: Option<Way>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
enum Way {
    /// glTF scenes on Bevy's own AnimationPlayer
    Bevy,
    /// Our CPU back end, with the default detail settings
    Cpu,
    /// Our GPU back end, with the default detail settings
    Gpu,
    /// The scenes and players of `bevy`, with ThrongScene added
    Player,
    /// The entities and full meshes of `gpu_full`, with no skin and no plugin work
    Static,
    /// `cpu` with detail levels off
    CpuFull,
    /// `gpu` with detail levels off
    GpuFull,
    /// `gpu` with statistics off
    GpuNoStats,
}

impl Way {
    fn name(self) -> String {
        self.to_possible_value()
            .map(|value| value.get_name().into())
            .unwrap_or_default()
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Figures {
    device: String,
    /// One `App::update`: both worlds, up to the submission of the frame.
    cpu_ms: Option<f64>,
    /// Our compute pass. Null for a way that has none, and on a device without timestamps.
    kernel_ms: Option<f64>,
    /// `cpu_ms` and then the wait for the GPU.
    frame_ms: Option<f64>,
    /// The process's peak resident memory. Null on systems other than Linux.
    peak_mb: Option<f64>,
    /// Our own GPU buffers and textures.
    gpu_mb: Option<f64>,
    /// The sum of our own stages, which is part of `cpu_ms`.
    stages_ms: Option<f64>,
    /// The same, by stage, from the first round.
    stages: BTreeMap<String, f64>,
    /// From asking for the file to having it, with its textures.
    load_ms: Option<f64>,
    /// The main world's time from the spawn until everyone is animated.
    spawn_ms: Option<f64>,
}

const COLUMNS: [(&str, fn(&mut Figures) -> &mut Option<f64>); 8] = [
    ("cpu_ms", |figures| &mut figures.cpu_ms),
    ("kernel_ms", |figures| &mut figures.kernel_ms),
    ("frame_ms", |figures| &mut figures.frame_ms),
    ("peak_mb", |figures| &mut figures.peak_mb),
    ("gpu_mb", |figures| &mut figures.gpu_mb),
    ("stages_ms", |figures| &mut figures.stages_ms),
    ("load_ms", |figures| &mut figures.load_ms),
    ("spawn_ms", |figures| &mut figures.spawn_ms),
];

fn main() -> ExitCode {
    throng_benches::exit(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Outcome {
    let model = throng_gltf::load(&arguments.workload.model, &Default::default())?.model;
    let cast = arguments.workload.cast(&model)?;
    if let Some(way) = arguments.only {
        println!(
            "{}",
            serde_json::to_string(&measure::measure(
                way,
                arguments,
                cast,
                model.rig().rest_bounds()
            )?)?
        );
        return Ok(());
    }
    let mut rounds: BTreeMap<Way, Vec<Figures>> = BTreeMap::new();
    for &way in (0..arguments.rounds).flat_map(|_| &arguments.ways) {
        let mut child = Command::new(std::env::current_exe()?);
        let output = child
            .args(std::env::args_os().skip(1))
            .args(["--only", &way.name()])
            .stderr(Stdio::inherit())
            .output()?;
        if !output.status.success() {
            return Err(format!("the run of {} ended with {}", way.name(), output.status).into());
        }
        rounds
            .entry(way)
            .or_default()
            .push(serde_json::from_slice(&output.stdout)?);
    }
    let medians = rounds.into_iter().map(|(way, mut rounds)| {
        let mut figures = rounds[0].clone();
        COLUMNS.iter().for_each(|(_, column)| {
            *column(&mut figures) = median(rounds.iter_mut().filter_map(|round| *column(round)))
        });
        (way, figures)
    });
    let medians: BTreeMap<_, _> = medians.collect();
    if arguments.workload.json {
        println!("{}", serde_json::to_string(&medians)?);
    } else {
        print_table(medians, arguments);
    }
    Ok(())
}

fn print_table(medians: BTreeMap<Way, Figures>, arguments: &Arguments) {
    let device = medians
        .values()
        .next()
        .map_or("", |figures| &figures.device);
    println!(
        "{} of {} on {device}",
        arguments.workload.count,
        arguments
            .workload
            .model
            .file_name()
            .unwrap_or_default()
            .display()
    );
    println!(
        "{:<13}{}",
        "",
        COLUMNS.map(|(name, _)| format!("{name:>11}")).concat()
    );
    for (way, mut figures) in medians {
        let cells = COLUMNS.map(|(_, column)| {
            column(&mut figures)
                .map_or_else(|| format!("{:>11}", "-"), |value| format!("{value:>11.3}"))
        });
        println!("{:<13}{}", way.name(), cells.concat());
    }
}
