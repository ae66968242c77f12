//! The images of a file's materials: where they may be, and how large they may get.

use std::io::Cursor;

use base64::Engine;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use image::{ImageFormat, Rgb, RgbImage};
use serde_json::{Value, json};
use throng_testing::{Limb, Scratch};

use crate::harness::*;

fn small_png() -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let image = RgbImage::from_pixel(3, 5, Rgb([0, 0, 255]));
    image.write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

/// A limb whose material has this image as its colour.
fn with_image(mut file: throng_writer::Gltf, image: Value) -> throng_writer::Gltf {
    let image = file.push("images", image);
    let texture = file.push("textures", json!({"source": image}));
    file.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] =
        json!({"index": texture});
    file
}

fn with_embedded_image(bytes: &[u8], media_type: &str) -> throng_writer::Gltf {
    let mut file = Limb::still(2);
    let view = file.view(bytes);
    with_image(file, json!({"bufferView": view, "mimeType": media_type}))
}

/// The colour texture of each of the mesh entities of a character that is spawned from `file`.
fn color_textures(test: &mut Test, file: &std::path::Path) -> Vec<Option<Handle<Image>>> {
    let model = test.load(file);
    let character = test.spawn(Character(model));
    test.frames(2);
    let texture_of = |part: Entity| {
        let MeshMaterial3d::<StandardMaterial>(material) = test.get(part);
        test.asset(material).base_color_texture.clone()
    };
    test.get::<Children>(character)
        .iter()
        .map(texture_of)
        .collect()
}

fn load_error(test: &mut Test, file: &std::path::Path) -> bevy_throng::CharacterError {
    test.record_events::<CharacterFailed>();
    let model = test.start_loading(file);
    test.spawn(Character(model));
    test.wait_for::<CharacterFailed>().error
}

#[test]
fn an_image_or_its_buffer_may_have_a_hash_in_its_name() {
    let mut test = Test::drawing();
    let folder = Scratch::default();
    folder.write("take#1.PNG", small_png());
    let beside = with_image(Limb::still(2), json!({"uri": "take%231.PNG"}));
    let inside = with_embedded_image(&small_png(), "image/png");
    folder.write("take#1.bin", &inside.bin);

    for file in [
        folder.write("beside.glb", beside.to_glb()),
        folder.write("inside.gltf", inside.to_gltf("take%231.bin")),
    ] {
        let texture = color_textures(&mut test, &file).remove(0).unwrap();
        assert_eq!(test.asset(&texture).size(), UVec2::new(3, 5), "{file:?}");
    }
}

