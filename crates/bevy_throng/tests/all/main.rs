//! The plugin in real Bevy apps. One binary, since each that links Bevy is slow to build.
//! Every test that draws fails where there is no adapter.

mod bones;
mod devices;
mod disabling;
mod drawing;
mod graphs;
mod harness;
mod loading;
mod motion;
mod parts;
mod profiling;
mod saving;
mod scenes;
mod schedules;
mod server;
mod soak;
