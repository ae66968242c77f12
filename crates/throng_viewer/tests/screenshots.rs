//! Runs the viewer with `--screenshot` and no display, as a build script would.

use std::path::Path;
use std::process::{Command, Output};

use image::RgbImage;
use throng_testing::{Scratch, asset};

fn run(file: &Path, arguments: &[&str], picture: &Path) -> Output {
    Command::new(env!("CARGO_BIN_EXE_throng_viewer"))
        .arg(file)
        .args(arguments)
        .arg("--screenshot")
        .arg(picture)
        .env_remove("DISPLAY")
        .output()
        .unwrap()
}

fn picture_of(file: &str, arguments: &[&str]) -> RgbImage {
    let folder = Scratch::default();
    let picture = folder.write("picture.png", []);
    let output = run(&asset(file), arguments, &picture);
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    image::open(picture).unwrap().to_rgb8()
}

fn differing_pixels(first: &RgbImage, second: &RgbImage) -> usize {
    first
        .pixels()
        .zip(second.pixels())
        .filter(|(first, second)| first != second)
        .count()
}

#[test]
fn the_first_clip_is_the_default_and_the_time_chooses_the_pose() {
    let default = picture_of("squire.glb", &[]);
    let idle = picture_of("squire.glb", &["--clip", "Idle", "--time", "0"]);
    assert_eq!(differing_pixels(&default, &idle), 0);
    let later = picture_of("squire.glb", &["--time", "0.7"]);
    assert!(differing_pixels(&default, &later) > 1_000);
}

#[test]
fn a_file_with_no_mesh_shows_its_skeleton() {
    let picture = picture_of("more_clips.glb", &[]);
    let is_yellow = |pixel: &&image::Rgb<u8>| pixel[0] > 170 && pixel[2] < 110;
    assert!(picture.pixels().filter(is_yellow).count() > 500);
}

#[test]
fn a_borrowed_clip_can_be_mirrored() {
    let squire = asset("squire.glb");
    let [plain, mirrored] = ["Wave", "Wave mirrored"].map(|clip| {
        let clips = squire.to_str().unwrap();
        picture_of(
            "giant.glb",
            &[
                "--clips", clips, "--mirror", "--clip", clip, "--time", "0.6",
            ],
        )
    });
    assert!(differing_pixels(&plain, &mirrored) > 5_000);
}

#[test]
fn bad_input_is_named_and_leaves_no_picture() {
    let folder = Scratch::default();
    let broken = folder.write("broken #1.glb", b"not a model");
    let picture = broken.with_file_name("picture.png");
    let cases = [
        (broken.clone(), vec![], "broken #1.glb"),
        (broken.with_file_name("absent.glb"), vec![], "absent.glb"),
        (
            asset("squire.glb"),
            vec!["--clip", "Rnu"],
            "Did you mean \"Run\"?",
        ),
        (
            asset("squire.glb"),
            vec!["--time", "NaN"],
            "number of seconds",
        ),
    ];
    for (file, arguments, cause) in cases {
        let output = run(&file, &arguments, &picture);
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{errors}");
        assert!(errors.contains(cause), "{errors}");
        assert!(!picture.exists());
    }
}
