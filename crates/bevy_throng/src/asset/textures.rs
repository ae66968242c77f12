//! Keeps characters visible when a texture of theirs is missing.

use bevy::asset::AssetLoadFailedEvent;
use bevy::prelude::*;

use super::CharacterAsset;

/// Bevy never draws a material that waits for a texture. The asset server has logged the cause.
pub(super) fn drop_missing(
    mut failures: MessageReader<AssetLoadFailedEvent<Image>>,
    mut arrivals: MessageReader<AssetEvent<CharacterAsset>>,
    characters: Res<Assets<CharacterAsset>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    server: Res<AssetServer>,
) {
    if failures.read().count() + arrivals.read().count() == 0 {
        return;
    }
    for (_, handle) in characters
        .iter()
        .flat_map(|(_, character)| &character.0.materials)
    {
        let Some(mut material) = materials.get(handle).cloned() else {
            continue;
        };
        let textures = [
            &mut material.base_color_texture,
            &mut material.emissive_texture,
            &mut material.metallic_roughness_texture,
            &mut material.normal_map_texture,
            &mut material.occlusion_texture,
        ];
        if textures
            .into_iter()
            .filter_map(|texture| texture.take_if(|image| server.load_state(&*image).is_failed()))
            .count()
            > 0
        {
            _ = materials.insert(handle, material);
        }
    }
}
