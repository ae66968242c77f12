//! An on-screen panel of what animation costs.

mod figures;
mod panel;

use bevy::prelude::*;
use bevy::render::diagnostic::RenderDiagnosticsPlugin;

/// Shows a bar for each stage, a graph of frame times, the counters, the cost of Bevy's own passes,
/// and the last figures of both back ends with a button to switch. Needs the `overlay` feature.
///
/// Add it after [`ThrongPlugin`](crate::ThrongPlugin). It adds Bevy's `RenderDiagnosticsPlugin`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ThrongOverlayPlugin {}

/// On the overlay's root node. Set that entity's `Visibility` to hide the overlay, or its `Node`
/// to move it.
#[derive(Component, Clone, Copy, Debug, Reflect)]
#[reflect(Component, Clone, Debug)]
#[non_exhaustive]
#[type_path = "bevy_throng"]
pub struct ThrongOverlay;

impl Plugin for ThrongOverlayPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<RenderDiagnosticsPlugin>() {
            app.add_plugins(RenderDiagnosticsPlugin);
        }
        app.init_resource::<figures::Figures>()
            .register_type::<ThrongOverlay>()
            .add_systems(Startup, panel::spawn)
            .add_systems(
                Update,
                (figures::sample, panel::refresh, panel::toggle).chain(),
            );
    }
}
