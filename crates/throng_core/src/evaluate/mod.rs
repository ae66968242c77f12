//! The CPU back end, which runs a [`Program`](crate::Program) through the stages.
//!
//! [`evaluator`] does so for a whole pose. [`query`] does so for a few joints, or one morph weight,
//! which is all that gameplay usually needs.

mod evaluator;
mod query;

pub use evaluator::{Evaluator, Pose};
