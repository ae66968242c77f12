//! The plugin that a game adds, which adds the small plugin of each folder.

use bevy::prelude::*;

use crate::log_once::LogOnce;
use crate::playback::Step;
use crate::pose::{AnimationBackend, DefaultBackend};
use crate::{
    asset, character, crowd, diagnostics, hit, instanced, mesh, playback, pose, render, schedule,
    timing,
};

/// Animates every [`Character`](crate::Character). Add it after `DefaultPlugins`.
///
/// A server needs only `MinimalPlugins` and `AssetPlugin`: playback, events, root motion and bone
/// queries then work, and nothing is drawn.
#[derive(Clone, Debug, Default)]
pub struct ThrongPlugin {
    backend: AnimationBackend,
    step: Step,
}

impl ThrongPlugin {
    /// Sets the first value of [`DefaultBackend`], which is otherwise the GPU.
    #[must_use]
    pub fn with_backend(mut self, backend: AnimationBackend) -> Self {
        self.backend = backend;
        self
    }

    /// Moves playback into Bevy's fixed step. Each tick then advances the characters before
    /// `FixedUpdate`, with their events and root motion, and has the same result at any frame rate.
    /// What is drawn is interpolated between the last two ticks. A [`Crowd`](crate::Crowd) still
    /// goes by the frame.
    #[must_use]
    pub fn with_fixed_step(mut self) -> Self {
        self.step = Step::Fixed;
        self
    }
}

impl Plugin for ThrongPlugin {
    fn build(&self, app: &mut App) {
        assert!(
            app.is_plugin_added::<AssetPlugin>(),
            "add ThrongPlugin after DefaultPlugins, or after MinimalPlugins and AssetPlugin"
        );
        let step = self.step;
        app.insert_resource(DefaultBackend(self.backend))
            .init_resource::<LogOnce>()
            .add_plugins((
                schedule::plugin,
                timing::plugin,
                asset::plugin,
                character::plugin,
                move |app: &mut App| playback::build(app, step),
                pose::plugin,
                mesh::plugin,
                hit::plugin,
                #[cfg(feature = "avian3d")]
                crate::ragdoll::plugin,
                instanced::plugin,
                crowd::plugin,
                render::plugin,
                diagnostics::plugin,
            ));
    }

    /// These wait until every plugin is built: the renderer needs the GPU device, and Bevy's
    /// animation plugin may be added after this one.
    fn finish(&self, app: &mut App) {
        render::finish(app);
        #[cfg(feature = "animation_player")]
        {
            playback::player::finish(app);
            crate::scene::finish(app);
        }
    }
}
