//! The `throng` command, run as a user runs it.

use std::path::Path;

use serde_json::Value;
use throng_testing::{Expected, Limb, Sample, Scratch, asset, corpus};

/// The exit status, and all that was printed.
fn throng(command: &str, file: &Path, arguments: &[&str]) -> (i32, String) {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_throng"))
        .arg(command)
        .arg(file)
        .args(arguments)
        .output()
        .unwrap();
    let text = if output.status.code() == Some(2) {
        output.stderr
    } else {
        output.stdout
    };
    (
        output.status.code().unwrap(),
        String::from_utf8(text).unwrap(),
    )
}

fn pose(file: &Path, arguments: &[&str]) -> Vec<Sample> {
    let (status, text) = throng("pose", file, arguments);
    assert_eq!(status, 0, "{text}");
    serde_json::from_value(serde_json::from_str::<Value>(&text).unwrap()["samples"].take()).unwrap()
}

#[test]
fn pose_prints_each_time_on_either_back_end() {
    let folder = Scratch::default();
    let (file, still) = (
        folder.write("limb.glb", Limb::bending(2, 2.0).to_glb()),
        folder.write("still.glb", Limb::still(2).to_glb()),
    );
    for backend in ["cpu", "gpu"] {
        let cosines = |samples: Vec<Sample>| {
            samples
                .iter()
                .map(|sample| (sample.nodes[&2][0] * 1e3).round())
                .collect::<Vec<_>>()
        };
        assert_eq!(
            cosines(pose(
                &file,
                &["--clip", "Bend", "--time", "-1,0.5,7", "--backend", backend]
            )),
            [1000.0, 540.0, -416.0]
        );
        assert_eq!(
            cosines(pose(&file, &["--time", "0.5", "--backend", backend])),
            [1000.0]
        );
        assert_eq!(
            cosines(pose(
                &still,
                &[
                    "--clips",
                    file.to_str().unwrap(),
                    "--clip-index",
                    "0",
                    "--time",
                    "0.5",
                    "--backend",
                    backend
                ]
            )),
            [540.0]
        );
    }
}

#[test]
fn pose_matches_the_corpus() {
    let Some(fox) = corpus().map(|corpus| corpus.join("khronos-fox/Fox.glb")) else {
        return;
    };
    let expected = Expected::of(&fox);
    let sample = expected.samples.last().unwrap();
    let printed = pose(
        &fox,
        &[
            "--clip-index",
            &sample.clip.unwrap().to_string(),
            "--time",
            &sample.time.to_string(),
            "--backend",
            "gpu",
        ],
    );
    expected.check(sample, &fox, |node| {
        glam::Mat4::from_cols_array(&printed[0].nodes[&node])
    });
}

#[test]
fn faults_exit_with_2_and_name_the_file_and_the_cause() {
    let folder = Scratch::default();
    let cases = [
        (
            folder.path("gone.glb"),
            "Idle",
            "gone.glb: it cannot be read",
        ),
        (
            folder.write("half.glb", &Limb::still(2).to_glb()[..99]),
            "Idle",
            "half.glb: it is not a whole glTF 2.0 file",
        ),
        (
            asset("squire.glb"),
            "Wlak",
            r#"squire.glb has no clip "Wlak". Did you mean "Walk"?"#,
        ),
    ];
    for (file, clip, message) in cases {
        let (status, text) = throng("pose", &file, &["--clip", clip]);
        assert!(status == 2 && text.contains(message), "{text}");
    }
}

#[test]
fn verify_passes_a_good_file_and_fails_one_past_the_tolerance() {
    assert_eq!(throng("verify", &asset("squire.glb"), &[]).0, 0);
    let (status, text) = throng("verify", &asset("squire.glb"), &["--error-bound", "0.1"]);
    assert!(status == 1 && text.contains("FAIL"), "{text}");
}

#[test]
fn inspect_describes_a_file_and_keeps_its_names_as_text() {
    let report: Value =
        serde_json::from_str(&throng("inspect", &asset("squire.glb"), &["--json"]).1).unwrap();
    let clip_bytes: u64 = report["clips"]
        .as_array()
        .unwrap()
        .iter()
        .map(|clip| clip["bytes"].as_u64().unwrap())
        .sum();
    assert_eq!(
        (
            &report["clip_bytes"],
            &report["clips"][2]["name"],
            &report["bones"][1]["parent"]
        ),
        (&clip_bytes.into(), &"Run".into(), &0.into())
    );
    let mut file = Limb::still(1);
    file.json["nodes"][1]["name"] = "\u{1b}[2Jbone".into();
    let (_, text) = throng(
        "inspect",
        &Scratch::default().write("odd.glb", file.to_glb()),
        &[],
    );
    assert!(
        text.contains(r#""\u{1b}[2Jbone""#) && !text.contains('\u{1b}'),
        "{text}"
    );
}
