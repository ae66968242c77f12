//! Parts from other files, worn on a character's pose.
//!
//! The reference for a worn part is its file as a character of its own, which plays the same clip in
//! the same place.

use std::sync::Arc;

use bevy::color::palettes::css::LIME;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{CharacterBuilder, CharacterError, Promoted, ThrongStats, Trs};
use image::RgbImage;
use serde_json::json;
use throng_testing::{Limb, Scratch, Shape, asset, other_formats};

use crate::harness::*;
use crate::instanced::points::Impression;
use crate::instanced::square_of_places;
use crate::saving::{deserialize, save, spawn_scene};

/// The squire and the files that he can wear.
struct Files {
    squire: Handle<CharacterAsset>,
    hats: Handle<CharacterAsset>,
    armour: Handle<CharacterAsset>,
    cape: Handle<CharacterAsset>,
}

impl Files {
    fn load(test: &mut Test) -> Self {
        Self {
            squire: test.load("squire.glb"),
            hats: test.load("hats.glb"),
            armour: test.load("armour.glb"),
            cape: test.load("cape.glb"),
        }
    }

    fn whole_outfit(&self) -> Outfit {
        Outfit::default()
            .with_parts(self.hats.clone(), ["WizardHat"])
            .with(self.armour.clone())
            .with(self.cape.clone())
    }
}

/// Turned so that both the front and the cape are seen.
fn sideways() -> Transform {
    Transform::from_rotation(Quat::from_rotation_y(1.6))
}

impl Test {
    /// Runs frames until each character has its clip, takes a picture, and despawns them.
    fn picture_then_despawn(&mut self, characters: &[Entity]) -> RgbImage {
        self.run_until("the clips", |world| {
            let is_bound = |&entity| world.get::<Animator>(entity).unwrap().duration().is_some();
            characters.iter().all(is_bound)
        });
        let picture = self.settled_picture();
        self.despawn_all(characters);
        picture
    }

    /// The picture of the squire in [`Files::whole_outfit`], with no `Outfit`.
    fn reference_picture(&mut self, files: &Files) -> RgbImage {
        let running = frozen_at("Run", 0.2).with_clips(files.squire.clone(), BoneLengths::FromClip);
        let mut characters = Vec::new();
        for file in [&files.squire, &files.armour, &files.cape, &files.hats] {
            characters.push(self.spawn((Character(file.clone()), running.clone(), sideways())));
        }
        self.entity(characters[3])
            .insert(HiddenParts::new(["Crown"]));
        self.picture_then_despawn(&characters)
    }

    fn names_drawn(&self, character: Entity) -> Vec<String> {
        let parts = self.get::<Children>(character).iter();
        let names = parts.flat_map(|part| self.get::<CharacterPart>(part).names());
        let mut names: Vec<String> = names.map(String::from).collect();
        names.sort();
        names
    }
}

#[test]
fn an_outfit_goes_on_and_comes_off_in_one_frame_in_every_way_of_drawing() {
    let mut test = Test::drawing();
    let files = Files::load(&mut test);
    let dressed = test.reference_picture(&files);
    test.record_events::<CharacterReady>();
    let squire = test.spawn((
        Character(files.squire.clone()),
        frozen_at("Run", 0.2),
        sideways(),
    ));
    let bare = test.settled_picture();
    assert_differs(&dressed, &bare, "the outfit shows");

    for is_instanced in [false, true] {
        if is_instanced {
            test.entity(squire).insert(Instanced);
        }
        for backend in BACKENDS {
            let context = format!("{backend:?}, instanced: {is_instanced}");
            test.use_backend(backend);
            test.entity(squire).insert(files.whole_outfit());
            assert_same(&test.picture(), &dressed, &context);
            test.entity(squire).remove::<Outfit>();
            assert_same(&test.picture(), &bare, &context);
        }
    }
    assert_eq!(test.take_events::<CharacterReady>().len(), 1);
}

