//! `Tint`. The reference for a colour is a material that has that colour.

use bevy::app::PluginGroupBuilder;
use bevy::color::palettes::css::{BLUE, RED};
use bevy::prelude::*;
use bevy_throng::prelude::*;
use image::Rgb;
use throng_testing::asset;

use crate::devices::plugins_without_gpu_preprocessing;
use crate::harness::*;

const ORANGE: Color = Color::srgb(0.9, 0.5, 0.2);

fn check_tints(plugins: PluginGroupBuilder, way: impl Bundle) {
    let mut test = Test::drawing_with(plugins, |_| {});
    let model = test.load(squire());
    let [white, orange, blue] =
        [Color::WHITE, ORANGE, BLUE.into()].map(|color| test.add_material(color));
    let character = test.spawn((Character(model), frozen_at("Run", 0.2), way));
    let mut picture_with = |material: CharacterMaterial, tint: Option<Tint>| {
        test.entity(character).insert(material);
        match tint {
            Some(tint) => test.entity(character).insert(tint),
            None => test.entity(character).remove::<Tint>(),
        };
        test.picture()
    };
    let plain = || CharacterMaterial::all(white.clone());

    let untinted = picture_with(plain(), None);
    let expected = picture_with(CharacterMaterial::all(orange.clone()), None);
    assert_differs(&expected, &untinted, "orange");
    assert_same(
        &picture_with(plain(), Some(Tint::color(ORANGE))),
        &expected,
        "a colour",
    );
    assert_same(&picture_with(plain(), None), &untinted, "removed");

    let expected = picture_with(
        CharacterMaterial::all(orange).with_part("Helmet", blue),
        None,
    );
    let mut tint = Tint::color(ORANGE).with_part("Helmet", RED);
    picture_with(plain(), Some(tint.clone()));
    tint.set_part_color("Helmet", BLUE);
    assert_same(
        &picture_with(plain(), Some(tint.clone())),
        &expected,
        "a part",
    );

    // A full flash covers every part, in the light and out of it.
    tint.set_flash(RED, 1.0);
    let flashed = picture_with(plain(), Some(tint));
    let is_red = |&&Rgb([red, green, blue]): &&Rgb<u8>| red > 250 && green < 40 && blue < 40;
    let red_count = flashed.pixels().filter(is_red).count();
    assert!(red_count > 500, "{red_count}");
    assert!(red_count + 12 >= count_differing_pixels(&flashed, &expected));
}

#[test]
fn a_tint_shows_on_mesh_entities() {
    check_tints(plugins(default()), ());
}

#[test]
fn a_tint_shows_on_an_instanced_character() {
    check_tints(plugins(default()), Instanced);
}

#[test]
fn a_tint_shows_without_gpu_preprocessing() {
    check_tints(plugins_without_gpu_preprocessing(), ());
}

#[test]
fn a_prop_has_its_characters_tint_unless_it_has_its_own() {
    let mut test = Test::drawing();
    let model = test.load(squire());
    let shield = test.load(asset("shield.glb"));
    for is_instanced in [false, true] {
        let hidden = HiddenParts::new(["Body", "Helmet", "Sword"]);
        let character = test.spawn((Character(model.clone()), hidden));
        if is_instanced {
            test.entity(character).insert(Instanced);
        }
        let prop = test.spawn((
            Prop::gltf(shield.clone()),
            AttachedTo::new(character, "forearm.l"),
        ));
        let untinted = test.settled_picture();

        test.entity(character).insert(Tint::flash(BLUE, 1.0));
        let inherited = test.picture();
        assert_differs(&inherited, &untinted, "the character's");
        test.entity(prop).insert(Tint::default());
        assert_same(&test.picture(), &untinted, "its own");
        test.entity(prop).remove::<Tint>();
        assert_same(&test.picture(), &inherited, "the character's again");
        test.entity(character).despawn();
    }
}

#[test]
fn tints_add_no_meshes_or_materials_and_a_wrong_part_is_refused() {
    let mut test = Test::drawing();
    test.record_events::<RequestRefused>();
    let model: Handle<CharacterAsset> = test.load(squire());
    assert_eq!(test.asset(&model).materials().count(), 1);
    assert!(
        test.asset(&model)
            .materials_of_part("Helmet")
            .eq(test.asset(&model).materials())
    );
    let asset_counts = |test: &Test| {
        let world = test.world();
        (
            world.resource::<Assets<Mesh>>().len(),
            world.resource::<Assets<StandardMaterial>>().len(),
        )
    };
    test.spawn(Character(model.clone()));
    test.frames(2);
    let before = asset_counts(&test);
    for hue in 0..50 {
        test.spawn((
            Character(model.clone()),
            Tint::color(Color::hsl(hue as f32 * 7.0, 1.0, 0.5)),
            OUT_OF_VIEW,
        ));
    }
    test.frames(2);
    assert_eq!(asset_counts(&test), before);

    test.spawn((Character(model), Tint::part("Helmt", RED)));
    test.frames(2);
    let refusals = test.take_events::<RequestRefused>();
    assert!(
        refusals[0]
            .error
            .to_string()
            .contains("Did you mean \"Helmet\"")
    );
}
