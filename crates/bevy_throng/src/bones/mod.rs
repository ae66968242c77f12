//! Bones for gameplay: asking where one is, tracking one of everyone, and fixing things to one.

mod attach;
mod hide;
mod query;
mod track;

use bevy::camera::visibility::VisibilitySystems;
use bevy::prelude::*;

pub(crate) use attach::PropSource;
pub use attach::{AttachedTo, Attachments, BoneOffset, Prop};
#[cfg(feature = "animation_player")]
pub(crate) use attach::{follow, to_transform};
pub use query::{BoneError, Bones};
pub(crate) use track::BoneSlots;
pub use track::{BoneReadback, TrackedBones};

use crate::schedule::ThrongSystems;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<BoneSlots>()
        .register_type::<(
            TrackedBones,
            BoneReadback,
            AttachedTo,
            Attachments,
            BoneOffset,
            Prop,
        )>()
        .add_observer(track::clean_up)
        .add_systems(
            PreUpdate,
            track::deliver
                .in_set(ThrongSystems::Advance)
                .before(crate::advance::advance),
        )
        .add_systems(
            PostUpdate,
            (attach::follow, track::resolve)
                .chain()
                .in_set(ThrongSystems::Attach),
        )
        .add_systems(
            PostUpdate,
            hide::hide_with_character
                .in_set(ThrongSystems::Cull)
                .after(VisibilitySystems::VisibilityPropagate),
        );
}
