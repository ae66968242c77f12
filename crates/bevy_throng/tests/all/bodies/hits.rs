//! Rays, spheres and sweeps against hit shapes and triangles. All of these run as on a server.

use std::path::Path;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_throng::Hit;
use bevy_throng::prelude::*;
use throng_testing::corpus;

use crate::harness::*;

/// A ray that comes at the squire's front, from 5 m away.
fn from_front(x: f32, y: f32) -> Ray3d {
    Ray3d::new(Vec3::new(x, y, 5.0), Dir3::NEG_Z)
}

impl Test {
    fn cast(&mut self, ray: Ray3d) -> Option<Hit> {
        self.with_hit_tests(|tests| tests.cast_ray(ray, 1000.0, |_| true))
    }

    /// The name of the bone that a ray hits, which must be the same on shapes and on triangles.
    #[track_caller]
    fn bone_on(&mut self, ray: Ray3d) -> Option<String> {
        let exact = self.with_hit_tests(|tests| tests.cast_ray_exact(ray, 1000.0, |_| true));
        let [name, exact_name] =
            [self.cast(ray), exact].map(|hit| Some(hit?.bone_name.to_string()));
        assert_eq!(name, exact_name, "shapes and triangles differ");
        name
    }
}

fn random_direction(random: &mut fastrand::Rng) -> Dir3 {
    let height = 2.0 * random.f32() - 1.0;
    let around =
        Vec2::from_angle(random.f32() * std::f32::consts::TAU) * (1.0 - height * height).sqrt();
    Dir3::new(around.extend(height)).unwrap()
}

/// In every clip and from all sides: the share of hits on triangles that the shapes find, and the share
/// of hits on shapes that are air.
fn found_and_air(file: &Path, rays_per_clip: usize) -> (f32, f32) {
    let mut test = Test::server();
    let model = test.load(file);
    let clip_count = test.model(&model).clips().len();
    let size = test.model(&model).rig().size();
    let character = test.spawn(Character(model));
    test.frames(2);

    let mut random = fastrand::Rng::with_seed(1);
    let (mut on_both, mut on_shapes, mut on_triangles) = (0.0, 0.0, 0.0);
    for clip in 0..clip_count {
        test.animator(character)
            .play(clip)
            .start_phase(random.f32());
        test.with_hit_tests(|tests| {
            let shapes = tests.shapes(character);
            let middle =
                shapes.iter().map(|shape| shape.capsule.start).sum::<Vec3>() / shapes.len() as f32;
            for _ in 0..rays_per_clip {
                let direction = random_direction(&mut random);
                let (right, up) = direction.any_orthonormal_pair();
                let across = (right * (random.f32() - 0.5) + up * (random.f32() - 0.5)) * size;
                let ray = Ray3d::new(middle + across - direction * 3.0 * size, direction);
                let is_on_shapes = tests.cast_ray(ray, f32::MAX, |_| true).is_some();
                let is_on_triangles = tests.cast_ray_exact(ray, f32::MAX, |_| true).is_some();
                on_shapes += f32::from(is_on_shapes);
                on_triangles += f32::from(is_on_triangles);
                on_both += f32::from(is_on_shapes && is_on_triangles);
            }
        });
    }
    assert!(on_triangles > 500.0, "{on_triangles}");
    let shares = (on_both / on_triangles, 1.0 - on_both / on_shapes);
    println!(
        "{}: {shares:?} of {on_triangles} hits, {} shapes",
        file.display(),
        test.with_hit_tests(|tests| tests.shapes(character).len())
    );
    shares
}

#[test]
fn fitted_shapes_find_the_body_and_little_air() {
    let (found, air) = found_and_air(&squire(), 3000);
    assert!(found >= 0.95 && air <= 0.15, "the squire: {found}, {air}");

    let Some(folder) = corpus() else {
        return;
    };
    let knight = found_and_air(&folder.join("kaykit-adventurers/Knight.glb"), 100);
    let fox = found_and_air(&folder.join("khronos-fox/Fox.glb"), 5000);
    let (found, air) = found_and_air(&folder.join("mesh2motion/human-addon-animations.glb"), 1000);
    assert!(found >= 0.95 && air <= 0.15, "Human: {found}, {air}");
    for (found, air) in [knight, fox] {
        assert!(found >= 0.9 && air <= 0.2, "{found}, {air}");
    }
}

