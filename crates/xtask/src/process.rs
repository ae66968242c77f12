//! Runs other programs for the tasks, and turns their failures into messages.

use std::env;
use std::process::{Command, ExitStatus, Stdio};

use crate::Outcome;

/// A command for the same cargo that started xtask.
pub(crate) fn cargo() -> Command {
    let program = env::var_os("CARGO").unwrap_or_else(|| "cargo".into());
    let mut command = Command::new(program);

    // `cargo run` sets these variables to describe xtask itself. Some build scripts watch them,
    // and would run again whenever xtask and plain cargo take turns.
    for (name, _) in env::vars_os() {
        let Some(name) = name.to_str() else {
            continue;
        };
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    command
}

/// Runs a command to its end, with its output on the terminal.
pub(crate) fn run(command: &mut Command) -> Outcome {
    let status = command
        .status()
        .map_err(|error| start_failure(command, &error))?;
    require_success(command, status)
}

/// Runs a command to its end, and returns its standard output. Its errors go to the terminal.
pub(crate) fn output_of(command: &mut Command) -> Outcome<String> {
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| start_failure(command, &error))?;
    require_success(command, output.status)?;
    Ok(String::from_utf8(output.stdout)?)
}

/// Runs a command that may well fail, in silence. Returns its standard output if it succeeds.
pub(crate) fn probe(command: &mut Command) -> Option<String> {
    let output = command.output().ok()?;
    if !output.status.success() {
        return None;
    }
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn start_failure(command: &Command, error: &std::io::Error) -> String {
    format!("{} cannot be run: {error}", command.get_program().display())
}

fn require_success(command: &Command, status: ExitStatus) -> Outcome {
    if status.success() {
        Ok(())
    } else {
        Err(format!("{} ended with {status}", command.get_program().display()).into())
    }
}
