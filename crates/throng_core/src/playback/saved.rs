//! How a [`Playback`] is stored.
//!
//! What is saved is what was asked for, by name where names were given, and loading asks for it
//! again. So a saved file is checked like any request. Fades are saved as finished, and notices and
//! uncollected root motion are left out.
//!
//! `Request`, `Mask`, `Steer` and `RootMotion` are part of the format, private fields included. To
//! change one, first give `V1` a copy. `tests/playback_v1.json` fails if that is forgotten.

use glam::Vec2;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smol_str::SmolStr;

use super::control::When;
use super::entry::{Request, Start};
use super::{Additive, LayerState, Mask, Playback, RootMotion, Steer};
use crate::id::{BoneRef, ClipRef};

/// A released version never changes. A new one gets a variant, and the old ones a way to become it.
#[derive(Serialize, Deserialize)]
enum Saved {
    V1(V1),
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct V1 {
    paused: bool,
    layers: Vec<SavedLayer>,
    events: Vec<(ClipRef, f32, SmolStr)>,
    root_motion: Option<RootMotion>,
    morphs: Vec<(SmolStr, f32)>,
    steering: Vec<(BoneRef, Steer)>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct SavedLayer {
    /// What is playing, then what is queued.
    clips: Vec<Request>,
    /// Events at the saved phase, and the clip's end, have already been reported.
    has_moved: bool,
    blend_position: Vec2,
    weight: Option<f32>,
    mask: Option<Mask>,
    additive: Option<Additive>,
}

impl From<&LayerState> for SavedLayer {
    fn from(layer: &LayerState) -> Self {
        let playing = layer.active().map(|entry| Request {
            mode: entry.playhead.mode(),
            speed: entry.playhead.speed(),
            start: Some(entry.pending_seek.map_or(
                Start::Phase(entry.playhead.place_in_cycle()),
                Start::Seconds,
            )),
            ..Request::new(entry.what.clone())
        });
        Self {
            clips: playing
                .into_iter()
                .chain(layer.queue.iter().cloned())
                .collect(),
            has_moved: layer.active().is_some_and(|entry| !entry.playhead.fresh),
            blend_position: layer.position,
            weight: layer.style.as_ref().map(|style| style.weight.target()),
            mask: layer
                .style
                .as_ref()
                .and_then(|style| Some(style.mask.as_ref()?.0.clone())),
            additive: layer.additive().map(|(reference, _)| reference.clone()),
        }
    }
}

impl Serialize for Playback {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut saved = V1 {
            paused: self.paused,
            layers: self.layers().map(SavedLayer::from).collect(),
            ..V1::default()
        };
        if let Some(extras) = &self.extras {
            saved.events = extras
                .markers
                .iter()
                .map(|marker| (marker.clip.clone(), marker.time, marker.name.clone()))
                .collect();
            saved.root_motion = extras.root.as_ref().map(|root| root.settings.clone());
            saved.morphs = extras.morphs.clone();
            saved.steering = extras
                .steers
                .iter()
                .map(|steered| (steered.bone.clone(), steered.steer))
                .collect();
        }
        Saved::V1(saved).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Playback {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Saved::V1(saved) = Saved::deserialize(deserializer)?;
        let mut playback = Self {
            paused: saved.paused,
            ..Self::default()
        };
        for (
            index,
            SavedLayer {
                clips,
                has_moved,
                blend_position,
                weight,
                mask,
                additive,
            },
        ) in saved.layers.into_iter().enumerate()
        {
            playback.layer(index).set_blend_2d(blend_position);
            weight.map(|weight| playback.layer(index).set_weight(weight));
            mask.map(|mask| playback.layer(index).set_mask(&mask));
            additive.map(|reference| playback.layer(index).set_additive(reference));
            clips
                .into_iter()
                .for_each(|request| playback.layer(index).submit(request, When::Afterwards));
            playback.layer(index).change(|layer, _| {
                layer
                    .current
                    .iter_mut()
                    .for_each(|entry| entry.playhead.fresh = !has_moved);
                Ok(())
            });
        }
        saved
            .events
            .into_iter()
            .for_each(|(clip, time, name)| _ = playback.add_event(clip, time, name));
        saved
            .root_motion
            .map(|settings| playback.set_root_motion(settings));
        saved
            .morphs
            .into_iter()
            .for_each(|(name, weight)| _ = playback.set_morph(&name, weight));
        saved
            .steering
            .into_iter()
            .for_each(|(bone, steer)| _ = playback.steer(bone, steer));
        Ok(playback)
    }
}