#[test]
fn a_ray_gives_the_bone_the_point_and_the_normal_on_the_posed_body() {
    let mut test = Test::server();
    let character = test.spawn_squire(());
    assert_eq!(test.bone_on(from_front(0.0, 1.55)).unwrap(), "head");
    assert_eq!(test.bone_on(from_front(0.1, 0.3)).unwrap(), "shin.l");
    assert_eq!(test.bone_on(from_front(0.0, 0.3)), None);

    let hit = test.cast(from_front(0.1, 0.3)).unwrap();
    assert_eq!(hit.character, character);
    assert!(
        hit.point.distance(Vec3::new(0.1, 0.3, 0.08)) < 0.02,
        "{hit:?}"
    );
    assert!((hit.distance - (5.0 - hit.point.z)).abs() < 1e-4, "{hit:?}");
    assert!(hit.normal.z > 0.95, "{hit:?}");

    // No frame runs between these changes and the tests.
    test.animator(character)
        .steer("hand.l", Steer::reach(Vec3::new(2.0, 1.26, 0.0)));
    assert_eq!(test.bone_on(from_front(0.57, 1.26)).unwrap(), "forearm.l");
    test.animator(character)
        .write_pose([("root", Transform::from_xyz(40.0, 0.0, 0.0))], 1.0);
    assert_eq!(test.bone_on(from_front(40.0, 1.55)).unwrap(), "head");
    test.animator(character).release_pose(0.0);
    let parent =
        test.spawn(Transform::from_xyz(-9.0, 0.0, 0.0).with_scale(Vec3::new(-2.0, 2.0, 2.0)));
    test.entity(character).insert(ChildOf(parent));
    assert_eq!(test.bone_on(from_front(-9.2, 0.6)).unwrap(), "shin.l");

    test.entity(character).insert(Disabled);
    assert_eq!(test.bone_on(from_front(-9.2, 0.6)), None);
}

#[test]
fn spheres_touch_what_rays_pass_by() {
    let mut test = Test::server();
    let near = test.spawn_squire(());
    let far = test.spawn_squire(Transform::from_xyz(0.0, 0.0, -1.0));
    test.with_hit_tests(|tests| {
        let beside_head = from_front(0.35, 1.6);
        assert_eq!(tests.cast_ray(beside_head, 10.0, |_| true), None);
        let hit = tests
            .cast_sphere(beside_head, 0.22, 10.0, |_| true)
            .unwrap();
        assert_eq!((hit.character, hit.bone_name.as_str()), (near, "head"));
        let centre = beside_head.get_point(hit.distance);
        assert!(
            (hit.point + hit.normal * 0.22).distance(centre) < 1e-4,
            "{hit:?}"
        );

        let behind = tests.cast_sphere(beside_head, 0.22, 10.0, |character| character != near);
        assert_eq!(behind.unwrap().character, far);
        assert_eq!(tests.cast_sphere(beside_head, 0.22, 4.0, |_| true), None);

        let between = Vec3::new(0.0, 1.55, -0.6);
        let touched = tests.overlap_sphere(between, 0.6, |_| true);
        let characters: Vec<Entity> = touched.iter().map(|hit| hit.character).collect();
        assert_eq!(characters, [far, near]);
        assert!((touched[0].point.distance(between) - touched[0].distance).abs() < 1e-4);
        assert_eq!(tests.overlap_sphere(between, 0.1, |_| true), []);

        for wrong in [f32::NAN, -1.0] {
            assert_eq!(tests.overlap_sphere(between, wrong, |_| true), []);
            assert_eq!(tests.cast_ray(from_front(0.0, 1.55), wrong, |_| true), None);
        }
        assert_eq!(
            tests.cast_ray(from_front(f32::NAN, 1.55), 10.0, |_| true),
            None
        );
    });
}

