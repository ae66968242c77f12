//! A rig's joints in the pose that its mesh was modelled in, which is called the *reference pose*.
//!
//! That is usually the rest pose. But some exporters write whatever pose was on the screen as the
//! rest pose, and the true one is then only in the inverse bind matrices.

use glam::{Affine3A, Mat3A, Quat, Vec3A};

use crate::clip::format::{Track, TrackKind};
use crate::math::Trs;
use crate::model::Model;
use crate::rig::Rig;

/// A bone's bind may give it another scale than it has at rest by this share. If by more, the bind is
/// of another mesh's space, and is passed over.
const MAX_BIND_MISMATCH: f32 = 0.2;

/// The rest pose is the bind pose if no joint is turned by more than this, in radians.
const SAME_POSE_ANGLE: f32 = 0.01;

/// What a joint is for. The likelier it is to be a bone of the body, the earlier it sorts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum JointKind {
    /// It moves vertices of a skin.
    Weighted,
    /// It is listed in a skin, but moves none of it.
    InSkin,
    /// Any node of a file that has only clips, an armature, or a control.
    Plain,
    /// The node of a mesh.
    Mesh,
}

pub(super) struct Skeleton<'a> {
    pub(super) rig: &'a Rig,
    /// Each joint's transform on its parent, in the reference pose.
    pub(super) local: Vec<Trs>,
    /// The same in model space.
    pub(super) model: Vec<Affine3A>,
    pub(super) kinds: Vec<JointKind>,
    pub(super) children: Vec<Vec<usize>>,
    /// The topmost joint of the skin, if the reference pose is not the rest pose.
    pub(super) bind_pose_root: Option<usize>,
}

impl<'a> Skeleton<'a> {
    pub(super) fn new(rig: &'a Rig) -> Self {
        let mut children = vec![Vec::new(); rig.joints().len()];
        for (index, joint) in rig.joints().iter().enumerate() {
            if let Some(parent) = joint.parent {
                children[parent].push(index);
            }
        }
        let mut skeleton = Self {
            rig,
            local: rig.rest.to_vec(),
            model: rig.model_from_rest.clone(),
            kinds: joint_kinds(rig),
            children,
            bind_pose_root: None,
        };
        skeleton.take_bind_pose();
        skeleton
    }

    pub(super) fn len(&self) -> usize {
        self.local.len()
    }

    pub(super) fn parent(&self, joint: usize) -> Option<usize> {
        self.rig.joints()[joint].parent
    }

    pub(super) fn position(&self, joint: usize) -> Vec3A {
        self.model[joint].translation
    }

    /// Whether `ancestor` is `joint`, or is above it.
    pub(super) fn is_under(&self, joint: usize, ancestor: usize) -> bool {
        self.rig.chain(joint).any(|above| above == ancestor)
    }

    /// The lowest joint that has both of these under it.
    pub(super) fn common_ancestor(&self, mut first: usize, mut second: usize) -> Option<usize> {
        // A parent has a lower index than its children.
        while first != second {
            if first > second {
                first = self.parent(first)?;
            } else {
                second = self.parent(second)?;
            }
        }
        Some(first)
    }

    /// The joints from just below `ancestor` down to `joint`. Empty if it is not under that.
    pub(super) fn path(&self, ancestor: usize, joint: usize) -> Vec<usize> {
        if !self.is_under(joint, ancestor) {
            return Vec::new();
        }
        let above = self.rig.chain(joint).take_while(|&link| link != ancestor);
        let mut path: Vec<usize> = above.collect();
        path.reverse();
        path
    }

    /// The middle of the vertices that a joint moves, in model space.
    pub(super) fn skin_centre(&self, joint: usize) -> Option<Vec3A> {
        let mut binds = self.rig.binds().iter();
        let bind = binds.find(|bind| bind.joint == joint && !bind.vertices.is_empty())?;
        Some(self.model[joint].transform_point3a(bind.vertices.centre().into()))
    }

    /// The matrix of a joint's parent in model space.
    pub(super) fn model_from_parent(&self, joint: usize) -> Affine3A {
        let parent = self.parent(joint);
        parent.map_or(Affine3A::IDENTITY, |parent| self.model[parent])
    }

    /// Puts a joint at a place in model space, and takes those below it along.
    pub(super) fn place(&mut self, joint: usize, model_from_joint: Affine3A) {
        self.set_local(joint, model_from_joint);
        for joint in joint..self.len() {
            self.model[joint] = self.model_from_parent(joint) * self.local[joint].to_affine();
        }
    }

    /// The transform on a parent that gives a joint this matrix. It keeps its scale at rest.
    pub(super) fn local_from(&self, joint: usize, parent_from_joint: Affine3A) -> Option<Trs> {
        let scale = self.rig.rest[joint].scale;
        let unscaled = parent_from_joint * Affine3A::from_scale(scale.recip().into());
        let local = Trs {
            scale,
            ..Trs::from_affine(unscaled)
        };
        (unscaled.is_finite() && local.is_finite()).then_some(local)
    }

    fn set_local(&mut self, joint: usize, model_from_joint: Affine3A) {
        let parent_from_joint = self.model_from_parent(joint).inverse() * model_from_joint;
        if let Some(local) = self.local_from(joint, parent_from_joint) {
            self.local[joint] = local;
        }
    }

