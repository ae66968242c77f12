//! Makes a [`CharacterAsset`] from a file that Bevy's own glTF loader has been given.
//!
//! Bevy's clips can be sampled but do not show their keys, so the file is read a second time. Only
//! the materials are taken from Bevy's asset.

use std::io;
use std::sync::Arc;

use bevy::asset::{AssetPath, UntypedAssetId, WaitForAssetError};
use bevy::gltf::Gltf;
use bevy::prelude::*;
use bevy::tasks::IoTaskPool;
use throng_gltf::{Document, ImportError};

use super::character_asset::{CharacterAsset, FileMaterial};
use super::import::{Importer, material_label};
use super::reader::{read_file, unreadable_buffer, unreadable_file};
use super::settings::CharacterLoaderSettings;

/// Makes a [`CharacterAsset`] from a `Handle<Gltf>`. This is the way in for projects whose `.meta`
/// files, or processed assets, give every glTF file to Bevy's own loader. Its handles have no path,
/// so a saved scene cannot hold them.
///
/// ```no_run
/// # use bevy::prelude::*;
/// # use bevy_throng::{GltfCharacters, prelude::*};
/// fn spawn(mut commands: Commands, assets: Res<AssetServer>, mut characters: ResMut<GltfCharacters>) {
///     let knight = characters.get(&assets.load("Knight.glb"));
///     commands.spawn((Character(knight), Animator::playing("Idle")));
/// }
/// ```
#[derive(Resource)]
pub struct GltfCharacters {
    server: AssetServer,
    importer: Importer,
    conversions: Vec<Conversion>,
}

/// A character asset, and what it was made from. It is kept until the asset's last handle goes.
struct Conversion {
    /// The `Gltf` or one of its scenes. The handle keeps the materials loaded and the file watched.
    source: UntypedHandle,
    settings: CharacterLoaderSettings,
    character: AssetId<CharacterAsset>,
    /// After the file has changed: the asset that is being made to replace `character`.
    replacement: Option<Handle<CharacterAsset>>,
}

impl GltfCharacters {
    pub(super) fn new(server: &AssetServer, importer: Importer) -> Self {
        Self {
            server: server.clone(),
            importer,
            conversions: Vec::new(),
        }
    }

    /// The character in the file that `gltf` was loaded from, which need not have arrived yet. It
    /// shares that asset's materials, and follows its hot reloads. The same file gives the same handle.
    pub fn get(&mut self, gltf: &Handle<Gltf>) -> Handle<CharacterAsset> {
        self.get_with_settings(gltf, CharacterLoaderSettings::default())
    }

    /// Like [`Self::get`], with settings.
    pub fn get_with_settings(
        &mut self,
        gltf: &Handle<Gltf>,
        settings: CharacterLoaderSettings,
    ) -> Handle<CharacterAsset> {
        self.get_from_source(gltf.clone().untyped(), settings)
    }

    /// Like [`Self::get_with_settings`], for a `source` that is a `Gltf` or one of its scenes.
    ///
    /// A caller that has only a scene must not ask for its `Gltf`. If the game has not kept that,
    /// Bevy would load the file again and respawn every scene of it.
    pub(crate) fn get_from_source(
        &mut self,
        source: UntypedHandle,
        settings: CharacterLoaderSettings,
    ) -> Handle<CharacterAsset> {
        let existing = self
            .conversions
            .iter()
            .filter(|conversion| conversion.source == source && conversion.settings == settings)
            .find_map(|conversion| self.server.get_id_handle(conversion.character));
        if let Some(character) = existing {
            return character;
        }

        let character = start_converting(&self.server, &self.importer, &source, &settings);
        self.conversions.push(Conversion {
            source,
            settings,
            character: character.id(),
            replacement: None,
        });
        character
    }

    /// The path of the file that a character was made from.
    pub(crate) fn source_path(
        &self,
        character: AssetId<CharacterAsset>,
    ) -> Option<&AssetPath<'static>> {
        let mut conversions = self.conversions.iter();
        let conversion = conversions.find(|conversion| conversion.character == character)?;
        conversion.source.path()
    }
}

