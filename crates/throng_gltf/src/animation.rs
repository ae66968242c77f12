//! Reads a file's animations as curves.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use glam::{Quat, Vec3A};
use serde::Deserialize;
use throng_core::{BuildError, ClipCurves, Curve, Interpolation};

use crate::accessor::Accessors;
use crate::error::{Cause, Warning, Warnings, inconsistent, item};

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
    sampler: usize,
    target: Target,
}

#[derive(Deserialize)]
struct Target {
    node: Option<usize>,
    path: Path,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Path {
    Translation,
    Rotation,
    Scale,
    Weights,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Sampler {
    input: usize,
    output: usize,
    #[serde(default)]
    interpolation: Method,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Method {
    #[default]
    Linear,
    Step,
    CubicSpline,
}

pub(crate) struct Reader<'a> {
    pub(crate) accessors: &'a Accessors<'a>,
    pub(crate) joint_of: &'a [Option<usize>],
    pub(crate) node_morphs: &'a HashMap<usize, Range<usize>>,
    /// Key times by accessor. Most channels of a clip share one list.
    pub(crate) times: HashMap<usize, Arc<[f32]>>,
}

impl Reader<'_> {
    pub(crate) fn read(
        &mut self,
        index: usize,
        animation: &Animation,
        warnings: &mut Warnings,
    ) -> Result<ClipCurves, Cause> {
        let mut clip = ClipCurves::new(animation.name.clone().unwrap_or_default());
        for channel in &animation.channels {
            let (Some(node), path) = (
                channel
                    .target
                    .node
                    .filter(|_| channel.target.path != Path::Other),
                channel.target.path,
            ) else {
                warnings.add(Warning::ChannelsIgnored);
                continue;
            };
            let sampler = item(&animation.samplers, channel.sampler, "animation sampler")?;
            self.add_channel(&mut clip, node, path, sampler)?
                .map_err(|error| {
                    let path = format!("{path:?}").to_lowercase();
                    Cause::Unusable(
                        format!("clip {index} {:?}, {path} of node {node}", clip.name),
                        error,
                    )
                })?;
        }
        Ok(clip)
    }

    fn add_channel(
        &mut self,
        clip: &mut ClipCurves,
        node: usize,
        path: Path,
        sampler: &Sampler,
    ) -> Result<Result<(), BuildError>, Cause> {
        let times = match self.times.get(&sampler.input) {
            Some(times) => times.clone(),
            None => {
                let times: Arc<[f32]> = self
                    .accessors
                    .floats::<1>(sampler.input)?
                    .into_flattened()
                    .into();
                self.times.entry(sampler.input).or_insert(times).clone()
            }
        };
        // A channel on a node that is not in the rig still counts towards the clip's length.
        clip.duration = times
            .last()
            .filter(|last| last.is_finite())
            .map_or(clip.duration, |last| last.max(clip.duration));
        let Some(joint) = *item(self.joint_of, node, "node")? else {
            return Ok(Ok(()));
        };
        let method = match sampler.interpolation {
            Method::Linear => Interpolation::Linear,
            Method::Step => Interpolation::Step,
            Method::CubicSpline => Interpolation::Cubic,
        };
        Ok(match path {
            Path::Translation | Path::Scale => {
                let values = self
                    .accessors
                    .floats(sampler.output)?
                    .into_iter()
                    .map(Vec3A::from_array)
                    .collect();
                let curves = clip.joints.entry(joint).or_default();
                let slot = if path == Path::Scale {
                    &mut curves.scale
                } else {
                    &mut curves.translation
                };
                Curve::new(method, times, values).map(|curve| *slot = Some(curve))
            }
            Path::Rotation => {
                let values = self
                    .accessors
                    .unit_floats(sampler.output)?
                    .into_iter()
                    .map(Quat::from_array)
                    .collect();
                Curve::new(method, times, values)
                    .map(|curve| clip.joints.entry(joint).or_default().rotation = Some(curve))
            }
            Path::Weights => {
                let morphs = self.node_morphs.get(&node).cloned().unwrap_or_default();
                let values = self
                    .accessors
                    .unit_floats::<1>(sampler.output)?
                    .into_flattened();
                if !morphs.is_empty() && values.len() % morphs.len() != 0 {
                    return Err(inconsistent!(
                        "node {node} has {} morph targets, which do not divide its {} weight keys",
                        morphs.len(),
                        values.len()
                    ));
                }
                morphs.clone().enumerate().try_for_each(|(target, morph)| {
                    let values = values
                        .iter()
                        .skip(target)
                        .step_by(morphs.len())
                        .copied()
                        .collect();
                    Curve::new(method, times.clone(), values)
                        .map(|curve| drop(clip.morphs.insert(morph, curve)))
                })
            }
            Path::Other => Ok(()),
        })
    }
}
