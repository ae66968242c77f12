//! Strategies for random stacks of layers, and the pose that the reference expects of each.

use std::time::Duration;

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use throng_core::{Additive, BlendSpace, ClipRef, Layer, MAX_LAYERS, Mask, Playable, Playback};

use super::models::{CLIP_COUNT, RandomModel};
use super::reference::{self, Pose};
use crate::support::any_fraction;

const MAX_ADDITIVE_LAYERS: usize = 2;
/// How far into its fades a stack is posed. No fade is shorter.
const ELAPSED_SECONDS: f32 = 1.0;

/// Layers from the bottom up, which can be played on any [`RandomModel`].
#[derive(Debug)]
pub struct Stack {
    layers: Vec<RandomLayer>,
}

#[derive(Debug)]
struct RandomLayer {
    weight: f32,
    mask: Option<BranchMask>,
    additive: Option<Additive>,
    motion: PausedMotion,
    fade: Option<Fade>,
}

/// Lets through one joint and its descendants.
#[derive(Debug)]
struct BranchMask {
    root: Index,
    weight: f32,
}

/// A clip, or a blend space of two, that stands still at one phase.
#[derive(Debug)]
struct PausedMotion {
    clips: [usize; 2],
    /// The second clip's weight. At zero, the first clip plays alone, without a blend space.
    second_weight: f32,
    phase: f32,
}

/// A cross-fade from a layer's first motion to another.
#[derive(Debug)]
struct Fade {
    to: PausedMotion,
    seconds: f32,
}

prop_compose! {
    fn any_motion()(
        clips in [0..CLIP_COUNT, 0..CLIP_COUNT],
        second_weight in prop_oneof![Just(0.0), any_fraction()],
        phase in any_fraction(),
    ) -> PausedMotion {
        PausedMotion { clips, second_weight, phase }
    }
}

prop_compose! {
    fn any_mask()(root in any::<Index>(), weight in any_fraction()) -> BranchMask {
        BranchMask { root, weight }
    }
}

prop_compose! {
    fn any_fade()(to in any_motion(), seconds in ELAPSED_SECONDS..4.0) -> Fade {
        Fade { to, seconds }
    }
}

fn any_additive() -> impl Strategy<Value = Additive> {
    select(vec![
        Additive::FirstFrame,
        Additive::RestPose,
        Additive::Clip(1.into(), 0.3),
    ])
}

prop_compose! {
    fn any_layer()(
        weight in any_fraction(),
        mask in option::of(any_mask()),
        additive in option::weighted(1.0 / 3.0, any_additive()),
        motion in any_motion(),
        fade in option::of(any_fade()),
    ) -> RandomLayer {
        RandomLayer { weight, mask, additive, motion, fade }
    }
}

pub fn any_stack() -> impl Strategy<Value = Stack> {
    select(&[0, 1, 1, 2, 4, 9, MAX_LAYERS])
        .prop_flat_map(|layer_count| vec(any_layer(), layer_count))
        .prop_map(Stack::new)
}

impl Stack {
    /// Makes the bottom layer a plain one, and limits the additive layers.
    fn new(mut layers: Vec<RandomLayer>) -> Self {
        if let Some(bottom) = layers.first_mut() {
            bottom.weight = 1.0;
            bottom.mask = None;
            bottom.additive = None;
        }
        let additive_layers = layers.iter_mut().filter(|layer| layer.additive.is_some());
        for layer in additive_layers.skip(MAX_ADDITIVE_LAYERS) {
            layer.additive = None;
        }
        Self { layers }
    }

    /// The product's playback of the stack, [`ELAPSED_SECONDS`] after it began.
    pub fn play(&self, model: &RandomModel) -> Playback {
        let mut playback = Playback::default();
        playback.bind(&model.model);
        for (index, layer) in self.layers.iter().enumerate() {
            if index > 0 {
                layer.configure(playback.layer(index), model);
            }
            layer.motion.start(playback.layer(index), 0.0);
            if let Some(fade) = &layer.fade {
                fade.to.start(playback.layer(index), fade.seconds);
            }
        }
        playback.advance(Duration::from_secs_f32(ELAPSED_SECONDS));
        assert_eq!(playback.drain_notices().collect::<Vec<_>>(), []);
        playback
    }

