//! Checks the levels of detail that are generated or supplied, and how parts are merged.
//!
//! Most tests use the squire from assets/, whose parts are a rigid sword, and a body and a helmet
//! that share a skin.

use std::path::PathBuf;

use glam::Vec3;
use serde_json::json;
use throng_gltf::{Document, Geometry, Imported};
use throng_mesh::{DEFAULT_DETAIL_ERRORS, LodMeshes, LodWarning};
use throng_testing::{Limb, Shape, asset, corpus};
use throng_writer::Gltf;

/// A limit on the joints of a batch that no test character reaches.
const AMPLE_ENTRIES: usize = 256;

const SQUIRE_SKIN_JOINTS: usize = 55;

/// The indices of the squire's parts.
const SWORD: usize = 0;
const BODY: usize = 1;
const HELMET: usize = 2;

pub fn load(path: PathBuf) -> Imported {
    throng_gltf::load(path, &Default::default()).unwrap()
}

pub fn import(file: &Gltf) -> Imported {
    let bytes = file.to_glb();
    let document = Document::parse("test.glb", &bytes).unwrap();
    document.import(&[], &Default::default()).unwrap()
}

pub fn squire() -> Imported {
    load(asset("squire.glb"))
}

pub fn build_levels(imported: Imported) -> LodMeshes {
    LodMeshes::new(
        &imported.model,
        &imported.parts,
        imported.geometries,
        &DEFAULT_DETAIL_ERRORS,
        imported.spare_bytes,
    )
}

pub fn triangles_per_level(meshes: &LodMeshes) -> Vec<usize> {
    let levels = 0..meshes.errors().len();
    levels.map(|level| meshes.triangles(level)).collect()
}

/// Yields the positions of each triangle's corners.
fn triangles(geometry: &Geometry) -> impl Iterator<Item = [Vec3; 3]> {
    let position = |vertex: u32| Vec3::from(geometry.positions[vertex as usize]);
    let (triangles, _) = geometry.indices.as_chunks::<3>();
    triangles.iter().map(move |corners| corners.map(position))
}

fn volume(geometry: &Geometry) -> f32 {
    triangles(geometry)
        .map(|[first, second, third]| first.dot(second.cross(third)) / 6.0)
        .sum()
}

/// The squire with three vertices of its own for every triangle. That is the hardest kind of mesh
/// to simplify, since every edge is a seam.
fn flat_shaded_squire() -> Imported {
    let mut squire = squire();
    for geometry in &mut squire.geometries {
        let mut flat = geometry.gather(&geometry.indices);
        flat.indices = (0..geometry.indices.len() as u32).collect();
        flat.normals.clear();
        for [first, second, third] in triangles(geometry) {
            let normal = (second - first).cross(third - first).normalize_or_zero();
            flat.normals.extend([normal.to_array(); 3]);
        }
        *geometry = flat;
    }
    squire
}

/// Checks that each vertex of `coarse` has the joints and weights of a vertex of `full`.
fn assert_vertices_come_from(coarse: &Geometry, full: &Geometry, name: &str) {
    for vertex in 0..coarse.positions.len() {
        let has_original = (0..full.positions.len()).any(|original| {
            coarse.joints[vertex] == full.joints[original]
                && coarse.weights[vertex] == full.weights[original]
        });
        assert!(has_original, "{name}: vertex {vertex} was changed");
    }
}

