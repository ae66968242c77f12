//! glTF sampling and the documented rules of blending, in `f64`.
//!
//! The random tests take their expected poses from here, so it uses nothing of the product.

use glam::{DMat4, DQuat, DVec3, DVec4, Vec4};

/// How a track gets from one key to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    Step,
    Linear,
    Cubic,
}

/// The keys of one channel of one joint, as glTF has them.
#[derive(Clone, Debug)]
pub struct Track {
    pub method: Method,
    /// Seconds, in order. There is at least one.
    pub times: Vec<f32>,
    /// A value for each time. A cubic track has three: in-tangent, value and out-tangent.
    pub values: Vec<Vec4>,
}

/// A channel with no track is at rest.
#[derive(Clone, Debug)]
pub struct JointTracks {
    pub translation: Option<Track>,
    pub rotation: Option<Track>,
    pub scale: Option<Track>,
}

#[derive(Clone, Debug)]
pub struct Clip {
    pub joints: Vec<JointTracks>,
}

/// A joint's transform in its parent's space, or the difference between two of them.
#[derive(Clone, Copy, Debug)]
pub struct Local {
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
}

/// A [`Local`] for each joint.
pub type Pose = Vec<Local>;

pub struct Skeleton {
    /// Each comes before its children.
    pub parents: Vec<Option<usize>>,
    pub rest: Pose,
}

/// The two keys around a time. Outside a track's times, both are its first key or its last.
struct Span {
    start_key: usize,
    end_key: usize,
    seconds: f64,
    /// How far the time is from the one key to the other, in 0..1.
    fraction: f64,
}

impl Track {
    fn span_at(&self, time: f64) -> Span {
        let keys_passed = self.times.partition_point(|&key| f64::from(key) <= time);
        let start_key = keys_passed.saturating_sub(1);
        let end_key = keys_passed.min(self.times.len() - 1);
        let start_time = f64::from(self.times[start_key]);
        let seconds = f64::from(self.times[end_key]) - start_time;
        let fraction = if start_key == end_key {
            0.0
        } else {
            (time - start_time) / seconds
        };
        Span {
            start_key,
            end_key,
            seconds,
            fraction,
        }
    }

    /// Interpolates each component on its own.
    fn components_at(&self, time: f64) -> DVec4 {
        let span = self.span_at(time);
        let value = |index: usize| self.values[index].as_dvec4();
        match self.method {
            Method::Step => value(span.start_key),
            Method::Linear => value(span.start_key).lerp(value(span.end_key), span.fraction),
            Method::Cubic => {
                let [_, start, out_tangent] =
                    [0, 1, 2].map(|part| value(3 * span.start_key + part));
                let [in_tangent, end, _] = [0, 1, 2].map(|part| value(3 * span.end_key + part));
                let square = span.fraction * span.fraction;
                let cube = square * span.fraction;
                start * (2.0 * cube - 3.0 * square + 1.0)
                    + out_tangent * span.seconds * (cube - 2.0 * square + span.fraction)
                    + end * (3.0 * square - 2.0 * cube)
                    + in_tangent * span.seconds * (cube - square)
            }
        }
    }

    fn rotation_at(&self, time: f64) -> DQuat {
        if self.method != Method::Linear {
            return DQuat::from_vec4(self.components_at(time).normalize());
        }
        let span = self.span_at(time);
        let key = |index: usize| DQuat::from_vec4(self.values[index].as_dvec4().normalize());
        slerp(key(span.start_key), key(span.end_key), span.fraction).normalize()
    }
}

impl Clip {
    /// The time of its last key.
    pub fn duration(&self) -> f64 {
        let mut duration = 0.0;
        for joint in &self.joints {
            let tracks = [&joint.translation, &joint.rotation, &joint.scale];
            for track in tracks.into_iter().flatten() {
                duration = f32::max(duration, *track.times.last().unwrap());
            }
        }
        duration.into()
    }
}

impl Skeleton {
    pub fn sample(&self, clip: &Clip, time: f64) -> Pose {
        let mut pose = self.rest.clone();
        for (local, tracks) in pose.iter_mut().zip(&clip.joints) {
            if let Some(track) = &tracks.translation {
                local.translation = track.components_at(time).truncate();
            }
            if let Some(track) = &tracks.rotation {
                local.rotation = track.rotation_at(time);
            }
            if let Some(track) = &tracks.scale {
                local.scale = track.components_at(time).truncate();
            }
        }
        pose
    }

    /// Each joint's matrix in model space.
    pub fn matrices(&self, pose: &Pose) -> Vec<DMat4> {
        let mut matrices: Vec<DMat4> = Vec::new();
        for (local, parent) in pose.iter().zip(&self.parents) {
            let model_from_parent = parent.map_or(DMat4::IDENTITY, |parent| matrices[parent]);
            let parent_from_joint = DMat4::from_scale_rotation_translation(
                local.scale,
                local.rotation,
                local.translation,
            );
            matrices.push(model_from_parent * parent_from_joint);
        }
        matrices
    }

    /// Whether `joint` is `root` or descends from it.
    pub fn is_in_branch(&self, joint: usize, root: usize) -> bool {
        let mut chain = std::iter::successors(Some(joint), |&joint| self.parents[joint]);
        chain.any(|ancestor| ancestor == root)
    }
}

/// Interpolates along the shorter arc.
fn slerp(start: DQuat, end: DQuat, fraction: f64) -> DQuat {
    let turn = start.inverse() * end;
    let shorter_turn = if turn.w < 0.0 { -turn } else { turn };
    start * DQuat::from_scaled_axis(shorter_turn.to_scaled_axis() * fraction)
}

/// Moves each joint from `start` towards `end`, by that joint's weight.
pub fn blend(start: &Pose, end: &Pose, weight_of: impl Fn(usize) -> f64) -> Pose {
    let blend_joint = |joint: usize| {
        let weight = weight_of(joint);
        Local {
            translation: start[joint]
                .translation
                .lerp(end[joint].translation, weight),
            rotation: slerp(start[joint].rotation, end[joint].rotation, weight),
            scale: start[joint].scale.lerp(end[joint].scale, weight),
        }
    };
    (0..start.len()).map(blend_joint).collect()
}

/// What has to be added to `base` to give `pose`.
pub fn difference(pose: &Pose, base: &Pose) -> Pose {
    let subtract_joint = |joint: usize| Local {
        translation: pose[joint].translation - base[joint].translation,
        rotation: base[joint].rotation.inverse() * pose[joint].rotation,
        scale: pose[joint].scale / base[joint].scale,
    };
    (0..pose.len()).map(subtract_joint).collect()
}

/// Adds a difference to each joint, by that joint's weight.
pub fn add(pose: &Pose, difference: &Pose, weight_of: impl Fn(usize) -> f64) -> Pose {
    let no_difference = Local {
        translation: DVec3::ZERO,
        rotation: DQuat::IDENTITY,
        scale: DVec3::ONE,
    };
    let weighted = blend(&vec![no_difference; pose.len()], difference, weight_of);
    let add_joint = |joint: usize| Local {
        translation: pose[joint].translation + weighted[joint].translation,
        rotation: pose[joint].rotation * weighted[joint].rotation,
        scale: pose[joint].scale * weighted[joint].scale,
    };
    (0..pose.len()).map(add_joint).collect()
}
