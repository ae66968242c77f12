//! Finds files in the repository, whichever crate's folder a test runs in.

use std::path::{Path, PathBuf};

pub(crate) fn repository_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The path of a file in the project's assets/.
pub fn asset(name: &str) -> PathBuf {
    repository_root().join("assets").join(name)
}
