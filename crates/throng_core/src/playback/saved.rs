//! How a [`Playback`] is saved and loaded.
//!
//! What is saved is what was asked for, by name where names were given, and loading asks for it
//! again. So a saved file is checked like any request. Fades are saved as finished, and notices and
//! uncollected root motion are left out.
//!
//! `Request`, `Mask`, `Steer` and `RootMotion` are part of the format, private fields included. To
//! change one, first give `V1` a copy of it. The test that reads `tests/all/playback_v1.json` fails
//! if that is forgotten.

use glam::Vec2;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smol_str::SmolStr;

use super::layer::{ActiveAnimation, Additive, LayerSettings, LayerState};
use super::mask::Mask;
use super::request::{Request, Start, When};
use super::root_motion::RootMotion;
use super::state::Playback;
use super::steering::Steer;
use crate::id::{BoneRef, ClipRef};

impl Serialize for Playback {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Saved::V1(V1::save(self)).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Playback {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Saved::V1(saved) = Saved::deserialize(deserializer)?;
        Ok(saved.load())
    }
}

/// The versions of the format. One that has been released never changes. A new one gets a variant,
/// and the old ones get a way to become it.
#[derive(Serialize, Deserialize)]
enum Saved {
    V1(V1),
}

/// The first version. Its tuples are stored as tuples, so they cannot become structs.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct V1 {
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
    fn save(playback: &Playback) -> Self {
        let mut saved = Self {
            paused: playback.paused,
            layers: playback.layers().map(SavedLayer::save).collect(),
            ..Self::default()
        };
        let Some(extras) = &playback.extras else {
            return saved;
        };

        for event in extras.events.as_slice() {
            let saved_event = (event.clip.clone(), event.time, event.name.clone());
            saved.events.push(saved_event);
        }
        if let Some(tracker) = &extras.root_motion {
            saved.root_motion = Some(tracker.settings().clone());
        }
        for morph in extras.morphs.as_slice() {
            saved.morphs.push((morph.name.clone(), morph.weight));
        }
        for steered in extras.steering.as_slice() {
            saved.steering.push((steered.bone.clone(), steered.steer));
        }
        saved
    }

    /// Makes every saved request of a new playback, which has no model yet.
    fn load(self) -> Playback {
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
    clips: Vec<Request>,
    /// Whether the playing clip has moved since it started or jumped. If so, events at the saved
    /// phase, and the clip's end, have already been reported.
    has_moved: bool,
    blend_position: Vec2,
    /// `None` for a layer whose weight, mask and additive reference were never set.
    weight: Option<f32>,
    mask: Option<Mask>,
    additive: Option<Additive>,
}

impl SavedLayer {
    fn save(layer: &LayerState) -> Self {
        let playing = layer.playing_animation();
        let mut clips = Vec::from_iter(playing.map(request_to_resume));
        clips.extend(layer.queued().cloned());

        Self {
            clips,
            has_moved: playing.is_some_and(|animation| animation.playhead.has_moved()),
            blend_position: layer.blend_position(),
            weight: layer.settings().map(LayerSettings::target_weight),
            mask: layer.settings().and_then(LayerSettings::mask).cloned(),
            additive: layer.additive().map(|reference| reference.pose.clone()),
        }
    }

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
        for request in self.clips {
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

/// The request that cuts to `animation` at the place where it is.
fn request_to_resume(animation: &ActiveAnimation) -> Request {
    let playhead = &animation.playhead;
    let start = match animation.pending_seek_seconds {
        Some(seconds) => Start::Seconds(seconds),
        None => Start::Phase(playhead.position_in_cycle() as f32),
    };
    Request {
        mode: playhead.mode(),
        speed: playhead.speed(),
        start: Some(start),
        ..Request::new(animation.playable.clone())
    }
}
