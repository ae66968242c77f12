//! Passes on which mesh entities Bevy has found to be visible. Posing needs to know which characters
//! have any, and the renderer must point each at its palette.

use std::ops::Range;

use bevy::prelude::*;
use throng_gpu::Stage;

use super::entities::MeshEntities;
use super::part::{CharacterPart, MeshSlots};
use super::tint::PackedTint;
use crate::pose::PoseDemand;
use crate::timing::Timeline;

/// Posing waits for this, so it looks only at the characters with a mesh that is new, or has come
/// into view or left it.
pub(super) fn mark_visible_characters(
    changed_meshes: Query<&CharacterPart, Changed<ViewVisibility>>,
    mut characters: Query<(&MeshEntities, &mut PoseDemand)>,
    visibilities: Query<&ViewVisibility, With<CharacterPart>>,
    timeline: Res<Timeline>,
) {
    let _span = timeline.span(Stage::Extract);
    // This scans every mesh entity, and a query's `for_each` does that faster than a `for` loop.
    changed_meshes.iter().for_each(|part| {
        if let Ok((meshes, mut demand)) = characters.get_mut(part.character) {
            let mut own_visibilities = visibilities.iter_many(meshes.entities());
            demand.is_visible = own_visibilities.any(|visibility| visibility.get());
        }
    });
}

/// The mesh entities that some camera or shadow map draws in this frame.
#[derive(Resource, Default)]
pub(crate) struct VisibleMeshes {
    pub(crate) meshes: Vec<VisibleMesh>,
    /// Whether any of them has morph targets.
    pub(crate) has_morphs: bool,
}

pub(crate) struct VisibleMesh {
    pub(crate) entity: Entity,
    /// The slots of the palette buffer that its joint indices refer to.
    pub(crate) slots: Range<u32>,
    pub(crate) tint: PackedTint,
}

/// Only the renderer needs the list, so this runs beside posing.
pub(super) fn list_visible_meshes(
    meshes: Query<(Entity, &ViewVisibility, &MeshSlots)>,
    visible: ResMut<VisibleMeshes>,
    timeline: Res<Timeline>,
) {
    let _span = timeline.span(Stage::Extract);
    let visible = visible.into_inner();
    visible.meshes.clear();
    visible.has_morphs = false;
    // As above, `for_each` is for speed.
    meshes.iter().for_each(|(entity, visibility, mesh)| {
        if visibility.get() {
            visible.has_morphs |= mesh.has_morphs;
            visible.meshes.push(VisibleMesh {
                entity,
                slots: mesh.slots.clone(),
                tint: mesh.tint,
            });
        }
    });
}
