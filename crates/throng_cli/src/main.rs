//! The `throng` command.

mod error;
mod inspect;
mod pose;
mod source;
mod verify;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

use crate::error::Error;

/// Poses, checks and describes glTF characters, as bevy_throng reads them.
///
/// Exits with 0 on success, 1 when `verify` finds an error past the tolerance, and 2 when a file,
/// an argument or the GPU is at fault.
#[derive(Parser)]
#[command(name = "throng", version)]
enum Command {
    /// Prints the scene-space matrix of each node, as JSON
    Pose(pose::Arguments),
    /// Shows a file's bones, clips, parts, memory and warnings
    Inspect(inspect::Arguments),
    /// Checks the GPU against the CPU, and the baked clips against the file's own keys
    Verify(verify::Arguments),
}

fn main() -> ExitCode {
    let command = Command::parse();
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    let result = match command {
        Command::Pose(arguments) => pose::run(&arguments, &mut out),
        Command::Inspect(arguments) => inspect::run(&arguments, &mut out),
        Command::Verify(arguments) => verify::run(&arguments, &mut out),
    };
    match out.flush().map_err(Error::from).and(result) {
        Ok(status) => status,
        // Whoever was reading, such as `head`, has had enough.
        Err(Error::Output(error)) if error.kind() == std::io::ErrorKind::BrokenPipe => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