#[test]
fn a_crowds_variants_wear_outfits_and_keep_them_when_promoted() {
    let mut test = Test::drawing();
    let files = Files::load(&mut test);
    let dressed = test.reference_picture(&files);
    let phase = 0.2 / 0.7;

    let mut crowd = Crowd::new(files.squire.clone());
    let member = Member::from(sideways())
        .playing("Run")
        .with_phase(phase)
        .with_speed(0.0);
    let id = crowd.add(member);
    let crowd = test.spawn(crowd);
    assert_differs(&test.settled_picture(), &dressed, "before it is dressed");

    let mut component = test.get_mut::<Crowd>(crowd);
    let variant = component.add_variant(Variant::default().with_outfit(files.whole_outfit()));
    component.member(id).unwrap().set_variant(variant.unwrap());
    assert_same(&test.settled_picture(), &dressed, "as a member");
    test.spawn(Promoted::new(crowd, id));
    assert_same(&test.picture(), &dressed, "promoted");
}

#[test]
fn hidden_parts_tints_and_materials_reach_worn_parts() {
    let mut test = Test::drawing();
    let files = Files::load(&mut test);
    let lime = test.add_material(LIME.into());
    let squire = test.spawn((
        Character(files.squire.clone()),
        files.whole_outfit(),
        sideways(),
    ));
    let plain = test.settled_picture();
    test.record_events::<RequestRefused>();

    test.entity(squire)
        .insert(Tint::default().with_part("Breastplate", LIME));
    let tinted = test.picture();
    assert_differs(&tinted, &plain, "a tinted part");
    test.entity(squire)
        .insert(CharacterMaterial::part("Cape", lime));
    assert_differs(&test.settled_picture(), &tinted, "another material");
    test.entity(squire)
        .insert(HiddenParts::new(["Greaves", "Helmet"]));
    test.frames(1);
    assert_eq!(
        test.names_drawn(squire),
        ["Body", "Breastplate", "Cape", "Sword", "WizardHat"]
    );
    assert!(test.take_events::<RequestRefused>().is_empty());

    // A worn part takes the place of a hidden one with its name.
    let own_helmet = Outfit::default().with_parts(files.squire.clone(), ["Helmet"]);
    test.entity(squire)
        .insert((own_helmet, HiddenParts::new(["Helmet"])));
    test.frames(1);
    assert_eq!(test.names_drawn(squire), ["Body", "Helmet", "Sword"]);
}

/// A file with a bone "antenna" of its own beside the squire's head, and a strip and a ball on that.
fn antenna() -> Vec<u8> {
    let mut file = Limb::still(2);
    file.json["nodes"][1] = json!({"name": "head", "translation": [0, 1.4, 0], "children": [2]});
    file.json["nodes"][2] = json!({"name": "antenna", "translation": [0.5, 0, 0]});
    let ball = Shape::ball(6).add_to(&mut file);
    let scale = [0.1; 3];
    file.node(
        Some(2),
        json!({"name": "ball", "mesh": ball, "scale": scale}),
    );
    file.to_glb()
}

#[test]
fn bones_that_come_with_parts_can_be_read_steered_and_animated() {
    let mut test = Test::drawing();
    let folder = Scratch::default();
    let files = Files::load(&mut test);
    // With two files that bring bones, those of one come after those of the other.
    let antenna = test.load(folder.write("antenna.glb", antenna()));
    let outfit = Outfit::default()
        .with(files.cape.clone())
        .with(antenna.clone());
    let squire = test.spawn((Character(files.squire.clone()), outfit, sideways()));
    let at_rest = test.settled_picture();
    let place_of = |test: &mut Test, bone| {
        sideways().rotation.inverse() * test.bone(squire, bone).translation()
    };
    assert!(place_of(&mut test, "antenna").abs_diff_eq(Vec3::new(0.5, 1.4, 0.0), 1e-5));
    let hem = Vec3::new(0.0, 0.75, -0.24);
    assert!(place_of(&mut test, "cape_3").abs_diff_eq(hem, 1e-5));

    // The cape's own clip moves its bones, as it does when the cape is a character.
    let fluttering = frozen_at("Flutter", 0.3);
    let animator = fluttering
        .clone()
        .with_clips(files.cape.clone(), BoneLengths::FromClip);
    test.entity(squire).insert(animator);
    test.run_until("the clip", |world| {
        world.get::<Animator>(squire).unwrap().duration().is_some()
    });
    let cape_alone = test.spawn((
        Character(files.cape.clone()),
        fluttering,
        sideways(),
        Visibility::Hidden,
    ));
    test.frames(1);
    assert_near(
        test.bone(squire, "cape_3"),
        test.bone(cape_alone, "cape_3"),
        10.0,
    );
    let moved = test.settled_picture();
    assert_differs(&moved, &at_rest, "the cape moves");

    test.animator(squire)
        .steer("antenna", Steer::look_at(Vec3::new(3.0, 4.0, 1.0)));
    let steered = test.settled_picture();
    assert_differs(&steered, &moved, "the antenna turns");
    test.entity(squire).insert(Instanced);
    assert_same(&test.picture(), &steered, "instanced");
}

