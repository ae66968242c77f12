//! Checks poses against those that another glTF reader computed.
//!
//! Beside each model of the corpus stands a `MODEL.poses.json`, which docs/testing.md describes.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::Path;

use glam::Mat4;
use serde::Deserialize;

/// How far a translation may be off, as a fraction of the model's size.
const TRANSLATION_TOLERANCE: f32 = 1e-4;

/// How far each axis of a matrix may be off, as a fraction of its own length.
const AXIS_TOLERANCE: f32 = 2e-3;

/// A shorter axis counts as this long, so that one scaled to zero still has some tolerance.
const MIN_AXIS_LENGTH: f32 = 1e-3;

/// The column of a matrix that holds the translation. Those before it are the axes.
const TRANSLATION_COLUMN: usize = 3;

/// A model's expected poses.
#[derive(Deserialize)]
pub struct Expected {
    /// The diagonal of the box around the rest pose.
    pub size: f32,
    /// The poses.
    pub samples: Vec<Sample>,
}

/// One expected pose: a clip at a time.
#[derive(Deserialize)]
pub struct Sample {
    /// The clip's index, or `None` for the rest pose.
    #[serde(default)]
    pub clip: Option<usize>,
    /// Seconds from the clip's start, without looping.
    pub time: f32,
    /// Matrices in the scene's space, column by column, by the index of their node in the file.
    pub nodes: BTreeMap<usize, [f32; 16]>,
}

impl Expected {
    /// Reads the poses that stand beside the file `model`.
    pub fn of(model: &Path) -> Self {
        let path = model.with_added_extension("poses.json");
        let text = std::fs::read(path).unwrap();
        serde_json::from_slice(&text).unwrap()
    }

    /// Panics unless `matrix_of_node` gives the right matrix for every node of `sample`. The
    /// message starts with `context`.
    pub fn check(
        &self,
        sample: &Sample,
        context: impl Debug,
        mut matrix_of_node: impl FnMut(usize) -> Mat4,
    ) {
        for (&node, columns) in &sample.nodes {
            let expected = Mat4::from_cols_array(columns);
            let actual = matrix_of_node(node);
            if let Some(problem) = mismatch(expected, actual, self.size) {
                panic!(
                    "{context:?}, clip {:?} at {}, node {node}: {problem}",
                    sample.clip, sample.time
                );
            }
        }
    }
}

/// Says what is wrong with `actual`, if it is outside the corpus's tolerance for a model of this
/// size. Returns `None` if it is right.
pub fn mismatch(expected: Mat4, actual: Mat4, size: f32) -> Option<String> {
    for column in 0..=TRANSLATION_COLUMN {
        let error = expected.col(column).distance(actual.col(column));
        let allowed = if column == TRANSLATION_COLUMN {
            TRANSLATION_TOLERANCE * size
        } else {
            AXIS_TOLERANCE * expected.col(column).length().max(MIN_AXIS_LENGTH)
        };
        if error > allowed || error.is_nan() {
            return Some(format!(
                "column {column} is off by {error}, and {allowed} is allowed"
            ));
        }
    }
    None
}
