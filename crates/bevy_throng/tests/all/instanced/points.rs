//! Distant characters that are drawn as points. Their reference is their full meshes, supersampled.

use bevy::camera::visibility::RenderLayers;
use bevy::color::palettes::css::RED;
use bevy::core_pipeline::prepass::{
    DeferredPrepass, DepthPrepass, MotionVectorPrepass, NormalPrepass,
};
use bevy::pbr::DefaultOpaqueRendererMethod;
use bevy::prelude::*;
use bevy_throng::FullDetail;
use bevy_throng::prelude::*;
use image::{Rgb, RgbImage};
use throng_testing::{asset, corpus};

use super::passes::{split_screen, under_each_local_light};
use super::square_of_places;
use crate::harness::*;
use crate::motion::{app_showing_motion, spawn_motion_screen};

const SUPERSAMPLING: u32 = 4;

fn spawn_crowd(
    test: &mut Test,
    model: &Handle<CharacterAsset>,
    clip: &'static str,
    side: usize,
) -> Vec<Entity> {
    let size = test.fit_in_view(model);
    let mut crowd = Vec::new();
    for (index, place) in square_of_places(side, 1.7).enumerate() {
        let animator = frozen_at(clip, (index as f32 * 0.037) % 0.6);
        crowd.push(test.spawn((Character(model.clone()), Instanced, animator, place * size)));
    }
    crowd
}

/// The mean of each channel, in linear units.
fn mean_color(picture: &RgbImage) -> Vec3 {
    let linear = |&Rgb([red, green, blue])| {
        Color::srgb_u8(red, green, blue)
            .to_linear()
            .to_vec3()
            .as_dvec3()
    };
    let total: bevy::math::DVec3 = picture.pixels().map(linear).sum();
    (total / f64::from(picture.width() * picture.height())).as_vec3()
}

/// What a picture of a crowd on a plain background comes to.
#[derive(Debug)]
pub struct Impression {
    /// The share of the background that it hides.
    pub coverage: f32,
    /// The light that it gives back.
    pub light: Vec3,
}

impl Impression {
    pub fn take(test: &mut Test) -> Self {
        test.insert_resource(ClearColor(Color::BLACK));
        let on_black = mean_color(&test.settled_picture());
        test.insert_resource(ClearColor(Color::WHITE));
        let on_white = mean_color(&test.picture());
        Self {
            coverage: 1.0 - (on_white - on_black).y,
            light: on_black,
        }
    }
}

#[test]
fn a_far_crowd_has_the_coverage_and_brightness_of_its_full_meshes() {
    let mut files = vec![(squire(), "Run")];
    if let Some(corpus) = corpus() {
        files.push((
            corpus.join("mesh2motion/human-addon-animations.glb"),
            "Crawl",
        ));
        files.push((corpus.join("kaykit-adventurers/Knight.glb"), "Running_A"));
    }
    let mut test = Test::drawing();
    let ground = test.single::<With<Mesh3d>>();
    test.entity(ground).despawn();
    let sun = test.single::<With<DirectionalLight>>();
    test.get_mut::<DirectionalLight>(sun).shadow_maps_enabled = false;
    let camera = test.camera;

    let mut misses = Vec::new();
    for (file, clip) in files {
        let model = test.load(&file);
        let crowd = spawn_crowd(&mut test, &model, clip, 10);
        // From above with the sun behind, low against the sun, and with everyone 4 pixels tall.
        for position in [
            Vec3::new(0.0, 16.0, 15.0),
            Vec3::new(9.0, 5.0, -20.0),
            Vec3::new(20.0, 40.0, 60.0),
        ] {
            test.look_from(position, Vec3::ZERO);
            test.insert_resource(DetailSettings::OFF);
            test.enlarge_picture(SUPERSAMPLING);
            test.entity(camera).insert(Msaa::Off);
            let meshes = Impression::take(&mut test);

            test.insert_resource(DetailSettings::default());
            test.enlarge_picture(1);
            test.entity(camera).insert(Msaa::Sample4);
            let points = Impression::take(&mut test);
            assert_eq!(test.stats().characters_by_level().sum::<usize>(), 0);

            let luminance = |light: Vec3| LinearRgba::from_vec3(light).luminance();
            let ratios = [
                points.coverage / meshes.coverage,
                luminance(points.light) / luminance(meshes.light),
            ];
            println!(
                "{clip} from {position}: {ratios:.3?} {:.3}",
                points.light / meshes.light
            );
            if !ratios.iter().all(|ratio| (0.95..1.05).contains(ratio)) {
                misses.push(format!("{clip} from {position}: {ratios:?}"));
            }
        }
        test.despawn_all(&crowd);
    }
    assert!(misses.is_empty(), "{misses:#?}");
}

