//! `throng inspect`

use std::io::{self, Write};
use std::process::ExitCode;

use serde::Serialize;
use throng_gltf::{Imported, Topology};

use crate::error::Outcome;
use crate::source::Source;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    source: Source,
    /// Prints JSON in place of text
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    file: &'a str,
    size: f32,
    bones: Vec<Bone<'a>>,
    clips: Vec<Clip<'a>>,
    parts: Vec<Part<'a>>,
    morph_targets: Vec<&'a str>,
    clip_bytes: usize,
    /// For each character, in each of two frames.
    palette_bytes: usize,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Bone<'a> {
    name: &'a str,
    parent: Option<usize>,
    node: Option<usize>,
}

#[derive(Serialize)]
struct Clip<'a> {
    name: &'a str,
    duration: f32,
    bytes: usize,
}

#[derive(Serialize)]
struct Part<'a> {
    name: &'a str,
    skinned: bool,
    triangles: usize,
}

pub(crate) fn run(arguments: &Arguments, out: &mut impl Write) -> Outcome {
    let imported = arguments.source.load(false)?;
    let report = Report::new(&imported);
    if arguments.json {
        serde_json::to_writer_pretty(&mut *out, &report).map_err(io::Error::from)?;
        writeln!(out)?;
    } else {
        report.print(out)?;
    }
    Ok(ExitCode::SUCCESS)
}

impl<'a> Report<'a> {
    fn new(imported: &'a Imported) -> Self {
        let (model, rig) = (&imported.model, imported.model.rig());
        let parts = imported.parts.iter().map(|part| {
            let geometries = part
                .pieces
                .iter()
                .map(|piece| &imported.geometries[piece.geometry]);
            let triangles = geometries
                .filter(|geometry| geometry.topology == Topology::Triangles)
                .map(|geometry| geometry.indices.len() / 3);
            Part {
                name: &part.name,
                skinned: part.pieces.iter().any(|piece| piece.skinned),
                triangles: triangles.sum(),
            }
        });
        Self {
            file: model.name(),
            size: rig.size(),
            bones: rig
                .joints()
                .iter()
                .zip(&imported.nodes)
                .map(|(joint, &node)| Bone {
                    name: &joint.name,
                    parent: joint.parent,
                    node,
                })
                .collect(),
            clips: model
                .clips()
                .iter()
                .map(|clip| Clip {
                    name: clip.name(),
                    duration: clip.duration(),
                    bytes: clip.bytes(),
                })
                .collect(),
            parts: parts.collect(),
            morph_targets: rig.morphs().iter().map(|morph| &*morph.name).collect(),
            clip_bytes: model.clip_bytes(),
            palette_bytes: rig.binds().len() * size_of::<glam::Mat4>(),
            warnings: imported.warnings.iter().map(ToString::to_string).collect(),
        }
    }

    /// Names are quoted and escaped, so that none can steer the terminal.
    fn print(&self, out: &mut impl Write) -> io::Result<()> {
        const DEEPEST_INDENT: usize = 40;
        writeln!(
            out,
            "{}: {:.3} units across\n\nBones: {}",
            self.file,
            self.size,
            self.bones.len()
        )?;
        let mut depths: Vec<usize> = Vec::new();
        for (index, bone) in self.bones.iter().enumerate() {
            depths.push(bone.parent.map_or(0, |parent| depths[parent] + 1));
            writeln!(
                out,
                "{index:>5}  {}{:?}",
                "  ".repeat(depths[index].min(DEEPEST_INDENT)),
                bone.name
            )?;
        }
        writeln!(out, "\nClips: {}", self.clips.len())?;
        for (index, clip) in self.clips.iter().enumerate() {
            writeln!(
                out,
                "{index:>5} {:>8.3} s {:>8.1} kB  {:?}",
                clip.duration,
                clip.bytes as f32 / 1e3,
                clip.name
            )?;
        }
        writeln!(out, "\nParts: {}", self.parts.len())?;
        for part in &self.parts {
            writeln!(
                out,
                "{:>9} triangles  {:<7}  {:?}",
                part.triangles,
                if part.skinned { "skinned" } else { "rigid" },
                part.name
            )?;
        }
        if !self.morph_targets.is_empty() {
            writeln!(out, "\nMorph targets: {:?}", self.morph_targets)?;
        }
        writeln!(
            out,
            "\nMemory: {:.1} kB of clips, and {:.1} kB of palettes for each character",
            self.clip_bytes as f32 / 1e3,
            self.palette_bytes as f32 * 2e-3
        )?;
        writeln!(out, "\nWarnings: {}", self.warnings.len())?;
        self.warnings.iter().try_for_each(|warning| {
            writeln!(out, "  {}", warning.replace(char::is_control, "\u{fffd}"))
        })
    }
}
