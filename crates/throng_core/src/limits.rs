//! Limits that several modules check, and that errors quote.

/// The most joints that one rig can have.
pub const MAX_JOINTS: usize = 65_535;

/// The number of layers that a character can have, the base layer included.
pub const MAX_LAYERS: usize = 16;
