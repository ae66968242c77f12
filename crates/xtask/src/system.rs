//! Makes sure that the system has what the demo and the tests load at run time: a GPU driver, if
//! need be a software one, and the libraries for a window.
//!
//! Windows and macOS always have both. On Debian and its derivatives, whatever is missing is
//! installed with apt-get. On any other Linux, the error says what to install.

use std::env;
use std::path::Path;
use std::process::Command;

use crate::Outcome;
use crate::process::{probe, run};

/// Something that the system may lack, and how to get it.
struct Requirement {
    /// The sentence that says it is missing, without a full stop.
    problem: &'static str,
    debian_packages: &'static [&'static str],
    /// What to install on other distributions, worded to follow "Install".
    advice: &'static str,
}

const VULKAN_DRIVER: Requirement = Requirement {
    problem: "No Vulkan driver was found",
    debian_packages: &["libvulkan1", "mesa-vulkan-drivers"],
    advice: "your GPU's Vulkan driver, or Mesa's software one \
             (mesa-vulkan-drivers on Fedora, vulkan-swrast on Arch)",
};

const X11_LIBRARIES: Requirement = Requirement {
    problem: "Some X11 libraries are missing",
    debian_packages: &["libxkbcommon-x11-0", "libxcursor1", "libxi6", "libx11-xcb1"],
    advice: "libxkbcommon-x11, libXcursor, libXi and libX11-xcb",
};

/// The libraries that Bevy opens at run time for an X11 window.
const X11_LIBRARY_FILES: [&str; 4] = [
    "libxkbcommon-x11.so.0",
    "libXcursor.so.1",
    "libXi.so.6",
    "libX11-xcb.so.1",
];

/// The environment variables that point the Vulkan loader at a driver.
const VULKAN_DRIVER_VARIABLES: [&str; 2] = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"];

/// The folders where the Vulkan loader looks for the manifests of installed drivers.
const VULKAN_MANIFEST_FOLDERS: [&str; 4] = [
    "/etc/vulkan/icd.d",
    "/usr/share/vulkan/icd.d",
    "/usr/local/share/vulkan/icd.d",
    "/run/opengl-driver/share/vulkan/icd.d",
];

/// Installs Mesa's Vulkan drivers, which include a software one, if there is no driver at all.
pub(crate) fn ensure_gpu_driver() -> Outcome {
    if !cfg!(target_os = "linux") || has_vulkan() {
        return Ok(());
    }
    install(&VULKAN_DRIVER)
}

/// Installs the X11 libraries, if there is an X11 display and one of them is missing.
pub(crate) fn ensure_window_libraries() -> Outcome {
    let uses_x11 = cfg!(target_os = "linux") && is_set("DISPLAY");
    if !uses_x11 || X11_LIBRARY_FILES.into_iter().all(has_library) {
        return Ok(());
    }
    install(&X11_LIBRARIES)
}

/// Whether there is both a Vulkan driver and the loader library that opens it.
fn has_vulkan() -> bool {
    let has_driver = VULKAN_DRIVER_VARIABLES.into_iter().any(is_set)
        || VULKAN_MANIFEST_FOLDERS.into_iter().any(has_files);
    has_driver && has_library("libvulkan.so.1")
}

fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some()
}

fn has_files(folder: &str) -> bool {
    std::fs::read_dir(folder).is_ok_and(|mut files| files.next().is_some())
}

/// Whether the linker's cache lists a library. With no cache to ask, it is assumed to be there.
fn has_library(file_name: &str) -> bool {
    let cache = probe(Command::new("/sbin/ldconfig").arg("-p"));
    cache.is_none_or(|libraries| libraries.contains(file_name))
}

fn install(requirement: &Requirement) -> Outcome {
    let Requirement {
        problem,
        debian_packages,
        advice,
    } = requirement;
    if !Path::new("/etc/debian_version").exists() {
        return Err(format!("{problem}. Install {advice}, and run this again.").into());
    }

    let package_list = debian_packages.join(" ");
    eprintln!("{problem}. Installing {package_list} with apt-get.");
    run(apt_get().arg("update"))?;
    run(apt_get()
        .args(["install", "--yes", "--no-install-recommends"])
        .args(*debian_packages))
}

/// A command that runs apt-get as root, and asks no questions.
fn apt_get() -> Command {
    let user_id = probe(Command::new("id").arg("-u"));
    let is_root = user_id.as_deref() == Some("0\n");

    // Both programs take `NAME=value` before the command. Root may have no sudo.
    let launcher = if is_root { "env" } else { "sudo" };
    let mut command = Command::new(launcher);
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet"]);
    command
}
