//! The arguments that say what file to read and how, and the other files that go with it.
//!
//! Loading a file also bakes its clips: it packs their keys into the form that both back ends play,
//! as tightly as the error bound allows.

use std::path::{Path, PathBuf};

use throng_core::{ClipOptions, Model, Retargeted};
use throng_gltf::{ImportOptions, Imported, SceneChoice};

use crate::error::Error;

#[derive(clap::Args)]
pub(crate) struct Source {
    /// A .glb, .gltf, .vrm or .fbx file
    file: PathBuf,
    /// The scene to use, by name or index [default: the file's default scene]
    #[arg(long)]
    scene: Option<String>,
    /// The most that baking may move a vertex, as a fraction of the model's size; 0 keeps full precision
    #[arg(long, default_value_t = throng_core::DEFAULT_ERROR_BOUND, value_parser = parse_non_negative)]
    pub(crate) error_bound: f32,
}

impl Source {
    /// Imports the file and bakes its clips.
    pub(crate) fn load(&self) -> Result<Imported, Error> {
        Ok(throng_gltf::load(&self.file, &self.import_options())?)
    }

    /// Like [`Self::load`], but also keeps the file's own keys, in [`Imported::curves`].
    pub(crate) fn load_with_curves(&self) -> Result<Imported, Error> {
        let mut options = self.import_options();
        options.keep_curves = true;
        Ok(throng_gltf::load(&self.file, &options)?)
    }

    /// Like [`Self::load`], but keeps full precision, for clips that will be baked again.
    pub(crate) fn load_exactly(&self) -> Result<Imported, Error> {
        let mut options = self.import_options();
        options.error_bound = 0.0;
        Ok(throng_gltf::load(&self.file, &options)?)
    }

    fn import_options(&self) -> ImportOptions {
        let mut options = ImportOptions::default();
        options.error_bound = self.error_bound;
        if let Some(scene) = &self.scene {
            options.scene = match scene.parse() {
                Ok(index) => SceneChoice::Index(index),
                Err(_) => SceneChoice::Name(scene.clone()),
            };
        }
        options
    }
}

/// Parses an error bound or a tolerance, which must be finite and at least zero.
pub(crate) fn parse_non_negative(text: &str) -> Result<f32, &'static str> {
    match text.parse::<f32>() {
        Ok(value) if value.is_finite() && value >= 0.0 => Ok(value),
        _ => Err("it must be a number, zero or more"),
    }
}

/// The character with a library's clips after its own. A library that a game would refuse is an error.
pub(crate) fn with_library(
    character: &Model,
    library: &Model,
    options: &ClipOptions,
    error_bound: f32,
) -> Result<Retargeted, Error> {
    let result = character.with_library(library, options, error_bound);
    let retargeted = result.map_err(|cause| Error::UnusableClips {
        clip_file: library.name().into(),
        cause,
    })?;
    if retargeted.moves_next_to_nothing {
        return Err(Error::NoCommonBones {
            character_file: character.name().into(),
            clip_file: library.name().into(),
        });
    }
    Ok(retargeted)
}

pub(crate) fn read_text(file: &Path) -> Result<String, Error> {
    std::fs::read_to_string(file).map_err(|cause| Error::UnreadableText {
        file: file.to_owned(),
        cause,
    })
}
