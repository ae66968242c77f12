//! What the panel's buttons do.

use bevy::prelude::*;
use bevy_throng::Parameter;
use bevy_throng::prelude::*;

use crate::arguments::Guide;
use crate::choices::{Choices, Playing};
use crate::files::Files;

#[derive(Component)]
pub enum Action {
    Play(Playing),
    TogglePause,
    TogglePart(String),
    ToggleGuide(Guide),
    SetLevel(usize),
    SetCount(usize),
    ToggleBackend,
    AwaitClips,
    CloseClips,
    ToggleRetargeting,
    ToggleMirroring,
    ToggleBoneMap,
    SetParameter(String, Parameter),
}

pub fn pause_on_space(keys: Res<ButtonInput<KeyCode>>, mut choices: ResMut<Choices>) {
    if keys.just_pressed(KeyCode::Space) {
        choices.is_paused ^= true;
    }
}

pub fn do_pressed(
    buttons: Query<(&Interaction, &Action), Changed<Interaction>>,
    mut choices: ResMut<Choices>,
    mut files: ResMut<Files>,
    mut backend: ResMut<DefaultBackend>,
    mut animators: Query<&mut Animator>,
) {
    for (&interaction, action) in &buttons {
        if interaction != Interaction::Pressed {
            continue;
        }
        match action {
            Action::Play(playing) => choices.playing = playing.clone(),
            Action::TogglePause => choices.is_paused ^= true,
            Action::TogglePart(name) => choices.toggle_part(name),
            Action::ToggleGuide(guide) => choices.toggle_guide(*guide),
            Action::SetLevel(level) => choices.level = *level,
            Action::SetCount(count) => choices.count = *count,
            Action::ToggleBackend => backend.0 = backend.0.toggled(),
            Action::AwaitClips => choices.awaits_clips ^= true,
            Action::CloseClips => files.clips = None,
            Action::ToggleRetargeting => choices.borrowing.retargets ^= true,
            Action::ToggleMirroring => choices.borrowing.mirrors ^= true,
            Action::ToggleBoneMap => choices.shows_bone_map ^= true,
            Action::SetParameter(name, value) => {
                for mut animator in &mut animators {
                    animator.set_parameter(name, *value);
                }
                // The button then shows the new value.
                choices.set_changed();
            }
        }
    }
}
