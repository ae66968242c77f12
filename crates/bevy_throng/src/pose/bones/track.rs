//! Tracked bones: bones whose world transforms are written on every frame, and read back.
//!
//! Each tracked bone has a slot in one GPU buffer. The compute pass fills the slots, the render
//! world copies the whole buffer back, and [`deliver_arrived_bones`] gives each character its own.
//! The CPU back end stores its characters' bones directly.

use std::ops::Range;

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use smallvec::SmallVec;
use throng_core::{AnimationError, BoneRef};
use throng_gpu::{BoneRows, BoneSlot, Stage};

use crate::character::{CharacterEvents, LoadedModel};
use crate::reflected;
use crate::schedule::large_batches;
use crate::slots::SlotAllocator;
use crate::timing::Timeline;

/// Bones of this character whose world transforms arrive in its [`BoneReadback`] on every frame.
///
/// This is the cheap way to get a bone of everyone. A tracked character is posed in full on every
/// frame, on screen or not.
#[derive(Component, Clone, Debug, Default, Reflect)]
#[reflect(Component, Clone, Debug, Default)]
#[require(BoneReadback)]
#[type_path = "bevy_throng"]
pub struct TrackedBones(Vec<reflected::BoneRef>);

impl TrackedBones {
    /// Tracks these bones. Their positions in this list are their indices in the readback.
    pub fn new<B: Into<BoneRef>>(bones: impl IntoIterator<Item = B>) -> Self {
        Self(
            bones
                .into_iter()
                .map(|bone| reflected::BoneRef(bone.into()))
                .collect(),
        )
    }

    /// The bones.
    pub fn bones(&self) -> impl Iterator<Item = &BoneRef> {
        self.0.iter().map(|bone| &bone.0)
    }

    /// Each bone's index in the character's skeleton. Empty while the character has no model.
    fn joint_indices(&self, loaded: &LoadedModel) -> Result<Vec<usize>, AnimationError> {
        let Some(model) = &loaded.model else {
            return Ok(Vec::new());
        };
        self.bones()
            .map(|bone| Ok(model.bone_id(bone)?.index()))
            .collect()
    }
}

/// The latest world transforms of a character's [`TrackedBones`].
///
/// Nothing waits for the GPU, so they are a few frames old: [`Self::frame`] says which frame. Those
/// from the CPU back end are from the last frame.
#[derive(Component, Debug, Default, Reflect)]
#[reflect(Component, Debug, Default)]
#[component(clone_behavior = Ignore, on_discard = free_slots)]
#[type_path = "bevy_throng"]
pub struct BoneReadback {
    #[reflect(skip_serializing)]
    frame: Option<u32>,
    #[reflect(ignore)]
    transforms: SmallVec<[BoneRows; 1]>,
    /// Each tracked bone's index in the skeleton, and its slot.
    #[reflect(ignore)]
    joints: SmallVec<[(usize, BoneSlot); 1]>,
    /// The same slots, as the range that was allocated.
    #[reflect(ignore)]
    slots: Range<u32>,
    /// The first frame in which the GPU wrote these slots for this character. In a readback from
    /// before it, they may hold the bones of their last owner.
    #[reflect(ignore)]
    first_gpu_write: Option<u32>,
}

impl BoneReadback {
    /// The `FrameCount` of the frame that the transforms are from. `None` until some have arrived.
    pub fn frame(&self) -> Option<u32> {
        self.frame
    }

    /// The transform of the tracked bone with this index, once it has arrived.
    pub fn get(&self, index: usize) -> Option<GlobalTransform> {
        self.transforms.get(index).map(to_global_transform)
    }

    /// The transforms, in the order of [`TrackedBones`]. Empty until they have arrived.
    pub fn iter(&self) -> impl Iterator<Item = GlobalTransform> {
        self.transforms.iter().map(to_global_transform)
    }

    /// Where the tracked bone with this index is in the [`TrackedBoneBuffer`](crate::TrackedBoneBuffer).
    /// It stays there until the character's model or tracked bones change.
    pub fn slot(&self, index: usize) -> Option<u32> {
        self.joints.get(index).map(|(_, slot)| slot.0)
    }

    /// Each tracked bone's index in the skeleton, and its slot.
    #[inline]
    pub(in crate::pose) fn joints(&self) -> &[(usize, BoneSlot)] {
        &self.joints
    }

