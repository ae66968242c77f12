//! An on-screen panel of what animation costs.
//!
//! `panel` spawns the UI nodes once, and `refresh` fills them in, with the text that `tables`
//! makes. Most figures are the latest [`ThrongStats`](crate::ThrongStats). `history` keeps those
//! that span several frames. `machines` is a second panel, of chosen characters' states.

mod history;
mod machines;
mod panel;
mod refresh;
mod tables;

use bevy::prelude::*;
use bevy::render::diagnostic::RenderDiagnosticsPlugin;

pub use machines::ShowState;
pub use panel::ThrongOverlay;

/// Shows a bar for each stage, a graph of frame times, the counters, the cost of Bevy's own passes,
/// and the last figures of both back ends with a button to switch. Needs the `overlay` feature.
///
/// Add it after [`ThrongPlugin`](crate::ThrongPlugin). It adds Bevy's `RenderDiagnosticsPlugin`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ThrongOverlayPlugin {}

impl Plugin for ThrongOverlayPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<RenderDiagnosticsPlugin>() {
            app.add_plugins(RenderDiagnosticsPlugin);
        }
        app.register_type::<(ThrongOverlay, ShowState)>()
            .init_resource::<history::FrameTimes>()
            .init_resource::<history::BackendCosts>()
            .add_systems(Startup, (panel::spawn_panel, machines::spawn_state_panel))
            .add_systems(
                Update,
                (
                    history::record_frame_time,
                    history::record_backend_cost,
                    refresh::refresh_panel,
                    machines::refresh_state_panel,
                    panel::switch_backend_when_pressed,
                )
                    .chain(),
            );
    }
}
