//! What runs when a file is loaded. It makes the types that a frame uses, and nothing else in this
//! crate calls it.
//!
//! - [`curves`] is a clip as an importer hands it over.
//! - [`bake`] turns that into a [`Clip`](crate::Clip): [`encode`] stores each track as cheaply as
//!   the error [`budget`] allows, and [`layout`] puts the tracks in the clip's arrays.
//! - [`clip_set`] bakes the clips of one model for the rig of another: [`unbake`] reads them back
//!   as curves, [`bone_map`] matches the bones, and [`retarget`] moves the curves across, with
//!   [`resample`] where several joints become one.
//! - [`pool`] makes equal clips, and equal keys, exist only once.

mod bake;
mod bone_map;
mod budget;
mod clip_set;
mod curves;
mod encode;
mod layout;
mod pool;
mod resample;
mod retarget;
mod unbake;

pub use bake::DEFAULT_ERROR_BOUND;
pub use clip_set::{ClipSet, Retargeted};
pub use curves::{ClipCurves, JointCurves};
pub use pool::ClipPool;
pub use retarget::BoneLengths;
