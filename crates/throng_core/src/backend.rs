//! The baked data and compiled programs, laid open for `throng_gpu` and `bevy_throng`.
//!
//! This is the contract between crates of one release. It is not part of the stable API.

pub use crate::build::{ClipPool, ClipSet};
pub use crate::clip::format::Texel;
pub use crate::deviation::{BACKEND_TOLERANCE, Deviation};
pub use crate::playback::graph::{
    GraphError, GraphKind, GraphNode, MAX_GRAPH_CLIPS, play_graph, plays_graph, stop_graph,
};
pub use crate::program::{Action, FrozenPose, Op, Operand, STACK_DEPTH, Sample};
pub use crate::program::{Steering, SteeringKind};
pub use crate::stages::palette::append_moved;

use crate::clip::Clip;
use crate::model::Model;
use crate::playback::Playback;
use crate::program::Program;

/// A clip's track headers and track records.
pub fn table(clip: &Clip) -> &[u32] {
    &clip.table
}

/// A clip's keys. Clips that were baked for several models with one skeleton share them.
pub fn texels(clip: &Clip) -> &std::sync::Arc<Vec<Texel>> {
    &clip.texels
}

/// The distance in texels between a clip's rows of keys.
pub fn row_stride(clip: &Clip) -> usize {
    clip.row_stride
}

/// The total length of the tables of the clips before `clip`.
#[inline]
pub fn table_start(model: &Model, clip: u32) -> u32 {
    model.table_starts[clip as usize]
}

/// Whether a program's poses carry a weight for each channel.
#[inline]
pub fn is_graph(program: &Program) -> bool {
    program.is_graph()
}

/// A program's ops.
#[inline]
pub fn ops<'a, 'b>(program: &'b Program<'a>) -> &'b [Op<'a>] {
    &program.ops
}

/// For each clip that a program samples, a program of that sample alone.
pub fn samples<'a>(program: &Program<'a>) -> Vec<Program<'a>> {
    let sampled = program
        .ops
        .iter()
        .filter(|op| matches!(op.operand, Operand::Clip(_)));
    let alone = |op: &Op<'a>| {
        let mut alone = Program::rest(program.model).placed(program.world_from_model);
        alone.push(op.operand);
        alone
    };
    sampled.map(alone).collect()
}

/// A program's steering, in the order in which it applies.
#[inline]
pub fn steering<'a>(program: &'a Program) -> &'a [Steering] {
    &program.steering
}

/// Lends [`Playback::program`](crate::Playback::program) to `work`, which spares moving it.
#[inline]
pub fn with_program<R>(
    playback: &Playback,
    world_from_character: glam::Affine3A,
    work: impl FnOnce(&Program) -> R,
) -> Option<R> {
    let mut program = Program::rest(playback.model()?);
    playback.fill(&mut program, world_from_character);
    Some(work(&program))
}

/// The clip's index, if the pose is that one clip's and nothing else.
#[inline]
pub fn sole_clip(playback: &Playback) -> Option<usize> {
    playback.sole_clip()
}
