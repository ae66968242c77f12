//! Describes a playback that only plays on through one clip, so that a GPU can keep its time.

use super::clock::PlayMode;
use super::state::Playback;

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
    /// `None` unless the pose is one clip's. Root motion may still move the model as a whole.
    #[inline]
    pub(crate) fn steady_clip(&self) -> Option<SteadyClip> {
        let clip = self.base_layer.sole_clip()?;
        if let Some(extras) = &self.extras
            && extras.affect_joints()
        {
            return None;
        }
        let playhead = &self.base_layer.playing_animation()?.playhead;
        let duration = f64::from(self.model.as_ref()?.clips()[clip].duration());
        let position = playhead.position();
        let mode = playhead.mode();
        let is_moving = !self.paused && duration > 0.0 && !playhead.is_finished();
        let rate = if is_moving {
            f64::from(playhead.speed()) / duration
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
            is_lasting: !may_finish && self.extras.is_none() && !self.base_layer.has_queued(),
        })
    }
}
