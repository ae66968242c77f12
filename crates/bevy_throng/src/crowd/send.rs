//! Makes each crowd's update for the GPU. This is the stage that profilers call `throng/members`.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use throng_core::{Model, backend};
use throng_gpu::Stage;
use throng_instanced::crowd::CrowdUpdate;

use super::budget::{CrowdSettings, MemberBudget};
use super::component::Crowd;
use super::directory::DirectoryRequest;
use super::id::{CrowdError, VariantId};
use super::receive::answer_with_nothing;
use super::requests::Epoch;
use super::state::{CrowdState, OffGpuReason};
use crate::character::CharacterEvents;
use crate::instanced::{CrowdResources, Markers};
use crate::timing::Timeline;

/// The crowds' share of a frame. The GPU frees any crowd that is not among them.
#[derive(Resource, Default)]
pub(crate) struct SentCrowds(pub(crate) Vec<SentCrowd>);

pub(crate) struct SentCrowd {
    pub(crate) entity: Entity,
    pub(crate) epoch: Epoch,
    /// Whether it is the first update of its epoch, and so needs none before it.
    pub(crate) is_first: bool,
    pub(crate) is_shader_driven: bool,
    pub(crate) update: CrowdUpdate,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct UpdatedCrowd {
    entity: Entity,
    crowd: &'static mut Crowd,
    state: &'static mut CrowdState,
    transform: &'static GlobalTransform,
    visibility: &'static InheritedVisibility,
    is_disabled: Has<Disabled>,
    markers: Markers,
}

#[derive(SystemParam)]
pub(super) struct UpdateMaker<'w, 's> {
    resources: CrowdResources<'w>,
    settings: Res<'w, CrowdSettings>,
    budget: Res<'w, MemberBudget>,
    events: CharacterEvents<'w, 's>,
}

/// A disabled crowd is sent too, so that it keeps what the GPU has made of its members.
pub(super) fn send_crowds(
    mut crowds: Query<UpdatedCrowd, Allow<Disabled>>,
    mut sent: ResMut<SentCrowds>,
    mut maker: UpdateMaker,
    mut removed: RemovedComponents<Crowd>,
    timeline: Res<Timeline>,
) {
    let has_any_gone = removed.read().count() > 0;
    if crowds.is_empty() {
        return;
    }
    let _span = timeline.span(Stage::Members);
    for mut item in &mut crowds {
        maker.retry_if_it_may_fit(&mut item, has_any_gone);
        match maker.update_of(&mut item) {
            Some(crowd) => sent.0.push(crowd),
            None => item.stay_off_gpu(&mut maker.events),
        }
    }
    let meshes = maker.mesh_budget();
    maker.resources.set_budget(meshes, maker.budget.large);
}

impl UpdatedCrowdItem<'_, '_> {
    fn stay_off_gpu(&mut self, events: &mut CharacterEvents) {
        let crowd = self.crowd.bypass_change_detection();
        // Loading deals with a component that the game has replaced.
        let is_replaced = self.state.epoch != crowd.members.requests.epoch();
        let was_on_gpu = std::mem::take(&mut self.state.is_on_gpu);
        // The GPU frees a crowd that is not sent, so its next update must have every member again.
        if was_on_gpu && !is_replaced {
            crowd.members.mark_all_unsent();
            self.state.epoch = Some(crowd.members.requests.begin_epoch());
        }
        // One that is still loading will be able to answer.
        let has_failed = self.state.loaded.has_failed() || self.state.off_gpu.is_some();
        if has_failed {
            answer_with_nothing(self.entity, crowd, events);
        }
    }
}

impl UpdateMaker<'_, '_> {
    fn mesh_budget(&self) -> u32 {
        self.budget.meshes.min(self.settings.max_meshes)
    }

    /// `has_any_gone` says whether another crowd has just been removed.
    fn retry_if_it_may_fit(&self, item: &mut UpdatedCrowdItem, has_any_gone: bool) {
        let Some(OffGpuReason::OutOfMemory { members, has_bones }) = item.state.off_gpu else {
            return;
        };
        let has_dropped_bones = has_bones && item.crowd.tracked_bone.is_none();
        let is_smaller = item.crowd.members.end() < members || has_dropped_bones;
        if is_smaller || has_any_gone || self.settings.is_changed() {
            item.state.off_gpu = None;
        }
    }

    /// `None` for a crowd that has not loaded, or has been refused.
    fn update_of(&mut self, item: &mut UpdatedCrowdItem) -> Option<SentCrowd> {
        let mesh_budget = self.mesh_budget();
        let crowd = item.crowd.bypass_change_detection();
        let state = &mut *item.state;
        // The game may have replaced the component since it was loaded.
        let epoch = state
            .epoch
            .filter(|&epoch| Some(epoch) == crowd.members.requests.epoch())?;
        if state.off_gpu.is_some() {
            return None;
        }

        let request = DirectoryRequest {
            mover: crowd.members.mover()?,
            machine: crowd.members.machine(),
            outfits: state.outfits.as_ref()?,
            own_clip_count: state.loaded.data.as_ref()?.model.clips().len(),
        };
        let model = request.mover.model.clone();
        let played = crowd.members.played_clips();
        let Ok(built) = state
            .directory
            .update(&request, played, &mut self.resources)
        else {
            state.off_gpu = Some(OffGpuReason::CatalogFull);
            self.events
                .fail(item.entity, self.resources.full_error(model.name()));
            return None;
        };

        let is_visible = item.visibility.get() && !item.is_disabled;
        let drawn_count = if is_visible { crowd.len() } else { 0 };
        let position = item.transform.translation_vec3a();
        self.resources
            .add_crowd(&built.sizes, drawn_count, mesh_budget, position);
        self.check_variants(crowd);

        let changes = crowd.members.take_changes();
        let update = CrowdUpdate {
            number: changes.number,
            clock: crowd.members.clock(),
            world_from_crowd: item.transform.affine(),
            is_visible,
            row_flags: item.markers.flags(),
            directory: built.directory.clone(),
            has_extras: changes.has_extras,
            kept_count: changes.kept_count,
            patches: changes.patches,
            new_records: changes.new_records,
            new_extras: changes.new_extras,
            new_machine_units: changes.new_machine_units,
            machine_patches: changes.machine_patches,
            tracked_rank: self.tracked_rank(item.entity, crowd, &model),
            queries: crowd.members.requests.send_queries(),
            reads: crowd.members.requests.send_reads(),
            max_bytes: self.settings.max_bytes,
        };
        let is_first = !state.is_on_gpu;
        state.is_on_gpu = true;
        Some(SentCrowd {
            entity: item.entity,
            epoch,
            is_first,
            is_shader_driven: crowd.members.is_shader_driven,
            update,
        })
    }

    /// The rank of the tracked bone. A name that the model lacks is refused, and no longer tracked.
    fn tracked_rank(&mut self, entity: Entity, crowd: &mut Crowd, model: &Model) -> Option<u32> {
        match model.bone_id(&crowd.tracked_bone.as_ref()?.0) {
            Ok(bone) => Some(backend::ranking(model.rig()).rank_of(bone.index()) as u32),
            Err(error) => {
                self.events.refuse(entity, error);
                crowd.tracked_bone = None;
                None
            }
        }
    }

    fn check_variants(&self, crowd: &mut Crowd) {
        let last_variant = std::mem::take(&mut crowd.members.needs.last_variant);
        if usize::from(last_variant) >= crowd.variants.len() {
            let error = CrowdError::UnknownVariant(VariantId(last_variant));
            self.events
                .log
                .error(format_args!("{error} The members that have it are hidden."));
        }
    }
}
