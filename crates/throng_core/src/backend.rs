//! What the other crates need beyond the public API, such as the arrays of a baked clip and the ops
//! of a compiled program. Most functions here only expose a private field or method.
//!
//! This is the contract between crates of one release. It is not part of the stable API. The layout
//! of a clip's track table and texels is described in `clip/format.rs`.

use std::sync::Arc;
use std::time::Duration;

use glam::{Affine3A, Mat4, Vec3};

use crate::clip::Clip;
use crate::error::BuildError;
use crate::evaluate::Evaluator;
use crate::id::BoneId;
use crate::math::Bounds;
use crate::model::Model;
use crate::playback::{Playback, StateMachine};
use crate::program::Program;
use crate::rig::{Joint, Morph, Rig, base_scale};

pub use crate::bounds::{Enclosure, SweptShapes};
pub use crate::build::{
    AnnotatedFile, ClipPool, ClipSet, Fit, FittedEntry, JointLimit, RagdollSegment, Roles,
    annotate, extend_clip, fixed_mesh_nodes, followed_joints, may_move_bone, plan_ragdoll,
};
pub use crate::clip::format::Texel;
pub use crate::clip::{Moment, name_by_file};
pub use crate::deviation::{BACKEND_TOLERANCE, Deviation};
pub use crate::limits::{MAX_SPRING_BONES, MAX_SPRING_COLLIDERS};
pub use crate::math::{SurfacePoint, largest_scale};
pub use crate::playback::graph::{
    GraphError, GraphKind, GraphNode, play_graph, plays_graph, stop_graph,
};
pub use crate::playback::machine::{
    Comparison, LinePoint, MAX_CHAIN, MachineTable, StateEntry, TransitionEntry, no_machine,
};
pub use crate::playback::plain::{ClipClock, CrossFade, PlainPlayback};
pub use crate::playback::steady::SteadyClip;
pub use crate::playback::ticks::{advance_tick, is_between_ticks, show_between_ticks};
pub use crate::program::{Action, FrozenPose, Op, Operand, Sample};
pub use crate::program::{Steering, SteeringKind};
pub use crate::rig::{JointRanking, RankedJoint};
pub use crate::springs::{SpringClock, SpringJoint, SpringRig, SpringStep};
pub use crate::stages::palette::append_moved;
pub use crate::stages::steer::SpringState;

// Baked clips.

/// A clip's track table: its track headers, track records and times.
pub fn table(clip: &Clip) -> &[u32] {
    &clip.table
}

/// A clip's keys. Clips that were baked for several models with one skeleton share them.
pub fn texels(clip: &Clip) -> &Arc<Vec<Texel>> {
    &clip.texels
}

/// The distance in texels between a clip's rows of keys.
pub fn row_stride(clip: &Clip) -> usize {
    clip.row_stride
}

/// The time of each of a clip's rows of keys, in seconds.
pub fn row_times(clip: &Clip) -> &[f32] {
    &clip.row_times
}

/// Every time at which a joint or a morph target has a key, in order and without repeats.
pub fn key_times(clip: &Clip) -> Vec<f32> {
    let mut times = clip.key_times();
    for curve in clip.morphs.values() {
        times.extend(curve.times());
    }
    times.sort_by(f32::total_cmp);
    times.dedup();
    times
}

// Models, rigs and state machines.

/// The id of the bone at `joint`, which must exist.
#[inline]
pub fn bone_at(model: &Model, joint: usize) -> BoneId {
    model.bone_at(joint)
}

/// For each joint, the largest scale that it has relative to its parent: on any axis, at rest or in
/// any of the model's clips. A joint that is collapsed at rest counts as having a scale of 1.
pub fn peak_scales(model: &Model) -> Vec<f32> {
    let mut scales: Vec<f32> = model.rig().rest.iter().map(base_scale).collect();
    for clip in model.clips() {
        for (scale, peak) in scales.iter_mut().zip(&clip.peaks) {
            *scale = scale.max(peak.scale);
        }
    }
    scales
}

/// `body` with more joints and morph targets after its own.
pub fn extend_rig(body: &Rig, joints: &[Joint], morphs: &[Morph]) -> Result<Rig, BuildError> {
    let joints = [body.joints(), joints].concat();
    let morphs = [body.morphs(), morphs].concat();
    Ok(Rig::new(joints, body.binds().to_vec(), morphs)?.with_roles(body.roles.clone()))
}

