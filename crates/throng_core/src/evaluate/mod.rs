//! The CPU back end, which runs a [`Program`](crate::Program) through the stages.
//!
//! [`evaluator`] does so for a whole pose. [`query`] does so for a few joints, or one morph weight,
//! which is all that gameplay usually needs. [`coarse`] leaves out the joints that are too small to
//! be seen.

mod coarse;
mod evaluator;
mod joint_set;
mod query;

pub use evaluator::{Evaluator, Pose};
