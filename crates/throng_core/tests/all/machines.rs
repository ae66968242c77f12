//! State machines: their transitions, their files and their errors.

use throng_core::{
    Condition, MachineBuilder, MachineState, Mask, Parameter, PlayMode, Playback, StateMachine,
    Transition,
};

use crate::fixtures::{
    SAMPLE_MACHINE, bound_playback, full_model, hand_position, model_with_clips, sample_machine,
    seconds, take_notices,
};

fn running(machine: &StateMachine) -> Playback {
    let mut playback = bound_playback();
    playback.layer(0).set_machine(machine);
    take_notices(&mut playback);
    playback
}

/// The states that it enters in so many seconds.
fn entered_during(playback: &mut Playback, time: f64) -> Vec<String> {
    playback.advance(seconds(time));
    let notices = take_notices(playback);
    let entered = notices
        .iter()
        .filter_map(|notice| notice.strip_prefix("enter "));
    entered.map(String::from).collect()
}

fn walk_and_run() -> MachineBuilder {
    StateMachine::builder("test")
        .state(MachineState::clip("A", "Walk"))
        .state(MachineState::clip("B", "Run"))
}

#[test]
fn parameters_can_be_set_before_the_machine_and_the_model_are_there() {
    let mut playback = Playback::default();
    playback.set_float("x", 1.5).set_float("pace", 2.0);
    playback.layer(0).set_machine(&sample_machine());
    assert_eq!(playback.state(), None);
    playback.bind(&full_model());
    assert_eq!(playback.state(), Some("Walk"));
    playback.advance(seconds(0.1));
    assert_eq!(
        take_notices(&mut playback),
        ["enter Walk", "leave Walk", "enter Run"]
    );
    assert_eq!(playback.speed(), 1.6);
    playback.set_float("pace", 0.5).advance(seconds(0.1));
    assert_eq!(playback.speed(), 0.4);
}

#[test]
fn a_loop_is_left_at_its_exit_time_even_in_the_middle_of_a_frame() {
    let machine = walk_and_run().bool("go", false).transition(
        Transition::new("A", "B")
            .when(Condition::is("go"))
            .exit_at(0.5),
    );
    let mut playback = running(&machine.build().unwrap());
    playback.advance(seconds(0.7));
    playback.set_bool("go", true);
    assert!(entered_during(&mut playback, 0.7).is_empty());
    assert_eq!(entered_during(&mut playback, 0.3), ["B"]);
    assert!((playback.time() - 0.2).abs() < 1e-6);
}

#[test]
fn a_clip_that_plays_once_can_be_left_at_any_time_after_its_exit_time() {
    for speed in [1.0, -1.0] {
        let machine = StateMachine::builder("test")
            .trigger("go")
            .state(
                MachineState::clip("A", "Walk")
                    .mode(PlayMode::Once)
                    .speed(speed),
            )
            .state(MachineState::clip("B", "Run"))
            .transition(
                Transition::new("A", "B")
                    .when(Condition::fired("go"))
                    .exit_at(0.75),
            )
            .build()
            .unwrap();
        let mut early = running(&machine);
        early.fire("go");
        assert!(entered_during(&mut early, 0.7).is_empty());
        assert_eq!(entered_during(&mut early, 0.1), ["B"]);

        let mut late = running(&machine);
        late.advance(seconds(5.0));
        assert!(late.is_still() && !late.fire("go").is_still());
        assert_eq!(entered_during(&mut late, 0.1), ["B"]);
    }
}

#[test]
fn the_first_transition_wins_and_an_uninterruptible_fade_is_waited_for() {
    let mut playback = running(&sample_machine());
    playback.set_float("x", 1.5).fire("lift");
    assert_eq!(entered_during(&mut playback, 0.1), ["Lift"]);
    assert_eq!(playback.parameter("lift"), Some(Parameter::Trigger(false)));

    playback.fire("lift");
    assert!(entered_during(&mut playback, 0.1).is_empty());
    assert_eq!(entered_during(&mut playback, 0.2), ["Lift"]);
    assert!((playback.time() - 0.3).abs() < 1e-6);
    // It is a one-shot, so it goes back to the first state, and from there on at once.
    assert_eq!(entered_during(&mut playback, 0.6), ["Walk", "Run"]);
}

#[test]
fn an_exit_time_inside_an_uninterruptible_fade_is_missed_at_any_frame_rate() {
    let machine = walk_and_run()
        .state(MachineState::nothing("C"))
        .transition(Transition::new("A", "B").fade(0.3).uninterruptible())
        .transition(Transition::new("B", "C").exit_at(0.56))
        .build()
        .unwrap();
    for frame_count in [1, 100] {
        let mut playback = running(&machine);
        for _ in 0..frame_count {
            playback.advance(seconds(0.7) / frame_count);
        }
        assert_eq!(playback.state(), Some("B"));
    }
}

