//! Finds the scene that the caller asked for. Its root nodes decide what the character is made of.

use serde::Deserialize;

use crate::error::{Cause, look_up};
use crate::options::SceneChoice;

/// A scene as the file has it. The `gltf` crate's own type refuses one without nodes.
#[derive(Deserialize)]
pub(crate) struct Scene {
    name: Option<String>,
    /// The indices of the scene's root nodes.
    #[serde(default)]
    pub(crate) nodes: Vec<usize>,
}

/// Returns the chosen scene. `default_scene` is the index that the file marks as its default.
///
/// Asking for the default of a file that has no scenes gives `None`: all its nodes are to be used.
pub(crate) fn choose_scene<'a>(
    scenes: &'a [Scene],
    default_scene: Option<usize>,
    choice: &SceneChoice,
) -> Result<Option<&'a Scene>, Cause> {
    let scene = match choice {
        SceneChoice::Default if scenes.is_empty() => return Ok(None),
        SceneChoice::Default => look_up(scenes, default_scene.unwrap_or(0), "scene")?,
        SceneChoice::Index(index) => scenes
            .get(*index)
            .ok_or_else(|| no_such_scene(index.to_string(), scenes))?,
        SceneChoice::Name(name) => scenes
            .iter()
            .find(|scene| scene.name.as_ref() == Some(name))
            .ok_or_else(|| no_such_scene(format!("{name:?}"), scenes))?,
    };
    Ok(Some(scene))
}

/// Makes the error for a missing scene, which lists those that the caller could have asked for.
fn no_such_scene(wanted: String, scenes: &[Scene]) -> Cause {
    let mut available = Vec::new();
    for (index, scene) in scenes.iter().enumerate() {
        let name = scene.name.as_deref().unwrap_or_default();
        available.push(format!("{index} {name:?}"));
    }
    Cause::NoSuchScene(wanted, available.join(", "))
}
