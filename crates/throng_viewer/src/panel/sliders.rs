//! The sliders for the clip's time and for a state machine's numbers.

use std::ops::Range;

use bevy::prelude::*;
use bevy::ui::RelativeCursorPosition;
use bevy_throng::prelude::*;
use bevy_throng::{Parameter, StateMachine};
use throng_core::backend;

use super::widgets::SliderFill;
use crate::characters::{MainCharacter, StartPhase};
use crate::choices::Choices;

/// A looping clip is back at its start at a phase of 1.
const LAST_PHASE: f32 = 0.9999;

#[derive(Component)]
pub enum Slider {
    Time,
    Float { name: String, range: Range<f32> },
}

impl Slider {
    /// Its range takes in zero and every number that the machine compares the parameter with.
    pub fn for_parameter(machine: &StateMachine, name: &str) -> Self {
        let landmarks = backend::machine_table(machine).landmarks_of(name);
        let least = landmarks.iter().copied().fold(0.0, f32::min);
        let most = landmarks.iter().copied().fold(1.0, f32::max);
        Self::Float {
            name: name.into(),
            range: 1.25 * least..1.25 * most,
        }
    }

    /// Its text, and how full it is, from 0 to 1.
    fn reading(&self, animator: &Animator) -> Option<(String, f32)> {
        match self {
            Self::Time => {
                let (time, duration) = (animator.time(), animator.duration()?);
                Some((
                    format!("{time:.2} of {duration:.2} s"),
                    time / duration.max(f32::EPSILON),
                ))
            }
            Self::Float { name, range } => {
                let Parameter::Float(value) = animator.parameter(name)? else {
                    return None;
                };
                Some((
                    format!("{name}: {value:.2}"),
                    f32::inverse_lerp(range.start, range.end, value),
                ))
            }
        }
    }
}

pub fn drag(
    sliders: Query<(&Slider, &Interaction, &RelativeCursorPosition)>,
    mut animators: Query<(&mut Animator, &StartPhase)>,
    mut choices: ResMut<Choices>,
) {
    for (slider, &interaction, cursor) in &sliders {
        let (Interaction::Pressed, Some(from_middle)) = (interaction, cursor.normalized) else {
            continue;
        };
        let share = (from_middle.x + 0.5).clamp(0.0, 1.0);
        for (mut animator, start) in &mut animators {
            let phase = (start.0 + share.min(LAST_PHASE)).fract();
            match slider {
                Slider::Time => animator.pause().seek_phase(phase),
                Slider::Float { name, range } => {
                    animator.set_float(name, range.start.lerp(range.end, share))
                }
            };
        }
        if matches!(slider, Slider::Time) && !choices.is_paused {
            choices.is_paused = true;
        }
    }
}

pub fn show_values(
    main: Single<&Animator, With<MainCharacter>>,
    sliders: Query<(&Slider, &Children)>,
    mut fills: Query<&mut Node, With<SliderFill>>,
    mut texts: Query<&mut Text>,
) -> Result {
    for (slider, children) in &sliders {
        let (words, share) = slider.reading(&main).unwrap_or_default();
        fills.get_mut(children[0])?.width = percent(100.0 * share.clamp(0.0, 1.0));
        texts.get_mut(children[1])?.set_if_neq(Text(words));
    }
    Ok(())
}
