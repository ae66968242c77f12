//! What is measured of each way, and how several rounds of it are summed up and printed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use throng_benches::{Workload, median};

use crate::arguments::Way;

/// The results of one way. The field names are the keys of `--json`, where `None` is null.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Figures {
    pub(crate) device: String,
    /// One `App::update`: both worlds, up to the submission of the frame.
    pub(crate) cpu_ms: Option<f64>,
    /// Our compute pass. Null for a way that has none, and on a device without timestamps.
    pub(crate) kernel_ms: Option<f64>,
    /// `cpu_ms` and then the wait for the GPU.
    pub(crate) frame_ms: Option<f64>,
    /// The process's peak resident memory. Null on systems other than Linux.
    pub(crate) peak_mb: Option<f64>,
    /// Our own GPU buffers and textures.
    pub(crate) gpu_mb: Option<f64>,
    /// The sum of our own stages, which is part of `cpu_ms`.
    pub(crate) stages_ms: Option<f64>,
    /// The same, by stage, from the first round.
    pub(crate) stages: BTreeMap<String, f64>,
    /// Our own stages on the GPU, from the first round. Drawing is in Bevy's passes, and not in these.
    pub(crate) gpu_stages: BTreeMap<String, f64>,
    /// The characters in view at each level of detail, from the first round.
    pub(crate) levels: Vec<usize>,
    /// The characters that are drawn as points, from the first round.
    pub(crate) points: usize,
    /// From asking for the file to having it, with its textures.
    pub(crate) load_ms: Option<f64>,
    /// The main world's time from the spawn until everyone is animated.
    pub(crate) spawn_ms: Option<f64>,
    /// The longest `cpu_ms` of the frames in which the outfits of `--wear` go on.
    pub(crate) dress_ms: Option<f64>,
    /// All of one frame's `--rays`, which is part of `cpu_ms`.
    pub(crate) rays_ms: Option<f64>,
    /// How many of them hit someone, from the first round.
    pub(crate) rays_hit: Option<f64>,
}

/// One of the numbers in [`Figures`], which is a column of the table.
struct Column {
    name: &'static str,
    value: Option<f64>,
}

impl Figures {
    /// The table's columns, from left to right.
    fn columns(&self) -> [Column; 10] {
        let column = |name, value| Column { name, value };
        [
            column("cpu_ms", self.cpu_ms),
            column("kernel_ms", self.kernel_ms),
            column("frame_ms", self.frame_ms),
            column("peak_mb", self.peak_mb),
            column("gpu_mb", self.gpu_mb),
            column("stages_ms", self.stages_ms),
            column("load_ms", self.load_ms),
            column("spawn_ms", self.spawn_ms),
            column("dress_ms", self.dress_ms),
            column("rays_ms", self.rays_ms),
        ]
    }
}

const WAY_WIDTH: usize = 13;
const COLUMN_WIDTH: usize = 11;

/// The median of each column over all rounds, with the first round's other figures.
pub(crate) fn median_of_rounds(rounds: &[Figures]) -> Figures {
    Figures {
        cpu_ms: median(rounds.iter().filter_map(|round| round.cpu_ms)),
        kernel_ms: median(rounds.iter().filter_map(|round| round.kernel_ms)),
        frame_ms: median(rounds.iter().filter_map(|round| round.frame_ms)),
        peak_mb: median(rounds.iter().filter_map(|round| round.peak_mb)),
        gpu_mb: median(rounds.iter().filter_map(|round| round.gpu_mb)),
        stages_ms: median(rounds.iter().filter_map(|round| round.stages_ms)),
        load_ms: median(rounds.iter().filter_map(|round| round.load_ms)),
        spawn_ms: median(rounds.iter().filter_map(|round| round.spawn_ms)),
        dress_ms: median(rounds.iter().filter_map(|round| round.dress_ms)),
        rays_ms: median(rounds.iter().filter_map(|round| round.rays_ms)),
        ..rounds[0].clone()
    }
}

/// Prints a title, and then a row for each way.
pub(crate) fn print_table(results: &BTreeMap<Way, Figures>, workload: &Workload) {
    let file_name = workload.model.file_name().unwrap_or_default();
    let any_figures = results.values().next();
    let device = any_figures.map_or("", |figures| &figures.device);
    println!("{} of {} on {device}", workload.count, file_name.display());

    print!("{:WAY_WIDTH$}", "");
    for column in Figures::default().columns() {
        print!("{:>COLUMN_WIDTH$}", column.name);
    }
    println!();

    for (way, figures) in results {
        print!("{:<WAY_WIDTH$}", way.name());
        for column in figures.columns() {
            match column.value {
                Some(value) => print!("{value:>COLUMN_WIDTH$.3}"),
                None => print!("{:>COLUMN_WIDTH$}", "-"),
            }
        }
        println!();
    }

    for (way, figures) in results {
        if way.is_instanced() {
            println!(
                "{}: {:?} at each level, and {} as points",
                way.name(),
                figures.levels,
                figures.points
            );
        }
    }
}