/// A machine with its names turned into indices.
pub fn machine_table(machine: &StateMachine) -> &MachineTable {
    machine.table()
}

// What a program holds.

/// A program's ops.
#[inline]
pub fn ops<'a, 'b>(program: &'b Program<'a>) -> &'b [Op<'a>] {
    &program.ops
}

/// Whether a program blends as Bevy's graphs do, where each channel of a pose has its own weight.
#[inline]
pub fn is_graph(program: &Program) -> bool {
    program.is_graph()
}

/// Whether a program has any steering, or a written pose.
#[inline]
pub fn is_steered(program: &Program) -> bool {
    program.changes.is_some()
}

/// Passes on a program's steering, in model space and in the order in which it applies. A written
/// pose becomes an override for each of its joints.
#[inline]
pub fn for_each_steering(program: &Program, take: impl FnMut(&Steering)) {
    program.for_each_steering(take);
}

/// For each clip that a program samples, a program of that sample alone.
pub fn samples<'a>(program: &Program<'a>) -> Vec<Program<'a>> {
    let mut programs = Vec::new();
    for op in &program.ops {
        if matches!(op.operand, Operand::Clip(_)) {
            let mut alone = Program::rest(program.model).placed(program.world_from_model);
            alone.push(op.operand);
            programs.push(alone);
        }
    }
    programs
}

/// The pose of a program, placed at the origin.
pub fn in_model_space<'a>(program: &Program<'a>) -> Program<'a> {
    program.in_model_space()
}

// A playback's pose.

/// Calls `work` with [`Playback::program`]. A program is large, and this spares moving it. Returns
/// `None` until a model is bound.
#[inline]
pub fn with_program<R>(
    playback: &Playback,
    world_from_character: Affine3A,
    work: impl FnOnce(&Program) -> R,
) -> Option<R> {
    let mut program = Program::rest(playback.model()?);
    playback.fill(&mut program, world_from_character);
    Some(work(&program))
}

/// The pose of [`Playback::program`], placed in the character's own space and not in the world.
pub fn program_in_character_space(
    playback: &Playback,
    world_from_character: Affine3A,
) -> Option<Program<'_>> {
    playback.program_in_character_space(world_from_character)
}

/// Each joint's matrix in the character's own space. `None` until a model is bound.
pub fn character_from_joints(
    playback: &Playback,
    world_from_character: Affine3A,
) -> Option<Vec<Affine3A>> {
    playback.character_from_joints(world_from_character)
}

/// [`character_from_joints`] now and after `step`, with the root motion of that step.
pub fn preview(
    playback: &Playback,
    world_from_character: Affine3A,
    step: Duration,
) -> Option<[Vec<Affine3A>; 2]> {
    playback.preview(world_from_character, step)
}

/// If this is false, then [`mirrored_joints`] is `None` however much time passes.
#[inline]
pub fn may_mirror(playback: &Playback) -> bool {
    playback.may_mirror()
}

/// For each joint, whether this moment's pose has turned its space into a mirror image of the rest
/// pose's. `None` if it has done that to no joint.
#[inline]
pub fn mirrored_joints(playback: &Playback) -> Option<Vec<bool>> {
    if !playback.may_mirror() {
        return None;
    }
    with_program(playback, Affine3A::IDENTITY, |program| {
        program.mirrored_joints()
    })?
}

// Playbacks that are simple enough for a fast path, or for a crowd.

/// The clip's index, if the pose is that one clip's and nothing else.
#[inline]
pub fn sole_clip(playback: &Playback) -> Option<usize> {
    playback.sole_clip()
}

/// The clip's index and time, if the pose is that one clip's and nothing else.
#[inline]
pub fn sole_clip_and_time(playback: &Playback) -> Option<(usize, f32)> {
    Some((playback.sole_clip()?, playback.drawn_time()))
}

/// The clip and its clock, if the pose is that one clip's. Root motion may still move the model.
#[inline]
pub fn steady_clip(playback: &Playback) -> Option<SteadyClip> {
    playback.steady_clip()
}

/// Whether the pose is the base layer's clip or blend space alone, with no fade.
pub fn shows_only_base_layer(playback: &Playback) -> bool {
    playback.shows_only_base_layer()
}

