//! Keeps track of the windows that a character is in, so that each one that begins also ends.
//!
//! A window is *open* while a layer's current clip is inside it. Time is cut at the edges of windows,
//! so looking before and after each step finds even one that is shorter than a frame.

use std::time::Duration;

use smol_str::SmolStr;

use super::layer::{ActiveAnimation, LayerState};
use super::notice::Notice;
use crate::id::ClipId;
use crate::model::Model;

#[derive(Clone, Debug)]
pub(super) struct OpenWindow {
    pub(super) layer: usize,
    pub(super) clip: ClipId,
    pub(super) name: SmolStr,
}

/// In the order in which they began.
#[derive(Clone, Debug, Default)]
pub(super) struct OpenWindows(Vec<OpenWindow>);

/// The names of the windows that an animation's heaviest clip is inside.
fn windows_around<'a>(
    animation: &'a ActiveAnimation,
    model: &'a Model,
) -> impl Iterator<Item = &'a SmolStr> {
    let (marks, offset) = animation.heaviest_marks(model);
    let windows = marks.windows.iter();
    windows
        .filter(move |window| {
            animation
                .playhead
                .is_between(window.start - offset, window.end - offset)
        })
        .map(|window| &window.name)
}

/// The time until a layer enters or leaves a window, or `limit` if that is sooner.
pub(super) fn time_until_edge(layer: &LayerState, model: &Model, limit: Duration) -> Duration {
    let Some(animation) = layer.playing_animation() else {
        return limit;
    };
    let (marks, offset) = animation.heaviest_marks(model);
    let mut time = limit;
    for window in &marks.windows {
        for edge in [window.start, window.end] {
            time = animation.playhead.time_until_phase(edge - offset, time);
        }
    }
    time
}

impl OpenWindows {
    #[inline]
    pub(super) fn as_slice(&self) -> &[OpenWindow] {
        &self.0
    }

    /// Adds a window that was open when the playback was saved, without a notice.
    pub(super) fn restore(&mut self, open: OpenWindow) {
        self.0.push(open);
    }

    /// Opens the windows that a layer's animation is inside, and ends those that it has left.
    pub(super) fn follow(
        &mut self,
        layer: usize,
        animation: &ActiveAnimation,
        model: &Model,
        notices: &mut Vec<Notice>,
    ) {
        let has_left = |open: &mut OpenWindow| {
            open.layer == layer && !windows_around(animation, model).any(|name| *name == open.name)
        };
        for open in self.0.extract_if(.., has_left) {
            notices.push(open.ended(false));
        }

        let Some(clip_index) = animation.heaviest_clip() else {
            return;
        };
        for name in windows_around(animation, model) {
            if !self.is_open(layer, name) {
                let clip = model.clip_at(clip_index);
                let name = name.clone();
                self.0.push(OpenWindow {
                    layer,
                    clip,
                    name: name.clone(),
                });
                notices.push(Notice::WindowBegan { layer, clip, name });
            }
        }
    }

    /// Ends the windows of a layer whose clip has been stopped, replaced or moved by a request.
    pub(super) fn end_interrupted(
        &mut self,
        layer: usize,
        state: &LayerState,
        model: &Model,
        notices: &mut Vec<Notice>,
    ) {
        let animation = state.playing_animation();
        let carried_on = animation.filter(|animation| animation.playhead.has_moved());
        let is_interrupted = |open: &mut OpenWindow| {
            let is_still_inside = carried_on.is_some_and(|animation| {
                animation.heaviest_clip() == Some(open.clip.index())
                    && windows_around(animation, model).any(|name| *name == open.name)
            });
            open.layer == layer && !is_still_inside
        };
        for open in self.0.extract_if(.., is_interrupted) {
            notices.push(open.ended(true));
        }
    }

    /// Gives a layer's windows the id that their clip has in another model.
    pub(super) fn bind(&mut self, layer: usize, state: &LayerState, model: &Model) {
        let animation = state.playing_animation();
        let Some(clip_index) = animation.and_then(ActiveAnimation::heaviest_clip) else {
            return;
        };
        for open in self.0.iter_mut().filter(|open| open.layer == layer) {
            open.clip = model.clip_at(clip_index);
        }
    }

    fn is_open(&self, layer: usize, name: &str) -> bool {
        let mut windows = self.0.iter();
        windows.any(|open| open.layer == layer && open.name == name)
    }
}

impl OpenWindow {
    fn ended(self, is_interrupted: bool) -> Notice {
        Notice::WindowEnded {
            layer: self.layer,
            clip: self.clip,
            name: self.name,
            is_interrupted,
        }
    }
}
