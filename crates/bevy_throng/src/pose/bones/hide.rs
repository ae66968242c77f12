//! Hides an entity that follows a bone along with its character, as if it were a child of a joint.
//!
//! Bevy passes visibility down only from parent to child, and an attached entity is no child of its
//! character. So this runs after Bevy's propagation, and amends the result.

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::attach::{AttachedTo, UsesSocket};

pub(super) fn hide_with_character(
    followers: Query<(Entity, &AttachedTo), Without<UsesSocket>>,
    disabled: Query<(), With<Disabled>>,
    mut tree: VisibilityTree,
    // The followers whose character was hidden when this last ran.
    mut hidden: Local<EntityHashSet>,
) {
    let mut no_longer_hidden = std::mem::take(&mut *hidden);
    let mut updates = Vec::new();
    for (follower, attached_to) in &followers {
        let character = attached_to.character();
        if disabled.contains(character) || !tree.is_shown(character) {
            no_longer_hidden.remove(&follower);
            hidden.insert(follower);
            updates.push(Update {
                entity: follower,
                is_parent_shown: false,
            });
        }
    }
    // These go back to what their real parent, if they have one, gives them.
    for follower in no_longer_hidden {
        updates.push(Update {
            entity: follower,
            is_parent_shown: tree.is_parent_shown(follower),
        });
    }
    tree.propagate(updates);
}

/// An entity whose inherited visibility must be worked out again.
struct Update {
    entity: Entity,
    is_parent_shown: bool,
}

#[derive(SystemParam)]
pub(super) struct VisibilityTree<'w, 's> {
    nodes: Query<'w, 's, (&'static Visibility, Option<&'static Children>)>,
    inherited: Query<'w, 's, &'static mut InheritedVisibility>,
    parents: Query<'w, 's, &'static ChildOf>,
}

impl VisibilityTree<'_, '_> {
    /// As in Bevy, an entity without visibility hides nothing.
    fn is_shown(&self, entity: Entity) -> bool {
        match self.inherited.get(entity) {
            Ok(visibility) => visibility.get(),
            Err(_) => true,
        }
    }

    fn is_parent_shown(&self, entity: Entity) -> bool {
        match self.parents.get(entity) {
            Ok(child_of) => self.is_shown(child_of.parent()),
            Err(_) => true,
        }
    }

    /// Applies the updates, and passes each change on to the entity's children.
    fn propagate(&mut self, mut updates: Vec<Update>) {
        while let Some(update) = updates.pop() {
            let Ok((visibility, children)) = self.nodes.get(update.entity) else {
                continue;
            };
            let Ok(mut inherited) = self.inherited.get_mut(update.entity) else {
                continue;
            };
            let is_shown = match visibility {
                Visibility::Visible => true,
                Visibility::Hidden => false,
                Visibility::Inherited => update.is_parent_shown,
            };
            if inherited.get() == is_shown {
                continue;
            }
            *inherited = if is_shown {
                InheritedVisibility::VISIBLE
            } else {
                InheritedVisibility::HIDDEN
            };
            for &child in children.into_iter().flatten() {
                updates.push(Update {
                    entity: child,
                    is_parent_shown: is_shown,
                });
            }
        }
    }
}
