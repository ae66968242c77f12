//! Transforms, boxes and vector instructions. Nothing here knows of rigs or clips.

mod bounds;
mod capsule;
pub(crate) mod lanes;
mod range;
pub(crate) mod simd;
mod slerp;
mod trs;

pub use bounds::Bounds;
pub use capsule::{Capsule, SurfacePoint};
pub(crate) use range::{LocalRange, ModelRange};
pub(crate) use slerp::slerp;
pub(crate) use trs::{MIN_SCALE, normalize_rotation, translated, unit_or_identity};
pub use trs::{Trs, largest_scale};
