//! Puts the plugin's systems in their places.

use bevy::app::AnimationSystems;
use bevy::asset::{AssetEventSystems, AssetTrackingSystems};
use bevy::camera::CameraUpdateSystems;
use bevy::camera::visibility::VisibilitySystems;
use bevy::mesh::mark_3d_meshes_as_changed_if_their_assets_changed;
use bevy::pbr::wireframe::check_wireframe_entities_needing_specialization;
use bevy::prelude::*;

use crate::schedule::ThrongSystems;
use crate::*;

/// Animates every [`Character`]. Add it after `DefaultPlugins`.
///
/// A server needs only `MinimalPlugins` and `AssetPlugin`: playback, events, root motion and bone
/// queries then work, and nothing is drawn.
#[derive(Clone, Debug, Default)]
pub struct ThrongPlugin {
    backend: AnimationBackend,
}

impl ThrongPlugin {
    /// Sets the first value of [`DefaultBackend`], which is otherwise the GPU.
    #[must_use]
    pub fn with_backend(mut self, backend: AnimationBackend) -> Self {
        self.backend = backend;
        self
    }
}

impl Plugin for ThrongPlugin {
    fn build(&self, app: &mut App) {
        assert!(
            app.is_plugin_added::<AssetPlugin>(),
            "add ThrongPlugin after DefaultPlugins, or after MinimalPlugins and AssetPlugin"
        );
        app.insert_resource(DefaultBackend(self.backend))
            .init_resource::<error::Log>()
            .init_resource::<advance::Unsettled>()
            .init_resource::<touched::Touched>()
            .init_resource::<DetailSettings>()
            .init_resource::<detail::Pressure>()
            .init_resource::<frame::Shares>()
            .init_resource::<bevy::diagnostic::FrameCount>()
            .register_type::<(
                Character,
                Animator,
                AnimationBackend,
                DefaultBackend,
                CharacterMaterial,
                DetailSettings,
                FullDetail,
            )>()
            .add_observer(character::clean_up)
            .add_observer(character::disable)
            .add_observer(character::enable)
            .configure_sets(
                PreUpdate,
                ThrongSystems::Advance.after(AssetTrackingSystems),
            )
            .configure_sets(
                PostUpdate,
                (
                    (
                        ThrongSystems::Prepare,
                        ThrongSystems::Steer,
                        ThrongSystems::Attach,
                        ThrongSystems::Cull,
                        ThrongSystems::Evaluate,
                    )
                        .chain(),
                    // Meshes that are made here must reach the renderer in the same frame.
                    ThrongSystems::Prepare
                        .after(AnimationSystems)
                        .before(AssetEventSystems),
                    ThrongSystems::Attach.before(TransformSystems::Propagate),
                    // A change of mesh must come before Bevy looks for entities to specialise.
                    (ThrongSystems::Cull
                        .after(TransformSystems::Propagate)
                        .after(CameraUpdateSystems))
                    .before(VisibilitySystems::CalculateBounds)
                    .before(mark_3d_meshes_as_changed_if_their_assets_changed)
                    .before(check_wireframe_entities_needing_specialization),
                    ThrongSystems::Evaluate
                        .after(VisibilitySystems::MarkNewlyHiddenEntitiesInvisible),
                ),
            )
            .add_systems(PreUpdate, advance::advance.in_set(ThrongSystems::Advance))
            .add_systems(
                PostUpdate,
                (
                    (loading::load, advance::settle)
                        .chain()
                        .in_set(ThrongSystems::Prepare),
                    (detail::follow_budget, cull::cull)
                        .chain()
                        .in_set(ThrongSystems::Cull),
                    (
                        frame::extract,
                        frame::evaluate,
                        verify::probe,
                        frame::publish,
                    )
                        .chain()
                        .in_set(ThrongSystems::Evaluate),
                ),
            )
            .add_plugins((
                render::plugin,
                asset::plugin,
                parts::plugin,
                bones::plugin,
                profile::plugin,
                verify::plugin,
            ));
    }

    fn finish(&self, app: &mut App) {
        render::finish(app);
        #[cfg(feature = "animation_player")]
        player::finish(app);
    }
}
