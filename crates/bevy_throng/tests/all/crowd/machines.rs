//! Crowds that run a state machine on the GPU.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_throng::prelude::*;
use bevy_throng::{MachineAsset, Parameter, Promoted, PutBack, StateMachine};

use crate::harness::*;
use crate::saving::{replace_with_saved, save};

/// It has every kind of state, condition and transition that a crowd can run.
const MACHINE: &str = r#"(
    version: 1,
    parameters: [Float("x", 0.0), Float("pace", 1.0), Bool("armed", false), Trigger("attack"), Trigger("wave")],
    states: [
        (name: "Walk", play: Clip("Walk")),
        (name: "Run", play: Clip("Run"), speed: 0.8, speed_by: "pace"),
        (name: "Mix", play: Line("x", [("Run", 3.0), ("Walk", 2.0), ("Wave", 4.0)])),
        (name: "Attack", play: Clip("Attack"), speed: -1.7, one_shot: 0.2),
        (name: "Wave", play: Clip("Wave"), mode: PingPong, speed: 2.9),
        (name: "Off", play: Nothing),
    ],
    transitions: [
        (to: "Attack", when: [Fired("attack"), IsNot("armed")], fade: 0.3, easing: InOut, uninterruptible: true),
        (from: "Walk", to: "Run", when: [Above("x", 1.0)], fade: 0.25, in_step: true),
        (from: "Run", to: "Mix", when: [AtLeast("x", 2.0)], exit_at: 0.5, fade: 0.4, in_step: true),
        (from: "Run", to: "Walk", when: [AtMost("x", 1.0)], fade: 0.25, in_step: true),
        (from: "Mix", to: "Walk", when: [Below("x", 2.0)], fade: 0.5),
        (from: "Mix", to: "Wave", when: [Fired("wave")], exit_at: 1.0, fade: 0.5),
        (from: "Wave", to: "Off", when: [Is("armed")], exit_at: 0.8, fade: 0.3),
        (from: "Off", to: "Walk", when: [IsNot("armed")], exit_at: 0.5),
    ],
)"#;

impl Test {
    fn add_machine(&mut self, text: &str) -> Handle<MachineAsset> {
        let machine = StateMachine::from_ron("crowd.ron", text).unwrap();
        self.world_mut().add_asset(machine)
    }

    fn mark_feet(&mut self, model: &Handle<CharacterAsset>) {
        let annotations = ClipAnnotations::default()
            .sync_marker("Walk", 0.1, "left")
            .sync_marker("Walk", 0.6, "right")
            .sync_marker("Run", 0.5, "left")
            .sync_marker("Run", 0.1, "right");
        self.world_mut()
            .resource_mut::<AnnotatedFiles>()
            .insert(model.clone(), annotations);
    }

    /// Time stands still meanwhile.
    fn states_on_gpu(&mut self, crowd: Entity) -> Vec<String> {
        self.set_paused(true);
        self.read_back(crowd);
        self.set_paused(false);
        let crowd = self.get::<Crowd>(crowd);
        crowd
            .ids()
            .map(|id| crowd.state_of(id).unwrap().unwrap().into())
            .collect()
    }
}

fn random_input(random: &mut fastrand::Rng) -> Option<(&'static str, Parameter)> {
    Some(match random.u32(0..16) {
        0 | 1 => ("x", Parameter::Float(random.u32(0..18) as f32 / 4.0)),
        2 => ("pace", Parameter::Float(random.f32() * 4.0 - 1.0)),
        3 => ("armed", Parameter::Bool(random.u32(0..3) > 0)),
        4 if random.bool() => ("attack", Parameter::Trigger(true)),
        5 | 6 => ("wave", Parameter::Trigger(true)),
        _ => return None,
    })
}

