//! `throng pose`: prints the matrices of a character's nodes at given times of a clip, as JSON.
//!
//! The output is keyed by the index of each node in the glTF file, not by the rig's own joint
//! order, so that it can be compared with what another glTF reader computes.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use glam::Mat4;
use serde::Serialize;
use throng_core::{
    AnimationError, BoneLengths, BoneMap, ClipId, ClipOptions, ClipRef, Evaluator, Model, Quantity,
};
use throng_gltf::ImportOptions;
use throng_gpu::Headless;

use crate::error::{Error, Outcome};
use crate::posing::{joint_matrices, programs_at_times};
use crate::source::{Source, read_text, with_library};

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
    /// With --clips: retargets the clip, which may be for another skeleton
    #[arg(long, requires = "clips", conflicts_with = "keep_bone_lengths")]
    retarget: bool,
    /// With --retarget: keeps planted feet planted
    #[arg(long, requires = "retarget")]
    plant_feet: bool,
    /// With --clips: a JSON file that says which bone follows which
    #[arg(long, value_name = "FILE", requires = "clips")]
    bone_map: Option<PathBuf>,
    /// Swaps left and right in the clip
    #[arg(long)]
    mirror: bool,
    /// Times in the clip, in seconds. A time outside it holds the first or last pose.
    #[arg(
        long,
        value_name = "T[,T...]",
        value_delimiter = ',',
        default_value = "0",
        allow_hyphen_values = true
    )]
    time: Vec<f64>,
    /// Also prints the name of each node
    #[arg(long)]
    names: bool,
    /// Where the pose is evaluated
    #[arg(long, value_enum, default_value_t = Backend::Cpu)]
    backend: Backend,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Backend {
    Cpu,
    Gpu,
}

impl Arguments {
    /// The clip that was asked for, or `None` for the rest pose.
    fn requested_clip(&self) -> Option<ClipRef> {
        let by_name = self.clip.as_ref().map(ClipRef::from);
        let by_index = self.clip_index.map(ClipRef::from);
        by_name.or(by_index)
    }

    fn clip_options(&self) -> Result<ClipOptions, Error> {
        let options = if self.plant_feet {
            ClipOptions::retargeted().planting_feet()
        } else if self.retarget {
            ClipOptions::retargeted()
        } else if self.keep_bone_lengths {
            ClipOptions::by_name(BoneLengths::Keep)
        } else {
            ClipOptions::by_name(BoneLengths::FromClip)
        };
        let map = self.bone_map.as_deref().map(read_bone_map).transpose()?;
        Ok(options.with_bone_map(map.unwrap_or_default()))
    }
}

fn read_bone_map(path: &Path) -> Result<BoneMap, Error> {
    let text = read_text(path)?;
    BoneMap::from_json(&text).map_err(|cause| Error::BadBoneMap {
        file: path.to_owned(),
        cause,
    })
}

/// The model to pose, and which of its clips to play.
struct Selection {
    model: Arc<Model>,
    /// `None` stands for the rest pose.
    clip: Option<ClipRef>,
}

/// The JSON that is printed.
#[derive(Serialize)]
struct Output {
    /// One for each `--time`, in the order given.
    samples: Vec<Sample>,
    /// By the node's index in the file. Only with `--names`.
    #[serde(skip_serializing_if = "Option::is_none")]
    names: Option<BTreeMap<usize, String>>,
}

#[derive(Serialize)]
struct Sample {
    /// In seconds, as it was given.
    time: f64,
    /// Scene-space matrices in column-major order, by the node's index in the file.
    nodes: BTreeMap<usize, [f32; 16]>,
}

