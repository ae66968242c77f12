//! Checks that the top-level modules of each crate import in one direction only.
//!
//! A top-level module is one that the crate root declares, together with everything inside it,
//! its unit tests too. The check reads the source as tokens and compiles nothing, so it is quick,
//! and it sees the code behind every `cfg`. It has four steps:
//!
//! 1. `paths` reads one path, or the several that a `use` with braces stands for.
//! 2. `scan` follows a crate's `mod` declarations, and collects the paths in each module.
//! 3. `imports` works out which top-level module each of those paths leads to.
//! 4. `cycles` finds the modules that import each other, and describes them.
//!
//! Comments and strings are not paths, so doc links do not count. Nor does a use that names no
//! path: a method call, or a macro that is in scope through `#[macro_use]` or `#[macro_export]`.

mod cycles;
mod imports;
mod paths;
mod scan;
mod small_crates;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

#[test]
fn no_crate_has_a_cycle_of_top_level_modules() {
    let crate_roots = workspace_crate_roots();
    assert!(!crate_roots.is_empty(), "cargo listed no crates");

    let mut report = String::new();
    for crate_root in crate_roots {
        let modules = scan::scan_crate(&crate_root, &|file| fs::read_to_string(file).ok());
        for cycle in cycles::find(&imports::between_top_level_modules(&modules)) {
            report += &format!("\nIn {}, {cycle}", crate_root.display());
        }
    }
    assert!(report.is_empty(), "{report}");
}

/// The root file of every library, binary, test and example in the workspace.
fn workspace_crate_roots() -> Vec<PathBuf> {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--format-version", "1"])
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();

    let mut crate_roots = Vec::new();
    for package in metadata["packages"].as_array().unwrap() {
        for target in package["targets"].as_array().unwrap() {
            let root_file = Path::new(target["src_path"].as_str().unwrap());
            crate_roots.push(root_file.to_owned());
        }
    }
    crate_roots
}
