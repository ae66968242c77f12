//! Runs the `throng` command as a user does, and checks its output and its exit status.
//!
//! The files are the project's assets, small generated ones (a `Limb` is a chain of joints), and
//! the corpus: other people's files, each with poses that another glTF reader computed.

use std::path::Path;
use std::process::Command;

use glam::Mat4;
use serde_json::Value;
use throng_testing::{Expected, Limb, Sample, Scratch, asset, corpus};

const SUCCESS: i32 = 0;
const PAST_TOLERANCE: i32 = 1;
const ERROR: i32 = 2;

/// How one run of the command ended.
#[derive(Debug)]
struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

fn throng(subcommand: &str, file: &Path, arguments: &[&str]) -> Run {
    let output = Command::new(env!("CARGO_BIN_EXE_throng"))
        .arg(subcommand)
        .arg(file)
        .args(arguments)
        .output()
        .unwrap();
    Run {
        status: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

/// Runs `throng pose` on a back end, and returns the samples that it prints. It must succeed.
fn pose(file: &Path, backend: &str, arguments: &[&str]) -> Vec<Sample> {
    let arguments = [arguments, &["--backend", backend]].concat();
    let run = throng("pose", file, &arguments);
    assert_eq!(run.status, SUCCESS, "{run:?}");

    let mut output: Value = serde_json::from_str(&run.stdout).unwrap();
    serde_json::from_value(output["samples"].take()).unwrap()
}

/// For each sample of a limb with two joints, the cosine of the angle that its tip has turned
/// about Z, in whole thousandths.
fn tip_cosines(samples: &[Sample]) -> Vec<f32> {
    const TIP_NODE: usize = 2;
    let cosine_of = |sample: &Sample| {
        let scene_from_tip = Mat4::from_cols_array(&sample.nodes[&TIP_NODE]);
        (scene_from_tip.x_axis.x * 1e3).round()
    };
    samples.iter().map(cosine_of).collect()
}

#[test]
fn pose_prints_each_time_on_either_back_end() {
    // The clip `Bend` turns the tip by 2 radians in one second. The still limb has no clips.
    let folder = Scratch::default();
    let bending = folder.write("limb.glb", Limb::bending(2, 2.0).to_glb());
    let still = folder.write("still.glb", Limb::still(2).to_glb());

    for backend in ["cpu", "gpu"] {
        // Times outside the clip hold its ends, so the angles are 0, 1 and 2 radians.
        let played = pose(&bending, backend, &["--clip", "Bend", "--time", "-1,0.5,7"]);
        assert_eq!(tip_cosines(&played), [1000.0, 540.0, -416.0]);

        let at_rest = pose(&bending, backend, &["--time", "0.5"]);
        assert_eq!(tip_cosines(&at_rest), [1000.0]);

        let clip_file = bending.to_str().unwrap();
        let arguments = ["--clips", clip_file, "--clip-index", "0", "--time", "0.5"];
        let retargeted = pose(&still, backend, &arguments);
        assert_eq!(tip_cosines(&retargeted), [540.0]);
    }
}

#[test]
fn pose_matches_the_corpus() {
    // `corpus` prints that the test was skipped when there is no corpus.
    let Some(corpus) = corpus() else {
        return;
    };
    let fox = corpus.join("khronos-fox/Fox.glb");
    let expected = Expected::of(&fox);
    let sample = expected.samples.last().unwrap();

    let clip_index = sample.clip.unwrap().to_string();
    let time = sample.time.to_string();
    let printed = pose(&fox, "gpu", &["--clip-index", &clip_index, "--time", &time]);

    expected.check(sample, &fox, |node| {
        Mat4::from_cols_array(&printed[0].nodes[&node])
    });
}

#[test]
fn faults_exit_with_2_and_name_the_file_and_the_cause() {
    let assert_fails = |file: &Path, clip: &str, message: &str| {
        let run = throng("pose", file, &["--clip", clip]);
        assert_eq!(run.status, ERROR, "{run:?}");
        assert!(run.stderr.contains(message), "{run:?}");
    };
    let folder = Scratch::default();

    let missing = folder.path("gone.glb");
    assert_fails(&missing, "Idle", "gone.glb: it cannot be read");

    let cut_short = folder.write("half.glb", &Limb::still(2).to_glb()[..99]);
    assert_fails(
        &cut_short,
        "Idle",
        "half.glb: it is not a whole glTF 2.0 file",
    );

    let suggestion = r#"squire.glb has no clip "Wlak". Did you mean "Walk"?"#;
    assert_fails(&asset("squire.glb"), "Wlak", suggestion);
}

#[test]
fn verify_passes_a_good_file_and_fails_one_past_the_tolerance() {
    let squire = asset("squire.glb");

    let good = throng("verify", &squire, &[]);
    assert_eq!(good.status, SUCCESS, "{good:?}");

    // This bound lets baking stray much further from the keys than the default tolerance allows.
    let coarse = throng("verify", &squire, &["--error-bound", "0.1"]);
    assert_eq!(coarse.status, PAST_TOLERANCE, "{coarse:?}");
    assert!(coarse.stdout.contains("FAIL"), "{coarse:?}");
}

#[test]
fn a_closed_pipe_does_not_change_the_status_of_verify() {
    let status_with_closed_pipe = |arguments: &[&str]| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = Command::new(env!("CARGO_BIN_EXE_throng"))
            .arg("verify")
            .arg(asset("squire.glb"))
            .args(arguments)
            .stdout(writer)
            .status()
            .unwrap();
        status.code().unwrap()
    };

    assert_eq!(status_with_closed_pipe(&[]), SUCCESS);
    let coarse_bake = ["--error-bound", "0.1"];
    assert_eq!(status_with_closed_pipe(&coarse_bake), PAST_TOLERANCE);
}

#[test]
fn inspect_describes_a_file_as_json() {
    let run = throng("inspect", &asset("squire.glb"), &["--json"]);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();

    let clips = report["clips"].as_array().unwrap();
    let bytes_of = |clip: &Value| clip["bytes"].as_u64().unwrap();
    let total_bytes: u64 = clips.iter().map(bytes_of).sum();
    assert_eq!(report["clip_bytes"], total_bytes);
    assert_eq!(clips[2]["name"], "Run");
    assert_eq!(report["bones"][1]["parent"], 0);
}

#[test]
fn inspect_escapes_control_characters_in_names() {
    // Printed as it is, this name would clear the terminal.
    let mut limb = Limb::still(1);
    limb.json["nodes"][1]["name"] = "\u{1b}[2Jbone".into();
    let folder = Scratch::default();
    let file = folder.write("odd.glb", limb.to_glb());

    let run = throng("inspect", &file, &[]);
    assert!(run.stdout.contains(r#""\u{1b}[2Jbone""#), "{run:?}");
    assert!(!run.stdout.contains('\u{1b}'), "{run:?}");
}

#[test]
fn inspect_escapes_control_characters_that_json_allows() {
    let name = "\u{9b}2Jbone";
    let mut limb = Limb::still(1);
    limb.json["nodes"][1]["name"] = name.into();
    let folder = Scratch::default();
    let file = folder.write("odd.glb", limb.to_glb());

    let run = throng("inspect", &file, &["--json"]);
    assert!(!run.stdout.contains('\u{9b}'), "{run:?}");
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(report["bones"][1]["name"], name);
}

#[test]
fn a_pose_that_overflows_is_an_error() {
    let mut limb = Limb::bending(2, 1.0);
    let times = limb.floats(&[[0.0]]);
    let scales = limb.floats(&[[1e30; 3]]);
    for node in [1, 2] {
        limb.channel(0, node, "scale", "STEP", times, scales);
    }
    let folder = Scratch::default();
    let file = folder.write("huge.glb", limb.to_glb());

    let run = throng("pose", &file, &["--clip", "Bend"]);
    assert_eq!(run.status, ERROR, "{run:?}");
    assert_eq!(run.stdout, "");
    let message = "huge.glb: at time 0, the matrix of node 2 is too large";
    assert!(run.stderr.contains(message), "{run:?}");
}

#[test]
fn pose_retargets_and_mirrors_and_says_when_retargeting_is_needed() {
    const LEFT_HAND: usize = 10;
    const RIGHT_HAND: usize = 20;
    let imp = asset("imp.glb");
    let squire = asset("squire.glb");
    let wave = [
        "--clips",
        squire.to_str().unwrap(),
        "--clip",
        "Wave",
        "--time",
        "0.8",
    ];
    let refused = throng("pose", &imp, &wave);
    assert_eq!(refused.status, ERROR);
    assert!(refused.stderr.contains("add --retarget"), "{refused:?}");

    let heights_of_hands = |flags: &[&str]| {
        let sample = pose(&imp, "cpu", &[&wave, flags].concat()).remove(0);
        [LEFT_HAND, RIGHT_HAND].map(|node| Mat4::from_cols_array(&sample.nodes[&node]).w_axis.y)
    };
    let [left, right] = heights_of_hands(&["--retarget"]);
    let [mirrored_left, mirrored_right] = heights_of_hands(&["--retarget", "--mirror"]);
    assert!((left - right).abs() > 0.2, "{left} {right}");
    assert!((mirrored_left - right).abs() < 1e-3 && (mirrored_right - left).abs() < 1e-3);

    let folder = Scratch::default();
    let map = folder.write(
        "map.json",
        r#"{"version": 1, "bones": {"hand_x": "hand.l"}}"#,
    );
    let flags = ["--retarget", "--bone-map", map.to_str().unwrap()];
    let refused = throng("pose", &imp, &[&wave[..], &flags].concat());
    assert!(
        refused.stderr.contains(r#"has no bone "hand_x""#),
        "{refused:?}"
    );
}

#[test]
fn inspect_prints_the_roles_that_it_found_and_those_that_it_did_not() {
    let run = throng("inspect", &asset("imp.glb"), &[]);
    let line_with = |text: &str| run.stdout.lines().find(|line| line.contains(text)).unwrap();
    assert!(line_with("leftLowerLeg").contains("calf_l"), "{run:?}");
    assert!(line_with("Not found").contains("upperChest"), "{run:?}");
}

#[test]
fn machine_checks_a_file_against_a_model_and_prints_a_diagram() {
    let folder = Scratch::default();
    let [squire, more_clips] = ["squire.glb", "more_clips.glb"].map(asset);
    let [squire, more_clips] = [&squire, &more_clips].map(|path| path.to_str().unwrap());
    let text = std::fs::read_to_string(asset("soldier.machine.ron")).unwrap();
    let file = folder.write(
        "a.machine.ron",
        text.replace(r#"Clip("Attack")"#, r#"Clip("Cheer")"#),
    );

    let run = throng("machine", &file, &["--model", squire]);
    assert_eq!(run.status, ERROR);
    assert!(
        run.stderr
            .contains(r#"a.machine.ron, line 8, state "Attack""#),
        "{run:?}"
    );

    let run = throng(
        "machine",
        &file,
        &["--model", squire, "--clips", more_clips],
    );
    assert_eq!(run.status, SUCCESS, "{run:?}");
    assert!(
        run.stdout
            .contains("s0 --> s1: (2) speed above 0.1, fade 0.25 s"),
        "{run:?}"
    );
}

#[test]
fn machine_refuses_a_library_for_another_skeleton_unless_it_is_retargeted() {
    let [giant, squire] = ["giant.glb", "squire.glb"].map(asset);
    let [giant, squire] = [&giant, &squire].map(|path| path.to_str().unwrap());
    let file = asset("soldier.machine.ron");

    let run = throng("machine", &file, &["--model", giant, "--clips", squire]);
    assert_eq!(run.status, ERROR, "{run:?}");
    assert!(run.stderr.contains("--retarget"), "{run:?}");

    let flags = ["--model", giant, "--clips", squire, "--retarget"];
    let run = throng("machine", &file, &flags);
    assert_eq!(run.status, SUCCESS, "{run:?}");
}

#[test]
fn pose_names_the_nodes_that_it_prints_if_asked() {
    let run = throng("pose", &asset("squire.glb"), &["--names"]);
    let output: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    let names = output["names"].as_object().unwrap();
    let nodes = output["samples"][0]["nodes"].as_object().unwrap();
    assert!(names.keys().eq(nodes.keys()));

    let (head, _) = names.iter().find(|(_, name)| *name == "head").unwrap();
    assert!(nodes[head][13].as_f64().unwrap() > 1.0);
}
