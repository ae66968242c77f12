//! Tests of the levels of detail, and of how parts are merged.

mod levels;
mod motion;
mod picture;
