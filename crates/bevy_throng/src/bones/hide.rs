//! Hides what follows a bone along with its character, as if it were a child of a joint.

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

use super::{AttachedTo, Prop};

/// Runs after Bevy has propagated visibility, and amends the result.
pub(super) fn hide_with_character(
    followers: Query<(Entity, &AttachedTo), Without<Prop>>,
    disabled: Query<(), With<Disabled>>,
    tree: Query<(&Visibility, Option<&Children>)>,
    mut inherited: Query<&mut InheritedVisibility>,
    parents: Query<&ChildOf>,
    mut hidden: Local<EntityHashSet>,
) {
    let is_shown = |inherited: &Query<&mut InheritedVisibility>, entity| {
        inherited
            .get(entity)
            .map_or(true, |visibility| visibility.get())
    };
    let mut were_hidden = std::mem::take(&mut *hidden);
    let mut waiting = Vec::new();
    for (entity, attached) in &followers {
        if disabled.contains(attached.character()) || !is_shown(&inherited, attached.character()) {
            were_hidden.remove(&entity);
            hidden.insert(entity);
            waiting.push((entity, false));
        }
    }
    let own_parent_shows = |entity| {
        parents
            .get(entity)
            .map_or(true, |parent| is_shown(&inherited, parent.parent()))
    };
    waiting.extend(
        were_hidden
            .into_iter()
            .map(|entity| (entity, own_parent_shows(entity))),
    );

    while let Some((entity, from_above)) = waiting.pop() {
        let (Ok((own, children)), Ok(mut result)) = (tree.get(entity), inherited.get_mut(entity))
        else {
            continue;
        };
        let shows = *own == Visibility::Visible || (*own == Visibility::Inherited && from_above);
        if result.set_if_neq(if shows {
            InheritedVisibility::VISIBLE
        } else {
            InheritedVisibility::HIDDEN
        }) {
            waiting.extend(children.into_iter().flatten().map(|&child| (child, shows)));
        }
    }
}
