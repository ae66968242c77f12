//! Strategies for random rigs and clips, each made both for the product and for the reference.

use std::fmt;
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3, Vec3A, Vec4};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use throng_core::{
    Bind, Bounds, Clip, ClipCurves, Curve, Interpolation, Joint, Keyable, Model, Rig, Trs,
};

use super::reference::{self, JointTracks, Local, Method, Skeleton, Track};
use crate::support::any_vector;

/// The clips in every random model.
pub const CLIP_COUNT: usize = 4;

/// A model whose joints are called `bone0`, `bone1` and so on, and its twin for the reference.
pub struct RandomModel {
    pub model: Arc<Model>,
    pub skeleton: Skeleton,
    pub clips: Vec<reference::Clip>,
}

/// A failure prints its input, and all of a model's keys would bury the message.
impl fmt::Debug for RandomModel {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "a model of {} joints", self.skeleton.rest.len())
    }
}

/// Models of sizes that pack into a workgroup in different ways, and one too large for it.
pub fn any_model(error_bound: f32) -> impl Strategy<Value = RandomModel> {
    select(&[1, 2, 7, 30, 67, 129, 256, 300])
        .prop_flat_map(move |joint_count| any_model_with(joint_count, error_bound))
}

pub fn any_model_with(joint_count: usize, error_bound: f32) -> impl Strategy<Value = RandomModel> {
    let joints = vec(any_joint(), joint_count);
    let clips = vec(any_clip(joint_count), CLIP_COUNT);
    (joints, clips).prop_map(move |(joints, clips)| build_model(&joints, clips, error_bound))
}

#[derive(Clone, Copy, Debug)]
enum Channel {
    Translation,
    Rotation,
    Scale,
}

/// Rotations stay well short of a half turn apart, where the shorter arc is a matter of rounding.
fn any_value(channel: Channel) -> impl Strategy<Value = Vec4> + Clone {
    any_vector(1.0).prop_map(move |vector| match channel {
        Channel::Translation => (vector * 0.3).extend(0.0),
        Channel::Rotation => Quat::from_scaled_axis(vector * 0.4).into(),
        Channel::Scale => (vector * 0.04 + 1.0).extend(0.0),
    })
}

#[derive(Debug)]
struct RandomJoint {
    /// Picks the parent from among the joints just before this one, or is `None` for a root.
    parent: Option<Index>,
    rest: Trs,
    bind_offset: Vec3,
    vertices_center: Vec3,
}

prop_compose! {
    fn any_joint()(
        parent in prop::option::weighted(0.95, any::<Index>()),
        translation in any_value(Channel::Translation),
        rotation in any_value(Channel::Rotation),
        scale in any_value(Channel::Scale),
        bind_offset in any_vector(1.0),
        vertices_center in any_vector(0.1),
    ) -> RandomJoint {
        let rest = Trs::new(translation.truncate(), Quat::from_vec4(rotation), scale.truncate());
        RandomJoint { parent, rest, bind_offset, vertices_center }
    }
}

/// The values of a track with `key_count` keys.
fn any_values(channel: Channel, method: Method, key_count: usize) -> BoxedStrategy<Vec<Vec4>> {
    let value = any_value(channel);
    match (method, channel) {
        (Method::Cubic, _) => {
            let tangent = any_vector(0.1).prop_map(|vector| vector.extend(0.0));
            let key = (tangent.clone(), value, tangent).prop_map(<[Vec4; 3]>::from);
            vec(key, key_count).prop_map(Vec::into_flattened).boxed()
        }
        // A quaternion and its negative are the same rotation, and files have both.
        (_, Channel::Rotation) => {
            let key = (value, select(&[1.0f32, -1.0])).prop_map(|(value, sign)| value * sign);
            vec(key, key_count).boxed()
        }
        _ => vec(value, key_count).boxed(),
    }
}

