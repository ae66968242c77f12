//! Measures root motion that comes from a fade, a blend space or a partial layer.
//!
//! Each clip's movement is read from its [`RootPath`], at the same cost for a step of any length.
//! That is exact for clips that do not turn, at weights that follow a cubic curve, as those of any
//! one fade do. A step is cut into a few *pieces* where it holds much of a turning clip, or of
//! several fades whose product is of a higher degree.

use std::time::Duration;

use glam::Vec4;
use smallvec::SmallVec;

use super::bone::RootInClip;
use super::motion::PreciseMotion;
use super::travel::{MAX_EXACT_DEGREE, Reading, SAMPLE_TIMES, Travel};
use crate::model::Model;
use crate::playback::clock::PlayMode;
use crate::playback::layer::{ActiveAnimation, LayerState};
use crate::root_path::{ClipPath, PathSource, RootPath};

/// A whole fade is at least this many pieces, where one piece is not exact.
const PIECES_PER_FADE: f32 = 3.0;
/// A second of a clip that turns is at least this many pieces.
const PIECES_PER_TURNING_SECOND: f32 = 16.0;
/// A higher speed gets no more pieces than this one.
const MAX_FOLLOWED_SPEED: f32 = 4.0;
/// No step has more pieces than this.
const MAX_PIECES: f32 = 256.0;

/// Measures the blended motion of one character's layers.
pub(super) struct Blend<'a> {
    pub(super) source: PathSource,
    pub(super) model: &'a Model,
    /// The paths of `source` in each of the model's clips.
    pub(super) paths: &'a [ClipPath],
}

/// A part of a step, in times from now.
struct Piece {
    /// The times at which the weights are sampled.
    sample_times: [Duration; 4],
    end: Duration,
}

impl Piece {
    /// A weight at each of the sample times.
    #[inline]
    fn sample(&self, weight_after: impl Fn(Duration) -> f32) -> Vec4 {
        let [first, second, third, fourth] = self.sample_times;
        Vec4::new(
            weight_after(first),
            weight_after(second),
            weight_after(third),
            weight_after(fourth),
        )
    }
}

impl Blend<'_> {
    /// The motion that `layers`, which all move the root, will make over the next `step`. No fade
    /// or clip may come to a stop inside it.
    pub(super) fn measure_step(&self, layers: &[&LayerState], step: Duration) -> PreciseMotion {
        let piece_count = self.piece_count(layers, step);
        let piece_length = step / piece_count;
        let piece_nanos = piece_length.as_secs_f64() * 1e9;
        let sample_offsets =
            SAMPLE_TIMES.map(|time| Duration::from_nanos((piece_nanos * (0.5 + time)) as u64));

        // Each piece starts from the readings that the one before it ended with.
        let mut readings = SmallVec::<[Reading; 4]>::new();
        for layer in layers.iter().rev() {
            for animation in layer.animations().rev() {
                readings.push(self.read(animation, Duration::ZERO));
            }
        }

        let mut motion = PreciseMotion::default();
        let mut start = Duration::ZERO;
        for number in 1..=piece_count {
            let is_last = number == piece_count;
            let piece = Piece {
                sample_times: sample_offsets.map(|offset| start + offset),
                end: if is_last { step } else { start + piece_length },
            };
            let travel = self.measure_piece(layers, &piece, &mut readings);
            motion = motion.then(travel.to_motion());
            start = piece.end;
        }
        motion
    }

    /// How many pieces a step needs: 1 or more.
    fn piece_count(&self, layers: &[&LayerState], step: Duration) -> u32 {
        let turning_rate = self.turning_pieces_per_second(layers);
        let mut fade_rate = 0.0f32;
        // The weights of several fades multiply, so their degrees add up.
        let mut degree = 0;
        for layer in layers {
            for fade in layer.running_fades() {
                fade_rate = fade_rate.max(PIECES_PER_FADE / fade.seconds());
                degree += fade.degree();
            }
        }

        let is_exact = turning_rate == 0.0 && degree <= MAX_EXACT_DEGREE;
        if is_exact {
            return 1;
        }
        let pieces_per_second = turning_rate.max(fade_rate);
        let pieces = pieces_per_second * step.as_secs_f32();
        pieces.ceil().clamp(1.0, MAX_PIECES) as u32
    }

    /// What the fastest clip that turns needs. Zero if none does.
    fn turning_pieces_per_second(&self, layers: &[&LayerState]) -> f32 {
        let mut max_speed = 0.0f32;
        for layer in layers {
            for animation in layer.animations() {
                if self.turns(animation) {
                    max_speed = max_speed.max(animation.playhead.speed().abs());
                }
            }
        }
        PIECES_PER_TURNING_SECOND * max_speed.min(MAX_FOLLOWED_SPEED)
    }

    fn turns(&self, animation: &ActiveAnimation) -> bool {
        let mode = animation.playhead.mode();
        let mut clips = animation.clips.iter();
        self.source.turn && clips.any(|clip| self.path(clip.index(), mode).turns())
    }

    /// Blends the animations' movements with the weights that blend their poses.
    ///
    /// `readings` has one for each animation, from the newest of the top layer down. They are moved
    /// on from the start of the piece to its end.
    fn measure_piece(
        &self,
        layers: &[&LayerState],
        piece: &Piece,
        readings: &mut [Reading],
    ) -> Travel {
        let mut travel = Travel::default();
        let mut readings = readings.iter_mut();

        // Each layer takes its share of the weight that those above it have left, and so does each
        // animation within a layer. A `Vec4` holds a weight at the four sample times.
        let mut left_for_layers = Vec4::ONE;
        for layer in layers.iter().rev() {
            let shown = piece.sample(|time| layer.shown_weight_after(time));
            let mut left_in_layer = left_for_layers * shown * layer.mask_weight(self.source.joint);
            left_for_layers -= left_in_layer;

            for (animation, reading) in layer.animations().rev().zip(&mut readings) {
                let faded_in = piece.sample(|time| animation.cross_fade.value_after(time));
                let weights = left_in_layer * faded_in;
                left_in_layer -= weights;

                let end = self.read(animation, piece.end);
                travel.add_weighted(reading, &end, weights);
                *reading = end;
            }
        }
        travel
    }

    /// Reads the paths of an animation's clips, at a time from now. A frozen pose never moves.
    #[inline]
    fn read(&self, animation: &ActiveAnimation, time: Duration) -> Reading {
        let mut reading = Reading::default();
        if animation.frozen_pose.is_some() {
            return reading;
        }
        let mode = animation.playhead.mode();
        let position = animation.playhead.position_after(time);
        reading.cycles = match mode {
            PlayMode::Loop | PlayMode::Once => position,
            PlayMode::PingPong => position * 0.5,
        };

        for clip in &animation.clips {
            // A path ends as it begins, so the end of a clip that plays once may wrap too.
            let phase = PlayMode::Loop.phase_at(reading.cycles + animation.offset_of(clip));
            let path = self.path(clip.index(), mode);
            let weight = f64::from(clip.weight);
            reading.per_cycle += path.per_cycle() * weight;
            reading.point.add_weighted(&path.at_phase(phase), weight);
        }
        reading
    }

    #[inline]
    fn path(&self, clip_index: usize, mode: PlayMode) -> &RootPath {
        let paths = &self.paths[clip_index];
        let path = match mode {
            PlayMode::Loop | PlayMode::Once => &paths.one_way,
            PlayMode::PingPong => &paths.there_and_back,
        };
        path.get_or_init(|| RootInClip::new(self.source, self.model, clip_index).path(mode))
    }
}
