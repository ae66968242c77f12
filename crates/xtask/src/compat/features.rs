//! Type-checks a library with no features, and with each of its features alone.
//!
//! A build of the whole workspace cannot show that these compile. Cargo gives a dependency every
//! feature that any member asks for, and the examples turn on much more of Bevy than the plugin.

use std::process::Command;

use super::summary::Summary;
use crate::process::{cargo, run};
use crate::workspace::Library;

/// Adds a check for each feature, and one for none. A library without features needs no check.
pub(super) fn check_each_alone(library: &Library, summary: &mut Summary) {
    if library.features.is_empty() {
        return;
    }
    let name = &library.name;

    let title = format!("{name} with no features");
    summary.run(&title, || run(&mut type_check(name, None)));

    for feature in &library.features {
        let title = format!("{name} with only the feature {feature}");
        summary.run(&title, || run(&mut type_check(name, Some(feature))));
    }
}

/// The command that type-checks a package with at most one feature, and denies warnings.
fn type_check(package: &str, feature: Option<&str>) -> Command {
    // Clippy can deny warnings in the workspace alone. `cargo check` would need RUSTFLAGS, and a
    // change to those rebuilds every dependency.
    let mut command = cargo();
    command.arg("clippy");

    // Only this package and only its library, because other members and dev-dependencies would
    // turn on features of Bevy.
    command.args(["-p", package, "--lib", "--no-default-features"]);
    if let Some(feature) = feature {
        command.args(["--features", feature]);
    }
    command.args(["--", "-D", "warnings"]);
    command
}
