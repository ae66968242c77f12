//! The overlay's UI nodes.

use bevy::diagnostic::DiagnosticsStore;
use bevy::prelude::*;
use throng_gpu::Stage;

use super::ThrongOverlay;
use super::figures::{self, Figures, GRAPH_FRAMES, cell, millis};
use crate::{DefaultBackend, ThrongStats, Verify};

const CPU_COLOR: Color = Color::srgb(0.95, 0.62, 0.25);
const GPU_COLOR: Color = Color::srgb(0.35, 0.75, 0.95);

#[derive(Component, Clone, Copy)]
pub(super) enum Label {
    Stage(Stage),
    Frame,
    Counters,
    Passes,
    Comparison,
    Button,
}

#[derive(Component, Clone, Copy)]
pub(super) enum Shape {
    /// Hidden while the stage does not run.
    Row(Stage),
    CpuBar(Stage),
    GpuBar(Stage),
    Frame(usize),
}

#[derive(Component)]
pub(super) struct Switch;

fn text(words: impl Into<String>) -> impl Bundle {
    (Text::new(words), TextFont::from_font_size(12.0))
}

fn column(gap: f32) -> Node {
    Node {
        flex_direction: FlexDirection::Column,
        row_gap: px(gap),
        ..default()
    }
}

pub(super) fn spawn(mut commands: Commands) {
    let panel = Node {
        position_type: PositionType::Absolute,
        top: px(8),
        left: px(8),
        width: px(324),
        padding: UiRect::all(px(10)),
        ..column(8.0)
    };
    let bar = |color, shape| {
        (
            shape,
            Node {
                height: px(2),
                ..default()
            },
            BackgroundColor(color),
        )
    };
    commands
        .spawn((
            ThrongOverlay,
            panel,
            GlobalZIndex(1000),
            BackgroundColor(Color::srgba(0.04, 0.05, 0.08, 0.92)),
        ))
        .with_children(|panel| {
            panel.spawn(column(2.0)).with_children(|stages| {
                stages.spawn((
                    text(format!("{:<24}", "stage, ms")),
                    Children::spawn(SpawnIter(
                        [("CPU", CPU_COLOR), ("GPU", GPU_COLOR)].into_iter().map(
                            |(side, color)| {
                                (
                                    TextSpan::new(format!("{side:>9}")),
                                    TextFont::from_font_size(12.0),
                                    TextColor(color),
                                )
                            },
                        ),
                    )),
                ));
                for &stage in Stage::ALL {
                    stages.spawn((
                        Shape::Row(stage),
                        column(0.0),
                        children![
                            (Label::Stage(stage), text("")),
                            bar(CPU_COLOR, Shape::CpuBar(stage)),
                            bar(GPU_COLOR, Shape::GpuBar(stage))
                        ],
                    ));
                }
            });
            panel.spawn((Label::Frame, text("")));
            panel
                .spawn(Node {
                    height: px(36),
                    align_items: AlignItems::End,
                    ..default()
                })
                .with_children(|graph| {
                    for frame in 0..GRAPH_FRAMES {
                        graph.spawn((
                            Shape::Frame(frame),
                            Node {
                                flex_grow: 1.0,
                                ..default()
                            },
                            BackgroundColor(Color::srgb(0.5, 0.8, 0.5)),
                        ));
                    }
                });
            for label in [Label::Counters, Label::Passes, Label::Comparison] {
                panel.spawn((label, text("")));
            }
            let button = Node {
                padding: UiRect::all(px(6)),
                justify_content: JustifyContent::Center,
                ..default()
            };
            panel.spawn((
                Switch,
                Button,
                button,
                BackgroundColor(Color::srgb(0.16, 0.3, 0.45)),
                children![(Label::Button, text(""))],
            ));
        });
}

pub(super) fn refresh(
    mut labels: Query<(&Label, &mut Text)>,
    mut shapes: Query<(&Shape, &mut Node)>,
    (figures, stats, store, backend): (
        Res<Figures>,
        Res<ThrongStats>,
        Res<DiagnosticsStore>,
        Res<DefaultBackend>,
    ),
    (verify, time): (Option<Res<Verify>>, Res<Time<Real>>),
    mut due: Local<std::time::Duration>,
) {
    // Numbers that change on every frame cannot be read, and laying text out is not free.
    if time.elapsed() < *due {
        return;
    }
    *due = time.elapsed() + std::time::Duration::from_millis(200);
    let times = |stage| [stats.cpu_time(stage), stats.gpu_time(stage)].map(|time| time.map(millis));
    let dearest = Stage::ALL
        .iter()
        .flat_map(|&stage| times(stage))
        .flatten()
        .fold(1e-6, f32::max);
    let slowest = figures.frames.iter().copied().fold(1e-6, f32::max);
    for (label, mut text) in &mut labels {
        text.0 = match *label {
            Label::Stage(stage) => format!("{stage:<24}{}", times(stage).map(cell).concat()),
            Label::Frame => format!(
                "frame {:.1} ms, graph to {slowest:.1} ms",
                millis(time.delta())
            ),
            Label::Counters => figures::counters(&stats, verify.as_deref()),
            Label::Passes => figures::passes(&store),
            Label::Comparison => figures.comparison(),
            Label::Button => format!(
                "Switch to the {}",
                format!("{:?}", backend.0.toggled()).to_uppercase()
            ),
        };
    }
    let share = |time: Option<f32>, of: f32| percent(100.0 * time.unwrap_or(0.0) / of);
    for (shape, mut node) in &mut shapes {
        match *shape {
            Shape::Row(stage) => {
                node.display = if times(stage) == [None; 2] {
                    Display::None
                } else {
                    Display::Flex
                }
            }
            Shape::CpuBar(stage) => node.width = share(times(stage)[0], dearest),
            Shape::GpuBar(stage) => node.width = share(times(stage)[1], dearest),
            Shape::Frame(frame) => node.height = share(figures.frames.get(frame).copied(), slowest),
        }
    }
}

pub(super) fn toggle(
    buttons: Query<&Interaction, (With<Switch>, Changed<Interaction>)>,
    mut backend: ResMut<DefaultBackend>,
) {
    if buttons
        .iter()
        .any(|interaction| *interaction == Interaction::Pressed)
    {
        backend.0 = backend.0.toggled();
    }
}
