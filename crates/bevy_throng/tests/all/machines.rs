//! State machines as assets, and annotations on files, in an app.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{MachineAsset, Parameter, ShowState, ThrongOverlayPlugin};
use throng_testing::{Scratch, asset};

use crate::harness::*;
use crate::saving::{replace_with_saved, save};

const SOLDIER: &str = "soldier.machine.ron";

impl Test {
    fn state(&self, character: Entity) -> Option<&str> {
        self.get::<Animator>(character).state()
    }
}

#[test]
fn a_machine_from_a_file_takes_parameters_that_were_set_before_it_loaded() {
    let mut test = Test::server();
    test.record_events::<StateEntered>();
    test.record_events::<StateLeft>();
    test.record_events::<RequestRefused>();
    test.record_events::<CharacterReady>();
    let mut animator = Animator::default().with_phase(0.5);
    animator.set_float("speed", 3.0).set_float("sped", 1.0);
    let machines = StateMachines::new(test.start_loading(SOLDIER));
    let character = test.spawn((Character(test.start_loading(squire())), animator, machines));
    test.wait_for::<CharacterReady>();
    assert_eq!(
        test.get::<Animator>(character)
            .layer_state(0)
            .unwrap()
            .phase(),
        0.5
    );

    test.frames(1);
    assert_eq!(test.get::<Animator>(character).clip_name(), Some("Run"));
    let entered = test.take_events::<StateEntered>();
    assert!(
        entered
            .iter()
            .map(|event| &event.state)
            .eq(["Idle", "Move"])
    );
    assert_eq!(test.take_events::<StateLeft>()[0].state, "Idle");
    let refusals = test.take_events::<RequestRefused>();
    assert_eq!(refusals.len(), 1);
    assert_mentions(
        &refusals[0].error,
        r#"no parameter "sped". Did you mean "speed"?"#,
    );

    test.entity(character).remove::<StateMachines>();
    test.frames(1);
    assert_eq!(test.state(character), None);
}

