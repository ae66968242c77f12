//! Limits that several modules check, and that errors quote.

/// The most joints that one rig can have.
pub const MAX_JOINTS: usize = 65_535;

/// The number of layers that a character can have, the base layer included.
pub const MAX_LAYERS: usize = 16;

/// The most spring bones that one character can have. One thread of the GPU may have to move all.
pub const MAX_SPRING_BONES: usize = 1024;

/// The most colliders that they can have between them.
pub const MAX_SPRING_COLLIDERS: usize = 256;
