//! What can be wrong with a file.

use throng_core::BuildError;

/// A file that cannot be imported.
#[derive(Debug, thiserror::Error)]
#[error("{file}: {cause}")]
pub struct ImportError {
    file: String,
    cause: Cause,
}

impl ImportError {
    /// The error for `file`.
    pub fn new(file: impl Into<String>, cause: Cause) -> Self {
        Self {
            file: file.into(),
            cause,
        }
    }

    /// The file.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// What is wrong with it.
    pub fn cause(&self) -> &Cause {
        &self.cause
    }
}

/// Why a file cannot be imported.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The file could not be read.
    #[error("it cannot be read: {0}")]
    Unreadable(std::io::Error),
    /// A buffer that the file refers to could not be read. Holds its name and the reason.
    #[error("its buffer {0:?} cannot be read: {1}")]
    UnreadableBuffer(String, String),
    /// It is not glTF 2.0, or is cut short.
    #[error("it is not a whole glTF 2.0 file: {0}")]
    NotGltf(String),
    /// It needs an extension that is not supported.
    #[error("it requires the extension {0}, which is not supported. {advice}", advice = export_advice(.0))]
    Extension(String),
    /// It contradicts itself or the glTF specification.
    #[error("{0}")]
    Inconsistent(String),
    /// No rig or clip can be built from it. Holds the place in the file and the reason.
    #[error("{0}: {1}")]
    Unusable(String, BuildError),
    /// It asks for far more memory than its size accounts for.
    #[error("{0} takes it past the {1} MiB that a file of its size may unpack to")]
    TooLarge(String, usize),
    /// The scene that was asked for is not there. Holds that scene and those that are there.
    #[error("it has no scene {0}. Its scenes are: {1}")]
    NoSuchScene(String, String),
}

fn export_advice(extension: &str) -> &'static str {
    match extension {
        "KHR_draco_mesh_compression" => "Export it without Draco compression.",
        "EXT_meshopt_compression" | "KHR_meshopt_compression" => {
            "Export it without meshopt compression (in gltfpack, leave out -c and -cc)."
        }
        "KHR_texture_basisu" | "EXT_texture_webp" | "EXT_texture_avif" => {
            "Export its textures as PNG or JPEG."
        }
        "EXT_mesh_gpu_instancing" => "Export it without GPU instancing.",
        _ => "Export it without that extension, or with it optional.",
    }
}

macro_rules! inconsistent {
    ($($message:tt)*) => { $crate::error::Cause::Inconsistent(format!($($message)*)) };
}
pub(crate) use inconsistent;

/// `items[index]`, or an error that says what was missing.
pub(crate) fn item<'a, T>(items: &'a [T], index: usize, noun: &str) -> Result<&'a T, Cause> {
    items
        .get(index)
        .ok_or_else(|| inconsistent!("it refers to {noun} {index}, but has only {}", items.len()))
}

/// Something in a file that was put right or left out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// Some vertices have more than four joints.
    #[error("some vertices have more than four influences; the four largest were kept")]
    ManyInfluences,
    /// The skin weights of some vertices do not sum to 1.
    #[error("some skin weights do not sum to 1, and were normalised")]
    UnnormalisedWeights,
    /// Channels that animate no node's transform or morph weights.
    #[error(
        "channels that animate something other than a node, such as KHR_animation_pointer targets, were left out"
    )]
    ChannelsIgnored,
    /// Two clips have this name.
    #[error("several clips are named {0:?}; the name gives the first, and an index gives any")]
    DuplicateClipName(String),
    /// A vertex attribute that is not drawn.
    #[error("the vertex attribute {0} was left out")]
    AttributeIgnored(String),
}

/// Each distinct warning, once.
#[derive(Default)]
pub(crate) struct Warnings(pub(crate) Vec<Warning>);

impl Warnings {
    pub(crate) fn add(&mut self, warning: Warning) {
        const MOST: usize = 100;
        if self.0.len() < MOST && !self.0.contains(&warning) {
            self.0.push(warning);
        }
    }
}
