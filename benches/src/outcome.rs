//! How a benchmark fails: any error ends it, with a message in place of figures.

use std::process::ExitCode;

/// The result of a benchmark, or why there is none.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Prints the error, if there is one, and gives the code for `main` to return.
pub fn exit_code(outcome: Outcome) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
