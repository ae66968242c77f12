//! Times the evaluation of poses alone, with no engine.

mod cpu;
mod floor;
mod gpu;

use std::process::ExitCode;

use clap::Parser;
use serde::Serialize;
use throng_benches::{Outcome, Workload};
use throng_core::Playback;
use throng_core::glam::{Affine3A, Vec3};

/// Times sampling, blending, the hierarchy and the palette for a crowd, all at full rate.
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    workload: Workload,
    /// Where poses are evaluated
    #[arg(long, value_enum, default_value_t = Backend::Gpu)]
    backend: Backend,
    /// Threads for the CPU back end
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1024))]
    threads: u32,
    /// Keeps everyone in the middle of a cross-fade
    #[arg(long)]
    cross_fade: bool,
    /// Frames to take the median of
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Backend {
    Cpu,
    Gpu,
}

#[derive(Default, Serialize)]
struct Figures {
    device: String,
    count: u32,
    /// Of each character: every node that is evaluated.
    joints: usize,
    ms: f64,
    ns_per_joint: f64,
    /// A kernel that only writes the same palette bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    floor_ms: Option<f64>,
    /// The copy of the tracked bones out of their buffer, which `ms` leaves out.
    #[serde(skip_serializing_if = "Option::is_none")]
    readback_ms: Option<f64>,
    /// One bone of one character: a hand, or else the last joint.
    #[serde(skip_serializing_if = "Option::is_none")]
    query_ns: Option<f64>,
}

/// A character and where it stands.
type Member = (Playback, Affine3A);

const WARM_UP_FRAMES: u32 = 10;

fn main() -> ExitCode {
    throng_benches::exit(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Outcome {
    let workload = &arguments.workload;
    let model = throng_gltf::load(&workload.model, &Default::default())?.model;
    let cast = workload.cast(&model)?;
    let member = |index: usize| -> Outcome<Member> {
        let (mut playback, position) = (
            Playback::default(),
            Vec3::new((index % 100) as f32, 0.0, (index / 100) as f32),
        );
        playback.bind(&model);
        cast.start(&mut playback, index);
        cast.steer(&mut playback, position, 1.0);
        if arguments.cross_fade {
            let whole_run = throng_benches::FRAME * (arguments.frames + WARM_UP_FRAMES);
            playback
                .restart(cast.other_clip(1))
                .start_phase(cast.phase(index + 1))
                .fade_in(1.5 * whole_run.as_secs_f32());
        }
        throng_benches::check(&mut playback)
            .map(|()| (playback, Affine3A::from_translation(position)))
    };
    let mut crowd = (0..workload.count as usize)
        .map(member)
        .collect::<Outcome<Vec<_>>>()?;

    let joints = model.rig().joints().len();
    let hand = cast.hand.map_or(joints - 1, |hand| hand.index());
    let mut figures = match arguments.backend {
        Backend::Cpu => cpu::measure(&mut crowd, arguments, hand),
        Backend::Gpu => gpu::measure(
            &mut crowd,
            &model,
            arguments,
            workload.track.then_some(hand),
        )?,
    };
    (figures.count, figures.joints, figures.ns_per_joint) = (
        workload.count,
        joints,
        figures.ms * 1e6 / (crowd.len() * joints) as f64,
    );
    if workload.json {
        println!("{}", serde_json::to_string(&figures)?);
        return Ok(());
    }
    println!(
        "{} characters of {joints} joints on {}",
        figures.count, figures.device
    );
    println!(
        "{:.4} ms, {:.3} ns a joint",
        figures.ms, figures.ns_per_joint
    );
    figures.floor_ms.inspect(|floor| {
        println!(
            "{floor:.4} ms to write the same bytes, so {:.2}x the floor",
            figures.ms / floor
        )
    });
    figures
        .readback_ms
        .inspect(|readback| println!("{readback:.4} ms to copy the tracked bones out"));
    figures
        .query_ns
        .inspect(|query| println!("{query:.0} ns to query one bone"));
    Ok(())
}
