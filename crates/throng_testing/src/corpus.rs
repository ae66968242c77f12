//! Other people's glTF files, each with poses that another reader computed. docs/testing.md has the format.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use glam::Mat4;
use serde::Deserialize;

/// The corpus's folder. Without one, this says that the test was skipped.
///
/// # Panics
///
/// If `CI` is `true` and `THRONG_CORPUS` names a folder that is not there.
pub fn corpus() -> Option<PathBuf> {
    let (named, root) = (
        std::env::var_os("THRONG_CORPUS"),
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."),
    );
    let folder = root.join(named.as_deref().unwrap_or("../shared/corpus".as_ref()));
    if !folder.is_dir() {
        assert!(
            named.is_none() || std::env::var("CI").as_deref() != Ok("true"),
            "THRONG_CORPUS is not a folder"
        );
        // Straight to the terminal, past the test harness's capture.
        _ = writeln!(
            std::io::stderr(),
            "skipped {}: no corpus; set THRONG_CORPUS",
            std::thread::current().name().unwrap_or("a test")
        );
    }
    folder.canonicalize().ok()
}

/// Every model in the corpus. Empty without one.
pub fn corpus_models() -> Vec<PathBuf> {
    let (mut waiting, mut models) = (Vec::from_iter(corpus()), Vec::new());
    while let Some(path) = waiting.pop() {
        if path.is_dir() {
            waiting.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path
            .extension()
            .is_some_and(|extension| extension == "glb" || extension == "gltf")
        {
            models.push(path);
        }
    }
    models.sort();
    models
}

/// A model's expected poses.
#[derive(Deserialize)]
pub struct Expected {
    /// The diagonal of the box around the rest pose.
    pub size: f32,
    /// The poses.
    pub samples: Vec<Sample>,
}

/// One pose.
#[derive(Deserialize)]
pub struct Sample {
    /// The clip's index, or `None` for the rest pose.
    #[serde(default)]
    pub clip: Option<usize>,
    /// Seconds, without looping.
    pub time: f32,
    /// Scene-space matrices by node.
    pub nodes: BTreeMap<usize, [f32; 16]>,
}

impl Expected {
    /// Reads the poses that stand beside `model`.
    pub fn of(model: &Path) -> Self {
        serde_json::from_slice(&std::fs::read(model.with_added_extension("poses.json")).unwrap())
            .unwrap()
    }

    /// Panics unless every node of `sample` is right.
    pub fn check(
        &self,
        sample: &Sample,
        context: impl std::fmt::Debug,
        mut matrix_of_node: impl FnMut(usize) -> Mat4,
    ) {
        for (&node, expected) in &sample.nodes {
            if let Some(problem) = mismatch(
                Mat4::from_cols_array(expected),
                matrix_of_node(node),
                self.size,
            ) {
                panic!(
                    "{context:?}, clip {:?} at {}, node {node}: {problem}",
                    sample.clip, sample.time
                );
            }
        }
    }
}

/// What is wrong with a matrix, if it is outside the corpus's tolerance for a model of this size.
pub fn mismatch(expected: Mat4, actual: Mat4, size: f32) -> Option<String> {
    (0..4).find_map(|column| {
        let error = expected.col(column).distance(actual.col(column));
        let allowed = if column == 3 {
            1e-4 * size
        } else {
            2e-3 * expected.col(column).length().max(1e-3)
        };
        (error > allowed || error.is_nan())
            .then(|| format!("column {column} is off by {error}, and {allowed} is allowed"))
    })
}
