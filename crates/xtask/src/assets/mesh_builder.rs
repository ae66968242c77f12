//! Builds smooth, vertex-coloured meshes out of tubes, and writes them to a glTF file.
//!
//! A *tube* is a surface stretched over a list of [`Ring`]s, which are its cross-sections, and
//! closed at both ends. An ellipsoid is a tube whose rings grow and then shrink.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec2, Vec3, vec2, vec3};
use serde_json::{Value, json};
use throng_writer::Gltf;

use super::colors::{self, Color};
use super::export::add_vectors;

/// The joint to give the vertices of a mesh that will be written without a skin.
pub(super) const NO_JOINT: usize = 0;

/// One elliptical cross-section of a tube.
#[derive(Clone, Copy)]
pub(super) struct Ring {
    pub(super) centre: Vec3,
    /// The radii along X and Z, for a tube that runs along Y. They turn with the tube.
    pub(super) radii: Vec2,
    pub(super) color: Color,
    /// The two joints that the ring follows, each by half. Name one twice to follow it alone.
    pub(super) joints: [usize; 2],
}

/// Which way the rings of a tube face.
#[derive(Clone, Copy)]
pub(super) enum Facing {
    /// All along this axis, which must point from the first ring towards the last.
    Axis(Vec3),
    /// Each along the line between its two neighbours, so that the tube can curve.
    Path,
}

/// A mesh that tubes and ellipsoids are added to.
#[derive(Clone, Default)]
pub(super) struct MeshBuilder {
    pub(super) positions: Vec<Vec3>,
    colors: Vec<[f32; 3]>,
    joints: Vec<[u16; 4]>,
    weights: Vec<[f32; 4]>,
    triangles: Vec<[u16; 3]>,
}

impl MeshBuilder {
    /// Adds a closed tube through the rings, each of which has `sides` vertices.
    pub(super) fn tube(&mut self, sides: usize, facing: Facing, rings: &[Ring]) {
        let first_vertex = self.positions.len();
        let last_ring = rings.len() - 1;

        // Add the vertices around each ring, then one at the centre of each end.
        for (index, ring) in rings.iter().enumerate() {
            let direction = match facing {
                Facing::Axis(axis) => axis,
                Facing::Path => {
                    let previous = rings[index.saturating_sub(1)];
                    let next = rings[(index + 1).min(last_ring)];
                    next.centre - previous.centre
                }
            };
            self.add_ring(ring, direction, sides);
        }
        let start_centre = self.add_vertex(rings[0].centre, &rings[0]);
        let end_centre = self.add_vertex(rings[last_ring].centre, &rings[last_ring]);

        // Along each side, add a triangle of each end, and two between each ring and the next.
        let edge_of = |ring: usize, side: usize| {
            let ring_start = first_vertex + ring * sides;
            [side, (side + 1) % sides].map(|corner| (ring_start + corner) as u16)
        };
        for side in 0..sides {
            let [start_left, start_right] = edge_of(0, side);
            let [end_left, end_right] = edge_of(last_ring, side);
            self.triangles.push([start_centre, start_left, start_right]);
            self.triangles.push([end_centre, end_right, end_left]);
            for ring in 0..last_ring {
                let [near_left, near_right] = edge_of(ring, side);
                let [far_left, far_right] = edge_of(ring + 1, side);
                self.triangles.push([near_left, far_left, far_right]);
                self.triangles.push([near_left, far_right, near_right]);
            }
        }
    }

    /// Adds an ellipsoid that follows one joint, with `sides` vertices around its equator.
    pub(super) fn ellipsoid(
        &mut self,
        sides: usize,
        centre: Vec3,
        radii: Vec3,
        color: Color,
        joint: usize,
    ) {
        // The end rings stop this fraction of a band short of the poles, to keep some width.
        const POLE_GAP: f32 = 0.3;

        let bands = sides * 2 / 3;
        let mut rings = Vec::new();
        for ring in 0..=bands {
            let from_south_pole = PI * (ring as f32 + POLE_GAP) / (bands as f32 + 2.0 * POLE_GAP);
            let (width, depth) = from_south_pole.sin_cos();
            rings.push(Ring {
                centre: centre - Vec3::Y * radii.y * depth,
                radii: vec2(radii.x, radii.z) * width,
                color,
                joints: [joint; 2],
            });
        }
        self.tube(sides, Facing::Axis(Vec3::Y), &rings);
    }

