//! Finds the corpus: other people's glTF files, which are kept outside the repository.
//!
//! `THRONG_CORPUS` names its folder. Not everyone has the corpus, so a test may run without it, but
//! must never seem to have checked files that it did not:
//!
//! | The folder | The test |
//! | --- | --- |
//! | holds models | runs on them |
//! | exists but holds no model | fails |
//! | is missing | says on the terminal that it skipped the corpus |
//! | is missing, `THRONG_CORPUS` names it, and `CI` is `true` | fails |

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::repository::repository_root;

/// The folder to use without `THRONG_CORPUS`. Both count from the root of the repository.
const DEFAULT_FOLDER: &str = "../shared/corpus";

/// The corpus's folder. Without one, this says that the test was skipped, and returns `None`.
///
/// # Panics
///
/// If the folder holds no model, or if `CI` is `true` and `THRONG_CORPUS` names a missing folder.
pub fn corpus() -> Option<PathBuf> {
    Corpus::from_environment().map(|corpus| corpus.folder)
}

/// Every .gltf and .glb in the corpus, sorted by path. Without a corpus, this says that the test
/// was skipped, and returns none.
///
/// # Panics
///
/// In the same cases as [`corpus()`].
pub fn corpus_models() -> Vec<PathBuf> {
    Corpus::from_environment().map_or_else(Vec::new, |corpus| corpus.models)
}

/// The folder `files` beside the corpus, which has characters in other formats. Without one, this
/// says that the test was skipped, and returns `None`.
pub fn other_formats() -> Option<PathBuf> {
    let folder = corpus()?.with_file_name("files");
    if !folder.is_dir() {
        announce_skip(&folder);
        return None;
    }
    Some(folder)
}

struct Corpus {
    folder: PathBuf,
    /// Never empty.
    models: Vec<PathBuf>,
}

/// What becomes of a test if the corpus's folder is missing.
#[derive(Clone, Copy, PartialEq)]
enum IfMissing {
    Skip,
    Fail,
}

impl Corpus {
    fn from_environment() -> Option<Self> {
        let named_folder = std::env::var_os("THRONG_CORPUS");
        let is_ci = std::env::var("CI").is_ok_and(|value| value == "true");
        let if_missing = if is_ci && named_folder.is_some() {
            IfMissing::Fail
        } else {
            IfMissing::Skip
        };

        let folder = repository_root().join(named_folder.unwrap_or(DEFAULT_FOLDER.into()));
        let corpus = Self::open(&folder, if_missing);
        if corpus.is_none() {
            announce_skip(&folder);
        }
        corpus
    }

    fn open(folder: &Path, if_missing: IfMissing) -> Option<Self> {
        if !folder.is_dir() {
            assert!(
                if_missing == IfMissing::Skip,
                "THRONG_CORPUS is not a folder: {}",
                folder.display()
            );
            return None;
        }
        let folder = folder.canonicalize().unwrap();
        let models = find_models(&folder);
        assert!(
            !models.is_empty(),
            "the corpus holds no .gltf or .glb file: {}",
            folder.display()
        );
        Some(Self { folder, models })
    }
}

fn find_models(root: &Path) -> Vec<PathBuf> {
    let mut models = Vec::new();
    let mut folders = vec![root.to_path_buf()];
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().unwrap() {
            let path = entry.unwrap().path();
            let extension = path.extension().unwrap_or_default();
            if path.is_dir() {
                folders.push(path);
            } else if extension == "glb" || extension == "gltf" {
                models.push(path);
            }
        }
    }
    models.sort();
    models
}

/// Says that the running test is going without the corpus.
fn announce_skip(folder: &Path) {
    // The test harness names each thread after its test.
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    let message = format!(
        "\nSKIPPED the corpus in {test}: there is no folder {}; set THRONG_CORPUS\n",
        folder.display()
    );
    // The harness hides what a passing test prints with `eprintln!`, but not what it writes to the
    // stream itself. A single write keeps the line whole while other tests print.
    std::io::stderr().write_all(message.as_bytes()).unwrap();
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch::Scratch;

    #[test]
    fn models_are_found_at_any_depth_and_sorted() {
        let scratch = Scratch::default();
        std::fs::create_dir(scratch.path("animals")).unwrap();
        scratch.write("knight.glb", "");
        scratch.write("knight.glb.poses.json", "");
        scratch.write("animals/fox.gltf", "");

        let corpus = Corpus::open(&scratch.path(""), IfMissing::Fail).unwrap();
        let expected = ["animals/fox.gltf", "knight.glb"].map(|name| corpus.folder.join(name));
        assert_eq!(corpus.models, expected);
    }

    #[test]
    #[should_panic(expected = "the corpus holds no .gltf or .glb file")]
    fn a_folder_without_models_fails() {
        let scratch = Scratch::default();
        scratch.write("README.md", "");
        Corpus::open(&scratch.path(""), IfMissing::Skip);
    }

    #[test]
    fn a_missing_folder_or_a_plain_file_is_skipped() {
        let scratch = Scratch::default();
        let file = scratch.write("knight.glb", "");
        assert!(Corpus::open(&scratch.path("missing"), IfMissing::Skip).is_none());
        assert!(Corpus::open(&file, IfMissing::Skip).is_none());
    }

    #[test]
    #[should_panic(expected = "THRONG_CORPUS is not a folder")]
    fn a_missing_folder_fails_where_it_is_required() {
        let scratch = Scratch::default();
        Corpus::open(&scratch.path("missing"), IfMissing::Fail);
    }
}
