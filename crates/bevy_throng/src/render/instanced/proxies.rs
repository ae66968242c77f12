//! What each proxy entity stands for in this frame, with all that drawing it has to bind.

use std::sync::atomic::{AtomicBool, Ordering};

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::render::render_resource::{BindGroup, Buffer, IndexFormat};
use bevy::render::sync_world::MainEntityHashMap;

use crate::instanced::PointsPair;

#[derive(Resource, Default)]
pub(super) struct Proxies {
    /// The levels of each draw's proxy. There are none while it has nothing to draw.
    pub(super) meshes: MainEntityHashMap<Vec<BoundLevel>>,
    pub(super) points: Option<PointsPair<Entity>>,
    pub(super) views: EntityHashMap<BoundView>,
    /// The arguments of all indirect draws of meshes.
    pub(super) arguments: Option<Buffer>,
}

/// One level of one draw.
pub(super) struct BoundLevel {
    /// Where its arguments are, after the first of a view's.
    pub(super) argument_offset: u64,
    pub(super) vertices: Buffer,
    pub(super) indices: Option<(Buffer, IndexFormat)>,
    pub(super) groups: MeshGroups,
}

/// What takes the place of Bevy's bind group for a mesh.
#[derive(Clone)]
pub(super) struct MeshGroups {
    pub(super) plain: BindGroup,
    /// For a view with motion vectors.
    pub(super) with_motion: BindGroup,
}

pub(super) struct BoundView {
    /// Where the arguments of its draws start.
    pub(super) argument_offset: u64,
    pub(super) canvas: Option<BoundCanvas>,
}

pub(super) struct BoundCanvas {
    pub(super) group: BindGroup,
    /// It starts with the arguments of its draws.
    pub(super) tiles: Buffer,
    /// Whether the lighting pass has given its samples their colours. It has not while its pipeline
    /// is still compiling.
    pub(super) is_lit: AtomicBool,
}

impl BoundCanvas {
    pub(super) fn mark_lit(&self) {
        self.is_lit.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_lit(&self) -> bool {
        self.is_lit.load(Ordering::Relaxed)
    }
}
