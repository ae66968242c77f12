//! Spawns the characters once the model has loaded, and again whenever their number changes.

use bevy::asset::LoadState;
use bevy::prelude::*;
use bevy_throng::Model;
use bevy_throng::prelude::*;
use fastrand::Rng;
use throng_stage::{Grid, Orbit};

use crate::arguments::Arguments;

/// The squire's first clips, Idle, Walk, Run, Wave and Attack, are those that suit a crowd.
const SQUIRE_CROWD_CLIPS: usize = 5;

/// A crowd of up to this many stands in neat rows, which is better for looking at a model.
const MAX_NEAT_COUNT: usize = 9;

#[derive(Resource)]
pub struct Population {
    model: Handle<CharacterAsset>,
    /// How many characters are wanted.
    pub count: usize,
    /// Whether they are to be `Instanced`.
    pub is_instanced: bool,
    /// How many there are. `None` until the model has loaded.
    spawned_count: Option<usize>,
}

impl Population {
    pub fn new(model: Handle<CharacterAsset>, count: usize, is_instanced: bool) -> Self {
        Self {
            model,
            count,
            is_instanced,
            spawned_count: None,
        }
    }

    /// Whether the characters have been spawned, and their textures are no longer loading.
    pub fn is_shown(&self, server: &AssetServer) -> bool {
        let load_state = server.recursive_dependency_load_state(&self.model);
        self.spawned_count.is_some() && !load_state.is_loading()
    }
}

pub fn plugin(app: &mut App) {
    app.add_systems(
        Update,
        (respawn.pipe(quit_on_error), switch_instancing).chain(),
    );
}

/// Adds or removes `Instanced`, which is all that it takes to change how a character is drawn.
fn switch_instancing(
    mut commands: Commands,
    population: Res<Population>,
    characters: Query<(Entity, Has<Instanced>), With<Character>>,
) {
    if !population.is_changed() {
        return;
    }
    for (character, is_instanced) in &characters {
        match (is_instanced, population.is_instanced) {
            (false, true) => commands.entity(character).insert(Instanced),
            (true, false) => commands.entity(character).remove::<Instanced>(),
            _ => continue,
        };
    }
}

/// Replaces all of the characters if there are not as many as are wanted.
fn respawn(
    mut commands: Commands,
    mut population: ResMut<Population>,
    arguments: Res<Arguments>,
    assets: Res<Assets<CharacterAsset>>,
    server: Res<AssetServer>,
    characters: Query<Entity, With<Character>>,
    mut cameras: Query<&mut Orbit>,
) -> Result<(), String> {
    if let LoadState::Failed(error) = server.load_state(&population.model) {
        return Err(error.to_string());
    }
    if population.spawned_count == Some(population.count) {
        return Ok(());
    }
    let Some(asset) = assets.get(&population.model) else {
        return Ok(());
    };
    let clips = clips_to_play(asset.model(), &arguments)?;
    let bounds = asset.model().rig().rest_bounds();
    let grid = Grid::new(population.count, bounds.min, bounds.max);

    for character in &characters {
        commands.entity(character).despawn();
    }
    // The seed is fixed, so that every run draws the same picture.
    let mut random = Rng::with_seed(1);
    for index in 0..population.count {
        let animator = random_animator(&clips, &mut random);
        let mut transform = grid.place(index);
        if population.count > MAX_NEAT_COUNT {
            jitter(&mut transform, &mut random);
        }
        commands.spawn((Character(population.model.clone()), animator, transform));
    }
    population.spawned_count = Some(population.count);

    // The camera moves back until most of the crowd is in the picture.
    for mut camera in &mut cameras {
        camera.distance = 3.0 + grid.width() * 0.66;
        camera.focus = Vec3::new(0.0, 0.9 - grid.width() * 0.045, 0.0);
    }
    Ok(())
}

/// The indices of the clips that the crowd chooses among. It is empty if the model has none.
fn clips_to_play(model: &Model, arguments: &Arguments) -> Result<Vec<usize>, String> {
    if let Some(name) = &arguments.clip {
        let clip = model.clip_id(name).map_err(|error| error.to_string())?;
        return Ok(vec![clip.index()]);
    }
    let mut count = model.clips().len();
    if arguments.model.is_none() {
        count = count.min(SQUIRE_CROWD_CLIPS);
    }
    Ok((0..count).collect())
}

/// Plays one of `clips` from a random point, at up to 15% off its own speed.
fn random_animator(clips: &[usize], random: &mut Rng) -> Animator {
    let Some(&clip) = random.choice(clips) else {
        return Animator::default();
    };
    let phase = random.f32();
    let speed = 0.85 + 0.3 * random.f32();
    Animator::playing(clip).with_phase(phase).with_speed(speed)
}

/// Moves a character by up to a quarter of a metre each way, and turns it by up to half a radian.
fn jitter(transform: &mut Transform, random: &mut Rng) {
    let x = random.f32() - 0.5;
    let z = random.f32() - 0.5;
    let turn = random.f32() - 0.5;
    transform.translation += Vec3::new(x, 0.0, z) * 0.5;
    transform.rotate_y(turn);
}

fn quit_on_error(In(result): In<Result<(), String>>, mut exit: MessageWriter<AppExit>) {
    if let Err(error) = result {
        error!("{error}");
        exit.write(AppExit::from_code(2));
    }
}
