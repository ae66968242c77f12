//! Members are drawn as characters are.

use bevy::camera::visibility::RenderLayers;
use bevy::color::palettes::css::{GOLD, RED};
use bevy::ecs::entity_disabling::Disabled;
use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy_throng::prelude::*;
use bevy_throng::{InstancedProxy, VariantId};
use throng_testing::{Limb, Scratch, corpus};

use super::{held, held_at, holding};
use crate::harness::*;
use crate::instanced::points::Impression;
use crate::instanced::square_of_places;
use crate::motion::app_showing_motion;

#[test]
fn members_have_the_transforms_clips_and_tints_of_characters() {
    let (mut test, model) = Test::with_squire();
    let clips = test.load("more_clips.glb");
    let crowd_place = Transform::from_xyz(0.2, 0.0, -0.4).with_rotation(Quat::from_rotation_y(0.4));
    let parent = test.spawn((crowd_place, Visibility::default()));
    let mut crowd = Crowd::new(model.clone()).with_clips(clips.clone(), BoneLengths::Keep);

    let tilted = Quat::from_euler(EulerRot::YXZ, 2.5, 0.3, -0.2);
    let places = [
        (
            Some("Run"),
            Transform::from_xyz(-1.0, 0.0, 0.0).with_rotation(tilted),
        ),
        (
            Some("Cheer"),
            Transform::from_scale(Vec3::new(1.3, 0.8, 1.0)),
        ),
        (
            Some("Wave"),
            Transform::from_xyz(1.0, 0.0, 0.0).with_scale(Vec3::new(-1.0, 1.0, 1.0)),
        ),
        (None, Transform::from_xyz(0.0, 0.0, -1.5)),
    ];
    for (index, (clip, place)) in places.into_iter().enumerate() {
        let color = Color::hsl(index as f32 * 80.0, 0.8, 0.8);
        let strength = index as f32 * 0.1;
        let mut member = Member::from(place)
            .with_tint(color)
            .with_flash(RED, strength);
        let mut animator = Animator::default().with_clips(clips.clone(), BoneLengths::Keep);
        if let Some(clip) = clip {
            member = member.playing(clip).with_phase(0.3).with_speed(0.0);
            animator.play(clip).start_phase(0.3).speed(0.0);
        }
        crowd.add(member);
        let tint = Tint::color(color).with_flash(RED, strength);
        test.spawn((
            Character(model.clone()),
            animator,
            place,
            tint,
            ChildOf(parent),
        ));
    }
    test.record_events::<CharacterReady>();
    let crowd = test.spawn((crowd, crowd_place));
    while test
        .take_events::<CharacterReady>()
        .iter()
        .all(|ready| ready.entity != crowd)
    {
        test.frames(1);
    }
    test.assert_members_look_like_characters("four members");
    assert_eq!(test.stats().characters_by_level().sum::<usize>(), 4);
}

#[test]
fn a_variant_has_the_parts_materials_and_props_of_a_character() {
    let (mut test, model) = Test::with_squire();
    let shield = test.load("shield.glb");
    let materials = CharacterMaterial::part("Sword", test.add_material(GOLD.into()));
    let offset = Transform::from_xyz(0.1, 0.0, 0.0);
    let variant = Variant::default()
        .hiding(["Helmet"])
        .with_materials(materials.clone())
        .with_part_tint("Sword", Color::WHITE)
        .with_prop("forearm.l", Prop::gltf(shield.clone()), offset);

    let mut crowd = Crowd::new(model.clone());
    let armed = crowd.add_variant(variant.clone()).unwrap();
    let id = crowd.add(held("Attack", 0.4).with_variant(armed).with_tint(RED));
    crowd.add(held_at(Vec3::NEG_X, "Run", 0.1));
    let crowd = test.spawn(crowd);

    let tint = Tint::color(RED).with_part("Sword", Color::WHITE);
    let hidden = HiddenParts::new(["Helmet"]);
    let character = test.spawn((
        Character(model.clone()),
        holding("Attack", 0.4),
        hidden,
        materials,
        tint,
    ));
    test.spawn((
        Prop::gltf(shield),
        AttachedTo::new(character, "forearm.l"),
        BoneOffset(offset),
    ));
    test.spawn((
        Character(model),
        holding("Run", 0.1),
        Transform::from_translation(Vec3::NEG_X),
    ));
    let dressed = test.assert_members_look_like_characters("a variant");

    test.crowd(crowd)
        .member(id)
        .unwrap()
        .set_variant(VariantId::DEFAULT);
    let plain = test.picture();
    assert_differs(&plain, &dressed, "the default variant");
    test.crowd(crowd)
        .set_variant(VariantId::DEFAULT, variant)
        .unwrap();
    assert_differs(&test.picture(), &plain, "a replaced variant");
}

