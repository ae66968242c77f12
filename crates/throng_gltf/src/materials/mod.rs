//! Prepares a file's materials, textures and images for an engine's own glTF loader.
//!
//! The importer does not read materials, but for the little that `texturing` finds out. A
//! [`MaterialFile`] copies them into a small file of their own, and `check` refuses what would make
//! Bevy's loader panic on that file.

mod check;
mod file;
mod images;
mod sharing;
mod slots;
mod storage;
mod texturing;

pub(crate) use check::check_images;
pub use file::MaterialFile;
pub use images::ImageFormatUse;
pub use texturing::Texturing;
pub(crate) use texturing::read_texturings;
