//! Transforms, boxes and vector instructions. Nothing here knows of rigs or clips.

mod bounds;
pub(crate) mod lanes;
pub(crate) mod simd;
mod slerp;
mod trs;

pub use bounds::Bounds;
pub(crate) use slerp::slerp;
pub use trs::Trs;
pub(crate) use trs::{MIN_SCALE, normalize_rotation, translated, unit_or_identity};