    /// The pose that [`Self::play`] should have.
    pub fn expected_pose(&self, model: &RandomModel) -> Pose {
        let mut pose = model.skeleton.rest.clone();
        for layer in &self.layers {
            let layer_pose = layer.expected_pose(model);
            let weight_of = |joint| layer.weight_at(model, joint);
            pose = match layer.additive {
                Some(_) => reference::add(&pose, &layer_pose, weight_of),
                None => reference::blend(&pose, &layer_pose, weight_of),
            };
        }
        pose
    }
}

impl BranchMask {
    fn root_in(&self, model: &RandomModel) -> usize {
        self.root.index(model.skeleton.rest.len())
    }
}

impl RandomLayer {
    fn configure(&self, layer: Layer, model: &RandomModel) {
        let mask = match &self.mask {
            Some(branch) => {
                let root = format!("bone{}", branch.root_in(model));
                Mask::none().with_branch(root, branch.weight)
            }
            None => Mask::all(),
        };
        let layer = layer.set_weight(self.weight).set_mask(&mask);
        if let Some(additive) = &self.additive {
            layer.set_additive(additive.clone());
        }
    }

    fn weight_at(&self, model: &RandomModel, joint: usize) -> f64 {
        let mask_weight = match &self.mask {
            Some(mask) if model.skeleton.is_in_branch(joint, mask.root_in(model)) => mask.weight,
            Some(_) => 0.0,
            None => 1.0,
        };
        f64::from(self.weight) * f64::from(mask_weight)
    }

    /// The layer's own pose, which for an additive layer is a difference.
    fn expected_pose(&self, model: &RandomModel) -> Pose {
        let pose = self.motion.expected_pose(model, &self.additive);
        let Some(fade) = &self.fade else {
            return pose;
        };
        let next_pose = fade.to.expected_pose(model, &self.additive);
        let progress = f64::from(ELAPSED_SECONDS) / f64::from(fade.seconds);
        reference::blend(&pose, &next_pose, |_| progress)
    }
}

impl PausedMotion {
    fn start(&self, layer: Layer, fade_seconds: f32) {
        let [first, second] = self.clips;
        let playable: Playable = if self.second_weight > 0.0 {
            // The space's parameter stays at zero, so these positions give the clips their weights.
            let points = [
                (first, -self.second_weight),
                (second, 1.0 - self.second_weight),
            ];
            BlendSpace::line(points).into()
        } else {
            first.into()
        };
        layer
            .restart(playable)
            .start_phase(self.phase)
            .speed(0.0)
            .fade_in(fade_seconds);
    }

    /// Its pose, or on an additive layer its difference from that layer's base pose.
    fn expected_pose(&self, model: &RandomModel, additive: &Option<Additive>) -> Pose {
        let pose = self.pose_at(model, self.phase);
        let base = match additive {
            None => return pose,
            Some(Additive::FirstFrame) => self.pose_at(model, 0.0),
            Some(Additive::Clip(ClipRef::Index(clip), time)) => {
                model.skeleton.sample(&model.clips[*clip], f64::from(*time))
            }
            Some(_) => model.skeleton.rest.clone(),
        };
        reference::difference(&pose, &base)
    }

    fn pose_at(&self, model: &RandomModel, phase: f32) -> Pose {
        let [first, second] = self.clips.map(|index| {
            let clip = &model.clips[index];
            // The product samples at an `f32` time, and a step can lie within its rounding.
            let time = (f64::from(phase) * clip.duration()) as f32;
            model.skeleton.sample(clip, time.into())
        });
        reference::blend(&first, &second, |_| self.second_weight.into())
    }
}
