//! Decides which characters need a pose in this frame, and produces it on one of the two back ends.
//!
//! Posing knows nothing of how a character is drawn. Whatever draws it fills in two components:
//! [`PoseTarget`] says where its matrices go, and [`PoseDemand`] whether and how often they are
//! needed. The result is the [`PoseOutput`], which the `render` folder takes to the GPU.
//!
//! A palette is a character's skinning matrices. All palettes lie in one buffer, and a slot is the
//! index of a matrix in it.
//!
//! `bones` serves gameplay, which wants the pose of single bones. `springs` adds swinging to a pose.

mod backend;
mod bones;
mod carry;
mod evaluate;
mod extract;
mod history;
mod output;
mod posed_character;
mod probe;
mod springs;
mod target;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

pub use backend::GpuStatus;
pub use backend::{AnimationBackend, DefaultBackend};
#[cfg(any(feature = "animation_player", feature = "avian3d"))]
pub(crate) use bones::to_transform;
pub(crate) use bones::{ArrivedBones, BoneSlots, BonesOfFrame, UsesSocket};
pub use bones::{
    AttachedTo, Attachments, BoneError, BoneOffset, BoneReadback, Bones, TrackedBones, WholePose,
};
pub(crate) use history::PoseHistory;
pub(crate) use output::{Destination, MatrixCopy, PoseOutput, ThreadOutput};
pub(crate) use probe::{Probe, ProbeResult, ProbeResults};
pub use springs::{SpringBones, Wind};
pub(crate) use springs::{SpringCells, SpringFrame, SpringMotion};
pub(crate) use target::{PoseDemand, PoseRate, PoseTarget, WithoutPalette};

use crate::character::{Character, add_to_every_character};
use crate::schedule::EvaluateSystems;

pub(crate) fn plugin(app: &mut App) {
    add_to_every_character::<PoseTarget>(app);
    add_to_every_character::<PoseDemand>(app);
    add_to_every_character::<PoseHistory>(app);
    app.register_type::<(AnimationBackend, DefaultBackend)>()
        .init_resource::<GpuStatus>()
        .init_resource::<PoseOutput>()
        .init_resource::<ProbeResults>()
        .add_observer(reset_when_disabled)
        .add_systems(
            PostUpdate,
            (extract::extract, evaluate::evaluate)
                .chain()
                .in_set(EvaluateSystems::Pose),
        )
        .add_plugins((bones::plugin, springs::plugin));
}

/// A disabled character gives up its slots, so it starts afresh when it is enabled.
fn reset_when_disabled(
    disabled: On<Add, Disabled>,
    characters: Query<(), (With<Character>, Allow<Disabled>)>,
    mut commands: Commands,
) {
    if characters.contains(disabled.entity) {
        commands.entity(disabled.entity).try_insert((
            PoseTarget::default(),
            PoseDemand::default(),
            PoseHistory::default(),
        ));
    }
}
