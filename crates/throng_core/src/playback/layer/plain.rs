//! Converts between a layer and a [`PlainPlayback`].

use glam::Vec2;

use super::animation::ActiveAnimation;
use super::state::LayerState;
use crate::model::Model;
use crate::playback::fade::Fade;
use crate::playback::plain::{ClipClock, CrossFade, PlainPlayback};
use crate::playback::request::Request;

impl LayerState {
    /// A layer that shows the same pose, and goes on as `plain` does.
    pub(crate) fn from_plain(plain: &PlainPlayback, model: &Model) -> Self {
        let mut layer = Self::default();
        let Some(mut current) = ActiveAnimation::from_clock(&plain.current, model) else {
            return layer;
        };
        layer.layer_fade = Fade::constant(1.0);
        if let Some(fade) = &plain.fade {
            match ActiveAnimation::from_clock(&fade.outgoing, model) {
                Some(outgoing) => {
                    layer.outgoing.push(outgoing);
                    current.cross_fade = fade.incoming_weight();
                }
                // With nothing to cross-fade from, a whole layer fades in over the rest pose.
                None => layer.layer_fade = fade.incoming_weight(),
            }
        }
        layer.current = Some(current);
        layer
    }

    /// `None` if its pose takes more than one clip and one cross-fade, or a clip is queued.
    pub(crate) fn to_plain(&self) -> Option<PlainPlayback> {
        if self.has_queued() {
            return None;
        }
        let Some(current) = &self.current else {
            return Some(PlainPlayback::REST);
        };
        let (outgoing, weight) = match self.outgoing.as_slice() {
            [] => (ClipClock::REST, self.layer_fade),
            [outgoing] if !self.layer_fade.is_running() => (outgoing.clock()?, current.cross_fade),
            _ => return None,
        };
        let mut plain = PlainPlayback {
            current: current.clock()?,
            fade: None,
        };
        if weight.is_running() {
            let (length, easing) = weight.shape_of_rise()?;
            plain.fade = Some(Box::new(CrossFade {
                outgoing,
                length,
                remaining: weight.remaining(),
                easing,
            }));
        }
        Some(plain)
    }
}

impl ActiveAnimation {
    /// `None` for the rest pose.
    fn from_clock(clock: &ClipClock, model: &Model) -> Option<Self> {
        let clip = model.clip_id(clock.clip? as usize).ok()?;
        let mut request = Request::new(clip.into());
        request.mode = clock.mode;
        request.speed = clock.speed;
        let mut animation = Self::new(request, Some(model), Vec2::ZERO);
        animation.playhead.seek_phase(clock.position);
        Some(animation)
    }

    /// `None` unless it is one clip.
    fn clock(&self) -> Option<ClipClock> {
        let ([clip], None) = (self.clips.as_slice(), &self.frozen_pose) else {
            return None;
        };
        let mode = self.playhead.mode();
        Some(ClipClock {
            clip: Some(clip.index() as u32),
            position: mode.wrap(self.playhead.position() + self.offset_of(clip)),
            speed: self.playhead.speed(),
            mode,
        })
    }
}
