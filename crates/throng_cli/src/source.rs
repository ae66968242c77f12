//! The arguments that say which file to read, and how.

use std::path::PathBuf;

use throng_gltf::{ImportOptions, Imported, SceneChoice};

use crate::error::Error;

#[derive(clap::Args)]
pub(crate) struct Source {
    /// A .glb or .gltf file
    file: PathBuf,
    /// The scene to use, by name or index [default: the file's default scene]
    #[arg(long)]
    scene: Option<String>,
    /// The most that baking may move a vertex, as a fraction of the model's size; 0 keeps full precision
    #[arg(long, default_value_t = throng_core::DEFAULT_ERROR_BOUND, value_parser = not_negative)]
    pub(crate) error_bound: f32,
}

pub(crate) fn not_negative(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|value: &f32| value.is_finite() && *value >= 0.0)
        .ok_or("it must be a number, zero or more")
}

impl Source {
    pub(crate) fn load(&self, keep_curves: bool) -> Result<Imported, Error> {
        let mut options = ImportOptions::default();
        options.error_bound = self.error_bound;
        options.keep_curves = keep_curves;
        if let Some(scene) = &self.scene {
            options.scene = scene
                .parse()
                .map_or_else(|_| SceneChoice::Name(scene.clone()), SceneChoice::Index);
        }
        Ok(throng_gltf::load(&self.file, &options)?)
    }
}
