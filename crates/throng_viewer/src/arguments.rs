//! The command line. The doc comments on [`Arguments`] are the text of `--help`.

use std::path::PathBuf;

use bevy::prelude::*;
use clap::{Parser, ValueEnum};

/// The exit code for a bad file or argument, which is also clap's.
pub const BAD_INPUT: u8 = 2;

/// Shows a glTF, VRM or FBX character as bevy_throng plays it.
#[derive(Parser, Resource, Clone)]
#[command(version)]
pub struct Arguments {
    /// The character. It can also be dropped on the window
    pub file: Option<PathBuf>,
    /// The clip to play [default: the first]
    #[arg(long, value_name = "NAME", requires = "file")]
    pub clip: Option<String>,
    /// Starts paused, this many seconds into the clip
    #[arg(long, value_name = "T", value_parser = parse_seconds)]
    pub time: Option<f32>,
    /// Adds the clips of another file, retargeted
    #[arg(long, value_name = "FILE")]
    pub clips: Option<PathBuf>,
    /// Matches that file's bones by name, for a file with the same skeleton
    #[arg(long, requires = "clips")]
    pub by_name: bool,
    /// Also adds each of its clips mirrored, as "NAME mirrored"
    #[arg(long, requires = "clips")]
    pub mirror: bool,
    /// Runs a state machine
    #[arg(long, value_name = "RON", requires = "file", conflicts_with_all = ["clip", "time"])]
    pub machine: Option<PathBuf>,
    /// What to draw over the character
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    pub show: Vec<Guide>,
    /// The level of detail, where 0 is the full mesh
    #[arg(long, value_name = "N", default_value_t = 0, requires = "file")]
    pub level: usize,
    /// Saves a picture and quits. It needs no display
    #[arg(long, value_name = "PNG", requires = "file")]
    pub screenshot: Option<PathBuf>,
}

/// Lines that are drawn over the character.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Guide {
    Skeleton,
    Bounds,
    HitShapes,
}

fn parse_seconds(text: &str) -> Result<f32, &'static str> {
    let seconds = text.parse().ok();
    let is_valid = |seconds: &f32| (0.0..f32::INFINITY).contains(seconds);
    seconds
        .filter(is_valid)
        .ok_or("it must be a number of seconds, from 0 up")
}
