//! Gets a baked clip for one of Bevy's `AnimationClip`s.
//!
//! A clip of the character's own file has been baked already, and only needs to be found. Any other
//! is sampled, because Bevy's curves give their value at any time but do not show their keys.

use std::any::TypeId;

use bevy::animation::animation_curves::{AnimatableProperty, EvaluatorId};
use bevy::animation::{AnimationTargetId, VariableCurve, animated_field};
use bevy::asset::AssetPath;
use bevy::prelude::*;
use throng_core::{BuildError, Clip, ClipCurves, Curve, Keyable, Rig};

use super::error::ClipError;
use crate::asset::CharacterData;

/// How closely a curve is sampled at first. Keys are then added wherever these are too few.
const INITIAL_SPANS_PER_SECOND: f32 = 60.0;

/// Bounds the work for a curve that is very long.
const MAX_INITIAL_SPANS: usize = 1 << 16;

/// How far the keys of one joint may stray from Bevy's curve: a fraction of the model's size, or
/// half an angle in radians. It is small because errors add up along a chain of joints.
const JOINT_TOLERANCE: f32 = 6e-6;

/// The same for a morph weight, whose error does not add to those of others along a chain.
const MORPH_TOLERANCE: f32 = JOINT_TOLERANCE * 20.0;

/// The clip's index in the character's model, if `path` names a clip of the character's own file.
pub(super) fn index_in_own_file(data: &CharacterData, path: &AssetPath) -> Option<usize> {
    let index: usize = path.label()?.strip_prefix("Animation")?.parse().ok()?;
    let is_own_file = path.without_label().to_string() == data.model.name();
    (is_own_file && index < data.model.clips().len()).then_some(index)
}

/// Samples the curves that `clip` has for the joints of `rig`, and bakes them. `targets` has each
/// joint's id in the clip.
pub(crate) fn sample_and_bake(
    name: &str,
    clip: &AnimationClip,
    rig: &Rig,
    targets: &[Option<AnimationTargetId>],
    error_bound: f32,
) -> Result<Clip, ClipError> {
    let mut sampled = ClipCurves::new(name);
    for (joint, target) in targets.iter().enumerate() {
        let Some(curves) = target.and_then(|target| clip.curves_for_target(target)) else {
            continue;
        };
        for curve in curves {
            CurveSampler::new(curve, clip.duration()).add_to(&mut sampled, rig, joint)?;
        }
    }

    // The other half of the error bound is for the sampling.
    let bake_error_bound = error_bound * 0.5;
    Ok(Clip::bake(rig, &sampled, bake_error_bound)?)
}

/// The things that a baked clip can animate.
enum Property {
    Translation,
    Rotation,
    Scale,
    MorphWeights,
}

impl Property {
    /// What a curve animates. `None` if it is anything else, such as a field of a game's component.
    fn of(curve: &VariableCurve) -> Option<Self> {
        let field = component_field(curve.0.evaluator_id());
        if field == component_field(animated_field!(Transform::translation).evaluator_id()) {
            Some(Self::Translation)
        } else if field == component_field(animated_field!(Transform::rotation).evaluator_id()) {
            Some(Self::Rotation)
        } else if field == component_field(animated_field!(Transform::scale).evaluator_id()) {
            Some(Self::Scale)
        } else if curve.0.sample_clamped(0.0).is::<WeightsCurveSample>() {
            Some(Self::MorphWeights)
        } else {
            None
        }
    }
}

/// The component's type and the field's index, if `id` stands for a field of a component.
fn component_field(id: EvaluatorId) -> Option<(TypeId, usize)> {
    match id {
        EvaluatorId::ComponentField(field) => Some(**field),
        EvaluatorId::Type(_) => None,
    }
}

/// Turns one of Bevy's curves into keys.
struct CurveSampler<'a> {
    curve: &'a VariableCurve,
    /// Evenly spaced times over the whole curve, which the search for keys starts from.
    initial_times: Vec<f32>,
}

