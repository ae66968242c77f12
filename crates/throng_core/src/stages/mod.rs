//! The five stages of a pose on the CPU, as plain functions over slices.
//!
//! In order: [`sample`] reads each joint's *local* transform, the one relative to its parent, from
//! a clip. [`blend`] combines such poses. [`steer`] changes single joints. [`hierarchy`] multiplies
//! the locals down the skeleton, and [`palette`] makes the matrices that skin the vertices.
//!
//! They are the specification of the WGSL files with the same names. `evaluate` calls them.

pub(crate) mod blend;
pub(crate) mod hierarchy;
pub(crate) mod palette;
pub(crate) mod sample;
pub(crate) mod steer;
