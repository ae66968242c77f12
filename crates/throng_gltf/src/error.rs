//! The errors that stop an import.
//!
//! Each step of an import fails with a [`Cause`], and the public entry points add the file's name
//! to make an [`ImportError`]. A cause's text follows that name, so "it" is always the file.

use throng_core::BuildError;

use crate::escape::Escaped;

/// A file that cannot be imported.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", Escaped(.file))]
pub struct ImportError {
    file: String,
    cause: Cause,
}

impl ImportError {
    /// Makes the error that reports `cause` for `file`.
    pub fn new(file: impl Into<String>, cause: Cause) -> Self {
        Self {
            file: file.into(),
            cause,
        }
    }

    /// The name of the file.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// What is wrong with the file.
    pub fn cause(&self) -> &Cause {
        &self.cause
    }
}

/// Why a file cannot be imported.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The file could not be read.
    #[error("it cannot be read: {}", Escaped(&.0.to_string()))]
    Unreadable(std::io::Error),
    /// A buffer that the file refers to could not be read. Holds its name and the reason.
    #[error("its buffer {0:?} cannot be read: {reason}", reason = Escaped(.1))]
    UnreadableBuffer(String, String),
    /// The file is not glTF 2.0, or is cut short.
    #[error("it is not a whole glTF 2.0 file: {}", Escaped(.0))]
    NotGltf(String),
    /// The file needs an extension that is not supported.
    #[error(
        "it requires the extension {name}, which is not supported. {advice}",
        name = Escaped(.0),
        advice = export_advice(.0)
    )]
    Extension(String),
    /// The file contradicts itself or the glTF specification.
    #[error("{}", Escaped(.0))]
    Inconsistent(String),
    /// No rig or clip can be built from the file. Holds the place in the file and the reason.
    #[error("{0}: {1}")]
    Unusable(String, BuildError),
    /// The file asks for far more memory than its size accounts for. Holds what went over the
    /// limit, and the limit in MiB.
    #[error("{0} takes it past the {1} MiB that a file of its size may unpack to")]
    TooLarge(String, usize),
    /// The scene that was asked for is not there. Holds that scene and those that are there.
    #[error("it has no scene {0}. Its scenes are: {1}")]
    NoSuchScene(String, String),
    /// An image that the file refers to may not be read. Holds its name and the reason.
    #[error("its image {0:?} cannot be read: {reason}", reason = Escaped(.1))]
    UnreadableImage(String, String),
    /// The file is FBX, and is damaged or cut short. Holds the reason.
    #[error("it is not a whole FBX file: {}", Escaped(.0))]
    DamagedFbx(String),
}

/// Tells the user how to export a file that does not need `extension`.
fn export_advice(extension: &str) -> &'static str {
    match extension {
        "EXT_texture_avif" => "Export its textures as PNG, JPEG or WebP.",
        _ => "Export it without that extension, or with it optional.",
    }
}

/// Makes a [`Cause::Inconsistent`] from the arguments of `format!`.
macro_rules! inconsistent {
    ($($message:tt)*) => {
        $crate::error::Cause::Inconsistent(format!($($message)*))
    };
}
pub(crate) use inconsistent;

/// Returns `items[index]` for an index that came from the file, and so may be out of range.
///
/// `noun` is what the error calls one of the items, such as "node".
pub(crate) fn look_up<'a, T>(items: &'a [T], index: usize, noun: &str) -> Result<&'a T, Cause> {
    items
        .get(index)
        .ok_or_else(|| inconsistent!("it refers to {noun} {index}, but has only {}", items.len()))
}
