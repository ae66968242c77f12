//! Files that must be refused, quickly and with the cause.

use serde_json::{Value, json};
use throng_gltf::Document;
use throng_testing::{Limb, Scratch};
use throng_writer::Gltf;

use crate::{at, import, vertices};

#[test]
fn each_fault_is_named() {
    fn set_keys<const N: usize>(file: &mut Gltf, slot: &str, values: &[[f32; N]]) {
        file.json["animations"][0]["samplers"][0][slot] = json!(file.floats(values));
    }
    let faults: [(&str, fn(&mut Gltf)); 14] = [
        (r#"a reader of version "2.1""#, |file| {
            file.json["asset"]["minVersion"] = json!("2.1")
        }),
        ("cycle", |file| {
            file.json["nodes"][3]["children"] = json!([0])
        }),
        ("child of both", |file| {
            file.json["nodes"][4]["children"] = json!([2])
        }),
        ("node 99, but has only 5", |file| {
            file.json["skins"][0]["joints"][1] = json!(99)
        }),
        ("uses joint 2 of a skin that has 2", |file| {
            file.json["skins"][0]["joints"] = json!([1, 2])
        }),
        ("accessor 99", |file| {
            file.json["animations"][0]["samplers"][0]["input"] = json!(99)
        }),
        (
            r#"clip 0 "Bend", rotation of node 1: key 1 is NaN"#,
            |file| set_keys(file, "output", &[[1.0; 4], [f32::NAN; 4]]),
        ),
        ("time goes backwards at key 1", |file| {
            set_keys(file, "input", &[[1.0], [0.5]])
        }),
        ("claims 4000000000 elements", |file| {
            file.json["accessors"][1]["count"] = json!(4_000_000_000u64)
        }),
        ("MiB that a file of its size", |file| {
            file.json["accessors"][1] =
                json!({"componentType": 5126, "type": "VEC3", "count": 4_000_000_000u64})
        }),
        ("past the end of its buffer", |file| {
            file.json["bufferViews"][1]["byteOffset"] = json!(u64::MAX)
        }),
        (
            "KHR_draco_mesh_compression, which is not supported. Export it without",
            |file| file.json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]),
        ),
        (
            "EXT_meshopt_compression, which is not supported. Export it without",
            |file| file.json["extensionsRequired"] = json!(["EXT_meshopt_compression"]),
        ),
        (r#"its version is "1.0""#, |file| {
            file.json["asset"]["version"] = json!("1.0")
        }),
    ];
    for (cause, spoil) in faults {
        let mut file = Limb::bending(3, 1.0);
        spoil(&mut file);
        let error = import(&file).unwrap_err().to_string();
        assert!(
            error.starts_with("test.glb: ") && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn a_file_or_buffer_that_is_cut_short_or_missing_is_refused() {
    let (file, folder) = (Limb::bending(2, 1.0), Scratch::default());
    let whole = file.to_glb();
    assert!((0..whole.len()).all(|length| Document::parse("test.glb", &whole[..length]).is_err()));
    let error = || {
        throng_gltf::load(
            folder.write("limb.gltf", file.to_gltf("limb.bin")),
            &Default::default(),
        )
        .unwrap_err()
        .to_string()
    };
    assert!(error().contains(r#"limb.gltf: its buffer "limb.bin" cannot be read"#));
    folder.write("limb.bin", &file.bin[..40]);
    assert!(error().contains("buffer 0 is cut short: it has 40 of"));
}

fn mutate(value: &mut Value, random: &mut fastrand::Rng) {
    let odd = [
        json!(0),
        json!(1),
        json!(3),
        json!(-1),
        json!(1e38),
        json!(1e-38),
        json!(u32::MAX),
        json!(5121),
        json!("VEC4"),
        json!("CUBICSPLINE"),
        json!([]),
        json!({}),
        Value::Null,
    ];
    match value {
        Value::Array(items) if !items.is_empty() && random.u8(..16) > 0 => {
            let index = random.usize(..items.len());
            mutate(&mut items[index], random);
        }
        Value::Object(members) if !members.is_empty() && random.u8(..32) > 0 => {
            let key = members
                .keys()
                .nth(random.usize(..members.len()))
                .unwrap()
                .clone();
            if random.u8(..10) == 0 {
                _ = members.remove(&key)
            } else {
                mutate(&mut members[&key], random)
            }
        }
        Value::Number(_) if random.bool() => *value = json!(random.u8(..12)),
        _ => *value = random.choice(odd).unwrap(),
    }
}

/// `THRONG_MUTATIONS` sets the number of files, for a longer run.
#[test]
fn mutated_files_are_refused_or_posed_without_a_panic() {
    let slime = std::fs::read(throng_testing::asset("slime.glb")).unwrap();
    let text_end = 20 + u32::from_le_bytes(slime[12..16].try_into().unwrap()) as usize;
    let slime = Gltf {
        json: serde_json::from_slice(&slime[20..text_end]).unwrap(),
        bin: slime[text_end + 8..].to_vec(),
    };
    let count = std::env::var("THRONG_MUTATIONS").map_or(20_000, |count| count.parse().unwrap());
    let (originals, mut accepted) = ([Limb::bending(3, 1.0), slime], 0);
    for seed in 0..count {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut file = originals[usize::from(seed % 8 == 0)].clone();
        (0..random.u8(..3)).for_each(|_| mutate(&mut file.json, &mut random));
        if !file.json.is_object() {
            continue;
        }
        let mut bytes = file.to_glb();
        for _ in 0..random.u8(..3) {
            let first = if random.u8(..4) == 0 {
                0
            } else {
                bytes.len() - file.bin.len()
            };
            let place = random.usize(first..bytes.len());
            bytes[place] = random.u8(..);
        }
        let run = || {
            let document = Document::parse("mutant.glb", &bytes).ok()?;
            document.materials_only();
            let imported = document.import(&[], &Default::default()).ok()?;
            for clip in 0..imported.model.clips().len() {
                at(&imported, clip, 0.4).bounds(0.0, 0.0);
                vertices(
                    &imported,
                    &at(&imported, clip, 0.4),
                    &vec![0.5; imported.model.rig().morphs().len()],
                );
            }
            Some(())
        };
        accepted += u64::from(
            std::panic::catch_unwind(run)
                .unwrap_or_else(|_| panic!("seed {seed}"))
                .is_some(),
        );
    }
    assert!(
        accepted > count / 10 && accepted < count * 9 / 10,
        "{accepted} of {count} were accepted"
    );
}
