//! One frame's poses, as the main world hands them to the renderer.

mod evaluate;
mod extract;
mod history;

use std::ops::Range;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy::utils::Parallel;
use throng_core::Evaluator;
use throng_gpu::{BoneRows, PoseList};

pub(crate) use evaluate::evaluate;
pub(crate) use extract::extract;
pub(crate) use history::History;

use crate::bones::BoneSlots;
use crate::parts::Room;
use crate::profile::{Counts, ProfileSettings, Timeline};
use crate::render::{Link, Support};

#[derive(Default)]
pub(crate) struct Frame {
    /// Bevy's `FrameCount` in the main world.
    pub(crate) number: u32,
    pub(crate) shares: Vec<Share>,
    /// One past the last palette slot in use.
    pub(crate) palette_end: u32,
    /// One past the last slot of tracked bones in use.
    pub(crate) bone_end: u32,
    /// When ordinary skinned meshes have gone, those that are left and their joint counts.
    pub(crate) stock_skins: Option<Vec<(Entity, u32)>>,
    pub(crate) profile: ProfileSettings,
    pub(crate) probes: Option<crate::verify::Probes>,
}

/// What one thread made of its characters. It shares no cache line with another thread's.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Share {
    /// For the kernel.
    pub(crate) poses: PoseList,
    /// From the CPU back end, in the order of `copies`.
    pub(crate) matrices: Vec<Mat4>,
    pub(crate) copies: Vec<Copy>,
    /// Tracked bones from the CPU back end, in the order of `bone_copies`.
    pub(crate) bones: Vec<BoneRows>,
    pub(crate) bone_copies: Vec<Copy>,
    pub(crate) meshes: Vec<VisibleMesh>,
    pub(crate) has_morphs: bool,
    pub(crate) counts: Counts,
    pub(crate) evaluator: Evaluator,
}

/// Where the next matrices of a share go.
pub(crate) struct Copy {
    pub(crate) to: Destination,
    pub(crate) slots: Range<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Destination {
    Palette,
    /// The previous frame's palette as well.
    BothPalettes,
    TrackedBones,
}

/// A mesh entity that some view sees.
pub(crate) struct VisibleMesh {
    pub(crate) entity: Entity,
    /// Its palette's slots. Where Bevy keeps a copy for each mesh, its place in `matrices` instead.
    pub(crate) slots: Range<u32>,
    pub(crate) is_fresh: bool,
}

impl Share {
    fn clear(&mut self) {
        self.poses.clear();
        // Threads get uneven shares, and each must not end up with room for the whole crowd.
        if self.matrices.capacity() > (4 * self.matrices.len()).max(1 << 16) {
            self.matrices = Vec::new();
        }
        self.matrices.clear();
        self.copies.clear();
        self.bones.clear();
        self.bone_copies.clear();
        self.meshes.clear();
        self.has_morphs = false;
        self.counts = default();
    }

    /// Notes where the matrices that were just appended go.
    fn copy(&mut self, to: Destination, slots: Range<u32>) {
        let copies = if to == Destination::TrackedBones {
            &mut self.bone_copies
        } else {
            &mut self.copies
        };
        match copies.last_mut() {
            _ if slots.is_empty() => {}
            Some(last) if last.to == to && last.slots.end == slots.start => {
                last.slots.end = slots.end
            }
            _ => copies.push(Copy { to, slots }),
        }
    }
}

/// The frame that is being made.
#[derive(Resource, Default)]
pub(crate) struct Shares {
    pub(crate) threads: Parallel<Share>,
    pub(crate) probes: Option<crate::verify::Probes>,
}

/// Hands the frame over, and takes back the memory of one that has been drawn.
pub(crate) fn publish(
    mut shares: ResMut<Shares>,
    (link, support, room, bones): (Res<Link>, Res<Support>, Res<Room>, Res<BoneSlots>),
    (profile, mut timeline): (Res<ProfileSettings>, ResMut<Timeline>),
    number: Res<bevy::diagnostic::FrameCount>,
    stock: Query<
        (Entity, &bevy::mesh::skinning::SkinnedMesh),
        (Without<crate::parts::CharacterPart>, Allow<Disabled>),
    >,
    mut most_stock: Local<usize>,
) {
    let stock_count = stock.count();
    *most_stock = stock_count.max(*most_stock);
    let stock_skins = (stock_count * 2 < *most_stock).then(|| {
        *most_stock = stock_count;
        stock
            .iter()
            .map(|(entity, skin)| (entity, skin.joints.len() as u32))
            .collect()
    });
    let mut frame = link.lock().drawn.take().unwrap_or_default();
    frame.shares.iter_mut().for_each(Share::clear);
    timeline.counts = default();
    for (index, share) in shares.threads.iter_mut().enumerate() {
        timeline.counts += share.counts;
        if frame.shares.len() <= index {
            frame.shares.push(default());
        }
        std::mem::swap(share, &mut frame.shares[index]);
    }
    let frame = Frame {
        number: number.0,
        shares: frame.shares,
        palette_end: room.palette_end(),
        bone_end: bones.end(),
        stock_skins,
        profile: *profile,
        probes: shares.probes.take(),
    };
    let mut mailbox = link.lock();
    if !support.draws() {
        mailbox.drawn = Some(frame);
    } else if mailbox.ready.replace(frame).is_some() {
        mailbox.lose_palettes();
    }
}
