//! The panel at the right of the window, made of Bevy's UI nodes and buttons.
//!
//! `contents` spawns it afresh whenever what it lists has changed, from `widgets`. Each button has one
//! of the `actions`. `sliders` follow the characters on every frame, and `mouse` scrolls the panel or
//! moves the camera.

mod actions;
mod contents;
mod mouse;
mod sliders;
mod widgets;

use bevy::camera::SubCameraView;
use bevy::prelude::*;
use bevy_throng::ThrongOverlay;

use crate::choices::Choices;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, widgets::spawn_panel);
    app.add_systems(
        Update,
        (
            mouse::scroll_or_move_camera,
            actions::pause_on_space,
            actions::do_pressed,
            sliders::drag,
            contents::rebuild.run_if(contents::is_outdated),
            sliders::show_values,
            contents::show_status,
            show_overlay_for_crowds,
            centre_scene_beside_panel,
        )
            .chain(),
    );
}

fn show_overlay_for_crowds(
    choices: Res<Choices>,
    mut overlay: Single<&mut Visibility, With<ThrongOverlay>>,
) {
    let visibility = match choices.count {
        1 => Visibility::Hidden,
        _ => Visibility::Inherited,
    };
    overlay.set_if_neq(visibility);
}

/// The window shows the right-hand part of a view that is wider by the panel's width.
fn centre_scene_beside_panel(window: Single<&Window>, mut camera: Single<&mut Camera>) {
    let size = window.physical_size().max(UVec2::ONE);
    let panel_width = widgets::PANEL_WIDTH * window.scale_factor();
    camera.sub_camera_view = Some(SubCameraView {
        full_size: size + UVec2::X * panel_width as u32,
        offset: Vec2::X * panel_width,
        size,
    });
}
