//! Fits a *garment* to a body. A garment is a file whose meshes are worn on the pose of another.
//!
//! Its bones are matched with the body's by name. Its skin keeps its own inverse bind matrices, and
//! the bones that the body lacks, such as a cape's, are added after the body's.

use glam::{Affine3A, Mat3A, Vec3A};

use super::humanoid::Roles;
use super::share::{NameMatch, Spaces};
use super::skeleton::{JointKind, joint_kinds};
use crate::error::BuildError;
use crate::math::Trs;
use crate::rig::{Bind, Joint, Limb, Morph, Rig, Role, Side};

/// Two binds are the same if no vertex is further apart than this share of the body's size.
const SAME_BIND_TOLERANCE: f32 = 3e-5;

/// A garment's rig, put on a body's.
#[derive(Debug)]
pub struct Fit {
    /// It has the body's joints, binds and morph targets, and after each of these the garment's own.
    pub rig: Rig,
    /// For each bind of the garment, where it has gone. `None` if it moves no vertex.
    pub entries: Vec<Option<FittedEntry>>,
    /// For each morph target of the garment, its index in `rig`. Those of one mesh stay together.
    pub morphs: Vec<usize>,
    /// How many of the body's units one of the garment's is.
    pub scale: f32,
}

/// One of a garment's binds, as indices into the binds of [`Fit::rig`].
#[derive(Clone, Copy, Debug)]
pub struct FittedEntry {
    /// The garment's own.
    pub own: usize,
    /// One of the body's that is the same, and so is in the character's palette anyway.
    pub shared: Option<usize>,
}

/// Where one of the garment's nodes is: on a joint of the fitted rig.
#[derive(Clone, Copy)]
struct Place {
    joint: usize,
    joint_from_node: Affine3A,
}

impl Fit {
    /// Fails if the garment was made for another skeleton.
    pub fn new(body: &Rig, garment: &Rig) -> Result<Self, BuildError> {
        let map = NameMatch::new(body, garment, &[]);
        let spaces = Spaces::new(&map);
        let mut joints = body.joints().to_vec();
        let places = place_nodes(&map, &spaces, &mut joints);
        let brings_bones = joints.len() > body.joints().len();
        if is_for_other_skeleton(&map, brings_bones) {
            return Err(BuildError::OtherSkeleton);
        }

        let mut binds = body.binds().to_vec();
        let mut entries = Vec::new();
        for bind in garment.binds() {
            if bind.vertices.is_empty() {
                entries.push(None);
                continue;
            }
            let fitted = fit_bind(bind, places[bind.joint]);
            entries.push(Some(FittedEntry {
                own: binds.len(),
                shared: find_same_bind(body, &fitted),
            }));
            binds.push(fitted);
        }

        let mut morphs = body.morphs().to_vec();
        let mut morph_indices = Vec::new();
        for of_mesh in garment.morphs().chunk_by(|a, b| a.joint == b.joint) {
            let first_in_body = find_same_morphs(body, of_mesh);
            let first = first_in_body.unwrap_or(morphs.len());
            morph_indices.extend(first..first + of_mesh.len());
            if first_in_body.is_none() {
                let joint = places[of_mesh[0].joint].joint;
                for morph in of_mesh {
                    morphs.push(Morph::new(&morph.name, joint, morph.rest));
                }
            }
        }

        Ok(Self {
            rig: Rig::new(joints, binds, morphs)?.with_roles(body.roles.clone()),
            entries,
            morphs: morph_indices,
            scale: spaces.model.scale,
        })
    }
}

/// Finds the place of each of the garment's nodes, and appends the bones that it brings to `joints`.
fn place_nodes(map: &NameMatch, spaces: &Spaces, joints: &mut Vec<Joint>) -> Vec<Place> {
    let (body, garment) = (map.target, map.source);
    let mut matches = vec![None; garment.joints().len()];
    for joint in map.driven_joints() {
        if let Some(node) = map.source_of(joint) {
            matches[node] = Some(joint);
        }
    }
    let body_kinds = joint_kinds(body);
    let kinds = joint_kinds(garment);
    let is_own_bone = find_own_bones(garment, &kinds, &matches);
    let origin = Place {
        joint: 0,
        joint_from_node: body.rest_pose()[0].inverse() * spaces.model.to_affine(),
    };

    let mut places: Vec<Place> = Vec::new();
    for (index, node) in garment.joints().iter().enumerate() {
        let parent = node.parent.map_or(origin, |parent| places[parent]);
        let on_parent = Place {
            joint: parent.joint,
            joint_from_node: parent.joint_from_node * node.rest.to_affine(),
        };
        let are_both_meshes =
            |joint: usize| kinds[index] == JointKind::Mesh && body_kinds[joint] == JointKind::Mesh;

        places.push(match matches[index] {
            // Two helmets may share a name and not a place.
            Some(joint) if are_both_meshes(joint) => on_parent.moved_to_child(body, joint),
            Some(joint) => Place {
                joint,
                joint_from_node: spaces.of(Some(joint)).to_affine(),
            },
            None if is_own_bone[index] => {
                let joint_from_node = spaces.bones.to_affine();
                let rest = Trs::from_affine(on_parent.joint_from_node * joint_from_node.inverse());
                joints.push(Joint::new(&node.name, Some(parent.joint), rest));
                Place {
                    joint: joints.len() - 1,
                    joint_from_node,
                }
            }
            None => on_parent,
        });
    }
    places
}

