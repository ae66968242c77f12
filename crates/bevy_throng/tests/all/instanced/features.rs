//! All that a character can do, it does when it is instanced.

use bevy::camera::visibility::{RenderLayers, VisibilityRange};
use bevy::color::palettes::css::{GOLD, RED};
use bevy::light::{NotShadowCaster, NotShadowReceiver};
use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{ProfileSettings, ThrongSystems, Verify};
use throng_testing::{Limb, Scratch, asset, corpus};

use crate::harness::*;

/// Makes each change in turn to an instanced squire, and checks that it shows in the same frame.
fn check_changes(changes: &[(&str, &dyn Fn(&mut Test, Entity))]) {
    let mut test = Test::drawing();
    let model = test.load(squire());
    for backend in BACKENDS {
        let character = test.spawn((Character(model.clone()), frozen_at("Run", 0.2), backend));
        let mut before = test.assert_instancing_changes_nothing("at first");
        assert_shows_squire(&before);
        for (name, change) in changes {
            let context = format!("{name} on {backend:?}");
            change(&mut test, character);
            let after = test.assert_instancing_changes_nothing(&context);
            assert!(!look_the_same(&before, &after), "{context} does not show");
            before = after;
        }
        test.entity(character).despawn();
    }
}

#[test]
fn every_kind_of_playback_shows() {
    check_changes(&[
        ("a seek", &|test, character| {
            test.animator(character).seek(0.5);
        }),
        ("a fade", &|test, character| {
            let mut animator = test.animator(character);
            animator.set_manual(true).play("Wave").fade_in(1.0);
            animator.advance(std::time::Duration::from_millis(400));
        }),
        ("a blend space", &|test, character| {
            let space = BlendSpace::line([("Walk", 0.0), ("Attack", 1.0)]);
            test.animator(character).play(space).start_phase(0.4);
        }),
        ("a layer", &|test, character| {
            let mut animator = test.animator(character);
            animator
                .layer(1)
                .set_mask(&Mask::below("spine"))
                .play("Wave")
                .start_at(0.6);
        }),
        ("IK", &|test, character| {
            test.animator(character)
                .steer("foot.l", Steer::reach(Vec3::new(0.5, 0.6, 0.4)));
        }),
        ("root motion", &|test, character| {
            let animator =
                frozen_at("Attack", 0.5).with_root_motion(RootMotion::of("hand.r").with_turn());
            test.entity(character).insert(animator);
        }),
        ("the rest pose", &|test, character| {
            test.entity(character).insert(Animator::default());
        }),
    ]);
}

#[test]
fn parts_props_and_materials_show() {
    check_changes(&[
        ("hidden parts", &|test, character| {
            test.entity(character)
                .insert(HiddenParts::new(["Helmet", "Sword"]));
        }),
        ("a material", &|test, character| {
            let red = test.add_material(RED.into());
            test.entity(character)
                .insert(CharacterMaterial::part("Body", red));
        }),
        ("a prop from a file", &|test, character| {
            let shield = test.load(asset("shield.glb"));
            test.spawn((Prop::gltf(shield), AttachedTo::new(character, "forearm.l")));
        }),
        ("a prop with no indices", &|test, character| {
            let mesh = Mesh::from(Cuboid::from_length(0.3)).with_duplicated_vertices();
            let prop = Prop::mesh(
                test.world_mut().add_asset(mesh),
                test.add_material(GOLD.into()),
            );
            let offset = BoneOffset(Transform::from_xyz(0.0, 0.4, 0.0));
            test.spawn((prop, AttachedTo::new(character, "head"), offset));
        }),
        ("a mirror", &|test, character| {
            test.get_mut::<Transform>(character).scale.x = -1.0;
        }),
    ]);
}

#[test]
fn visibility_layers_and_shadow_markers_apply() {
    check_changes(&[
        ("hidden", &|test, character| {
            test.entity(character).insert(Visibility::Hidden);
        }),
        ("shown elsewhere", &|test, character| {
            test.entity(character)
                .insert((Visibility::Inherited, Transform::from_xyz(0.3, 0.0, 0.8)));
        }),
        ("not receiving shadows", &|test, character| {
            let mesh = test
                .world_mut()
                .add_asset::<Mesh>(Cuboid::new(1.0, 0.05, 1.0));
            let material = MeshMaterial3d(test.add_material(Color::WHITE));
            test.spawn((Mesh3d(mesh), material, Transform::from_xyz(-0.9, 3.0, 2.4)));
            test.frames(3);
            let shaded = test.picture();
            test.entity(character).insert(NotShadowReceiver);
            assert_differs(&test.picture(), &shaded, "out of the shadow");
        }),
        ("casting none", &|test, character| {
            test.entity(character)
                .insert((NotShadowCaster, Transform::from_xyz(0.8, 0.0, 0.0)));
        }),
        ("another layer", &|test, character| {
            test.entity(character).insert(RenderLayers::none().with(70));
        }),
        ("in range", &|test, character| {
            test.entity(character)
                .remove::<RenderLayers>()
                .insert(VisibilityRange::abrupt(1.0, 10.0));
        }),
        ("out of range", &|test, character| {
            test.entity(character)
                .insert(VisibilityRange::abrupt(10.0, 20.0));
            let roof = *test
                .matching::<(
                    With<Mesh3d>,
                    Without<RenderLayers>,
                    Without<NotShadowCaster>,
                )>()
                .last()
                .unwrap();
            test.entity(roof).despawn();
        }),
    ]);
}

