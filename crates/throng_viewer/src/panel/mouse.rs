//! Gives the mouse to the panel while it is over that, and otherwise to the camera.

use bevy::input::mouse::{AccumulatedMouseScroll, MouseScrollUnit};
use bevy::prelude::*;
use bevy::ui::RelativeCursorPosition;

use super::widgets::Panel;
use crate::camera::Viewpoint;

const PIXELS_PER_LINE: f32 = 40.0;

pub fn scroll_or_move_camera(
    panel: Single<(&RelativeCursorPosition, &ComputedNode, &mut ScrollPosition), With<Panel>>,
    mut viewpoint: Single<&mut Viewpoint>,
    mut moves: MessageReader<CursorMoved>,
    buttons: Res<ButtonInput<MouseButton>>,
    wheel: Res<AccumulatedMouseScroll>,
    mut drag_began_in_panel: Local<bool>,
) {
    let (cursor, layout, mut scroll) = panel.into_inner();
    let mut lines = wheel.delta.y;
    if wheel.unit == MouseScrollUnit::Pixel {
        lines /= PIXELS_PER_LINE;
    }
    if cursor.cursor_over() {
        let hidden_height =
            (layout.content_size().y - layout.size().y) * layout.inverse_scale_factor();
        scroll.y = (scroll.y - lines * PIXELS_PER_LINE)
            .min(hidden_height)
            .max(0.0);
    } else {
        viewpoint.zoom(lines);
    }

    let moved: Vec2 = moves.read().filter_map(|moved| moved.delta).sum();
    if buttons.get_just_pressed().next().is_some() {
        *drag_began_in_panel = cursor.cursor_over();
        return;
    }
    if *drag_began_in_panel {
        return;
    }
    if buttons.pressed(MouseButton::Left) {
        viewpoint.turn(moved);
    } else if buttons.any_pressed([MouseButton::Right, MouseButton::Middle]) {
        viewpoint.slide(moved);
    }
}