#[test]
fn a_reload_keeps_the_state_and_a_broken_one_keeps_the_machine() {
    let mut test = Test::server();
    test.record_events::<CharacterFailed>();
    let folder = Scratch::default();
    let text = std::fs::read_to_string(asset(SOLDIER)).unwrap();
    let file = folder.write("a.machine.ron", &text);
    let machine: Handle<MachineAsset> = test.load(&file);
    let reload = |test: &Test| test.asset_server().reload(machine.path().unwrap());
    let model = test.load(squire());
    let character = test.spawn((Character(model), StateMachines::new(machine.clone())));
    test.animator(character).set_float("speed", 3.0);
    test.frames(3);

    folder.write(
        "a.machine.ron",
        text.replace(r#"("Run", 3.0)"#, r#"("Wave", 3.0)"#),
    );
    reload(&test);
    test.run_until("the new clip", |world| {
        world.get::<Animator>(character).unwrap().clip_name() == Some("Wave")
    });
    assert_eq!(test.state(character), Some("Move"));

    folder.write(
        "a.machine.ron",
        text.replace(r#"("Run", 3.0)"#, r#"("Rum", 3.0)"#),
    );
    reload(&test);
    assert_mentions(
        &test.wait_for::<CharacterFailed>().error,
        r#"line 7, state "Move""#,
    );

    folder.write("a.machine.ron", "(");
    reload(&test);
    test.run_until("the failure", |world| {
        world
            .resource::<AssetServer>()
            .load_state(&machine)
            .is_failed()
    });
    test.animator(character).fire("attack");
    test.frames(2);
    assert_eq!(test.state(character), Some("Attack"));
    assert!(test.take_events::<CharacterFailed>().is_empty());
}

#[test]
fn a_character_whose_machine_is_missing_carries_on() {
    let mut test = Test::server();
    test.record_events::<CharacterFailed>();
    let model = test.load(squire());
    let machines = StateMachines::new(test.start_loading("absent.machine.ron"));
    let character = test.spawn((Character(model), Animator::playing("Run"), machines));
    assert_mentions(
        &test.wait_for::<CharacterFailed>().error,
        "absent.machine.ron",
    );
    assert_eq!(test.get::<Animator>(character).clip_name(), Some("Run"));
}

#[test]
fn a_machine_saves_with_a_scene_in_the_middle_of_a_fade() {
    let mut test = Test::drawing();
    let model = test.load("squire.glb");
    let machines = StateMachines::new(test.load(SOLDIER));
    let character = test.spawn((Character(model.clone()), machines.clone()));
    test.animator(character).set_float("speed", 2.0);
    test.frames(8);
    test.animator(character).pause();
    let expected = test.settled_picture();

    let saved = save(&test, &[character]);
    let frozen = serde_json::from_str(include_str!("scene_machine_v1.json")).unwrap();
    for saved in [saved, frozen] {
        replace_with_saved::<Character>(&mut test, &saved);
        assert_same(&test.settled_picture(), &expected, "loaded");
        let restored = test.single::<With<Character>>();
        let animator = test.get::<Animator>(restored);
        assert!(animator.layer_state(0).unwrap().is_fading());
        assert_eq!(
            (animator.state(), animator.parameter("speed")),
            (Some("Move"), Some(Parameter::Float(2.0)))
        );
    }
}

#[test]
fn an_instanced_character_shows_the_changes_that_its_machine_makes_by_itself() {
    let mut test = Test::drawing();
    let soldier = (
        Character(test.load(squire())),
        StateMachines::new(test.load(SOLDIER)),
        Instanced,
    );
    let character = test.spawn(soldier);
    test.animator(character).fire("attack");
    test.run_until("the attack", |world| {
        world.get::<Animator>(character).unwrap().state() == Some("Attack")
    });
    test.run_until("its end", |world| {
        world.get::<Animator>(character).unwrap().state() == Some("Idle")
    });
    test.frames(5);
    test.world_mut().resource_mut::<Time<Virtual>>().pause();
    let instanced = test.picture();
    test.entity(character).remove::<Instanced>();
    assert_same(&instanced, &test.settled_picture(), "in the fade back");
}

#[test]
fn the_overlay_shows_a_characters_state_and_parameters() {
    let mut test = Test::drawing_with(plugins(default()), |app| {
        app.add_plugins(ThrongOverlayPlugin::default());
    });
    let soldier = (
        Character(test.load(squire())),
        StateMachines::new(test.load(SOLDIER)),
    );
    let character = test.spawn((soldier, Name::new("Captain"), ShowState));
    test.animator(character).set_float("speed", 1.5);
    test.frames(3);
    let texts = test.matching::<With<Text>>().into_iter();
    let mut texts = texts.map(|entity| &test.get::<Text>(entity).0);
    let text = texts.find(|text| text.starts_with("Captain")).unwrap();
    assert!(
        text.contains("layer 0: Move") && text.contains("speed = 1.50"),
        "{text}"
    );
}

#[test]
fn annotations_reach_all_who_play_a_files_clips_and_can_change() {
    let mut test = Test::server();
    test.record_events::<ClipEvent>();
    test.record_events::<ClipWindowEnded>();
    test.record_events::<RequestRefused>();
    let squire = test.load(squire());
    let annotate = |test: &mut Test, annotations| {
        let mut files = test.world_mut().resource_mut::<AnnotatedFiles>();
        files.insert(squire.clone(), annotations);
    };
    annotate(
        &mut test,
        ClipAnnotations::default().event("Wave", 0.3, "hello"),
    );

    let own = test.spawn_many(2, (Character(squire.clone()), Animator::playing("Wave")));
    let options = ClipOptions::retargeted().mirror("Wave", "OtherWave");
    let borrowing = Animator::playing("OtherWave").with_library(squire.clone(), options);
    let giant = test.spawn((Character(test.start_loading("giant.glb")), borrowing));
    let mut heard = Vec::new();
    while !heard.contains(&giant) {
        heard.push(test.wait_for::<ClipEvent>().entity);
        test.entity(own[0]).insert(Animator::playing("Idle"));
        test.entity(own[1]).insert(Animator::playing("Idle"));
    }
    test.frames(1);
    let [first, second] =
        [own[0], own[1]].map(|entity| test.get::<Animator>(entity).model().unwrap());
    assert!(Arc::ptr_eq(first, second));

    let changed = ClipAnnotations::default().window("Idle", 0.1..0.2, "blink");
    annotate(&mut test, changed.event("Wlak", 0.0, "step"));
    assert_mentions(
        &test.wait_for::<RequestRefused>().error,
        r#"Did you mean "Walk"?"#,
    );
    let ended = test.wait_for::<ClipWindowEnded>();
    assert!(ended.name == "blink" && !ended.is_interrupted);
}

#[test]
fn the_builders_options_start_a_clip_as_those_of_play_do_in_any_order() {
    let mut test = Test::server();
    let model = test.load(squire());
    let walk = || Animator::playing("Walk");
    for (animator, phase) in [
        (walk().with_speed(-1.0).with_mode(PlayMode::Once), 0.75),
        (walk().with_mode(PlayMode::Once).with_speed(-1.0), 0.75),
        (
            walk()
                .with_phase(0.5)
                .with_speed(-1.0)
                .with_mode(PlayMode::Once),
            0.25,
        ),
        (walk().with_phase(1.0).with_mode(PlayMode::Once), 1.0),
    ] {
        let character = test.spawn((Character(model.clone()), animator));
        test.frames(16);
        let animator = test.get::<Animator>(character);
        assert_eq!(animator.duration(), Some(1.0));
        assert!(
            (animator.time() - phase).abs() < 1e-5,
            "{}",
            animator.time()
        );
    }
}