/// A playback that is bound to `model`, and plays what `plain` does.
pub fn from_plain(plain: &PlainPlayback, model: &Arc<Model>) -> Playback {
    Playback::from_plain(plain, model)
}

/// `None` until it is bound, and if it takes more than one clip and one cross-fade.
pub fn to_plain(playback: &Playback) -> Option<PlainPlayback> {
    playback.to_plain()
}

// Playback state that only the Bevy plugin changes.

/// Root motion that has yet to show in the character's position, because it is less than the gap
/// between two `f32` there. It is kept here to be part of a snapshot. `None` while root motion is off.
#[inline]
pub fn unapplied_travel(playback: &mut Playback) -> Option<&mut Vec3> {
    playback.unapplied_travel()
}

/// For a builder, which sets the speed and the mode after the clip: puts the clip where a request
/// with those options starts, which is at its end if it plays once and backwards. It does nothing
/// once a model is bound.
pub fn reset_start(playback: &mut Playback) {
    playback.reset_start();
}

/// For a builder: the phase at which the first state of layer 0's machine is to start.
pub fn set_machine_start_phase(playback: &mut Playback, phase: f32) {
    playback.set_machine_start_phase(phase);
}

// Bounds.

/// [`Program::bounds`] in the character's own space, for morph weights up to 1. It is quicker to get,
/// but only for a playback that shows one clip and nothing else.
#[inline]
pub fn sole_clip_bounds(playback: &Playback, socket_radius: f32) -> Option<Bounds> {
    let (model, clip) = playback.model().zip(playback.sole_clip())?;
    let bounds = crate::bounds::clip_bounds(model, clip)?;
    let margin = socket_radius * model.clips()[clip].stretch.growth;
    Some(Bounds::around(
        bounds.centre(),
        bounds.size() * 0.5 + margin,
    ))
}

/// [`Program::bounds`], with a sphere that also holds the pose.
#[inline]
pub fn enclosure(program: &Program, morph_peak: f32, socket_radius: f32) -> Enclosure {
    program.enclosure(morph_peak, socket_radius)
}

/// [`enclosure`] in the model's own space.
#[inline]
pub fn enclosure_in_model(program: &Program, morph_peak: f32, socket_radius: f32) -> Enclosure {
    program.enclosure_in_model(morph_peak, socket_radius)
}

/// The radius of a sphere about the model's origin that holds the pose however its joints turn.
pub fn loose_radius(program: &Program, morph_peak: f32, socket_radius: f32) -> f32 {
    crate::bounds::loose_radius(
        program.model.rig(),
        program.stretch(),
        morph_peak,
        socket_radius,
    )
}

/// An upper bound on how many times larger the pose makes any joint than the [`peak_scales`] of the
/// model's first `clip_count` clips. It is 1 or more.
#[inline]
pub fn growth_beyond_clips(program: &Program, clip_count: usize) -> f32 {
    program.growth_beyond_clips(clip_count)
}

// Bone LOD: posing a distant character with fewer joints.

/// A rig's joints in order of importance: those that move most of the mesh come first.
#[inline]
pub fn ranking(rig: &Rig) -> &JointRanking {
    &rig.ranking
}

/// How many joints of the [`ranking`] it takes to put every vertex within `allowed_error` model
/// units of its place. The others can stay at rest.
#[inline]
pub fn joints_needed(program: &Program, allowed_error: f32) -> usize {
    program.joints_needed(allowed_error)
}

/// Calls `append` with the matrix of each of the first `joint_count` joints of the [`ranking`]. It
/// is the joint's world matrix, without the translation of [`Program::world_from_model`].
/// `joint_count` must come from [`joints_needed`], or be all of the joints.
#[inline]
pub fn append_ranked_pose(
    evaluator: &mut Evaluator,
    program: &Program,
    joint_count: usize,
    append: impl FnMut(Affine3A),
) {
    evaluator.append_ranked_pose(program, joint_count, append);
}

/// Appends a palette for which only the first `joint_count` joints of the [`ranking`] are animated.
/// `joint_count` must come from [`joints_needed`], and be fewer than all.
pub fn append_coarse_palette(
    evaluator: &mut Evaluator,
    program: &Program,
    joint_count: usize,
    palette: &mut Vec<Mat4>,
) {
    evaluator.append_coarse_palette(program, joint_count, palette);
}
