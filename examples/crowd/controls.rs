//! The keys, and the caption that lists them. T and C are read by `ThrongPlugin`, not here.

use bevy::prelude::*;
use bevy_throng::ProfileSettings;
use bevy_throng::prelude::*;
use throng_stage::Caption;

use crate::crowd::Crowd;

pub const HELP: &str = "Space: CPU or GPU   Up, Down: count   B: breakdown   L: detail levels   \
                        T: trace   C: capture   Drag, wheel: camera";

/// The largest crowd that the Up key makes.
const MAX_COUNT: usize = 256_000;

pub fn plugin(app: &mut App) {
    app.add_systems(Update, (read_keys, update_caption));
}

fn read_keys(
    keys: Res<ButtonInput<KeyCode>>,
    mut crowd: ResMut<Crowd>,
    mut backend: ResMut<DefaultBackend>,
    mut profile: ResMut<ProfileSettings>,
    mut detail: ResMut<DetailSettings>,
) {
    for key in keys.get_just_pressed() {
        match key {
            KeyCode::Space => backend.0 = backend.0.toggled(),
            KeyCode::ArrowUp => crowd.count = (crowd.count * 2).clamp(1, MAX_COUNT),
            KeyCode::ArrowDown => crowd.count = (crowd.count / 2).max(1),
            KeyCode::KeyB => profile.breakdown = !profile.breakdown,
            KeyCode::KeyL => toggle_detail_levels(&mut detail),
            _ => {}
        }
    }
}

fn toggle_detail_levels(detail: &mut DetailSettings) {
    if *detail == DetailSettings::OFF {
        *detail = DetailSettings::default();
    } else {
        *detail = DetailSettings::OFF;
    }
}

fn update_caption(
    crowd: Res<Crowd>,
    backend: Res<DefaultBackend>,
    mut caption: Single<&mut Text, With<Caption>>,
) {
    if crowd.is_changed() || backend.is_changed() {
        let backend_name = format!("{:?}", backend.0).to_uppercase();
        caption.0 = format!("{} characters on the {backend_name}\n{HELP}", crowd.count);
    }
}
