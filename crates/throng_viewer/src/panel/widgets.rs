//! What the panel's pieces look like.

use bevy::prelude::*;
use bevy::ui::RelativeCursorPosition;

pub const PANEL_WIDTH: f32 = 330.0;
const FONT_SIZE: f32 = 13.0;
const PANEL_COLOR: Color = Color::srgb(0.11, 0.12, 0.14);
const OFF_COLOR: Color = Color::srgb(0.23, 0.25, 0.29);
const ON_COLOR: Color = Color::srgb(0.16, 0.42, 0.74);
const HEADING_COLOR: Color = Color::srgb(0.6, 0.75, 0.95);
const WARNING_COLOR: Color = Color::srgb(1.0, 0.75, 0.3);

/// On the node that holds all others.
#[derive(Component)]
#[require(RelativeCursorPosition)]
pub struct Panel;

/// The part of a slider that shows its value. It is the slider's first child, and its text the second.
#[derive(Component)]
pub struct SliderFill;

pub fn spawn_panel(mut commands: Commands) {
    let node = Node {
        position_type: PositionType::Absolute,
        right: px(0),
        width: px(PANEL_WIDTH),
        height: percent(100),
        padding: UiRect::all(px(10)),
        flex_wrap: FlexWrap::Wrap,
        align_content: AlignContent::Start,
        column_gap: px(4),
        row_gap: px(4),
        overflow: Overflow::scroll_y(),
        ..default()
    };
    commands.spawn((Panel, node, BackgroundColor(PANEL_COLOR)));
}

fn text(words: impl Into<String>) -> impl Bundle {
    (
        Text::new(words),
        TextFont::from_font_size(FONT_SIZE),
        TextLayout::linebreak(LineBreak::WordOrCharacter),
    )
}

/// A node that takes a whole row. Buttons flow from left to right between such rows.
fn row() -> Node {
    Node {
        width: percent(100),
        ..default()
    }
}

pub fn line(words: impl Into<String>) -> impl Bundle {
    (row(), text(words))
}

pub fn warning(words: impl Into<String>) -> impl Bundle {
    (line(words), TextColor(WARNING_COLOR))
}

pub fn heading(words: impl Into<String>) -> impl Bundle {
    let node = Node {
        margin: UiRect::top(px(10)),
        ..row()
    };
    (node, text(words), TextColor(HEADING_COLOR))
}

pub fn button(label: impl Into<String>, is_on: bool, action: impl Component) -> impl Bundle {
    let node = Node {
        padding: UiRect::axes(px(7), px(3)),
        max_width: percent(100),
        ..default()
    };
    let color = if is_on { ON_COLOR } else { OFF_COLOR };
    (
        Button,
        action,
        node,
        BackgroundColor(color),
        children![text(label)],
    )
}

pub fn slider(kind: impl Component) -> impl Bundle {
    let track = Node {
        padding: UiRect::all(px(3)),
        min_height: px(22),
        ..row()
    };
    let fill = Node {
        position_type: PositionType::Absolute,
        left: px(0),
        top: px(0),
        height: percent(100),
        ..default()
    };
    (
        Button,
        kind,
        track,
        RelativeCursorPosition::default(),
        BackgroundColor(OFF_COLOR),
        children![(SliderFill, fill, BackgroundColor(ON_COLOR)), text("")],
    )
}
