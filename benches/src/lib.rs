//! What the two benchmarks share.
//!
//! `frame` times whole frames of a Bevy app, and `pose` times the evaluation of poses alone. Both
//! give their crowd the same [`Workload`], and report medians. docs/performance.md has the results.

mod median;
mod outcome;
mod workload;

pub use median::{median, median_ms, milliseconds};
pub use outcome::{Outcome, exit_code};
pub use workload::{ResolvedWorkload, UPPER_LAYER_WEIGHT, Workload, fail_if_refused};