    fn add_ring(&mut self, ring: &Ring, direction: Vec3, sides: usize) {
        let rotation = rotation_from_y_to(direction);
        for side in 0..sides {
            let angle = TAU * side as f32 / sides as f32;
            let on_ellipse = Vec2::from_angle(angle) * ring.radii;
            let offset = rotation * vec3(on_ellipse.x, 0.0, on_ellipse.y);
            self.add_vertex(ring.centre + offset, ring);
        }
    }

    /// Adds a vertex with the colour and joints of `ring`, and returns its index.
    fn add_vertex(&mut self, position: Vec3, ring: &Ring) -> u16 {
        let index = self.positions.len() as u16;
        self.positions.push(position);
        self.colors.push(colors::to_linear(ring.color));

        // glTF does not allow a vertex to give weight to one joint twice.
        let [first, second] = ring.joints.map(|joint| joint as u16);
        if first == second {
            self.joints.push([first, 0, 0, 0]);
            self.weights.push([1.0, 0.0, 0.0, 0.0]);
        } else {
            self.joints.push([first, second, 0, 0]);
            self.weights.push([0.5, 0.5, 0.0, 0.0]);
        }
        index
    }

    /// Returns each vertex's normal: the mean of the faces around it, weighted by their area.
    pub(super) fn normals(&self) -> Vec<Vec3> {
        let mut sums = vec![Vec3::ZERO; self.positions.len()];
        for triangle in &self.triangles {
            let corners = triangle.map(usize::from);
            let [first, second, third] = corners.map(|vertex| self.positions[vertex]);
            let face_normal = (second - first).cross(third - first);
            for vertex in corners {
                sums[vertex] += face_normal;
            }
        }
        sums.iter().map(|sum| sum.normalize_or(Vec3::Y)).collect()
    }

    /// Writes the mesh without joints and weights, and returns its index.
    pub(super) fn write_rigid(&self, file: &mut Gltf, material: usize) -> usize {
        let attributes = self.write_surface_attributes(file);
        self.write_mesh(file, attributes, material)
    }

    /// Writes the mesh with its joints and weights, and returns its index.
    pub(super) fn write_skinned(&self, file: &mut Gltf, material: usize) -> usize {
        let mut attributes = self.write_surface_attributes(file);
        attributes["JOINTS_0"] = json!(file.shorts(&self.joints));
        attributes["WEIGHTS_0"] = json!(file.floats(&self.weights));
        self.write_mesh(file, attributes, material)
    }

    fn write_surface_attributes(&self, file: &mut Gltf) -> Value {
        let positions = add_vectors(file, &self.positions);
        let normals = add_vectors(file, &self.normals());
        let colors = file.floats(&self.colors);
        json!({"POSITION": positions, "NORMAL": normals, "COLOR_0": colors})
    }

    fn write_mesh(&self, file: &mut Gltf, attributes: Value, material: usize) -> usize {
        let (corners, _) = self.triangles.as_flattened().as_chunks::<1>();
        let indices = file.shorts(corners);
        let primitive = json!({"attributes": attributes, "indices": indices, "material": material});
        file.push("meshes", json!({"primitives": [primitive]}))
    }
}

/// A rotation that takes +Y to `direction`.
fn rotation_from_y_to(direction: Vec3) -> Quat {
    // The shortest arc between nearly opposite directions is unstable, and would twist the tube. So
    // a direction that points down is reached by a half turn, and then an arc from -Y.
    let points_down = direction.y < -direction.z.abs();
    let (half_turn, arc_start) = if points_down {
        (Quat::from_rotation_x(PI), Vec3::NEG_Y)
    } else {
        (Quat::IDENTITY, Vec3::Y)
    };
    Quat::from_rotation_arc(arc_start, direction.normalize()) * half_turn
}
