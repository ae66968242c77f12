//! The CPU back end.

mod evaluator;
mod query;

pub use evaluator::{Evaluator, Pose};
