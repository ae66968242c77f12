//! Every record and constant that the CPU and the shaders share. Each file has a twin in `wgsl/`,
//! and a test compares the two.

mod canvas;
mod catalog;
mod crowd;
mod frame;
mod machine;
mod material;
mod member;
mod row;

pub use canvas::*;
pub use catalog::*;
pub use crowd::*;
pub use frame::*;
pub use machine::*;
pub use material::*;
pub use member::*;
pub use row::*;
pub use throng_shaders::{Affine, NONE};

/// The size of a *word*, which is a `u32`.
pub(crate) const WORD_BYTES: u64 = size_of::<u32>() as u64;

/// Sixteen bytes. The rows and the catalog are arrays of these.
pub type Unit = [u32; 4];

/// How many [`Unit`]s a record takes.
pub const fn units_in<T>() -> u32 {
    size_of::<T>().div_ceil(size_of::<Unit>()) as u32
}
