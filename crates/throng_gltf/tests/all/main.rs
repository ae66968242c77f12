//! Imports files of the kinds that exporters write, whole and broken.
//!
//! Most tests start from a [`Limb`](throng_testing::Limb), a small skinned strip, and edit its
//! JSON. Its node 0 is the armature, the joints follow from node 1, and the last node is the mesh.
//! Others read the project's assets/, or the corpus of other people's files.

mod bounds;
mod broken;
mod containers;
mod extensions;
mod harness;
mod keys;
mod memory;
mod mutated;
mod retargeting;
mod root_motion;
mod unusual;
