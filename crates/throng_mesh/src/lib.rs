//! Fewer triangles and fewer draws for `bevy_throng` characters: levels of detail (LOD) and merged
//! meshes.
//!
//! A character is made of *parts*, which a game shows or hides by name, and each part is made of
//! *pieces*, which have one material each. [`LodMeshes`] holds every piece at every *level* of
//! detail, where level 0 is the full mesh. It is built once, when the file is loaded.
//!
//! To draw, [`LodMeshes::batches`] groups the visible pieces that can share a draw call into a
//! [`Batch`], and [`LodMeshes::mesh`] merges a batch into one mesh at a level. Where even the
//! last level is too many triangles, a [`PointCloud`] stands in for that mesh.
//!
//! [`FittedShapes`] are capsules around the full mesh, for hit tests.
//!
//! This is a part of `bevy_throng`, and has no stable API of its own.

mod batch;
mod generate;
mod hit;
mod impression;
mod levels;
mod likeness;
mod merge;
mod points;
mod prune;
mod raster;
mod refit;
mod skinning;
mod supplied;
mod triangle;
mod vertices;
mod warning;

pub use batch::Batch;
pub use hit::{FittedShape, FittedShapes, MeshPose, TriangleHit};
pub use levels::{DEFAULT_DETAIL_ERRORS, LodMeshes};
pub use points::{Point, PointCloud, Swatch, Tier};
pub use refit::Refit;
pub use warning::LodWarning;
