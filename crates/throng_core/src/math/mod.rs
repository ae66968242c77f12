//! Transforms, boxes and vector instructions.

mod bounds;
pub(crate) mod lanes;
pub(crate) mod simd;
mod trs;

pub use bounds::Bounds;
pub use trs::Trs;
pub(crate) use trs::{LEAST_SCALE, slerp, unit_or_identity};
