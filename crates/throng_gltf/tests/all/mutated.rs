//! Damages valid files at random, and checks that nothing panics.
//!
//! A *mutant* is a valid file with up to two edits to its JSON and up to two bytes overwritten. The
//! importer may refuse it. If it accepts it, the result must be safe to pose and to skin.

use std::cell::Cell;
use std::sync::{Arc, LazyLock};

use gltf::json::accessor::UNSIGNED_BYTE;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};
use throng_core::backend::Fit;
use throng_core::{ClipOptions, DEFAULT_ERROR_BOUND, Model};
use throng_gltf::{ImportError, SourceFile};
use throng_testing::{Limb, asset};
use throng_writer::Gltf;

use crate::harness::{clip_pose, load, read_glb, sample, seeded_runner, skinned_vertices};
use crate::vrm::avatar;

/// The number of mutants, unless `THRONG_MUTATIONS` gives another.
const DEFAULT_MUTANTS: u32 = 20_000;

/// The depth of the deepest value in the files, `meshes[0].primitives[0].targets[0].POSITION`.
const MAX_DEPTH: usize = 7;

#[derive(Clone, Debug)]
struct Mutant {
    original: Original,
    json_edits: Vec<JsonEdit>,
    byte_edits: Vec<ByteEdit>,
}

#[derive(Clone, Copy, Debug)]
enum Original {
    /// A tiny file with a skin.
    Limb,
    /// A file with morph targets. It is larger and slower, so it is picked less often.
    Slime,
    Meshopt,
    Draco,
    /// A VRM of this version.
    Avatar(u32),
}

#[derive(Clone, Debug)]
struct JsonEdit {
    /// Which item or member to enter at each depth. The edit applies where the path runs out, or
    /// sooner at a value that holds no others. Never empty.
    path: Vec<Index>,
    change: Change,
}

#[derive(Clone, Debug)]
enum Change {
    Remove,
    Replace(Value),
}

#[derive(Clone, Debug)]
struct ByteEdit {
    region: Region,
    position: Index,
    value: u8,
}

#[derive(Clone, Copy, Debug)]
enum Region {
    /// Anywhere in the .glb. Damage to its JSON is nearly always refused, so this is the rarer.
    WholeFile,
    Buffer,
}

fn mutants() -> impl Strategy<Value = Mutant> {
    let original = prop_oneof![
        14 => Just(Original::Limb),
        2 => Just(Original::Slime),
        2 => Just(Original::Meshopt),
        2 => Just(Original::Draco),
        1 => (0..2u32).prop_map(Original::Avatar),
    ];
    let fields = (original, vec(json_edits(), 0..=2), vec(byte_edits(), 0..=2));
    fields.prop_map(|(original, json_edits, byte_edits)| Mutant {
        original,
        json_edits,
        byte_edits,
    })
}

fn json_edits() -> impl Strategy<Value = JsonEdit> {
    // Most edits go all the way down to a number or a string. The rest hit whole lists and objects.
    let path = prop_oneof![
        3 => vec(any::<Index>(), MAX_DEPTH),
        2 => vec(any::<Index>(), 1..MAX_DEPTH),
    ];
    // A small number is often a valid index or count, which gets past the first checks.
    let small_number = (0..12u8).prop_map(Value::from);
    let change = prop_oneof![
        2 => Just(Change::Remove),
        3 => small_number.prop_map(Change::Replace),
        4 => select(awkward_values()).prop_map(Change::Replace),
    ];
    (path, change).prop_map(|(path, change)| JsonEdit { path, change })
}

/// Extreme numbers, glTF's own words in the wrong place, and values of the wrong type.
fn awkward_values() -> Vec<Value> {
    vec![
        json!(0),
        json!(1),
        json!(3),
        json!(-1),
        json!(1e38),
        json!(1e-38),
        json!(u32::MAX),
        json!(UNSIGNED_BYTE),
        json!("VEC4"),
        json!("CUBICSPLINE"),
        json!([]),
        json!({}),
        Value::Null,
    ]
}

fn byte_edits() -> impl Strategy<Value = ByteEdit> {
    let region = prop_oneof![1 => Just(Region::WholeFile), 3 => Just(Region::Buffer)];
    let fields = (region, any::<Index>(), any::<u8>());
    fields.prop_map(|(region, position, value)| ByteEdit {
        region,
        position,
        value,
    })
}

