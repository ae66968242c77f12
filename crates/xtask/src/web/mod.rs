//! `cargo xtask web`: builds the `crowd` demo as a folder that any web server can serve.
//!
//! Bevy is built for one graphics API at a time, so each API gets a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::ValueEnum;

use crate::Outcome;
use crate::process::{cargo, probe, run};
use crate::tools::Tool;
use crate::workspace::Workspace;

const TARGET: &str = "wasm32-unknown-unknown";
const WASM_BINDGEN: Tool = Tool {
    package: "wasm-bindgen-cli",
    program: "wasm-bindgen",
    library: "wasm-bindgen",
};

/// A browser's graphics API.
#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Api {
    Webgpu,
    Webgl2,
}

impl Api {
    /// The name of Bevy's cargo feature, and of the folder.
    fn name(self) -> &'static str {
        match self {
            Self::Webgpu => "webgpu",
            Self::Webgl2 => "webgl2",
        }
    }
}

/// With no `only`, it builds for each API.
pub(crate) fn build(only: Option<Api>) -> Outcome {
    ensure_compilers()?;
    let workspace = Workspace::containing(Path::new("."))?;
    let wasm_bindgen = WASM_BINDGEN.ensure(&workspace)?;
    let site = workspace.target_folder.join("web");

    let apis = only
        .as_ref()
        .map_or(Api::value_variants(), std::slice::from_ref);
    for &api in apis {
        let module = compile(&workspace, api)?;
        let folder = site.join(api.name());
        run(Command::new(&wasm_bindgen)
            .args([
                "--target",
                "web",
                "--no-typescript",
                "--remove-name-section",
                "--out-dir",
            ])
            .args([&folder, &module]))?;
        add_page(&workspace, &folder)?;
    }

    println!(
        "Serve it with `python3 -m http.server --directory {}`, and open:",
        site.display()
    );
    for api in apis {
        println!("    http://localhost:8000/{}/", api.name());
    }
    Ok(())
}

/// Checks for Rust's standard library for the web, and for the clang that meshopt's C++ needs.
fn ensure_compilers() -> Outcome {
    let library_folder =
        probe(Command::new("rustc").args(["--print", "target-libdir", "--target", TARGET]));
    let has_target = library_folder.is_some_and(|folder| Path::new(folder.trim()).exists());
    if !has_target {
        run(Command::new("rustup").args(["target", "add", TARGET]))?;
    }

    let clang_targets = probe(Command::new("clang").arg("--print-targets"));
    if !clang_targets.is_some_and(|targets| targets.contains("wasm32")) {
        return Err("There is no clang that compiles for wasm32. Install clang, or on macOS Homebrew's llvm, and put it first on the PATH.".into());
    }
    Ok(())
}

/// Returns the path of the WebAssembly module.
fn compile(workspace: &Workspace, api: Api) -> Outcome<PathBuf> {
    run(cargo()
        .args(["build", "--release", "--target", TARGET])
        .args(["--package", "throng_examples", "--example", "crowd"])
        .args(["--no-default-features", "--features"])
        .arg(format!("bevy/web,bevy/{}", api.name())))?;
    Ok(workspace
        .target_folder
        .join(TARGET)
        .join("release/examples/crowd.wasm"))
}

/// Adds the page that starts the module, and the model that it loads.
fn add_page(workspace: &Workspace, folder: &Path) -> Outcome {
    fs::write(folder.join("index.html"), include_str!("index.html"))?;
    fs::create_dir_all(folder.join("assets"))?;
    let model = "assets/squire.glb";
    fs::copy(workspace.root.join(model), folder.join(model))?;
    Ok(())
}
