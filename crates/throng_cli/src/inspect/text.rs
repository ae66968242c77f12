//! Prints the report of `throng inspect` as text, one section after another.
//!
//! A file's names can hold control characters. So that none can send commands to the terminal,
//! names are printed quoted and escaped, with `{:?}`. Warnings come escaped from the importer.

use std::io::{self, Write};

use super::report::{Bone, Clip, FoundRole, Humanoid, Part, Report};

/// Bones deeper than this are indented no further, so that a long chain keeps its lines short.
const MAX_INDENT_DEPTH: usize = 40;

/// A character keeps this frame's palette and the previous frame's, for motion vectors.
const PALETTES_PER_CHARACTER: usize = 2;

pub(super) fn print(report: &Report, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{}: {:.3} units across", report.file, report.size)?;
    print_bones(&report.bones, out)?;
    print_roles(&report.humanoid, out)?;
    print_clips(&report.clips, out)?;
    print_parts(&report.parts, out)?;
    if !report.morph_targets.is_empty() {
        writeln!(out, "\nMorph targets: {:?}", report.morph_targets)?;
    }
    print_memory(report, out)?;
    print_warnings(&report.warnings, out)
}

/// Prints the skeleton as a tree, with each bone indented under its parent.
fn print_bones(bones: &[Bone], out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "\nBones: {}", bones.len())?;
    let mut depths: Vec<usize> = Vec::new();
    for (index, bone) in bones.iter().enumerate() {
        let depth = bone.parent.map_or(0, |parent| depths[parent] + 1);
        depths.push(depth);
        let indent = "  ".repeat(depth.min(MAX_INDENT_DEPTH));
        writeln!(out, "{index:>5}  {indent}{:?}", bone.name)?;
    }
    Ok(())
}

fn print_roles(humanoid: &Humanoid, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "\nHumanoid roles: {}", humanoid.found.len())?;
    for FoundRole { role, bone, name } in &humanoid.found {
        writeln!(out, "{bone:>5}  {role:<24} {name:?}")?;
    }
    if !humanoid.missing.is_empty() {
        writeln!(out, "  Not found: {}", humanoid.missing.join(", "))?;
    }
    if !humanoid.is_retargetable {
        writeln!(
            out,
            "  It is not a humanoid, so retargeting needs a bone map or equal names."
        )?;
    }
    Ok(())
}

fn print_clips(clips: &[Clip], out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "\nClips: {}", clips.len())?;
    for (index, clip) in clips.iter().enumerate() {
        let seconds = clip.duration;
        let memory = kilobytes(clip.bytes);
        let name = clip.name;
        writeln!(
            out,
            "{index:>5} {seconds:>8.3} s {memory:>8.1} kB  {name:?}"
        )?;
    }
    Ok(())
}

fn print_parts(parts: &[Part], out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "\nParts: {}", parts.len())?;
    for part in parts {
        let triangles = part.triangles;
        let kind = if part.skinned { "skinned" } else { "rigid" };
        writeln!(out, "{triangles:>9} triangles  {kind:<7}  {:?}", part.name)?;
    }
    Ok(())
}

fn print_memory(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let clips = kilobytes(report.clip_bytes);
    let palettes = kilobytes(report.palette_bytes * PALETTES_PER_CHARACTER);
    writeln!(
        out,
        "\nMemory: {clips:.1} kB of clips, and {palettes:.1} kB of palettes for each character"
    )
}

fn print_warnings(warnings: &[String], out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "\nWarnings: {}", warnings.len())?;
    for warning in warnings {
        writeln!(out, "  {warning}")?;
    }
    Ok(())
}

fn kilobytes(bytes: usize) -> f32 {
    bytes as f32 / 1e3
}
