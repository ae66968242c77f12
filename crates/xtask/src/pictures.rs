//! `cargo xtask pictures`: runs the examples and the viewer, and saves what they show in docs/.

use std::path::Path;

use crate::Outcome;
use crate::process::{cargo, run};

/// Each picture's name in docs/, and what it shows.
const PICTURES: &[(&str, Subject)] = &[
    ("attachments", Subject::Example { times: "0.9" }),
    ("blend-spaces", Subject::Example { times: "0.2,2.2,6" }),
    ("detail-coarse", Subject::Squire { level: "3" }),
    ("detail-full", Subject::Squire { level: "0" }),
    (
        "fades",
        Subject::Example {
            times: "0.5,1.2,1.7",
        },
    ),
    ("herd", Subject::Example { times: "0.5" }),
    ("hit-tests", Subject::Example { times: "0.5" }),
    ("ik", Subject::Example { times: "0.8" }),
    ("layers", Subject::Example { times: "0.4" }),
    ("morphs", Subject::Example { times: "0.1" }),
    ("outfits", Subject::Example { times: "0.3" }),
    ("picking", Subject::Example { times: "0.3" }),
    ("ragdolls", Subject::Example { times: FALL_TIMES }),
    ("retargeting", Subject::Example { times: "0.5" }),
    ("root-motion", Subject::Example { times: "0.1,2,4" }),
    ("shared-clips", Subject::Example { times: "0.6" }),
    ("spring-bones", Subject::Example { times: "1.75" }),
    (
        "whole-pose",
        Subject::Example {
            times: "0.25,1.2,2.35",
        },
    ),
];
const FALL_TIMES: &str = "0.5,0.75,0.95,1.15,1.4,2.2";

enum Subject {
    /// The example that the picture is named after, at these seconds. Several make a sheet.
    Example { times: &'static str },
    /// The squire in the viewer, at a level of detail.
    Squire { level: &'static str },
}

/// With no `names`, it takes them all.
pub(crate) fn take(names: &[String], repository: &Path) -> Outcome {
    let is_known = |name: &str| PICTURES.iter().any(|(known, _)| *known == name);
    if let Some(unknown) = names.iter().find(|name| !is_known(name)) {
        return Err(format!("docs/{unknown}.jpg is not a picture that this command takes").into());
    }

    for (name, subject) in PICTURES {
        if names.is_empty() || names.iter().any(|wanted| wanted == name) {
            take_one(name, subject, repository)?;
        }
    }
    Ok(())
}

fn take_one(name: &str, subject: &Subject, repository: &Path) -> Outcome {
    let file = repository.join(format!("docs/{name}.jpg"));
    let mut command = cargo();
    command.args(["run", "--release"]);
    match subject {
        Subject::Example { times } => command
            .args(["--example", &name.replace('-', "_")])
            .env("THRONG_PICTURE", file)
            .env("THRONG_PICTURE_AT", times),
        Subject::Squire { level } => command
            .args(["--bin", "throng_viewer", "--"])
            .arg(repository.join("assets/squire.glb"))
            .args(["--level", level, "--screenshot"])
            .arg(file),
    };
    run(&mut command)
}
