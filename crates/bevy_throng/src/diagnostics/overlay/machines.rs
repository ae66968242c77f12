//! A panel of the states and parameters of chosen characters.

use bevy::prelude::*;
use throng_core::{MAX_LAYERS, Parameter};

use crate::character::Animator;

/// The panel lists no more characters than this.
const MAX_LISTED: usize = 8;

/// Has the [overlay](crate::ThrongOverlayPlugin) show this character's states and parameters.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Clone, Debug, Default)]
#[type_path = "bevy_throng"]
pub struct ShowState;

#[derive(Component)]
pub(super) struct StatePanel;

pub(super) fn spawn_state_panel(mut commands: Commands) {
    commands.spawn((
        StatePanel,
        Text::default(),
        TextFont::from_font_size(13.0),
        Node {
            position_type: PositionType::Absolute,
            top: px(8),
            right: px(8),
            padding: UiRect::all(px(8)),
            ..default()
        },
        BackgroundColor(Color::BLACK.with_alpha(0.75)),
        Visibility::Hidden,
    ));
}

pub(super) fn refresh_state_panel(
    characters: Query<(NameOrEntity, &Animator), With<ShowState>>,
    panel: Single<(&mut Text, &mut Visibility), With<StatePanel>>,
) {
    let mut lines = Vec::new();
    for (name, animator) in characters.iter().take(MAX_LISTED) {
        lines.push(name.to_string());
        describe(animator, &mut lines);
    }
    let (mut text, mut visibility) = panel.into_inner();
    visibility.set_if_neq(if lines.is_empty() {
        Visibility::Hidden
    } else {
        Visibility::Inherited
    });
    text.set_if_neq(Text(lines.join("\n")));
}

fn describe(animator: &Animator, lines: &mut Vec<String>) {
    for index in 0..MAX_LAYERS {
        if let (Some(state), Some(layer)) =
            (animator.state_of_layer(index), animator.layer_state(index))
        {
            let fading = if layer.is_fading() { ", fading" } else { "" };
            lines.push(format!(
                "  layer {index}: {} at {:.2}{fading}",
                state.escape_debug(),
                layer.phase()
            ));
        }
    }

    let mut listed = Vec::new();
    for (name, _) in animator
        .machines()
        .flat_map(|(_, machine)| machine.parameters())
    {
        // Several machines can have the same parameter.
        if listed.contains(&name) {
            continue;
        }
        let value = match animator.parameter(name) {
            Some(Parameter::Float(value)) => format!("{value:.2}"),
            Some(Parameter::Bool(value)) => value.to_string(),
            Some(Parameter::Trigger(true)) => "fired".into(),
            _ => "-".into(),
        };
        listed.push(name);
        lines.push(format!("  {} = {value}", name.escape_debug()));
    }
}