#[test]
fn morph_targets_large_rigs_and_real_files_show() {
    let folder = Scratch::default();
    let mut files = vec![
        (asset("slime.glb"), "Hop"),
        (
            folder.write("long.glb", Limb::bending(300, 3.0).to_glb()),
            "Bend",
        ),
    ];
    if let Some(corpus) = corpus() {
        files.push((corpus.join("kaykit-adventurers/Knight.glb"), "Running_A"));
        files.push((
            corpus.join("quaternius-robot-expressive/RobotExpressive.glb"),
            "Dance",
        ));
    }
    let mut test = Test::drawing();
    let empty = test.settled_picture();
    for (file, clip) in files {
        let model = test.load(&file);
        let place = test.fit_in_view(&model);
        let character = test.spawn((Character(model), frozen_at(clip, 0.3), place));
        let picture = test.assert_instancing_changes_nothing(clip);
        assert_differs(&picture, &empty, clip);

        test.world_mut().resource_mut::<ProfileSettings>().breakdown = true;
        assert_same(&test.picture(), &picture, "in a breakdown");
        test.world_mut().resource_mut::<ProfileSettings>().breakdown = false;
        test.entity(character).despawn();
    }
}

#[test]
fn the_gpu_keeps_the_time_of_a_clip_in_every_mode() {
    let mut test = Test::drawing();
    let model = test.load(squire());
    let modes = [
        (PlayMode::Loop, 3.1),
        (PlayMode::Loop, -2.3),
        (PlayMode::PingPong, 4.7),
        (PlayMode::Once, 0.9),
        (PlayMode::Once, 9.0),
    ];
    for (mode, speed) in modes {
        let animator = Animator::playing("Attack")
            .with_mode(mode)
            .with_speed(speed);
        let character = test.spawn((Character(model.clone()), Instanced, animator));
        test.frames(17);
        let mut next_frame = test.get::<Animator>(character).clone();
        next_frame
            .set_manual(true)
            .advance(std::time::Duration::from_secs(1) / 60);
        let playing = test.picture();

        test.entity(character)
            .remove::<Instanced>()
            .insert((next_frame, AnimationBackend::Cpu));
        assert_same(&playing, &test.picture(), &format!("{mode:?} at {speed}"));
        test.entity(character).despawn();
    }
}

/// The system that is to seek on the next frame, or else `None`.
#[derive(Resource, Default)]
struct Seeker(Option<usize>);

#[derive(Resource)]
struct ClocksStopped;

#[test]
fn the_gpus_clock_follows_a_change_from_anywhere_in_the_frame() {
    fn seek<const NUMBER: usize>(mut seeker: ResMut<Seeker>, mut animator: Single<&mut Animator>) {
        if seeker.0.take_if(|&mut number| number == NUMBER).is_some() {
            let time = animator.time();
            animator.seek(time + 0.3);
        }
    }
    let mut test = Test::drawing_with(plugins(default()), |app| {
        let are_clocks_running = not(resource_exists::<ClocksStopped>);
        app.init_resource::<Seeker>()
            .configure_sets(PreUpdate, ThrongSystems::Advance.run_if(are_clocks_running))
            .add_systems(First, seek::<0>)
            .add_systems(Update, seek::<1>)
            .add_systems(PostUpdate, seek::<2>.in_set(ThrongSystems::Steer));
    });
    let model = test.load(squire());
    let pictures = [true, false].map(|is_instanced| {
        let character = test.spawn((Character(model.clone()), Animator::playing("Wave")));
        test.set_instanced(is_instanced);
        let mut pictures = Vec::new();
        for number in 0..3 {
            test.frames(3);
            test.insert_resource(Seeker(Some(number)));
            pictures.push(test.picture());
            test.animator(character).seek(0.0);
        }

        test.frames(3);
        test.insert_resource(ClocksStopped);
        test.frames(8);
        pictures.push(test.picture());
        test.world_mut().remove_resource::<ClocksStopped>();
        test.entity(character).despawn();
        pictures
    });
    let [instanced, expected] = pictures;
    for (number, (instanced, expected)) in instanced.iter().zip(&expected).enumerate() {
        assert_same(instanced, expected, &format!("change {number}"));
    }
}

#[test]
fn verify_checks_instanced_characters() {
    let mut test = Test::drawing();
    test.insert_resource(Verify::default());
    let model = test.load(squire());
    test.spawn((Character(model), Instanced, Animator::playing("Run")));
    test.frames(8);
    let verify = test.world_mut().resource::<Verify>();
    assert!(verify.checked() > 0);
    assert_eq!(verify.failed(), 0);
}

#[test]
fn tracked_bones_are_those_that_a_query_gives() {
    let mut test = Test::drawing();
    let model = test.load(squire());
    for backend in BACKENDS {
        let tracked = TrackedBones::new(["hand.r"]);
        let character = test.spawn((
            Character(model.clone()),
            Instanced,
            frozen_at("Attack", 0.4),
            tracked,
            backend,
        ));
        test.frames(6);
        let read_back = test.get::<BoneReadback>(character).get(0).unwrap();
        assert_near(read_back, test.bone(character, "hand.r"), 2.0);
    }
}
