//! Makes the characters match the open files and the choices.
//!
//! Most choices are passed on to them as they are. Those in a [`SpawnPlan`] spawn everyone afresh.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{FixedLevel, FullDetail, MachineAsset, Model, ShowSkeleton, ThrongGizmos};

use crate::arguments::Guide;
use crate::camera::Viewpoint;
use crate::choices::{Choices, Playing};
use crate::files::Files;

/// Every model is scaled so that its longest side is this long, whatever its units.
pub const SHOWN_SIZE: f32 = 2.0;
/// The camera looks at a person's waist.
const FOCUS_HEIGHT: f32 = 0.45 * SHOWN_SIZE;
/// A larger crowd runs out of the picture, so that its nearest members can still be made out.
const MAX_FRAMED_ROWS: f32 = 20.0;
const HIT_SHAPE_COLOR: Color = Color::srgb(0.3, 0.9, 1.0);

/// On the character in the middle, whom the panel describes.
#[derive(Component)]
pub struct MainCharacter;

/// On the main character, once all of its files have loaded.
#[derive(Component)]
pub struct Ready;

/// All that the characters are spawned from.
#[derive(Clone, PartialEq)]
struct SpawnPlan {
    file: Handle<CharacterAsset>,
    library: Option<(Handle<CharacterAsset>, ClipOptions)>,
    machine: Option<Handle<MachineAsset>>,
    count: usize,
    /// Scales the model, and stands it on the ground.
    fit: Transform,
}

/// The models of the open files. Each is `None` until it has loaded.
#[derive(SystemParam)]
pub struct Loaded<'w> {
    pub files: Res<'w, Files>,
    assets: Res<'w, Assets<CharacterAsset>>,
    server: Res<'w, AssetServer>,
}

impl Loaded<'_> {
    pub fn character(&self) -> Option<&CharacterAsset> {
        self.assets.get(&self.files.character.as_ref()?.handle)
    }

    pub fn library(&self) -> Option<&CharacterAsset> {
        self.assets.get(&self.files.clips.as_ref()?.handle)
    }

    /// `None` until there is a character to show, with any clips that it is to borrow.
    fn plan(&self, choices: &Choices) -> Option<SpawnPlan> {
        if let Some(file) = &self.files.clips
            && self.library().is_none()
            && !self.server.load_state(&file.handle).is_failed()
        {
            return None;
        }
        let options = self
            .library()
            .map(|library| choices.borrowing.options_for(library.model()));
        let machine = self
            .files
            .machine
            .as_ref()
            .filter(|_| choices.playing == Playing::Machine);
        Some(SpawnPlan {
            file: self.files.character.as_ref()?.handle.clone(),
            library: self
                .files
                .clips
                .as_ref()
                .map(|file| file.handle.clone())
                .zip(options),
            machine: machine.map(|file| file.handle.clone()),
            count: choices.count,
            fit: fit_to_ground(self.character()?.model()),
        })
    }
}

pub fn plugin(app: &mut App) {
    app.add_systems(
        Update,
        (
            respawn,
            check_choices,
            play_clip,
            show_parts_and_level,
            show_guides,
        )
            .chain(),
    );
    app.add_observer(mark_ready);
}

fn fit_to_ground(model: &Model) -> Transform {
    let bounds = model.rig().rest_bounds();
    let scale = SHOWN_SIZE / bounds.size().max_element();
    if !scale.is_normal() {
        return Transform::IDENTITY;
    }
    let underfoot = bounds.centre().with_y(bounds.min.y);
    Transform::from_translation(-underfoot * scale).with_scale(Vec3::splat(scale))
}

fn respawn(
    loaded: Loaded,
    choices: Res<Choices>,
    characters: Query<Entity, With<Character>>,
    mut viewpoint: Single<&mut Viewpoint>,
    mut spawned: Local<Option<SpawnPlan>>,
    mut commands: Commands,
) {
    let wanted = loaded.plan(&choices);
    if wanted == *spawned {
        return;
    }
    for character in &characters {
        commands.entity(character).despawn();
    }

    if let Some(plan) = &wanted {
        for index in 0..plan.count {
            plan.spawn_member(index, &mut commands);
        }
        let has_same_framing = |old: &SpawnPlan| old.file == plan.file && old.count == plan.count;
        if !spawned.as_ref().is_some_and(has_same_framing) {
            let width = SHOWN_SIZE * (plan.count as f32).sqrt().min(MAX_FRAMED_ROWS);
            viewpoint.frame(Vec3::Y * FOCUS_HEIGHT, width);
        }
    }
    *spawned = wanted;
}

