//! Draws a posed mesh in software, so that a level or its points can be compared with the full mesh.
//!
//! The view is orthographic, and each pixel has several samples, as it would with MSAA. Back faces
//! are culled, and there is one light and no ambient light.

use glam::{IVec2, Mat3, Quat, Vec2, Vec3, Vec3Swizzles};
use throng_core::{Bounds, Evaluator, Program};
use throng_mesh::LodMeshes;

/// The samples along each side of a pixel.
pub const SAMPLES_PER_PIXEL: f32 = 3.0;

/// The direction to the light in the camera's space, where +Z points at the viewer.
pub const TO_LIGHT: Vec3 = Vec3::new(0.48, 0.64, 0.6);

#[derive(Clone, Copy)]
pub struct Vertex {
    position: Vec3,
    normal: Vec3,
}

/// The triangles of one level in one pose, in the camera's space.
pub fn pose_triangles(
    meshes: &LodMeshes,
    level: usize,
    program: &Program,
    view_from_model: Quat,
) -> Vec<[Vertex; 3]> {
    let mut palette = Vec::new();
    let mut evaluator = Evaluator::default();
    evaluator.evaluate(program).append_palette(&mut palette);

    let mut triangles = Vec::new();
    for batch in meshes.batches(|_| Some(()), usize::MAX) {
        let Some(mesh) = meshes.mesh(&batch, level) else {
            continue;
        };
        let palette = &palette[batch.palette.clone()];
        let morph_weights: Vec<f32> = batch.morphs.map(|m| program.morph_weight(m)).collect();
        let mut vertices = Vec::new();
        for vertex in 0..mesh.positions.len() {
            let mut position = Vec3::from(mesh.positions[vertex]);
            for (deltas, weight) in mesh.morphs.iter().zip(&morph_weights) {
                position += Vec3::from(deltas[vertex][0]) * weight;
            }
            let influences = mesh.joints[vertex].into_iter().zip(mesh.weights[vertex]);
            let skin: glam::Mat4 = influences
                .map(|(joint, weight)| palette[usize::from(joint)] * weight)
                .sum();
            let normal_matrix = Mat3::from_mat4(skin).inverse().transpose();
            let normal = normal_matrix * Vec3::from(mesh.normals[vertex]);
            vertices.push(Vertex {
                position: view_from_model * skin.transform_point3(position),
                normal: view_from_model * normal.normalize_or_zero(),
            });
        }
        let (indices, _) = mesh.indices.as_chunks::<3>();
        for corners in indices {
            triangles.push(corners.map(|corner| vertices[corner as usize]));
        }
    }
    triangles
}

/// A point in the camera's space. Its fields are those of `throng_mesh::Point`, and its tier's lean.
pub struct PosedPoint {
    pub centre: Vec3,
    pub axes: Mat3,
    pub normal: Vec3,
    pub normal_slopes: Mat3,
    pub lean: f32,
}

/// The part of the camera's space that a picture shows.
#[derive(Clone, Copy)]
pub struct Frame {
    corner: Vec2,
    sample_size: f32,
    samples: IVec2,
}

impl Frame {
    /// A frame around these triangles, with a margin.
    pub fn around(triangles: &[[Vertex; 3]], pixel_size: f32) -> Self {
        let mut bounds = Bounds::EMPTY;
        for vertex in triangles.as_flattened() {
            bounds = bounds.union(Bounds::around(
                vertex.position,
                Vec3::splat(4.0 * pixel_size),
            ));
        }
        let sample_size = pixel_size / SAMPLES_PER_PIXEL;
        Self {
            corner: bounds.min.xy(),
            sample_size,
            samples: (bounds.size().xy() / sample_size).ceil().as_ivec2(),
        }
    }

    fn index_of(&self, sample: IVec2) -> Option<usize> {
        let is_inside = sample.cmpge(IVec2::ZERO).all() && sample.cmplt(self.samples).all();
        is_inside.then(|| (sample.y * self.samples.x + sample.x) as usize)
    }
}

/// The nearest surface at one sample.
#[derive(Clone, Copy)]
struct Fragment {
    nearness: f32,
    normal: Vec3,
}

pub struct Picture {
    frame: Frame,
    fragments: Vec<Option<Fragment>>,
}

impl Picture {
    pub fn draw(triangles: &[[Vertex; 3]], frame: Frame) -> Self {
        let mut picture = Self {
            frame,
            fragments: vec![None; frame.samples.element_product() as usize],
        };
        for triangle in triangles {
            picture.draw_triangle(triangle);
        }
        picture
    }

