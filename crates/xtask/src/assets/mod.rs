//! Generates the models in assets/, which the examples, tests and benchmarks use.
//!
//! They are a soldier called the squire, a file of further clips for him, a shield and a slime. All
//! are built from tubes and ellipsoids with coloured vertices, so they need no textures. Lengths
//! are in metres.

mod colors;
mod export;
mod mesh_builder;
mod props;
mod slime;
mod squire;

use std::error::Error;
use std::path::Path;

/// Writes every model into `folder`.
pub(crate) fn write(folder: &Path) -> Result<(), Box<dyn Error>> {
    let files = [
        ("squire.glb", squire::squire_file()),
        ("more_clips.glb", squire::more_clips_file()),
        ("shield.glb", props::shield_file()),
        ("slime.glb", slime::slime_file()),
    ];
    for (name, file) in files {
        std::fs::write(folder.join(name), file.to_glb())?;
        println!("Wrote assets/{name}");
    }
    Ok(())
}
