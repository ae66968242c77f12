//! `throng verify`: checks that a file plays correctly on this machine.
//!
//! For the rest pose and each clip, `measure` finds two errors: how far the GPU's poses are from
//! the CPU's, and how far the baked clip is from the file's own keys. This module holds those
//! errors to the tolerances, and prints them as a table.

mod measure;

use std::io::{self, Write};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};
use throng_core::backend::{BACKEND_TOLERANCE, Deviation};
use throng_core::{ClipCurves, Rig};
use throng_gltf::Imported;
use throng_gpu::Headless;

use crate::error::{Error, Outcome};
use crate::source::{Source, parse_non_negative};
use measure::{ClipErrors, measure_clip};

/// The exit status when a clip is past a tolerance.
const PAST_TOLERANCE_STATUS: u8 = 1;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    source: Source,
    /// The most that the GPU may differ from the CPU, as a fraction of the model's size
    #[arg(long, default_value_t = BACKEND_TOLERANCE, value_parser = parse_non_negative)]
    tolerance: f32,
    /// The most that a baked clip may differ from the file's keys, as a fraction of the model's size
    #[arg(long, default_value_t = throng_core::DEFAULT_ERROR_BOUND, value_parser = parse_non_negative)]
    bake_tolerance: f32,
}

pub(crate) fn run(arguments: &Arguments, out: &mut impl Write) -> Outcome {
    let imported = arguments.source.load_with_curves()?;
    let model = &imported.model;
    let mut gpu = Headless::new()?;
    let clips = measure_every_clip(&imported, &mut gpu)?;

    writeln!(out, "{} on {}", model.name(), gpu.adapter)?;
    print_table(&clips, model.rig(), arguments, out)?;

    let failure_count = clips
        .iter()
        .filter(|clip| !is_within_tolerances(clip, model.rig(), arguments))
        .count();
    writeln!(
        out,
        "\n{failure_count} of {} past the tolerances of {:e} and {:e}.",
        clips.len(),
        arguments.tolerance,
        arguments.bake_tolerance
    )?;

    if failure_count == 0 {
        Ok(ExitCode::SUCCESS)
    } else {
        Ok(ExitCode::from(PAST_TOLERANCE_STATUS))
    }
}

/// Measures the rest pose, and then each clip in the file's order.
fn measure_every_clip(imported: &Imported, gpu: &mut Headless) -> Result<Vec<ClipErrors>, Error> {
    let model = &imported.model;
    let progress = progress_bar(1 + imported.curves.len());

    // A clip with no curves leaves every joint at rest.
    let rest_curves = ClipCurves::new("(rest pose)");
    let mut clips = vec![measure_clip(model, None, &rest_curves, gpu)?];
    progress.inc(1);

    for (index, curves) in imported.curves.iter().enumerate() {
        let clip = model.clip_id(index)?;
        clips.push(measure_clip(model, Some(clip), curves, gpu)?);
        progress.inc(1);
    }
    progress.finish_and_clear();
    Ok(clips)
}

fn progress_bar(clip_count: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} clips")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(clip_count as u64).with_style(style)
}

fn is_within_tolerances(clip: &ClipErrors, rig: &Rig, arguments: &Arguments) -> bool {
    let size = model_size(rig);
    clip.gpu_against_cpu.distance <= arguments.tolerance * size
        && clip.baked_against_keys.distance <= arguments.bake_tolerance * size
}

/// The length that errors and tolerances are fractions of. A model with no extent counts as 1.
fn model_size(rig: &Rig) -> f32 {
    if rig.size() > 0.0 { rig.size() } else { 1.0 }
}

fn print_table(
    clips: &[ClipErrors],
    rig: &Rig,
    arguments: &Arguments,
    out: &mut impl Write,
) -> io::Result<()> {
    writeln!(out, "Worst errors, as fractions of the model's size:\n")?;
    let header = [
        "",
        "GPU against CPU",
        "baked against the file's keys",
        "clip",
    ];
    print_row(header, out)?;

    for clip in clips {
        let passed = is_within_tolerances(clip, rig, arguments);
        let verdict = if passed { "ok" } else { "FAIL" };
        let gpu_error = describe(clip.gpu_against_cpu, rig);
        let bake_error = describe(clip.baked_against_keys, rig);
        let quoted_name = format!("{:?}", clip.name);
        print_row([verdict, &gpu_error, &bake_error, &quoted_name], out)?;
    }
    Ok(())
}

fn print_row(cells: [&str; 4], out: &mut impl Write) -> io::Result<()> {
    let [verdict, gpu_error, bake_error, clip] = cells;
    writeln!(out, "{verdict:<5} {gpu_error:<34} {bake_error:<34} {clip}")
}

/// An error as a fraction of the model's size, followed by the joint where it is largest.
fn describe(error: Deviation, rig: &Rig) -> String {
    let fraction = error.distance / model_size(rig);
    let joint_name = &rig.joints()[error.joint].name;
    format!("{fraction:.1e} {joint_name:?}")
}
