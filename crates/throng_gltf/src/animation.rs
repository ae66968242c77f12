//! Reads the file's animations as curves, which the import then bakes into clips.
//!
//! A glTF animation is a list of *channels*. Each channel animates one property of one node, and
//! takes its key times and values from a *sampler*. The file refers to nodes, and the curves that
//! come out refer to the rig's joints and morph targets.
//!
//! With `KHR_animation_pointer`, a channel names its node and property by a JSON *pointer*, such as
//! `/nodes/1/rotation`.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use glam::{Quat, Vec3A};
use serde::Deserialize;
use throng_core::{BuildError, ClipCurves, Curve, Interpolation};

use crate::accessor::Accessors;
use crate::error::{Cause, inconsistent, look_up};
use crate::warning::{Warning, Warnings};

/// How many copies of a key are made once it is decoded: in a curve, while baking, and in the clip.
const KEY_COPIES: usize = 3;

/// About how much memory a morph target's curve takes in the clip and in its source, without keys.
const MORPH_CURVE_BYTES: u64 = 256;

/// An animation as the file has it. The `gltf` crate's own type refuses a channel with no node,
/// which is valid and is to be ignored.
#[derive(Deserialize)]
pub(crate) struct Animation {
    name: Option<String>,
    #[serde(default)]
    channels: Vec<Channel>,
    #[serde(default)]
    samplers: Vec<Sampler>,
}

#[derive(Deserialize)]
struct Channel {
    /// An index into the animation's samplers.
    sampler: usize,
    target: Target,
}

#[derive(Deserialize)]
struct Target {
    node: Option<usize>,
    /// The name of a [`Property`], or `pointer`.
    path: String,
    extensions: Option<TargetExtensions>,
}

#[derive(Deserialize)]
struct TargetExtensions {
    #[serde(rename = "KHR_animation_pointer")]
    animation_pointer: Option<AnimationPointer>,
}

#[derive(Deserialize)]
struct AnimationPointer {
    pointer: String,
}

/// What a channel animates.
#[derive(Clone, Copy)]
struct NodeProperty {
    node: usize,
    property: Property,
}

#[derive(Clone, Copy, Debug)]
enum Property {
    Translation,
    Rotation,
    Scale,
    /// The weights of all the morph targets of the node's mesh.
    Weights,
    /// The weight of the morph target at this index, which only a pointer can name.
    Weight(usize),
}

impl Target {
    /// Returns what is animated, or the warning for a channel that has to be left out.
    fn resolve(&self) -> Result<NodeProperty, Warning> {
        if let Some(pointer) = self.pointer() {
            return parse_pointer(pointer).ok_or_else(|| Warning::PathIgnored(pointer.into()));
        }
        let property =
            Property::named(&self.path).ok_or_else(|| Warning::PathIgnored(self.path.clone()))?;
        let node = self.node.ok_or(Warning::ChannelsIgnored)?;
        Ok(NodeProperty { node, property })
    }

    fn pointer(&self) -> Option<&str> {
        let extension = self.extensions.as_ref()?.animation_pointer.as_ref()?;
        (self.path == "pointer").then_some(&extension.pointer)
    }
}

impl Property {
    fn named(name: &str) -> Option<Self> {
        match name {
            "translation" => Some(Self::Translation),
            "rotation" => Some(Self::Rotation),
            "scale" => Some(Self::Scale),
            "weights" => Some(Self::Weights),
            _ => None,
        }
    }
}

/// Returns `None` unless the pointer is to a node's transform or morph weights.
fn parse_pointer(pointer: &str) -> Option<NodeProperty> {
    let (node, path) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
    let property = match path.strip_prefix("weights/") {
        Some(target) => Property::Weight(target.parse().ok()?),
        None => Property::named(path)?,
    };
    let node = node.parse().ok()?;
    Some(NodeProperty { node, property })
}

