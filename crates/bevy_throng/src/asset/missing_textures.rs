//! Keeps characters visible when a texture of theirs is missing.
//!
//! Bevy never draws a material that is waiting for a texture, even one that has failed to load. So
//! such a texture is taken out of the material. The asset server has already logged the cause.

use bevy::asset::AssetLoadFailedEvent;
use bevy::prelude::*;
use bevy::reflect::structs::Struct;

use super::character_asset::{CharacterAsset, FileMaterial};

pub(super) fn drop_missing_textures(
    mut failures: MessageReader<AssetLoadFailedEvent<Image>>,
    mut character_events: MessageReader<AssetEvent<CharacterAsset>>,
    characters: Res<Assets<CharacterAsset>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    server: Res<AssetServer>,
) {
    // The texture may fail before or after its character arrives. Counting also marks both kinds of
    // event as read.
    let event_count = failures.read().count() + character_events.read().count();
    if event_count == 0 {
        return;
    }
    for (_, character) in characters.iter() {
        for FileMaterial { handle, .. } in character.0.materials.values() {
            let Some(material) = materials.get(handle) else {
                continue;
            };
            if let Some(mended) = without_failed_textures(material, &server) {
                // This cannot fail, since the material has just been found.
                let _ = materials.insert(handle, mended);
            }
        }
    }
}

/// `None` if none of the material's textures has failed to load.
fn without_failed_textures(
    material: &StandardMaterial,
    server: &AssetServer,
) -> Option<StandardMaterial> {
    let mut material = material.clone();
    let mut is_changed = false;
    // Which textures a material has depends on Bevy's features, so they are found by reflection.
    for index in 0..material.field_len() {
        let field = material.field_at_mut(index);
        let Some(texture) =
            field.and_then(|field| field.try_downcast_mut::<Option<Handle<Image>>>())
        else {
            continue;
        };
        if let Some(image) = texture
            && server.load_state(&*image).is_failed()
        {
            *texture = None;
            is_changed = true;
        }
    }
    is_changed.then_some(material)
}
