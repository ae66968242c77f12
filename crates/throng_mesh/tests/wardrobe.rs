//! Detail levels and merged parts.

use glam::Vec3;
use serde_json::json;
use throng_gltf::{Document, Imported};
use throng_mesh::{DEFAULT_DETAIL_ERRORS, Wardrobe};
use throng_testing::{Limb, asset, corpus};

fn wardrobe(imported: Imported) -> Wardrobe {
    Wardrobe::new(
        imported.model.rig().clone(),
        &imported.parts,
        imported.geometries,
        &DEFAULT_DETAIL_ERRORS,
    )
}

fn load(path: std::path::PathBuf) -> Imported {
    throng_gltf::load(path, &Default::default()).unwrap()
}

fn triangles(wardrobe: &Wardrobe) -> Vec<usize> {
    (0..wardrobe.errors().len())
        .map(|level| wardrobe.triangles(level))
        .collect()
}

#[test]
fn characters_come_down_to_a_few_hundred_triangles_with_their_weights() {
    let mut flat = load(asset("squire.glb"));
    for geometry in &mut flat.geometries {
        let mut apart = geometry.gather(&geometry.indices);
        apart.indices = (0..geometry.indices.len() as u32).collect();
        let faces = apart
            .positions
            .as_chunks::<3>()
            .0
            .iter()
            .map(|corners| corners.map(Vec3::from));
        apart.normals = faces
            .flat_map(|[a, b, c]| [(b - a).cross(c - a).normalize_or_zero().to_array(); 3])
            .collect();
        *geometry = apart;
    }
    let files = [
        "mesh2motion/human-addon-animations.glb",
        "kaykit-adventurers/Knight.glb",
        "quaternius-robot-expressive/RobotExpressive.glb",
    ];
    let others = corpus()
        .into_iter()
        .flat_map(|corpus| files.map(|file| load(corpus.join(file))));
    for imported in [flat, load(asset("squire.glb"))].into_iter().chain(others) {
        let (name, wardrobe) = (imported.model.name().to_string(), wardrobe(imported));
        let counts = triangles(&wardrobe);
        println!("{name}: {counts:?}");
        assert!(
            counts.is_sorted_by(|finer, coarser| finer > coarser)
                && (50..700).contains(&counts[counts.len() - 1]),
            "{name}: {counts:?}"
        );
        for batch in wardrobe.batches(|_| Some(()), 256) {
            let full = wardrobe.mesh(&batch, 0).unwrap();
            for coarse in wardrobe.mesh(&batch, counts.len() - 1).iter() {
                assert!(
                    (0..coarse.positions.len()).all(|index| (0..full.positions.len()).any(
                        |other| {
                            (
                                coarse.joints[index],
                                coarse.weights[index],
                                coarse.normals[index],
                            ) == (full.joints[other], full.weights[other], full.normals[other])
                        }
                    ))
                );
            }
        }
    }
}

#[test]
fn a_coarse_level_is_as_stout_as_the_full_mesh_and_stays_near_it() {
    let wardrobe = wardrobe(load(asset("squire.glb")));
    let (batch, last) = (
        &wardrobe.batches(|part| (part == 1).then_some(()), 256)[0],
        wardrobe.errors().len() - 1,
    );
    let [full, coarse] = [0, last].map(|level| wardrobe.mesh(batch, level).unwrap());
    let volume = |mesh: &throng_gltf::Geometry| -> f32 {
        let triangles = mesh.indices.as_chunks::<3>().0.iter();
        let corners = triangles
            .map(|corners| corners.map(|vertex| Vec3::from(mesh.positions[vertex as usize])));
        corners.map(|[a, b, c]| a.dot(b.cross(c))).sum()
    };
    let share = volume(&coarse) / volume(&full);
    assert!((0.9..1.02).contains(&share), "{share}");
    let is_near = |a: &[f32; 3], b: &[f32; 3]| {
        Vec3::from(*a).distance(Vec3::from(*b)) <= 0.5 * wardrobe.errors()[last]
    };
    assert!(
        coarse
            .positions
            .iter()
            .all(|moved| full.positions.iter().any(|own| is_near(moved, own)))
    );
}

#[test]
fn parts_merge_unless_they_are_hidden_or_set_apart() {
    let wardrobe = wardrobe(load(asset("squire.glb")));
    assert_eq!(wardrobe.part_names(), ["Sword", "Body", "Helmet"]);
    let parts = |groups: [Option<u8>; 3], most_joints| {
        wardrobe
            .batches(|part| groups[part], most_joints)
            .into_iter()
            .map(|batch| batch.parts)
            .collect::<Vec<_>>()
    };
    assert_eq!(parts([Some(0); 3], 256), [vec![0, 1, 2]]);
    assert_eq!(parts([Some(0), None, Some(1)], 256), [vec![0], vec![2]]);
    assert_eq!(parts([Some(0); 3], 55), [vec![0], vec![1, 2]]);
}

#[test]
fn a_file_can_supply_its_own_levels() {
    let mut file = Limb::still(4);
    let mut coarse = file.json["meshes"][0].clone();
    coarse["primitives"][0]["indices"] = json!(file.shorts(&[0, 1, 8].map(|index| [index])));
    let coarse = file.push("meshes", coarse);
    file.node(
        None,
        json!({"name": "strip_LOD2", "mesh": coarse, "skin": 0}),
    );
    let wardrobe = wardrobe(
        Document::parse("test.glb", &file.to_glb())
            .unwrap()
            .import(&[], &Default::default())
            .unwrap(),
    );
    assert_eq!(wardrobe.part_names(), ["strip"]);
    assert_eq!(triangles(&wardrobe), [8, 8, 1, 1, 1, 1]);
}
