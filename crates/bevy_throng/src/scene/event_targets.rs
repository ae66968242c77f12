//! Finds the joints that the events of Bevy's clips are aimed at.
//!
//! Bevy fires such an event only while it animates the event's target. So a scene that is taken
//! over must leave those joints enabled, and with their `AnimatedBy`.

use std::collections::BTreeSet;

use bevy::animation::AnimationTargetId;
use bevy::animation::graph::AnimationNodeType;
use bevy::prelude::*;
use bevy::reflect::structs::Struct;
use bevy::reflect::{PartialReflect, ReflectRef};

/// The targets of the events in every clip of these graphs, as far as they have loaded.
pub(super) fn event_targets_of_graphs<'a>(
    handles: impl Iterator<Item = &'a AnimationGraphHandle>,
    graphs: &Assets<AnimationGraph>,
    clips: &Assets<AnimationClip>,
) -> BTreeSet<AnimationTargetId> {
    let mut targets = BTreeSet::new();
    for graph in handles.filter_map(|handle| graphs.get(handle)) {
        for node in graph.graph.node_weights() {
            if let AnimationNodeType::Clip(handle) = &node.node_type
                && let Some(clip) = clips.get(handle)
            {
                targets.extend(event_targets_of_clip(clip));
            }
        }
    }
    targets
}

/// Whether any of the clip's events is aimed at a joint, and not at the player.
pub(super) fn has_event_targets(clip: &AnimationClip) -> bool {
    event_targets_of_clip(clip).next().is_some()
}

/// A clip keeps its events in a private map by target, which only reflection can list.
fn event_targets_of_clip(clip: &AnimationClip) -> impl Iterator<Item = AnimationTargetId> {
    let field = Struct::field(clip, "events");
    let events_by_target = field.and_then(|field| field.reflect_ref().as_map().ok());
    let entries = events_by_target.into_iter().flat_map(|map| map.iter());
    entries.filter_map(|(key, _events)| target_in_key(key))
}

/// The map's key is an enum. One variant holds a target id, and the other stands for the player.
fn target_in_key(key: &dyn PartialReflect) -> Option<AnimationTargetId> {
    let ReflectRef::Enum(variant) = key.reflect_ref() else {
        return None;
    };
    variant.field_at(0)?.try_downcast_ref().copied()
}
