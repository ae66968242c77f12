//! The first version of the saved format, which is only read. It has what was asked for, and loading
//! asks for that again. Fades were saved as finished.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::id::{BoneRef, ClipRef};
use crate::playback::clock::PlayMode;
use crate::playback::fade::Easing;
use crate::playback::layer::Additive;
use crate::playback::mask::Mask;
use crate::playback::request::{Playable, Request, Start, When};
use crate::playback::root_motion::RootMotion;
use crate::playback::state::Playback;
use crate::playback::steering::Steer;

/// Its tuples are stored as tuples, so they cannot become structs.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct V1 {
    paused: bool,
    /// From the base layer up.
    layers: Vec<SavedLayer>,
    /// Each event's clip, its time in seconds and its name.
    events: Vec<(ClipRef, f32, SmolStr)>,
    root_motion: Option<RootMotion>,
    /// The name and the weight of each morph target that is overridden.
    morphs: Vec<(SmolStr, f32)>,
    /// In the order in which they apply.
    steering: Vec<(BoneRef, Steer)>,
}

impl V1 {
    /// Makes every saved request of a new playback, which has no model yet.
    pub(super) fn load(self) -> Playback {
        let mut playback = Playback {
            paused: self.paused,
            ..Playback::default()
        };
        for (index, layer) in self.layers.into_iter().enumerate() {
            layer.load(&mut playback, index);
        }
        for (clip, time, name) in self.events {
            playback.add_event(clip, time, name);
        }
        if let Some(settings) = self.root_motion {
            playback.set_root_motion(settings);
        }
        for (name, weight) in self.morphs {
            playback.set_morph(&name, weight);
        }
        for (bone, steer) in self.steering {
            playback.steer(bone, steer);
        }
        playback
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct SavedLayer {
    /// What is playing, then what is queued.
    clips: Vec<SavedRequest>,
    /// Whether the playing clip has moved since it started or jumped. If so, events at the saved
    /// phase, and the clip's end, have already been reported.
    has_moved: bool,
    blend_position: Vec2,
    /// `None` for a layer whose weight, mask and additive reference were never set.
    weight: Option<f32>,
    mask: Option<Mask>,
    additive: Option<Additive>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Request")]
struct SavedRequest {
    what: Playable,
    mode: PlayMode,
    speed: f32,
    start: Option<Start>,
    fade: f32,
    easing: Easing,
}

impl SavedLayer {
    fn load(self, playback: &mut Playback, index: usize) {
        playback.layer(index).set_blend_2d(self.blend_position);
        if let Some(weight) = self.weight {
            playback.layer(index).set_weight(weight);
        }
        if let Some(mask) = &self.mask {
            playback.layer(index).set_mask(mask);
        }
        if let Some(reference) = self.additive {
            playback.layer(index).set_additive(reference);
        }

        // The first finds the layer empty and starts at once, and the others wait behind it.
        for saved in self.clips {
            let request = Request {
                mode: saved.mode,
                speed: saved.speed,
                start: saved.start,
                fade: saved.fade,
                easing: saved.easing,
                ..Request::new(saved.what)
            };
            playback.submit(index, request, When::Queued);
        }
        playback.change_layer(index, |layer, _| {
            if let Some(playhead) = layer.playhead_mut() {
                playhead.set_has_moved(self.has_moved);
            }
            Ok(())
        });
    }
}