#[test]
fn a_trigger_that_nothing_waits_for_does_not_go_off_later() {
    let mut playback = running(&sample_machine());
    playback.fire("wave").advance(seconds(0.1));
    playback.set_float("x", 2.5);
    assert_eq!(entered_during(&mut playback, 5.0), ["Run", "Mix"]);
    playback.fire("wave");
    assert_eq!(entered_during(&mut playback, 1.0), ["Sway"]);
}

#[test]
fn a_one_shot_on_a_layer_lets_go_with_or_without_a_machine() {
    let upper = StateMachine::builder("upper")
        .trigger("lift")
        .state(MachineState::nothing("Off"))
        .state(MachineState::clip("Lift", "Lift").one_shot(0.5))
        .transition(Transition::new("Off", "Lift").when(Condition::fired("lift")));
    let mut with_machine = bound_playback();
    with_machine
        .layer(1)
        .set_mask(&Mask::below("hand"))
        .set_machine(&upper.build().unwrap());
    with_machine.fire("lift");
    let mut by_hand = bound_playback();
    by_hand.layer(1).play("Lift").one_shot(0.5);

    for mut playback in [with_machine, by_hand] {
        playback.advance(seconds(2.25));
        assert_eq!(playback.layer_state(1).unwrap().shown_weight(), 0.5);
        assert_eq!(hand_position(&playback).y, 1.0);
        playback.advance(seconds(0.25));
        assert_eq!(hand_position(&playback).y, 0.0);
    }
}

#[test]
fn each_layers_machine_hears_a_trigger() {
    let mut playback = running(&sample_machine());
    playback
        .set_float("x", 1.5)
        .layer(2)
        .set_machine(&sample_machine());
    assert_eq!(entered_during(&mut playback, 0.1), ["Walk", "Run", "Run"]);
    playback.fire("lift").advance(seconds(0.1));
    assert_eq!(
        [0, 1, 2].map(|layer| playback.state_of_layer(layer)),
        [Some("Lift"), None, Some("Lift")]
    );
}

#[test]
fn loops_of_instant_transitions_and_huge_speeds_take_a_bounded_time() {
    let instant = walk_and_run()
        .transition(Transition::new("A", "B").fade(0.1))
        .transition(Transition::new("B", "A"));
    let fast = StateMachine::builder("test")
        .state(MachineState::clip("A", "Walk").speed(1e30))
        .transition(Transition::new("A", "A").exit_at(0.5));
    for machine in [instant, fast] {
        let mut playback = running(&machine.build().unwrap());
        assert!((1..=32).contains(&entered_during(&mut playback, 0.016).len()));
    }
}

