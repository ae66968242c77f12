//! Makes sure that there is a GPU driver, if need be a software one.

use std::path::Path;
use std::process::Command;

use crate::{Outcome, run};

/// Windows and macOS always have a driver.
pub(crate) fn ensure() -> Outcome {
    if !cfg!(target_os = "linux") || has_vulkan() {
        return Ok(());
    }
    install(
        "No Vulkan driver was found",
        &["libvulkan1", "mesa-vulkan-drivers"],
        "your GPU's Vulkan driver, or Mesa's software one (mesa-vulkan-drivers on Fedora, vulkan-swrast on Arch)",
    )
}

/// The libraries that Bevy opens at run time for an X11 window.
pub(crate) fn ensure_window_libraries() -> Outcome {
    let libraries = [
        "libxkbcommon-x11.so.0",
        "libXcursor.so.1",
        "libXi.so.6",
        "libX11-xcb.so.1",
    ];
    if !cfg!(target_os = "linux")
        || std::env::var_os("DISPLAY").is_none()
        || libraries.into_iter().all(has_library)
    {
        return Ok(());
    }
    install(
        "Some X11 libraries are missing",
        &["libxkbcommon-x11-0", "libxcursor1", "libxi6", "libx11-xcb1"],
        "libxkbcommon-x11, libXcursor, libXi and libX11-xcb",
    )
}

fn has_vulkan() -> bool {
    let is_named = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"]
        .iter()
        .any(|name| std::env::var_os(name).is_some());
    let has_manifest = |base: &&str| {
        Path::new(base)
            .join("vulkan/icd.d")
            .read_dir()
            .is_ok_and(|mut files| files.next().is_some())
    };
    (is_named
        || [
            "/etc",
            "/usr/share",
            "/usr/local/share",
            "/run/opengl-driver/share",
        ]
        .iter()
        .any(has_manifest))
        && has_library("libvulkan.so.1")
}

/// Where there is no linker cache to ask, it is taken to be there.
fn has_library(name: &str) -> bool {
    let listed = Command::new("/sbin/ldconfig")
        .arg("-p")
        .output()
        .ok()
        .filter(|output| output.status.success());
    listed.is_none_or(|output| String::from_utf8_lossy(&output.stdout).contains(name))
}

fn install(problem: &str, packages: &[&str], elsewhere: &str) -> Outcome {
    if !Path::new("/etc/debian_version").exists() {
        return Err(format!("{problem}. Install {elsewhere}, and run this again.").into());
    }
    eprintln!("{problem}. Installing {} with apt-get.", packages.join(" "));
    let is_root = Command::new("id")
        .arg("-u")
        .output()
        .is_ok_and(|output| output.stdout == b"0\n");
    let apt = || {
        let mut command = Command::new(if is_root { "env" } else { "sudo" });
        command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet"]);
        command
    };
    run(apt().arg("update"))?;
    run(apt()
        .args(["install", "--yes", "--no-install-recommends"])
        .args(packages))
}