/// The total of how far each block of 6 by 6 pixels is from the other picture's, in linear units.
fn blurred_difference(first: &RgbImage, second: &RgbImage) -> f32 {
    const BLOCK: u32 = 6;
    let block = |picture, x, y| {
        mean_color(&image::imageops::crop_imm(picture, x, y, BLOCK, BLOCK).to_image())
    };
    let mut total = 0.0;
    for y in (0..first.height()).step_by(BLOCK as usize) {
        for x in (0..first.width()).step_by(BLOCK as usize) {
            total += (block(first, x, y) - block(second, x, y))
                .abs()
                .element_sum();
        }
    }
    total
}

/// Makes changes to a crowd, and checks that its points show each as its meshes do.
struct Comparison {
    test: Test,
    crowd: Vec<Entity>,
    /// The meshes before the change.
    before: RgbImage,
}

impl Comparison {
    fn new(mut test: Test) -> Self {
        test.insert_resource(DetailSettings::default());
        test.look_from(Vec3::new(2.0, 5.0, 8.0), Vec3::Y * 0.5);
        let before = test.settled_picture();
        let model = test.load(squire());
        let crowd = spawn_crowd(&mut test, &model, "Run", 3);
        let mut comparison = Self {
            test,
            crowd,
            before,
        };
        comparison.check("the crowd");
        comparison
    }

    fn insert(&mut self, bundle: impl Bundle + Clone) {
        for &character in &self.crowd {
            self.test.entity(character).insert(bundle.clone());
        }
    }

    /// Asserts that the points are much more like the meshes than the meshes are like they were.
    #[track_caller]
    fn check(&mut self, context: &str) {
        self.test
            .world_mut()
            .resource_mut::<DetailSettings>()
            .point_pixels = 200.0;
        let points = self.test.settled_picture();
        assert!(self.test.stats().characters_as_points() > 0, "{context}");
        self.insert(FullDetail);
        let meshes = self.test.settled_picture();
        for &character in &self.crowd {
            self.test.entity(character).remove::<FullDetail>();
        }

        let error = blurred_difference(&points, &meshes);
        let change = blurred_difference(&self.before, &meshes);
        println!("{context}: {error} for a change of {change}");
        let report = save_pictures(&points, &meshes, context);
        assert!(
            error < 0.5 * change,
            "{context}: {error} for a change of {change}. {report}"
        );
        self.before = meshes;
    }
}

fn with_msaa() -> Test {
    let mut test = Test::drawing();
    let camera = test.camera;
    test.entity(camera).insert(Msaa::Sample4);
    test
}

#[test]
fn points_show_their_own_pose_parts_props_and_tint() {
    let mut crowd = Comparison::new(with_msaa());
    let mut layered = frozen_at("Idle", 0.1);
    layered
        .layer(1)
        .set_mask(&Mask::below("spine"))
        .play("Attack")
        .start_at(0.5);
    layered.pause();
    crowd.insert(layered);
    crowd.check("a layer");

    crowd.insert((frozen_at("Run", 0.2), AnimationBackend::Cpu));
    crowd.check("the CPU");

    let ball = crowd.test.world_mut().add_asset::<Mesh>(Sphere::new(0.3));
    let paint = crowd.test.add_material(Color::WHITE);
    for character in crowd.crowd.clone() {
        let offset = BoneOffset(Transform::from_xyz(0.3, 0.0, 0.0));
        crowd.test.spawn((
            Prop::mesh(ball.clone(), paint.clone()),
            AttachedTo::new(character, "hand.l"),
            offset,
        ));
    }
    crowd.check("props");
    crowd.test.edit_asset(&paint, |material| {
        material.base_color = Color::srgb(0.0, 0.0, 1.0)
    });
    crowd.check("an edited material");

    crowd.insert(Tint::part("Body", RED));
    crowd.check("a tint");
    crowd.insert(Tint::flash(Color::WHITE, 0.7));
    crowd.check("a flash");
    crowd.insert(HiddenParts::new(["Body"]));
    crowd.check("hidden parts");
}

