//! Reads the curves that a game has put on clips, blended as the pose is.

use super::layer::{ActiveAnimation, LayerState};
use super::state::Playback;
use crate::model::Model;

/// A blend of clips, of which only some may have the curve.
#[derive(Clone, Copy, Default)]
struct Sample {
    /// The sum of their values, each times its weight.
    value: f32,
    /// The sum of their weights, in 0..=1.
    coverage: f32,
}

impl Playback {
    /// The value of the [curve](crate::ClipAnnotations::curve) with this name, over all that is
    /// playing. A clip without it counts as zero, or on an upper layer leaves it to those below. `None`
    /// if no clip of the model has such a curve, and until the model is known.
    pub fn curve(&self, name: &str) -> Option<f32> {
        let model = self
            .model
            .as_deref()
            .filter(|model| model.has_curve(name))?;
        let mut value = 0.0;
        for layer in self.layers() {
            let sample = sample_layer(layer, name, model);
            let weight = layer.shown_weight();
            if !layer.is_additive() {
                value *= 1.0 - weight * sample.coverage;
            }
            value += weight * sample.value;
        }
        Some(value)
    }
}

fn sample_layer(layer: &LayerState, name: &str, model: &Model) -> Sample {
    let mut blend = Sample::default();
    for animation in layer.animations() {
        let sample = sample_animation(animation, name, model);
        let weight = animation.cross_fade.value();
        blend.value += (sample.value - blend.value) * weight;
        blend.coverage += (sample.coverage - blend.coverage) * weight;
    }
    blend
}

fn sample_animation(animation: &ActiveAnimation, name: &str, model: &Model) -> Sample {
    let mut sample = Sample::default();
    for clip in &animation.clips {
        let time = animation.time_in(clip, model);
        if let Some(value) = model.marks(clip.index()).sample_curve(name, time) {
            sample.value += value * clip.weight;
            sample.coverage += clip.weight;
        }
    }
    sample
}