impl SpawnPlan {
    fn spawn_member(&self, index: usize, commands: &mut Commands) {
        let mut animator = Animator::default().with_phase(phase_of(index));
        if let Some((file, options)) = &self.library {
            animator.add_library(file.clone(), options.clone());
        }
        let transform = Transform::from_translation(place_of(index)) * self.fit;
        let mut member = commands.spawn((
            Character(self.file.clone()),
            animator,
            transform,
            StartPhase(phase_of(index)),
        ));
        if let Some(machine) = &self.machine {
            member.insert(StateMachines::new(machine.clone()));
        }
        if index == 0 {
            member.insert((MainCharacter, ShowSkeleton));
        } else {
            member.insert(Instanced);
        }
    }
}

/// Where in each clip a character starts, which keeps a crowd out of step.
#[derive(Component)]
pub struct StartPhase(pub f32);

fn phase_of(index: usize) -> f32 {
    (index as f32 * 0.618).fract()
}

/// Places on a spiral like a sunflower's, which fills a disc evenly from its middle.
fn place_of(index: usize) -> Vec3 {
    const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;
    let angle = (index as f64 * GOLDEN_ANGLE) % std::f64::consts::TAU;
    let radius = 0.6 * SHOWN_SIZE * (index as f32).sqrt();
    Quat::from_rotation_y(angle as f32) * Vec3::X * radius
}

fn mark_ready(
    ready: On<CharacterReady>,
    main: Query<(), With<MainCharacter>>,
    mut commands: Commands,
) {
    if main.contains(ready.entity) {
        commands.entity(ready.entity).try_insert(Ready);
    }
}

/// Fits the choices to the open files, which may lack the clip or the level.
fn check_choices(
    main: Single<&Animator, With<Ready>>,
    loaded: Loaded,
    mut choices: ResMut<Choices>,
) {
    let (Some(model), Some(asset)) = (main.model(), loaded.character()) else {
        return;
    };
    let playing = choices.playing.looked_up_in(model);
    if playing != choices.playing {
        choices.playing = playing;
    }

    let coarsest = asset.triangles().count().saturating_sub(1);
    if choices.level > coarsest {
        warn!(
            "{} has no level {}, so level {coarsest} is shown.",
            model.name(),
            choices.level
        );
        choices.level = coarsest;
    }
}

fn play_clip(
    main: Single<Ref<Ready>>,
    mut characters: Query<(&mut Animator, &StartPhase, Has<MainCharacter>)>,
    mut choices: ResMut<Choices>,
) {
    if !choices.is_changed() && !main.is_changed() {
        return;
    }
    let start_time = choices.bypass_change_detection().start_time.take();
    for (mut animator, start, is_main) in &mut characters {
        match &choices.playing {
            Playing::Clip(clip) => {
                let play = animator.play(clip.index);
                match start_time.filter(|_| is_main) {
                    Some(seconds) => play.start_at(seconds),
                    None => play.start_phase(start.0),
                };
            }
            Playing::Machine => {}
            _ => {
                animator.stop();
            }
        }
        if choices.is_paused {
            animator.pause();
        } else {
            animator.resume();
        }
    }
}

fn show_parts_and_level(
    main: Single<(Entity, Ref<MainCharacter>)>,
    characters: Query<Entity, With<Character>>,
    choices: Res<Choices>,
    mut commands: Commands,
) {
    let (main, marker) = main.into_inner();
    if !choices.is_changed() && !marker.is_added() {
        return;
    }
    let hidden_parts = HiddenParts::new(&choices.hidden_parts);
    for character in &characters {
        commands.entity(character).insert(hidden_parts.clone());
    }
    if choices.count == 1 {
        commands
            .entity(main)
            .insert((FullDetail, FixedLevel(choices.level)));
    }
}

fn show_guides(choices: Res<Choices>, loaded: Loaded, mut store: ResMut<GizmoConfigStore>) {
    let has_no_mesh = loaded
        .character()
        .is_some_and(|asset| asset.part_names().next().is_none());
    let shows = |guide: Guide| choices.guides.contains(&guide);
    let usual = ThrongGizmos::default();
    let (_, gizmos) = store.config_mut::<ThrongGizmos>();
    gizmos.bones = usual
        .bones
        .filter(|_| has_no_mesh || shows(Guide::Skeleton));
    gizmos.bounds = usual.bounds.filter(|_| shows(Guide::Bounds));
    gizmos.hit_shapes = shows(Guide::HitShapes).then_some(HIT_SHAPE_COLOR);
}
