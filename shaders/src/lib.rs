//! The WGSL of `bevy_throng`, a file for each stage, beside the Rust types that mirror it.
//!
//! The stages are `sample`, `blend`, `steer`, `hierarchy` and `palette`. `evaluate.wgsl` runs all
//! five in one dispatch, and `staged.wgsl` runs each in a dispatch of its own. `layout/` describes
//! everything that crosses from the CPU to the GPU, once in Rust and once in WGSL.
//!
//! Spring bones are the end of `steer`, in `springs.wgsl`. `carry.wgsl` runs no stage: it moves
//! the last frame's palette along with its character.
//!
//! This is a part of `throng_gpu`, and has no stable API of its own.

mod layout;

pub use layout::*;

/// Quaternions and affine matrices, which other shaders start with too.
pub const MATH: &str = include_str!("math.wgsl");

/// The whole shader. It is plain WGSL, specialised with the overrides `GENERAL`, `GRAPH`,
/// `SPRINGS`, `STAGED` and `LISTED`.
pub const SOURCE: &str = concat!(
    include_str!("math.wgsl"),
    include_str!("layout/bindings.wgsl"),
    include_str!("layout/resident.wgsl"),
    include_str!("layout/track.wgsl"),
    include_str!("layout/work.wgsl"),
    include_str!("layout/program.wgsl"),
    include_str!("layout/springs.wgsl"),
    include_str!("variants.wgsl"),
    include_str!("cells.wgsl"),
    include_str!("sample.wgsl"),
    include_str!("blend.wgsl"),
    include_str!("steer.wgsl"),
    include_str!("springs.wgsl"),
    include_str!("hierarchy.wgsl"),
    include_str!("palette.wgsl"),
    include_str!("evaluate.wgsl"),
    include_str!("staged.wgsl"),
    include_str!("carry.wgsl"),
);
