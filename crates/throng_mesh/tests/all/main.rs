//! Tests of the levels of detail, and of how parts are merged.

mod joints;
mod levels;
mod motion;
mod picture;
mod points;
