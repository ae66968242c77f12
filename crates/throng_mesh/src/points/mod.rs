//! Turns a mesh into a cloud of points, which stands in for it where it is too small for triangles.
//!
//! A *point* here has a size: it is a small ellipsoid that is fitted to a patch of the surface, and
//! follows that patch's joints. It lies flat on a broad surface, and fills a thin limb. So a few
//! dozen of them hide as much of the background as the mesh does, from any side.
//!
//! 1. `survey` draws the mesh in many poses from many sides, and keeps the spots that are seen.
//! 2. `patches` divides those spots into ever more patches. Each doubling is a *tier*.
//! 3. `fit` gives each patch its point.
//! 4. `coverage` trims each tier's points so that they cover as many pixels as the mesh did.
//! 5. `lean` tilts their normals so that they catch as much light as it did.
//!
//! Points have no colours yet, since materials can change. Each keeps some *swatches*, which are
//! places on the mesh at which the GPU looks its material up.

mod coverage;
mod fit;
mod lean;
mod patches;
mod survey;

use std::ops::Range;

use glam::{Affine3A, Mat3A, Vec2, Vec3A, Vec4};
use throng_core::{Bind, Model};
use throng_gltf::{Geometry, Topology};

use crate::generate::TestPoses;
use crate::levels::LodMeshes;
use crate::raster::bounds_of;
use crate::skinning::{into_rigid, vertex_matrices};
use patches::Patches;
use survey::Survey;

/// The most points in a tier, and the fewest spots that each of them is fitted to.
const MAX_POINTS: usize = 2048;
const MIN_SPOTS_PER_POINT: usize = 16;

/// No tier has a larger error than this share of the size of the model, or of a prop. Coarser ones
/// would have the right coverage only on average over all directions.
const MAX_MODEL_ERROR: f32 = 1.0 / 32.0;
const MAX_PROP_ERROR: f32 = 1.0 / 12.0;

/// One spot in this many is kept as a swatch.
const SPOTS_PER_SWATCH: usize = 4;

/// A mesh as points.
#[derive(Debug)]
pub struct PointCloud {
    /// From the fewest points up. Never empty.
    pub tiers: Vec<Tier>,
    /// Those of each point are together.
    pub swatches: Vec<Swatch>,
    /// For each morph target of the mesh, how far it moves a vertex at weight 1, in model units.
    /// The points have the shape of the targets' rest weights.
    pub morph_reaches: Vec<f32>,
    /// Whether the mesh faces inwards, as the hull of a cartoon outline does. One is meant to look
    /// through its near side, so its points cannot stand in for it.
    pub is_inside_out: bool,
}

/// One way to divide the whole mesh into points.
#[derive(Debug)]
pub struct Tier {
    /// The typical radius of a point, in model units.
    pub error: f32,
    /// How much of the direction to the viewer is added to each unit normal.
    pub lean: f32,
    /// Its points.
    pub points: Vec<Point>,
}

/// An ellipsoid on a skin.
#[derive(Clone, Debug)]
pub struct Point {
    /// The two joints that move its patch most, by their indices in the rig. Its centre follows
    /// both, and the rest of it the first.
    pub joints: [usize; 2],
    /// Its centre, in the space of each of those joints.
    pub centres: [Vec3A; 2],
    /// How much the second joint counts, in 0..=0.5.
    pub second_weight: f32,
    /// Takes a sphere of radius 1 to the ellipsoid, in the first joint's space.
    pub axes: Mat3A,
    /// The mean normal of its patch, in the first joint's space. It is short if they differ.
    pub normal: Vec3A,
    /// Takes a place on that sphere to what is added to `normal` there.
    pub normal_slopes: Mat3A,
    /// Its range of [`PointCloud::swatches`]. Never empty.
    pub swatches: Range<usize>,
}

impl Point {
    /// Where its centre is in a pose, in model space.
    fn centre_in(&self, model_from_joint: &[Affine3A]) -> Vec3A {
        let [first, second] = [0, 1].map(|index| {
            model_from_joint[self.joints[index]].transform_point3a(self.centres[index])
        });
        first.lerp(second, self.second_weight)
    }
}

/// What a material needs to know of a place on the mesh.
#[derive(Clone, Copy, Debug)]
pub struct Swatch {
    /// Both sets of texture coordinates.
    pub uvs: [Vec2; 2],
    /// The vertex colour, as linear RGBA.
    pub color: Vec4,
}

/// A mesh, and the poses that it is to be looked at in.
struct SkinnedMesh<'a> {
    geometry: &'a Geometry,
    binds: &'a [Bind],
    /// Each joint's matrix in model space, for each pose. Points are fitted in the first.
    poses: Vec<&'a [Affine3A]>,
}