#[test]
fn a_fade_morph_targets_and_a_rig_of_many_joints_look_as_a_characters_do() {
    let (mut test, _) = Test::with_squire();
    let folder = Scratch::default();
    let files = [
        (squire(), "Run"),
        (throng_testing::asset("slime.glb"), "Hop"),
        (
            folder.write("limb.glb", Limb::bending(300, 1.0).to_glb()),
            "Bend",
        ),
    ];
    for (file, clip) in files {
        let model = test.load(file);
        let place = test.fit_in_view(&model);
        let mut crowd = Crowd::new(model.clone());
        let id = crowd.add(Member::from(place));
        let crowd = test.spawn(crowd);
        let character = test.spawn((Character(model), place));
        test.frames(1);
        test.assert_members_look_like_characters("the rest pose");

        test.crowd(crowd)
            .member(id)
            .unwrap()
            .play(clip)
            .start_phase(0.1);
        test.animator(character).play(clip).start_phase(0.1);
        test.frames(7);
        test.assert_members_look_like_characters(clip);

        // Morph weights are not blended, so the slime has no part in this.
        if clip != "Hop" {
            test.crowd(crowd)
                .member(id)
                .unwrap()
                .restart(clip)
                .start_phase(0.7)
                .fade_in(0.2);
            test.animator(character)
                .restart(clip)
                .start_phase(0.7)
                .fade_in(0.2);
            test.frames(5);
            test.assert_members_look_like_characters("a fade");
        }
        test.despawn_all(&[crowd, character]);
    }
}

#[test]
fn members_have_the_motion_vectors_of_characters() {
    let (mut test, material) = app_showing_motion(plugins(default()));
    let model = test.load(squire());
    let materials = CharacterMaterial::all(material);
    let character = test.spawn((
        Character(model.clone()),
        holding("Run", 0.2),
        materials.clone(),
    ));
    test.frames(4);
    test.animator(character).seek_phase(0.3);
    test.get_mut::<Transform>(character).translation.x = 0.1;
    let expected = test.picture();
    test.entity(character).despawn();

    let mut crowd = Crowd::new(model);
    let variant = crowd
        .add_variant(Variant::default().with_materials(materials))
        .unwrap();
    let id = crowd.add(held("Run", 0.2).with_variant(variant));
    let crowd = test.spawn(crowd);
    test.frames(4);
    test.crowd(crowd)
        .member(id)
        .unwrap()
        .seek_phase(0.3)
        .set_position(Vec3::X * 0.1);
    assert_same(&test.picture(), &expected, "in motion");
    assert_differs(&test.picture(), &expected, "at rest again");
}

#[test]
fn a_crowds_own_components_apply_to_its_members_and_to_no_others() {
    let mut test = Test::drawing_with(
        plugins(default()).enable::<PipelinedRenderingPlugin>(),
        |_| {},
    );
    let model = test.load(squire());
    let slime = test.load("slime.glb");
    let mut other = Crowd::new(slime);
    other.add(held_at(Vec3::X, "Hop", 0.2));
    let other = test.spawn(other);
    let instanced = test.spawn((
        Character(model.clone()),
        Instanced,
        Transform::from_xyz(-1.0, 0.0, 0.0),
    ));
    let without = test.settled_picture();

    let mut crowd = Crowd::new(model);
    crowd.add(held("Run", 0.2));
    let crowd = test.spawn(crowd);
    let with = test.settled_picture();
    assert_differs(&with, &without, "a second crowd");

    let ways_to_hide: [fn(&mut EntityWorldMut); 4] = [
        |entity| _ = entity.insert(Visibility::Hidden),
        |entity| _ = entity.insert(RenderLayers::layer(3)),
        |entity| _ = entity.insert(OUT_OF_VIEW),
        |entity| _ = entity.insert(Disabled),
    ];
    for hide in ways_to_hide {
        hide(&mut test.entity(crowd));
        assert_same(&test.settled_picture(), &without, "hidden");
        test.entity(crowd)
            .remove::<(RenderLayers, Disabled)>()
            .insert((Visibility::Inherited, Transform::IDENTITY));
        assert_same(&test.settled_picture(), &with, "shown again");
    }
    test.entity(crowd).insert(NotShadowCaster);
    assert_differs(&test.settled_picture(), &with, "no shadow");

    test.entity(crowd).remove::<Crowd>();
    assert_same(&test.settled_picture(), &without, "removed");
    test.despawn_all(&[other, instanced]);
    test.frames(5);
    assert_eq!(test.count::<With<InstancedProxy>>(), 0);
    assert!(
        test.stats()
            .gpu_memory()
            .all(|(label, _)| !label.contains("crowd"))
    );
}

