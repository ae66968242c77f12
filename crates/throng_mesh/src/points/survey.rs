//! Looks at a mesh in many poses from many sides, and keeps a *spot* for each pixel that shows it.
//!
//! So the spots are densest where the mesh is seen most, and there are none on a head that is
//! always inside its helmet. A mean over the spots is the mean over what a crowd shows.

use glam::{Vec2, Vec3, Vec3A, Vec4};
use throng_gltf::Geometry;

use super::{SkinnedMesh, Swatch};
use crate::raster::{STRAIGHT_BELOW, SeenPoint, View, bounds_of, spiral_rotation};
use crate::triangle::{corners_of, mix};

const PICTURE_COUNT: usize = 48;

/// The pixels across the diagonal of the whole model.
const PIXELS_PER_MODEL: f32 = 96.0;

/// However small or large the mesh is beside the model, the pixels across its own diagonal stay
/// between these.
const MIN_PIXELS_PER_MESH: f32 = 12.0;
const MAX_PIXELS_PER_MESH: f32 = 160.0;

/// How many poses each spot's position is kept for.
pub(super) const KEPT_POSES: usize = 3;

pub(super) struct Survey {
    /// Never empty.
    pub(super) spots: Vec<Spot>,
    pub(super) pictures: Vec<Picture>,
}

/// A place on the mesh.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub(super) vertices: [u32; 3],
    pub(super) shares: Vec3,
    /// Where it is in the first few poses. Two spots that are near in all of them move together.
    pub(super) positions: [Vec3A; KEPT_POSES],
    /// Its normal in the first pose.
    pub(super) normal: Vec3A,
}

/// How the mesh was drawn once, and how many pixels it covered.
pub(super) struct Picture {
    pub(super) pose: usize,
    pub(super) view: View,
    pub(super) covered_pixels: usize,
    /// The normal of each of those, in the view's space.
    pub(super) normals: Vec<Vec3A>,
}

impl Survey {
    /// `model_size` is the diagonal of the whole model. `None` if nothing is seen of the mesh.
    pub(super) fn of(mesh: &SkinnedMesh, model_size: f32) -> Option<Self> {
        let pose_count = mesh.poses.len();
        let kept: [Geometry; KEPT_POSES] =
            std::array::from_fn(|pose| mesh.posed(pose % pose_count));
        let mesh_size = bounds_of(&kept[0]).size().length();
        let pixels_per_unit = (PIXELS_PER_MODEL / model_size).max(MIN_PIXELS_PER_MESH / mesh_size);

        let mut survey = Self {
            spots: Vec::new(),
            pictures: Vec::new(),
        };
        for pose in 0..pose_count {
            let geometry = mesh.posed(pose);
            let Some(framed) = frame(&geometry, pixels_per_unit) else {
                continue;
            };
            for picture in (pose..PICTURE_COUNT).step_by(pose_count) {
                let view = View {
                    view_from_mesh: spiral_rotation(picture, PICTURE_COUNT, STRAIGHT_BELOW),
                    ..framed
                };
                let count_before = survey.spots.len();
                let seen: Vec<SeenPoint> = view.draw(&geometry).collect();
                let normal_of = |seen: &SeenPoint| {
                    view.view_from_mesh
                        * mix(corners_of(seen.vertices, &geometry.normals), seen.shares)
                };
                let spots = seen.iter().map(|&seen| Spot::new(seen, &kept));
                survey.spots.extend(spots.filter(Spot::is_finite));
                survey.pictures.push(Picture {
                    pose,
                    view,
                    covered_pixels: survey.spots.len() - count_before,
                    normals: seen.iter().map(normal_of).collect(),
                });
            }
        }
        (!survey.spots.is_empty()).then_some(survey)
    }

    /// Whether over three quarters of the pixels show a normal that faces away from the viewer. A
    /// single sheet is not inside out, and half of its pixels do.
    pub(super) fn is_inside_out(&self) -> bool {
        let normals = self.pictures.iter().flat_map(|picture| &picture.normals);
        let away_count = normals.clone().filter(|normal| normal.z < 0.0).count();
        4 * away_count > 3 * normals.count()
    }
}

/// A view that holds the geometry from any side, with a margin for points that stick out of it.
fn frame(geometry: &Geometry, pixels_per_unit: f32) -> Option<View> {
    const MARGIN: f32 = 1.25;
    let bounds = bounds_of(geometry);
    let diameter = bounds.size().length();
    let pixels_per_unit = pixels_per_unit.min(MAX_PIXELS_PER_MESH / diameter);
    let pixels = diameter * pixels_per_unit * MARGIN;
    pixels.is_normal().then(|| View {
        view_from_mesh: glam::Mat3A::IDENTITY,
        centre: bounds.centre().into(),
        pixels_per_unit,
        resolution: pixels.ceil() as usize + 1,
    })
}

impl Spot {
    fn new(seen: SeenPoint, kept: &[Geometry; KEPT_POSES]) -> Self {
        let value_of =
            |attribute: &[[f32; 3]]| mix(corners_of(seen.vertices, attribute), seen.shares);
        Self {
            vertices: seen.vertices,
            shares: seen.shares,
            positions: kept
                .each_ref()
                .map(|geometry| value_of(&geometry.positions)),
            normal: value_of(&kept[0].normals).normalize_or_zero(),
        }
    }

    fn is_finite(&self) -> bool {
        self.positions.iter().all(|position| position.is_finite())
    }

    pub(super) fn swatch(&self, geometry: &Geometry) -> Swatch {
        let corners = self.vertices.into_iter().zip(self.shares.to_array());
        let mut swatch = Swatch {
            uvs: [Vec2::ZERO; 2],
            color: Vec4::ZERO,
        };
        for (vertex, share) in corners {
            let vertex = vertex as usize;
            for (uv, mesh_uvs) in swatch.uvs.iter_mut().zip(&geometry.uvs) {
                *uv += mesh_uvs.get(vertex).map_or(Vec2::ZERO, |&uv| uv.into()) * share;
            }
            swatch.color += geometry
                .colors
                .get(vertex)
                .map_or(Vec4::ONE, |&color| color.into())
                * share;
        }
        swatch
    }
}
