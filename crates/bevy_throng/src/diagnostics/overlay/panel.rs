//! Spawns the overlay's UI nodes, and handles its one button.
//!
//! The nodes start empty. Each that shows a figure has a [`PanelText`] or a [`PanelShape`], which
//! tells `refresh` what to put there.

use bevy::prelude::*;
use throng_gpu::Stage;

use super::history::GRAPH_FRAMES;
use super::tables::{NAME_WIDTH, TIME_WIDTH};
use crate::pose::DefaultBackend;

const PANEL_COLOR: Color = Color::srgba(0.04, 0.05, 0.08, 0.92);
const CPU_COLOR: Color = Color::srgb(0.95, 0.62, 0.25);
const GPU_COLOR: Color = Color::srgb(0.35, 0.75, 0.95);
const GRAPH_COLOR: Color = Color::srgb(0.5, 0.8, 0.5);
const BUTTON_COLOR: Color = Color::srgb(0.16, 0.3, 0.45);
const FONT_SIZE: f32 = 12.0;
/// High enough to put the panel in front of a game's own UI.
const PANEL_Z_INDEX: i32 = 1000;

/// On the overlay's root node. Set that entity's `Visibility` to hide the overlay, or its `Node`
/// to move it.
#[derive(Component, Clone, Copy, Debug, Reflect)]
#[reflect(Component, Clone, Debug)]
#[non_exhaustive]
#[type_path = "bevy_throng"]
pub struct ThrongOverlay;

/// What a text node says.
#[derive(Component, Clone, Copy)]
pub(super) enum PanelText {
    /// A stage's name and times.
    Stage(Stage),
    /// The caption of the graph.
    FrameTime,
    Counters,
    BevyPasses,
    BackendComparison,
    SwitchButton,
}

/// What decides a node's size, or whether it is shown.
#[derive(Component, Clone, Copy)]
pub(super) enum PanelShape {
    /// A stage's text and its two bars. It is hidden while the stage does not run.
    StageRow(Stage),
    CpuBar(Stage),
    GpuBar(Stage),
    /// One frame in the graph. Index zero is the oldest.
    GraphColumn(usize),
}

/// On the button that switches the default back end.
#[derive(Component)]
pub(super) struct SwitchButton;

pub(super) fn spawn_panel(mut commands: Commands) {
    let node = Node {
        position_type: PositionType::Absolute,
        top: px(8),
        left: px(8),
        width: px(324),
        padding: UiRect::all(px(10)),
        ..column_with_gap(px(8))
    };
    commands.spawn((
        ThrongOverlay,
        node,
        GlobalZIndex(PANEL_Z_INDEX),
        BackgroundColor(PANEL_COLOR),
        children![
            stage_table(),
            empty_text(PanelText::FrameTime),
            frame_graph(),
            empty_text(PanelText::Counters),
            empty_text(PanelText::BevyPasses),
            empty_text(PanelText::BackendComparison),
            switch_button(),
        ],
    ));
}

pub(super) fn switch_backend_when_pressed(
    buttons: Query<&Interaction, (With<SwitchButton>, Changed<Interaction>)>,
    mut backend: ResMut<DefaultBackend>,
) {
    let is_pressed = buttons
        .iter()
        .any(|&interaction| interaction == Interaction::Pressed);
    if is_pressed {
        backend.0 = backend.0.toggled();
    }
}

fn stage_table() -> impl Bundle {
    let rows = Stage::ALL.iter().copied().map(stage_row);
    (
        column_with_gap(px(2)),
        Children::spawn((Spawn(stage_header()), SpawnIter(rows))),
    )
}

/// The headings of the two columns have the colours of their bars.
fn stage_header() -> impl Bundle {
    let heading = |name: &str, color| {
        let span = TextSpan::new(format!("{name:>TIME_WIDTH$}"));
        (span, font(), TextColor(color))
    };
    (
        Text::new(format!("{:<NAME_WIDTH$}", "stage, ms")),
        font(),
        children![heading("CPU", CPU_COLOR), heading("GPU", GPU_COLOR)],
    )
}

fn stage_row(stage: Stage) -> impl Bundle {
    (
        PanelShape::StageRow(stage),
        column_with_gap(px(0)),
        children![
            empty_text(PanelText::Stage(stage)),
            bar(PanelShape::CpuBar(stage), CPU_COLOR),
            bar(PanelShape::GpuBar(stage), GPU_COLOR),
        ],
    )
}

fn bar(shape: PanelShape, color: Color) -> impl Bundle {
    let node = Node {
        height: px(2),
        ..default()
    };
    (shape, node, BackgroundColor(color))
}

fn frame_graph() -> impl Bundle {
    let node = Node {
        height: px(36),
        align_items: AlignItems::End,
        ..default()
    };
    let columns = (0..GRAPH_FRAMES).map(graph_column);
    (node, Children::spawn(SpawnIter(columns)))
}

fn graph_column(index: usize) -> impl Bundle {
    let node = Node {
        flex_grow: 1.0,
        ..default()
    };
    (
        PanelShape::GraphColumn(index),
        node,
        BackgroundColor(GRAPH_COLOR),
    )
}

fn switch_button() -> impl Bundle {
    let node = Node {
        padding: UiRect::all(px(6)),
        justify_content: JustifyContent::Center,
        ..default()
    };
    (
        SwitchButton,
        Button,
        node,
        BackgroundColor(BUTTON_COLOR),
        children![empty_text(PanelText::SwitchButton)],
    )
}

fn empty_text(content: PanelText) -> impl Bundle {
    (content, Text::default(), font())
}

fn font() -> TextFont {
    TextFont::from_font_size(FONT_SIZE)
}

fn column_with_gap(row_gap: Val) -> Node {
    Node {
        flex_direction: FlexDirection::Column,
        row_gap,
        ..default()
    }
}
