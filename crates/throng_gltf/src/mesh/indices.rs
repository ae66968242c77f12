//! Turns the indices of any of glTF's seven drawing modes into a plain list of points, lines or
//! triangles. Lists can be simplified and joined end to end, which strips, fans and loops cannot.

use gltf::json::mesh::{
    LINE_LOOP, LINE_STRIP, LINES, POINTS, TRIANGLE_FAN, TRIANGLE_STRIP, TRIANGLES,
};

use crate::error::{Cause, inconsistent};
use crate::geometry::Topology;

/// Returns the list that draws the same as `indices` do in `mode`, and what it is a list of.
///
/// A primitive without a mode is triangles. Indices that do not make up a whole line or triangle
/// are dropped.
pub(super) fn to_list(mode: Option<u32>, indices: Vec<u32>) -> Result<(Topology, Vec<u32>), Cause> {
    match mode.unwrap_or(TRIANGLES) {
        POINTS => Ok((Topology::Points, indices)),
        LINES => Ok((Topology::Lines, whole_groups(indices, 2))),
        LINE_LOOP => Ok((Topology::Lines, lines_of_loop(indices))),
        LINE_STRIP => Ok((Topology::Lines, lines_of_strip(&indices))),
        TRIANGLES => Ok((Topology::Triangles, whole_groups(indices, 3))),
        TRIANGLE_STRIP => Ok((Topology::Triangles, triangles_of_strip(&indices))),
        TRIANGLE_FAN => Ok((Topology::Triangles, triangles_of_fan(&indices))),
        unknown => Err(inconsistent!("a mesh has the unknown mode {unknown}")),
    }
}

/// At most how many indices [`to_list`] allocates for `count` of them. A list is reused as it is.
pub(super) fn max_added_by_listing(mode: Option<u32>, count: usize) -> usize {
    match mode.unwrap_or(TRIANGLES) {
        POINTS | LINES | TRIANGLES => 0,
        _ => count.saturating_mul(3),
    }
}

fn whole_groups(mut indices: Vec<u32>, group_size: usize) -> Vec<u32> {
    let left_over = indices.len() % group_size;
    indices.truncate(indices.len() - left_over);
    indices
}

fn lines_of_loop(mut indices: Vec<u32>) -> Vec<u32> {
    if let Some(&first) = indices.first() {
        indices.push(first);
    }
    lines_of_strip(&indices)
}

fn lines_of_strip(strip: &[u32]) -> Vec<u32> {
    strip.windows(2).flatten().copied().collect()
}

fn triangles_of_strip(strip: &[u32]) -> Vec<u32> {
    let mut list = Vec::with_capacity(3 * strip.len());
    for (triangle, corners) in strip.windows(3).enumerate() {
        // Every other triangle of a strip is wound the opposite way.
        if triangle % 2 == 0 {
            list.extend([corners[0], corners[1], corners[2]]);
        } else {
            list.extend([corners[0], corners[2], corners[1]]);
        }
    }
    list
}

fn triangles_of_fan(fan: &[u32]) -> Vec<u32> {
    let Some((&centre, rim)) = fan.split_first() else {
        return Vec::new();
    };
    rim.windows(2)
        .flat_map(|edge| [edge[0], edge[1], centre])
        .collect()
}
