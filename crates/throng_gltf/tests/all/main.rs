//! Imports files of the kinds that exporters write, whole and broken.
//!
//! Most tests start from a [`Limb`](throng_testing::Limb), a small skinned strip, and edit its
//! JSON. Its node 0 is the armature, the joints follow from node 1, and the last node is the mesh.
//! Others read the project's assets/, or the corpus of other people's files.

mod bodies;
mod bounds;
mod broken;
mod clip_edits;
mod compression;
mod containers;
mod extensions;
mod fbx;
mod harness;
mod keys;
mod memory;
mod mutated;
mod mutated_fbx;
mod retargeting;
mod root_motion;
mod shared_clips;
mod unusual;
mod vrm;
