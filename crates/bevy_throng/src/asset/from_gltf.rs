//! Makes characters from files that Bevy's own loader has been given.

use std::sync::Arc;

use bevy::asset::io::ErasedAssetReader;
use bevy::asset::{AssetPath, AssetServerMode, UntypedAssetId};
use bevy::gltf::Gltf;
use bevy::prelude::*;
use bevy::tasks::IoTaskPool;
use throng_gltf::{Cause, Document, ImportError};

use super::loader::{
    CharacterLoaderSettings, buffer_path, import, material_label, unreadable_buffer,
};
use super::{CharacterAsset, Environment};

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
    environment: Environment,
    made: Vec<Made>,
}

struct Made {
    /// The `Gltf` or one of its scenes. It keeps the materials loaded, and the file watched.
    source: UntypedHandle,
    settings: CharacterLoaderSettings,
    character: AssetId<CharacterAsset>,
    /// What will replace it, after the file has changed.
    reloading: Option<Handle<CharacterAsset>>,
}

impl GltfCharacters {
    pub(super) fn new(server: &AssetServer, environment: Environment) -> Self {
        Self {
            server: server.clone(),
            environment,
            made: Vec::new(),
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
        self.made_from(gltf.clone().untyped(), settings)
    }

    /// `source` may be a scene. Asking for its `Gltf` would load the file again if the game has not
    /// kept that, and Bevy would then respawn every scene of it.
    pub(crate) fn made_from(
        &mut self,
        source: UntypedHandle,
        settings: CharacterLoaderSettings,
    ) -> Handle<CharacterAsset> {
        let mut known = self
            .made
            .iter()
            .filter(|made| made.source == source && made.settings == settings);
        known
            .find_map(|made| self.server.get_id_handle(made.character))
            .unwrap_or_else(|| {
                let character = start(&self.server, &source, &settings, self.environment);
                self.made.push(Made {
                    source,
                    settings,
                    character: character.id(),
                    reloading: None,
                });
                character
            })
    }

    /// The file that a character was made from.
    pub(crate) fn path(&self, character: AssetId<CharacterAsset>) -> Option<&AssetPath<'static>> {
        self.made
            .iter()
            .find(|made| made.character == character)?
            .source
            .path()
    }
}

fn start(
    server: &AssetServer,
    source: &UntypedHandle,
    settings: &CharacterLoaderSettings,
    environment: Environment,
) -> Handle<CharacterAsset> {
    // On the web a read is not `Send`, which `add_async` asks for, but the task that holds it is.
    server.add_async(IoTaskPool::get().spawn(convert(
        server.clone(),
        source.clone(),
        settings.clone(),
        environment,
    )))
}

/// Bevy's curves give samples but no keys, so the file is read again.
async fn convert(
    server: AssetServer,
    source: UntypedHandle,
    settings: CharacterLoaderSettings,
    environment: Environment,
) -> Result<CharacterAsset, ImportError> {
    let unreadable = |file: String, error| ImportError::new(file, Cause::Unreadable(error));
    let path = &source
        .path()
        .map(|path| path.without_label().into_owned())
        .ok_or_else(|| {
            unreadable(
                source.id().to_string(),
                std::io::Error::other("this Gltf was not loaded from a file"),
            )
        })?;
    let bytes = read(&server, path)
        .await
        .map_err(|error| unreadable(path.to_string(), error))?;
    let document = Document::parse(&path.to_string(), &bytes)?;
    let mut buffers = Vec::new();
    for name in document.external_buffers() {
        buffers.push(
            read(&server, &buffer_path(path, &name)?)
                .await
                .map_err(|error| unreadable_buffer(path, &name, error))?,
        );
    }
    let (mut body, materials) = import(&document, &buffers, &settings, environment)?;
    // Asking for a material before its file has arrived would load the file once more.
    if let Err(bevy::asset::WaitForAssetError::Failed(error)) =
        server.wait_for_asset_untyped(&source).await
    {
        return Err(unreadable(path.to_string(), std::io::Error::other(error)));
    }
    body.materials = materials
        .into_iter()
        .map(|index| {
            (
                index,
                server.load(path.clone().with_label(material_label(index))),
            )
        })
        .collect();
    Ok(CharacterAsset(Arc::new(body)))
}

pub(super) fn with_reader<'a>(
    server: &'a AssetServer,
    path: &AssetPath,
) -> std::io::Result<&'a dyn ErasedAssetReader> {
    let source = server
        .get_source(path.source().clone_owned())
        .map_err(std::io::Error::other)?;
    match server.mode() {
        AssetServerMode::Unprocessed => Ok(source.reader()),
        AssetServerMode::Processed => source.processed_reader().map_err(std::io::Error::other),
    }
}

async fn read(server: &AssetServer, path: &AssetPath<'_>) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    with_reader(server, path)?
        .read(path.path())
        .await
        .map_err(std::io::Error::other)?
        .read_to_end(&mut bytes)
        .await?;
    Ok(bytes)
}

fn modified<A: Asset>(event: &AssetEvent<A>) -> Option<UntypedAssetId> {
    if let AssetEvent::Modified { id } = event {
        Some(id.untyped())
    } else {
        None
    }
}

pub(super) fn follow_reloads(
    mut characters: ResMut<GltfCharacters>,
    (mut files, mut scenes): (
        MessageReader<AssetEvent<Gltf>>,
        MessageReader<AssetEvent<WorldAsset>>,
    ),
    mut assets: ResMut<Assets<CharacterAsset>>,
) {
    let GltfCharacters {
        server,
        environment,
        made,
    } = &mut *characters;
    made.retain(|made| server.get_id_handle(made.character).is_some());
    for id in files
        .read()
        .filter_map(modified)
        .chain(scenes.read().filter_map(modified))
    {
        for made in made.iter_mut().filter(|made| made.source.id() == id) {
            made.reloading = Some(start(server, &made.source, &made.settings, *environment));
        }
    }
    for made in made {
        if let Some(reloaded) = made
            .reloading
            .as_ref()
            .and_then(|handle| assets.get(handle))
            .cloned()
        {
            made.reloading = None;
            // This fails only if the last handle has just been dropped.
            _ = assets.insert(made.character, reloaded);
        }
    }
}
