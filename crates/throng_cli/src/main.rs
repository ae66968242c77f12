//! The `throng` command, which reads glTF characters as `bevy_throng` does, but without Bevy.
//!
//! Each subcommand is a module with its `Arguments` and a `run` function. They share `source`,
//! which loads the file, `posing`, which evaluates poses, and `output`, which they print to. This
//! file parses the command line and turns errors into exit statuses.

mod error;
mod inspect;
mod machine;
mod output;
mod pose;
mod posing;
mod source;
mod verify;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::Parser;

use crate::error::Outcome;
use crate::output::IgnoreBrokenPipe;

/// The exit status for an [`error::Error`]. clap uses the same one for a bad argument.
const ERROR_STATUS: u8 = 2;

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
    /// Checks a state machine, and prints it as a Mermaid diagram
    Machine(machine::Arguments),
    /// Checks the GPU against the CPU, and the baked clips against the file's own keys
    Verify(verify::Arguments),
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(status) => status,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(ERROR_STATUS)
        }
    }
}

fn run(command: Command) -> Outcome {
    let mut out = BufWriter::new(IgnoreBrokenPipe(io::stdout().lock()));
    let outcome = match command {
        Command::Pose(arguments) => pose::run(&arguments, &mut out),
        Command::Inspect(arguments) => inspect::run(&arguments, &mut out),
        Command::Machine(arguments) => machine::run(&arguments, &mut out),
        Command::Verify(arguments) => verify::run(&arguments, &mut out),
    };
    // Dropping the writer would flush it too, but would hide a failure to write.
    out.flush()?;
    outcome
}
