//! Warns of components that have been put where they do nothing.
//!
//! Each is looked at once, at the end of the frame in which it was inserted. These are warnings and
//! not failures, because the game may be about to add what is missing.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

use crate::character::Character;
use crate::log_once::LogOnce;
use crate::mesh::Prop;
use crate::pose::AttachedTo;

/// A `ThrongScene` becomes a character once its file has loaded.
#[cfg(feature = "animation_player")]
type HasBones = Or<(With<Character>, With<crate::scene::ThrongScene>)>;
#[cfg(not(feature = "animation_player"))]
type HasBones = With<Character>;

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Last, (warn_of_missing_characters, warn_of_loose_props));
}

fn warn_of_missing_characters(
    attachments: Query<(Entity, &AttachedTo), Changed<AttachedTo>>,
    characters: Query<(), (HasBones, Allow<Disabled>)>,
    log: Res<LogOnce>,
) {
    for (entity, attached_to) in &attachments {
        let target = attached_to.character();
        if !characters.contains(target) {
            log.warn_of_first(
                "attached to no character",
                format_args!(
                    "{entity} is attached to {target}, which has no bones, so it does not follow it. `AttachedTo` needs the entity that has the `Character` or the `ThrongScene`."
                ),
            );
        }
    }
}

fn warn_of_loose_props(
    props: Query<Entity, (Added<Prop>, Without<AttachedTo>)>,
    log: Res<LogOnce>,
) {
    if let Some(prop) = props.iter().next() {
        log.warn_of_first(
            "prop without attachment",
            format_args!(
                "{prop} has a `Prop` and no `AttachedTo`, so it is not drawn. Add `AttachedTo::new(character, bone)`."
            ),
        );
    }
}
