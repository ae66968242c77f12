//! Finds the manual's pages. The build script and the test of links share this file.

use std::path::{Path, PathBuf};

pub fn docs_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs")
}

/// The README, and each Markdown file in docs/.
pub fn all() -> std::io::Result<Vec<PathBuf>> {
    let mut pages = vec![docs_folder().with_file_name("README.md")];
    for entry in docs_folder().read_dir()? {
        pages.push(entry?.path());
    }
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.sort();
    Ok(pages)
}