    fn draw_triangle(&mut self, triangle: &[Vertex; 3]) {
        let frame = self.frame;
        let to_samples = |vertex: Vertex| (vertex.position.xy() - frame.corner) / frame.sample_size;
        let [a, b, c] = triangle.map(to_samples);
        let area = (b - a).perp_dot(c - a);
        if area <= 0.0 {
            return;
        }
        let min = a.min(b).min(c).ceil().as_ivec2().max(IVec2::ZERO);
        let max = a.max(b).max(c).floor().as_ivec2().min(frame.samples - 1);
        for sample in samples_between(min, max) {
            let point = sample.as_vec2();
            let [to_a, to_b, to_c] = [a - point, b - point, c - point];
            let opposite_areas = [
                to_b.perp_dot(to_c),
                to_c.perp_dot(to_a),
                to_a.perp_dot(to_b),
            ];
            let shares = Vec3::from(opposite_areas) / area;
            if !shares.cmpge(Vec3::ZERO).all() {
                continue;
            }
            let nearness = shares.dot(triangle.map(|vertex| vertex.position.z).into());
            let slot = &mut self.fragments[frame.index_of(sample).unwrap()];
            if slot.is_none_or(|old| nearness > old.nearness) {
                let [normal_a, normal_b, normal_c] = triangle.map(|vertex| vertex.normal);
                let normal = Mat3::from_cols(normal_a, normal_b, normal_c) * shares;
                *slot = Some(Fragment {
                    nearness,
                    normal: normal.normalize_or_zero(),
                });
            }
        }
    }

    /// Draws a point as `points.wgsl` does.
    pub fn draw_point(&mut self, point: &PosedPoint) {
        let frame = self.frame;
        let centre = (point.centre.xy() - frame.corner) / frame.sample_size;
        let rows = point.axes.transpose();
        let reach = Vec2::new(rows.x_axis.length(), rows.y_axis.length()) / frame.sample_size;
        let min = (centre - reach).ceil().as_ivec2().max(IVec2::ZERO);
        let max = (centre + reach).floor().as_ivec2().min(frame.samples - 1);

        let sphere_from_view = point.axes.inverse();
        let ray = sphere_from_view.z_axis.normalize();
        for sample in samples_between(min, max) {
            let offset = (sample.as_vec2() - centre) * frame.sample_size;
            let nearest = (sphere_from_view * offset.extend(0.0)).reject_from_normalized(ray);
            if nearest.length() > 1.0 {
                continue;
            }
            let on_sphere = nearest + ray * (1.0 - nearest.length_squared()).max(0.0).sqrt();
            let nearness = point.centre.z + (point.axes * on_sphere).z;
            let slot = &mut self.fragments[frame.index_of(sample).unwrap()];
            if slot.is_none_or(|old| nearness > old.nearness) {
                let mut normal =
                    (point.normal + point.normal_slopes * on_sphere).normalize_or_zero();
                normal.z = normal.z.abs() + point.lean;
                let normal = normal.normalize();
                *slot = Some(Fragment { nearness, normal });
            }
        }
    }

    /// How many samples show the mesh.
    pub fn coverage(&self) -> f32 {
        self.fragments.iter().flatten().count() as f32
    }

    /// The light of all samples together, against a black background.
    pub fn brightness(&self, to_light: Vec3) -> f32 {
        let fragments = self.fragments.iter().flatten();
        fragments
            .map(|fragment| f64::from(fragment.normal.dot(to_light).max(0.0)))
            .sum::<f64>() as f32
    }

    /// How many samples see through a gap in `other`: this picture has a surface there and all
    /// around, and `other` has none within `depth` of it.
    pub fn count_holes(&self, other: &Self, depth: f32) -> usize {
        let nearness_at = |picture: &Self, sample| {
            let fragment = picture
                .frame
                .index_of(sample)
                .and_then(|index| picture.fragments[index]);
            fragment.map_or(f32::NEG_INFINITY, |fragment| fragment.nearness)
        };
        let reach = IVec2::splat(SAMPLES_PER_PIXEL as i32);
        let is_hole = |&sample: &IVec2| {
            let mut around = samples_between(sample - reach, sample + reach);
            let limit = nearness_at(other, sample) + depth;
            around.all(|neighbour| nearness_at(self, neighbour) > limit)
        };
        samples_between(IVec2::ZERO, self.frame.samples - 1)
            .filter(is_hole)
            .count()
    }

    /// How many of this picture's covered samples are over `pixels` from any that `other` covers.
    pub fn count_strays(&self, other: &Self, pixels: f32) -> usize {
        let radius = pixels * SAMPLES_PER_PIXEL;
        let reach = IVec2::splat(radius as i32);
        let is_near_other = |sample: IVec2| {
            let mut offsets = samples_between(-reach, reach);
            offsets
                .any(|offset| offset.as_vec2().length() <= radius && other.covers(sample + offset))
        };
        samples_between(IVec2::ZERO, self.frame.samples - 1)
            .filter(|&sample| {
                self.covers(sample) && !other.covers(sample) && !is_near_other(sample)
            })
            .count()
    }

    fn covers(&self, sample: IVec2) -> bool {
        let index = self.frame.index_of(sample);
        index.is_some_and(|index| self.fragments[index].is_some())
    }
}

/// The samples of a rectangle, with both corners.
fn samples_between(min: IVec2, max: IVec2) -> impl Iterator<Item = IVec2> {
    (min.y..=max.y).flat_map(move |y| (min.x..=max.x).map(move |x| IVec2::new(x, y)))
}
