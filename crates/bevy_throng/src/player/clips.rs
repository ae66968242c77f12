//! Turns Bevy's clips into baked ones for one rig.

use std::any::TypeId;
use std::sync::Arc;

use bevy::animation::animation_curves::{AnimatableProperty, EvaluatorId};
use bevy::animation::{AnimationTargetId, VariableCurve, animated_field};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::reflect::ReflectRef;
use throng_core::{BuildError, Clip, ClipCurves, Curve, Keyable, Rig};

use crate::asset::Body;

/// Why a clip cannot be played by the plugin.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum ClipError {
    #[error("a clip animates something of {0:?} other than its transform or morph weights")]
    OtherProperty(String),
    #[error("a clip has several curves for one property of {0:?}")]
    SeveralCurves(String),
    #[error("a clip cannot be sampled: {0}")]
    Unusable(#[from] BuildError),
}

/// The name that Bevy's glTF loader gives a joint's entity. `None` for a joint that is no node.
pub(super) fn entity_name(body: &Body, joint: usize) -> Option<String> {
    let (node, name) = (body.nodes[joint]?, &body.model.rig().joints()[joint].name);
    Some(if name.is_empty() {
        format!("GltfNode{node}")
    } else {
        name.clone()
    })
}

/// The id that Bevy's glTF loader gives each joint.
pub(super) fn target_ids(body: &Body) -> &[Option<AnimationTargetId>] {
    let rig = body.model.rig();
    let id = |joint| {
        let names: Vec<_> = rig
            .chain(joint)
            .filter_map(|link| entity_name(body, link))
            .collect();
        body.nodes[joint].map(|_| AnimationTargetId::from_iter(names.iter().rev()))
    };
    body.target_ids
        .get_or_init(|| (0..rig.joints().len()).map(id).collect())
}

/// The baked clip, if this is one of the body's own file.
pub(super) fn own_clip(body: &Body, path: &bevy::asset::AssetPath) -> Option<usize> {
    let index = path.label()?.strip_prefix("Animation")?.parse().ok()?;
    (path.without_label().to_string() == body.model.name() && index < body.model.clips().len())
        .then_some(index)
}

/// Bevy's curves give samples but no keys, so keys are found by sampling.
pub(super) fn sample(clip: &AnimationClip, body: &Body) -> Result<Arc<Clip>, ClipError> {
    let rig = body.model.rig();
    let mut curves = ClipCurves::new("");
    for (joint, target) in target_ids(body).iter().enumerate() {
        for curve in target
            .and_then(|target| clip.curves_for_target(target))
            .into_iter()
            .flatten()
        {
            Sampler {
                curve,
                times: first_times(curve, clip.duration()),
            }
            .add_to(&mut curves, rig, joint)?;
        }
    }
    // Half of the error is left for the sampling.
    Ok(Arc::new(Clip::bake(rig, &curves, body.error_bound * 0.5)?))
}

fn first_times(curve: &VariableCurve, duration: f32) -> Vec<f32> {
    const PER_SECOND: f32 = 60.0;
    const MOST: usize = 1 << 16;
    let domain = curve.0.domain();
    let start = domain.start().max(0.0);
    let end = [domain.end(), duration]
        .into_iter()
        .find(|end| end.is_finite())
        .unwrap_or(0.0)
        .max(start);
    let spans = (((end - start) * PER_SECOND).ceil() as usize).clamp(1, MOST);
    (0..=spans)
        .map(|step| start + (end - start) * step as f32 / spans as f32)
        .collect()
}

struct Sampler<'a> {
    curve: &'a VariableCurve,
    times: Vec<f32>,
}

impl Sampler<'_> {
    /// For each joint, as a fraction of the model's size or half an angle. Errors add along a chain.
    const TOLERANCE: f32 = 6e-6;

    fn add_to(&self, curves: &mut ClipCurves, rig: &Rig, joint: usize) -> Result<(), ClipError> {
        let field = |id: EvaluatorId| -> Option<(TypeId, usize)> {
            let EvaluatorId::ComponentField(field) = id else {
                return None;
            };
            Some(**field)
        };
        let (own, name) = (field(self.curve.0.evaluator_id()), || {
            rig.joints()[joint].name.clone()
        });
        let channels = curves.joints.entry(joint).or_default();
        let was_keyed = if own == field(animated_field!(Transform::translation).evaluator_id()) {
            let parent_scale = rig.joints()[joint]
                .parent
                .map_or(1.0, |parent| rig.joint_scale(parent));
            channels
                .translation
                .replace(self.keys(
                    |value: &Vec3| Vec3A::from(*value),
                    rig.size() / parent_scale,
                )?)
                .is_some()
        } else if own == field(animated_field!(Transform::rotation).evaluator_id()) {
            channels
                .rotation
                .replace(self.keys(|value: &Quat| *value, 1.0)?)
                .is_some()
        } else if own == field(animated_field!(Transform::scale).evaluator_id()) {
            channels
                .scale
                .replace(self.keys(
                    |value: &Vec3| Vec3A::from(*value),
                    rig.joints()[joint].rest.scale.length(),
                )?)
                .is_some()
        } else if self.curve.0.sample_clamped(0.0).is::<WeightsCurveSample>() {
            for (target, (morph, _)) in rig
                .morphs()
                .iter()
                .enumerate()
                .filter(|(_, morph)| morph.joint == joint)
                .enumerate()
            {
                curves.morphs.insert(
                    morph,
                    self.keys(
                        |weights: &WeightsCurveSample| {
                            weights.0.get(target).copied().unwrap_or(0.0)
                        },
                        20.0,
                    )?,
                );
            }
            false
        } else {
            return Err(ClipError::OtherProperty(name()));
        };
        if was_keyed {
            Err(ClipError::SeveralCurves(name()))
        } else {
            Ok(())
        }
    }

    fn keys<S: 'static, T: Keyable + Default>(
        &self,
        convert: impl Fn(&S) -> T,
        scale: f32,
    ) -> Result<Curve<T>, BuildError> {
        let value_at = |time| {
            self.curve
                .0
                .sample_clamped(time)
                .downcast_ref()
                .map(&convert)
                .unwrap_or_default()
        };
        Curve::sampled(value_at, &self.times, Self::TOLERANCE * scale)
    }
}

/// The targets of a clip's events. Bevy lists them only through reflection.
pub(super) fn event_targets(clip: &AnimationClip) -> impl Iterator<Item = AnimationTargetId> {
    let events = bevy::reflect::structs::Struct::field(clip, "events")
        .and_then(|events| events.reflect_ref().as_map().ok());
    events
        .into_iter()
        .flat_map(|events| events.iter())
        .filter_map(|(target, _)| match target.reflect_ref() {
            ReflectRef::Enum(target) => target.field_at(0)?.try_downcast_ref().copied(),
            _ => None,
        })
}

/// Clips by their id: each one's index in the model, or why it has none.
pub(super) type Converted = HashMap<AssetId<AnimationClip>, Result<usize, ClipError>>;
