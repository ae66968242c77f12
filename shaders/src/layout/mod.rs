//! The records and codes that cross from the CPU to the GPU.
//!
//! Each file here has a WGSL twin of the same name, and `tests/layout.rs` compares the two. The
//! twin of a record is a WGSL struct, or else a constant for the offset of each of its fields.
//!
//! A *word* is a `u32`. The *tables* are one buffer of words that holds records of many types, so
//! "the word of" a record is the index of its first word in that buffer.

mod bindings;
mod program;
mod resident;
mod springs;
mod track;
mod work;

pub use bindings::*;
pub use program::*;
pub use resident::*;
pub use springs::*;
pub use track::*;
pub use work::*;
