//! The files that are open. They come from the command line or a drop, and reload when they are saved.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bevy::asset::AssetPath;
use bevy::prelude::*;
use bevy::time::common_conditions::on_real_timer;
use bevy_throng::{CharacterAsset, MachineAsset};

use crate::arguments::Arguments;
use crate::choices::{Choices, Playing};
use crate::messages::Messages;

const POLL_INTERVAL: Duration = Duration::from_millis(300);

#[derive(Resource, Default)]
pub struct Files {
    pub character: Option<OpenFile<CharacterAsset>>,
    pub clips: Option<OpenFile<CharacterAsset>>,
    pub machine: Option<OpenFile<MachineAsset>>,
}

impl Files {
    /// A warning about a texture does not name the character's file, so this goes by the other files.
    fn forget_character_messages(&self, messages: &mut Messages) {
        let clips = self.clips.as_ref().map(OpenFile::name);
        let machine = self.machine.as_ref().map(OpenFile::name);
        let other_names: Vec<String> = clips.into_iter().chain(machine).collect();
        messages.keep_only_about(&other_names);
    }
}

pub struct OpenFile<A: Asset> {
    pub handle: Handle<A>,
    path: PathBuf,
    /// When the version that was last loaded had been saved.
    loaded_version: Option<SystemTime>,
    /// The same for what was on the disk at the last poll.
    seen_version: Option<SystemTime>,
}

impl<A: Asset> OpenFile<A> {
    fn new(path: &Path, server: &AssetServer) -> Self {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        let version = saved_at(&path);
        Self {
            handle: server.load(AssetPath::from_path_buf(path.clone())),
            path,
            loaded_version: version,
            seen_version: version,
        }
    }

    /// Opens `path` in place of the file in `slot`, unless it is that same file. Returns whether it has.
    fn replace(
        slot: &mut Option<Self>,
        path: &Path,
        server: &AssetServer,
        messages: &mut Messages,
    ) -> bool {
        let new = Self::new(path, server);
        match slot {
            Some(old) if old.path == new.path => return false,
            Some(old) => messages.forget_about(&old.name()),
            None => {}
        }
        *slot = Some(new);
        true
    }

    pub fn name(&self) -> String {
        self.path
            .file_name()
            .unwrap_or_default()
            .display()
            .to_string()
    }

    /// It waits for one poll with no change, since an export takes a while. Returns whether it has
    /// begun to load the file again.
    fn reload_if_saved(&mut self, server: &AssetServer, messages: &mut ResMut<Messages>) -> bool {
        let version = saved_at(&self.path);
        let has_settled = version.is_some() && version == self.seen_version;
        self.seen_version = version;
        if !has_settled || version == self.loaded_version {
            return false;
        }
        self.loaded_version = version;
        server.reload(AssetPath::from_path_buf(self.path.clone()));
        messages.forget_about(&self.name());
        true
    }
}

fn saved_at(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, open_arguments);
    app.add_systems(
        PreUpdate,
        (
            open_drops,
            reload_saved.run_if(on_real_timer(POLL_INTERVAL)),
        ),
    );
}

fn open_arguments(arguments: Res<Arguments>, server: Res<AssetServer>, mut commands: Commands) {
    commands.insert_resource(Files {
        character: arguments
            .file
            .as_ref()
            .map(|path| OpenFile::new(path, &server)),
        clips: arguments
            .clips
            .as_ref()
            .map(|path| OpenFile::new(path, &server)),
        machine: arguments
            .machine
            .as_ref()
            .map(|path| OpenFile::new(path, &server)),
    });
}

fn open_drops(
    mut drops: MessageReader<FileDragAndDrop>,
    mut files: ResMut<Files>,
    mut choices: ResMut<Choices>,
    mut messages: ResMut<Messages>,
    server: Res<AssetServer>,
) {
    for drop in drops.read() {
        let FileDragAndDrop::DroppedFile { path_buf: path, .. } = drop else {
            continue;
        };
        let is_machine = path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("ron"));
        if is_machine {
            OpenFile::replace(&mut files.machine, path, &server, &mut messages);
            choices.playing = Playing::Machine;
        } else if choices.awaits_clips {
            OpenFile::replace(&mut files.clips, path, &server, &mut messages);
            choices.awaits_clips = false;
        } else {
            let is_new = OpenFile::replace(&mut files.character, path, &server, &mut messages);
            if is_new {
                files.forget_character_messages(&mut messages);
            }
            choices.start_on_new_character();
        }
    }
}

fn reload_saved(
    mut files: ResMut<Files>,
    mut messages: ResMut<Messages>,
    server: Res<AssetServer>,
) {
    let files = files.bypass_change_detection();
    if let Some(file) = &mut files.character
        && file.reload_if_saved(&server, &mut messages)
    {
        files.forget_character_messages(&mut messages);
    }
    if let Some(file) = &mut files.clips {
        file.reload_if_saved(&server, &mut messages);
    }
    if let Some(file) = &mut files.machine {
        file.reload_if_saved(&server, &mut messages);
    }
}
