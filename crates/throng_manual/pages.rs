//! Finds the manual's pages. The build script and the test of links share this file.

use std::path::{Path, PathBuf};

/// It asks at run time, since a target folder may keep a build script from another checkout.
pub fn docs_folder() -> PathBuf {
    let manifest_folder = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    Path::new(&manifest_folder).join("../../docs")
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
