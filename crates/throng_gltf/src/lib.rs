//! Reads glTF files into the rigs, clips and geometry of `bevy_throng`.
//!
//! ```no_run
//! let knight = throng_gltf::load("Knight.glb", &Default::default())?;
//! println!("{} clips", knight.model.clips().len());
//! # Ok::<(), throng_gltf::ImportError>(())
//! ```
//!
//! No input makes it panic, hang, or allocate far more than the file's size.

mod accessor;
mod animation;
mod document;
mod error;
mod geometry;
mod hierarchy;
mod import;
mod options;
mod parts;

pub use document::Document;
pub use error::{Cause, ImportError, Warning};
pub use geometry::{Geometry, Topology};
pub use import::{Imported, load};
pub use options::{ImportOptions, SceneChoice};
pub use parts::{Part, Piece};
