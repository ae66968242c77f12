//! Why a command could not do its work.

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Import(#[from] throng_gltf::ImportError),
    #[error(transparent)]
    Animation(#[from] throng_core::AnimationError),
    #[error(transparent)]
    Gpu(#[from] throng_gpu::GpuError),
    #[error("{0}: its clips cannot be used: {1}")]
    Clips(String, throng_core::BuildError),
    #[error(
        "{0} and {1} have no bone name in common, so the clips would move nothing. `throng inspect` lists each file's bones."
    )]
    NoCommonBones(String, String),
    #[error("the output cannot be written: {0}")]
    Output(#[from] std::io::Error),
}

pub(crate) type Outcome = Result<std::process::ExitCode, Error>;
