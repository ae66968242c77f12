//! Reads an avatar's spring bones: `VRMC_springBone` in VRM 1.0, and `secondaryAnimation` in 0.x.
//!
//! VRM gives its settings as what happens in one frame. They are converted to rates and
//! accelerations that give the same motion at the 60 frames a second that avatars are tuned at.

use glam::Vec3;
use serde_json::Value;
use throng_core::backend::{MAX_SPRING_BONES, MAX_SPRING_COLLIDERS};
use throng_core::{Capsule, Rig, SpringChain};

use crate::warning::{Warning, Warnings};

const FRAMES_PER_SECOND: f32 = 60.0;
/// A bone keeps at least this share of its speed in each frame, since no finite rate stops it dead.
const MIN_KEPT_SPEED: f32 = 1e-3;
/// How long VRM 0.x takes a bone with no children to be, in metres.
const LEAF_LENGTH: f32 = 0.07;

/// What a spring has if the file leaves its `stiffness` or its `dragForce` out.
const DEFAULT_STIFFNESS: f32 = 1.0;
const DEFAULT_DRAG_FORCE: f32 = 0.5;

struct Collider {
    joint: usize,
    /// In the joint's space.
    capsule: Capsule,
}

/// Makes a chain of each bone, since VRM 1.0 gives each its own settings.
pub(super) struct SpringReader<'a> {
    rig: &'a Rig,
    joint_of_node: &'a [Option<usize>],
    chains: Vec<SpringChain>,
    /// Whether anything has been left out.
    is_incomplete: bool,
}

impl<'a> SpringReader<'a> {
    pub(super) fn new(rig: &'a Rig, joint_of_node: &'a [Option<usize>]) -> Self {
        Self {
            rig,
            joint_of_node,
            chains: Vec::new(),
            is_incomplete: false,
        }
    }

    pub(super) fn finish(self, warnings: &mut Warnings) -> Vec<SpringChain> {
        if self.is_incomplete {
            warnings.add(Warning::SpringsIgnored);
        }
        self.chains
    }

    /// Reads `VRMC_springBone`. Each of a spring's joints points at the next, and the last is only
    /// a tip.
    pub(super) fn read_version_1(&mut self, extension: &Value) {
        for spring in items(&extension["springs"]) {
            let groups = pick(&extension["colliderGroups"], &spring["colliderGroups"]);
            let colliders =
                groups.flat_map(|group| pick(&extension["colliders"], &group["colliders"]));
            let colliders = self.read_colliders(colliders.map(|collider| {
                let shapes = &collider["shape"];
                let shape = shapes.get("capsule").unwrap_or(&shapes["sphere"]);
                let start = vector(&shape["offset"], Vec3::ZERO);
                let end = vector(&shape["tail"], start);
                let capsule = Capsule::new(start, end, number(&shape["radius"], 0.0));
                (&collider["node"], capsule)
            }));

            for [settings, next] in items(&spring["joints"]).array_windows() {
                let joint = self.resolve_node(&settings["node"]);
                let next_joint = self.resolve_node(&next["node"]);
                if let (Some(joint), Some(next_joint)) = (joint, next_joint) {
                    let rest_pose = self.rig.rest_pose();
                    let tip = (rest_pose[joint].inverse() * rest_pose[next_joint]).translation;
                    self.add_bone(joint, tip.into(), settings, &spring["center"], &colliders);
                }
            }
        }
    }

    /// Reads `secondaryAnimation`. Each group lists some bones, and its settings apply to those and
    /// to every bone below them.
    pub(super) fn read_version_0(&mut self, extension: &Value) {
        let mut children = vec![Vec::new(); self.rig.joints().len()];
        for (index, joint) in self.rig.joints().iter().enumerate() {
            if let Some(parent) = joint.parent {
                children[parent].push(index);
            }
        }

        for group in items(&extension["boneGroups"]) {
            let collider_groups = pick(&extension["colliderGroups"], &group["colliderGroups"]);
            let colliders = self.read_colliders(collider_groups.flat_map(|on_node| {
                items(&on_node["colliders"]).iter().map(|sphere| {
                    // These offsets were written in Unity's space, whose Z points the other way.
                    let centre = vector(&sphere["offset"], Vec3::ZERO) * Vec3::new(1.0, 1.0, -1.0);
                    let capsule = Capsule::sphere(centre, number(&sphere["radius"], 0.0));
                    (&on_node["node"], capsule)
                })
            }));

            let tops = items(&group["bones"]).iter();
            let mut unvisited: Vec<usize> = tops.filter_map(|top| self.resolve_node(top)).collect();
            while let Some(joint) = unvisited.pop() {
                if self.is_full() {
                    self.is_incomplete = true;
                    break;
                }
                let tip = match children[joint].first() {
                    Some(&child) => self.rig.joints()[child].rest.translation.into(),
                    None => self.tip_of_leaf(joint),
                };
                self.add_bone(joint, tip, group, &group["center"], &colliders);
                unvisited.extend(&children[joint]);
            }
        }
    }

