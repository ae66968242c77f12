//! Times the evaluation of poses alone, with no engine and no drawing.
//!
//! Evaluating a pose takes a character from its playback state to its palette, the matrices that
//! skinning reads. [`cpu`] and [`gpu`] each time one back end doing that for the same [`crowd`].

mod arguments;
mod cpu;
mod crowd;
mod figures;
mod floor;
mod gpu;
mod queries;
mod springs;

use std::process::ExitCode;

use clap::Parser;
use throng_benches::Outcome;

use arguments::{Arguments, Backend};

fn main() -> ExitCode {
    throng_benches::exit_code(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Outcome {
    let model = throng_gltf::load(&arguments.workload.model, &Default::default())?.model;
    let workload = arguments.workload.resolve(&model)?;
    let mut crowd = crowd::build_crowd(&model, &workload, arguments)?;

    let joint_count = model.rig().joints().len();
    let hand_or_last_joint = workload.hand.map_or(joint_count - 1, |hand| hand.index());
    let mut figures = match arguments.backend {
        Backend::Cpu => cpu::measure(&mut crowd, arguments, hand_or_last_joint),
        Backend::Gpu => {
            let tracked_joint = arguments.workload.track.then_some(hand_or_last_joint);
            gpu::measure(&mut crowd, &model, arguments, tracked_joint)?
        }
    };
    figures.count = arguments.workload.count;
    figures.joints = joint_count;
    figures.ns_per_joint = figures.ms * 1e6 / (crowd.len() * joint_count) as f64;

    if arguments.workload.json {
        println!("{}", serde_json::to_string(&figures)?);
    } else {
        figures.print();
    }
    Ok(())
}