fn start_converting(
    server: &AssetServer,
    importer: &Importer,
    source: &UntypedHandle,
    settings: &CharacterLoaderSettings,
) -> Handle<CharacterAsset> {
    let conversion = convert(
        server.clone(),
        importer.clone(),
        source.clone(),
        settings.clone(),
    );
    // `add_async` needs a future that is `Send`. On the web a file read is not, but a task is.
    let task = IoTaskPool::get().spawn(conversion);
    server.add_async(task)
}

async fn convert(
    server: AssetServer,
    importer: Importer,
    source: UntypedHandle,
    settings: CharacterLoaderSettings,
) -> Result<CharacterAsset, ImportError> {
    let Some(path) = source.path() else {
        let error = io::Error::other("this Gltf was not loaded from a file");
        return Err(unreadable_file(source.id(), error));
    };
    let path = path.without_label().into_owned();
    let result = read_file(&server, &path).await;
    let bytes = result.map_err(|error| unreadable_file(&path, error))?;
    let document = Document::parse(&path.to_string(), &bytes)?;

    let mut buffers = Vec::new();
    for name in document.external_buffers() {
        let buffer_path = importer.buffer_rules.locate(&path, &name)?;
        let result = read_file(&server, &buffer_path).await;
        let buffer = result.map_err(|error| unreadable_buffer(&path, &name, error))?;
        buffers.push(buffer);
    }
    let mut character = importer.import(&document, &buffers, &settings)?;

    // Asking for a material before its file has arrived would load the file once more.
    if let Err(WaitForAssetError::Failed(error)) = server.wait_for_asset_untyped(&source).await {
        return Err(unreadable_file(&path, io::Error::other(error)));
    }
    for index in character.used_materials {
        let material = shared_material(&server, &path, index);
        character.data.materials.insert(index, material);
    }
    Ok(CharacterAsset(Arc::new(character.data)))
}

/// The material that Bevy's scenes of a file have for this index.
///
/// A material that only mirrored nodes use is loaded only in its inverted form. Asking for the plain
/// one would then load the file again, and respawn its scenes.
fn shared_material(
    server: &AssetServer,
    file: &AssetPath<'static>,
    index: Option<usize>,
) -> FileMaterial {
    let path_of = |is_inverted| file.clone().with_label(material_label(index, is_inverted));
    let plain = server.get_handle(path_of(false));
    let inverted = server.get_handle(path_of(true)).filter(|_| plain.is_none());
    // The default material has one label for both forms.
    let may_be_inverted = inverted.is_some() || index.is_none();
    FileMaterial {
        handle: plain
            .or(inverted)
            .unwrap_or_else(|| server.load(path_of(false))),
        may_be_inverted,
    }
}

/// Converts a file again when Bevy has reloaded it, and puts the result behind the old handle.
pub(super) fn follow_reloads(
    characters: ResMut<GltfCharacters>,
    mut gltf_events: MessageReader<AssetEvent<Gltf>>,
    mut scene_events: MessageReader<AssetEvent<WorldAsset>>,
    mut assets: ResMut<Assets<CharacterAsset>>,
) {
    let GltfCharacters {
        server,
        importer,
        conversions,
    } = characters.into_inner();
    conversions.retain(|conversion| server.get_id_handle(conversion.character).is_some());

    let reloaded_files = gltf_events.read().filter_map(modified_asset);
    let reloaded_scenes = scene_events.read().filter_map(modified_asset);
    for reloaded in reloaded_files.chain(reloaded_scenes) {
        for conversion in conversions.iter_mut() {
            if conversion.source.id() == reloaded {
                let replacement =
                    start_converting(server, importer, &conversion.source, &conversion.settings);
                conversion.replacement = Some(replacement);
            }
        }
    }

    for conversion in conversions {
        let replacement = conversion.replacement.as_ref();
        let Some(finished) = replacement.and_then(|handle| assets.get(handle)).cloned() else {
            continue;
        };
        conversion.replacement = None;
        // This fails only if the last handle has just been dropped.
        let _ = assets.insert(conversion.character, finished);
    }
}

fn modified_asset<A: Asset>(event: &AssetEvent<A>) -> Option<UntypedAssetId> {
    match event {
        AssetEvent::Modified { id } => Some(id.untyped()),
        _ => None,
    }
}