#[derive(Deserialize)]
struct Sampler {
    /// The accessor of the key times.
    input: usize,
    /// The accessor of the key values.
    output: usize,
    #[serde(default)]
    interpolation: SamplerInterpolation,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum SamplerInterpolation {
    #[default]
    Linear,
    Step,
    CubicSpline,
}

impl Sampler {
    fn interpolation(&self) -> Interpolation {
        match self.interpolation {
            SamplerInterpolation::Linear => Interpolation::Linear,
            SamplerInterpolation::Step => Interpolation::Step,
            SamplerInterpolation::CubicSpline => Interpolation::Cubic,
        }
    }
}

/// Why a channel could not be added to a clip.
#[derive(Debug, thiserror::Error)]
enum ChannelError {
    /// The channel's data could not be read. The cause already says where the fault is.
    #[error(transparent)]
    Unreadable(#[from] Cause),
    /// The keys were read but make no curve. The error does not say which channel they are from.
    #[error(transparent)]
    BadKeys(#[from] BuildError),
}

/// Reads the animations of one file.
pub(crate) struct AnimationReader<'a> {
    accessors: &'a Accessors<'a>,
    /// For each node, its joint, or `None` if it is not in the rig.
    joint_of_node: &'a [Option<usize>],
    /// For each node that has morph targets, their range in the rig's list.
    morphs_of_node: &'a HashMap<usize, Range<usize>>,
    /// The key times read so far, by accessor. Most channels of a clip share one list.
    times_of_accessor: HashMap<usize, Arc<[f32]>>,
}

impl<'a> AnimationReader<'a> {
    pub(crate) fn new(
        accessors: &'a Accessors<'a>,
        joint_of_node: &'a [Option<usize>],
        morphs_of_node: &'a HashMap<usize, Range<usize>>,
    ) -> Self {
        Self {
            accessors,
            joint_of_node,
            morphs_of_node,
            times_of_accessor: HashMap::new(),
        }
    }

    /// Reads one animation. `index` is its place in the file, which errors give.
    pub(crate) fn read(
        &mut self,
        index: usize,
        animation: &Animation,
        warnings: &mut Warnings,
    ) -> Result<ClipCurves, Cause> {
        let mut clip = ClipCurves::new(animation.name.clone().unwrap_or_default());
        for channel in &animation.channels {
            let NodeProperty { node, property } = match channel.target.resolve() {
                Ok(target) => target,
                Err(warning) => {
                    warnings.add(warning);
                    continue;
                }
            };
            let sampler = look_up(&animation.samplers, channel.sampler, "animation sampler")?;
            match self.add_channel(&mut clip, node, property, sampler) {
                Ok(()) => {}
                Err(ChannelError::Unreadable(cause)) => return Err(cause),
                Err(ChannelError::BadKeys(error)) => {
                    let property = format!("{property:?}").to_lowercase();
                    let place = format!("clip {index} {:?}, {property} of node {node}", clip.name);
                    return Err(Cause::Unusable(place, error));
                }
            }
        }
        Ok(clip)
    }

    fn add_channel(
        &mut self,
        clip: &mut ClipCurves,
        node: usize,
        property: Property,
        sampler: &Sampler,
    ) -> Result<(), ChannelError> {
        // A channel counts towards the clip's length even if its node is not in the rig.
        let times = self.key_times(sampler)?;
        if let Some(&last_time) = times.last()
            && last_time.is_finite()
        {
            clip.duration = last_time.max(clip.duration);
        }
        let Some(joint) = *look_up(self.joint_of_node, node, "node")? else {
            return Ok(());
        };

        match property {
            Property::Translation => {
                let curve = self.vector_curve(sampler, times)?;
                clip.joints.entry(joint).or_default().translation = Some(curve);
            }
            Property::Rotation => {
                let curve = self.rotation_curve(sampler, times)?;
                clip.joints.entry(joint).or_default().rotation = Some(curve);
            }
            Property::Scale => {
                let curve = self.vector_curve(sampler, times)?;
                clip.joints.entry(joint).or_default().scale = Some(curve);
            }
            Property::Weights => self.add_morph_curves(clip, node, sampler, &times)?,
            Property::Weight(target) => self.add_morph_curve(clip, node, target, sampler, times)?,
        }
        Ok(())
    }

