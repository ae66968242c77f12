//! The keys, and the caption that lists them. T and C are read by `ThrongPlugin`, not here.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{GpuStatus, InstancedProxy, ProfileSettings};
use throng_stage::Caption;

use crate::crowd::Population;

pub const HELP: &str = "Space: CPU or GPU   I: instanced   Up, Down: count   B: breakdown   \
                        L: detail levels   T: trace   C: capture   Drag, wheel: camera";

/// The sizes of crowd that the Up and Down keys step through.
const COUNTS: [usize; 14] = [
    1, 4, 16, 50, 125, 250, 500, 1_000, 2_500, 5_000, 10_000, 25_000, 50_000, 100_000,
];

pub fn plugin(app: &mut App) {
    app.add_systems(Update, (read_keys, update_caption));
}

fn read_keys(
    keys: Res<ButtonInput<KeyCode>>,
    mut population: ResMut<Population>,
    mut backend: ResMut<DefaultBackend>,
    mut profile: ResMut<ProfileSettings>,
    mut detail: ResMut<DetailSettings>,
) {
    for key in keys.get_just_pressed() {
        match key {
            KeyCode::Space => backend.0 = backend.0.toggled(),
            KeyCode::ArrowUp => population.count = larger_count(population.count),
            KeyCode::ArrowDown => population.count = smaller_count(population.count),
            KeyCode::KeyI => population.is_instanced = !population.is_instanced,
            KeyCode::KeyB => profile.breakdown = !profile.breakdown,
            KeyCode::KeyL => toggle_detail_levels(&mut detail),
            _ => {}
        }
    }
}

fn larger_count(count: usize) -> usize {
    COUNTS
        .into_iter()
        .find(|&larger| larger > count)
        .unwrap_or(count)
}

fn smaller_count(count: usize) -> usize {
    COUNTS
        .into_iter()
        .rfind(|&smaller| smaller < count)
        .unwrap_or(count)
}

fn toggle_detail_levels(detail: &mut DetailSettings) {
    if *detail == DetailSettings::OFF {
        *detail = DetailSettings::default();
    } else {
        *detail = DetailSettings::OFF;
    }
}

/// It says what really happens, which on WebGL2 is not what the keys have asked for.
fn update_caption(
    population: Res<Population>,
    backend: Res<DefaultBackend>,
    gpu: Res<GpuStatus>,
    proxies: Query<(), With<InstancedProxy>>,
    mut caption: Single<&mut Text, With<Caption>>,
) {
    let processor = match backend.0 {
        AnimationBackend::Gpu if gpu.can_pose() => "GPU",
        _ => "CPU",
    };
    let way = if population.is_instanced && !proxies.is_empty() {
        "instanced"
    } else {
        "with mesh entities"
    };
    let count = population.count;
    let text = format!("{count} characters on the {processor}, {way}\n{HELP}");
    caption.set_if_neq(Text(text));
}