#[test]
fn members_go_through_the_states_of_characters_under_random_inputs() {
    let (mut test, model) = Test::with_squire();
    test.stop_drawing();
    test.mark_feet(&model);
    let machines = StateMachines::new(test.add_machine(MACHINE));
    let mut random = fastrand::Rng::with_seed(7);
    let mut crowd = Crowd::new(model.clone());
    let mut pairs = Vec::new();
    for _ in 0..200 {
        let phase = random.f32();
        let animator = Animator::default().with_phase(phase);
        let character = test.spawn((
            Character(model.clone()),
            animator,
            machines.clone(),
            Visibility::Hidden,
        ));
        pairs.push((crowd.add(Member::default().with_phase(phase)), character));
    }
    let crowd = test.spawn((crowd, machines));
    test.frames(1);

    let mut seen_states = std::collections::BTreeSet::new();
    for round in 0..40 {
        for _ in 0..4 {
            for &(id, character) in &pairs {
                if let Some((name, value)) = random_input(&mut random) {
                    test.crowd(crowd)
                        .member(id)
                        .unwrap()
                        .set_parameter(name, value);
                    test.animator(character).set_parameter(name, value);
                }
            }
            // That frame has moved time on already, so the inputs are sent in one that does not.
            test.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
            test.frames(1);
            let frame_time = Duration::from_nanos(random.u64(5_000_000..240_000_000));
            test.insert_resource(TimeUpdateStrategy::ManualDuration(frame_time));
            test.frames(1);
        }
        for (state, &(id, character)) in test.states_on_gpu(crowd).into_iter().zip(&pairs) {
            let animator = test.get::<Animator>(character);
            assert_eq!(Some(&*state), animator.state(), "{id:?} in round {round}");
            let layer = animator.layer_state(0).unwrap();
            if !["Mix", "Off"].contains(&&*state) && !layer.is_fading() {
                let miss = (test.member(crowd, id).phase() - layer.phase()).abs();
                assert!(
                    miss.min(1.0 - miss) < 1e-3,
                    "{state} in round {round}: {miss}"
                );
            }
            seen_states.insert(state);
        }
    }
    assert_eq!(seen_states.len(), 6);
}

/// A crowd of one and a character that run the same machine.
struct Twins {
    test: Test,
    crowd: Entity,
    id: MemberId,
    character: Entity,
}

impl Twins {
    fn new() -> Self {
        let (mut test, model) = Test::with_squire();
        test.mark_feet(&model);
        let machines = StateMachines::new(test.add_machine(MACHINE));
        let mut crowd = Crowd::new(model.clone()).with_shader_access();
        let id = crowd.add(Member::default());
        let crowd = test.spawn((crowd, machines.clone()));
        let character = test.spawn((Character(model), machines));
        test.frames(5);
        Self {
            test,
            crowd,
            id,
            character,
        }
    }

    fn set_x(&mut self, x: f32) {
        self.test.set_paused(true);
        self.test
            .crowd(self.crowd)
            .member(self.id)
            .unwrap()
            .set_float("x", x);
        self.test.animator(self.character).set_float("x", x);
        self.test.frames(1);
        self.test.set_paused(false);
    }
}

#[test]
fn a_member_looks_as_a_character_does_in_a_fade_and_in_a_blend() {
    let mut twins = Twins::new();
    twins.set_x(1.5);
    twins.test.frames(8);
    twins
        .test
        .assert_members_look_like_characters("fading in step");
    twins.set_x(2.4);
    twins.test.frames(90);
    assert_eq!(twins.test.states_on_gpu(twins.crowd), ["Mix"]);
    let blended = twins.test.assert_members_look_like_characters("in a blend");

    let Twins {
        mut test,
        crowd,
        id,
        character,
    } = twins;
    test.entity(character).despawn();
    test.set_paused(true);
    let hero = test.spawn(Promoted::new(crowd, id));
    assert_same(&test.picture(), &blended, "promoted");
    assert_eq!(test.get::<Animator>(hero).state(), Some("Mix"));
    test.animator(hero)
        .layer(0)
        .enter_state("Wave", 0.0)
        .seek_phase(0.4);
    let waving = test.picture();
    test.entity(hero).insert(PutBack);
    assert_same(&test.picture(), &waving, "put back");
    assert!(!test.exists(hero));
}