impl LodMeshes {
    /// The points of a mesh that is skinned to these entries of the palette, with its morph targets
    /// at these weights. `None` if it is not made of triangles, or if nothing is seen of it.
    pub fn point_cloud(
        &self,
        model: &Model,
        mut geometry: Geometry,
        palette: Range<usize>,
        morph_weights: impl IntoIterator<Item = f32>,
    ) -> Option<PointCloud> {
        for (weight, deltas) in morph_weights.into_iter().zip(&geometry.morphs) {
            for (position, [delta, ..]) in geometry.positions.iter_mut().zip(deltas) {
                *position = (Vec3A::from(*position) + Vec3A::from(*delta) * weight).into();
            }
        }
        let test_poses = self.test_poses.get_or_init(|| TestPoses::new(model));
        let poses = test_poses.likely().map(|pose| &pose.model_from_joint[..]);
        let mesh = SkinnedMesh {
            geometry: &geometry,
            binds: &self.rig.binds()[palette],
            poses: poses.collect(),
        };
        PointCloud::new(&mesh, self.size(), MAX_MODEL_ERROR * self.size())
    }
}

impl PointCloud {
    /// The points of a mesh whose every vertex follows joint 0, which is at the mesh's origin.
    pub fn of_prop(geometry: &Geometry) -> Option<Self> {
        let mesh = SkinnedMesh {
            geometry,
            binds: &[Bind::new(0, Affine3A::IDENTITY)],
            poses: vec![&[Affine3A::IDENTITY]],
        };
        let size = bounds_of(geometry).size().length();
        Self::new(&mesh, size, MAX_PROP_ERROR * size)
    }

    /// `size` is the diagonal of the whole model, of which the mesh may be a small part.
    fn new(mesh: &SkinnedMesh, size: f32, max_error: f32) -> Option<Self> {
        let geometry = mesh.geometry;
        if geometry.topology != Topology::Triangles || geometry.normals.is_empty() {
            return None;
        }
        let mut survey = Survey::of(mesh, size)?;
        let max_points = (survey.spots.len() / MIN_SPOTS_PER_POINT).clamp(1, MAX_POINTS);

        // Splitting reorders the spots, but only within each patch of the tiers before.
        let mut patches = Patches::new(&survey.spots);
        let mut tiers = Vec::new();
        let max_doublings = max_points.ilog2();
        for doublings in 0..=max_doublings {
            patches.split_until(1 << doublings, &mut survey.spots);
            let mut tier = fit::tier(mesh, &survey.spots, patches.ranges());
            // The finest tier is kept whatever its error, so that there is always one.
            if tier.error <= max_error || doublings == max_doublings {
                tier.points = coverage::match_to_mesh(&tier.points, mesh, &survey.pictures);
                tier.lean = lean::match_to_mesh(&tier.points, mesh, &survey.pictures);
                tiers.push(tier);
            }
        }

        let spots = survey.spots.iter().step_by(SPOTS_PER_SWATCH);
        Some(Self {
            tiers,
            swatches: spots.map(|spot| spot.swatch(geometry)).collect(),
            is_inside_out: survey.is_inside_out(),
            morph_reaches: mesh.morph_reaches(),
        })
    }
}

impl SkinnedMesh<'_> {
    /// Its positions and normals in one of the poses, with each triangle facing both ways.
    fn posed(&self, pose: usize) -> Geometry {
        let mut geometry = Geometry::default();
        geometry.positions.clone_from(&self.geometry.positions);
        geometry.joints.clone_from(&self.geometry.joints);
        geometry.weights.clone_from(&self.geometry.weights);
        geometry.normals.clone_from(&self.geometry.normals);
        let indices = &self.geometry.indices;
        let (triangles, _) = indices.as_chunks::<3>();
        let front_faces = triangles.as_flattened().iter();
        // Reversing the whole list reverses the winding of each triangle.
        let back_faces = front_faces.clone().rev();
        geometry.indices = front_faces.chain(back_faces).copied().collect();
        into_rigid(self.poses[pose], self.binds, geometry)
    }

    fn morph_reaches(&self) -> Vec<f32> {
        if self.geometry.morphs.is_empty() {
            return Vec::new();
        }
        let matrices = vertex_matrices(self.poses[0], self.binds, self.geometry);
        let reach_of = |deltas: &Vec<[[f32; 3]; 3]>| {
            let moves = deltas.iter().zip(&matrices);
            let distances =
                moves.map(|(&[delta, ..], matrix)| (matrix.matrix3 * Vec3A::from(delta)).length());
            distances.fold(0.0, f32::max)
        };
        self.geometry.morphs.iter().map(reach_of).collect()
    }
}
