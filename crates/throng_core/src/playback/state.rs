//! [`Playback`] itself: the parts that it is made of, and how the operations on it reach them.
//!
//! A crowd has one for each character, and goes through them all on every frame. So only what
//! plain playback needs is stored inline, and the rest is in [`Extras`], behind a pointer.

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, iter};

use super::events::ClipEvents;
use super::graph_ops::GraphOps;
use super::layer::LayerState;
use super::machine::Machines;
use super::morphs::MorphOverrides;
use super::notice::Notice;
use super::pending::Pending;
use super::refusals::RecentRefusals;
use super::retries::{Retries, Retry};
use super::root_motion::RootMotionTracker;
use super::steering::{SteeredBones, WrittenPose};
use super::time_scale::TimeScale;
use super::windows::OpenWindows;
use crate::error::AnimationError;
use crate::limits::MAX_LAYERS;
use crate::model::Model;

/// The animation state of one character.
///
/// Anything can be asked of it before its model is known: names are looked up when the model is
/// bound, and time starts then. A request that is wrong changes nothing, and is reported as a
/// [`Notice::Refused`].
///
/// A clone is a full snapshot, which can be assigned back to roll time back. So is what serde saves.
/// Restoring either repeats no notice and no root motion that has been taken since.
///
/// Methods that do not name a layer act on layer 0.
#[derive(Clone, Debug, Default)]
pub struct Playback {
    /// `None` until a model is bound.
    pub(super) model: Option<Arc<Model>>,
    /// Layer 0.
    pub(super) base_layer: LayerState,
    /// `None` until one of its parts is first needed.
    pub(super) extras: Option<Box<Extras>>,
    pub(super) paused: bool,
    /// What has happened since the game last drained them.
    pub(super) notices: Pending<Vec<Notice>>,
}

/// The parts that most characters in a crowd never use. They share one allocation, so that a
/// single check tells that a character has none of them.
#[derive(Clone, Debug, Default)]
pub(super) struct Extras {
    /// Layers 1 and up, as far as the highest that has been used.
    pub(super) upper_layers: Vec<LayerState>,
    /// While this is set, it is shown in place of all layers, and they do not advance.
    pub(super) graph: Option<GraphOps>,
    pub(super) machines: Machines,
    pub(super) time_scale: TimeScale,
    pub(super) events: ClipEvents,
    pub(super) windows: OpenWindows,
    /// `None` while root motion is off.
    pub(super) root_motion: Option<RootMotionTracker>,
    pub(super) morphs: MorphOverrides,
    pub(super) steering: SteeredBones,
    pub(super) written_pose: Option<WrittenPose>,
    pub(super) refusals: RecentRefusals,
    pub(super) retries: Retries,
    pub(super) between_ticks: BetweenTicks,
}

/// What is drawn of a playback that advances at a fixed step. `ticks` explains it.
#[derive(Default)]
pub(super) struct BetweenTicks {
    /// The playback from before its last tick, moved on by `elapsed`.
    pub(super) copy: Option<Box<Playback>>,
    pub(super) elapsed: Duration,
    /// It is false during a tick.
    pub(super) is_shown: bool,
    /// Whether a tick has changed the pose since the last frame.
    pub(super) has_new_pose: bool,
}

impl BetweenTicks {
    pub(super) fn forget_copy(&mut self) {
        self.has_new_pose |= self.copy.is_some();
        self.copy = None;
    }
}

/// It depends on the frame rate, so it is no part of a snapshot.
impl Clone for BetweenTicks {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl fmt::Debug for BetweenTicks {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("BetweenTicks").finish_non_exhaustive()
    }
}

impl Playback {
    /// The extras, which are allocated if this is their first use.
    pub(super) fn extras_mut(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }

    /// Every layer in use, from the base layer up.
    #[inline]
    pub(super) fn layers(&self) -> impl Iterator<Item = &LayerState> {
        let upper_layers: &[LayerState] = match &self.extras {
            Some(extras) => &extras.upper_layers,
            None => &[],
        };
        iter::once(&self.base_layer).chain(upper_layers)
    }

