//! Picks the members of crowds. Only the GPU knows where they are, so each pointer's ray is sent to
//! it on every frame, and the latest answer stands until the next arrives.

use std::collections::VecDeque;

use bevy::picking::backend::prelude::*;
use bevy::picking::backend::ray::RayId;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::PickingRules;
use crate::crowd::{Crowd, MemberHit, PointerRayAnswered, QueryId};

/// An answer that comes more than this many frames late is no longer wanted.
const MAX_UNANSWERED: usize = 16;

/// What has been asked of each crowd, for each pointer that is over a camera now.
#[derive(Resource, Default)]
pub(super) struct CrowdRays(HashMap<(Entity, RayId), CrowdRay>);

#[derive(Default)]
struct CrowdRay {
    /// Oldest first.
    unanswered: VecDeque<QueryId>,
    latest_hit: Option<MemberHit>,
}

pub(super) fn pick_members(
    rays: Res<RayMap>,
    rules: PickingRules,
    mut crowds: Query<(Entity, &mut Crowd)>,
    mut crowd_rays: ResMut<CrowdRays>,
    mut output: MessageWriter<PointerHits>,
) {
    let mut earlier_rays = std::mem::take(&mut crowd_rays.0);
    for (entity, mut crowd) in &mut crowds {
        if crowd.model().is_none() || crowd.is_empty() {
            continue;
        }
        for (&id, &ray) in rays.iter() {
            let Some(order) = rules.order(id).filter(|_| rules.can_hit(id, entity)) else {
                continue;
            };
            let mut crowd_ray = earlier_rays.remove(&(entity, id)).unwrap_or_default();
            if crowd_ray.unanswered.len() == MAX_UNANSWERED {
                crowd_ray.unanswered.pop_front();
            }
            let query = crowd.bypass_change_detection().cast_pointer_ray(ray);
            crowd_ray.unanswered.push_back(query);

            if let Some(hit) = crowd_ray
                .latest_hit
                .filter(|hit| crowd.contains(hit.member))
            {
                let data =
                    HitData::new_with_extra(id.camera, hit.distance, Some(hit.point), None, hit);
                output.write(PointerHits::new(id.pointer, vec![(entity, data)], order));
            }
            crowd_rays.0.insert((entity, id), crowd_ray);
        }
    }
}

pub(super) fn take_answer(answered: On<PointerRayAnswered>, mut crowd_rays: ResMut<CrowdRays>) {
    let PointerRayAnswered(answer) = answered.event();
    for crowd_ray in crowd_rays.0.values_mut() {
        let mut unanswered = crowd_ray.unanswered.iter();
        if let Some(position) = unanswered.position(|&query| query == answer.query) {
            crowd_ray.unanswered.drain(..=position);
            crowd_ray.latest_hit = answer.hit;
        }
    }
}