    /// Poses the skin's joints as they were bound, around the topmost one as it is at rest.
    fn take_bind_pose(&mut self) {
        let binds = bind_pose(self.rig);
        let Some(top) = binds.iter().position(Option::is_some) else {
            return;
        };
        let model_from_mesh = self.model[top] * binds[top].unwrap_or_default().inverse();

        let mut is_rest_pose = true;
        for (joint, bind) in binds.into_iter().enumerate().skip(top + 1) {
            if let Some(bound) = bind.map(|bind| model_from_mesh * bind)
                && self.fits(joint, bound)
            {
                self.set_local(joint, bound);
                let rest = self.rig.rest[joint].rotation;
                is_rest_pose &= self.local[joint].rotation.angle_between(rest) < SAME_POSE_ANGLE;
            }
            self.model[joint] = self.model_from_parent(joint) * self.local[joint].to_affine();
        }

        if is_rest_pose {
            self.local = self.rig.rest.to_vec();
            self.model.clone_from(&self.rig.model_from_rest);
        } else {
            self.bind_pose_root = Some(top);
        }
    }

    /// Whether a joint at this place has about the scale that it has at rest, and is no further from
    /// its parent than a pose could take it.
    fn fits(&self, joint: usize, model_from_joint: Affine3A) -> bool {
        let at_rest = self.model_from_parent(joint) * self.rig.rest[joint].to_affine();
        let scale_ratio = mean_scale(model_from_joint) / mean_scale(at_rest);
        let distance = model_from_joint.translation.distance(at_rest.translation);
        (scale_ratio - 1.0).abs() < MAX_BIND_MISMATCH && distance < self.rig.size()
    }
}

/// For each joint that is in a skin, its matrix in the space of the first mesh that it moves.
pub(super) fn bind_pose(rig: &Rig) -> Vec<Option<Affine3A>> {
    let mut pose = vec![None; rig.joints().len()];
    for bind in rig.binds() {
        let bind_from_joint = bind.joint_from_bind.inverse();
        if is_of_skin(bind.joint_from_bind) && bind_from_joint.is_finite() {
            pose[bind.joint].get_or_insert(bind_from_joint);
        }
    }
    pose
}

/// Whether a bind belongs to a skin. A rigid mesh has a bind too, with an identity matrix.
pub(super) fn is_of_skin(joint_from_bind: Affine3A) -> bool {
    joint_from_bind != Affine3A::IDENTITY
}

pub(super) fn joint_kinds(rig: &Rig) -> Vec<JointKind> {
    let mut kinds = vec![JointKind::Plain; rig.joints().len()];
    for morph in rig.morphs() {
        kinds[morph.joint] = JointKind::Mesh;
    }
    for bind in rig.binds() {
        let kind = &mut kinds[bind.joint];
        match (is_of_skin(bind.joint_from_bind), bind.vertices.is_empty()) {
            (true, false) => *kind = JointKind::Weighted,
            (true, true) => *kind = JointKind::InSkin.min(*kind),
            (false, false) if *kind == JointKind::Plain => *kind = JointKind::Mesh,
            (false, _) => {}
        }
    }
    kinds
}

/// The nodes of rigid meshes that have no children and that no clip moves, each with its parent.
pub fn fixed_mesh_nodes(model: &Model) -> Vec<(usize, usize)> {
    let joints = model.rig().joints();
    let kinds = joint_kinds(model.rig());
    let mut is_mesh_leaf: Vec<bool> = kinds.iter().map(|&kind| kind == JointKind::Mesh).collect();
    for parent in joints.iter().filter_map(|joint| joint.parent) {
        is_mesh_leaf[parent] = false;
    }

    let is_at_rest = |track: Track| matches!(track.kind(), TrackKind::Unkeyed | TrackKind::Rest);
    let is_fixed = |joint: usize| {
        let mut tracks = model.clips().iter().flat_map(|clip| clip.tracks(joint));
        tracks.all(is_at_rest)
    };
    (0..joints.len())
        .filter(|&joint| is_mesh_leaf[joint] && is_fixed(joint))
        .filter_map(|joint| Some((joint, joints[joint].parent?)))
        .collect()
}

pub(super) fn mean_scale(matrix: Affine3A) -> f32 {
    matrix.matrix3.determinant().abs().cbrt()
}

pub(super) fn rotation_of(matrix: Affine3A) -> Quat {
    Trs::from_affine(matrix).rotation
}

/// The direction along X, Y or Z, either way, that is nearest to this one.
pub(super) fn nearest_axis(direction: Vec3A) -> Vec3A {
    let axis = direction.abs().max_position();
    Vec3A::AXES[axis] * 1f32.copysign(direction[axis])
}

/// The nearest rotation that takes each axis onto an axis.
pub(super) fn nearest_quarter_turns(rotation: Quat) -> Quat {
    let up = nearest_axis(rotation * Vec3A::Y);
    let left = nearest_axis((rotation * Vec3A::X).reject_from_normalized(up));
    Quat::from_mat3a(&Mat3A::from_cols(left, up, left.cross(up)))
}
