//! A crowd with mixed gear, in which nearly every character hides another set of parts.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use serde_json::json;
use throng_testing::{Scratch, Shape};

use crate::harness::*;

const PART_COUNT: usize = 12;

/// Balls in a row, named "0" to "11".
fn load_row_of_balls(test: &mut Test, folder: &Scratch) -> Handle<CharacterAsset> {
    let mut file = throng_writer::Gltf::default();
    let mesh = Shape::ball(4).add_to(&mut file);
    for part in 0..PART_COUNT {
        let translation = [part as f32 * 0.2 - 1.1, 0.8, 0.0];
        let scale = [0.1; 3];
        file.node(None, json!({"name": part.to_string(), "mesh": mesh, "translation": translation, "scale": scale}));
    }
    test.load(folder.write("balls.glb", file.to_glb()))
}

/// Hides the parts whose bits are set.
fn outfit(bits: usize) -> HiddenParts {
    let parts = (0..PART_COUNT).filter(|part| bits & (1 << part) != 0);
    HiddenParts::new(parts.map(|part| part.to_string()))
}

fn mesh_count(test: &Test) -> usize {
    test.world().resource::<Assets<Mesh>>().len()
}

fn entity_count(test: &Test, character: Entity) -> usize {
    test.get::<Children>(character).len()
}

#[test]
fn a_thousand_outfits_share_a_few_meshes() {
    const LATE_OUTFIT: usize = 0b1010_0110_0101;

    let mut test = Test::drawing();
    let folder = Scratch::default();
    let character = Character(load_row_of_balls(&mut test, &folder));
    let meshes_before = mesh_count(&test);

    // Each of three runs of parts can be shown in 15 ways, and a few outfits have a mesh of their own.
    let spawn_outfit = |bits| test.spawn((character.clone(), outfit(bits), OUT_OF_VIEW));
    let crowd: Vec<Entity> = (1..=1000).map(spawn_outfit).collect();
    test.frames(2);
    assert!(mesh_count(&test) - meshes_before <= 3 * 15 + 8);
    for (bits, &member) in (1..).zip(&crowd) {
        let mut shown = Vec::new();
        for part in test.get::<Children>(member).iter() {
            shown.extend(test.get::<CharacterPart>(part).names());
        }
        assert_eq!(HiddenParts::new(shown), outfit(!bits));
    }

    // A new outfit is drawn in pieces. Once it is popular it gets one mesh, which looks the same.
    let soldier = (character, outfit(LATE_OUTFIT), OUT_OF_VIEW);
    let army = test.spawn_many(40, soldier);
    let empty_ground = test.settled_picture();
    let [in_pieces, whole] = [(army[0], 3), (army[39], 1)].map(|(soldier, entities)| {
        assert_eq!(entity_count(&test, soldier), entities);
        test.entity(soldier).insert(Transform::IDENTITY);
        let picture = test.settled_picture();
        test.entity(soldier).insert(OUT_OF_VIEW);
        picture
    });
    assert_same(&in_pieces, &whole, "in pieces");
    assert_differs(&whole, &empty_ground, "the balls are drawn");

    // The meshes go when the crowd does, but for those of a few outfits.
    let meshes_with_crowd = mesh_count(&test);
    test.despawn_all(&crowd);
    test.frames(4);
    assert!(mesh_count(&test) < meshes_with_crowd);
}
