//! The child entities that a character is drawn with, and their meshes, materials, bounds and LOD.
//!
//! A part is a glTF node with a mesh. Parts that share a material are merged into one mesh, and each
//! such mesh gets one entity, which Bevy draws as a skinned mesh with no joint entities.
//!
//! When something about a character changes, `outdated` notices, `plan` works out which meshes it
//! should have, `skin_allocator` finds them room, and `update` spawns the entities. On every frame,
//! `cull` gives them their bounds and LOD, and `visible` tells posing which of them are seen.
//!
//! A character that is [`Instanced`] is planned alike, but `update` hands its plan on and spawns nothing.
//! So is each `variant` of a crowd.

mod cache;
mod clothing;
mod convert;
mod cull;
mod entities;
mod forward;
mod frame_budget;
mod geometry;
mod instancing;
mod lod;
mod material;
mod merged;
mod mirrors;
mod outdated;
mod overrides;
mod palette_binding;
mod part;
mod plan;
mod prop;
mod shared_map;
mod skin_allocator;
mod spring_detail;
mod tint;
mod update;
mod variant;
mod visible;
mod winding;

use bevy::prelude::*;

pub(crate) use clothing::shows_worn_part;
#[cfg(feature = "gizmos")]
pub(crate) use cull::Appearance;
pub(crate) use frame_budget::BudgetFactor;
pub(crate) use geometry::geometry_from_mesh;
pub use instancing::Instanced;
pub(crate) use instancing::{InstancedPlans, Instancing};
pub use lod::{DetailSettings, FixedLevel, FullDetail};
pub(crate) use material::AnyMaterial;
pub(crate) use merged::MergedMesh;
pub(crate) use mirrors::mirrors;
pub(crate) use outdated::OutdatedCharacters;
pub use overrides::{CharacterMaterial, HiddenParts};
pub(crate) use palette_binding::PaletteBinding;
pub use part::CharacterPart;
pub(crate) use part::{IsStockSkin, Proxy};
pub(crate) use plan::{MeshPlan, MeshPlanner, PlannedMesh};
pub use prop::Prop;
pub(crate) use skin_allocator::SkinAllocator;
pub use tint::Tint;
pub(crate) use tint::{PackedTint, TintSource, pack_color, unpack_color};
pub use variant::Variant;
pub(crate) use visible::{VisibleMesh, VisibleMeshes};

use crate::character::add_to_every_character;
use crate::schedule::{EvaluateSystems, PrepareSystems, ThrongSystems, has_renderer};

pub(crate) fn plugin(app: &mut App) {
    add_to_every_character::<entities::MeshEntities>(app);
    add_to_every_character::<cull::Appearance>(app);
    add_to_every_character::<mirrors::Mirrors>(app);
    add_to_every_character::<mirrors::CannotMirror>(app);
    app.register_type::<(HiddenParts, CharacterMaterial, Prop, Tint, Instanced)>()
        .register_type::<(CharacterPart, part::Generated)>()
        .register_type::<(DetailSettings, FullDetail)>()
        .init_resource::<DetailSettings>()
        .init_resource::<frame_budget::BudgetFactor>()
        .add_observer(entities::despawn_when_disabled)
        .add_systems(
            PostUpdate,
            (
                frame_budget::follow_frame_budget,
                spring_detail::begin_spring_frame,
                cull::cull,
            )
                .chain()
                .in_set(ThrongSystems::Cull),
        );
    if has_renderer(app) {
        add_drawing(app);
    }
}

/// Without these, as on a server, a character has no mesh entities.
fn add_drawing(app: &mut App) {
    let tidy = (
        part::despawn_duplicates,
        entities::forget_unsaved_children,
        (
            skin_allocator::count_stock_skins,
            outdated::mark_characters_without_room,
            outdated::mark_characters_with_changed_props,
            cache::prune_mesh_cache,
        )
            .chain(),
    );
    let update_meshes = (
        mirrors::find_mirrors,
        outdated::mark_changed_characters,
        outdated::mark_characters_with_other_tinted_parts,
        outdated::mark_changed_instanced_characters,
        update::update_mesh_entities,
    );
    app.init_resource::<PaletteBinding>()
        .init_resource::<SkinAllocator>()
        .init_resource::<cache::MeshCache>()
        .init_resource::<outdated::OutdatedCharacters>()
        .init_resource::<VisibleMeshes>()
        .init_resource::<Instancing>()
        .init_resource::<InstancedPlans>()
        .add_observer(outdated::mark_newly_instanced)
        .add_observer(outdated::mark_owner_of_despawned_mesh)
        .add_systems(
            PostUpdate,
            (
                tidy.in_set(PrepareSystems::Tidy),
                update_meshes.chain().in_set(PrepareSystems::Meshes),
                forward::systems()
                    .in_set(ThrongSystems::Prepare)
                    .after(PrepareSystems::Rows),
                visible::mark_visible_characters.in_set(EvaluateSystems::MarkVisible),
                (tint::tint_mesh_entities, visible::list_visible_meshes)
                    .chain()
                    .in_set(EvaluateSystems::Pose),
            ),
        );
}
