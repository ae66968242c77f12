//! Checks how a file is opened: its chunks, its buffers, and the copy that holds its materials.

use serde_json::{Value, json};
use throng_gltf::Document;
use throng_testing::Limb;
use throng_writer::Gltf;

/// A limb with a texture whose image is stored in the buffer. Returns the image's view too.
fn textured_limb() -> (Gltf, usize) {
    let mut file = Limb::bending(2, 1.0);
    let view = file.view(b"PNG!");
    file.push(
        "images",
        json!({"bufferView": view, "mimeType": "image/png"}),
    );
    file.push("textures", json!({"source": 0}));
    file.json["materials"][0]["emissiveTexture"] = json!({"index": 0});
    (file, view)
}

/// The bytes of its buffer that the first image takes up.
fn image_range(materials: &gltf::Gltf) -> std::ops::Range<usize> {
    let image = materials.images().next().unwrap();
    let gltf::image::Source::View { view, .. } = image.source() else {
        panic!("the image is not in a buffer");
    };
    view.offset()..view.offset() + view.length()
}

#[test]
fn chunks_of_unknown_types_are_skipped() {
    const LENGTH_WORD: std::ops::Range<usize> = 8..12;
    let (file, _) = textured_limb();
    let plain = file.to_glb();
    let binary_chunk_start = plain.len() - file.bin.len() - 8;
    for position in [binary_chunk_start, plain.len()] {
        let chunk = b"\x04\0\0\0XTRAdata";
        let mut bytes = [&plain[..position], chunk, &plain[position..]].concat();
        let length = bytes.len() as u32;
        bytes[LENGTH_WORD].copy_from_slice(&length.to_le_bytes());

        let document = Document::parse("test.glb", &bytes).unwrap();
        let imported = document.import(&[], &Default::default()).unwrap();
        assert_eq!(imported.geometries[0].positions.len(), 6);

        let materials = gltf::Gltf::from_slice(&document.materials_only()).unwrap();
        let range = image_range(&materials);
        assert_eq!(&materials.blob.unwrap()[range], b"PNG!");
    }
}

#[test]
fn a_file_that_many_buffers_name_is_read_once() {
    let (mut file, image_view) = textured_limb();
    let uris = ["a%20b.bin", "./a b.bin", "c/..//a b.bin", "../a b.bin"];
    let buffer_at = |uri| json!({"uri": uri, "byteLength": file.bin.len()});
    let buffers: Vec<Value> = uris.iter().cycle().take(500).map(buffer_at).collect();
    file.json["buffers"] = json!(buffers);
    file.json["bufferViews"][1]["buffer"] = json!(498);
    file.json["bufferViews"][image_view]["buffer"] = json!(496);

    let text = file.json.to_string();
    let document = Document::parse("test.gltf", text.as_bytes()).unwrap();
    assert_eq!(document.external_buffers(), ["a b.bin", "../a b.bin"]);
    let external = [file.bin.clone(), vec![0; file.bin.len()]];
    let imported = document.import(&external, &Default::default()).unwrap();
    assert_eq!(imported.geometries[0].positions[0], [-0.1, 0.0, 0.0]);

    let materials = gltf::Gltf::from_slice(&document.materials_only()).unwrap();
    assert_eq!(materials.buffers().len(), 1);
    assert_eq!(&file.bin[image_range(&materials)], b"PNG!");
}

/// Turns every integer into a float, which is written with a point.
fn add_points(value: &mut Value) {
    match value {
        Value::Number(number) => *value = json!(number.as_f64()),
        Value::Array(items) => {
            for item in items {
                add_points(item);
            }
        }
        Value::Object(members) => {
            for member in members.values_mut() {
                add_points(member);
            }
        }
        _ => {}
    }
}

#[test]
fn whole_numbers_may_have_a_point_or_an_exponent() {
    let name = r#"1.0 \" 2.0 \"#;
    let (mut file, _) = textured_limb();
    file.json["materials"][0]["name"] = json!(name);
    file.json["buffers"] = json!([{"uri": "limb.bin", "byteLength": file.bin.len()}]);
    add_points(&mut file.json);
    let text = file.json.to_string();
    assert!(text.contains(r#""count":6.0"#));

    for count in ["6.0", "0.6e1", "60E-1"] {
        let text = text.replace(r#""count":6.0"#, &format!(r#""count":{count}"#));
        let document = Document::parse("test.gltf", text.as_bytes()).unwrap();
        let imported = document.import(&[file.bin.clone()], &Default::default());
        assert_eq!(imported.unwrap().geometries[0].positions.len(), 6);

        let materials = gltf::Gltf::from_slice(&document.materials_only()).unwrap();
        assert_eq!(&file.bin[image_range(&materials)], b"PNG!");
        assert_eq!(materials.materials().next().unwrap().name(), Some(name));
    }

    let fraction = text.replace(r#""count":6.0"#, r#""count":6.5"#);
    let document = Document::parse("test.gltf", fraction.as_bytes()).unwrap();
    assert!(document.import(&[file.bin], &Default::default()).is_err());
}

#[test]
fn another_format_is_named_with_the_way_to_convert_it() {
    let files = [
        ("a.glb", "HIERARCHY\nROOT Hips\n{", "BVH"),
        ("a.glb", "# cube\no Cube\nv 0 0 0\n", "OBJ"),
        ("a.glb", "ply\nformat ascii 1.0\nelement vertex 3\n", "PLY"),
        ("a.glb", "solid a\n  facet normal 0 0 1\n", "STL"),
        ("a.glb", "<?xml?>\n<COLLADA>", "Collada"),
        ("a.glb", "#usda 1.0", "USD"),
        ("a.glb", "BLENDER-v405", "Blender"),
        ("a.STL", "\0\0\0\0", "STL"),
        ("a.usdz", "PK\x03\x04", "USD"),
    ];
    for (name, contents, format) in files {
        let error = Document::parse(name, contents.as_bytes()).err().unwrap();
        let error = error.to_string();
        assert!(error.contains(&format!("{format} file. ")), "{error}");
        assert!(
            error.contains("Export") || error.contains("assimp"),
            "{error}"
        );
    }
}

#[test]
fn the_loader_of_the_materials_gets_escaped_names() {
    let (mut file, _) = textured_limb();
    file.json["materials"][0]["name"] = json!("red\n\u{1b}[2J");
    let bytes = file.to_glb();
    let document = Document::parse("test.glb", &bytes).unwrap();

    let materials = gltf::Gltf::from_slice(&document.materials_only()).unwrap();
    let material = materials.materials().next().unwrap();
    assert_eq!(material.name(), Some(r"red\n\u{1b}[2J"));
    assert!(material.emissive_texture().is_some());
}
