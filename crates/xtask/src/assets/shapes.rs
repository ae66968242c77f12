//! Smooth, vertex-coloured shapes made of rings.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec2, Vec3, vec2, vec3};
use serde_json::json;
use throng_writer::Gltf;

/// sRGB, as 0xRRGGBB.
pub(super) type Color = u32;

#[derive(Clone, Copy)]
pub(super) struct Ring {
    pub(super) centre: Vec3,
    /// Along X and Z, for a shape that runs along Y.
    pub(super) radii: Vec2,
    pub(super) color: Color,
    /// It follows each by half.
    pub(super) joints: [usize; 2],
}

#[derive(Clone, Default)]
pub(super) struct Shapes {
    pub(super) positions: Vec<Vec3>,
    colors: Vec<[f32; 3]>,
    joints: Vec<[u16; 4]>,
    triangles: Vec<[u16; 3]>,
}

/// A white material, which the vertices colour.
pub(super) fn material(file: &mut Gltf, roughness: f32) -> usize {
    file.push(
        "materials",
        json!({"name": "Painted", "pbrMetallicRoughness": {"metallicFactor": 0.0, "roughnessFactor": roughness}}),
    )
}

impl Shapes {
    /// A closed tube through the rings. Each faces along `axis`, or along the path if there is none.
    pub(super) fn tube(&mut self, sides: usize, axis: Option<Vec3>, rings: &[Ring]) {
        let (first, last) = (self.positions.len(), rings.len() - 1);
        for (index, ring) in rings.iter().enumerate() {
            let along = axis.unwrap_or_else(|| {
                rings[(index + 1).min(last)].centre - rings[index.saturating_sub(1)].centre
            });
            // A half turn first keeps downward shapes from meeting the arc's singular direction.
            let (up, flip) = if along.y < -along.z.abs() {
                (Vec3::NEG_Y, Quat::from_rotation_x(PI))
            } else {
                (Vec3::Y, Quat::IDENTITY)
            };
            let turn = Quat::from_rotation_arc(up, along.normalize()) * flip;
            for side in 0..sides {
                let around = Vec2::from_angle(TAU * side as f32 / sides as f32) * ring.radii;
                self.vertex(ring.centre + turn * vec3(around.x, 0.0, around.y), ring);
            }
        }
        let caps = self.positions.len() as u16;
        self.vertex(rings[0].centre, &rings[0]);
        self.vertex(rings[last].centre, &rings[last]);
        let at = |ring: usize, side: usize| (first + ring * sides + side % sides) as u16;
        for side in 0..sides {
            self.triangles.extend([
                [caps, at(0, side), at(0, side + 1)],
                [caps + 1, at(last, side + 1), at(last, side)],
            ]);
            for ring in 0..last {
                let [a, b, c, d] = [
                    at(ring, side),
                    at(ring + 1, side),
                    at(ring + 1, side + 1),
                    at(ring, side + 1),
                ];
                self.triangles.extend([[a, b, c], [a, c, d]]);
            }
        }
    }

    pub(super) fn ellipsoid(
        &mut self,
        sides: usize,
        centre: Vec3,
        radii: Vec3,
        color: Color,
        joint: usize,
    ) {
        let count = sides * 2 / 3;
        let rings = (0..=count).map(|ring| {
            let (across, up) = (PI * (ring as f32 + 0.3) / (count as f32 + 0.6)).sin_cos();
            Ring {
                centre: centre - Vec3::Y * radii.y * up,
                radii: vec2(radii.x, radii.z) * across,
                color,
                joints: [joint; 2],
            }
        });
        self.tube(sides, Some(Vec3::Y), &rings.collect::<Vec<_>>());
    }

    fn vertex(&mut self, position: Vec3, ring: &Ring) {
        let [_, red, green, blue] = ring.color.to_be_bytes();
        self.positions.push(position);
        self.colors
            .push([red, green, blue].map(|channel| (f32::from(channel) / 255.0).powf(2.2)));
        // A joint may not be listed twice with weight.
        self.joints.push(
            [
                ring.joints[0],
                if ring.joints[1] == ring.joints[0] {
                    0
                } else {
                    ring.joints[1]
                },
                0,
                0,
            ]
            .map(|joint| joint as u16),
        );
    }

    pub(super) fn normals(&self) -> Vec<Vec3> {
        let mut normals = vec![Vec3::ZERO; self.positions.len()];
        for triangle in &self.triangles {
            let [a, b, c] = triangle.map(|vertex| self.positions[usize::from(vertex)]);
            triangle
                .iter()
                .for_each(|&vertex| normals[usize::from(vertex)] += (b - a).cross(c - a));
        }
        normals
            .into_iter()
            .map(|normal| normal.normalize_or(Vec3::Y))
            .collect()
    }

    /// Returns the mesh's index.
    pub(super) fn write(&self, file: &mut Gltf, material: usize, skinned: bool) -> usize {
        let mut attributes = json!({"POSITION": vectors(file, &self.positions), "NORMAL": vectors(file, &self.normals()), "COLOR_0": file.floats(&self.colors)});
        if skinned {
            let weights: Vec<_> = self
                .joints
                .iter()
                .map(|joints| {
                    if joints[1] == 0 {
                        [1.0, 0.0, 0.0, 0.0]
                    } else {
                        [0.5, 0.5, 0.0, 0.0]
                    }
                })
                .collect();
            (attributes["JOINTS_0"], attributes["WEIGHTS_0"]) = (
                json!(file.shorts(&self.joints)),
                json!(file.floats(&weights)),
            );
        }
        let indices = file.shorts::<1>(self.triangles.as_flattened().as_chunks().0);
        file.push(
            "meshes",
            json!({"primitives": [{"attributes": attributes, "indices": indices, "material": material}]}),
        )
    }
}

pub(super) fn vectors(file: &mut Gltf, values: &[Vec3]) -> usize {
    file.floats(&values.iter().map(Vec3::to_array).collect::<Vec<_>>())
}
