//! Tests of the plugin in real Bevy apps, through its public API. Start with [`harness`].
//!
//! They are all in one binary, since each binary that links Bevy is slow to build. A test that
//! draws fails where there is no adapter. A test that needs the corpus, a folder of other people's
//! glTF files, says that it was skipped where there is none. docs/testing.md has more on both.

mod bodies;
mod bones;
mod buffers;
mod building;
mod clip_sets;
mod crowd;
mod culling;
mod detail;
mod devices;
mod disabling;
mod drawing;
mod exports;
mod fixed_step;
mod graphs;
mod harness;
mod images;
mod instanced;
mod loading;
mod machines;
mod mirrors;
mod mistakes;
mod mixed_gear;
mod motion;
mod outfits;
mod parts;
mod profiling;
mod saving;
mod scenes;
mod schedules;
mod server;
mod shaders;
mod soak;
mod tint;
mod user_shader;
