//! Meshes with enough triangles to be given levels of detail.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use serde_json::json;
use throng_writer::Gltf;

/// A surface made of a square grid of cells, with two triangles in each.
pub struct Shape {
    /// The corners of the cells, row by row.
    pub positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    cells_per_side: u16,
}

impl Shape {
    /// A flat square in the XY plane, from -1 to 1, that faces +Z.
    pub fn sheet(cells_per_side: u16) -> Self {
        let to_position = |place: Vec2| (place * 2.0 - 1.0).extend(0.0);
        let positions: Vec<Vec3> = grid(cells_per_side).map(to_position).collect();
        Self {
            normals: vec![Vec3::Z; positions.len()],
            positions,
            cells_per_side,
        }
    }

    /// A sphere about the origin, with a radius of 1.
    pub fn ball(cells_per_side: u16) -> Self {
        let to_position = |place: Vec2| {
            let around = Vec2::from_angle(place.x.fract() * TAU);
            let up = Vec2::from_angle((place.y - 0.5) * PI);
            Vec3::new(around.y * up.x, up.y, around.x * up.x)
        };
        let positions: Vec<Vec3> = grid(cells_per_side).map(to_position).collect();
        Self {
            normals: positions.clone(),
            positions,
            cells_per_side,
        }
    }

    /// Adds a mesh of one primitive, which has no material, and returns its index.
    pub fn add_to(&self, file: &mut Gltf) -> usize {
        let row = self.cells_per_side + 1;
        let mut corners = Vec::new();
        for y in 0..self.cells_per_side {
            for x in 0..self.cells_per_side {
                let first = y * row + x;
                corners.extend([0, 1, row, 1, row + 1, row].map(|offset| [first + offset]));
            }
        }
        let attributes = json!({
            "POSITION": file.floats(&as_arrays(&self.positions)),
            "NORMAL": file.floats(&as_arrays(&self.normals)),
        });
        let primitive = json!({"attributes": attributes, "indices": file.shorts(&corners)});
        file.push("meshes", json!({"primitives": [primitive]}))
    }
}

/// The corners of the cells, row by row, from 0 to 1 on each axis.
fn grid(cells_per_side: u16) -> impl Iterator<Item = Vec2> {
    let steps =
        move || (0..=cells_per_side).map(move |step| f32::from(step) / f32::from(cells_per_side));
    steps().flat_map(move |y| steps().map(move |x| Vec2::new(x, y)))
}

fn as_arrays(vectors: &[Vec3]) -> Vec<[f32; 3]> {
    vectors.iter().map(Vec3::to_array).collect()
}