#[test]
fn far_members_are_the_points_of_instanced_characters() {
    let (mut test, model) = Test::with_squire();
    test.use_backend(AnimationBackend::Gpu);
    test.insert_resource(DetailSettings::default());
    let mut crowd = Crowd::new(model.clone());
    for index in 0..400 {
        let position = Vec3::new(
            (index % 20 - 10) as f32 * 1.5,
            0.0,
            (index / 20) as f32 * -2.5,
        );
        let phase = index as f32 * 0.37;
        crowd.add(held_at(position, "Run", phase));
        let place = Transform::from_translation(position);
        test.spawn((
            Character(model.clone()),
            Instanced,
            holding("Run", phase),
            place,
        ));
    }
    test.spawn(crowd);

    // The nearest have rows, the others are drawn from their records, and the farthest with rays.
    test.look_from(Vec3::new(0.0, 5.0, 8.0), Vec3::Z * -8.0);
    let characters = test.picture_of::<Character>();
    let as_characters = test.stats().characters_as_points();
    let members = test.picture_of::<Crowd>();
    assert!(as_characters > 200);
    assert_eq!(test.stats().characters_as_points(), as_characters);

    // A ray meets a point that follows only one joint, so a few of their pixels fall otherwise.
    const LAST_LINE_OF_RAYS: u32 = 36;
    let nearer = |picture| {
        image::imageops::crop_imm(picture, 0, LAST_LINE_OF_RAYS, u32::MAX, u32::MAX).to_image()
    };
    assert_same(&nearer(&members), &nearer(&characters), "points");
    assert!(count_differing_pixels(&members, &characters) < 100);
}

#[test]
fn members_of_under_a_pixel_have_the_coverage_and_brightness_of_instanced_characters() {
    let (mut test, squire) = Test::with_squire();
    let mut models = vec![(squire, "Run")];
    if let Some(corpus) = corpus() {
        models.push((
            test.load(corpus.join("mesh2motion/human-addon-animations.glb")),
            "Crawl",
        ));
    }
    test.use_backend(AnimationBackend::Gpu);
    test.insert_resource(DetailSettings::default());
    let ground = test.single::<With<Mesh3d>>();
    test.entity(ground).despawn();
    let sun = test.single::<With<DirectionalLight>>();
    test.get_mut::<DirectionalLight>(sun).shadow_maps_enabled = false;
    let camera = test.camera;
    test.entity(camera).insert(Msaa::Sample4);

    for (model, clip) in models {
        let size = test.fit_in_view(&model);
        let mut crowd = Crowd::new(model.clone());
        let mut entities = Vec::new();
        for (index, place) in square_of_places(70, 1.7).enumerate() {
            let phase = index as f32 * 0.37;
            crowd.add(
                Member::from(place * size)
                    .playing(clip)
                    .with_phase(phase)
                    .with_speed(0.0),
            );
            entities.push(test.spawn((
                Character(model.clone()),
                Instanced,
                holding(clip, phase),
                place * size,
            )));
        }
        entities.push(test.spawn(crowd));

        // They are 3 pixels tall and hide each other, and then 1 pixel tall.
        for position in [
            Vec3::new(30.0, 15.0, 110.0),
            Vec3::new(-100.0, 200.0, 250.0),
        ] {
            test.look_from(position, Vec3::ZERO);
            test.show_only::<Character>();
            let expected = Impression::take(&mut test);
            test.show_only::<Crowd>();
            let actual = Impression::take(&mut test);
            let ratios =
                (actual.light / expected.light).extend(actual.coverage / expected.coverage);
            println!("{clip} from {position}: {ratios}");
            assert!(
                ratios.abs_diff_eq(Vec4::ONE, 0.02),
                "{clip} from {position}: {ratios}"
            );
        }
        test.despawn_all(&entities);
    }
}
