//! `cargo xtask compat`: checks that code written against a release still compiles.
//!
//! For each published library with a stable API, there are two kinds of check:
//!
//! - `semver` compares its API with that of each release.
//! - `features` compiles it with no features and with each feature alone.
//!
//! Both type-check Bevy several times, which is too slow for CI. `workspace` finds the libraries,
//! and `summary` collects the results, so that one failure does not hide the next.

mod features;
mod semver;
mod summary;

use std::path::Path;

use crate::Outcome;
use crate::workspace::{Library, Workspace};
use summary::Summary;

/// The full hash of each released commit whose API must still hold.
const RELEASED_COMMITS: &[&str] = &[
    // Version 0.1.0.
    "50c369a87fd3a7475874ed42d4ff0cefcc1a9afe",
];

/// These are published only because the other crates need them. They are internal, with no stable
/// API. Any other published library is checked.
const INTERNAL_CRATES: &[&str] = &[
    "throng_fbx",
    "throng_instanced",
    "throng_mesh",
    "throng_shaders",
    "throng_writer",
];

/// Checks the named crates, or all of them if `crate_names` is empty, and prints a summary.
pub(crate) fn check(crate_names: &[String]) -> Outcome {
    let workspace = Workspace::containing(Path::new("."))?;
    let libraries = select_libraries(&workspace, crate_names)?;

    let mut summary = Summary::default();
    for commit in RELEASED_COMMITS {
        semver::check_against_release(&workspace, &libraries, commit, &mut summary);
    }
    for library in libraries {
        features::check_each_alone(library, &mut summary);
    }
    summary.finish()
}

/// The libraries with a stable API that have these names, or all of them if no name is given.
fn select_libraries<'a>(workspace: &'a Workspace, names: &[String]) -> Outcome<Vec<&'a Library>> {
    let mut libraries: Vec<&Library> = workspace.published_libraries.iter().collect();
    libraries.retain(|library| !INTERNAL_CRATES.contains(&library.name.as_str()));

    let stable_names: Vec<&str> = libraries.iter().map(|library| &*library.name).collect();
    for name in names {
        if !stable_names.contains(&name.as_str()) {
            let choices = stable_names.join(", ");
            let message = format!(
                "{name} is not a published library with a stable API. Those are {choices}."
            );
            return Err(message.into());
        }
    }

    if !names.is_empty() {
        libraries.retain(|library| names.contains(&library.name));
    }
    Ok(libraries)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn selected_names(names: &[&str]) -> Outcome<Vec<String>> {
        let workspace = Workspace::containing(Path::new("."))?;
        let names: Vec<String> = names.iter().map(ToString::to_string).collect();
        let libraries = select_libraries(&workspace, &names)?;
        Ok(libraries
            .iter()
            .map(|library| library.name.clone())
            .collect())
    }

    #[test]
    fn every_published_library_with_a_stable_api_is_checked_by_default() {
        let selected = selected_names(&[]).unwrap();
        for stable in ["bevy_throng", "throng_core", "throng_gltf", "throng_gpu"] {
            assert!(selected.contains(&stable.into()), "{selected:?}");
        }
    }

    #[test]
    fn names_narrow_the_selection() {
        assert_eq!(selected_names(&["throng_gpu"]).unwrap(), ["throng_gpu"]);
    }

    #[test]
    fn internal_unpublished_binary_and_unknown_crates_are_refused() {
        for name in ["throng_mesh", "throng_stage", "throng_cli", "throng_cor"] {
            let message = selected_names(&[name]).unwrap_err().to_string();
            assert!(message.starts_with(name), "{message}");
            assert!(message.contains("throng_core"), "{message}");
        }
    }
}
