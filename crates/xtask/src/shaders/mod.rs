//! `cargo xtask shaders`: passes every shader through the compilers of the platforms that the tests
//! do not run on. Those are Chrome's, and naga's writers of HLSL for DX12 and of MSL for Metal.
//!
//! Some shaders are put together by Bevy at run time, so a test of the plugin writes them all out.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Outcome;
use crate::process::{cargo, run};
use crate::tools::Tool;
use crate::workspace::Workspace;

/// naga is run as a program, because turning on naga's MSL writer in this workspace would build Bevy again.
const NAGA: Tool = Tool {
    package: "naga-cli",
    program: "naga",
    library: "naga",
};
/// The version of the npm package `webgpu`, which is Chrome's Dawn.
const DAWN_VERSION: &str = "0.6.2";
/// The newest shader model of FXC, the compiler which Bevy uses on DX12 unless a game ships another.
const HLSL_SHADER_MODEL: &str = "51";
/// The version of Metal's shading language on macOS 12.
const METAL_VERSION: &str = "2.4";

pub(crate) fn check() -> Outcome {
    let workspace = Workspace::containing(Path::new("."))?;
    let files = write_shaders(&workspace)?;
    translate_with_naga(&workspace, &files)?;
    compile_with_chrome(&workspace, &files)?;
    println!(
        "All {} shaders pass Chrome's compiler, and naga's HLSL and MSL writers.",
        files.len()
    );
    Ok(())
}

/// Runs the plugin's test that writes out every shader, and returns the files.
fn write_shaders(workspace: &Workspace) -> Outcome<Vec<PathBuf>> {
    let folder = workspace.target_folder.join("shaders");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    run(cargo()
        .args([
            "test",
            "--quiet",
            "--release",
            "--workspace",
            "--test",
            "all",
            "every_shader_is_valid",
        ])
        .env("THRONG_SHADERS", &folder))?;

    let mut files = Vec::new();
    for entry in fs::read_dir(&folder)? {
        files.push(entry?.path());
    }
    if files.is_empty() {
        return Err("the test has written no shaders".into());
    }
    Ok(files)
}

fn translate_with_naga(workspace: &Workspace, files: &[PathBuf]) -> Outcome {
    let naga = NAGA.ensure(workspace)?;
    for file in files {
        let outputs = ["hlsl", "metal"].map(|language| file.with_extension(language));
        let translation = run(Command::new(&naga)
            .args([
                "--shader-model",
                HLSL_SHADER_MODEL,
                "--metal-version",
                METAL_VERSION,
            ])
            .arg(file)
            .args(outputs));
        translation.map_err(|error| format!("{}: {error}", file.display()))?;
    }
    Ok(())
}

fn compile_with_chrome(workspace: &Workspace, files: &[PathBuf]) -> Outcome {
    let folder = workspace
        .target_folder
        .join("tools")
        .join(format!("dawn-{DAWN_VERSION}"));
    if !folder.join("node_modules/webgpu").exists() {
        fs::create_dir_all(&folder)?;
        let npm = if cfg!(windows) { "npm.cmd" } else { "npm" };
        run(Command::new(npm)
            .args(["install", "--silent", "--ignore-scripts", "--prefix"])
            .arg(&folder)
            .arg(format!("webgpu@{DAWN_VERSION}")))?;
    }

    // Node looks for packages beside the script.
    let script = folder.join("chrome.mjs");
    fs::write(&script, include_str!("chrome.mjs"))?;
    run(Command::new("node").arg(script).args(files))
}
