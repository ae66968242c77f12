//! Reads glTF and VRM files into the rigs, clips and geometry of `bevy_throng`. With the cargo
//! feature `fbx` it reads FBX files too, through [`SourceFile`] or [`load`].
//!
//! A *rig* is a skeleton: its joints, their rest pose, and the inverse bind matrices of its skins.
//! A *clip* is one animation, *baked* for a rig: its keys are packed into the compact form that
//! playback reads, within an error bound.
//!
//! ```no_run
//! let knight = throng_gltf::load("Knight.glb", &Default::default())?;
//! println!("{} clips", knight.model.clips().len());
//! # Ok::<(), throng_gltf::ImportError>(())
//! ```
//!
//! [`load`] reads from the file system. An engine with an asset system of its own calls
//! [`Document::parse`], fetches the [`Document::external_buffers`], and hands them to
//! [`Document::import`]. Either way the result is an [`Imported`].
//!
//! No input makes it panic, hang, or allocate far more than the file's size.

mod accessor;
mod animation;
mod budget;
mod buffers;
mod compression;
#[cfg(all(target_arch = "wasm32", target_os = "unknown"))]
mod cpp_allocator;
mod document;
mod error;
mod escape;
mod extensions;
mod formats;
mod geometry;
mod glb;
mod hierarchy;
mod import;
mod materials;
mod mesh;
mod options;
mod parts;
mod scene;
mod source_file;
mod vrm;
mod warning;
mod whole_numbers;

pub use document::Document;
pub use error::{Cause, ImportError};
pub use geometry::{Geometry, Topology};
pub use import::{Imported, load};
#[doc(hidden)]
pub use materials::{ImageFormatUse, MaterialFile, Texturing};
pub use options::{ImportOptions, SceneChoice};
#[doc(hidden)]
pub use parts::{Assembly, LoosePart};
pub use parts::{Part, Piece};
pub use source_file::SourceFile;
pub use warning::Warning;
