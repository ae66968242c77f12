//! Reads which joints move each vertex, and by how much.
//!
//! An *influence* is a joint and its weight. A file lists them in sets of four (`JOINTS_0` with
//! `WEIGHTS_0`, then `JOINTS_1` with `WEIGHTS_1`, and so on), but a vertex shader takes only four
//! in all.

use super::attributes::AttributeReader;
use crate::error::{Cause, inconsistent};
use crate::geometry::Geometry;
use crate::warning::{Warning, Warnings};

const MAX_INFLUENCES: usize = 4;

/// How far from 1 a vertex's weights may sum without a warning. Weights that are stored in 8 bits
/// are rarely exact.
const WEIGHT_SUM_TOLERANCE: f64 = 0.01;

/// Four influences for each vertex.
struct InfluenceSet {
    joints: Vec<[u32; 4]>,
    weights: Vec<[f32; 4]>,
}

struct Influence {
    joint: u32,
    weight: f32,
}

/// Overwrites the joints and weights of `geometry`, which must start with every vertex wholly on
/// joint 0. A vertex with no positive weight stays that way.
///
/// Each vertex keeps its four largest influences, scaled to sum to 1. Skinning matrices are in
/// world space, so any other sum would pull the vertex towards the world's origin.
pub(super) fn read_influences(
    reader: &AttributeReader,
    geometry: &mut Geometry,
    warnings: &mut Warnings,
) -> Result<(), Cause> {
    let sets = read_sets(reader)?;
    let mut influences = Vec::new();
    for vertex in 0..reader.vertex_count {
        influences.clear();
        for set in &sets {
            for (joint, weight) in set.joints[vertex].into_iter().zip(set.weights[vertex]) {
                if !weight.is_finite() {
                    return Err(inconsistent!("a skin weight is NaN or infinite"));
                }
                influences.push(Influence { joint, weight });
            }
        }
        if (total_weight(&influences) - 1.0).abs() > WEIGHT_SUM_TOLERANCE {
            warnings.add(Warning::UnnormalisedWeights);
        }
        keep_largest(&mut influences, warnings);

        let total = total_weight(&influences);
        for (slot, influence) in influences.iter().enumerate() {
            // An index that does not fit saturates, where wrapping could make it look valid.
            geometry.joints[vertex][slot] = u16::try_from(influence.joint).unwrap_or(u16::MAX);
            geometry.weights[vertex][slot] = (f64::from(influence.weight) / total) as f32;
        }
    }
    Ok(())
}

/// Reads the sets in order, up to the first that lacks its joints or its weights.
fn read_sets(reader: &AttributeReader) -> Result<Vec<InfluenceSet>, Cause> {
    let mut sets = Vec::new();
    loop {
        let joints = reader.joints(sets.len())?;
        let weights = reader.weights(sets.len())?;
        if joints.is_empty() || weights.is_empty() {
            return Ok(sets);
        }
        sets.push(InfluenceSet { joints, weights });
    }
}

/// Drops the influences that have no positive weight, then all but the largest four.
fn keep_largest(influences: &mut Vec<Influence>, warnings: &mut Warnings) {
    influences.retain(|influence| influence.weight > 0.0);
    if influences.len() > MAX_INFLUENCES {
        warnings.add(Warning::ManyInfluences);
        influences.sort_by(|left, right| right.weight.total_cmp(&left.weight));
        influences.truncate(MAX_INFLUENCES);
    }
}

/// Sums in `f64`, which finite `f32` weights cannot overflow.
fn total_weight(influences: &[Influence]) -> f64 {
    influences
        .iter()
        .map(|influence| f64::from(influence.weight))
        .sum()
}