#[test]
fn a_shader_sets_parameters_and_reads_the_state() {
    let Twins {
        mut test,
        crowd,
        id,
        ..
    } = Twins::new();
    test.stop_drawing();
    test.shade_members(
        "herd::set_parameter(id.x, 0u, herd::parameter_of(id.x, 1u) + 0.5);
        herd::set_parameter(id.x, 1u, nan);
        herd::set_parameter(id.x, 5u, 1.0);",
    );
    test.set_paused(false);
    test.frames(1);
    test.shade_members("member.tag = herd::state_of(id.x);");
    assert_eq!(test.states_on_gpu(crowd), ["Run"]);
    assert_eq!(test.member(crowd, id).tag(), 1);
    let parameter = |name| test.get::<Crowd>(crowd).parameter_of(id, name).unwrap();
    assert_eq!(
        [parameter("x"), parameter("pace")],
        [1.5, 1.0].map(|value| Some(Parameter::Float(value)))
    );
}

#[test]
fn a_machine_that_a_crowd_cannot_run_is_refused_by_name_and_the_last_one_is_kept() {
    let Twins {
        mut test,
        crowd,
        id,
        ..
    } = Twins::new();
    test.stop_drawing();
    test.record_events::<CharacterFailed>();
    test.record_events::<RequestRefused>();
    let good = test.get::<StateMachines>(crowd).clone();
    let many: String = (0..30)
        .map(|index| format!("Trigger(\"t{index}\"),"))
        .collect();
    for (old, new, message) in [
        (
            "play: Nothing",
            r#"play: Plane("x", "x", [("Run", 0.0, 0.0)])"#,
            r#"crowd.ron, line 10, state "Off": a crowd cannot run it"#,
        ),
        (
            "parameters: [",
            &format!("parameters: [{many}"),
            "it has 35 parameters, and a crowd's can have 32",
        ),
    ] {
        let machine = test.add_machine(&MACHINE.replace(old, new));
        test.entity(crowd).insert(StateMachines::new(machine));
        assert_mentions(&test.wait_for::<CharacterFailed>().error, message);
    }
    test.entity(crowd)
        .insert(good.clone().with_layer(1, good.get(0).unwrap().clone()));
    assert_mentions(
        &test.wait_for::<CharacterFailed>().error,
        "it is on layer 1",
    );

    test.crowd(crowd)
        .member(id)
        .unwrap()
        .fire("atack")
        .fire("attack");
    assert_mentions(
        &test.wait_for::<RequestRefused>().error,
        r#"Did you mean "attack"?"#,
    );
    test.frames(1);
    assert_eq!(test.states_on_gpu(crowd), ["Attack"]);
}

#[test]
fn members_come_and_go_and_keep_their_states_through_a_reload_and_a_save() {
    let (mut test, model) = Test::with_squire();
    test.stop_drawing();
    let machine: Handle<MachineAsset> = test.load("soldier.machine.ron");
    let mut crowd = Crowd::new(model.clone());
    let ids = crowd.add_all(vec![Member::default(); 3]);
    for &id in &ids {
        crowd.member(id).unwrap().set_float("speed", 2.0);
    }
    let crowd = test.spawn((crowd, StateMachines::new(machine.clone())));
    test.frames(3);

    let mut component = test.crowd(crowd);
    component.member(ids[0]).unwrap().fire("attack");
    component.remove(ids[0]).unwrap();
    component.add(Member::default());
    let last = component.add(Member::default());
    component.member(last).unwrap().fire("attack");
    test.frames(3);
    let expected = ["Idle", "Move", "Move", "Attack"];
    assert_eq!(test.states_on_gpu(crowd), expected);

    let saved = save(&test, &[crowd]);
    let text = std::fs::read_to_string(throng_testing::asset("soldier.machine.ron")).unwrap();
    let text = text.replace(
        r#"(name: "Move""#,
        r#"(name: "Off", play: Nothing), (name: "Move""#,
    );
    let edited = StateMachine::from_ron("edited.ron", &text).unwrap();
    test.edit_asset(&machine, |machine| *machine = edited.into());
    test.frames(3);
    assert_eq!(test.states_on_gpu(crowd), expected);

    let frozen = serde_json::from_str(include_str!("scene_crowd_machine_v1.json")).unwrap();
    for saved in [saved, frozen] {
        replace_with_saved::<Crowd>(&mut test, &saved);
        test.frames(3);
        let restored = test.single::<With<Crowd>>();
        assert_eq!(test.states_on_gpu(restored), expected);
    }
}