#[test]
fn two_garments_with_the_same_bones_move_as_one() {
    let mut test = Test::drawing();
    let folder = Scratch::default();
    let files = Files::load(&mut test);
    let cape = std::fs::read(asset("cape.glb")).unwrap();
    let trim = test.load(folder.write("trim.glb", cape));
    let fluttering = frozen_at("Flutter", 0.3).with_clips(files.cape.clone(), BoneLengths::Keep);

    let one = Outfit::default().with(files.cape.clone());
    let both = one.clone().with(trim);
    let [with_one, with_both] = [one, both].map(|outfit| {
        let body = Character(files.squire.clone());
        let squire = test.spawn((body, outfit, fluttering.clone(), sideways()));
        test.picture_then_despawn(&[squire])
    });
    assert_same(&with_both, &with_one, "the two lie on each other");
}

/// The giant's skeleton with no mesh, in metres and upright, where his own is neither.
fn giants_skeleton_in_metres(
    test: &mut Test,
    giant: &Handle<CharacterAsset>,
) -> Handle<CharacterAsset> {
    let mut joints = test.model(giant).rig().joints().to_vec();
    let armature = std::mem::replace(&mut joints[0].rest, Trs::IDENTITY);
    for joint in &mut joints[1..] {
        joint.rest.translation *= 0.01;
        if joint.parent == Some(0) {
            joint.rest.translation = armature.rotation * joint.rest.translation;
            joint.rest.rotation = armature.rotation * joint.rest.rotation;
        }
    }
    let skeleton = CharacterBuilder::new("skeleton", joints).build().unwrap();
    test.world_mut().add_asset(skeleton)
}

#[test]
fn a_bare_skeleton_wears_parts_in_other_units_at_every_level_of_detail() {
    let mut test = Test::drawing();
    let clips = test.load(squire());
    let giant = test.load("giant.glb");
    let skeleton = giants_skeleton_in_metres(&mut test, &giant);
    let running = frozen_at("Run", 0.2).with_library(clips, ClipOptions::retargeted());
    let place = Transform::from_scale(Vec3::splat(0.7));
    let empty = test.settled_picture();
    let reference = test.spawn((Character(giant.clone()), running.clone(), place));
    let expected = test.picture_then_despawn(&[reference]);
    assert_differs(&expected, &empty, "the giant is drawn");

    let dressed = (
        Character(skeleton),
        Outfit::default().with(giant.clone()),
        running,
        place,
    );
    for backend in BACKENDS {
        let wearer = test.spawn((dressed.clone(), backend));
        assert_same(&test.picture_then_despawn(&[wearer]), &expected, "worn");
    }

    let wearer = test.spawn(dressed);
    test.insert_resource(DetailSettings::default());
    let mut triangles = Vec::new();
    for distance in [1.0, 12.0, 400.0] {
        test.look_from(Vec3::new(0.0, 1.0, distance), Vec3::Y);
        test.frames(3);
        let Mesh3d(mesh) = test.get(test.get::<Children>(wearer)[0]);
        triangles.push(test.asset(mesh).indices().unwrap().len() / 3);
    }
    let levels: Vec<usize> = test.asset(&giant).triangles().collect();
    assert_eq!(
        [triangles[0], triangles[2]],
        [levels[0], levels[levels.len() - 1]]
    );
    assert!(triangles[1] < triangles[0], "{triangles:?}");
}

/// Each is a file of its own, so they share no mesh.
fn load_copies_of_armour(test: &mut Test, count: usize) -> Vec<Handle<CharacterAsset>> {
    let folder = Scratch::default();
    let armour = std::fs::read(asset("armour.glb")).unwrap();
    let load_copy = |index| test.load(folder.write(&format!("{index}.glb"), &armour));
    (0..count).map(load_copy).collect()
}

fn wait_for_points(test: &mut Test, count: usize) {
    test.run_until("the points", |world| {
        world.resource::<ThrongStats>().characters_as_points() == count
    });
}

