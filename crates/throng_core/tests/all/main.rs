//! Tests of playback and of shared clips, with a module for each topic. They share one binary,
//! so that they are linked only once.

mod blending;
mod clocks;
mod events;
mod fixtures;
mod frame_rate;
mod magnitudes;
mod names;
mod refusals;
mod root_motion;
mod saving;
mod sharing;
