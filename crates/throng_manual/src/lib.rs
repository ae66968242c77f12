//! Compiles every Rust snippet of the README and the docs. None is run.
//!
//! `build.rs` makes each the body of a function. It may use what is imported and declared here, and
//! the values in `given_values.txt`, which stand for things that the reader's game has.

#![allow(
    unused,
    clippy::all,
    reason = "a snippet shows only a part of a program"
)]

use avian3d::prelude::{Collider, PhysicsPlugins, RigidBody};
use bevy::color::palettes::css::RED;
use bevy::prelude::*;
use bevy::render::render_resource::{CachedComputePipelineId, PipelineCache};
use bevy::render::renderer::RenderContext;
use bevy_throng::prelude::*;

#[derive(Component)]
struct Player;

#[derive(Component)]
struct Hero;

#[derive(Component)]
struct Gun {
    owner: Entity,
}

#[derive(Resource)]
struct Captain(MemberId);

#[derive(Resource)]
struct MyPipeline(CachedComputePipelineId);

fn steer_characters() {}

include!(concat!(env!("OUT_DIR"), "/snippets.rs"));
