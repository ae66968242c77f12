//! Imports the project's own models as gltfpack 1.3 and glTF Transform 4 have compressed them.
//!
//! | In `samples` | Made by |
//! | --- | --- |
//! | `squire_gltfpack.glb` | `gltfpack -cc` |
//! | `slime_optimized.glb` | `gltf-transform optimize`, which uses meshopt |
//! | `imp_draco.glb` | `gltf-transform optimize --compress draco` |

use serde_json::json;
use throng_gltf::Cause;
use throng_testing::asset;

use crate::harness::{assert_same_shape, import, load, read_glb, sample};

#[test]
fn compressed_files_pose_as_their_originals_do() {
    for (compressed, original) in [
        ("squire_gltfpack.glb", "squire.glb"),
        ("slime_optimized.glb", "slime.glb"),
        ("imp_draco.glb", "imp.glb"),
    ] {
        let compressed = load(sample(compressed));
        assert!(compressed.warnings.is_empty(), "{:?}", compressed.warnings);
        assert_same_shape(&compressed, &load(asset(original)), 0.004);
    }
}

#[test]
fn a_view_that_claims_too_much_is_refused_before_it_is_unpacked() {
    let mut file = read_glb(sample("squire_gltfpack.glb"));
    file.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"]["count"] = json!(u32::MAX);
    assert!(matches!(
        import(&file).unwrap_err().cause(),
        Cause::TooLarge(..)
    ));
}

#[test]
fn damaged_data_is_named() {
    for (name, cause) in [
        (
            "squire_gltfpack.glb",
            "the meshopt data of buffer view 0 is damaged",
        ),
        (
            "imp_draco.glb",
            "the Draco data of mesh 0 cannot be unpacked",
        ),
    ] {
        let mut file = read_glb(sample(name));
        file.bin.fill(0x55);
        let message = import(&file).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn an_image_in_unpacked_data_is_refused() {
    let meshopt = read_glb(sample("squire_gltfpack.glb"));
    let draco = read_glb(sample("imp_draco.glb"));
    // Draco's unpacked views come after those of the file.
    let first_unpacked_view = draco.json["bufferViews"].as_array().unwrap().len();
    for (mut file, view) in [(meshopt, 0), (draco, first_unpacked_view)] {
        file.json["images"] = json!([{"bufferView": view, "mimeType": "image/png"}]);
        let message = import(&file).unwrap_err().to_string();
        let cause = "image 0 is stored in a view of compressed mesh data";
        assert!(message.contains(cause), "{message}");
    }
}
