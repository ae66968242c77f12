//! Installs the programs that a task needs from crates.io, into the target folder. The versions that
//! a developer has installed for other work are left alone.

use std::env::consts::EXE_SUFFIX;
use std::path::PathBuf;

use crate::Outcome;
use crate::process::{cargo, output_of, run};
use crate::workspace::Workspace;

/// A program that must have the version of a library in Cargo.lock.
pub(crate) struct Tool {
    /// The crate that has the program.
    pub(crate) package: &'static str,
    pub(crate) program: &'static str,
    pub(crate) library: &'static str,
}

impl Tool {
    /// Returns the program's path.
    pub(crate) fn ensure(&self, workspace: &Workspace) -> Outcome<PathBuf> {
        let version = locked_version(self.library)?;
        let root = workspace
            .target_folder
            .join("tools")
            .join(format!("{}-{version}", self.package));
        let path = root
            .join("bin")
            .join(format!("{}{EXE_SUFFIX}", self.program));
        if path.exists() {
            return Ok(path);
        }

        eprintln!(
            "Installing {} {version} into {}.",
            self.package,
            root.display()
        );
        // It runs for seconds, so optimising it would take longer than that saves.
        run(cargo()
            .args(["install", "--debug", self.package, "--bin", self.program])
            .args(["--version", &version, "--root"])
            .arg(&root)
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env_remove("CARGO_TARGET_DIR"))?;
        Ok(path)
    }
}

fn locked_version(library: &str) -> Outcome<String> {
    let id = output_of(cargo().args(["pkgid", library]))?;
    let (_source, version) = id
        .trim()
        .rsplit_once('@')
        .ok_or_else(|| format!("{library} has no version in {id}"))?;
    Ok(version.into())
}
