//! The stages of a pose on the CPU, as plain functions over slices. They are the specification
//! of the WGSL files with the same names.

pub(crate) mod blend;
pub(crate) mod hierarchy;
pub(crate) mod palette;
pub(crate) mod sample;
pub(crate) mod steer;
