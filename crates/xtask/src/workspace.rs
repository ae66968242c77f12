//! What `cargo metadata` says about a workspace, which is either this one or a release's copy.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Outcome;
use crate::process::{cargo, output_of};

pub(crate) struct Workspace {
    /// The folder of the workspace's Cargo.toml.
    pub(crate) root: PathBuf,
    /// Where cargo builds, as an absolute path. It follows `CARGO_TARGET_DIR`.
    pub(crate) target_folder: PathBuf,
    /// The members that have a library target and may be published.
    pub(crate) published_libraries: Vec<Library>,
}

pub(crate) struct Library {
    /// The name of the package.
    pub(crate) name: String,
    /// Every feature but `default`.
    pub(crate) features: Vec<String>,
}

impl Workspace {
    /// Describes the workspace that `folder` is in.
    pub(crate) fn containing(folder: &Path) -> Outcome<Self> {
        let json = output_of(
            cargo()
                .args(["metadata", "--no-deps", "--format-version", "1"])
                .current_dir(folder),
        )?;
        let metadata: Value = serde_json::from_str(&json)?;

        let mut published_libraries = Vec::new();
        for package in array_field(&metadata, "packages")? {
            if is_published(package) && has_library_target(package)? {
                published_libraries.push(Library::from_package(package)?);
            }
        }
        Ok(Self {
            root: string_field(&metadata, "workspace_root")?.into(),
            target_folder: string_field(&metadata, "target_directory")?.into(),
            published_libraries,
        })
    }

    pub(crate) fn publishes(&self, library_name: &str) -> bool {
        let mut libraries = self.published_libraries.iter();
        libraries.any(|library| library.name == library_name)
    }
}

impl Library {
    fn from_package(package: &Value) -> Outcome<Self> {
        let feature_table = package["features"]
            .as_object()
            .ok_or_else(|| missing_field("features"))?;
        let mut features: Vec<String> = feature_table.keys().cloned().collect();
        features.retain(|feature| feature != "default");
        Ok(Self {
            name: string_field(package, "name")?.into(),
            features,
        })
    }
}

/// `publish` lists the registries that a package may go to. It is null if any will do, and empty
/// for `publish = false`.
fn is_published(package: &Value) -> bool {
    let registries = package["publish"].as_array();
    registries.is_none_or(|registries| !registries.is_empty())
}

/// Whether other Rust crates can link to the package.
fn has_library_target(package: &Value) -> Outcome<bool> {
    for target in array_field(package, "targets")? {
        for kind in array_field(target, "kind")? {
            if matches!(kind.as_str(), Some("lib" | "rlib" | "dylib")) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

fn string_field<'a>(object: &'a Value, field: &str) -> Result<&'a str, String> {
    object[field].as_str().ok_or_else(|| missing_field(field))
}

fn array_field<'a>(object: &'a Value, field: &str) -> Result<&'a Vec<Value>, String> {
    object[field].as_array().ok_or_else(|| missing_field(field))
}

fn missing_field(field: &str) -> String {
    format!("the output of `cargo metadata` has no `{field}`")
}
