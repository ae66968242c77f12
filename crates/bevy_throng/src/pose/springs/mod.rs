//! Spring bones. A game describes them with [`SpringBones`], and a VRM file brings its own.
//!
//! `prepare` looks their names up, and gives each character that has any a [`SpringMotion`]. On each
//! frame, the `mesh` folder sets how much of the swing is worth showing. Whoever then poses the
//! character asks it for a step, which either back end runs as a part of that pose.

mod motion;
mod prepare;
mod settings;

use bevy::prelude::*;

pub(crate) use motion::{SpringCells, SpringFrame, SpringMotion};
pub use settings::{SpringBones, Wind};

use crate::character::remove_with_character;
use crate::schedule::PrepareSystems;

pub(super) fn plugin(app: &mut App) {
    remove_with_character::<SpringMotion>(app);
    app.register_type::<(SpringBones, Wind)>()
        .init_resource::<Wind>()
        .init_resource::<SpringCells>()
        .add_systems(
            PostUpdate,
            prepare::prepare_springs.in_set(PrepareSystems::Springs),
        );
}
