//! The second version of the saved format. It is exact: a playback that is loaded from it goes on,
//! bit for bit, as the one that was saved does.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::error::Quantity;
use crate::id::{BoneRef, ClipId, ClipRef};
use crate::limits::MAX_LAYERS;
use crate::playback::layer::SavedLayer;
use crate::playback::machine::SavedMachines;
use crate::playback::root_motion::RootMotion;
use crate::playback::state::Playback;
use crate::playback::steering::Steer;
use crate::playback::time_scale::TimeScale;
use crate::playback::windows::OpenWindow;

/// Why a playback cannot be loaded.
#[derive(Debug, thiserror::Error)]
pub(super) enum Damage {
    #[error("the saved animator has {0} layers, and must have from 1 to {MAX_LAYERS}")]
    LayerCount(usize),
    #[error("layer {0} of the saved animator has a time, a speed or a fade that is out of range")]
    Layer(usize),
    #[error(
        "the saved animator has a time scale, a window or a state machine that is out of range"
    )]
    Other,
    #[error("the written pose of the saved animator has a bone or a weight that is out of range")]
    WrittenPose,
}

/// Its tuples are stored as tuples, so they cannot become structs.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct V2 {
    paused: bool,
    time_scale: TimeScale,
    /// From the base layer up.
    layers: Vec<SavedLayer>,
    machines: SavedMachines,
    /// Each of its own events' clip, time in seconds and name.
    events: Vec<(ClipRef, f32, SmolStr)>,
    /// Each open window's layer, clip and name.
    windows: Vec<(usize, ClipId, SmolStr)>,
    root_motion: Option<RootMotion>,
    unapplied_travel: Vec3,
    /// The name and the weight of each morph target that is overridden.
    morphs: Vec<(SmolStr, f32)>,
    /// In the order in which they apply.
    steering: Vec<(BoneRef, Steer)>,
}

impl V2 {
    pub(super) fn save(playback: &Playback) -> Self {
        let mut saved = Self {
            paused: playback.paused,
            layers: playback.layers().map(SavedLayer::save).collect(),
            ..Self::default()
        };
        let Some(extras) = &playback.extras else {
            return saved;
        };

        saved.time_scale = extras.time_scale;
        saved.machines = extras.machines.save();
        for event in extras.events.as_slice() {
            let saved_event = (event.clip.clone(), event.time, event.name.clone());
            saved.events.push(saved_event);
        }
        for open in extras.windows.as_slice() {
            saved
                .windows
                .push((open.layer, open.clip, open.name.clone()));
        }
        if let Some(tracker) = &extras.root_motion {
            saved.root_motion = Some(tracker.settings().clone());
            saved.unapplied_travel = tracker.unapplied_travel;
        }
        for morph in extras.morphs.as_slice() {
            saved.morphs.push((morph.name.clone(), morph.weight));
        }
        for steered in extras.steering.as_slice() {
            saved.steering.push((steered.bone.clone(), steered.steer));
        }
        saved
    }

    /// A new playback, which has no model yet.
    pub(super) fn load(self) -> Result<Playback, Damage> {
        self.check()?;
        let mut playback = Playback {
            paused: self.paused,
            ..Playback::default()
        };
        for (index, layer) in self.layers.into_iter().enumerate() {
            let layer = layer.load().ok_or(Damage::Layer(index))?;
            match index {
                0 => playback.base_layer = layer,
                _ => playback.extras_mut().upper_layers.push(layer),
            }
        }

        // Most have none of the rest, and then get no extras.
        if self.time_scale != TimeScale::default() {
            playback.extras_mut().time_scale = self.time_scale;
        }
        if !self.machines.is_empty() {
            playback.extras_mut().machines = self.machines.load();
        }
        for (clip, time, name) in self.events {
            playback.add_event(clip, time, name);
        }
        for (layer, clip, name) in self.windows {
            let open = OpenWindow { layer, clip, name };
            playback.extras_mut().windows.restore(open);
        }
        if let Some(settings) = self.root_motion {
            playback.set_root_motion(settings);
        }
        if let Some(travel) = playback.unapplied_travel() {
            *travel = self.unapplied_travel;
        }
        for (name, weight) in self.morphs {
            playback.set_morph(&name, weight);
        }
        for (bone, steer) in self.steering {
            playback.steer(bone, steer);
        }
        Ok(playback)
    }

    fn check(&self) -> Result<(), Damage> {
        let layer_count = self.layers.len();
        if !(1..=MAX_LAYERS).contains(&layer_count) {
            return Err(Damage::LayerCount(layer_count));
        }
        let is_valid = Quantity::Speed.not_negative(self.time_scale.factor).is_ok()
            && self.windows.iter().all(|&(layer, ..)| layer < layer_count)
            && self.machines.is_valid(layer_count)
            && self.unapplied_travel.is_finite();
        is_valid.then_some(()).ok_or(Damage::Other)
    }
}