/// A third of channels have no track. Of the others, a third have times of their own.
fn any_track(
    channel: Channel,
    shared_times: Vec<f32>,
) -> impl Strategy<Value = Option<Track>> + use<> {
    let method = select(&[Method::Step, Method::Linear, Method::Linear, Method::Cubic]);
    let times = prop_oneof![2 => Just(shared_times), 1 => vec(0.0..2.0f32, 1..6)];
    let track = (method, times).prop_flat_map(move |(method, mut times)| {
        times.sort_by(f32::total_cmp);
        any_values(channel, method, times.len()).prop_map(move |values| Track {
            method,
            times: times.clone(),
            values,
        })
    });
    prop::option::weighted(2.0 / 3.0, track)
}

fn any_clip(joint_count: usize) -> impl Strategy<Value = reference::Clip> {
    (2..12usize).prop_flat_map(move |key_count| {
        let times: Vec<f32> = (0..key_count).map(|key| 0.05 + key as f32 / 7.0).collect();
        let tracks = [Channel::Translation, Channel::Rotation, Channel::Scale]
            .map(|channel| any_track(channel, times.clone()));
        let joint = tracks.prop_map(|[translation, rotation, scale]| JointTracks {
            translation,
            rotation,
            scale,
        });
        let root_values = any_values(Channel::Translation, Method::Linear, key_count);
        (vec(joint, joint_count), root_values).prop_map(move |(mut joints, values)| {
            // The first joint always moves, so that no clip is empty or lasts no time.
            joints[0].translation = Some(Track {
                method: Method::Linear,
                times: times.clone(),
                values,
            });
            reference::Clip { joints }
        })
    })
}

fn build_model(
    joints: &[RandomJoint],
    clips: Vec<reference::Clip>,
    error_bound: f32,
) -> RandomModel {
    let rig = build_rig(joints);
    let baked = clips
        .iter()
        .map(|clip| Arc::new(Clip::bake(&rig, &to_curves(clip), error_bound).unwrap()))
        .collect();
    let rest = joints.iter().map(|joint| Local {
        translation: joint.rest.translation.as_dvec3(),
        rotation: joint.rest.rotation.as_dquat().normalize(),
        scale: joint.rest.scale.as_dvec3(),
    });
    let skeleton = Skeleton {
        parents: (0..joints.len())
            .map(|joint| parent_of(joints, joint))
            .collect(),
        rest: rest.collect(),
    };
    RandomModel {
        model: Arc::new(Model::new("random", Arc::new(rig), baked)),
        skeleton,
        clips,
    }
}

/// A parent is never far before its child, which makes deep chains.
fn parent_of(joints: &[RandomJoint], joint: usize) -> Option<usize> {
    let candidates = joint.min(2 + joints.len() / 10);
    let choice = joints[joint].parent.filter(|_| candidates > 0)?;
    Some(joint - 1 - choice.index(candidates))
}

fn build_rig(random_joints: &[RandomJoint]) -> Rig {
    let mut joints = Vec::new();
    let mut binds = Vec::new();
    for (index, joint) in random_joints.iter().enumerate() {
        let parent = parent_of(random_joints, index);
        joints.push(Joint::new(format!("bone{index}"), parent, joint.rest));
        let mut bind = Bind::new(index, Affine3A::from_translation(joint.bind_offset));
        bind.vertices = Bounds::around(joint.vertices_center, Vec3::splat(0.2));
        binds.push(bind);
    }
    Rig::new(joints, binds, vec![]).unwrap()
}

fn to_curves(clip: &reference::Clip) -> ClipCurves {
    let mut curves = ClipCurves::new("");
    for (index, tracks) in clip.joints.iter().enumerate() {
        let joint = curves.joints.entry(index).or_default();
        joint.translation = to_curve(&tracks.translation, Vec3A::from_vec4);
        joint.rotation = to_curve(&tracks.rotation, Quat::from_vec4);
        joint.scale = to_curve(&tracks.scale, Vec3A::from_vec4);
    }
    curves
}

fn to_curve<T: Keyable>(track: &Option<Track>, convert: fn(Vec4) -> T) -> Option<Curve<T>> {
    let track = track.as_ref()?;
    let interpolation = match track.method {
        Method::Step => Interpolation::Step,
        Method::Linear => Interpolation::Linear,
        Method::Cubic => Interpolation::Cubic,
    };
    let values = track.values.iter().copied().map(convert).collect();
    Some(Curve::new(interpolation, track.times.clone().into(), values).unwrap())
}
