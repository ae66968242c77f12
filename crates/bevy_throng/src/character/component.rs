//! The component that makes an entity a character.

use bevy::ecs::component::ComponentId;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

use super::animator::Animator;
use super::loaded_model::LoadedModel;
use crate::asset::CharacterAsset;

/// An animated glTF model. The entity is the whole character: it has no joint entities, only a
/// child for each mesh that is drawn.
///
/// It shows its rest pose until its [`Animator`] plays something. While it has Bevy's `Disabled`,
/// it is not drawn and its time stands still.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[require(Transform, Visibility, Animator, LoadedModel)]
#[type_path = "bevy_throng"]
pub struct Character(pub Handle<CharacterAsset>);

/// The components that the plugin keeps on each character for its own use.
#[derive(Resource, Default)]
struct PrivateComponents(Vec<ComponentId>);

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<PrivateComponents>();
    app.add_observer(remove_private_components);
    remove_with_character::<LoadedModel>(app);
}

/// Makes `C` come and go with [`Character`]. The later folders keep their own state on each
/// character this way, without this one having to name it.
pub(crate) fn add_to_every_character<C: Component + Default>(app: &mut App) {
    remove_with_character::<C>(app);
    if app
        .try_register_required_components::<Character, C>()
        .is_ok()
    {
        return;
    }

    // Bevy refuses a new requirement once a character has been spawned, which a game may do before
    // it adds the plugin. An observer has the same effect, and only makes spawning slower.
    app.add_observer(|added: On<Add, Character>, mut commands: Commands| {
        commands
            .entity(added.entity)
            .try_insert_if_new(C::default());
    });
    let world = app.world_mut();
    let mut characters = world.query_filtered::<Entity, (With<Character>, Allow<Disabled>)>();
    let spawned: Vec<Entity> = characters.iter(world).collect();
    for character in spawned {
        world.entity_mut(character).insert(C::default());
    }
}

/// Makes `C` go with [`Character`], for state that only some characters have.
pub(crate) fn remove_with_character<C: Component>(app: &mut App) {
    let world = app.world_mut();
    let id = world.register_component::<C>();
    world.resource_mut::<PrivateComponents>().0.push(id);
}

/// When `Character` is removed, its private state goes too. The `Animator`, `Transform` and
/// `Visibility` are the game's to keep.
fn remove_private_components(removed: On<Remove, Character>, mut commands: Commands) {
    let remove = |mut entity: EntityWorldMut| {
        let components = entity.resource::<PrivateComponents>().0.clone();
        entity.remove_by_ids(&components);
    };
    // The entity is gone by then if the character is being despawned.
    commands.entity(removed.entity).queue_silenced(remove);
}