#[test]
fn points_are_hidden_fogged_and_shadowed_as_meshes_are() {
    let mut crowd = Comparison::new(with_msaa());
    let test = &mut crowd.test;
    let camera = test.camera;
    let slab = Mesh3d(test.world_mut().add_asset(Cuboid::new(6.0, 0.9, 6.0)));
    let material = MeshMaterial3d(test.add_material(Color::srgb(0.42, 0.55, 0.33)));
    let slab = test.spawn((slab, material, Transform::from_xyz(0.0, 0.45, 0.0)));
    crowd.check("up to the waist");

    crowd
        .test
        .entity(slab)
        .insert(Transform::from_xyz(-3.6, 7.0, 4.8));
    crowd.check("in a shadow");
    crowd.test.entity(slab).despawn();
    crowd.check("in the sun");

    let falloff = FogFalloff::Linear {
        start: 0.0,
        end: 13.0,
    };
    crowd.test.entity(camera).insert(DistanceFog {
        color: Color::WHITE,
        falloff,
        ..default()
    });
    crowd.check("in fog");
}

#[test]
fn points_cast_all_three_kinds_of_shadow() {
    // The characters are on a layer that the lights are on too, and are far from this camera.
    fn check(test: &mut Test, light: &str) {
        let crowd = test.matching::<With<Character>>();
        let mut picture_with = |bundle: &dyn Fn(&mut EntityWorldMut)| {
            for &character in &crowd {
                bundle(&mut test.entity(character));
            }
            test.settled_picture()
        };
        let points = picture_with(&|_| {});
        let meshes = picture_with(&|entity| _ = entity.insert(FullDetail));
        let unshadowed = picture_with(&|entity| _ = entity.insert(bevy::light::NotShadowCaster));
        picture_with(&|entity| _ = entity.remove::<(FullDetail, bevy::light::NotShadowCaster)>());
        let error = blurred_difference(&points, &meshes);
        let shadows = blurred_difference(&unshadowed, &meshes);
        let report = save_pictures(&points, &meshes, light);
        println!("{light}: {error} for shadows of {shadows}");
        assert!(
            error < 0.5 * shadows,
            "{light}: {error} for shadows of {shadows}. {report}"
        );
    }
    let mut test = Comparison::new(with_msaa()).test;
    check(&mut test, "the sun");
    under_each_local_light(&mut test, 4.0, check);
}

#[test]
fn points_work_with_prepasses_deferred_rendering_and_two_cameras() {
    let mut test = Test::drawing_with(plugins(default()), |app| {
        app.insert_resource(DefaultOpaqueRendererMethod::deferred());
    });
    let camera = test.camera;
    test.entity(camera).insert((
        DepthPrepass,
        NormalPrepass,
        MotionVectorPrepass,
        DeferredPrepass,
    ));
    Comparison::new(test);

    let mut test = with_msaa();
    let camera = test.camera;
    test.entity(camera)
        .insert((DepthPrepass, NormalPrepass, MotionVectorPrepass));
    split_screen(&mut test, Vec3::new(-9.0, 4.0, 1.0), RenderLayers::layer(0));
    let projection = OrthographicProjection {
        scale: 0.07,
        ..OrthographicProjection::default_3d()
    };
    test.entity(camera).insert(Projection::from(projection));
    Comparison::new(test);
}