impl Mutant {
    /// Returns the bytes of a .glb that is `original` with this mutant's edits.
    fn apply_to(&self, original: &Gltf) -> Vec<u8> {
        let mut file = original.clone();
        for edit in &self.json_edits {
            edit_json(&mut file.json, &edit.path, &edit.change);
        }
        let mut bytes = file.to_glb();
        for edit in &self.byte_edits {
            // The buffer is the end of a .glb.
            let start = match edit.region {
                Region::WholeFile => 0,
                Region::Buffer => bytes.len() - file.bin.len(),
            };
            *edit.position.get_mut(&mut bytes[start..]) = edit.value;
        }
        bytes
    }
}

/// Follows `path` down from `parent`, which is a list or an object that is not empty, and applies
/// `change` at its end.
fn edit_json(parent: &mut Value, path: &[Index], change: &Change) {
    let position = path[0].index(child_count(parent));
    let child = match parent {
        Value::Array(items) => &mut items[position],
        Value::Object(members) => members.values_mut().nth(position).unwrap(),
        _ => unreachable!("only lists and objects have children"),
    };
    let rest_of_path = &path[1..];
    if !rest_of_path.is_empty() && child_count(child) > 0 {
        edit_json(child, rest_of_path, change);
        return;
    }
    match change {
        Change::Replace(value) => *child = value.clone(),
        Change::Remove => remove_child(parent, position),
    }
}

fn child_count(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.len(),
        Value::Object(members) => members.len(),
        _ => 0,
    }
}

fn remove_child(parent: &mut Value, position: usize) {
    if let Value::Array(items) = parent {
        items.remove(position);
    } else if let Value::Object(members) = parent {
        let key = members.keys().nth(position).unwrap().clone();
        members.remove(&key);
    }
}

/// Does all that an engine does with a file: takes its materials, imports it, and bounds and skins
/// each clip. It also trades clips and parts with the squire. The results do not matter, only that
/// nothing panics.
pub fn import_and_pose(bytes: &[u8]) -> Result<(), ImportError> {
    static LIBRARY: LazyLock<Arc<Model>> = LazyLock::new(|| load(asset("cape.glb")).model);

    let file = SourceFile::new("mutant", bytes)?;
    let document = file.document()?;
    document.materials_only();
    let imported = document.import(&[], &Default::default())?;

    let model = &imported.model;
    let morph_weights = vec![0.5; model.rig().morphs().len()];
    for clip in 0..model.clips().len() {
        let pose = clip_pose(model, clip, 0.4);
        pose.bounds(0.0, 0.0);
        skinned_vertices(&imported, &pose, &morph_weights);
    }

    let retargeted = ClipOptions::retargeted()
        .planting_feet()
        .mirror(0, "Mirrored");
    let cut = ClipOptions::default()
        .cut(0, 0.1..0.6, "Cut")
        .mirror(0, "Mirrored");
    _ = model.with_library(&LIBRARY, &retargeted, DEFAULT_ERROR_BOUND);
    _ = model.with_library(model, &cut, DEFAULT_ERROR_BOUND);
    _ = Fit::new(LIBRARY.rig(), model.rig());
    _ = Fit::new(model.rig(), model.rig());
    Ok(())
}

/// `THRONG_MUTATIONS` sets the number of files, for a longer run.
pub fn mutant_count() -> u32 {
    match std::env::var("THRONG_MUTATIONS") {
        Ok(count) => count.parse().expect("THRONG_MUTATIONS must be a number"),
        Err(_) => DEFAULT_MUTANTS,
    }
}

#[test]
fn mutated_files_are_refused_or_posed_without_a_panic() {
    let count = mutant_count();
    let limb = Limb::bending(3, 1.0);
    let slime = read_glb(asset("slime.glb"));
    let meshopt = read_glb(sample("slime_optimized.glb"));
    let draco = read_glb(sample("imp_draco.glb"));
    let avatars = [0, 1].map(avatar);

    // The runner catches a panic, and shrinks the mutant to the fewest edits that cause it.
    let accepted = Cell::new(0);
    let outcome = seeded_runner(0, count).run(&mutants(), |mutant| {
        let bytes = mutant.apply_to(match mutant.original {
            Original::Limb => &limb,
            Original::Slime => &slime,
            Original::Meshopt => &meshopt,
            Original::Draco => &draco,
            Original::Avatar(version) => &avatars[version as usize],
        });
        if import_and_pose(&bytes).is_ok() {
            accepted.set(accepted.get() + 1);
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));

    // If nearly all mutants were refused, or nearly all accepted, they would be testing little.
    let accepted = accepted.get();
    let refused = count - accepted;
    println!("{accepted} of {count} were accepted");
    assert!(accepted > count / 10, "too few mutants were accepted");
    assert!(refused > count / 10, "too few mutants were refused");
}