#[test]
fn far_characters_are_meshes_until_their_garments_points_have_been_made() {
    const COUNT: usize = 16;
    let mut test = Test::drawing();
    let body = test.load(squire());
    let files = load_copies_of_armour(&mut test, COUNT);
    for (file, place) in files.into_iter().zip(square_of_places(4, 1.7)) {
        let outfit = Outfit::default().with(file);
        test.spawn((
            Character(body.clone()),
            outfit,
            Instanced,
            frozen_at("Run", 0.2),
            place,
        ));
    }
    test.look_from(Vec3::new(0.0, 14.0, 14.0), Vec3::ZERO);
    let meshes = Impression::take(&mut test);

    test.insert_resource(DetailSettings::default());
    let first = Impression::take(&mut test);
    wait_for_points(&mut test, COUNT);
    for impression in [first, Impression::take(&mut test)] {
        let coverage = impression.coverage / meshes.coverage;
        assert!((coverage - 1.0).abs() < 0.1, "{coverage}");
    }
}

#[test]
fn far_outfits_are_points_with_the_coverage_and_colour_of_their_meshes() {
    let mut test = Test::drawing();
    let ground = test.single::<With<Mesh3d>>();
    test.entity(ground).despawn();
    let files = Files::load(&mut test);
    let folder = Scratch::default();
    let antenna = test.load(folder.write("antenna.glb", antenna()));
    let outfit = files.whole_outfit().with(antenna);
    for place in square_of_places(8, 1.7) {
        let character = Character(files.squire.clone());
        test.spawn((
            character,
            outfit.clone(),
            Instanced,
            frozen_at("Run", 0.2),
            place,
        ));
    }
    test.look_from(Vec3::new(0.0, 14.0, 14.0), Vec3::ZERO);
    let meshes = Impression::take(&mut test);
    test.insert_resource(DetailSettings::default());
    wait_for_points(&mut test, 64);
    let points = Impression::take(&mut test);

    let coverage = points.coverage / meshes.coverage;
    let light = points.light / meshes.light;
    assert!((coverage - 1.0).abs() < 0.05, "{coverage}");
    assert!(light.abs_diff_eq(Vec3::ONE, 0.1), "{light}");
}

#[test]
fn a_thousand_outfits_share_their_meshes_and_one_model_and_are_posed_once() {
    const FILE_COUNT: usize = 10;
    let mut test = Test::drawing();
    let body = test.load(squire());
    let files = load_copies_of_armour(&mut test, FILE_COUNT);
    let mesh_count = |test: &Test| test.world().resource::<Assets<Mesh>>().len();
    let meshes_before = mesh_count(&test);

    let mut crowd = Vec::new();
    for bits in 1..=1000usize {
        let mut outfit = Outfit::default();
        for index in (0..FILE_COUNT).filter(|index| bits & (1 << index) != 0) {
            outfit.wear(files[index].clone());
        }
        let character = (
            Character(body.clone()),
            Animator::playing("Run"),
            OUT_OF_VIEW,
        );
        crowd.push(test.spawn((character, outfit, TrackedBones::new(["head"]))));
    }
    test.frames(3);

    let model = test.model(&body);
    for (bits, &character) in (1usize..).zip(&crowd) {
        assert!(Arc::ptr_eq(
            test.get::<Animator>(character).model().unwrap(),
            &model
        ));
        assert_eq!(
            test.get::<Children>(character).len() as u32,
            1 + bits.count_ones()
        );
    }
    const MAX_LEVELS: usize = 8;
    assert!(mesh_count(&test) - meshes_before <= (1 + FILE_COUNT) * MAX_LEVELS);
    assert_eq!(test.stats().joints(), 1000 * model.rig().joints().len());
}

