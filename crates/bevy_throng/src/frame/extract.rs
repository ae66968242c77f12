//! Finds which characters need a pose, and describes those on the GPU back end for the kernel.

use bevy::diagnostic::FrameCount;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use smallvec::SmallVec;
use throng_gpu::{Outputs, PaletteSlot, Socket, Stage};

use super::history::{Circumstances, History, Job};
use super::{Share, Shares, VisibleMesh};
use crate::animator::Animator;
use crate::bones::BoneReadback;
use crate::character::{AnimationBackend, DefaultBackend};
use crate::cull::Appearance;
use crate::loading::Loaded;
use crate::parts::{CharacterPart, Outfit};
use crate::profile::Timeline;
use crate::render::{Link, Support};

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Subject {
    entity: Entity,
    pub(super) loaded: Ref<'static, Loaded>,
    pub(super) animator: Ref<'static, Animator>,
    pub(super) outfit: Ref<'static, Outfit>,
    pub(super) transform: &'static GlobalTransform,
    pub(super) appearance: &'static Appearance,
    backend: Option<&'static AnimationBackend>,
    pub(super) history: &'static mut History,
    pub(super) readback: Option<&'static mut BoneReadback>,
}

pub(super) type Visibilities<'w, 's> = Query<'w, 's, &'static ViewVisibility, With<CharacterPart>>;

pub(crate) fn extract(
    mut characters: Query<Subject>,
    parts: Visibilities,
    shares: ResMut<Shares>,
    (link, support, default_backend): (Res<Link>, Res<Support>, Res<DefaultBackend>),
    (frame, timeline): (Res<FrameCount>, Res<Timeline>),
) {
    let _span = timeline.span(Stage::Extract);
    let epoch = link.lock().epoch;
    let start = || shares.threads.borrow_local_mut();
    characters
        .par_iter_mut()
        .batching_strategy(crate::schedule::light_work())
        .for_each_init(start, |share, mut subject| {
            let is_visible = subject.list_visible_meshes(&parts, share);
            let on_gpu = support.has_kernel()
                && *subject.backend.unwrap_or(&default_backend.0) == AnimationBackend::Gpu;
            let (outfit, placed) = (&subject.outfit, subject.transform.affine());
            let is_tracked = subject
                .readback
                .as_ref()
                .is_some_and(|readback| !readback.joints().is_empty());
            let is_off_beat = frame.0.wrapping_add(subject.entity.index_u32())
                % (1 << subject.appearance.slowdown)
                != 0;
            // On the GPU, one clip costs hardly more than moving the last palette.
            let saves_time = || {
                if on_gpu {
                    subject.animator.is_blending()
                } else {
                    subject.history.kept.is_some()
                }
            };
            let now = Circumstances {
                owner: (epoch, outfit.tenancy),
                is_visible,
                is_changed: subject.animator.is_changed()
                    || outfit.is_changed()
                    || subject.loaded.is_changed()
                    || placed != subject.history.placed
                    || support.copies_palettes(),
                may_carry: is_off_beat
                    && !is_tracked
                    && outfit.sockets.is_empty()
                    && saves_time()
                    && subject.history.placed.matrix3.determinant().is_normal(),
            };
            let history = subject.history.bypass_change_detection();
            let (job, before) = (
                history.next_job(&now),
                std::mem::replace(&mut history.placed, placed),
            );
            history.was_posed_on_gpu = on_gpu && matches!(job, Job::Pose | Job::PoseFresh);
            if on_gpu || !is_visible {
                history.kept = None;
            }
            match (job, &subject.loaded.model) {
                (Job::Skip, _) if !is_tracked => {}
                (_, None) => {}
                _ if !on_gpu => {
                    history.cpu_job = Some(job);
                    share.counts.cpu_jobs += 1;
                }
                (Job::Carry, Some(model)) => {
                    share.poses.push_carried(
                        model,
                        PaletteSlot(outfit.palette.start),
                        placed * before.inverse(),
                    );
                    share.counts.carried += 1;
                }
                _ => subject.push_pose(job, frame.0, share),
            }
        });
}

impl SubjectItem<'_, '_> {
    /// Returns whether there are any.
    #[inline]
    fn list_visible_meshes(&self, parts: &Visibilities, share: &mut Share) -> bool {
        let listed = share.meshes.len();
        for worn in self
            .outfit
            .worn
            .iter()
            .filter(|worn| parts.get(worn.entity).is_ok_and(|seen| seen.get()))
        {
            share.meshes.push(VisibleMesh {
                entity: worn.entity,
                slots: worn.slots.clone(),
                is_fresh: false,
            });
            share.has_morphs |= !worn.draw.morphs.is_empty();
        }
        share.meshes.len() > listed
    }

    /// The sockets, each fresh only in the frame in which it was made.
    pub(super) fn sockets(&self) -> impl Iterator<Item = Socket> {
        self.outfit.sockets.iter().copied().map(|mut socket| {
            socket.fresh &= self.outfit.is_changed();
            socket
        })
    }

    #[inline]
    fn push_pose(&mut self, job: Job, frame: u32, share: &mut Share) {
        if let Some(readback) = &mut self.readback {
            readback.bypass_change_detection().note_requested(frame);
        }
        let sockets: SmallVec<[Socket; 2]> = self.sockets().filter(|_| job != Job::Skip).collect();
        let mut outputs = Outputs::default();
        outputs.palette = (job != Job::Skip).then_some(PaletteSlot(self.outfit.palette.start));
        outputs.fresh = job == Job::PoseFresh;
        outputs.sockets = &sockets;
        outputs.tracked = self
            .readback
            .as_ref()
            .map_or(&[], |readback| readback.joints());
        self.loaded
            .with_program(&self.animator, self.transform.affine(), |model, program| {
                share.poses.push(model, program, &outputs);
                share.counts.on_gpu += 1;
                share.counts.joints += model.rig().joints().len();
            });
    }
}