#[test]
#[cfg(unix)]
fn an_image_that_is_a_pipe_is_refused() {
    let mut test = Test::drawing();
    let folder = Scratch::default();
    let status = std::process::Command::new("mkfifo")
        .arg(folder.path("pipe.png"))
        .status();
    assert!(status.unwrap().success());

    let file = with_image(Limb::still(2), json!({"uri": "pipe.png"}));
    let error = load_error(&mut test, &folder.write("limb.glb", file.to_glb()));
    assert_mentions(&error, r#"its image "pipe.png" cannot be read"#);
}

/// The tests' build of Bevy has the feature for JPEG, so other formats stand in for it.
#[test]
fn a_format_that_bevy_was_built_without_names_the_feature_to_add() {
    let mut test = Test::drawing();
    let folder = Scratch::default();
    folder.write("skin.TGA", b"any bytes");
    folder.write("skin#1.dds", b"any bytes");
    let files = [
        ("bmp", with_embedded_image(b"any bytes", "image/x-bmp")),
        (
            "dds",
            with_image(Limb::still(2), json!({"uri": "skin%231.dds"})),
        ),
        ("webp", with_embedded_image(b"any bytes", "image/webp")),
        (
            "tga",
            with_image(Limb::still(2), json!({"uri": "skin.TGA"})),
        ),
    ];
    for (feature, file) in files {
        let file = folder.write(&format!("{feature}_limb.glb"), file.to_glb());
        assert_eq!(color_textures(&mut test, &file), [None]);
        assert_eq!(count_warnings(&format!("Add the feature \"{feature}\"")), 1);
    }
}

#[test]
fn an_image_that_would_decode_to_gigabytes_is_refused_by_its_header() {
    /// A PNG's width and height follow its signature, and the length and type of its first chunk.
    const SIZE_FIELDS: std::ops::Range<usize> = 16..24;

    let mut png = small_png();
    png[SIZE_FIELDS].copy_from_slice([30_000_u32.to_be_bytes(); 2].as_flattened());
    let encoded = base64::engine::general_purpose::STANDARD.encode(&png);
    let escaped_uri = format!("data:image/png;base64,{}", encoded.replace('A', "%41"));
    for file in [
        with_embedded_image(&png, "image/png"),
        with_image(Limb::still(2), json!({"uri": escaped_uri})),
    ] {
        let mut test = Test::drawing();
        let folder = Scratch::default();
        let error = load_error(&mut test, &folder.write("huge.glb", file.to_glb()));
        assert_mentions(&error, "huge.glb");
        assert_mentions(&error, "decoding its images, to 3433 MiB");
    }
}

#[test]
fn materials_with_equal_textures_share_one_image() {
    let mut file = with_embedded_image(&small_png(), "image/png");
    for _ in 0..3 {
        let image = file.push("images", file.json["images"][0].clone());
        let texture = file.push("textures", json!({"source": image}));
        let color = json!({"baseColorTexture": {"index": texture}});
        let material = file.push("materials", json!({"pbrMetallicRoughness": color}));
        let mesh = file.push("meshes", file.json["meshes"][0].clone());
        file.json["meshes"][mesh]["primitives"][0]["material"] = json!(material);
        file.node(None, json!({"mesh": mesh, "skin": 0}));
    }
    let mut test = Test::drawing();
    let folder = Scratch::default();
    let textures = color_textures(&mut test, &folder.write("atlas.glb", file.to_glb()));
    assert!(textures[0].is_some());
    assert_eq!(textures, vec![textures[0].clone(); 4]);
}

#[test]
fn an_image_is_found_in_an_extension_and_left_out_if_bevy_cannot_decode_it() {
    let mut test = Test::drawing();
    let folder = Scratch::default();
    let ktx2 = [&b"\xABKTX 20\xBB\r\n\x1A\n"[..], &[0; 80]].concat();
    let [one_row, uncompressed] = [1, 2].map(blue_ktx2);
    for (name, extension, bytes, media_type, is_decoded) in [
        (
            "plain.glb",
            "KHR_texture_basisu",
            &uncompressed[..],
            "image/ktx2",
            true,
        ),
        (
            "row.glb",
            "KHR_texture_basisu",
            &one_row[..],
            "image/ktx2",
            false,
        ),
        (
            "broken_ktx2.glb",
            "KHR_texture_basisu",
            &ktx2[..],
            "image/ktx2",
            false,
        ),
        (
            "webp.glb",
            "EXT_texture_webp",
            &b"RIFF"[..],
            "image/webp",
            false,
        ),
    ] {
        let mut file = with_embedded_image(bytes, media_type);
        file.json["textures"][0] = json!({"extensions": {extension: {"source": 0}}});
        file.json["extensionsRequired"] = json!([extension]);
        file.json["extensionsUsed"] = json!([extension]);
        let texture = color_textures(&mut test, &folder.write(name, file.to_glb())).remove(0);
        assert_eq!(texture.is_some(), is_decoded, "{name}");
    }
    assert_eq!(
        count_warnings("broken_ktx2.glb: a KTX2 texture is left out"),
        1
    );
    assert_eq!(
        count_warnings("webp.glb: its WEBP textures cannot be decoded"),
        1
    );
}

/// A column of blue pixels, with no compression.
fn blue_ktx2(height: u32) -> Vec<u8> {
    const R8G8B8A8_SRGB: u32 = 43;
    let header = [R8G8B8A8_SRGB, 1, 1, height, 0, 0, 1, 1, 0];
    // Each is an offset and a length: of the description of the format, and of two absent parts.
    let index = [104, 28, 0, 0, 0, 0, 0, 0];
    let level = [132, 0, 4 * height, 0, 4 * height, 0];
    let description = [28, 0, 2 | 24 << 16, 1, 0, 4, 0];
    let pixels = vec![0xffff_0000; height as usize];
    let words = [&header[..], &index, &level, &description, &pixels].concat();
    [
        &b"\xABKTX 20\xBB\r\n\x1A\n"[..],
        bytemuck::cast_slice(&words),
    ]
    .concat()
}
