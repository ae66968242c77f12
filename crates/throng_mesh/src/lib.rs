//! Fewer triangles and fewer draws for `bevy_throng` characters: detail levels and merged parts.
//!
//! This is a part of `bevy_throng`, and has no stable API of its own.

mod batch;
mod levels;
mod rest;
mod simplify;
mod swell;

pub use batch::Batch;
pub use levels::{DEFAULT_DETAIL_ERRORS, Wardrobe};
