//! The way `crowd`: the same characters in the same places, as the members of one `Crowd`.

use bevy::diagnostic::FrameCount;
use bevy::prelude::*;
use bevy_throng::prelude::*;

use crate::crowd::{DueFade, FADE_SECONDS, Population};

/// Metres in a second. It is the mean speed at which the other ways move their characters.
const SPEED: f32 = 0.25;

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, fade_members);
}

pub(crate) fn spawn_members(
    world: &mut World,
    population: &Population,
    model: &Handle<CharacterAsset>,
) {
    let workload = &population.workload;
    let member = |index: usize| {
        let direction = if index.is_multiple_of(2) {
            Vec3::Z
        } else {
            Vec3::NEG_Z
        };
        Member::from(population.grid.place(index))
            .playing(workload.clip)
            .with_phase(workload.phase(index))
            .with_velocity(direction * SPEED)
    };
    let mut crowd = Crowd::new(model.clone());
    crowd.extend((0..population.count).map(member));
    if let Some(bone) = population.tracked_bone {
        crowd.track_bone(bone);
    }
    world.spawn(crowd);
}

fn fade_members(
    mut crowd: Single<&mut Crowd>,
    population: Res<Population>,
    frame: Res<FrameCount>,
) -> Result {
    for DueFade { position, offset } in population.due_fades(&frame) {
        if let Some(id) = crowd.id_at(position as u32) {
            let clip = population.workload.clip_after(offset);
            crowd.member(id)?.restart(clip).fade_in(FADE_SECONDS);
        }
    }
    Ok(())
}
