//! The child entities that a character is drawn with.

mod choices;
mod dress;
mod forward;
mod material;
mod meshes;
mod room;
mod wanted;

use std::ops::Range;
use std::sync::Arc;

use bevy::ecs::entity::Entities;
use bevy::prelude::*;
use smallvec::SmallVec;
use throng_gpu::Socket;

pub use choices::{CharacterMaterial, HiddenParts};
pub(crate) use material::AnyMaterial;
pub(crate) use meshes::Draw;
pub(crate) use room::Room;

use crate::events::CharacterReady;
use crate::loading::Loaded;
use crate::schedule::ThrongSystems;

/// On each mesh entity that a character is drawn with. It leads from a picked mesh to its character.
///
/// Parts that share a material are drawn as one mesh, so one entity may stand for several.
#[derive(Component, Clone, Debug, Reflect)]
#[reflect(Component, Debug, from_reflect = false)]
#[component(clone_behavior = Ignore)]
#[require(Generated)]
#[type_path = "bevy_throng"]
pub struct CharacterPart {
    character: Entity,
    #[reflect(ignore)]
    draw: Arc<Draw>,
    prop: Option<Entity>,
}

impl CharacterPart {
    /// The character.
    pub fn character(&self) -> Entity {
        self.character
    }

    /// The names of the parts that this entity draws.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.draw.names.iter().map(String::as_str)
    }

    /// The [`Prop`](crate::Prop) that this entity draws, if it is not a part of the body.
    pub fn prop(&self) -> Option<Entity> {
        self.prop
    }
}

/// Survives where [`CharacterPart`] does not: in a loaded scene or a clone. The character makes its
/// parts afresh there, so such a copy is despawned.
#[derive(Component, Clone, Default, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_throng"]
struct Generated;

fn despawn_copies(
    copies: Query<Entity, (With<Generated>, Without<CharacterPart>)>,
    mut commands: Commands,
) {
    copies
        .iter()
        .for_each(|copy| commands.entity(copy).try_despawn());
}

/// A saved character lists its parts among its children, even if the scene left them out.
fn forget_unsaved(mut characters: Query<&mut Children, Added<Outfit>>, entities: &Entities) {
    for mut children in &mut characters {
        children
            .collection_mut_risky()
            .retain(|&child| entities.contains_spawned(child));
    }
}

/// What a character is drawn with now.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore, on_discard = room::vacate)]
pub(crate) struct Outfit {
    pub(crate) worn: SmallVec<[Worn; 1]>,
    /// The slots of the rig's palette.
    pub(crate) palette: Range<u32>,
    /// One slot for each of `sockets`.
    socket_slots: Range<u32>,
    pub(crate) sockets: Vec<Socket>,
    /// How far props reach from their joints, in model units.
    pub(crate) socket_radius: f32,
    /// Counts up whenever what the slots hold stops belonging to this character.
    pub(crate) tenancy: u32,
    /// The rig that `palette` was taken for.
    rig: std::sync::Weak<throng_core::Rig>,
}

/// One mesh entity.
pub(crate) struct Worn {
    pub(crate) entity: Entity,
    /// The slots that its joint indices count from.
    pub(crate) slots: Range<u32>,
    pub(crate) draw: Arc<Draw>,
    material: AnyMaterial,
    prop: Option<Entity>,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Room>()
        .register_type::<(HiddenParts, CharacterPart, Generated)>();
    let ready = announce_ready
        .in_set(ThrongSystems::Prepare)
        .after(crate::advance::settle);
    if !crate::render::is_present(app) {
        app.add_systems(PostUpdate, ready);
        return;
    }
    app.init_resource::<meshes::Draws>()
        .init_resource::<wanted::Wanted>()
        .add_observer(wanted::replace_part)
        .add_systems(
            PostUpdate,
            (
                (
                    room::measure,
                    wanted::notice_changes,
                    dress::dress,
                    forward::systems(),
                )
                    .chain()
                    .in_set(ThrongSystems::Prepare)
                    .after(crate::advance::settle),
                ready.after(dress::dress),
                (despawn_copies, forget_unsaved)
                    .in_set(ThrongSystems::Prepare)
                    .before(dress::dress),
            ),
        );
}

fn announce_ready(
    mut characters: Query<(Entity, &mut Loaded), Changed<Loaded>>,
    mut commands: Commands,
) {
    for (entity, mut loaded) in &mut characters {
        if std::mem::take(&mut loaded.bypass_change_detection().is_news) {
            commands.trigger(CharacterReady { entity });
        }
    }
}
