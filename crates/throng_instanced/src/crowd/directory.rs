//! Encodes what all members of a crowd share: where its clips and variants are, and its root motion.

use std::f32::consts::{PI, TAU};

use bytemuck::{cast, cast_slice};
use glam::{Affine3A, Vec4};
use throng_core::backend::{self, ClipClock, PlainPlayback};
use throng_core::{Model, PlayMode, Playback, StateMachine};

use super::machine::{append_machine, member_units};
use super::state::Mover;
use crate::catalog::{program_at, unit_of_floats};
use crate::layout::{ClipEntry, Unit, VariantEntry, units_in};

/// The samples in each second. It is a multiple of the usual frame rates, so they fall on the keys.
const SAMPLE_RATE: f32 = 240.0;
/// A long clip's samples are further apart, so that it has no more than this.
const MAX_SAMPLES: usize = 8192;

/// A clip's root motion and morph weights, at evenly spaced times from its start to its end.
pub struct ClipSamples {
    /// The clip's index in the model, or `None` for the rest pose.
    clip: Option<usize>,
    count: usize,
    /// The travel and the turn since the first frame. It is empty if there is none.
    path: Vec<Vec4>,
    /// The weights of each sample. There is only one if they never change.
    morph_weights: Vec<Vec<f32>>,
}

impl ClipSamples {
    /// Those of the clip with this index, or of the rest pose for `None`.
    pub fn measure(mover: Mover, clip: Option<usize>) -> Self {
        let current = ClipClock {
            clip: clip.map(|index| index as u32),
            mode: PlayMode::Once,
            ..ClipClock::REST
        };
        let duration = current.duration(mover.model);
        let last = ((duration * SAMPLE_RATE).round() as usize).clamp(1, MAX_SAMPLES - 1);

        let mut playback = mover.playback(&PlainPlayback {
            current,
            fade: None,
        });
        let mut path: Vec<Vec4> = Vec::new();
        let mut morph_weights: Vec<Vec<f32>> = Vec::new();
        for sample in 0..=last {
            playback.seek_phase(sample as f32 / last as f32);
            morph_weights.push(playback.morph_weights().collect());
            if mover.root_motion.is_some() {
                let last_yaw = path.last().map_or(0.0, |motion| motion.w);
                path.push(root_motion_of(&playback, last_yaw));
            }
        }

        if path.iter().all(|&motion| motion == Vec4::ZERO) {
            path.clear();
        }
        if morph_weights
            .iter()
            .all(|weights| *weights == morph_weights[0])
        {
            morph_weights.truncate(1);
        }
        Self {
            clip,
            count: last + 1,
            path,
            morph_weights,
        }
    }

    /// A block for the catalog. Each sample has its weights twice, for this frame and the last.
    pub fn morph_block(&self) -> Vec<Unit> {
        let mut units = Vec::new();
        for weights in &self.morph_weights {
            units.extend(weights.repeat(2).chunks(4).map(unit_of_floats));
        }
        units
    }
}

/// The motion that has been taken out of the pose, with the turn that is nearest to `last_yaw`.
fn root_motion_of(playback: &Playback, last_yaw: f32) -> Vec4 {
    let Some(program) = playback.program(Affine3A::IDENTITY) else {
        return Vec4::ZERO;
    };
    let motion = program.world_from_model().inverse();
    let yaw = motion.z_axis.x.atan2(motion.z_axis.z);
    let whole_turns = ((last_yaw - yaw + PI) / TAU).floor();
    motion.translation.extend(yaw + whole_turns * TAU)
}

/// A clip that a crowd can play.
pub struct DirectoryClip<'a> {
    /// Its samples.
    pub samples: &'a ClipSamples,
    /// The address of its block in the catalog.
    pub table: u32,
    /// The address of its [`ClipSamples::morph_block`].
    pub morph_weights: u32,
}

/// The contents of a crowd's directory. `layout/crowd.rs` describes them.
#[derive(Debug)]
pub struct Directory {
    pub(super) units: Vec<Unit>,
    pub(super) clip_count: u32,
    pub(super) variant_count: u32,
    /// The address of its state machine, and the units that each member has for that. Both are zero
    /// without one.
    pub(super) machine: u32,
    pub(super) machine_units: u32,
}

