//! Characters as bodies: whole poses, hit tests, picking, ragdolls and spring bones.

mod hits;
#[cfg(feature = "picking")]
mod picking;
mod poses;
#[cfg(feature = "avian3d")]
mod ragdolls;
mod springs;

use bevy::ecs::system::RunSystemOnce;
use bevy::prelude::*;
use bevy_throng::WholePose;
use bevy_throng::prelude::*;

use crate::harness::*;

impl Test {
    /// Spawns a squire, and runs frames until he is ready.
    pub fn spawn_squire(&mut self, components: impl Bundle) -> Entity {
        let model = self.load(squire());
        let character = self.spawn((Character(model), components));
        self.frames(2);
        character
    }

    fn pose(&mut self, character: Entity) -> WholePose {
        let read = move |bones: Bones| bones.pose(character).unwrap();
        self.world_mut().run_system_once(read).unwrap()
    }

    fn position(&mut self, character: Entity, bone: &str) -> Vec3 {
        self.bone(character, bone).translation()
    }

    /// Runs `work` as one system does.
    fn with_hit_tests<R>(&mut self, work: impl FnOnce(&mut HitTests) -> R) -> R {
        let mut state = bevy::ecs::system::SystemState::<HitTests>::new(self.world_mut());
        work(&mut state.get_mut(self.world_mut()).unwrap())
    }
}