#[test]
fn characters_come_down_to_a_few_hundred_triangles_with_their_weights() {
    let mut characters = vec![flat_shaded_squire(), squire()];
    if let Some(corpus) = corpus() {
        let files = [
            "mesh2motion/human-addon-animations.glb",
            "kaykit-adventurers/Knight.glb",
            "quaternius-robot-expressive/RobotExpressive.glb",
        ];
        characters.extend(files.map(|file| load(corpus.join(file))));
    }

    for character in characters {
        let name = character.model.name().to_string();
        let meshes = build_levels(character);
        let counts = triangles_per_level(&meshes);
        let last_level = counts.len() - 1;
        println!("{name}: {counts:?}");
        assert!(
            counts.is_sorted_by(|finer, coarser| finer > coarser),
            "{name}: {counts:?}"
        );
        assert!(
            (50..900).contains(&counts[last_level]),
            "{name}: {counts:?}"
        );

        for batch in meshes.batches(|_| Some(()), AMPLE_ENTRIES) {
            let full = meshes.mesh(&batch, 0).unwrap();
            if let Some(coarse) = meshes.mesh(&batch, last_level) {
                assert_vertices_come_from(&coarse, &full, &name);
            }
        }
    }
}

#[test]
fn a_coarse_level_keeps_the_volume_of_the_full_mesh_and_stays_near_it() {
    let meshes = build_levels(squire());
    let batches = meshes.batches(|part| (part == BODY).then_some(()), AMPLE_ENTRIES);
    let last_level = meshes.errors().len() - 1;
    let full = meshes.mesh(&batches[0], 0).unwrap();
    let coarse = meshes.mesh(&batches[0], last_level).unwrap();

    let volume_ratio = volume(&coarse) / volume(&full);
    assert!((0.9..1.02).contains(&volume_ratio), "{volume_ratio}");

    let max_distance = 0.5 * meshes.errors()[last_level];
    for moved in coarse.positions.into_iter().map(Vec3::from) {
        let is_near = |&original: &[f32; 3]| moved.distance(original.into()) <= max_distance;
        assert!(full.positions.iter().any(is_near), "{moved} moved too far");
    }
}

#[test]
fn parts_merge_unless_they_are_hidden_or_set_apart() {
    let meshes = build_levels(squire());
    assert_eq!(**meshes.part_names(), ["Sword", "Body", "Helmet"]);
    let parts_of_batches = |group_of_part: [Option<u8>; 3], max_entries| -> Vec<Vec<usize>> {
        let batches = meshes.batches(|part| group_of_part[part], max_entries);
        batches.into_iter().map(|batch| batch.parts).collect()
    };

    let one_group = [Some(0); 3];
    assert_eq!(
        parts_of_batches(one_group, AMPLE_ENTRIES),
        [vec![SWORD, BODY, HELMET]]
    );

    let body_hidden_and_others_apart = [Some(0), None, Some(1)];
    assert_eq!(
        parts_of_batches(body_hidden_and_others_apart, AMPLE_ENTRIES),
        [vec![SWORD], vec![HELMET]]
    );

    // The sword has an entry of the palette to itself, which is one too many here.
    assert_eq!(
        parts_of_batches(one_group, SQUIRE_SKIN_JOINTS),
        [vec![SWORD], vec![BODY, HELMET]]
    );
}

#[test]
fn a_file_can_supply_its_own_levels() {
    // The limb's mesh, `strip`, has eight triangles. Its level 2 has one.
    let mut file = Limb::still(4);
    let one_triangle = file.shorts(&[[0], [1], [8]]);
    let mut coarse_mesh = file.json["meshes"][0].clone();
    coarse_mesh["primitives"][0]["indices"] = json!(one_triangle);
    let coarse_mesh = file.push("meshes", coarse_mesh);
    let coarse_node = json!({"name": "strip_LOD2", "mesh": coarse_mesh, "skin": 0});
    file.node(None, coarse_node);

    let meshes = build_levels(import(&file));
    assert_eq!(**meshes.part_names(), ["strip"]);
    assert_eq!(triangles_per_level(&meshes), [8, 8, 1, 1, 1, 1]);
}