#[test]
fn a_file_that_is_missing_or_for_another_skeleton_is_left_out() {
    let mut test = Test::drawing();
    let files = Files::load(&mut test);
    test.record_events::<CharacterFailed>();
    test.record_events::<RequestRefused>();
    test.record_events::<CharacterReady>();
    let mut outfit = Outfit::default().with_parts(files.hats.clone(), ["Crown", "WizzardHat"]);
    for file in ["imp.glb", "giant.glb", "shield.glb", "absent.glb"] {
        outfit.wear(test.start_loading(file));
    }
    let squire = test.spawn((Character(files.squire), outfit));
    test.wait_for::<CharacterReady>();
    assert_eq!(
        test.names_drawn(squire),
        ["Body", "Crown", "Helmet", "Sword"]
    );

    let failures = test.take_events::<CharacterFailed>();
    assert_eq!(failures.len(), 4, "{failures:?}");
    for (failure, file) in failures.iter().zip(["imp.glb", "giant.glb", "shield.glb"]) {
        assert!(matches!(failure.error, CharacterError::Outfit { .. }));
        assert_mentions(
            &failure.error,
            &format!("{file} cannot be worn by squire.glb"),
        );
    }
    assert_mentions(&failures[3].error, "absent.glb");
    let refusal = test.take_events::<RequestRefused>().remove(0);
    assert_mentions(
        &refusal.error,
        r#"hats.glb has no part "WizzardHat". Did you mean "WizardHat"?"#,
    );
}

#[test]
fn a_reloaded_garment_is_worn_anew() {
    let mut test = Test::drawing();
    let files = Files::load(&mut test);
    let squire = test.spawn((
        Character(files.squire),
        Outfit::default().with(files.cape.clone()),
    ));
    test.frames(2);
    let hats = test.asset(&files.hats).clone();
    test.edit_asset(&files.cape, |cape| *cape = hats);
    test.frames(3);
    assert_eq!(
        test.names_drawn(squire),
        ["Body", "Crown", "Helmet", "Sword", "WizardHat"]
    );
}

#[test]
fn an_outfit_and_a_librarys_options_are_saved() {
    let mut test = Test::drawing();
    let files = Files::load(&mut test);
    let options = ClipOptions::retargeted().mirror("Wave", "OtherWave");
    let animator = frozen_at("OtherWave", 0.6).with_library(files.squire.clone(), options);
    let squire = test.spawn((
        Character(files.squire.clone()),
        files.whole_outfit(),
        animator,
    ));
    let saved = save(&test, &[squire]);
    let expected = test.picture_then_despawn(&[squire]);

    let frozen = serde_json::from_str(include_str!("scene_outfit_v1.json")).unwrap();
    for saved in [saved, frozen] {
        let scene = deserialize(&test, &saved);
        spawn_scene(&mut test, &scene);
        let restored = test.single::<With<Character>>();
        assert_eq!(*test.get::<Outfit>(restored), files.whole_outfit());
        let picture = test.picture_then_despawn(&[restored]);
        assert_same(&picture, &expected, "restored");
    }
    assert_shows_squire(&expected);
}

#[test]
fn a_real_character_wears_another_ones_parts_from_either_format() {
    let Some(folder) = other_formats() else {
        return;
    };
    let mut test = Test::drawing();
    let clips =
        test.load(folder.join("../corpus/kaykit-separate-animations/Med_MovementBasic.glb"));
    let ranger: Handle<CharacterAsset> = test.load(folder.join("kaykit/Ranger.glb"));
    let running = frozen_at("Rig_Medium|Running_A", 0.2).with_clips(clips, BoneLengths::FromClip);
    let place = test.fit_in_view(&ranger);
    let reference = test.spawn((Character(ranger.clone()), running.clone(), place));
    let expected = test.picture_then_despawn(&[reference]);

    for file in ["kaykit/Knight.glb", "kaykit/Knight.fbx"] {
        let knight: Handle<CharacterAsset> = test.load(folder.join(file));
        let own_parts = HiddenParts::new(test.asset(&knight).part_names());
        let outfit = Outfit::default().with(ranger.clone());
        let wearer = test.spawn((Character(knight), own_parts, outfit, running.clone(), place));
        assert_same(&test.picture_then_despawn(&[wearer]), &expected, file);
    }
}

#[test]
fn fades_play_on_while_a_garment_with_bones_comes_and_goes() {
    let mut test = Test::server();
    let files = Files::load(&mut test);
    let pair = test.spawn_many(2, (Character(files.squire), Animator::playing("Idle")));
    // So many overlap that the oldest are frozen.
    for clip in ["Walk", "Run", "Wave", "Attack", "StepLeft"] {
        test.frames(3);
        for &character in &pair {
            test.animator(character).play(clip).fade_in(2.0);
        }
    }
    for outfit in [Outfit::default().with(files.cape), Outfit::default()] {
        test.entity(pair[0]).insert(outfit);
        test.frames(2);
        assert_near(
            test.bone(pair[0], "hand.r"),
            test.bone(pair[1], "hand.r"),
            2.0,
        );
    }
}