    /// Charges the budget for the copies of `count` keys that are each a `T`.
    fn charge_for_keys<T>(&self, count: usize) -> Result<(), Cause> {
        let budget = &self.accessors.budget;
        budget.charge_for::<[T; KEY_COPIES]>(count, || format!("a curve of {count} keys"))
    }

    fn key_times(&mut self, sampler: &Sampler) -> Result<Arc<[f32]>, Cause> {
        if let Some(times) = self.times_of_accessor.get(&sampler.input) {
            return Ok(times.clone());
        }
        let times = self.accessors.floats::<1>(sampler.input)?;
        self.charge_for_keys::<f32>(times.len())?;
        let times: Arc<[f32]> = times.into_flattened().into();
        self.times_of_accessor.insert(sampler.input, times.clone());
        Ok(times)
    }

    fn vector_curve(
        &self,
        sampler: &Sampler,
        times: Arc<[f32]>,
    ) -> Result<Curve<Vec3A>, ChannelError> {
        let values = self.accessors.floats(sampler.output)?;
        self.charge_for_keys::<Vec3A>(values.len())?;
        let vectors = values.into_iter().map(Vec3A::from_array).collect();
        Ok(Curve::new(sampler.interpolation(), times, vectors)?)
    }

    fn rotation_curve(
        &self,
        sampler: &Sampler,
        times: Arc<[f32]>,
    ) -> Result<Curve<Quat>, ChannelError> {
        let values = self.accessors.normalised_floats(sampler.output)?;
        self.charge_for_keys::<Quat>(values.len())?;
        let rotations = values.into_iter().map(Quat::from_array).collect();
        Ok(Curve::new(sampler.interpolation(), times, rotations)?)
    }

    /// Adds the curve of the morph target at index `target` in the mesh of `node`.
    fn add_morph_curve(
        &self,
        clip: &mut ClipCurves,
        node: usize,
        target: usize,
        sampler: &Sampler,
        times: Arc<[f32]>,
    ) -> Result<(), ChannelError> {
        // A node that is not drawn has no morph targets in the rig.
        let Some(morphs) = self.morphs_of_node.get(&node) else {
            return Ok(());
        };
        let Some(morph) = morphs.clone().nth(target) else {
            let count = morphs.len();
            let cause = inconsistent!(
                "it animates morph target {target} of node {node}, which has only {count}"
            );
            return Err(cause.into());
        };
        let weights = self.accessors.floats::<1>(sampler.output)?;
        self.charge_for_keys::<f32>(weights.len())?;
        let curve = Curve::new(sampler.interpolation(), times, weights.into_flattened())?;
        clip.morphs.insert(morph, curve);
        Ok(())
    }

    /// Adds a curve for each morph target of `node`. The file interleaves them: it has the first
    /// key of every target, then the second key of every target, and so on.
    fn add_morph_curves(
        &self,
        clip: &mut ClipCurves,
        node: usize,
        sampler: &Sampler,
        times: &Arc<[f32]>,
    ) -> Result<(), ChannelError> {
        let interleaved = self.accessors.normalised_floats::<1>(sampler.output)?;
        let interleaved = interleaved.into_flattened();
        self.charge_for_keys::<f32>(interleaved.len())?;
        let morphs = self.morphs_of_node.get(&node).cloned().unwrap_or_default();
        let target_count = morphs.len();
        if target_count > 0 && interleaved.len() % target_count != 0 {
            let cause = inconsistent!(
                "node {node} has {target_count} morph targets, which do not divide its {} weight keys",
                interleaved.len()
            );
            return Err(cause.into());
        }

        let budget = &self.accessors.budget;
        budget.charge(target_count as u64 * MORPH_CURVE_BYTES, || {
            format!("animating the morph targets of node {node}")
        })?;
        for (target, morph) in morphs.enumerate() {
            let keys = interleaved.chunks_exact(target_count);
            let weights = keys.map(|key| key[target]).collect();
            let curve = Curve::new(sampler.interpolation(), times.clone(), weights)?;
            clip.morphs.insert(morph, curve);
        }
        Ok(())
    }
}