/// How much the pixels flicker while the camera drifts sideways by a small part of one each frame.
fn flicker(test: &mut Test) -> f32 {
    const FRAMES: usize = 6;
    let picture_at = |frame: usize| {
        let drift = Vec3::X * 0.02 * frame as f32;
        test.look_from(Vec3::new(0.0, 16.0, 15.0) + drift, drift);
        test.picture()
    };
    let pictures: Vec<RgbImage> = (0..FRAMES).map(picture_at).collect();

    // A steady drift changes a pixel at a steady rate, which this leaves out.
    let mut total = 0.0;
    for [first, second, third] in pictures.array_windows() {
        for ((&a, &b), &c) in first.iter().zip(second.iter()).zip(third.iter()) {
            total += (f32::from(a) - 2.0 * f32::from(b) + f32::from(c)).powi(2);
        }
    }
    total.sqrt()
}

#[test]
fn points_flicker_no_more_than_meshes_in_a_slow_pan() {
    let mut test = with_msaa();
    let model = test.load(squire());
    spawn_crowd(&mut test, &model, "Run", 7);
    test.frames(3);
    let meshes = flicker(&mut test);
    test.insert_resource(DetailSettings::default());
    test.frames(6);
    let points = flicker(&mut test);
    assert_eq!(test.stats().characters_as_points(), 49);
    println!("flicker {points} against {meshes}");
    assert!(points < 1.1 * meshes, "{points} against {meshes}");
}

#[test]
fn points_have_the_motion_vectors_of_their_travel_and_the_cameras() {
    let (mut test, _) = app_showing_motion(plugins(default()));
    test.insert_resource(DetailSettings::default());
    let model = test.load(squire());
    let character = test.spawn((Character(model), Instanced, frozen_at("Idle", 0.0)));
    spawn_motion_screen(&mut test);
    let [points, meshes] = [500.0, 0.0].map(|point_pixels| {
        test.world_mut()
            .resource_mut::<DetailSettings>()
            .point_pixels = point_pixels;
        test.entity(character).insert(Transform::IDENTITY);
        test.look_from(Vec3::new(0.0, 1.5, 4.0), Vec3::Y);
        test.frames(5);
        assert_eq!(
            test.stats().characters_as_points(),
            usize::from(point_pixels > 0.0)
        );
        test.entity(character)
            .insert(Transform::from_xyz(0.3, 0.0, 0.0));
        test.look_from(Vec3::new(0.0, 1.7, 4.0), Vec3::Y * 1.2);
        test.picture()
    });
    let differing = count_differing_pixels(&points, &meshes);
    let report = save_pictures(&points, &meshes, "motion");
    assert!(differing < 250, "{report}");
}

#[test]
fn a_character_stays_a_mesh_while_points_cannot_stand_in_for_it() {
    let mut test = Test::drawing();
    test.insert_resource(DetailSettings::default());
    test.look_from(Vec3::new(0.0, 3.0, 12.0), Vec3::ZERO);
    let is_points = |test: &mut Test| {
        test.frames(5);
        let meshes: usize = test.stats().characters_by_level().sum();
        assert_eq!(meshes + test.stats().characters_as_points(), 1);
        meshes == 0
    };
    let model = test.load(asset("slime.glb"));
    let material = test.add_material(Color::WHITE);
    let place = test.fit_in_view(&model);
    let character = test.spawn((
        Character(model),
        Instanced,
        CharacterMaterial::all(material.clone()),
        place,
    ));
    assert!(is_points(&mut test));

    test.edit_asset(&material, |material| material.alpha_mode = AlphaMode::Blend);
    assert!(!is_points(&mut test));
    test.edit_asset(&material, |material| {
        material.alpha_mode = AlphaMode::Mask(0.5)
    });
    assert!(is_points(&mut test));

    test.animator(character).set_morph("Squash", 8.0);
    assert!(!is_points(&mut test));
    test.animator(character).set_morph("Squash", 0.0);
    assert!(is_points(&mut test));

    test.world_mut()
        .resource_mut::<DetailSettings>()
        .point_pixels = 0.0;
    assert!(!is_points(&mut test));
}