#[test]
fn another_machine_keeps_the_state_and_parameters_unless_it_does_not_fit() {
    let edited = |old: &str, new: &str| {
        StateMachine::from_ron("edited.ron", &SAMPLE_MACHINE.replace(old, new)).unwrap()
    };
    let mut playback = running(&sample_machine());
    playback.set_float("x", 1.5).advance(seconds(0.5));
    take_notices(&mut playback);
    let time = playback.time();

    playback
        .layer(0)
        .set_machine(&edited("fade: 0.25", "fade: 0.1"));
    assert!(take_notices(&mut playback).is_empty());
    assert_eq!((playback.state(), playback.time()), (Some("Run"), time));
    assert_eq!(playback.parameter("x"), Some(Parameter::Float(1.5)));

    playback
        .layer(0)
        .set_machine(&edited(r#"Clip("Run")"#, r#"Clip("Rum")"#));
    let refusal =
        r#"edited.ron, line 13, state "Run": test.glb has no clip "Rum". Did you mean "Run"?"#;
    assert_eq!(take_notices(&mut playback), [refusal]);
    assert_eq!(playback.clip_name(), Some("Run"));

    playback
        .layer(0)
        .set_machine(&edited(r#"Clip("Run")"#, r#"Clip("Lift")"#));
    assert_eq!(
        (playback.state(), playback.clip_name()),
        (Some("Run"), Some("Lift"))
    );
    playback
        .layer(0)
        .set_machine(&walk_and_run().build().unwrap());
    assert_eq!(take_notices(&mut playback), ["leave Run", "enter A"]);
}

#[test]
fn a_model_that_lacks_a_clip_stops_the_machine_until_it_is_given_again() {
    let mut playback = running(&sample_machine());
    playback.layer(0).enter_state("Run", 0.0);
    playback.bind(&model_with_clips("few.glb", &["Walk"]));
    assert!(
        take_notices(&mut playback)
            .pop()
            .unwrap()
            .contains("few.glb has no clip")
    );
    assert_eq!(playback.state(), None);
    // The plugin does this too.
    playback.layer(0).clear_machine();
    playback.bind(&full_model());
    playback.layer(0).set_machine(&sample_machine());
    assert_eq!(
        (playback.state(), playback.clip_name()),
        (Some("Run"), Some("Run"))
    );
}

#[test]
fn a_wrong_request_is_refused_with_the_nearest_name() {
    let mut playback = running(&sample_machine());
    playback.layer(0).enter_state("Lfit", 0.0);
    playback
        .set_float("x", f32::NAN)
        .set_float("pase", 1.0)
        .set_bool("x", true);
    let expected = [
        r#"sample.ron: there is no state "Lfit". Did you mean "Lift"?"#,
        "The value of the parameter is NaN or infinite, so the request was ignored.",
        r#"sample.ron: there is no parameter "pase". Did you mean "pace"?"#,
        r#"sample.ron: the parameter "x" is a float, and is used as a bool"#,
    ];
    assert_eq!(take_notices(&mut playback), expected);
    let without = take_notices(bound_playback().fire("lift"));
    assert_eq!(
        without,
        [r#"test.glb: it has no state machine, so "lift" means nothing to it"#]
    );
}

#[test]
fn a_wrong_file_is_refused_with_the_place_and_the_cause() {
    for (old, new, message) in [
        (
            r#"to: "Sway""#,
            r#"to: "Swya""#,
            r#"line 25, transition from "Mix" to "Swya": there is no state "Swya". Did you mean "Sway"?"#,
        ),
        (
            r#"Is("armed")"#,
            r#"Is("pace")"#,
            r#"line 26, transition from "Sway" to "Off": the parameter "pace" is a float, and is used as a bool"#,
        ),
        (
            r#"Line("x""#,
            r#"Line("y""#,
            r#"line 14, state "Mix": there is no parameter "y""#,
        ),
        (
            r#"name: "Off""#,
            r#"name: "Run""#,
            r#"line 17, state "Run": there is another state"#,
        ),
        (
            r#"Trigger("wave")"#,
            r#"Trigger("x")"#,
            r#"line 9, parameter "x": there is another parameter"#,
        ),
        (
            "exit_at: 0.5",
            "exit_at: 1.5",
            "line 22, transition from \"Run\" to \"Mix\": its exit_at must be",
        ),
        (
            "one_shot: 0.2",
            "one_shot: -1.0",
            r#"line 15, state "Lift": its fade must be"#,
        ),
        ("speed: 0.8", "speed: NaN", "its speed must be finite"),
        (
            r#"[("Walk", 2.0), ("Run", 3.0)]"#,
            "[]",
            "needs at least one clip",
        ),
        ("speed_by:", "speedby:", "line 13, column"),
        (
            "version: 1",
            "version: 2, more: [3]",
            "it is in version 2 of its format",
        ),
    ] {
        let text = SAMPLE_MACHINE.replace(old, new);
        let error = StateMachine::from_ron("bad.ron", &text)
            .unwrap_err()
            .to_string();
        assert!(
            error.starts_with("bad.ron") && error.contains(message),
            "{error}"
        );
    }
    for length in 0..SAMPLE_MACHINE.trim_end().len() {
        assert!(StateMachine::from_ron("cut.ron", &SAMPLE_MACHINE[..length]).is_err());
    }
    assert!(
        StateMachine::from_ron("deep.ron", &format!("(more: {}", "[".repeat(100_000))).is_err()
    );
}

#[test]
fn a_file_from_windows_is_the_same_machine() {
    let text = format!("\u{feff}{}", SAMPLE_MACHINE.replace('\n', "\r\n"));
    let machine = StateMachine::from_ron("sample.ron", &text).unwrap();
    assert_eq!(machine.to_mermaid(), sample_machine().to_mermaid());
}

#[test]
fn a_diagram_has_each_transition_and_its_names_stay_text() {
    let odd = "\"<b>;\n";
    let machine = StateMachine::builder("test")
        .float("a:b", 0.0)
        .state(MachineState::clip("Idle", "Walk"))
        .state(MachineState::clip(odd, "Run").one_shot(0.5))
        .transition(Transition::from_any_state(odd).when(Condition::above("a:b", 2.0)));
    let expected = r##"stateDiagram-v2
    state "Idle" as s0
    state "#34;#60;b#62;#59;#10;" as s1
    state "Any state" as any
    [*] --> s0
    any --> s1: (1) a#58;b above 2
    s1 --> s0: (2) exit at 1, fade 0.5 s
"##;
    assert_eq!(machine.build().unwrap().to_mermaid(), expected);
}

#[test]
fn clearing_a_machine_also_forgets_its_loaded_state() {
    let mut playback = running(&sample_machine());
    playback.set_float("x", 1.5).advance(seconds(0.1));
    assert_eq!(playback.state(), Some("Run"));
    let saved = serde_json::to_string(&playback).unwrap();

    let mut loaded: Playback = serde_json::from_str(&saved).unwrap();
    loaded.bind(&full_model());
    loaded.layer(0).clear_machine();
    assert_eq!(loaded.parameter("x"), None);
    loaded.layer(0).set_machine(&sample_machine());
    assert_eq!(loaded.state(), Some("Walk"));
}
