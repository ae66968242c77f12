//! Generates the models in assets/, which the examples, tests and benchmarks use.
//!
//! They are a soldier called the squire, further clips and garments for him, a shield, a slime, and
//! two figures with other skeletons. All are built from tubes and ellipsoids with coloured vertices,
//! so they need no textures. Lengths are in metres.

mod colors;
mod export;
mod mannequins;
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
        ("hats.glb", squire::garments::hats_file()),
        ("armour.glb", squire::garments::armour_file()),
        ("cape.glb", squire::garments::cape_file()),
        ("giant.glb", mannequins::giant_file()),
        ("imp.glb", mannequins::imp_file()),
        ("shield.glb", props::shield_file()),
        ("slime.glb", slime::slime_file()),
    ];
    for (name, file) in files {
        std::fs::write(folder.join(name), file.to_glb())?;
        println!("Wrote assets/{name}");
    }
    Ok(())
}
