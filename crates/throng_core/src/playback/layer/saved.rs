//! A layer as the second version of the saved format has it: exactly, with every fade.

use std::sync::Arc;

use glam::Vec2;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::animation::ActiveAnimation;
use super::change::MAX_OUTGOING;
use super::settings::{Additive, AdditiveReference, LayerSettings};
use super::state::LayerState;
use super::still_pose::SavedPose;
use crate::playback::clock::SavedPlayhead;
use crate::playback::fade::Fade;
use crate::playback::mask::Mask;
use crate::playback::request::{Playable, Request, Start};

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedLayer {
    /// Oldest first, so the last is the current one.
    animations: Vec<SavedAnimation>,
    queue: Vec<Request>,
    one_shot_fade: Option<f32>,
    layer_fade: Fade,
    blend_position: Vec2,
    settings: Option<SavedSettings>,
}

#[derive(Serialize, Deserialize)]
struct SavedAnimation {
    what: Playable,
    blend_position: Vec2,
    playhead: SavedPlayhead,
    cross_fade: Fade,
    early_start: Option<Start>,
    still_pose: Option<SavedPose>,
}

#[derive(Serialize, Deserialize)]
struct SavedSettings {
    weight: Fade,
    mask: Option<Mask>,
    additive: Option<Additive>,
}

impl SavedLayer {
    pub(crate) fn save(layer: &LayerState) -> Self {
        Self {
            animations: layer.animations().map(SavedAnimation::save).collect(),
            queue: layer.queue.iter().cloned().collect(),
            one_shot_fade: layer.one_shot_fade,
            layer_fade: layer.layer_fade,
            blend_position: layer.blend_position,
            settings: layer.settings().map(SavedSettings::save),
        }
    }

    /// The layer, with no model bound. `None` if no layer could have been saved like this.
    pub(crate) fn load(self) -> Option<LayerState> {
        let is_fade_length = |seconds: f32| seconds.is_finite() && seconds >= 0.0;
        let is_valid = self.animations.len() <= MAX_OUTGOING + 1
            && self.queue.iter().all(|request| request.check(None).is_ok())
            && self.one_shot_fade.is_none_or(is_fade_length)
            && self.layer_fade.is_valid()
            && self.blend_position.is_finite();
        if !is_valid {
            return None;
        }

        let animations = self.animations.into_iter().map(SavedAnimation::load);
        let mut outgoing: Vec<ActiveAnimation> = animations.collect::<Option<_>>()?;
        let settings = match self.settings {
            Some(settings) => Some(Box::new(settings.load()?)),
            None => None,
        };
        Some(LayerState {
            current: outgoing.pop(),
            outgoing,
            queue: self.queue.into(),
            one_shot_fade: self.one_shot_fade,
            layer_fade: self.layer_fade,
            blend_position: self.blend_position,
            settings,
        })
    }
}

impl SavedAnimation {
    fn save(animation: &ActiveAnimation) -> Self {
        Self {
            what: animation.playable.clone(),
            blend_position: animation.blend_position,
            playhead: animation.playhead.save(),
            cross_fade: animation.cross_fade,
            early_start: animation.early_start,
            still_pose: animation.frozen_pose.as_ref().map(|pose| pose.save()),
        }
    }

    fn load(self) -> Option<ActiveAnimation> {
        let mut request = Request::new(self.what);
        request.start = self.early_start;
        request.check(None).ok()?;
        if !self.cross_fade.is_valid() || !self.blend_position.is_finite() {
            return None;
        }
        let frozen_pose = match self.still_pose {
            Some(pose) => Some(Arc::new(pose.load()?)),
            None => None,
        };
        Some(ActiveAnimation {
            playable: request.what,
            clips: SmallVec::new(),
            blend_position: self.blend_position,
            playhead: self.playhead.load()?,
            cross_fade: self.cross_fade,
            early_start: self.early_start,
            frozen_pose,
        })
    }
}

impl SavedSettings {
    fn save(settings: &LayerSettings) -> Self {
        let additive = settings.additive.as_ref();
        Self {
            weight: settings.weight,
            mask: settings.mask().cloned(),
            additive: additive.map(|reference| reference.pose.clone()),
        }
    }

    fn load(self) -> Option<LayerSettings> {
        let mut settings = LayerSettings::default();
        settings.weight = self.weight;
        if let Some(mask) = &self.mask {
            settings.set_mask(mask, None).ok()?;
        }
        settings.additive = self.additive.map(AdditiveReference::new);
        if let Some(reference) = &settings.additive {
            reference.check_time().ok()?;
        }
        self.weight.is_valid().then_some(settings)
    }
}
