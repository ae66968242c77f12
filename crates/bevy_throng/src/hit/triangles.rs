//! Casts a ray at the triangles of a character and of all that it wears.

use bevy::math::Affine3A;
use bevy::prelude::*;
use throng_core::Pose;
use throng_mesh::{MeshPose, TriangleHit};

use super::body::{BodyItem, ShownFile};

/// One file's view of its wearer's pose.
struct FilePose<'a> {
    file: ShownFile<'a>,
    pose: &'a Pose<'a>,
    morph_weights: &'a [f32],
}

impl MeshPose for FilePose<'_> {
    fn joint_matrix(&self, joint: usize) -> Affine3A {
        self.pose.world_from_joint(self.file.joint(joint))
    }

    fn morph_weight(&self, morph: usize) -> f32 {
        let weight = self.morph_weights.get(self.file.morph(morph));
        weight.copied().unwrap_or(0.0)
    }

    fn has_part(&self, part: usize) -> bool {
        self.file.shows_part(part)
    }
}

impl BodyItem<'_, '_> {
    /// The nearest hit. Its joint is the one whose capsule stands for that triangle.
    pub(super) fn cast_at_triangles(
        &self,
        pose: &Pose,
        morph_weights: &[f32],
        ray: Ray3d,
    ) -> Option<TriangleHit> {
        let cast_at = |file: ShownFile| {
            let file_pose = FilePose {
                file,
                pose,
                morph_weights,
            };
            let meshes = &file.data.lod_meshes;
            let mut hit = meshes.cast_ray(&file_pose, ray.origin, *ray.direction)?;
            hit.joint = file.joint(file.data.hit_shapes.main_joint(hit.joint));
            Some(hit)
        };
        let hits = self.files().filter_map(cast_at);
        hits.min_by(|first, second| first.distance.total_cmp(&second.distance))
    }
}
