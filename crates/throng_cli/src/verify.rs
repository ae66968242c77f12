//! `throng verify`

use std::io::Write;
use std::process::ExitCode;

use glam::{Affine3A, Mat4};
use indicatif::{ProgressBar, ProgressStyle};
use throng_core::backend::{BACKEND_TOLERANCE, Deviation};
use throng_core::{ClipCurves, Evaluator, Program, Rig};
use throng_gpu::Headless;

use crate::error::Outcome;
use crate::source::{Source, not_negative};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    source: Source,
    /// The most that the GPU may differ from the CPU, as a fraction of the model's size
    #[arg(long, default_value_t = BACKEND_TOLERANCE, value_parser = not_negative)]
    tolerance: f32,
    /// The most that a baked clip may differ from the file's keys, as a fraction of the model's size
    #[arg(long, default_value_t = throng_core::DEFAULT_ERROR_BOUND, value_parser = not_negative)]
    bake_tolerance: f32,
}

/// Poses in one dispatch are limited to this many joints, to fit any device.
const JOINTS_PER_BATCH: usize = 1 << 16;

pub(crate) fn run(arguments: &Arguments, out: &mut impl Write) -> Outcome {
    let imported = arguments.source.load(true)?;
    let (model, rig) = (&imported.model, &**imported.model.rig());
    let mut gpu = Headless::new()?;
    let mut evaluator = Evaluator::default();
    let rest = ClipCurves::new("(rest pose)");
    let clips: Vec<_> = std::iter::once((None, &rest))
        .chain(
            imported
                .curves
                .iter()
                .enumerate()
                .map(|(index, curves)| (Some(index), curves)),
        )
        .collect();
    let progress = ProgressBar::new(clips.len() as u64);
    progress.set_style(
        ProgressStyle::with_template("{wide_bar} {pos}/{len} clips")
            .unwrap_or_else(|_| ProgressStyle::default_bar()),
    );

    let mut rows = Vec::new();
    for (index, curves) in progress.wrap_iter(clips.into_iter()) {
        let clip = index.map(|index| model.clip_id(index)).transpose()?;
        let (mut backends, mut baking) = (Deviation::default(), Deviation::default());
        for times in sample_times(curves)
            .chunks(JOINTS_PER_BATCH.div_ceil(rig.joints().len().max(rig.binds().len())))
        {
            let programs = times.iter().map(|&time| {
                clip.map_or_else(
                    || Ok(Program::rest(model)),
                    |clip| Program::clip(model, clip, time),
                )
            });
            let programs = programs.collect::<Result<Vec<_>, _>>()?;
            let on_gpu = gpu.evaluate(programs.iter().map(|program| (model, program.clone())))?;
            for ((program, on_gpu), &time) in programs.iter().zip(on_gpu).zip(times) {
                let pose = evaluator.evaluate(program);
                let mut palette = Vec::new();
                pose.append_palette(&mut palette);
                let joints: Vec<Mat4> = (0..rig.joints().len())
                    .map(|joint| pose.world_from_joint(joint).into())
                    .collect();
                backends = backends
                    .max(Deviation::of_joints(rig, &joints, &on_gpu.joints))
                    .max(Deviation::of_palettes(rig, &palette, &on_gpu.palette));
                baking = baking.max(Deviation::of_joints(
                    rig,
                    &joints,
                    &from_keys(rig, curves, time),
                ));
            }
        }
        rows.push((&curves.name, backends, baking));
    }
    progress.finish_and_clear();

    writeln!(
        out,
        "{} on {}\nWorst errors, as fractions of the model's size:\n",
        model.name(),
        gpu.adapter
    )?;
    writeln!(
        out,
        "      {:<34} {:<34} clip",
        "GPU against CPU", "baked against the file's keys"
    )?;
    let mut failures = 0;
    for (name, backends, baking) in &rows {
        let size = Some(rig.size()).filter(|&size| size > 0.0).unwrap_or(1.0);
        let is_good = backends.distance <= arguments.tolerance * size
            && baking.distance <= arguments.bake_tolerance * size;
        let [backends, baking] = [backends, baking].map(|worst| {
            format!(
                "{:.1e} {:?}",
                worst.distance / size,
                rig.joints()[worst.joint].name
            )
        });
        writeln!(
            out,
            "{:<5} {backends:<34} {baking:<34} {name:?}",
            if is_good { "ok" } else { "FAIL" }
        )?;
        failures += usize::from(!is_good);
    }
    writeln!(
        out,
        "\n{failures} of {} past the tolerances of {:e} and {:e}.",
        rows.len(),
        arguments.tolerance,
        arguments.bake_tolerance
    )?;
    Ok(ExitCode::from(u8::from(failures > 0)))
}

/// Every key, and two times between each pair of keys.
fn sample_times(curves: &ClipCurves) -> Vec<f32> {
    let mut keys: Vec<_> = curves
        .joints
        .values()
        .flat_map(|joint| joint.key_times())
        .chain([0.0])
        .collect();
    keys.sort_by(f32::total_cmp);
    keys.dedup();
    let between: Vec<_> = keys
        .windows(2)
        .flat_map(|span| [0.25, 0.6].map(|t| span[0] * (1.0 - t) + span[1] * t))
        .collect();
    [keys, between].concat()
}

fn from_keys(rig: &Rig, curves: &ClipCurves, time: f32) -> Vec<Mat4> {
    let mut pose: Vec<Affine3A> = Vec::new();
    for (index, joint) in rig.joints().iter().enumerate() {
        let local = curves
            .joints
            .get(&index)
            .map_or(joint.rest, |curves| curves.sample(time, &joint.rest))
            .to_affine();
        pose.push(joint.parent.map_or(local, |parent| pose[parent] * local));
    }
    pose.into_iter().map(Mat4::from).collect()
}
