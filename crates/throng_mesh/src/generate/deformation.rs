//! Skins one geometry, or a level of it, into each of the test poses.

use glam::{Affine3A, Vec3A};
use throng_core::Bind;
use throng_gltf::{Geometry, Piece};

use super::poses::{TestPose, TestPoses, largest_scale};

/// Bounds the memory of the posed vertices, to 32 MiB. A huge mesh is checked in fewer poses.
const MAX_POSED_VERTICES: usize = 1 << 21;

/// How many pieces are checked in each pose, which bounds the time that a geometry takes when many
/// pieces move it in different ways. If there are more, they take turns from pose to pose.
const MAX_PIECES_PER_POSE: usize = 4;

/// The ways in which the pieces that draw a geometry move it.
pub(super) struct Deformation<'a> {
    /// Never empty. The first is the grown pose of the piece that is largest in it.
    poses: Vec<PiecePose<'a>>,
    scale: f32,
}

/// One test pose of one piece.
struct PiecePose<'a> {
    /// The entries of the palette that the geometry's joint indices count from.
    binds: &'a [Bind],
    model_from_joint: &'a [Affine3A],
    /// One for each of the geometry's morph targets.
    morph_weights: &'a [f32],
}

impl<'a> Deformation<'a> {
    /// Returns `None` if the scale of the pieces is zero, or overflows.
    pub(super) fn new(
        full: &Geometry,
        pieces: &[&Piece],
        test_poses: &'a TestPoses,
    ) -> Option<Self> {
        let pose_of = |piece: &Piece, pose: &'a TestPose| PiecePose {
            binds: &test_poses.rig().binds()[piece.palette.clone()],
            model_from_joint: &pose.model_from_joint,
            morph_weights: &pose.morph_weights[piece.morphs.clone()],
        };
        let grown_with_scale = |piece: &&Piece| {
            let grown = pose_of(piece, test_poses.grown());
            (grown.mean_scale(full), grown)
        };
        let all_grown = pieces.iter().map(grown_with_scale);
        let (scale, largest) = all_grown.max_by(|(a, _), (b, _)| a.total_cmp(b))?;

        // Moving a rigid mesh changes nothing about its error, so it needs no other pose.
        let mut poses = vec![largest];
        let is_rigid = pieces.iter().all(|piece| !piece.skinned) && full.morphs.is_empty();
        if !is_rigid {
            let checks = pieces_in_poses(pieces, test_poses.others());
            let max_checks = MAX_POSED_VERTICES / full.positions.len();
            for (piece, pose) in checks.into_iter().take(max_checks) {
                poses.push(pose_of(piece, pose));
            }
        }
        scale.is_normal().then_some(Self { poses, scale })
    }

    /// The model units in one unit of the mesh's own space, in the grown pose. An armature in
    /// centimetres, for one, makes the two differ.
    pub(super) fn scale(&self) -> f32 {
        self.scale
    }

    pub(super) fn apply(&self, geometry: &Geometry) -> PosedVertices {
        let mut positions = Vec::with_capacity(geometry.positions.len() * self.poses.len());
        for vertex in 0..geometry.positions.len() {
            positions.extend(
                self.poses
                    .iter()
                    .map(|pose| pose.position_of(geometry, vertex)),
            );
        }
        PosedVertices {
            positions,
            pose_count: self.poses.len(),
        }
    }
}

/// Which piece to check in which pose. Every pose comes once before any comes again.
fn pieces_in_poses<'piece, 'pose>(
    pieces: &[&'piece Piece],
    poses: &'pose [TestPose],
) -> Vec<(&'piece Piece, &'pose TestPose)> {
    let motion_of = |piece: &&Piece| (piece.palette.start, piece.morphs.start);
    let mut distinct = pieces.to_vec();
    distinct.sort_by_key(motion_of);
    distinct.dedup_by_key(|piece| motion_of(piece));

    let rounds = distinct.len().min(MAX_PIECES_PER_POSE);
    let mut checks = Vec::new();
    for round in 0..rounds {
        for (index, pose) in poses.iter().enumerate() {
            let turn = index * rounds + round;
            checks.push((distinct[turn % distinct.len()], pose));
        }
    }
    checks
}

impl PiecePose<'_> {
    /// The scale of the skinning matrices, averaged over the vertices.
    fn mean_scale(&self, geometry: &Geometry) -> f32 {
        let mut sum = 0.0f64;
        for vertex in 0..geometry.positions.len() {
            for (bind, weight) in influences(geometry, vertex, self.binds) {
                let model_from_mesh = self.model_from_joint[bind.joint] * bind.joint_from_bind;
                sum += f64::from(largest_scale(&model_from_mesh) * weight);
            }
        }
        sum as f32 / geometry.positions.len() as f32
    }

    fn position_of(&self, geometry: &Geometry, vertex: usize) -> Vec3A {
        let mut in_mesh = Vec3A::from(geometry.positions[vertex]);
        for (deltas, &weight) in geometry.morphs.iter().zip(self.morph_weights) {
            if weight != 0.0 {
                let [position_delta, ..] = deltas[vertex];
                in_mesh += Vec3A::from(position_delta) * weight;
            }
        }
        let mut in_model = Vec3A::ZERO;
        for (bind, weight) in influences(geometry, vertex, self.binds) {
            let in_joint = bind.joint_from_bind.transform_point3a(in_mesh);
            in_model += self.model_from_joint[bind.joint].transform_point3a(in_joint) * weight;
        }
        in_model
    }
}

/// Those of `binds` that move a vertex, each with its weight.
pub(super) fn influences<'a>(
    geometry: &Geometry,
    vertex: usize,
    binds: &'a [Bind],
) -> impl Iterator<Item = (&'a Bind, f32)> {
    let pairs = geometry.joints[vertex]
        .into_iter()
        .zip(geometry.weights[vertex]);
    pairs
        .filter(|&(_, weight)| weight > 0.0)
        .map(|(joint, weight)| (&binds[usize::from(joint)], weight))
}

/// The position of each vertex of a geometry in each pose, in model space.
pub(super) struct PosedVertices {
    /// Vertex by vertex.
    positions: Vec<Vec3A>,
    pose_count: usize,
}

impl PosedVertices {
    /// One position for each pose.
    pub(super) fn of(&self, vertex: usize) -> &[Vec3A] {
        &self.positions[vertex * self.pose_count..][..self.pose_count]
    }
}
