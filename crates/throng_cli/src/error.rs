//! The reasons that a subcommand cannot do its work. `main` prints them and sets the exit status.

use std::path::PathBuf;
use std::process::ExitCode;

/// How a subcommand ended. `verify` returns `Ok` with a failing status when it has done its work
/// and found a pose that is too far off.
pub(crate) type Outcome = Result<ExitCode, Error>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Import(#[from] throng_gltf::ImportError),
    #[error(transparent)]
    Animation(#[from] throng_core::AnimationError),
    #[error(transparent)]
    Machine(#[from] throng_core::MachineError),
    #[error(transparent)]
    Gpu(#[from] throng_gpu::GpuError),
    /// The clips of `pose --clips` cannot be retargeted to the character.
    #[error("{clip_file}: its clips cannot be used: {cause}")]
    UnusableClips {
        clip_file: String,
        cause: throng_core::BuildError,
    },
    #[error(
        "{character_file} and {clip_file} have few or no bone names in common, so the clips would \
         move next to nothing. If they are for another skeleton, add --retarget. `throng inspect` \
         lists each file's bones."
    )]
    NoCommonBones {
        character_file: String,
        clip_file: String,
    },
    #[error("{file:?}: it cannot be read: {cause}")]
    UnreadableText {
        file: PathBuf,
        cause: std::io::Error,
    },
    #[error("{file:?}: {cause}")]
    BadBoneMap {
        file: PathBuf,
        cause: throng_core::BuildError,
    },
    /// JSON cannot hold a matrix that is NaN or infinite.
    #[error(
        "{file}: at time {time}, the matrix of node {node} is too large for 32-bit floats. Check \
         the scales and translations of that node and of those above it."
    )]
    PoseNotFinite {
        file: String,
        time: f64,
        node: usize,
    },
    #[error("the output cannot be written: {0}")]
    Output(#[from] std::io::Error),
}