/// What the bounds and the detail of a crowd's members depend on, besides their clips.
#[derive(Clone, Copy)]
pub struct BoundsInputs<'a> {
    /// How far the props of any variant reach from their bones, in the model's units.
    pub socket_radius: f32,
    /// For each of the rig's morph targets, how far it moves a vertex of any variant at weight 1.
    pub morph_reaches: &'a [f32],
    /// The clips of the model's own file, over which its levels were measured.
    pub own_clip_count: usize,
}

impl Directory {
    /// A member that plays any clip but these is hidden.
    pub fn new(
        mover: Mover,
        clips: &[DirectoryClip],
        variants: &[VariantEntry],
        inputs: BoundsInputs,
    ) -> Self {
        let clip_count = mover.model.clips().len();
        let mut entries = vec![ClipEntry::default(); clip_count + 1];
        let first_path = entries.len() as u32 * units_in::<ClipEntry>() + variants.len() as u32;
        let mut paths: Vec<Unit> = Vec::new();
        for clip in clips {
            let mut entry = clip.entry(mover, inputs);
            if !clip.samples.path.is_empty() {
                entry.path = first_path + paths.len() as u32;
                paths.extend(
                    clip.samples
                        .path
                        .iter()
                        .map(|&motion| cast::<Vec4, Unit>(motion)),
                );
            }
            entries[clip.samples.clip.map_or(0, |index| index + 1)] = entry;
        }
        Self {
            units: [cast_slice(&entries), cast_slice(variants), &paths[..]].concat(),
            clip_count: clip_count as u32,
            variant_count: variants.len() as u32,
            machine: 0,
            machine_units: 0,
        }
    }

    /// Adds a machine that has passed [`check_machine`](super::check_machine). Every member is then to
    /// have a run of it, and extras.
    pub fn add_machine(&mut self, machine: &StateMachine, model: &Model) {
        self.machine = append_machine(&mut self.units, machine, model);
        self.machine_units = member_units(machine.parameters().len());
    }
}

impl DirectoryClip<'_> {
    /// Its entry, with a `path` of zero. [`Directory::new`] fills that in.
    fn entry(&self, mover: Mover, inputs: BoundsInputs) -> ClipEntry {
        let model = mover.model;
        let samples = self.samples;
        let morphs = model.rig().morphs();
        let mut morph_peak = 0.0f32;
        let mut morph_error = 0.0f32;
        for weights in &samples.morph_weights {
            let mut error = 0.0;
            for ((weight, morph), reach) in weights.iter().zip(morphs).zip(inputs.morph_reaches) {
                morph_peak = morph_peak.max(weight.abs());
                error += (weight - morph.rest).abs() * reach;
            }
            morph_error = morph_error.max(error);
        }

        let program = program_at(model, samples.clip, 0.0);
        let socket_radius = inputs.socket_radius;
        let enclosure = backend::enclosure_in_model(&program, morph_peak, socket_radius);
        let growth = backend::growth_beyond_clips(&program, inputs.own_clip_count);
        let has_changing_morphs = samples.morph_weights.len() > 1;
        ClipEntry {
            centre: enclosure.bounds.centre().into(),
            radius: enclosure.radius,
            duration: samples
                .clip
                .map_or(0.0, |index| model.clips()[index].duration()),
            table: self.table,
            path: 0,
            sample_count: samples.count as u32,
            loose_radius: backend::loose_radius(&program, morph_peak, socket_radius),
            error_growth: growth * morph_peak.max(1.0),
            morph_error,
            morph_count: morphs.len() as u32,
            morph_weights: self.morph_weights,
            morph_stride: if has_changing_morphs {
                (2 * morphs.len()).div_ceil(4) as u32
            } else {
                0
            },
            padding: [0; 2],
            half_size: (enclosure.bounds.size() * 0.5).extend(0.0).into(),
        }
    }
}
