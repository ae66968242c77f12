//! Times whole frames of a headless Bevy app, with the crowd animated in each of several ways.
//!
//! A "way" is Bevy's own player, or the plugin with some settings; see [`Way`]. So that no way
//! inherits another's memory or threads, the program starts itself again for each, with the hidden
//! flag `--only`. That child runs [`measure`], and prints its figures as JSON for the parent.

mod arguments;
mod crowd;
mod fallen;
mod figures;
mod machine;
mod measure;
mod members;
mod outfits;
mod pacing;
mod rays;
mod scene;
mod spawn;

use std::collections::BTreeMap;
use std::process::{Command, ExitCode, Stdio};

use clap::Parser;
use throng_benches::Outcome;

use arguments::{Arguments, Way};
use figures::{Figures, median_of_rounds, print_table};

fn main() -> ExitCode {
    throng_benches::exit_code(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Outcome {
    // The parent does this too, so that a wrong file or name is reported before any child starts.
    let model = throng_gltf::load(&arguments.workload.model, &Default::default())?.model;
    let workload = arguments.workload.resolve(&model)?;
    check_ways_suit_flags(arguments)?;

    let Some(way) = arguments.only else {
        return compare_ways(arguments);
    };
    let figures = measure::measure(way, arguments, workload, &model)?;
    println!("{}", serde_json::to_string(&figures)?);
    Ok(())
}

/// Fails if one of the ways cannot do what a flag asks for.
fn check_ways_suit_flags(arguments: &Arguments) -> Outcome {
    let needs_animators = arguments.workload.layers > 1 || arguments.workload.ik;
    if needs_animators && arguments.ways.contains(&Way::Crowd) {
        return Err("the members of a `Crowd` have no layers and no IK".into());
    }

    let needs_characters = !arguments.wear.is_empty() || arguments.rays > 0 || arguments.fallen;
    if needs_characters && !arguments.ways.iter().all(|way| way.spawns_characters()) {
        return Err(
            "--wear, --rays and --fallen need ways in which each character is a `Character`".into(),
        );
    }

    let takes_machines = |way: &Way| way.spawns_characters() || *way == Way::Crowd;
    if arguments.machine && !arguments.ways.iter().all(takes_machines) {
        return Err("--machine needs ways with `Character`s or a `Crowd`".into());
    }
    Ok(())
}

/// Measures each way in each round, and prints the medians.
fn compare_ways(arguments: &Arguments) -> Outcome {
    // The ways take turns, so that a change in the machine's speed falls on all of them.
    let mut rounds_by_way: BTreeMap<Way, Vec<Figures>> = BTreeMap::new();
    for _ in 0..arguments.rounds {
        for &way in &arguments.ways {
            let figures = measure_in_child(way)?;
            rounds_by_way.entry(way).or_default().push(figures);
        }
    }

    let results: BTreeMap<Way, Figures> = rounds_by_way
        .into_iter()
        .map(|(way, rounds)| (way, median_of_rounds(&rounds)))
        .collect();
    if arguments.workload.json {
        println!("{}", serde_json::to_string(&results)?);
    } else {
        print_table(&results, &arguments.workload);
    }
    Ok(())
}

/// Runs this program again, with the same arguments, for one way.
fn measure_in_child(way: Way) -> Outcome<Figures> {
    let output = Command::new(std::env::current_exe()?)
        .args(std::env::args_os().skip(1))
        .args(["--only", &way.name()])
        .stderr(Stdio::inherit())
        .output()?;
    if !output.status.success() {
        return Err(format!("the run of {} ended with {}", way.name(), output.status).into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}
