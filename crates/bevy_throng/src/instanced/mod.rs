//! Characters that are drawn without mesh entities. Each is a row of a buffer on the GPU.
//!
//! `mesh` plans a character's meshes as it does for any other, and `assign` then gives it a row and
//! an *outfit*. An outfit is all that it is drawn with, and is shared by those who have the same.
//! Each of its pieces is a *draw*: one mesh in one material. Outfits, skeletons, clips and points
//! are blocks of the `catalog`, which stays on the GPU and is counted in *units* of 16 bytes.
//!
//! A mesh's points are its *cloud*. Their colours in one material are their *looks*, which the GPU
//! works out in a job that is called *painting*.
//!
//! Bevy has to specialise a pipeline for each draw, and queue it in each pass. So each has one
//! entity, its *proxy*, whose draw call the `render` folder replaces with its own.
//!
//! On every frame, `write` finds what has changed about each row, and `output` gathers the frame.
//! Crowds add their share through `crowd_resources`.
//! `throng_instanced` has all that then happens on the GPU.

mod assign;
mod catalog;
mod clip_tables;
mod clouds;
mod crowd_resources;
mod draws;
mod outfits;
mod output;
mod point_material;
mod proxies;
mod row;
mod viewers;
mod write;

use bevy::prelude::*;

use catalog::Catalog;
pub(crate) use catalog::{Block, CatalogFull};
pub(crate) use clip_tables::ClipTable;
pub(crate) use clouds::PointNeed;
pub(crate) use crowd_resources::{CrowdResources, MemberSizes};
pub(crate) use draws::PointSupport;
pub(crate) use outfits::{GpuOutfit, OutfitSource};
pub(crate) use output::{FrameDraw, InstancedFrame, PointsPair};
pub(crate) use point_material::PaintJob;
pub use proxies::InstancedProxy;
pub(crate) use proxies::PointsMaterials;
use row::RowAllocator;
pub(crate) use viewers::{frustum_of_camera, frustum_of_cascade, frustum_of_local_shadow};
pub(crate) use write::Markers;

use crate::character::remove_with_character;
use crate::schedule::{EvaluateSystems, PrepareSystems, has_renderer};

pub(crate) fn plugin(app: &mut App) {
    app.register_type::<InstancedProxy>();
    if !has_renderer(app) {
        return;
    }
    remove_with_character::<row::InstancedRow>(app);

    let tidy = (
        assign::free_unused,
        draws::follow_materials,
        assign::mark_wearers_of_replaced_draws,
    )
        .chain();
    let assign = (
        assign::assign_rows,
        proxies::update_proxies,
        proxies::sort_moved_proxies,
    )
        .chain();
    let gather = (output::gather_frame, proxies::place_proxies).chain();
    app.init_resource::<Catalog>()
        .init_resource::<RowAllocator>()
        .init_resource::<PointSupport>()
        .init_resource::<InstancedFrame>()
        .init_resource::<clip_tables::ClipTables>()
        .init_resource::<clouds::Clouds>()
        .init_resource::<draws::Draws>()
        .init_resource::<outfits::Outfits>()
        .init_resource::<output::RowOutputs>()
        .init_resource::<proxies::PointsProxies>()
        .add_observer(row::remove_when_disabled)
        .add_systems(
            PostUpdate,
            (
                tidy.in_set(PrepareSystems::TidyRows),
                assign.in_set(PrepareSystems::Rows),
                write::write_rows.in_set(EvaluateSystems::Rows),
                gather.in_set(EvaluateSystems::Gather),
            ),
        );
}

/// Says how much room the device has.
pub(crate) fn set_limits(world: &mut World, limits: throng_instanced::Limits) {
    world
        .resource_mut::<RowAllocator>()
        .set_capacity(limits.rows);
    world
        .resource_mut::<Catalog>()
        .set_capacity(limits.catalog_units);
    world.resource_mut::<InstancedFrame>().pose_capacity = limits.pose_matrices;
}
