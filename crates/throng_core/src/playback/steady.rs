//! Describes a playback that is simple enough for a GPU to keep its time.

use std::sync::Arc;

use super::clock::PlayMode;
use super::layer::LayerState;
use super::plain::PlainPlayback;
use super::state::Playback;
use crate::model::Model;

/// One clip, and how its time moves for as long as nobody changes the playback.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SteadyClip {
    /// The clip's index in the model.
    pub clip: usize,
    /// The time in the clip now, in seconds.
    pub time: f32,
    /// The place in a cycle, in lengths of the clip: in 0..1, or 0..2 for a ping-pong.
    pub position: f64,
    /// Lengths of the clip in each second. It is zero while time stands still.
    pub rate: f64,
    /// What it does at its ends.
    pub mode: PlayMode,
    /// Whether time alone can never make it anything else, and the model has no root motion.
    pub is_lasting: bool,
}

impl Playback {
    /// A playback that is bound to `model`, and plays what `plain` does.
    pub(crate) fn from_plain(plain: &PlainPlayback, model: &Arc<Model>) -> Self {
        Self {
            model: Some(model.clone()),
            base_layer: LayerState::from_plain(plain, model),
            ..Self::default()
        }
    }

    /// Whether anything but the base layer has a part in the pose.
    fn has_more_than_base_layer(&self) -> bool {
        let mut upper_layers = self.layers().skip(1);
        let has_upper_layer = upper_layers.any(|layer| !layer.is_empty() && layer.weight() > 0.0);
        let extras = self.extras.as_ref();
        let is_steered = extras.is_some_and(|extras| extras.has_joint_changes());
        has_upper_layer || is_steered || self.graph().is_some()
    }

    pub(crate) fn shows_only_base_layer(&self) -> bool {
        !self.has_more_than_base_layer() && !self.base_layer.is_fading()
    }

    /// `None` until it is bound, and if it takes more than one clip and one cross-fade.
    pub(crate) fn to_plain(&self) -> Option<PlainPlayback> {
        self.model.as_ref()?;
        if self.has_more_than_base_layer() {
            return None;
        }
        let mut plain = self.base_layer.to_plain()?;
        let time_scale = if self.paused { 0.0 } else { self.time_scale() };
        if time_scale != 1.0 {
            // A plain playback can change the speed of a clip, but not that of a fade.
            if plain.fade.is_some() {
                return None;
            }
            plain.current.speed *= time_scale;
        }
        Some(plain)
    }

    /// `None` unless the pose is one clip's. Root motion may still move the model as a whole.
    #[inline]
    pub(crate) fn steady_clip(&self) -> Option<SteadyClip> {
        let drawn = self.drawn();
        let clip = drawn.base_layer.sole_clip()?;
        if let Some(extras) = &self.extras
            && extras.affect_joints()
        {
            return None;
        }
        let animation = drawn.base_layer.playing_animation()?;
        let playhead = &animation.playhead;
        let duration = f64::from(self.model.as_ref()?.clips()[clip].duration());
        let position = playhead.position() + animation.offset_of(&animation.clips[0]);
        let mode = playhead.mode();
        let is_moving = !drawn.paused && duration > 0.0 && !playhead.is_finished();
        let rate = if is_moving {
            f64::from(playhead.speed()) * f64::from(drawn.time_scale()) / duration
        } else {
            0.0
        };
        let may_finish = is_moving && mode == PlayMode::Once;
        let phase = mode.phase_at(position);
        Some(SteadyClip {
            clip,
            time: (phase * duration) as f32,
            position: match mode {
                PlayMode::Loop | PlayMode::Once => phase,
                PlayMode::PingPong => mode.wrap(position),
            },
            rate,
            mode,
            is_lasting: !may_finish && self.time_moves_only_base_layer(),
        })
    }
}
