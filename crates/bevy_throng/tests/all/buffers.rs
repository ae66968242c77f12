//! Which external buffers a .gltf may read.

use bevy::asset::UnapprovedPathMode;
use bevy::prelude::*;
use bevy_throng::CharacterError;
use bevy_throng::prelude::*;
use throng_testing::{Limb, Scratch};

use crate::harness::*;

/// An app whose asset folder is `assets/` in a scratch folder, with `models/` inside that.
struct Game {
    test: Test,
    folder: Scratch,
    file_count: usize,
}

impl Game {
    fn new(unapproved_path_mode: UnapprovedPathMode) -> Self {
        let folder = Scratch::default();
        std::fs::create_dir_all(folder.path("assets/models")).unwrap();
        let asset_plugin = AssetPlugin {
            file_path: folder.path("assets").display().to_string(),
            unapproved_path_mode,
            ..default()
        };
        let mut test = Test::new((MinimalPlugins, asset_plugin), |_| {});
        test.record_events::<CharacterFailed>();
        Self {
            test,
            folder,
            file_count: 0,
        }
    }

    /// Writes a limb's buffer at a path in the scratch folder.
    fn write_buffer(&self, path: &str) {
        self.folder.write(path, Limb::still(2).bin);
    }

    /// Loads a limb from `assets/models/` whose buffer is at `uri`.
    fn load_with_buffer_at(&mut self, uri: &str) -> Result<(), CharacterError> {
        self.file_count += 1;
        let name = format!("models/limb{}.gltf", self.file_count);
        self.folder
            .write(&format!("assets/{name}"), Limb::still(2).to_gltf(uri));
        let model = self.test.start_loading(name);
        self.spawn_and_wait(model)
    }

    fn spawn_and_wait(&mut self, model: Handle<CharacterAsset>) -> Result<(), CharacterError> {
        let character = self.test.spawn(Character(model));
        let has_model = |world: &World| world.get::<Animator>(character).unwrap().model().is_some();
        self.test.run_until("the load to end", |world| {
            let Character(model) = world.get(character).unwrap();
            has_model(world)
                || world
                    .resource::<AssetServer>()
                    .load_state(model)
                    .is_failed()
        });
        if has_model(self.test.world()) {
            return Ok(());
        }
        Err(self.test.wait_for::<CharacterFailed>().error)
    }
}

const WAYS_OUT: [&str; 4] = [
    "../../secret.bin",
    "%2e%2e/%2E%2E/secret.bin",
    "..%2F..%2Fsecret.bin",
    "../models/../../secret.bin",
];

#[test]
fn a_buffer_outside_the_asset_folder_is_refused() {
    for mode in [UnapprovedPathMode::Forbid, UnapprovedPathMode::Deny] {
        let mut game = Game::new(mode);
        game.write_buffer("secret.bin");
        for uri in WAYS_OUT {
            let error = game.load_with_buffer_at(uri).unwrap_err();
            assert_mentions(&error, "models/limb");
            assert_mentions(&error, "secret.bin");
            assert_mentions(&error, "outside the asset folder");
        }
    }
}

#[test]
fn a_game_can_allow_buffers_anywhere() {
    let mut game = Game::new(UnapprovedPathMode::Allow);
    game.write_buffer("secret.bin");
    for uri in WAYS_OUT {
        game.load_with_buffer_at(uri).unwrap();
    }
}

#[test]
fn a_buffer_anywhere_inside_the_asset_folder_is_read() {
    let mut game = Game::new(UnapprovedPathMode::Forbid);
    game.write_buffer("assets/shared.bin");
    game.write_buffer("assets/models/take#1.bin");
    for uri in ["../shared.bin", "/shared.bin", "take%231.bin"] {
        game.load_with_buffer_at(uri).unwrap();
    }
}

#[test]
fn a_file_that_the_game_loads_from_elsewhere_reads_only_what_is_beside_it() {
    let mut game = Game::new(UnapprovedPathMode::Deny);
    std::fs::create_dir(game.folder.path("mod")).unwrap();
    game.write_buffer("mod/limb.bin");
    game.write_buffer("secret.bin");
    let mut load_mod = |name: &str, uri: &str| {
        let path = game.folder.write(name, Limb::still(2).to_gltf(uri));
        let builder = game.test.asset_server().load_builder();
        let model = builder.override_unapproved().load(path);
        game.spawn_and_wait(model)
    };

    load_mod("mod/good.gltf", "limb.bin").unwrap();
    let error = load_mod("mod/bad.gltf", "../secret.bin").unwrap_err();
    assert_mentions(&error, "outside the asset folder");
}

#[test]
#[cfg(unix)]
fn a_buffer_that_is_a_pipe_is_refused() {
    let mut game = Game::new(UnapprovedPathMode::Forbid);
    let pipe = game.folder.path("assets/models/pipe.bin");
    let status = std::process::Command::new("mkfifo").arg(pipe).status();
    assert!(status.unwrap().success());

    let error = game.load_with_buffer_at("pipe.bin").unwrap_err();
    assert_mentions(&error, "pipe.bin");
    assert_mentions(&error, "not a file");
}
