//! Hit tests: rays, spheres and sweeps against the posed bodies of characters, on the CPU.
//!
//! Each file has capsules from when it was loaded. A character's `body` is those of the parts that it
//! shows, with any changes from its [`HitShapes`]. [`HitTests`] first asks an `index` of everyone's
//! bounds who may be hit, and then poses only those, nearest first, unless their `swept` shapes show
//! that they are missed.

mod body;
mod box_tree;
mod index;
mod queries;
mod shapes;
mod swept;
mod target;
mod triangles;

use bevy::prelude::*;

#[cfg(any(feature = "avian3d", feature = "gizmos"))]
pub(crate) use body::Body;
pub use queries::{Hit, HitTests};
pub use shapes::HitShapes;

use crate::schedule::PrepareSystems;

pub(crate) fn plugin(app: &mut App) {
    app.register_type::<HitShapes>().add_systems(
        PostUpdate,
        shapes::refuse_wrong_shapes.in_set(PrepareSystems::HitShapes),
    );
}