    /// The tip of a bone that has no children, in its own space. It carries straight on in the
    /// direction from its parent to it.
    fn tip_of_leaf(&self, joint: usize) -> Vec3 {
        let rest = &self.rig.joints()[joint].rest;
        let direction = (rest.rotation.conjugate() * rest.translation).normalize_or_zero();
        Vec3::from(direction) * LEAF_LENGTH / self.rig.joint_scale(joint)
    }

    /// The joint of a node. If the rig has none, this records that something was left out.
    fn resolve_node(&mut self, node: &Value) -> Option<usize> {
        let joint = index(node).and_then(|node| *self.joint_of_node.get(node)?);
        self.is_incomplete |= joint.is_none();
        joint
    }

    fn is_full(&self) -> bool {
        self.chains.len() >= MAX_SPRING_BONES
    }

    /// Each item is a node, and a shape in its space.
    fn read_colliders<'v>(
        &mut self,
        mut shapes: impl Iterator<Item = (&'v Value, Capsule)>,
    ) -> Vec<Collider> {
        let mut colliders = Vec::new();
        for (node, capsule) in shapes.by_ref().take(MAX_SPRING_COLLIDERS) {
            if let Some(joint) = self.resolve_node(node) {
                colliders.push(Collider { joint, capsule });
            }
        }
        self.is_incomplete |= shapes.next().is_some();
        colliders
    }

    fn add_bone(
        &mut self,
        joint: usize,
        tip: Vec3,
        settings: &Value,
        centre: &Value,
        colliders: &[Collider],
    ) {
        if self.is_full() {
            self.is_incomplete = true;
            return;
        }
        // The misspelling is VRM 0.x's own.
        let stiffness = settings.get("stiffiness").unwrap_or(&settings["stiffness"]);
        let scale = self.rig.joint_scale(joint);
        let stiffness =
            FRAMES_PER_SECOND * number(stiffness, DEFAULT_STIFFNESS) / (tip.length() * scale);
        // A bone of no length gives no finite stiffness.
        let stiffness = if stiffness.is_finite() {
            stiffness
        } else {
            0.0
        };

        let drag_force = number(&settings["dragForce"], DEFAULT_DRAG_FORCE);
        let kept_speed = (1.0 - drag_force).clamp(MIN_KEPT_SPEED, 1.0);
        let slowing = -FRAMES_PER_SECOND * kept_speed.ln();
        // With a centre, a spring's motion is measured from that node, so travel does not drag it.
        let has_centre = index(centre).is_some();

        let gravity_direction = vector(&settings["gravityDir"], Vec3::NEG_Y);
        let gravity = FRAMES_PER_SECOND * number(&settings["gravityPower"], 0.0);
        let mut chain = SpringChain::single(joint, tip)
            .with_stiffness(stiffness)
            .with_damping(if has_centre { slowing } else { 0.0 })
            .with_drag(if has_centre { 0.0 } else { slowing })
            .with_gravity(gravity_direction * gravity)
            .with_radius(number(&settings["hitRadius"], 0.0) / scale);
        for collider in colliders {
            chain = chain.with_collider(collider.joint, collider.capsule);
        }
        self.chains.push(chain);
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn index(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

/// The items of `list` at `indices`. To bound the work that a file can demand, it stops one past the
/// limit on colliders, which is enough for `read_colliders` to see that there are too many.
fn pick<'v>(list: &'v Value, indices: &'v Value) -> impl Iterator<Item = &'v Value> {
    let indices = items(indices).iter().take(MAX_SPRING_COLLIDERS + 1);
    indices.filter_map(|position| items(list).get(index(position)?))
}

fn number(value: &Value, default: f32) -> f32 {
    value.as_f64().map_or(default, |number| number as f32)
}

/// Version 1.0 writes a vector as a list, and 0.x as an object.
fn vector(value: &Value, default: Vec3) -> Vec3 {
    let component =
        |axis: usize, name: &str| number(value.get(name).unwrap_or(&value[axis]), default[axis]);
    Vec3::new(component(0, "x"), component(1, "y"), component(2, "z"))
}
