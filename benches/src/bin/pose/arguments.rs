//! The command line. The doc comments on [`Arguments`] are the text of `--help`.

use clap::Parser;
use throng_benches::Workload;

/// Times sampling, blending, the hierarchy and the palette for a crowd, all at full rate.
#[derive(Parser)]
pub(crate) struct Arguments {
    #[command(flatten)]
    pub(crate) workload: Workload,
    /// Where poses are evaluated
    #[arg(long, value_enum, default_value_t = Backend::Gpu)]
    pub(crate) backend: Backend,
    /// Threads for the CPU back end
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1024))]
    pub(crate) threads: u32,
    /// Keeps everyone in the middle of a cross-fade
    #[arg(long)]
    pub(crate) cross_fade: bool,
    /// Gives everyone three chains of four spring bones, with two colliders for each chain
    #[arg(long)]
    pub(crate) springs: bool,
    /// Frames to take the median of
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) frames: u32,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Backend {
    Cpu,
    Gpu,
}
