//! The questions that a game or an engine can ask of a [`Playback`] about what it is playing.
//!
//! Nothing here changes it. An engine asks the `#[inline]` ones of every character on every frame.

use std::sync::Arc;

use super::layer::LayerState;
use super::state::Playback;
use crate::id::ClipId;
use crate::model::Model;

impl Playback {
    /// The model that names are looked up in, once it is known.
    #[inline]
    pub fn model(&self) -> Option<&Arc<Model>> {
        self.model.as_ref()
    }

    /// The clip that is playing, or a blend space's heaviest. `None` until the model is known.
    pub fn clip(&self) -> Option<ClipId> {
        let model = self.model.as_ref()?;
        let clip_index = self.base_layer.playing_animation()?.heaviest_clip()?;
        Some(model.clip_at(clip_index))
    }

    /// The name of [`Self::clip`].
    pub fn clip_name(&self) -> Option<&str> {
        let model = self.model.as_ref()?;
        let clip = self.clip()?;
        Some(model.clips()[clip.index()].name())
    }

    /// See [`LayerState::time`].
    pub fn time(&self) -> f32 {
        self.base_layer.time()
    }

    /// See [`LayerState::duration`].
    pub fn duration(&self) -> Option<f32> {
        self.base_layer.duration()
    }

    /// See [`LayerState::speed`].
    pub fn speed(&self) -> f32 {
        self.base_layer.speed()
    }

    /// See [`LayerState::is_finished`].
    pub fn is_finished(&self) -> bool {
        self.base_layer.is_finished()
    }

    /// Whether any layer is inside a [window](crate::ClipAnnotations::window) with this name.
    pub fn is_in_window(&self, name: &str) -> bool {
        let mut windows = self
            .extras
            .iter()
            .flat_map(|extras| extras.windows.as_slice());
        windows.any(|open| open.name == name)
    }

    /// What a layer is playing. `None` above the highest that has been used.
    pub fn layer_state(&self, index: usize) -> Option<&LayerState> {
        self.layers().nth(index)
    }

    /// Whether the pose is made of more than one clip.
    #[inline]
    #[doc(hidden)]
    pub fn is_blending(&self) -> bool {
        if let Some(graph) = self.graph() {
            return graph.op_count() > 1;
        }
        let clip_count: usize = self.drawn().layers().map(LayerState::clip_count).sum();
        clip_count > 1
    }

    /// Whether advancing time would leave the pose as it is.
    #[inline]
    #[doc(hidden)]
    pub fn is_still(&self) -> bool {
        let extras = self.extras.as_ref();
        let is_settled = extras.is_none_or(|extras| extras.machines.is_settled());
        let written = self.written_pose();
        let is_fading_back = written.is_some_and(|written| written.weight.is_running());
        let are_clips_still =
            || self.graph().is_some() || (is_settled && self.layers().all(LayerState::is_still));
        self.paused || (!is_fading_back && are_clips_still())
    }
}
