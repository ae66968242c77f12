//! Takes in what the render world has to say about each crowd, and triggers its events.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use throng_instanced::crowd::{
    Answer, CrowdReport, Findings, Finished, OutOfMemory, Query as CrowdQuery, Shape,
};

use super::component::Crowd;
use super::events::{
    MemberHit, MembersFinished, MembersReadBack, PointerRayAnswered, RayAnswered, SphereAnswered,
};
use super::id::QueryId;
use super::members::Members;
use super::requests::Epoch;
use super::state::{CrowdState, OffGpuReason};
use crate::character::{CharacterError, CharacterEvents};

/// What has arrived since the last frame began. The `render` folder fills it.
#[derive(Resource, Default)]
pub(crate) struct CrowdInbox(pub(crate) Vec<CrowdFeedback>);

pub(crate) struct CrowdFeedback {
    pub(crate) crowd: Entity,
    pub(crate) epoch: Epoch,
    pub(crate) reply: Reply,
}

pub(crate) enum Reply {
    Report(CrowdReport),
    /// The GPU has missed an update, or is a new one. It needs every member again.
    Lost,
    OutOfMemory(OutOfMemory),
}

pub(super) fn receive_feedback(
    mut inbox: ResMut<CrowdInbox>,
    mut crowds: Query<(Entity, &mut Crowd, &mut CrowdState), Allow<Disabled>>,
    mut events: CharacterEvents,
) {
    for feedback in inbox.0.drain(..) {
        let Ok((entity, mut crowd, mut state)) = crowds.get_mut(feedback.crowd) else {
            continue;
        };
        let has_bones = crowd.tracked_bone.is_some();
        let members = &mut crowd.bypass_change_detection().members;
        let is_outdated = members.requests.epoch() != Some(feedback.epoch);
        if is_outdated || state.off_gpu.is_some() {
            continue;
        }
        match feedback.reply {
            Reply::Report(report) => deliver(entity, members, report, &mut events.commands),
            Reply::Lost => state.epoch = None,
            Reply::OutOfMemory(OutOfMemory {
                members: count,
                bytes,
            }) => {
                state.off_gpu = Some(OffGpuReason::OutOfMemory {
                    members: count,
                    has_bones,
                });
                let error = CharacterError::CrowdTooLarge {
                    file: members.model().map_or("", |model| model.name()).into(),
                    members: count as usize,
                    bytes,
                };
                events.fail(entity, error);
            }
        }
    }
}

fn deliver(entity: Entity, members: &mut Members, report: CrowdReport, commands: &mut Commands) {
    let number = report.number;
    match report.findings {
        Findings::Finished(mut finished) => {
            finished.retain(|finished| !members.is_hidden_with_machine(finished.member));
            let with_ids = |finished: Finished| {
                let clip = members.model()?.clip_id(finished.clip as usize).ok()?;
                Some((members.id_in_update(finished.member, number)?, clip))
            };
            let mut members: Vec<_> = finished.into_iter().filter_map(with_ids).collect();
            members.sort_unstable_by_key(|&(member, _)| member);
            if !members.is_empty() {
                commands.trigger(MembersFinished { entity, members });
            }
        }
        Findings::Answer(query, answer) => {
            members.requests.mark_answered(&query);
            let is_gone = |&index: &u32| members.id_in_update(index, number).is_none();
            if matches!(query.shape, Shape::Ray { .. }) && answer.members.iter().any(is_gone) {
                // There may be another member behind the one that has been removed.
                members.requests.ask_again(query);
            } else {
                trigger_answer(entity, members, &query, &answer, number, commands);
            }
        }
        Findings::Members(then, runs) => {
            members.merge(number, then, &runs);
            for query in members.requests.mark_read() {
                commands.trigger(MembersReadBack { entity, query });
            }
        }
    }
}

/// `number` is that of the update in which the query was answered.
fn trigger_answer(
    entity: Entity,
    members: &Members,
    asked: &CrowdQuery,
    answer: &Answer,
    number: u64,
    commands: &mut Commands,
) {
    let query = QueryId(asked.ticket);
    let mut found = answer
        .members
        .iter()
        .filter_map(|&index| members.id_in_update(index, number));
    match asked.shape {
        Shape::Ray {
            origin, direction, ..
        } => {
            let hit = found.next().map(|member| MemberHit {
                member,
                distance: answer.distance,
                point: origin + direction * answer.distance,
            });
            let answered = RayAnswered { entity, query, hit };
            if query.is_for_pointer() {
                commands.trigger(PointerRayAnswered(answered));
            } else {
                commands.trigger(answered);
            }
        }
        Shape::Sphere { .. } => {
            let members: Vec<_> = found.collect();
            let removed_count = answer.members.len() - members.len();
            commands.trigger(SphereAnswered {
                entity,
                query,
                members,
                total: answer.total as usize - removed_count,
            });
        }
    }
}

/// For a crowd that is not on the GPU, and will not be. A game must not be left waiting.
pub(super) fn answer_with_nothing(entity: Entity, crowd: &mut Crowd, events: &mut CharacterEvents) {
    for query in crowd.members.requests.abandon_reads() {
        events.commands.trigger(MembersReadBack { entity, query });
    }
    for query in crowd.members.requests.abandon_queries() {
        events
            .log
            .warn("Rays and spheres find no members in a crowd that is not on the GPU.");
        // The answer has no members to look up, so any update will do.
        let update_number = 0;
        trigger_answer(
            entity,
            &crowd.members,
            &query,
            &Answer::default(),
            update_number,
            &mut events.commands,
        );
    }
}

/// For an app with no renderer.
pub(super) fn answer_without_gpu(
    mut crowds: Query<(Entity, &mut Crowd), Allow<Disabled>>,
    mut events: CharacterEvents,
) {
    for (entity, mut crowd) in &mut crowds {
        answer_with_nothing(entity, crowd.bypass_change_detection(), &mut events);
    }
}
