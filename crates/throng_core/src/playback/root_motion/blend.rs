//! Measures root motion that comes from a fade, a blend space or a partial layer.
//!
//! Each clip's movement is read from its [`RootPath`], at the same cost for a step of any length.
//! That is exact for clips that do not turn, at weights that change evenly. A step is cut into a
//! few *pieces* where it holds much of a fade or of a turning clip, which are only nearly even.

use std::sync::OnceLock;
use std::time::Duration;

use super::bone::RootInClip;
use super::motion::PreciseMotion;
use super::travel::{Ramp, Travel};
use crate::model::Model;
use crate::playback::layer::{ActiveAnimation, LayerState};
use crate::root_path::{PathSource, RootPath};

/// A whole fade is at least this many pieces, where the weights follow a curve. That is nearly
/// straight in each.
const PIECES_PER_FADE: f32 = 12.0;
/// A second of a clip that turns is at least this many pieces.
const PIECES_PER_TURNING_SECOND: f32 = 32.0;
/// A higher speed gets no more pieces than this one.
const MAX_FOLLOWED_SPEED: f32 = 4.0;
/// No step has more pieces than this.
const MAX_PIECES: f32 = 256.0;

/// Measures the blended motion of one character's layers.
pub(super) struct Blend<'a> {
    pub(super) source: PathSource,
    pub(super) model: &'a Model,
    /// The path of `source` in each of the model's clips.
    pub(super) paths: &'a [OnceLock<RootPath>],
}

/// The start, the middle and the end of a piece, as times from now.
type Piece = [Duration; 3];

impl Blend<'_> {
    /// The motion that `layers`, which all move the root, will make over the next `step`. No fade
    /// or clip may come to a stop inside it.
    pub(super) fn measure_step(&self, layers: &[&LayerState], step: Duration) -> PreciseMotion {
        let piece_count = self.piece_count(layers, step);
        let piece_length = step / piece_count;
        let half_length = piece_length / 2;

        let mut motion = PreciseMotion::default();
        let mut start = Duration::ZERO;
        for number in 1..=piece_count {
            let is_last = number == piece_count;
            let end = if is_last { step } else { start + piece_length };
            let travel = self.measure_piece(layers, [start, start + half_length, end]);
            motion = motion.then(travel.to_motion());
            start = end;
        }
        motion
    }

    /// How many pieces a step needs: 1 or more.
    fn piece_count(&self, layers: &[&LayerState], step: Duration) -> u32 {
        let turning_rate = self.turning_pieces_per_second(layers);
        let mut fade_rate = 0.0f32;
        let mut fade_count = 0;
        let mut is_eased = false;
        for layer in layers {
            for fade in layer.running_fades() {
                fade_rate = fade_rate.max(PIECES_PER_FADE / fade.seconds());
                fade_count += 1;
                is_eased |= !fade.is_linear();
            }
        }

        // The weights of several fades multiply, which makes a curve even if each is linear.
        let is_exact = turning_rate == 0.0 && fade_count <= 1 && !is_eased;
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
        let mut clips = animation.clips.iter();
        self.source.turn && clips.any(|clip| self.path(clip.index()).turns())
    }

    /// Blends the clips' movements with the weights that blend their poses.
    fn measure_piece(&self, layers: &[&LayerState], piece: Piece) -> Travel {
        let mut blended = Travel::default();
        for layer in layers {
            let mut layer_travel = Travel::default();
            for animation in layer.animations() {
                let travel = self.measure_animation(animation, piece);
                let weights = piece.map(|time| animation.cross_fade.value_after(time));
                layer_travel = layer_travel.lerp(travel, Ramp::through(weights));
            }
            let mask_weight = layer.mask_weight(self.source.joint);
            let weights = piece.map(|time| layer.shown_weight_after(time) * mask_weight);
            blended = blended.lerp(layer_travel, Ramp::through(weights));
        }
        blended
    }

    /// The weighted mean of the movements of an animation's clips. A frozen pose has none.
    fn measure_animation(&self, animation: &ActiveAnimation, piece: Piece) -> Travel {
        let mut mean = Travel::default();
        if animation.frozen_pose.is_some() {
            return mean;
        }
        let [start_time, _, end_time] = piece;
        let playhead = &animation.playhead;
        let start = playhead.position_after(start_time);
        let end = playhead.position_after(end_time);
        for clip in &animation.clips {
            let travel = Travel::along(self.path(clip.index()), playhead.mode(), start, end);
            mean.add_weighted(travel, clip.weight);
        }
        mean
    }

    fn path(&self, clip_index: usize) -> &RootPath {
        let measure = || RootInClip::new(self.source, self.model, clip_index).path();
        self.paths[clip_index].get_or_init(measure)
    }
}