impl Place {
    /// The same place at rest, but moving with `child`, if that is a child of its joint.
    fn moved_to_child(self, body: &Rig, child: usize) -> Self {
        let child_from_joint = body.rest[child].to_affine().inverse();
        if body.joints()[child].parent != Some(self.joint) || !child_from_joint.is_finite() {
            return self;
        }
        Self {
            joint: child,
            joint_from_node: child_from_joint * self.joint_from_node,
        }
    }
}

/// For each node, whether it is a bone that the body lacks: one that moves the garment's skin, or is
/// in a chain with one that does.
fn find_own_bones(garment: &Rig, kinds: &[JointKind], matches: &[Option<usize>]) -> Vec<bool> {
    let is_unmatched = |node: usize, kind| matches[node].is_none() && kinds[node] == kind;
    let nodes = 0..kinds.len();
    let mut is_own: Vec<bool> = nodes
        .clone()
        .map(|node| is_unmatched(node, JointKind::Weighted))
        .collect();
    // Spread to the weightless bones of the skin: first up each chain, and then down.
    for node in nodes.clone().rev() {
        if let Some(parent) = garment.joints()[node].parent {
            is_own[parent] |= is_own[node] && is_unmatched(parent, JointKind::InSkin);
        }
    }
    for node in nodes {
        if let Some(parent) = garment.joints()[node].parent {
            is_own[node] |= is_own[parent] && is_unmatched(node, JointKind::InSkin);
        }
    }
    is_own
}

/// A few names, such as "root" or "Head", are in any two skeletons. A garment that was matched by
/// those alone would stand beside the body in its rest pose.
fn is_for_other_skeleton(map: &NameMatch, brings_bones: bool) -> bool {
    if map.driven_joints().next().is_none() {
        return true;
    }
    if !brings_bones {
        return false;
    }
    let roles = Roles::of(map.source);
    let thigh = roles.get(Role::Limb(Side::Left, Limb::UpperLeg));
    let has_other_legs = thigh.is_some_and(|thigh| !map.is_source_matched(thigh));
    map.hips().is_none() || (roles.is_humanoid() && has_other_legs)
}

fn fit_bind(bind: &Bind, place: Place) -> Bind {
    let growth = place.joint_from_node.matrix3.x_axis.length();
    Bind {
        joint: place.joint,
        joint_from_bind: place.joint_from_node * bind.joint_from_bind,
        vertices: bind.vertices.transformed(place.joint_from_node),
        morph_reach: bind.morph_reach * growth,
    }
}

/// A bind of the body that puts the vertices of `fitted` where that does.
fn find_same_bind(body: &Rig, fitted: &Bind) -> Option<usize> {
    let bind_from_joint = fitted.joint_from_bind.inverse();
    body.binds().iter().position(|bind| {
        if bind.joint != fitted.joint {
            return false;
        }
        let difference = bind.joint_from_bind * bind_from_joint;
        let radii = Vec3A::splat(fitted.vertices.radius());
        let by_turn = (difference.matrix3 - Mat3A::IDENTITY).abs() * radii;
        let distance = by_turn.max_element() + difference.translation.length();
        distance * body.joint_scale(bind.joint) <= SAME_BIND_TOLERANCE * body.size()
    })
}

/// Where the body has morph targets with the names of one mesh's, in their order.
fn find_same_morphs(body: &Rig, of_mesh: &[Morph]) -> Option<usize> {
    let is_same = |(own, worn): (&Morph, &Morph)| own.is_namesake_of(worn);
    let mut runs = body.morphs().windows(of_mesh.len());
    runs.position(|run| run.iter().zip(of_mesh).all(is_same))
}
