//! The command line. The doc comments on [`Arguments`] are the text of `--help`.

use std::path::PathBuf;

use bevy::prelude::*;
use bevy_throng::AnimationBackend;
use clap::Parser;

/// A crowd of animated characters.
#[derive(Parser, Resource, Clone)]
pub struct Arguments {
    /// A .glb or .gltf file [default: the project's own character]
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    /// The clip that everyone plays [default: a mix]
    #[arg(long, value_name = "NAME")]
    pub clip: Option<String>,
    /// How many characters
    #[arg(long, value_name = "N", default_value_t = 500)]
    pub count: usize,
    /// Where poses are evaluated
    #[arg(long, value_enum, default_value_t = Backend::Gpu)]
    pub backend: Backend,
    /// Draws the crowd without mesh entities, and its far characters as points
    #[arg(long)]
    pub instanced: bool,
    /// Draws off screen, as happens anyway with no display
    #[arg(long)]
    pub headless: bool,
    /// Quits after this many frames of the crowd [default: 5 when headless or with --screenshot]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub frames: Option<u32>,
    /// Saves the last frame [default: crowd.png when headless]
    #[arg(long, value_name = "PNG")]
    pub screenshot: Option<PathBuf>,
    /// Records the frames, or the first 60, as a trace for Perfetto
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Has an attached GPU debugger capture one frame
    #[arg(long)]
    pub capture: bool,
    /// Times each stage of the kernel on its own
    #[arg(long)]
    pub breakdown: bool,
    /// Checks the GPU against the CPU while running
    #[arg(long)]
    pub verify: bool,
    /// Draws full meshes, and poses everyone on every frame
    #[arg(long)]
    pub full_detail: bool,
    /// Leaves out the overlay and the caption
    #[arg(long)]
    pub no_overlay: bool,
}

impl Arguments {
    /// Parses the command line, and fills in the defaults that depend on other arguments.
    pub fn from_command_line() -> Self {
        let mut arguments = Self::parse();
        if !has_display() {
            arguments.headless = true;
        }
        if arguments.headless {
            arguments.screenshot.get_or_insert("crowd.png".into());
        }
        if arguments.screenshot.is_some() {
            arguments.frames.get_or_insert(5);
        }
        arguments
    }
}

/// Whether a window can be opened. On Linux the examples are built for X11 only.
fn has_display() -> bool {
    if !cfg!(target_os = "linux") {
        return true;
    }
    std::env::var_os("DISPLAY").is_some_and(|display| !display.is_empty())
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Backend {
    Cpu,
    Gpu,
}

impl From<Backend> for AnimationBackend {
    fn from(backend: Backend) -> Self {
        match backend {
            Backend::Cpu => Self::Cpu,
            Backend::Gpu => Self::Gpu,
        }
    }
}
