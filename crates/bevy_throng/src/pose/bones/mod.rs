//! Bones for gameplay. Joints are not entities, so there are three other ways to reach one:
//!
//! - `query` works out where one bone is, at once and on the CPU. `whole_pose` does so for all.
//! - `track` has the GPU write a bone of every character, and reads it back a few frames later.
//! - `attach` fixes an entity to a bone. `follow` moves it, and `hide` hides it with its character.

mod attach;
mod follow;
mod hide;
mod query;
mod track;
mod whole_pose;

use bevy::camera::visibility::VisibilitySystems;
use bevy::prelude::*;

pub(crate) use attach::UsesSocket;
pub use attach::{AttachedTo, Attachments, BoneOffset};
#[cfg(any(feature = "animation_player", feature = "avian3d"))]
pub(crate) use follow::to_transform;
pub use query::{BoneError, Bones};
pub(crate) use track::{ArrivedBones, BoneSlots, BonesOfFrame};
pub use track::{BoneReadback, TrackedBones};
pub use whole_pose::WholePose;

use crate::schedule::{AdvanceSystems, AttachSystems, ThrongSystems};

pub(super) fn plugin(app: &mut App) {
    app.register_type::<(TrackedBones, BoneReadback)>()
        .register_type::<(AttachedTo, Attachments, BoneOffset)>()
        .init_resource::<BoneSlots>()
        .init_resource::<ArrivedBones>()
        .add_observer(track::remove_readback)
        .add_systems(
            PreUpdate,
            track::deliver_arrived_bones.in_set(AdvanceSystems::DeliverBones),
        )
        .add_systems(
            PostUpdate,
            (
                (follow::follow_bones, track::look_up_tracked_bones)
                    .chain()
                    .in_set(AttachSystems::Attachments),
                hide::hide_with_character
                    .in_set(ThrongSystems::Cull)
                    .after(VisibilitySystems::VisibilityPropagate),
            ),
        );
}
