//! What runs when a file is loaded.

mod bake;
mod budget;
mod curves;
mod resample;
mod retarget;
mod unbake;

pub use curves::{ClipCurves, DEFAULT_ERROR_BOUND, JointCurves};
pub use retarget::{BoneLengths, Retargeted};
