//! Bones whose transforms the kernel writes on every frame, and that are read back.

use std::ops::Range;

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use smallvec::SmallVec;
use throng_core::BoneRef;
use throng_gpu::{BoneRows, BoneSlot, Stage};

use crate::events::Herald;
use crate::loading::Loaded;
use crate::profile::Timeline;
use crate::reflected;
use crate::render::Link;
use crate::slots::Slots;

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
}

/// The latest world transforms of a character's [`TrackedBones`].
///
/// Nothing waits for the GPU, so they are a few frames old: [`Self::frame`] says which frame. Those
/// from the CPU back end are from the last frame.
#[derive(Component, Debug, Default, Reflect)]
#[reflect(Component, Debug, Default)]
#[component(clone_behavior = Ignore, on_discard = vacate)]
#[type_path = "bevy_throng"]
pub struct BoneReadback {
    #[reflect(skip_serializing)]
    frame: Option<u32>,
    #[reflect(ignore)]
    transforms: SmallVec<[BoneRows; 1]>,
    #[reflect(ignore)]
    joints: SmallVec<[(usize, BoneSlot); 1]>,
    #[reflect(ignore)]
    slots: Range<u32>,
    /// The first frame in which the kernel wrote these slots for this character. Before it, they
    /// may have been someone else's.
    #[reflect(ignore)]
    since: Option<u32>,
}

/// Whether frame `a` is later than frame `b`. Frame counts wrap.
fn is_after(a: u32, b: u32) -> bool {
    (a.wrapping_sub(b) as i32) > 0
}

impl BoneReadback {
    /// The `FrameCount` of the frame that the transforms are from. `None` until some have arrived.
    pub fn frame(&self) -> Option<u32> {
        self.frame
    }

    /// The transform of the tracked bone with this index, once it has arrived.
    pub fn get(&self, index: usize) -> Option<GlobalTransform> {
        self.transforms
            .get(index)
            .map(|&rows| Mat4::from(rows).into())
    }

    /// The transforms, in the order of [`TrackedBones`]. Empty until they have arrived.
    pub fn iter(&self) -> impl Iterator<Item = GlobalTransform> {
        self.transforms.iter().map(|&rows| Mat4::from(rows).into())
    }

    /// Where the tracked bone with this index is in the [`TrackedBoneBuffer`](crate::TrackedBoneBuffer).
    /// It stays there until the character's model or tracked bones change.
    pub fn slot(&self, index: usize) -> Option<u32> {
        self.joints.get(index).map(|(_, slot)| slot.0)
    }

    #[inline]
    pub(crate) fn joints(&self) -> &[(usize, BoneSlot)] {
        &self.joints
    }

    pub(crate) fn slots(&self) -> Range<u32> {
        self.slots.clone()
    }

    #[inline]
    pub(crate) fn note_requested(&mut self, frame: u32) {
        self.since.get_or_insert(frame);
    }

    pub(crate) fn store(&mut self, frame: u32, bones: &[BoneRows]) {
        self.frame = Some(frame);
        self.transforms.clear();
        self.transforms.extend_from_slice(bones);
    }
}

#[derive(Resource, Default, Deref, DerefMut)]
pub(crate) struct BoneSlots(Slots);

fn vacate(mut world: DeferredWorld, context: HookContext) {
    let slots = world
        .get_mut::<BoneReadback>(context.entity)
        .map(|mut readback| std::mem::take(&mut readback.slots));
    if let (Some(mut slots), Some(mut all)) = (slots, world.get_resource_mut::<BoneSlots>()) {
        all.give_back(&mut slots);
    }
}

pub(super) fn clean_up(removed: On<Remove, TrackedBones>, mut commands: Commands) {
    commands.entity(removed.entity).try_remove::<BoneReadback>();
}

pub(super) fn resolve(
    mut characters: Query<
        (Entity, &TrackedBones, &Loaded, &mut BoneReadback),
        Or<(Changed<TrackedBones>, Changed<Loaded>)>,
    >,
    mut slots: ResMut<BoneSlots>,
    mut herald: Herald,
) {
    for (entity, tracked, loaded, mut readback) in &mut characters {
        let found = loaded.model.iter().flat_map(|model| {
            tracked
                .bones()
                .map(|bone| model.bone_id(bone).map(|bone| bone.index()))
        });
        let joints = found
            .collect::<Result<Vec<_>, _>>()
            .map_err(|error| herald.refuse(entity, error))
            .unwrap_or_default();
        if !joints
            .iter()
            .eq(readback.joints.iter().map(|(joint, _)| joint))
        {
            slots.give_back(&mut readback.slots);
            let slots = slots
                .take(joints.len() as u32, u32::MAX)
                .unwrap_or_default();
            *readback = BoneReadback {
                joints: joints
                    .into_iter()
                    .zip(slots.clone().map(BoneSlot))
                    .collect(),
                slots,
                ..default()
            };
        }
    }
}

pub(super) fn deliver(
    mut characters: Query<&mut BoneReadback>,
    link: Res<Link>,
    timeline: Res<Timeline>,
) {
    let _span = timeline.span(Stage::Readback);
    let Some((frame, matrices)) = link.lock().bones.take() else {
        return;
    };
    characters
        .par_iter_mut()
        .batching_strategy(crate::schedule::light_work())
        .for_each(|mut readback| {
            let is_news = match readback.frame {
                Some(held) => is_after(frame, held),
                None => readback.since.is_some_and(|since| !is_after(since, frame)),
            };
            if let (true, Some(own)) = (
                is_news,
                matrices.get(readback.slots.start as usize..readback.slots.end as usize),
            ) {
                readback.store(frame, own);
            }
        });
}
