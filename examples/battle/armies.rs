//! Spawns the two armies. Each stands in columns, one soldier behind another, facing the other's.

use std::collections::VecDeque;
use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_throng::prelude::*;
use fastrand::Rng;

/// The distance between neighbours, in metres.
pub const SPACING: f32 = 1.6;
/// How far from the middle of the field each front rank starts.
const START_DISTANCE: f32 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Team {
    Red,
    Blue,
}

impl Team {
    pub const BOTH: [Self; 2] = [Self::Red, Self::Blue];

    /// Which way along X it marches.
    pub fn heading(self) -> f32 {
        match self {
            Self::Red => 1.0,
            Self::Blue => -1.0,
        }
    }

    pub fn color(self) -> Color {
        match self {
            Self::Red => Color::srgb(1.0, 0.5, 0.42),
            Self::Blue => Color::srgb(0.45, 0.62, 1.0),
        }
    }

    pub fn enemy(self) -> Self {
        match self {
            Self::Red => Self::Blue,
            Self::Blue => Self::Red,
        }
    }
}

/// On those who are still alive.
#[derive(Component)]
pub struct Soldier {
    pub team: Team,
    /// An index into [`Field::lanes`].
    pub lane: usize,
    pub health: f32,
    pub strength: f32,
}

/// A strip of the field, in which one column of each army meets the other. It is indexed by team, and
/// each column has its front rank first.
pub type Lane = [VecDeque<Entity>; 2];

#[derive(Resource)]
pub struct Field {
    pub lanes: Vec<Lane>,
    soldiers_per_army: usize,
}

impl Field {
    pub fn for_soldiers(count: usize) -> Self {
        let soldiers_per_army = count.div_ceil(2).max(1);
        Self {
            lanes: vec![Lane::default(); soldiers_per_army.isqrt()],
            soldiers_per_army,
        }
    }

    /// The lanes start near the camera, and go away from it.
    pub fn z_of_lane(lane: usize) -> f32 {
        8.0 - lane as f32 * SPACING
    }

    pub fn survivors(&self, team: Team) -> usize {
        let columns = self.lanes.iter().map(|lane| &lane[team as usize]);
        columns.map(VecDeque::len).sum()
    }

    /// Whether no lane has both armies in it any more.
    pub fn is_decided(&self) -> bool {
        let is_won = |lane: &Lane| lane.iter().any(VecDeque::is_empty);
        self.lanes.iter().all(is_won)
    }
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn_armies);
}

fn spawn_armies(mut commands: Commands, mut field: ResMut<Field>, assets: Res<AssetServer>) {
    let mut random = Rng::with_seed(1);
    let machines = StateMachines::new(assets.load("soldier.machine.ron"));
    for team in Team::BOTH {
        for index in 0..field.soldiers_per_army {
            let lane = index % field.lanes.len();
            let rank = index / field.lanes.len();
            let distance = START_DISTANCE + (rank as f32 + 0.5 * random.f32()) * SPACING;
            let place =
                Transform::from_xyz(-team.heading() * distance, 0.0, Field::z_of_lane(lane))
                    .with_rotation(Quat::from_rotation_y(team.heading() * FRAC_PI_2));

            let mut soldier = commands.spawn((
                Instanced,
                machines.clone(),
                Tint::color(team.color()),
                place,
            ));
            let strength = equip(&mut soldier, &assets, &mut random);
            soldier.insert(Soldier {
                team,
                lane,
                health: 8.0 * strength,
                strength,
            });
            field.lanes[lane][team as usize].push_back(soldier.id());
        }
    }
}

/// Makes the soldier a squire, a giant or an imp. Returns how strong that is.
fn equip(soldier: &mut EntityCommands, assets: &AssetServer, random: &mut Rng) -> f32 {
    let squire = assets.load("squire.glb");
    let animator = Animator::default().with_phase(random.f32());
    let (file, strength) = match random.u8(..10) {
        0 => ("giant.glb", 1.6),
        1 => ("imp.glb", 0.7),
        _ => {
            soldier.insert((Character(squire), animator));
            dress(soldier, assets, random);
            return 1.0;
        }
    };
    // These two have other skeletons and no clips of their own, so they play the squire's.
    let animator = animator.with_library(squire, ClipOptions::retargeted());
    soldier.insert((Character(assets.load(file)), animator));
    strength
}

fn dress(squire: &mut EntityCommands, assets: &AssetServer, random: &mut Rng) {
    let mut outfit = Outfit::default();
    if random.bool() {
        outfit.wear(assets.load("armour.glb"));
    }
    if random.u8(..4) == 0 {
        outfit.wear(assets.load("cape.glb"));
    }
    if random.u8(..4) == 0 {
        outfit.wear_parts(
            assets.load("hats.glb"),
            random.choice(["WizardHat", "Crown"]),
        );
        squire.insert(HiddenParts::new(["Helmet"]));
    }
    squire.insert(outfit);
}
