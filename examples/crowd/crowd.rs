//! Spawns the characters, and again whenever their number changes.

use bevy::asset::LoadState;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_stage::{Caption, Grid, Orbit};

use crate::{Arguments, HELP};

#[derive(Resource)]
pub struct Crowd {
    model: Handle<CharacterAsset>,
    pub count: usize,
    spawned: Option<usize>,
}

impl Crowd {
    pub fn new(model: Handle<CharacterAsset>, count: usize) -> Self {
        Self {
            model,
            count,
            spawned: None,
        }
    }

    pub fn is_shown(&self, server: &AssetServer) -> bool {
        self.spawned.is_some()
            && !server
                .recursive_dependency_load_state(&self.model)
                .is_loading()
    }
}

pub fn plugin(app: &mut App) {
    app.add_systems(Update, (spawn.pipe(quit_on_error), describe));
}

fn spawn(
    mut commands: Commands,
    mut crowd: ResMut<Crowd>,
    (arguments, assets, server): (
        Res<Arguments>,
        Res<Assets<CharacterAsset>>,
        Res<AssetServer>,
    ),
    characters: Query<Entity, With<Character>>,
    mut orbits: Query<&mut Orbit>,
) -> Result<(), String> {
    if let LoadState::Failed(error) = server.load_state(&crowd.model) {
        return Err(error.to_string());
    }
    let Some(asset) = assets
        .get(&crowd.model)
        .filter(|_| crowd.spawned != Some(crowd.count))
    else {
        return Ok(());
    };
    let clips: Vec<usize> = match &arguments.clip {
        Some(name) => vec![
            asset
                .model()
                .clip_id(name)
                .map_err(|error| error.to_string())?
                .index(),
        ],
        // The project's character has its five main clips first.
        None => (0..asset.model().clips().len())
            .take(if arguments.model.is_some() {
                usize::MAX
            } else {
                5
            })
            .collect(),
    };
    let bounds = asset.model().rig().rest_bounds();
    let (grid, mut random) = (
        Grid::new(crowd.count, bounds.min, bounds.max),
        fastrand::Rng::with_seed(1),
    );
    characters
        .iter()
        .for_each(|character| commands.entity(character).despawn());
    for index in 0..crowd.count {
        let animator = random
            .choice(&clips)
            .map_or_else(Animator::default, |&clip| {
                Animator::playing(clip)
                    .with_phase(random.f32())
                    .with_speed(0.85 + 0.3 * random.f32())
            });
        let mut place = grid.place(index);
        if crowd.count > 9 {
            place.translation += Vec3::new(random.f32() - 0.5, 0.0, random.f32() - 0.5) * 0.5;
            place.rotate_y(random.f32() - 0.5);
        }
        commands.spawn((Character(crowd.model.clone()), animator, place));
    }
    for mut orbit in &mut orbits {
        orbit.distance = 3.0 + grid.width() * 0.66;
        orbit.focus = Vec3::new(0.0, 0.9 - grid.width() * 0.045, 0.0);
    }
    crowd.spawned = Some(crowd.count);
    Ok(())
}

fn quit_on_error(In(result): In<Result<(), String>>, mut exit: MessageWriter<AppExit>) {
    if let Err(error) = result {
        error!("{error}");
        exit.write(AppExit::from_code(2));
    }
}

fn describe(
    crowd: Res<Crowd>,
    backend: Res<DefaultBackend>,
    mut caption: Single<&mut Text, With<Caption>>,
) {
    if crowd.is_changed() || backend.is_changed() {
        caption.0 = format!(
            "{} characters on the {}\n{HELP}",
            crowd.count,
            format!("{:?}", backend.0).to_uppercase()
        );
    }
}