#[test]
fn a_primitive_that_a_supplied_level_lacks_vanishes_even_alone_in_its_batch() {
    let mut file = Limb::still(4);
    let primitive = file.json["meshes"][0]["primitives"][0].clone();
    let mut second = primitive.clone();
    second["material"] = json!(file.push("materials", json!({})));
    file.json["meshes"][0]["primitives"] = json!([primitive, second]);
    let coarse_mesh = file.push("meshes", json!({"primitives": [primitive]}));
    let coarse_node = json!({"name": "strip_LOD1", "mesh": coarse_mesh, "skin": 0});
    file.node(None, coarse_node);

    let meshes = build_levels(import(&file));
    let batches = meshes.batches(|_| Some(()), 256);
    let levels = meshes.meshes(&batches[1]);
    assert_eq!(levels[0].indices.len(), 3 * 8);
    assert_eq!(levels[1].indices, [0, 0, 0]);
}

#[test]
fn extra_primitives_of_a_supplied_level_are_named_in_a_warning() {
    let mut file = Limb::still(4);
    let primitive = file.json["meshes"][0]["primitives"][0].clone();
    let coarse_mesh = file.push("meshes", json!({"primitives": [primitive, primitive]}));
    file.node(
        None,
        json!({"name": "strip_LOD1", "mesh": coarse_mesh, "skin": 0}),
    );

    let part = "strip_LOD1".into();
    let meshes = build_levels(import(&file));
    assert_eq!(meshes.warnings(), [LodWarning::ExtraPrimitives { part }]);
}

/// A flat sheet with a swirling texture, whose coordinates are divided by `scale` in the file, and
/// multiplied by it again in the material.
fn swirled_sheet(set: usize, scale: f32) -> Imported {
    let mut file = Gltf::default();
    let sheet = Shape::sheet(40);
    let mesh = sheet.add_to(&mut file);
    let swirl = |position: &Vec3| {
        [
            (position.x * 3.0).sin() / scale,
            (position.y * 3.0).cos() / scale,
        ]
    };
    let uvs: Vec<[f32; 2]> = sheet.positions.iter().map(swirl).collect();
    let uvs = file.floats(&uvs);
    let extensions = json!({"KHR_texture_transform": {"scale": [scale, scale]}});
    let texture = json!({"index": 0, "texCoord": set, "extensions": extensions});
    let material = file.push(
        "materials",
        json!({"pbrMetallicRoughness": {"baseColorTexture": texture}}),
    );
    let primitive = &mut file.json["meshes"][mesh]["primitives"][0];
    primitive["attributes"][format!("TEXCOORD_{set}")] = json!(uvs);
    primitive["material"] = json!(material);
    file.node(None, json!({"mesh": mesh}));
    import(&file)
}

#[test]
fn texture_coordinates_count_as_their_transform_scales_them() {
    let plain = triangles_per_level(&build_levels(swirled_sheet(0, 1.0)));
    assert!(plain[1] > 100, "{plain:?}");
    for (set, scale) in [(0, 16.0), (0, 1.0 / 4096.0), (1, 16.0)] {
        let counts = triangles_per_level(&build_levels(swirled_sheet(set, scale)));
        assert_eq!(counts, plain, "set {set} at a scale of {scale}");
    }
}

#[test]
fn levels_that_do_not_fit_the_memory_are_left_out_with_a_warning() {
    let mut file = Gltf::default();
    let mesh = Shape::ball(40).add_to(&mut file);
    for _ in 0..30 {
        file.node(None, json!({"mesh": mesh}));
    }
    let with_spare_bytes = |spare_bytes| {
        let mut imported = import(&file);
        imported.spare_bytes = spare_bytes;
        build_levels(imported)
    };
    let ample = with_spare_bytes(u64::MAX);
    assert!(ample.warnings().is_empty());

    // The coarsest levels are the ones that stay.
    let tight = with_spare_bytes(3 << 20);
    let kept_errors = &tight.errors()[1..];
    assert!((1..ample.errors().len() - 1).contains(&kept_errors.len()));
    assert!(ample.errors().ends_with(kept_errors));
    assert_eq!(tight.warnings(), [LodWarning::TooLarge]);

    let none = with_spare_bytes(1000);
    assert_eq!(none.errors(), [0.0]);
    assert_eq!(none.warnings(), [LodWarning::TooLarge]);
}
