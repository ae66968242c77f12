//! Compares the libraries' API with that of a release, using cargo-semver-checks.
//!
//! The tool calls the older side the baseline. Here that is a copy of the released commit, taken
//! from git. The copy and the tool's builds are kept in `compat/` in the target folder.
//!
//! The tool finds items and trait impls that are gone or have changed shape. It does not see a
//! change to the type of a field or parameter, or the items that one crate re-exports from another.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::summary::Summary;
use crate::Outcome;
use crate::process::{cargo, probe, run};
use crate::workspace::{Library, Workspace};

/// The version of cargo-semver-checks to install. It builds on the workspace's `rust-version`.
const TOOL_VERSION: &str = "0.51";

/// How many digits of a commit's hash to print.
const SHORT_HASH_LENGTH: usize = 7;

/// Adds a check for each library, or one failure if the tool or the release cannot be had.
pub(super) fn check_against_release(
    workspace: &Workspace,
    libraries: &[&Library],
    commit: &str,
    summary: &mut Summary,
) {
    let short_hash = &commit[..SHORT_HASH_LENGTH];
    let release = match prepare(workspace, commit) {
        Ok(release) => release,
        Err(error) => {
            let title = format!("the API against release {short_hash}");
            summary.fail(&title, &error.to_string());
            return;
        }
    };

    for library in libraries {
        let title = format!("{} against release {short_hash}", library.name);
        if release.publishes(&library.name) {
            summary.run(&title, || compare(workspace, &release, library));
        } else {
            summary.skip(&title, "that release did not publish this library");
        }
    }
}

/// Gets what a comparison needs, and returns the release's workspace. The commit comes first,
/// so that nobody waits for the tool to build only to hear that the commit is missing.
fn prepare(workspace: &Workspace, commit: &str) -> Outcome<Workspace> {
    require_commit(&workspace.root, commit)?;
    let release_folder = export_commit(workspace, commit)?;
    ensure_tool()?;
    Workspace::containing(&release_folder)
}

fn require_commit(repository: &Path, commit: &str) -> Outcome {
    let object_type = probe(git(repository).args(["cat-file", "-t", commit]));
    if object_type.is_some() {
        return Ok(());
    }
    let message = format!(
        "git cannot find the released commit {commit} in this clone. \
         If the clone is shallow, run `git fetch --unshallow` and try again."
    );
    Err(message.into())
}

/// Writes a commit's files to a folder of their own, and returns it. They get the commit's date
/// as their modification time, so writing them again does not make cargo rebuild them.
fn export_commit(workspace: &Workspace, commit: &str) -> Outcome<PathBuf> {
    let folder = compat_folder(workspace).join("releases").join(commit);
    fs::create_dir_all(&folder)
        .map_err(|error| format!("{} cannot be created: {error}", folder.display()))?;

    let archive_name = "release.tar";
    run(git(&workspace.root)
        .args(["archive", "--output"])
        .arg(folder.join(archive_name))
        .arg(commit))?;
    run(Command::new("tar")
        .args(["-xf", archive_name])
        .current_dir(&folder))?;
    Ok(folder)
}

/// Installs cargo-semver-checks if it is missing. Another version is left in place, because a
/// newer Rust may need a newer one.
fn ensure_tool() -> Outcome {
    let Some(installed) = probe(cargo().args(["semver-checks", "--version"])) else {
        eprintln!("cargo-semver-checks was not found. Installing {TOOL_VERSION} with cargo.");
        return run(cargo()
            .args(["install", "--locked", "cargo-semver-checks", "--version"])
            .arg(format!("^{TOOL_VERSION}")));
    };
    if !installed.contains(&format!(" {TOOL_VERSION}.")) {
        let installed = installed.trim();
        eprintln!("warning: this check was written for {TOOL_VERSION}, and found {installed}");
    }
    Ok(())
}

/// Fails if the tool finds a breaking change to the library since the release.
fn compare(workspace: &Workspace, release: &Workspace, library: &Library) -> Outcome {
    let mut command = cargo();
    command.current_dir(&workspace.root);
    command.args(["semver-checks", "--all-features", "-p", &library.name]);
    command.arg("--baseline-root").arg(&release.root);

    // A minor release may add to the API but not break it. Left to itself, the tool would go by
    // the version numbers, which could excuse a break.
    command.args(["--release-type", "minor"]);

    // The tool ignores Cargo.lock, and would pick dependencies that need a newer Rust.
    command.env("CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS", "fallback");

    // With this variable set, the tool builds both sides of every library in one target folder,
    // so Bevy is checked once. It must not be the folder that `cargo doc` uses. Both sides write
    // the same JSON file, and where cargo finds a crate's HTML it may skip rustdoc, which would
    // leave the tool comparing one side with itself.
    command.env("CARGO_TARGET_DIR", compat_folder(workspace).join("target"));
    run(&mut command)
}

fn compat_folder(workspace: &Workspace) -> PathBuf {
    workspace.target_folder.join("compat")
}

fn git(repository: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(repository);
    command
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_commit_is_named_with_the_way_to_fetch_it() {
        let commit = "0123456789abcdef0123456789abcdef01234567";
        let error = require_commit(Path::new("."), commit).unwrap_err();
        let message = error.to_string();
        assert!(message.contains(commit), "{message}");
        assert!(message.contains("git fetch --unshallow"), "{message}");
    }
}
