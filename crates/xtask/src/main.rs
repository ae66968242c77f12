//! `cargo xtask`: the commands for working on this repository.
//!
//! `demo` and `test` are cargo commands that first install what the system lacks (see `system`).
//! `web` builds the demo for browsers, and `shaders` checks the shaders for other platforms.
//! `compat` checks the crates against their releases, `assets` generates the files in assets/, and
//! `pictures` takes the pictures for docs/.

mod assets;
mod compat;
mod pictures;
mod process;
mod shaders;
mod system;
mod tools;
mod web;
mod workspace;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use crate::process::{cargo, run};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Runs the crowd example, or another that is named first, and passes on any further arguments
    #[command(disable_help_flag = true)]
    Demo {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Runs every test, or those whose names contain FILTER
    Test { filter: Option<String> },
    /// Builds the crowd example for browsers
    Web {
        /// The graphics API [default: each]
        api: Option<web::Api>,
    },
    /// Passes every shader through Chrome's compiler, and naga's HLSL and MSL writers. It needs Node.js
    Shaders,
    /// Checks that the released API still holds, and that each feature compiles alone
    Compat {
        /// The crates to check [default: every published library with a stable API]
        crates: Vec<String>,
    },
    /// Takes the features' pictures in docs/ again. It needs a display, such as that of xvfb-run
    Pictures {
        /// The pictures, such as hit-tests [default: all]
        names: Vec<String>,
    },
    /// Writes the files in assets/ again
    Assets,
}

/// How a task or one of its steps ended. An error is a message for whoever ran the task.
type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let outcome = match Task::parse() {
        Task::Demo { arguments } => run_demo(&arguments),
        Task::Test { filter } => run_tests(filter.as_deref()),
        Task::Web { api } => web::build(api),
        Task::Shaders => system::ensure_gpu_driver().and_then(|()| shaders::check()),
        Task::Compat { crates } => compat::check(&crates),
        Task::Pictures { names } => pictures::take(&names, &repository),
        Task::Assets => assets::write(&repository.join("assets")),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run_demo(arguments: &[String]) -> Outcome {
    system::ensure_gpu_driver()?;
    system::ensure_window_libraries()?;
    let (example, arguments) = match arguments {
        [name, others @ ..] if !name.starts_with('-') => (name.as_str(), others),
        _ => ("crowd", arguments),
    };
    run(cargo()
        .args(["run", "--release", "--example", example, "--"])
        .args(arguments))
}

/// Runs the doc tests even if another test has failed, so that one run shows every failure.
fn run_tests(filter: Option<&str>) -> Outcome {
    system::ensure_gpu_driver()?;
    let tests = cargo_test("--tests", filter);
    let doc_tests = cargo_test("--doc", filter);
    tests.and(doc_tests)
}

/// Tests in the release profile, so that the demo and the tests share one build of Bevy.
fn cargo_test(target_flag: &str, filter: Option<&str>) -> Outcome {
    run(cargo()
        .args(["test", "--release", "--workspace", "--no-fail-fast"])
        .arg(target_flag)
        .args(filter))
}
