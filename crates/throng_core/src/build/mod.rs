//! What runs when a file is loaded. It makes the types that a frame uses, and nothing else in this
//! crate calls it.
//!
//! - [`curves`] is a clip as an importer hands it over.
//! - [`bake`] turns that into a [`Clip`](crate::Clip): [`encode`] stores each track as cheaply as
//!   the error [`budget`] allows, and [`layout`] puts the tracks in the clip's arrays.
//! - [`clip_set`] bakes the clips of one model for the rig of another, as its [`options`] say.
//!   [`unbake`] reads them back as curves. [`share`] moves those to the same skeleton, and
//!   [`retarget`] to another, with the roles that [`humanoid`] finds in each [`skeleton`].
//!   [`mirror`] and [`cut`] then make new clips of them.
//! - [`garment`] fits the skin of another file to a rig, and [`extend`] has clips follow a rig that
//!   has gained bones that way.
//! - [`ragdoll`] divides a skeleton into rigid segments, and says how far each may turn.
//! - [`annotations`] puts a game's events, windows, curves and sync markers on a model's clips.
//! - [`pool`] makes equal clips, and equal keys, exist only once.

mod annotations;
mod bake;
mod bone_map;
mod bone_name;
mod budget;
mod clip_set;
mod curves;
mod cut;
mod encode;
mod extend;
mod garment;
mod humanoid;
mod layout;
mod mirror;
mod options;
mod pool;
mod ragdoll;
mod resample;
mod retarget;
mod share;
mod skeleton;
mod unbake;

pub use annotations::{AnnotatedFile, ClipAnnotations, annotate};
pub use bake::DEFAULT_ERROR_BOUND;
pub use bone_map::BoneMap;
pub use clip_set::{ClipSet, Retargeted, followed_joints, may_move_bone};
pub use curves::{ClipCurves, JointCurves};
pub use extend::extend_clip;
pub use garment::{Fit, FittedEntry};
pub use humanoid::Roles;
pub use options::{BoneLengths, ClipOptions};
pub use pool::ClipPool;
pub use ragdoll::{JointLimit, RagdollSegment, plan_ragdoll};
pub use skeleton::fixed_mesh_nodes;
