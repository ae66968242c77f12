//! Makes Bevy extract its skins again when it has recovered from a lost device.
//!
//! On a new device Bevy has forgotten every skin, and takes one up again only when its `SkinnedMesh`
//! changes. Drawing a skin that it has forgotten is an error.

use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;
use bevy::render::MainWorld;

/// Set from the start of a device until the next extract.
#[derive(Resource, Default)]
pub(super) struct SkinsForgotten(bool);

pub(super) fn note_new_device(mut forgotten: ResMut<SkinsForgotten>) {
    forgotten.0 = true;
}

pub(super) fn extract_skins_again(
    mut forgotten: ResMut<SkinsForgotten>,
    mut main_world: ResMut<MainWorld>,
) {
    if !forgotten.0 {
        return;
    }
    forgotten.0 = false;
    let mut skins = main_world.query::<&mut SkinnedMesh>();
    for mut skin in skins.iter_mut(&mut main_world) {
        skin.set_changed();
    }
}