    /// The playback whose layers make the pose. Between fixed ticks, that is a copy that lags behind.
    #[inline]
    pub(super) fn drawn(&self) -> &Self {
        let between = self.extras.as_ref().map(|extras| &extras.between_ticks);
        let shown = between.filter(|between| between.is_shown);
        shown
            .and_then(|between| between.copy.as_deref())
            .unwrap_or(self)
    }

    /// Ends the windows of each clip that has been stopped, replaced or moved.
    #[inline]
    pub(super) fn end_interrupted_windows(&mut self) {
        let (Some(model), Some(extras)) = (&self.model, &mut self.extras) else {
            return;
        };
        if extras.windows.as_slice().is_empty() {
            return;
        }
        let layers = iter::once(&self.base_layer).chain(&extras.upper_layers);
        for (index, layer) in layers.enumerate() {
            extras
                .windows
                .end_interrupted(index, layer, model, self.notices.get_mut());
        }
    }

    /// The graph that is shown in place of the layers, if there is one.
    #[inline]
    pub(super) fn graph(&self) -> Option<&GraphOps> {
        self.extras.as_ref()?.graph.as_ref()
    }

    #[inline]
    pub(super) fn written_pose(&self) -> Option<&WrittenPose> {
        self.extras.as_ref()?.written_pose.as_ref()
    }

    /// The state of root motion, if it is on. It counts as off while a graph plays, because it
    /// is measured from the layers.
    #[inline]
    pub(super) fn active_root_motion(&self) -> Option<&RootMotionTracker> {
        let extras = self.extras.as_ref()?;
        match extras.graph {
            Some(_) => None,
            None => extras.root_motion.as_ref(),
        }
    }

    pub(super) fn is_bound_to(&self, model: &Arc<Model>) -> bool {
        self.model
            .as_ref()
            .is_some_and(|bound| Arc::ptr_eq(bound, model))
    }

    /// Runs `change` on a layer, and refuses the request if it fails. If the layer is new, it and
    /// those below it are created first, and removed again if it fails. `change` is also given the
    /// model, if one is bound.
    pub(super) fn change_layer(
        &mut self,
        index: usize,
        change: impl FnOnce(&mut LayerState, Option<&Model>) -> Result<(), AnimationError>,
    ) {
        self.attempt(|playback| {
            let extras = playback.extras.as_ref();
            let upper_layer_count = extras.map_or(0, |extras| extras.upper_layers.len());
            let layer = match index {
                0 => &mut playback.base_layer,
                1..MAX_LAYERS => {
                    let upper_layers = &mut playback.extras.get_or_insert_default().upper_layers;
                    if upper_layers.len() < index {
                        upper_layers.resize_with(index, LayerState::default);
                    }
                    &mut upper_layers[index - 1]
                }
                _ => return Err(AnimationError::NoSuchLayer(index)),
            };
            let result = change(layer, playback.model.as_deref());
            if result.is_err() {
                playback
                    .extras_mut()
                    .upper_layers
                    .truncate(upper_layer_count);
            }
            result
        });
        self.end_interrupted_windows();
    }

    /// Runs `change`, and refuses the request if it fails. Nothing is undone, so `change` must
    /// make its checks before it writes.
    pub(super) fn attempt(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<(), AnimationError>,
    ) -> &mut Self {
        if let Err(error) = change(self) {
            self.refuse(error);
        }
        self
    }

    /// Tells the game that a request was refused, unless it has lately been told the same.
    pub(super) fn refuse(&mut self, error: AnimationError) {
        let refusals = &mut self.extras_mut().refusals;
        if !refusals.contains(&error) {
            refusals.remember(error.clone());
            self.notices.get_mut().push(Notice::Refused(error));
        }
    }

    /// Like [`Self::refuse`]. If the fault is a clip that the model lacks, it also keeps the
    /// request, to try it again on the next model that is bound.
    pub(super) fn refuse_and_retry_later(&mut self, error: AnimationError, retry: Retry) {
        if error.is_unknown_clip() {
            self.extras_mut().retries.push(retry);
        }
        self.refuse(error);
    }
}
