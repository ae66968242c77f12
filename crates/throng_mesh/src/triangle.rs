//! The geometry of one triangle.
//!
//! A point in a triangle is given by its *shares*, or barycentric coordinates: how much each corner
//! counts in it. They sum to 1.

use glam::{Vec3, Vec3A};

/// The values of an attribute, such as the positions, at a triangle's three vertices.
pub(crate) fn corners_of(vertices: [u32; 3], attribute: &[[f32; 3]]) -> [Vec3A; 3] {
    vertices.map(|vertex| attribute[vertex as usize].into())
}

/// A triangle's normal, whose length is twice the triangle's area.
pub(crate) fn face_normal([a, b, c]: [Vec3A; 3]) -> Vec3A {
    (b - a).cross(c - a)
}

/// The square of the distance from a point to a triangle.
pub(crate) fn squared_distance(point: Vec3A, corners: [Vec3A; 3]) -> f32 {
    mix(corners, nearest_shares(point, corners)).distance_squared(point)
}

/// The weighted sum of a value at each corner of a triangle.
pub(crate) fn mix([a, b, c]: [Vec3A; 3], shares: Vec3) -> Vec3A {
    a * shares.x + b * shares.y + c * shares.z
}

/// The shares of a triangle's nearest point to `point`.
pub(crate) fn nearest_shares(point: Vec3A, [a, b, c]: [Vec3A; 3]) -> Vec3 {
    // Seen along the normal, each corner's share is the area of the triangle opposite to it.
    let [a, b, c] = [a - point, b - point, c - point];
    let normal = face_normal([a, b, c]);
    let areas = Vec3::new(
        b.cross(c).dot(normal),
        c.cross(a).dot(normal),
        a.cross(b).dot(normal),
    );
    let total_area = areas.element_sum();
    if areas.min_element() >= 0.0 && total_area > 0.0 {
        return areas / total_area;
    }

    // The point is not over the triangle, so the nearest is on an edge.
    let along = |start: Vec3A, end: Vec3A| {
        let edge = end - start;
        let fraction = -start.dot(edge) / edge.length_squared().max(f32::MIN_POSITIVE);
        fraction.clamp(0.0, 1.0)
    };
    let on_edges = [
        Vec3::X.lerp(Vec3::Y, along(a, b)),
        Vec3::Y.lerp(Vec3::Z, along(b, c)),
        Vec3::Z.lerp(Vec3::X, along(c, a)),
    ];
    let mut nearest = Vec3::X;
    let mut least_distance = f32::INFINITY;
    for shares in on_edges {
        let distance = mix([a, b, c], shares).length_squared();
        if distance < least_distance {
            nearest = shares;
            least_distance = distance;
        }
    }
    nearest
}
