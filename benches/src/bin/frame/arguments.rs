//! The command line. The doc comments on [`Arguments`] and on each [`Way`] are the text of
//! `--help`.

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use serde::Serialize;
use throng_benches::Workload;

/// Times frames of a crowd in which everyone is moving. Each way runs in a process of its own.
#[derive(Parser, Clone)]
pub(crate) struct Arguments {
    #[command(flatten)]
    pub(crate) workload: Workload,
    /// The ways to run
    #[arg(
        long,
        value_enum,
        value_delimiter = ',',
        default_value = "bevy,cpu,gpu,player,static"
    )]
    pub(crate) ways: Vec<Way>,
    /// What the crowd stands in, and where it is seen from
    #[arg(long, value_enum, default_value_t = Scene::Default)]
    pub(crate) scene: Scene,
    /// Renders each frame on a thread of its own while the next is updated, and lets the GPU lag
    /// by a frame, as a game does
    #[arg(long)]
    pub(crate) pipelined: bool,
    /// The percentage of the crowd that starts a 0.25 s cross-fade on each frame. It is rounded up
    /// to one in a whole number, such as 1, 25 or 50
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0)]
    pub(crate) fades: f64,
    /// Gives everyone a state machine of six states, in which 1% change state on each frame
    #[arg(long, conflicts_with_all = ["fades", "layers"])]
    pub(crate) machine: bool,
    /// Dresses each character in its own mix of these files' parts, all in one frame
    #[arg(long, value_name = "FILES", value_delimiter = ',')]
    pub(crate) wear: Vec<PathBuf>,
    /// Casts this many rays at the hit shapes of the crowd on each frame
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) rays: u32,
    /// Has everyone fall as a ragdoll, and times the frames after all have come to rest
    #[arg(long, conflicts_with_all = ["fades", "machine", "ik", "wear"])]
    pub(crate) fallen: bool,
    /// Frames to take the median of
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) frames: u32,
    /// A way stops sooner once it has had this long, and at least five frames
    #[arg(long, default_value_t = 10.0)]
    pub(crate) seconds: f32,
    /// Runs all ways this many times in turn, and reports the median of each figure
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) rounds: u32,
    /// Pixels across. The height is 9/16 of it
    #[arg(long, default_value_t = 1920, value_parser = clap::value_parser!(u32).range(16..=8192))]
    pub(crate) width: u32,
    /// Saves each way's last frame in this folder
    #[arg(long, value_name = "FOLDER")]
    pub(crate) screenshots: Option<PathBuf>,
    /// Runs this way here, and prints its figures
    #[arg(long, value_enum, hide = true)]
    pub(crate) only: Option<Way>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Scene {
    /// The whole crowd from far above, with no ground and no shadows
    Default,
    /// A ground, a sun with Bevy's default shadows, and the camera 12 m up at the crowd's edge
    Field,
}

/// A way of animating the crowd. Results are printed in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub(crate) enum Way {
    /// The same scene with no characters
    Empty,
    /// glTF scenes on Bevy's own AnimationPlayer
    Bevy,
    /// Our CPU back end, with the default detail settings
    Cpu,
    /// Our GPU back end, with the default detail settings
    Gpu,
    /// `gpu` with Instanced on every character
    Instanced,
    /// `cpu` with Instanced on every character
    InstancedCpu,
    /// The members of one Crowd, which the GPU moves
    Crowd,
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
    /// Whether the GPU culls its characters, which have no mesh entities.
    pub(crate) fn is_instanced(self) -> bool {
        matches!(self, Self::Instanced | Self::InstancedCpu | Self::Crowd)
    }

    /// Whether each of its characters is spawned as an entity with a `Character`.
    pub(crate) fn spawns_characters(self) -> bool {
        !matches!(self, Self::Bevy | Self::Player | Self::Static | Self::Crowd)
    }

    /// Its name on the command line and in the results.
    pub(crate) fn name(self) -> String {
        let value = self.to_possible_value().expect("no way is skipped");
        value.get_name().into()
    }
}
