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
    /// From asking for the file to having it, with its textures.
    pub(crate) load_ms: Option<f64>,
    /// The main world's time from the spawn until everyone is animated.
    pub(crate) spawn_ms: Option<f64>,
}

/// One of the numbers in [`Figures`], which is a column of the table.
struct Column {
    name: &'static str,
    field: fn(&mut Figures) -> &mut Option<f64>,
}

impl Column {
    const fn new(name: &'static str, field: fn(&mut Figures) -> &mut Option<f64>) -> Self {
        Self { name, field }
    }

    fn of<'a>(&self, figures: &'a mut Figures) -> &'a mut Option<f64> {
        (self.field)(figures)
    }
}

const COLUMNS: [Column; 8] = [
    Column::new("cpu_ms", |figures| &mut figures.cpu_ms),
    Column::new("kernel_ms", |figures| &mut figures.kernel_ms),
    Column::new("frame_ms", |figures| &mut figures.frame_ms),
    Column::new("peak_mb", |figures| &mut figures.peak_mb),
    Column::new("gpu_mb", |figures| &mut figures.gpu_mb),
    Column::new("stages_ms", |figures| &mut figures.stages_ms),
    Column::new("load_ms", |figures| &mut figures.load_ms),
    Column::new("spawn_ms", |figures| &mut figures.spawn_ms),
];

const WAY_WIDTH: usize = 13;
const COLUMN_WIDTH: usize = 11;

/// The first round's figures, with each column replaced by its median over all rounds.
pub(crate) fn median_of_rounds(mut rounds: Vec<Figures>) -> Figures {
    let mut medians = rounds[0].clone();
    for column in &COLUMNS {
        let values = rounds.iter_mut().filter_map(|round| *column.of(round));
        *column.of(&mut medians) = median(values);
    }
    medians
}

/// Prints a title, and then a row for each way.
pub(crate) fn print_table(results: BTreeMap<Way, Figures>, workload: &Workload) {
    let file_name = workload.model.file_name().unwrap_or_default();
    let any_figures = results.values().next();
    let device = any_figures.map_or("", |figures| &figures.device);
    println!("{} of {} on {device}", workload.count, file_name.display());

    print!("{:WAY_WIDTH$}", "");
    for column in &COLUMNS {
        print!("{:>COLUMN_WIDTH$}", column.name);
    }
    println!();

    for (way, mut figures) in results {
        print!("{:<WAY_WIDTH$}", way.name());
        for column in &COLUMNS {
            match column.of(&mut figures) {
                Some(value) => print!("{value:>COLUMN_WIDTH$.3}"),
                None => print!("{:>COLUMN_WIDTH$}", "-"),
            }
        }
        println!();
    }
}
