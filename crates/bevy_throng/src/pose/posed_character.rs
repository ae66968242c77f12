//! The components of a character that both back ends work on.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use throng_gpu::Socket;

use super::backend::AnimationBackend;
use super::bones::BoneReadback;
use super::history::PoseHistory;
use super::springs::SpringMotion;
use super::target::{PoseDemand, PoseTarget, WithoutPalette};
use crate::character::{Animator, LoadedModel};

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct PosedCharacter {
    pub(super) entity: Entity,
    pub(super) loaded: Ref<'static, LoadedModel>,
    pub(super) animator: Ref<'static, Animator>,
    pub(super) transform: &'static GlobalTransform,
    pub(super) target: Ref<'static, PoseTarget>,
    pub(super) demand: &'static PoseDemand,
    pub(super) backend: Option<&'static AnimationBackend>,
    pub(super) history: &'static mut PoseHistory,
    pub(super) readback: Option<&'static mut BoneReadback>,
    pub(super) springs: Option<&'static mut SpringMotion>,
    is_posed_elsewhere: Has<WithoutPalette>,
}

impl PosedCharacterItem<'_, '_> {
    /// Whether any of its bones is tracked, which has it posed on every frame, seen or not.
    #[inline]
    pub(super) fn has_tracked_bones(&self) -> bool {
        self.readback
            .as_ref()
            .is_some_and(|readback| !readback.joints().is_empty())
    }

    /// Whether spring bones swing in the pose that is made here. They can be stepped only once in a
    /// frame, so they are left to a way of drawing that makes its own pose.
    #[inline]
    pub(super) fn swings(&self) -> bool {
        let springs = self.springs.as_ref();
        springs.is_some_and(|springs| springs.is_active()) && !self.is_posed_elsewhere
    }

    /// The sockets of its props and garments. One that is `fresh` is written to both palette buffers.
    /// Only a new one needs that, so the flag is cleared after the frame in which the target changed.
    pub(super) fn sockets(&self) -> impl Iterator<Item = Socket> {
        let is_new = self.target.is_changed();
        self.target.sockets.iter().copied().map(move |mut socket| {
            socket.fresh &= is_new;
            socket
        })
    }
}
