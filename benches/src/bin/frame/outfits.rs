//! `--wear`: gives every character an outfit of its own.

use std::path::PathBuf;

use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_benches::Outcome;

use crate::crowd::Walker;
use crate::spawn::wait_for_file;

/// Multiplying by an odd number scatters the low bits of a number, and keeps different ones different.
const SCATTER: u64 = 0x9e37_79b9_7f4a_7c15;

/// A file, and the names of its parts.
pub(crate) struct Garment {
    file: Handle<CharacterAsset>,
    parts: Vec<String>,
}

/// Runs frames until the files have loaded.
pub(crate) fn load_garments(app: &mut App, paths: &[PathBuf]) -> Outcome<Vec<Garment>> {
    let server = app.world().resource::<AssetServer>().clone();
    let mut garments = Vec::new();
    for path in paths {
        let file: Handle<CharacterAsset> = server.load(std::path::absolute(path)?);
        wait_for_file(app, &server, file.id().untyped());
        let Some(asset) = app.world().resource::<Assets<CharacterAsset>>().get(&file) else {
            return Err(format!("{} did not load", path.display()).into());
        };
        let parts = asset.part_names().map(String::from).collect();
        garments.push(Garment { file, parts });
    }
    Ok(garments)
}

/// Dresses all characters at once. With ten parts or more, no two of the first 1,024 match.
pub(crate) fn dress_everyone(world: &mut World, garments: &[Garment]) {
    let mut characters = world.query::<(Entity, &Walker)>();
    let outfits: Vec<(Entity, Outfit)> = characters
        .iter(world)
        .map(|(entity, walker)| (entity, outfit_of(walker.index, garments)))
        .collect();
    world.insert_batch(outfits);
}

/// Each bit of a number that is made from `index` says whether one part is worn.
fn outfit_of(index: usize, garments: &[Garment]) -> Outfit {
    let mut bits = (index as u64).wrapping_mul(SCATTER);
    let mut outfit = Outfit::default();
    for garment in garments {
        let mut worn = Vec::new();
        for part in &garment.parts {
            if bits & 1 == 1 {
                worn.push(part);
            }
            bits = bits.rotate_right(1);
        }
        if !worn.is_empty() {
            outfit.wear_parts(garment.file.clone(), worn);
        }
    }
    outfit
}
