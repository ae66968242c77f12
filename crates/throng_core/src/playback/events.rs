//! The named events that a game puts on clips, such as footsteps, and the notices that a clip
//! makes as it plays.
//!
//! The clock finds what a step has passed: events, the end of a loop, the end of the clip. This
//! module tells it where the events are, and turns what it finds into [`Notice`]s.

use std::time::Duration;

use smol_str::SmolStr;

use super::clock::{Crossing, EventPhase, Repeats, Span};
use super::layer::ClipProgress;
use super::notice::Notice;
use super::refusals::retain_bound;
use crate::clip::phase_at;
use crate::error::AnimationError;
use crate::id::ClipRef;
use crate::model::Model;

/// A named moment in a clip.
#[derive(Clone, Debug)]
pub(super) struct ClipEvent {
    pub(super) clip: ClipRef,
    /// Seconds into the clip. A time past the end means the end.
    pub(super) time: f32,
    pub(super) name: SmolStr,
    /// The index of `clip` in the model. Zero until a model is bound.
    clip_index: usize,
    /// `time` as a fraction of the clip's duration, in 0..=1. Zero until a model is bound.
    phase: f64,
}

/// An event, as it falls in the clip that is playing.
struct PlacedEvent<'a> {
    name: &'a SmolStr,
    /// Seconds into that clip.
    time: f32,
    /// `time` as a fraction of that clip's duration, in 0..=1.
    phase: f64,
}

impl ClipEvent {
    pub(super) fn new(clip: ClipRef, time: f32, name: SmolStr) -> Self {
        Self {
            clip,
            time,
            name,
            clip_index: 0,
            phase: 0.0,
        }
    }

    /// Finds the clip in `model`, and the event's place in that clip.
    pub(super) fn bind(&mut self, model: &Model) -> Result<(), AnimationError> {
        self.clip_index = model.clip_names.find(self.clip.item_ref())?;
        let duration = model.clips()[self.clip_index].duration();
        self.phase = phase_at(self.time, duration);
        Ok(())
    }

    /// Where it falls in the clip with this index. `None` unless it is on that clip, or on the part
    /// of another that the clip was made from.
    #[inline]
    fn place_in(&self, clip_index: usize, model: &Model) -> Option<PlacedEvent<'_>> {
        if self.clip_index == clip_index {
            return Some(PlacedEvent {
                name: &self.name,
                time: self.time,
                phase: self.phase,
            });
        }
        let clip = &model.clips()[clip_index];
        let time = clip
            .origin
            .as_ref()?
            .time_of(&model.clips()[self.clip_index], self.time)?;
        Some(PlacedEvent {
            name: &self.name,
            time,
            phase: phase_at(time, clip.duration()),
        })
    }

    fn is_same_as(&self, other: &Self) -> bool {
        self.clip == other.clip && self.time == other.time && self.name == other.name
    }
}

/// One character's events, on all of its clips, in the order in which they were added.
#[derive(Clone, Debug, Default)]
pub(super) struct ClipEvents(Vec<ClipEvent>);

impl ClipEvents {
    pub(super) fn as_slice(&self) -> &[ClipEvent] {
        &self.0
    }

    /// Adds an event, unless it is there already.
    pub(super) fn add(&mut self, event: ClipEvent) {
        let is_new = !self.0.iter().any(|existing| existing.is_same_as(&event));
        if is_new {
            self.0.push(event);
        }
    }

    /// Removes every event with this name.
    pub(super) fn remove(&mut self, name: &str) {
        self.0.retain(|event| event.name != name);
    }

    /// Finds each event's clip in `model`. Events on clips that it lacks are dropped.
    pub(super) fn bind(&mut self, model: &Model, errors: &mut Vec<AnimationError>) {
        retain_bound(&mut self.0, errors, |event| event.bind(model));
    }
}

/// Limits the cycles that one character reports pass by pass in one frame, over all its layers and
/// steps. Further passes are only counted, so that no speed and no clip can flood the game.
pub(super) struct CycleBudget {
    frame_time: Duration,
    listed_cycles: f64,
}

impl CycleBudget {
    /// What a frame of any length may list.
    const MIN_CYCLES: f64 = 8.0;
    /// A longer frame may list more, so that skipping ahead at an ordinary speed lists every pass.
    const CYCLES_PER_SECOND: f64 = 60.0;
    const MAX_CYCLES: f64 = 4096.0;

    #[inline]
    pub(super) fn new(frame_time: Duration) -> Self {
        Self {
            frame_time,
            listed_cycles: 0.0,
        }
    }

    /// Chooses how `span` is reported, and charges for it if it is listed.
    fn spend(&mut self, span: &Span) -> Repeats {
        let for_time = Self::CYCLES_PER_SECOND * self.frame_time.as_secs_f64();
        let limit = (Self::MIN_CYCLES + for_time).min(Self::MAX_CYCLES);
        if self.listed_cycles + span.cycles() <= limit {
            self.listed_cycles += span.cycles();
            Repeats::Listed
        } else {
            Repeats::Counted
        }
    }
}

/// Adds a notice for each event and each end that the clip on `layer` has just passed, in order.
#[inline]
pub(super) fn report(
    progress: &ClipProgress,
    layer: usize,
    events: &[ClipEvent],
    model: &Model,
    budget: &mut CycleBudget,
    notices: &mut Vec<Notice>,
) {
    // Most steps pass nothing, and this finds that out without a search.
    let has_events = events
        .iter()
        .any(|event| event.place_in(progress.clip_index, model).is_some());
    let has_shared_events = !model.marks(progress.clip_index).events.is_empty();
    if has_events || has_shared_events || progress.span.touches_an_end() {
        let repeats = budget.spend(&progress.span);
        report_crossings(progress, layer, events, model, repeats, notices);
    }
}

fn report_crossings(
    progress: &ClipProgress,
    layer: usize,
    events: &[ClipEvent],
    model: &Model,
    repeats: Repeats,
    notices: &mut Vec<Notice>,
) {
    // The character's own events are numbered after those that the clip has for everyone.
    let shared = &model.marks(progress.clip_index).events;
    let event_at = |index: usize| match shared.get(index) {
        Some(event) => Some(PlacedEvent {
            name: &event.name,
            time: event.time,
            phase: event.phase,
        }),
        None => events[index - shared.len()].place_in(progress.clip_index, model),
    };

    // The span is in phases of the animation's clock, which a blend space's clip may be ahead of.
    let (_, offset) = progress.animation.heaviest_marks(model);
    let events_on_clip = (0..shared.len() + events.len()).filter_map(|index| {
        let mut phase = event_at(index)?.phase;
        if offset != 0.0 {
            phase = (phase - offset).rem_euclid(1.0);
        }
        Some(EventPhase { index, phase })
    });

    let span = &progress.span;
    span.for_each_crossing(events_on_clip, repeats, |crossing, count| {
        let clip = model.clip_at(progress.clip_index);
        let notice = match crossing {
            Crossing::Looped => Notice::Looped { layer, clip, count },
            Crossing::Finished => Notice::Finished { layer, clip },
            Crossing::Event(index) | Crossing::EventAfterLoop(index) => {
                let Some(PlacedEvent { name, time, .. }) = event_at(index) else {
                    return;
                };
                let name = name.clone();
                Notice::Event {
                    layer,
                    clip,
                    name,
                    time,
                    count,
                }
            }
        };
        notices.push(notice);
    });
}
