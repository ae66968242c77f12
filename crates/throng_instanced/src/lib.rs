//! Culls and draws the instanced characters of `bevy_throng`, in compute passes.
//!
//! Each character is a [`Row`] of a buffer that stays on the GPU, and only what changes about it is
//! sent again, as [`Patches`]. What characters share is in a second buffer, the *catalog*, whose
//! blocks [`catalog`] encodes.
//!
//! On each frame, the [`Renderer`] culls every row for every [`View`]:
//!
//! ```text
//! rows ─ cull ─┬─ near: the kernel's pose ─ palettes ─ an indirect draw for each mesh and level
//!              └─ far:  points, skinned and depth-tested into the view's canvas
//! ```
//!
//! The engine then makes those draws with its own materials, and lights the canvases.
//!
//! The members of a [`crowd`] have records of their own. On each frame the nearest of them are given
//! rows, and all the others are drawn as points straight from those records.
//!
//! Some words are used throughout:
//!
//! | Word | Meaning |
//! | --- | --- |
//! | Kernel | The compute shader of `throng_gpu`, which poses skeletons exactly. |
//! | Rank | A joint's place when its rig is sorted by how much of the mesh each joint moves, most first. |
//! | Ranked pose | The matrices of a character's first so many joints, in the order of their ranks. |
//! | Listed run | A range of the kernel's instances for one model, which culling fills in on the GPU. |
//! | Outfit | All that one character is drawn with. Each mesh of it is a *piece*. |
//! | Cloud | A mesh as points, in several *tiers* of detail. |
//! | Look | The colour and the other properties of one point in one material. |
//!
//! This is a part of `bevy_throng`, and has no stable API of its own.

pub mod catalog;
mod clock;
pub mod crowd;
mod demand;
pub mod layout;
mod limits;
mod patches;
mod pipelines;
mod renderer;
pub mod shaders;
mod view;

pub use clock::FrameClock;
pub use demand::{Demand, Detail, MemberDemand, Reach};
pub use layout::Row;
pub use limits::{Limits, Unsupported};
pub use patches::Patches;
pub use renderer::{Canvas, Counts, FrameInput, MeshBuffers, Paint, PaintTexture, Renderer};
pub use view::{Frustum, Lens, Sphere, View, ViewKind};
