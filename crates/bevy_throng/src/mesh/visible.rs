//! Lists the mesh entities that Bevy has found to be visible. Posing needs to know which characters
//! have any, and the renderer must point each at its palette.

use std::ops::Range;

use bevy::prelude::*;
use bevy::utils::Parallel;
use throng_gpu::Stage;

use super::entities::MeshEntities;
use super::part::CharacterPart;
use crate::pose::PoseDemand;
use crate::schedule::large_batches;
use crate::timing::Timeline;

/// This frame's visible meshes. Each thread fills a list of its own, and they are never merged.
#[derive(Resource, Default)]
pub(crate) struct VisibleMeshes {
    pub(crate) threads: Parallel<VisibleMeshList>,
}

/// It is aligned so that no two threads' lists share a cache line.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct VisibleMeshList {
    pub(crate) meshes: Vec<VisibleMesh>,
    /// Whether any of them has morph targets.
    pub(crate) has_morphs: bool,
}

/// A mesh entity that some camera or shadow map draws.
pub(crate) struct VisibleMesh {
    pub(crate) entity: Entity,
    /// The slots of the palette buffer that its joint indices refer to.
    pub(crate) slots: Range<u32>,
}

pub(super) fn list_visible_meshes(
    mut characters: Query<(&MeshEntities, &mut PoseDemand)>,
    visibilities: Query<&ViewVisibility, With<CharacterPart>>,
    mut visible: ResMut<VisibleMeshes>,
    timeline: Res<Timeline>,
) {
    let _span = timeline.span(Stage::Extract);
    for list in visible.threads.iter_mut() {
        list.meshes.clear();
        list.has_morphs = false;
    }

    let is_visible = |entity| {
        visibilities
            .get(entity)
            .is_ok_and(|visibility| visibility.get())
    };
    characters
        .par_iter_mut()
        .batching_strategy(large_batches())
        .for_each_init(
            || visible.threads.borrow_local_mut(),
            |list, (meshes, mut demand)| {
                let demand = demand.bypass_change_detection();
                demand.is_visible = false;
                for mesh in meshes.list.iter().filter(|mesh| is_visible(mesh.entity)) {
                    demand.is_visible = true;
                    list.has_morphs |= !mesh.mesh.morphs.is_empty();
                    list.meshes.push(VisibleMesh {
                        entity: mesh.entity,
                        slots: mesh.slots.clone(),
                    });
                }
            },
        );
}
