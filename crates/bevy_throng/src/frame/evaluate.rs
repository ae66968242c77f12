//! The CPU back end.

use bevy::diagnostic::FrameCount;
use bevy::prelude::*;
use throng_gpu::{BoneRows, Stage};

use super::extract::{Subject, SubjectItem, Visibilities};
use super::history::Job;
use super::{Destination, Share, Shares, VisibleMesh};
use crate::profile::Timeline;
use crate::render::Support;

pub(crate) fn evaluate(
    mut characters: Query<Subject>,
    parts: Visibilities,
    mut shares: ResMut<Shares>,
    (support, frame, timeline): (Res<Support>, Res<FrameCount>, Res<Timeline>),
) {
    let _span = timeline.span(Stage::Evaluate);
    if shares
        .threads
        .iter_mut()
        .all(|share| share.counts.cpu_jobs == 0)
    {
        return;
    }
    if support.copies_palettes() {
        shares
            .threads
            .iter_mut()
            .for_each(|share| share.meshes.clear());
    }
    let start = || shares.threads.borrow_local_mut();
    characters
        .par_iter_mut()
        .for_each_init(start, |share, mut subject| {
            let Some(job) = subject.history.bypass_change_detection().cpu_job.take() else {
                return;
            };
            let first = share.matrices.len() as u32;
            match job {
                Job::Carry => subject.carry(share),
                Job::Skip | Job::Pose | Job::PoseFresh => subject.pose(job, frame.0, share),
            }
            if support.copies_palettes() && job != Job::Skip {
                subject.list_mesh_copies(&parts, first, job == Job::PoseFresh, share);
            }
        });
}

impl SubjectItem<'_, '_> {
    #[inline]
    fn carry(&self, share: &mut Share) {
        let Some((palette, placed)) = self.history.kept.as_deref() else {
            return;
        };
        throng_core::backend::append_moved(
            self.transform.affine() * placed.inverse(),
            palette,
            &mut share.matrices,
        );
        share.copy(Destination::Palette, self.outfit.palette.clone());
        share.counts.carried += 1;
    }

    /// Appends the palette, then the sockets, then the tracked bones.
    #[inline]
    fn pose(&mut self, job: Job, frame: u32, share: &mut Share) {
        let placed = self.transform.affine();
        let Some((model, program)) = self.loaded.program(&self.animator, placed) else {
            return;
        };
        let mut evaluator = std::mem::take(&mut share.evaluator);
        let pose = evaluator.evaluate(&program);
        share.counts.on_cpu += 1;
        share.counts.joints += model.rig().joints().len();

        if job != Job::Skip {
            let destination = |is_fresh| {
                if is_fresh || job == Job::PoseFresh {
                    Destination::BothPalettes
                } else {
                    Destination::Palette
                }
            };
            let first = share.matrices.len();
            pose.append_palette(&mut share.matrices);
            share.copy(destination(false), self.outfit.palette.clone());
            let kept = &mut self.history.bypass_change_detection().kept;
            if self.appearance.slowdown > 0 && placed.matrix3.determinant().is_normal() {
                let kept = kept.get_or_insert_default();
                share.matrices[first..].clone_into(&mut kept.0);
                kept.1 = placed;
            } else {
                *kept = None;
            }
            for socket in self.sockets() {
                share.matrices.push(
                    pose.world_from_socket(socket.joint, socket.joint_from_socket)
                        .into(),
                );
                share.copy(destination(socket.fresh), socket.slot.0..socket.slot.0 + 1);
            }
        }
        if let Some(readback) = self
            .readback
            .as_mut()
            .filter(|readback| !readback.joints().is_empty())
        {
            let first = share.bones.len();
            share.bones.extend(
                readback
                    .joints()
                    .iter()
                    .map(|&(joint, _)| BoneRows::from(pose.world_from_joint(joint))),
            );
            readback.store(frame, &share.bones[first..]);
            share.copy(Destination::TrackedBones, readback.slots());
        }
        share.evaluator = evaluator;
    }

    /// Says where in `share.matrices` each visible mesh's palette is, given where the first is.
    fn list_mesh_copies(
        &self,
        parts: &Visibilities,
        first: u32,
        is_fresh: bool,
        share: &mut Share,
    ) {
        let (palette, sockets) = (&self.outfit.palette, &self.outfit.sockets);
        for worn in self
            .outfit
            .worn
            .iter()
            .filter(|worn| parts.get(worn.entity).is_ok_and(|seen| seen.get()))
        {
            let socket = sockets
                .iter()
                .position(|socket| socket.slot.0 == worn.slots.start);
            let start = first
                + socket.map_or_else(
                    || worn.slots.start - palette.start,
                    |socket| (palette.len() + socket) as u32,
                );
            share.meshes.push(VisibleMesh {
                entity: worn.entity,
                slots: start..start + worn.slots.len() as u32,
                is_fresh,
            });
        }
    }
}