    pub(in crate::pose) fn slots(&self) -> Range<u32> {
        self.slots.clone()
    }

    /// Says that the GPU writes this character's slots in `frame`.
    #[inline]
    pub(in crate::pose) fn note_gpu_write(&mut self, frame: u32) {
        self.first_gpu_write.get_or_insert(frame);
    }

    pub(in crate::pose) fn store(&mut self, frame: u32, bones: &[BoneRows]) {
        self.frame = Some(frame);
        self.transforms.clear();
        self.transforms.extend_from_slice(bones);
    }

    /// Whether a readback of `frame` has this character's bones, and newer ones than it holds.
    fn wants(&self, frame: u32) -> bool {
        match (self.frame, self.first_gpu_write) {
            (Some(stored), _) => is_later(frame, stored),
            (None, Some(first_write)) => !is_later(first_write, frame),
            (None, None) => false,
        }
    }
}

fn to_global_transform(rows: &BoneRows) -> GlobalTransform {
    Mat4::from(*rows).into()
}

/// Whether `frame` comes after `other`. Frame counts wrap round.
fn is_later(frame: u32, other: u32) -> bool {
    frame.wrapping_sub(other).cast_signed() > 0
}

/// Hands out the slots of the tracked-bone buffer.
#[derive(Resource, Default)]
pub(crate) struct BoneSlots(SlotAllocator);

impl BoneSlots {
    /// One past the last slot in use.
    pub(crate) fn end(&self) -> u32 {
        self.0.end()
    }
}

/// A copy of the whole tracked-bone buffer.
pub(crate) struct BonesOfFrame {
    /// The `FrameCount` of the frame that wrote it.
    pub(crate) frame: u32,
    /// By slot.
    pub(crate) bones: Vec<BoneRows>,
}

/// The latest copy that has arrived from the render world, until it is delivered.
#[derive(Resource, Default)]
pub(crate) struct ArrivedBones(pub(crate) Option<BonesOfFrame>);

/// Finds each tracked bone in the character's skeleton, and gives it a slot.
pub(super) fn look_up_tracked_bones(
    mut characters: Query<
        (Entity, &TrackedBones, &LoadedModel, &mut BoneReadback),
        Or<(Changed<TrackedBones>, Changed<LoadedModel>)>,
    >,
    mut bone_slots: ResMut<BoneSlots>,
    mut events: CharacterEvents,
) {
    for (entity, tracked, loaded, mut readback) in &mut characters {
        let joints = match tracked.joint_indices(loaded) {
            Ok(joints) => joints,
            Err(error) => {
                events.refuse(entity, error);
                Vec::new()
            }
        };
        let current_joints = readback.joints.iter().map(|(joint, _)| joint);
        if current_joints.eq(&joints) {
            continue;
        }

        bone_slots.0.free(&mut readback.slots);
        let slots = bone_slots.0.allocate(joints.len() as u32, u32::MAX);
        let slots = slots.unwrap_or_default();
        *readback = BoneReadback {
            joints: std::iter::zip(joints, slots.clone().map(BoneSlot)).collect(),
            slots,
            ..default()
        };
    }
}

pub(super) fn deliver_arrived_bones(
    mut readbacks: Query<&mut BoneReadback>,
    mut arrived: ResMut<ArrivedBones>,
    timeline: Res<Timeline>,
) {
    let _span = timeline.span(Stage::Readback);
    let Some(BonesOfFrame { frame, bones }) = arrived.0.take() else {
        return;
    };
    readbacks
        .par_iter_mut()
        .batching_strategy(large_batches())
        .for_each(|mut readback| {
            let slots = readback.slots.start as usize..readback.slots.end as usize;
            if readback.wants(frame)
                && let Some(own_bones) = bones.get(slots)
            {
                readback.store(frame, own_bones);
            }
        });
}

pub(super) fn remove_readback(removed: On<Remove, TrackedBones>, mut commands: Commands) {
    commands.entity(removed.entity).try_remove::<BoneReadback>();
}

fn free_slots(mut world: DeferredWorld, context: HookContext) {
    let Some(mut readback) = world.get_mut::<BoneReadback>(context.entity) else {
        return;
    };
    let mut slots = std::mem::take(&mut readback.slots);
    if let Some(mut bone_slots) = world.get_resource_mut::<BoneSlots>() {
        bone_slots.0.free(&mut slots);
    }
}
