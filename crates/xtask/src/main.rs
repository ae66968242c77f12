//! `cargo xtask`: set-up commands, and the generator of the files in assets/.

mod assets;
mod driver;

use std::path::Path;
use std::process::{Command, ExitCode};

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Runs the crowd example, and passes on any further arguments
    #[command(disable_help_flag = true)]
    Demo {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Runs every test, or those whose names contain FILTER
    Test { filter: Option<String> },
    /// Writes the files in assets/ again
    Assets,
}

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let outcome = match Task::parse() {
        Task::Demo { arguments } => driver::ensure().and_then(|()| {
            driver::ensure_window_libraries()?;
            run(cargo()
                .args(["run", "--release", "--example", "crowd", "--"])
                .args(arguments))
        }),
        // In release, so that the demo and the tests share one build of Bevy.
        Task::Test { filter } => driver::ensure().and_then(|()| {
            let test = |kinds: &[&str]| {
                run(cargo()
                    .args(["test", "--release", "--workspace", "--no-fail-fast"])
                    .args(kinds)
                    .args(&filter))
            };
            test(&["--tests"]).and(test(&["--doc"]))
        }),
        Task::Assets => assets::write(&root.join("assets")),
    };
    if let Err(error) = &outcome {
        eprintln!("error: {error}");
    }
    ExitCode::from(u8::from(outcome.is_err()))
}

fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // Some build scripts watch these, and would rebuild whenever xtask and plain cargo take turns.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| {
            name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
        }) {
            cargo.env_remove(name);
        }
    }
    cargo
}

fn run(command: &mut Command) -> Outcome {
    let program = command.get_program().display().to_string();
    let status = command
        .status()
        .map_err(|error| format!("{program} cannot be run: {error}"))?;
    if status.success() {
        Ok(())
    } else {
        Err(format!("{program} ended with {status}").into())
    }
}
