//! Why a character cannot be put together.

use throng_core::BuildError;

/// What [`CharacterBuilder::build`](crate::CharacterBuilder::build) has found wrong.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CharacterBuilderError {
    /// The joints, or the inverse bind matrices on them, are no skeleton.
    #[error("The skeleton of {model} cannot be built: {cause}")]
    #[non_exhaustive]
    Skeleton {
        /// The builder's name.
        model: String,
        /// What is wrong.
        cause: BuildError,
    },
    /// A mesh cannot be drawn on the skeleton.
    #[error("The part {part:?} of {model} cannot be used: {reason}")]
    #[non_exhaustive]
    Part {
        /// The builder's name.
        model: String,
        /// The part's name.
        part: String,
        /// What is wrong.
        reason: String,
    },
    /// A clip cannot be played on the skeleton.
    #[error("The clip {clip:?} of {model} cannot be used: {reason}")]
    #[non_exhaustive]
    Clip {
        /// The builder's name.
        model: String,
        /// The clip's name.
        clip: String,
        /// What is wrong.
        reason: String,
    },
}
