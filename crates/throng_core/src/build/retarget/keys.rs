//! Turns the target's poses over a clip into curves.
//!
//! All joints have their keys at the same times, which is what a clip stores and plays best. Those
//! are the source's own, and more wherever the way between two of them is not straight.

use std::sync::Arc;

use glam::{Affine3A, Mat3A};

use super::Retargeter;
use crate::build::curves::{ClipCurves, JointCurves};
use crate::curve::{Curve, Interpolation};
use crate::error::BuildError;
use crate::math::Trs;

/// How far interpolation may miss a pose, in radians and as a share of the rig's size.
const ANGLE_TOLERANCE: f32 = 0.01;
const DISTANCE_TOLERANCE: f32 = 1e-3;

/// The most times that the span between two of the source's keys is halved.
const MAX_HALVINGS: u32 = 6;

/// A joint that stays within this share of the rig's size of its place at rest gets no
/// translation keys.
const STILL_TOLERANCE: f32 = 2e-5;

/// The most joints that are posed, and the most keys that are made, for one clip.
const MAX_POSED_JOINTS: usize = 1 << 28;
const MAX_KEYS: usize = 1 << 23;

/// The transform of each link's joint on its parent, at one time.
struct Frame {
    time: f32,
    locals: Vec<Trs>,
}

struct Sampler<'a> {
    retargeter: &'a Retargeter<'a>,
    source_curves: &'a ClipCurves,
    /// For each joint of the target, the index of its link.
    link_of_joint: Vec<Option<usize>>,
    frames: Vec<Frame>,
}

pub(super) fn curves_of(
    retargeter: &Retargeter,
    source_curves: &ClipCurves,
) -> Result<ClipCurves, BuildError> {
    let skeleton = &retargeter.target.skeleton;
    let mut sampler = Sampler {
        retargeter,
        source_curves,
        link_of_joint: vec![None; skeleton.len()],
        frames: Vec::new(),
    };
    for (index, link) in retargeter.links.iter().enumerate() {
        sampler.link_of_joint[link.joint] = Some(index);
    }

    let joint_count = skeleton.len() + retargeter.source.skeleton.len();
    let max_frames = (MAX_POSED_JOINTS / joint_count).min(MAX_KEYS / retargeter.links.len().max(1));
    let times = key_times(source_curves);
    for &time in &times {
        if times.len().max(sampler.frames.len()) > max_frames {
            return Err(BuildError::ClipTooLarge);
        }
        sampler.extend_to(sampler.frame_at(time), 0);
    }
    sampler.into_curves()
}

/// The times of all keys of a clip's joints, and the moment before each jump.
fn key_times(curves: &ClipCurves) -> Vec<f32> {
    let mut times = vec![0.0];
    for joint_curves in curves.joints.values() {
        times.extend(joint_curves.key_times());
        times.extend(joint_curves.jump_times().into_iter().map(f32::next_down));
    }
    times.retain(|&time| time >= 0.0);
    times.sort_by(f32::total_cmp);
    times.dedup();
    times
}

impl Sampler<'_> {
    /// Adds a frame, and before it as many as it takes to get there from the last.
    fn extend_to(&mut self, end: Frame, halvings: u32) {
        if halvings < MAX_HALVINGS
            && let Some(middle) = self.frame_needed_before(&end)
        {
            self.extend_to(middle, halvings + 1);
            self.extend_to(end, halvings + 1);
        } else {
            self.frames.push(end);
        }
    }

    /// The frame half way from the last one to `end`, if interpolating between those would miss it.
    fn frame_needed_before(&self, end: &Frame) -> Option<Frame> {
        let start = self.frames.last()?;
        let time = start.time.midpoint(end.time);
        let has_middle = start.time < time && time < end.time;
        if !has_middle {
            return None;
        }
        let middle = self.frame_at(time);
        (!self.is_half_way(&middle, start, end)).then_some(middle)
    }

    /// Whether interpolating from `start` to `end` passes every joint of `middle`, within tolerance.
    fn is_half_way(&self, middle: &Frame, start: &Frame, end: &Frame) -> bool {
        let rig = self.retargeter.target.skeleton.rig;
        let mut links = self.retargeter.links.iter().enumerate();
        links.all(|(index, link)| {
            let [middle, start, end] = [middle, start, end].map(|frame| frame.locals[index]);
            let rotation = start.rotation.slerp(end.rotation, 0.5);
            let translation = start.translation.midpoint(end.translation);
            let angle = rotation.angle_between(middle.rotation);
            let distance = translation.distance(middle.translation) * rig.parent_scale(link.joint);
            angle < ANGLE_TOLERANCE && distance < DISTANCE_TOLERANCE * rig.size()
        })
    }

    fn frame_at(&self, time: f32) -> Frame {
        let skeleton = &self.retargeter.target.skeleton;
        let pose = self.retargeter.pose_at(self.source_curves, time);
        let mut locals = vec![Trs::IDENTITY; pose.len()];
        let mut model_from_joint: Vec<Affine3A> = Vec::with_capacity(skeleton.len());
        for (joint, link) in self.link_of_joint.iter().enumerate() {
            let parent = skeleton.parent(joint);
            let model_from_parent =
                parent.map_or(Affine3A::IDENTITY, |parent| model_from_joint[parent]);
            let mut local = skeleton.local[joint];
            if let Some(link) = *link {
                let wanted = Affine3A {
                    matrix3: Mat3A::from_quat(pose[link].turn) * skeleton.model[joint].matrix3,
                    translation: pose[link].position,
                };
                local = skeleton
                    .local_from(joint, model_from_parent.inverse() * wanted)
                    .unwrap_or(local);
                locals[link] = local;
            }
            model_from_joint.push(model_from_parent * local.to_affine());
        }
        Frame { time, locals }
    }

    fn into_curves(self) -> Result<ClipCurves, BuildError> {
        let skeleton = &self.retargeter.target.skeleton;
        let rig = skeleton.rig;
        let times: Arc<[f32]> = self.frames.iter().map(|frame| frame.time).collect();
        let mut curves = ClipCurves::new(&self.source_curves.name);
        curves.duration = self.source_curves.duration;

        for (joint, link) in self.link_of_joint.iter().enumerate() {
            let rest = rig.rest[joint];
            let mut joint_curves = JointCurves::default();
            match *link {
                Some(link) => {
                    let locals = self.frames.iter().map(|frame| frame.locals[link]);
                    let rotations = locals.clone().map(|local| local.rotation).collect();
                    joint_curves.rotation =
                        Some(Curve::new(Interpolation::Linear, times.clone(), rotations)?);

                    let translations: Vec<_> = locals.map(|local| local.translation).collect();
                    let tolerance = STILL_TOLERANCE * rig.size() / rig.parent_scale(joint);
                    let moves = translations
                        .iter()
                        .any(|place| place.distance(rest.translation) > tolerance);
                    if moves {
                        let curve = Curve::new(Interpolation::Linear, times.clone(), translations)?;
                        joint_curves.translation = Some(curve);
                    }
                }
                // A joint that follows nothing is held in the reference pose.
                None if skeleton.local[joint] != rest => {
                    joint_curves.translation =
                        Some(Curve::constant(skeleton.local[joint].translation));
                    joint_curves.rotation = Some(Curve::constant(skeleton.local[joint].rotation));
                }
                None => continue,
            }
            curves.joints.insert(joint, joint_curves);
        }
        Ok(curves)
    }
}