pub(crate) fn run(arguments: &Arguments, out: &mut impl Write) -> Outcome {
    if arguments.time.iter().any(|time| !time.is_finite()) {
        return Err(AnimationError::NotFinite(Quantity::Time).into());
    }

    let imported = arguments.source.load()?;
    let Selection { model, clip } = match &arguments.clips {
        Some(clip_file) => {
            // Borrowing bakes the clips again, so this first bake keeps full precision.
            let mut options = ImportOptions::default();
            options.error_bound = 0.0;
            let library = throng_gltf::load(clip_file, &options)?;
            borrow_clips(&imported.model, &library.model, arguments)?
        }
        None if arguments.mirror => {
            let exact = arguments.source.load_exactly()?;
            borrow_clips(&imported.model, &exact.model, arguments)?
        }
        None => Selection {
            model: imported.model.clone(),
            clip: arguments.requested_clip(),
        },
    };
    let clip = clip.map(|clip| model.clip_id(clip)).transpose()?;
    let poses = evaluate(&model, clip, &arguments.time, arguments.backend)?;

    let mut samples = Vec::new();
    for (&time, joints) in arguments.time.iter().zip(&poses) {
        let nodes = matrices_by_node(&imported.nodes, joints);
        if let Some(node) = first_overflowing_node(&nodes) {
            let file = imported.model.name().into();
            return Err(Error::PoseNotFinite { file, time, node });
        }
        samples.push(Sample { time, nodes });
    }
    let names = arguments
        .names
        .then(|| names_by_node(&imported.nodes, &model));
    serde_json::to_writer(&mut *out, &Output { samples, names }).map_err(io::Error::from)?;
    writeln!(out)?;
    Ok(ExitCode::SUCCESS)
}

/// Adds the clips of a file to the character, and selects the requested clip among those.
fn borrow_clips(
    character: &Model,
    clip_model: &Model,
    arguments: &Arguments,
) -> Result<Selection, Error> {
    // The new model has the character's own clips, then the other file's, and then a mirrored one.
    let mut clip_options = arguments.clip_options()?;
    let mut clip = None;
    if let Some(requested) = arguments.requested_clip() {
        let mut index = clip_model.clip_id(requested)?.index();
        if arguments.mirror {
            clip_options = clip_options.mirror(index, "mirrored");
            index = clip_model.clips().len();
        }
        clip = Some(ClipRef::from(character.clips().len() + index));
    }

    let error_bound = arguments.source.error_bound;
    let retargeted = with_library(character, clip_model, &clip_options, error_bound)?;
    warn_of_unmatched_bones(&retargeted.missing_bones, clip_model, character);
    warn_of_unmatched_bones(&retargeted.undriven_bones, character, clip_model);

    Ok(Selection {
        model: Arc::new(retargeted.model),
        clip,
    })
}

fn warn_of_unmatched_bones(bones: &[String], present_in: &Model, absent_from: &Model) {
    if !bones.is_empty() {
        eprintln!(
            "warning: {} has bones that {} lacks: {bones:?}",
            present_in.name(),
            absent_from.name()
        );
    }
}

/// For each time, the scene-space matrix of each joint.
fn evaluate(
    model: &Arc<Model>,
    clip: Option<ClipId>,
    times: &[f64],
    backend: Backend,
) -> Result<Vec<Vec<Mat4>>, Error> {
    let times: Vec<f32> = times.iter().map(|&time| time as f32).collect();
    let programs = programs_at_times(model, clip, &times)?;

    match backend {
        Backend::Cpu => {
            let mut evaluator = Evaluator::default();
            let mut poses = Vec::new();
            for program in &programs {
                let pose = evaluator.evaluate(program);
                poses.push(joint_matrices(model.rig(), &pose));
            }
            Ok(poses)
        }
        Backend::Gpu => {
            let mut gpu = Headless::new()?;
            let poses = gpu.evaluate(programs.into_iter().map(|program| (model, program)))?;
            Ok(poses.into_iter().map(|pose| pose.joints).collect())
        }
    }
}

/// Keys each joint's matrix by its node in the file. A joint that has no node is left out.
fn matrices_by_node(
    node_of_joint: &[Option<usize>],
    joints: &[Mat4],
) -> BTreeMap<usize, [f32; 16]> {
    let mut matrices = BTreeMap::new();
    for (&node, matrix) in node_of_joint.iter().zip(joints) {
        if let Some(node) = node {
            matrices.insert(node, matrix.to_cols_array());
        }
    }
    matrices
}

fn names_by_node(node_of_joint: &[Option<usize>], model: &Model) -> BTreeMap<usize, String> {
    let joints = node_of_joint.iter().zip(model.rig().joints());
    joints
        .filter_map(|(&node, joint)| Some((node?, joint.name.to_string())))
        .collect()
}

fn first_overflowing_node(matrices: &BTreeMap<usize, [f32; 16]>) -> Option<usize> {
    let overflows = |matrix: &[f32; 16]| !Mat4::from_cols_array(matrix).is_finite();
    let (&node, _) = matrices.iter().find(|(_, matrix)| overflows(matrix))?;
    Some(node)
}
