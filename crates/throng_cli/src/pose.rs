//! `throng pose`

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use glam::Mat4;
use serde::Serialize;
use throng_core::{AnimationError, BoneLengths, ClipRef, Evaluator, Model, Program, Quantity};
use throng_gpu::Headless;

use crate::error::{Error, Outcome};
use crate::source::Source;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    source: Source,
    /// The clip, by name [default: the rest pose]
    #[arg(long, conflicts_with = "clip_index")]
    clip: Option<String>,
    /// The clip, by its index in the file
    #[arg(long, value_name = "N")]
    clip_index: Option<usize>,
    /// Takes the clip from this file, matching bones by name
    #[arg(long, value_name = "FILE")]
    clips: Option<PathBuf>,
    /// With --clips: keeps the character's own bone lengths
    #[arg(long, requires = "clips")]
    keep_bone_lengths: bool,
    /// Seconds from 0, without looping
    #[arg(
        long,
        value_name = "T[,T...]",
        value_delimiter = ',',
        default_value = "0",
        allow_hyphen_values = true
    )]
    time: Vec<f64>,
    /// Where the pose is evaluated
    #[arg(long, value_enum, default_value_t = Backend::Cpu)]
    backend: Backend,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Backend {
    Cpu,
    Gpu,
}

#[derive(Serialize)]
struct Output {
    samples: Vec<Sample>,
}

#[derive(Serialize)]
struct Sample {
    time: f64,
    nodes: BTreeMap<usize, [f32; 16]>,
}

pub(crate) fn run(arguments: &Arguments, out: &mut impl Write) -> Outcome {
    if arguments.time.iter().any(|time| !time.is_finite()) {
        return Err(AnimationError::NotFinite(Quantity::Time).into());
    }
    let imported = arguments.source.load(false)?;
    let wanted = arguments
        .clip
        .as_ref()
        .map(ClipRef::from)
        .or(arguments.clip_index.map(ClipRef::from));
    let (model, clip) = match &arguments.clips {
        Some(path) => borrow_clip(&imported.model, path, wanted, arguments)?,
        None => (imported.model.clone(), wanted),
    };
    let clip = clip.map(|clip| model.clip_id(clip)).transpose()?;
    let programs = arguments.time.iter().map(|&time| {
        clip.map_or_else(
            || Ok(Program::rest(&model)),
            |clip| Program::clip(&model, clip, time as f32),
        )
    });
    let programs = programs.collect::<Result<Vec<_>, _>>()?;

    let poses: Vec<Vec<Mat4>> = match arguments.backend {
        Backend::Cpu => {
            let mut evaluator = Evaluator::default();
            let joints = |program| {
                let pose = evaluator.evaluate(program);
                (0..imported.nodes.len())
                    .map(|joint| pose.world_from_joint(joint).into())
                    .collect()
            };
            programs.iter().map(joints).collect()
        }
        Backend::Gpu => {
            let poses =
                Headless::new()?.evaluate(programs.into_iter().map(|program| (&model, program)))?;
            poses.into_iter().map(|pose| pose.joints).collect()
        }
    };
    let samples = arguments
        .time
        .iter()
        .zip(poses)
        .map(|(&time, joints)| Sample {
            time,
            nodes: imported
                .nodes
                .iter()
                .zip(joints)
                .filter_map(|(node, matrix)| Some(((*node)?, matrix.to_cols_array())))
                .collect(),
        });
    serde_json::to_writer(
        &mut *out,
        &Output {
            samples: samples.collect(),
        },
    )
    .map_err(std::io::Error::from)?;
    writeln!(out)?;
    Ok(ExitCode::SUCCESS)
}

/// The model with the clips of `path`, and where `wanted`, a clip of that file, now is.
fn borrow_clip(
    model: &Model,
    path: &Path,
    wanted: Option<ClipRef>,
    arguments: &Arguments,
) -> Result<(Arc<Model>, Option<ClipRef>), Error> {
    let mut options = throng_gltf::ImportOptions::default();
    options.error_bound = 0.0;
    let source = throng_gltf::load(path, &options)?.model;
    let index = wanted
        .map(|clip| source.clip_id(clip))
        .transpose()?
        .map(|clip| model.clips().len() + clip.index());
    let lengths = if arguments.keep_bone_lengths {
        BoneLengths::Keep
    } else {
        BoneLengths::FromClip
    };
    let borrowed = model
        .with_clips_from(&source, lengths, arguments.source.error_bound)
        .map_err(|error| Error::Clips(source.name().into(), error))?;
    if borrowed.matched == 0 {
        return Err(Error::NoCommonBones(
            model.name().into(),
            source.name().into(),
        ));
    }
    for (bones, has, lacks) in [
        (&borrowed.missing_bones, &*source, model),
        (&borrowed.undriven_bones, model, &*source),
    ] {
        if !bones.is_empty() {
            eprintln!(
                "warning: {} has bones that {} lacks: {bones:?}",
                has.name(),
                lacks.name()
            );
        }
    }
    Ok((Arc::new(borrowed.model), index.map(ClipRef::from)))
}
