//! Why an FBX file cannot be converted.

/// Why an FBX file cannot be converted.
#[derive(Debug, thiserror::Error)]
pub enum FbxError {
    /// The file is damaged. Holds `ufbx`'s words.
    #[error("{0}")]
    Damaged(String),
    /// It takes more memory than it may.
    #[error("it is too large")]
    TooLarge,
}

impl From<ufbx::Error> for FbxError {
    fn from(error: ufbx::Error) -> Self {
        match error.type_ {
            ufbx::ErrorType::MemoryLimit | ufbx::ErrorType::OutOfMemory => Self::TooLarge,
            _ => Self::Damaged(error.description.to_string()),
        }
    }
}