#[test]
fn only_the_parts_that_are_shown_can_be_hit() {
    let mut test = Test::server();
    let hats = test.load("hats.glb");
    let cape = test.load("cape.glb");
    let character = test.spawn_squire(HiddenParts::new(["Helmet"]));
    let above_head = from_front(0.0, 1.85);
    let behind_legs = Ray3d::new(Vec3::new(0.0, 0.55, -5.0), Dir3::Z);
    assert_eq!(test.bone_on(above_head), None);

    test.entity(character).insert(
        Outfit::default()
            .with_parts(hats.clone(), ["WizardHat"])
            .with(cape),
    );
    test.frames(2);
    assert_eq!(test.bone_on(above_head).unwrap(), "head");
    assert_eq!(test.bone_on(behind_legs).unwrap(), "cape_3");

    test.get_mut::<HiddenParts>(character).hide("WizardHat");
    assert_eq!(test.bone_on(above_head), None);
    test.get_mut::<HiddenParts>(character)
        .show("WizardHat")
        .hide("Body");
    assert_eq!(test.bone_on(from_front(0.1, 0.3)), None);
    test.get_mut::<Outfit>(character)
        .wear_parts(hats, ["Crown"]);
    test.frames(1);
    assert_eq!(test.bone_on(from_front(0.0, 1.95)), None);
}

#[test]
fn shapes_can_be_edited() {
    let mut test = Test::server();
    test.record_events::<RequestRefused>();
    let halo = Capsule::sphere(Vec3::Y * 3.0, 0.1);
    let shapes = HitShapes::default()
        .with("head", halo)
        .without("shin.l")
        .with("tail", halo);
    let character = test.spawn_squire(shapes.with("hips", Capsule::sphere(Vec3::NAN, 1.0)));
    assert_eq!(test.take_events::<RequestRefused>().len(), 2);
    assert_eq!(test.cast(from_front(0.0, 4.4)).unwrap().bone_name, "head");
    assert_eq!(test.cast(from_front(0.0, 1.58)), None);
    assert_eq!(test.cast(from_front(0.1, 0.28)), None);
    assert!(test.cast(from_front(-0.1, 0.28)).is_some());

    test.entity(character)
        .insert(HitShapes::default().with_margin(2.0));
    assert!(test.cast(from_front(2.0, 1.0)).is_some());
    test.entity(character).insert(HitShapes::none());
    assert_eq!(test.cast(from_front(0.0, 1.0)), None);
}

#[test]
fn in_a_crowd_the_nearest_of_all_is_found() {
    let mut test = Test::server();
    let model = test.load(squire());
    let mut random = fastrand::Rng::with_seed(2);
    let mut characters = Vec::new();
    for place in crate::instanced::square_of_places(15, 1.5) {
        let mut animator = Animator::playing(random.usize(..5)).with_phase(random.f32());
        animator
            .play(random.usize(..5))
            .start_phase(random.f32())
            .fade_in(random.f32() * 0.2);
        let scale = random.choice([
            Vec3::ONE,
            Vec3::splat(0.6),
            Vec3::new(-1.0, 1.0, 1.0),
            Vec3::new(1.5, 1.0, 0.7),
        ]);
        let place = place
            .with_scale(scale.unwrap())
            .with_rotation(Quat::from_rotation_y(random.f32() * 6.0));
        characters.push(test.spawn((Character(model.clone()), animator, place)));
    }
    test.frames(5);

    let mut compare_with_all_capsules = |tests: &mut HitTests| {
        let capsules: Vec<_> = characters
            .iter()
            .flat_map(|&character| tests.shapes(character))
            .collect();
        let mut hit_count = 0;
        for index in 0..5_000 {
            let radius = [0.0, 0.1][index % 2];
            let origin = Vec3::new(random.f32() * 20.0 - 10.0, 1.0, random.f32() * 20.0 - 10.0);
            let direction =
                Dir3::new(*random_direction(&mut random) * Vec3::new(1.0, 0.2, 1.0)).unwrap();
            let distances = capsules
                .iter()
                .filter_map(|shape| shape.capsule.cast(origin, *direction, radius));
            let hit = tests.cast_sphere(Ray3d::new(origin, direction), radius, 100.0, |_| true);
            hit_count += usize::from(hit.is_some());
            assert_eq!(hit.map(|hit| hit.distance), distances.reduce(f32::min));
        }
        assert!(hit_count > 2_000, "{hit_count}");
    };
    // The second run has the tighter boxes of the clips that the first has measured.
    let mut state = bevy::ecs::system::SystemState::<HitTests>::new(test.world_mut());
    for _ in 0..2 {
        compare_with_all_capsules(&mut state.get_mut(test.world_mut()).unwrap());
        test.frames(3);
    }
}
