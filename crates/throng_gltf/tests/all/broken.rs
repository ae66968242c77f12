//! Checks that faulty files are refused, quickly and with the cause.

use gltf::json::accessor::FLOAT;
use serde_json::{Value, json};
use throng_gltf::{Cause, Document};
use throng_testing::{Limb, Scratch};
use throng_writer::Gltf;

use crate::harness::import;

/// A valid file. Nodes 1 to 3 are its joints, node 4 is its mesh, and accessor 1 and buffer view 1
/// are its positions.
fn limb() -> Gltf {
    Limb::bending(3, 1.0)
}

/// Checks that importing `file` fails with an error that names the file and contains `cause`.
#[track_caller]
fn assert_refused(file: &Gltf, cause: &str) {
    let error = import(file).unwrap_err().to_string();
    assert!(error.starts_with("test.glb: "), "{error}");
    assert!(error.contains(cause), "{error}");
}

/// Applies `edit` to the JSON of a valid file, and checks that the result is refused for `cause`.
#[track_caller]
fn assert_edit_refused(cause: &str, edit: impl FnOnce(&mut Value)) {
    let mut file = limb();
    edit(&mut file.json);
    assert_refused(&file, cause);
}

/// A limb whose first sampler has these values as its `input` (times) or `output` (rotations).
fn limb_with_keys<const N: usize>(sampler_member: &str, values: &[[f32; N]]) -> Gltf {
    let mut file = limb();
    let accessor = file.floats(values);
    file.json["animations"][0]["samplers"][0][sampler_member] = json!(accessor);
    file
}

#[test]
fn an_unsupported_version_or_extension_is_named() {
    assert_edit_refused(r#"a reader of version "2.1""#, |json| {
        json["asset"]["minVersion"] = json!("2.1");
    });
    assert_edit_refused(r#"its version is "1.0""#, |json| {
        json["asset"]["version"] = json!("1.0");
    });
    for extension in ["KHR_gaussian_splatting", "VENDOR_unknown"] {
        let cause = format!("{extension}, which is not supported. Export it without");
        assert_edit_refused(&cause, |json| {
            json["extensionsRequired"] = json!([extension]);
        });
    }
}

#[test]
fn a_fault_in_the_nodes_or_the_skin_is_named() {
    assert_edit_refused("cycle", |json| {
        json["nodes"][3]["children"] = json!([0]);
    });
    assert_edit_refused("child of both", |json| {
        json["nodes"][4]["children"] = json!([2]);
    });
    assert_edit_refused("node 99, but has only 5", |json| {
        json["skins"][0]["joints"][1] = json!(99);
    });
    assert_edit_refused("uses joint 2 of a skin that has 2", |json| {
        json["skins"][0]["joints"] = json!([1, 2]);
    });
}

#[test]
fn a_fault_in_an_animation_is_named() {
    assert_edit_refused("accessor 99", |json| {
        json["animations"][0]["samplers"][0]["input"] = json!(99);
    });

    let nan_rotation = limb_with_keys("output", &[[1.0; 4], [f32::NAN; 4]]);
    let cause = r#"clip 0 "Bend", rotation of node 1: key 1 is NaN"#;
    assert_refused(&nan_rotation, cause);

    let backwards = limb_with_keys("input", &[[1.0], [0.5]]);
    assert_refused(&backwards, "time goes backwards at key 1");
}

#[test]
fn data_that_is_out_of_range_or_too_large_is_named() {
    let huge_count = 4_000_000_000u64;
    assert_edit_refused("claims 4000000000 elements", |json| {
        json["accessors"][1]["count"] = json!(huge_count);
    });
    // Without a buffer view an accessor is all zeros, so only the limit on memory can refuse it.
    assert_edit_refused("MiB that a file of its size", |json| {
        json["accessors"][1] = json!({"componentType": FLOAT, "type": "VEC3", "count": huge_count});
    });
    assert_edit_refused("past the end of its buffer", |json| {
        json["bufferViews"][1]["byteOffset"] = json!(u64::MAX);
    });
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let whole = Limb::bending(2, 1.0).to_glb();
    for length in 0..whole.len() {
        let outcome = Document::parse("test.glb", &whole[..length]);
        assert!(outcome.is_err(), "the first {length} bytes were accepted");
    }
}

#[test]
fn a_buffer_that_is_missing_or_cut_short_is_refused() {
    let file = Limb::bending(2, 1.0);
    let folder = Scratch::default();
    let path = folder.write("limb.gltf", file.to_gltf("limb.bin"));
    let load_error = || {
        let outcome = throng_gltf::load(&path, &Default::default());
        outcome.unwrap_err().to_string()
    };
    assert!(load_error().contains(r#"limb.gltf: its buffer "limb.bin" cannot be read"#));

    folder.write("limb.bin", &file.bin[..40]);
    assert!(load_error().contains("buffer 0 is cut short: it has 40 of"));
}

#[test]
fn text_from_the_file_is_escaped_in_errors_and_warnings() {
    let text = "a\u{1b}[2J\n\u{9b}\u{202e}b";
    let escaped = r"a\u{1b}[2J\n\u{9b}\u{202e}b";
    assert_edit_refused(escaped, |json| {
        json["extensionsRequired"] = json!([text]);
    });
    assert_edit_refused(escaped, |json| {
        json["animations"][0]["samplers"][0]["interpolation"] = json!(text);
    });

    let unreadable = Cause::UnreadableBuffer("limb.bin".into(), text.into());
    assert!(unreadable.to_string().ends_with(escaped));

    let mut file = limb();
    file.json["meshes"][0]["primitives"][0]["attributes"][text] = json!(1);
    let warning = import(&file).unwrap().warnings[0].to_string();
    assert!(warning.contains(escaped), "{warning}");
}

#[cfg(unix)]
#[test]
fn a_buffer_that_is_a_pipe_is_refused() {
    let folder = Scratch::default();
    let path = folder.write("limb.gltf", limb().to_gltf("pipe"));
    let mut mkfifo = std::process::Command::new("mkfifo");
    assert!(mkfifo.arg(folder.path("pipe")).status().unwrap().success());

    let error = throng_gltf::load(path, &Default::default()).unwrap_err();
    assert!(error.to_string().ends_with("it is not an ordinary file"));
}

#[test]
fn an_image_that_a_loader_would_panic_on_is_refused() {
    let images_and_causes = [
        (json!({}), "image 0 has neither"),
        (json!({"mimeType": "image/png"}), "image 0 has neither"),
        (json!({"bufferView": 0}), r#"has no "mimeType""#),
        (json!({"bufferView": 99}), "buffer view 99"),
        (json!({"uri": "%ff.png"}), "not UTF-8"),
        (json!({"uri": "%1b[2J.png"}), "control characters"),
    ];
    for (image, cause) in images_and_causes {
        assert_edit_refused(cause, |json| json["images"] = json!([image]));
    }
}
