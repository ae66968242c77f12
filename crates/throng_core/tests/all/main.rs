//! Tests of playback and of shared clips, with a module for each topic. They share one binary,
//! so that they are linked only once.

mod annotations;
mod blending;
mod clocks;
mod controls;
mod events;
mod fixtures;
mod frame_rate;
mod machines;
mod magnitudes;
mod names;
mod refusals;
mod rollback;
mod root_motion;
mod saving;
mod sharing;