impl<'a> CurveSampler<'a> {
    fn new(curve: &'a VariableCurve, clip_duration: f32) -> Self {
        let domain = curve.0.domain();
        let start = domain.start().max(0.0);
        // A curve that never ends is sampled for as long as its clip lasts.
        let finite_end = [domain.end(), clip_duration]
            .into_iter()
            .find(|end| end.is_finite());
        let end = finite_end.unwrap_or(0.0).max(start);

        let length = end - start;
        let wanted_spans = (length * INITIAL_SPANS_PER_SECOND).ceil() as usize;
        let span_count = wanted_spans.clamp(1, MAX_INITIAL_SPANS);
        let initial_times = (0..=span_count)
            .map(|step| start + length * step as f32 / span_count as f32)
            .collect();
        Self {
            curve,
            initial_times,
        }
    }

    /// Adds the curve's keys to `sampled`, as those of `joint` or of its morph targets.
    fn add_to(&self, sampled: &mut ClipCurves, rig: &Rig, joint: usize) -> Result<(), ClipError> {
        let joint_name = || rig.joints()[joint].name.clone();
        let Some(property) = Property::of(self.curve) else {
            return Err(ClipError::UnsupportedProperty {
                joint_name: joint_name(),
            });
        };

        let joint_curves = sampled.joints.entry(joint).or_default();
        let had_curve = match property {
            Property::Translation => {
                let keys = self.translation_keys(rig, joint)?;
                joint_curves.translation.replace(keys).is_some()
            }
            Property::Rotation => {
                let keys = self.keys(|rotation: &Quat| *rotation, JOINT_TOLERANCE)?;
                joint_curves.rotation.replace(keys).is_some()
            }
            Property::Scale => {
                let keys = self.scale_keys(rig, joint)?;
                joint_curves.scale.replace(keys).is_some()
            }
            Property::MorphWeights => return self.add_morph_weights(sampled, rig, joint),
        };
        if had_curve {
            return Err(ClipError::SeveralCurves {
                joint_name: joint_name(),
            });
        }
        Ok(())
    }

    fn translation_keys(&self, rig: &Rig, joint: usize) -> Result<Curve<Vec3A>, BuildError> {
        // A translation is in its parent's space, so the model's size is measured there too.
        let parent = rig.joints()[joint].parent;
        let parent_scale = parent.map_or(1.0, |parent| rig.joint_scale(parent));
        let tolerance = JOINT_TOLERANCE * (rig.size() / parent_scale);
        self.keys(|translation: &Vec3| Vec3A::from(*translation), tolerance)
    }

    fn scale_keys(&self, rig: &Rig, joint: usize) -> Result<Curve<Vec3A>, BuildError> {
        let tolerance = JOINT_TOLERANCE * rig.joints()[joint].rest.scale.length();
        self.keys(|scale: &Vec3| Vec3A::from(*scale), tolerance)
    }

    /// Bevy has one curve for all the morph targets of a node, and a baked clip has one for each.
    fn add_morph_weights(
        &self,
        sampled: &mut ClipCurves,
        rig: &Rig,
        joint: usize,
    ) -> Result<(), ClipError> {
        let morphs = rig.morphs();
        let morphs_of_joint = (0..morphs.len()).filter(|&morph| morphs[morph].joint == joint);
        for (index_in_node, morph) in morphs_of_joint.enumerate() {
            let weight =
                |weights: &WeightsCurveSample| weights.0.get(index_in_node).copied().unwrap_or(0.0);
            let keys = self.keys(weight, MORPH_TOLERANCE)?;
            sampled.morphs.insert(morph, keys);
        }
        Ok(())
    }

    /// Finds keys that follow the curve to within `tolerance`. `Sample` is the type that Bevy's
    /// curve gives, and `convert` makes a key's value of it.
    fn keys<Sample: 'static, Value: Keyable + Default>(
        &self,
        convert: impl Fn(&Sample) -> Value,
        tolerance: f32,
    ) -> Result<Curve<Value>, BuildError> {
        let value_at = |time| {
            let sample = self.curve.0.sample_clamped(time);
            sample.downcast_ref().map(&convert).unwrap_or_default()
        };
        Curve::sampled(value_at, &self.initial_times, tolerance)
    }
}
