//! One thing that plays on a layer: a clip or a blend space, with its clock and its cross-fade.
//!
//! A clip is treated as a blend of one, so the rest of playback need not tell the two apart.

use std::sync::Arc;
use std::time::Duration;

use glam::Vec2;
use smallvec::SmallVec;

use super::still_pose::StillPose;
use crate::clip::ClipMarks;
use crate::id::ClipRef;
use crate::model::Model;
use crate::playback::clock::{PlayMode, Playhead, Span};
use crate::playback::fade::Fade;
use crate::playback::gait::{InStep, offset_from_leader};
use crate::playback::request::{Playable, Request, Start};

/// One clip's share of an animation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WeightedClip {
    /// A `u32`, because these are stored inline in every character.
    index: u32,
    /// Above 0, and at most 1.
    pub(crate) weight: f32,
    /// How far its phase is ahead of the animation's, so that its sync markers are in step.
    offset: f32,
}

impl WeightedClip {
    /// The clip's index in the model.
    #[inline]
    pub(crate) fn index(&self) -> usize {
        self.index as usize
    }
}

/// A clip or blend space that has been started on a layer.
#[derive(Clone, Debug)]
pub(crate) struct ActiveAnimation {
    /// What was asked for, by the names that were given.
    pub(crate) playable: Playable,
    /// The clips that it is made of at present, with weights that sum to 1. Empty until a model
    /// is bound.
    pub(crate) clips: SmallVec<[WeightedClip; 3]>,
    /// The place in a blend space that `clips` were found for.
    pub(super) blend_position: Vec2,
    /// The one clock of all its clips, which keeps them in step.
    pub(crate) playhead: Playhead,
    /// Its weight, in 0..=1, over all the older animations of its layer together.
    pub(crate) cross_fade: Fade,
    /// Where it was asked to start, until a model is bound. A time must wait for the duration.
    pub(super) early_start: Option<Start>,
    /// A still pose that stands in for the clips, if it is set. A layer freezes its oldest
    /// animations in this way when too many are fading out.
    pub(crate) frozen_pose: Option<Arc<StillPose>>,
}

impl ActiveAnimation {
    /// Starts a request that has been checked.
    pub(super) fn new(request: Request, model: Option<&Model>, blend_position: Vec2) -> Self {
        let mut animation = Self {
            playable: request.what,
            clips: SmallVec::new(),
            playhead: Playhead::new(request.mode, request.speed),
            cross_fade: Fade::new(0.0, 1.0, request.fade, request.easing),
            blend_position,
            early_start: None,
            frozen_pose: None,
        };
        if let Some(model) = model {
            animation.update_clips(model, blend_position);
        }
        if let Some(start) = request.start {
            animation.seek(start);
        }
        animation
    }

    /// Whether its clips have been found in a model.
    pub(super) fn is_bound(&self) -> bool {
        !self.clips.is_empty()
    }

    /// Finds its clips and their weights, for a new model or blend position. It keeps its phase.
    pub(super) fn update_clips(&mut self, model: &Model, blend_position: Vec2) {
        self.blend_position = blend_position;
        self.clips.clear();
        let leader = self.playable.sync_markers(model);
        let mut add_clip = |clip: &ClipRef, weight| {
            if let Ok(index) = model.clip_names.find(clip.item_ref()) {
                self.clips.push(WeightedClip {
                    index: index as u32,
                    weight,
                    offset: offset_from_leader(leader, &model.marks(index).sync_markers),
                });
            }
        };
        match &self.playable {
            Playable::Clip(clip) => add_clip(clip, 1.0),
            Playable::Space(space) => {
                for share in &space.weights_at(blend_position) {
                    add_clip(&space.points()[share.point].clip, share.weight);
                }
            }
        }

        self.playhead.set_duration(self.mean_duration(model));
        if let Some(Start::Seconds(seconds)) = self.early_start.take() {
            self.playhead.seek_seconds(seconds);
        }
    }

    /// The weighted mean of its clips' durations. A single pose counts only if nothing else is there,
    /// or it would hurry the clips that it is blended with.
    fn mean_duration(&self, model: &Model) -> f32 {
        let clip_of = |clip: &WeightedClip| &model.clips()[clip.index()];
        let weighted = |clip: &WeightedClip| clip_of(clip).duration() * clip.weight;
        let moving = self.clips.iter().filter(|clip| !clip_of(clip).is_pose());
        let moving_count = moving.clone().count();
        if moving_count == 0 || moving_count == self.clips.len() {
            return self.clips.iter().map(weighted).sum();
        }
        let total_weight: f32 = moving.clone().map(|clip| clip.weight).sum();
        moving.map(weighted).sum::<f32>() / total_weight
    }

    /// Jumps to a place in the clip. A time in seconds waits until a model is bound.
    pub(super) fn seek(&mut self, target: Start) {
        self.early_start = (!self.is_bound()).then_some(target);
        match target {
            Start::Phase(phase) => self.playhead.seek_phase(phase.into()),
            Start::Seconds(seconds) if self.is_bound() => self.playhead.seek_seconds(seconds),
            Start::Seconds(_) => {}
        }
    }

    /// If it has yet to be bound, puts it where a request with its present speed and mode starts.
    pub(super) fn reset_start(&mut self) {
        // One that has been loaded has a duration or has moved, and stays where it was saved.
        let is_new = self.playhead.duration() == 0.0 && !self.playhead.has_moved();
        if is_new && !self.is_bound() {
            self.playhead = Playhead::new(self.playhead.mode(), self.playhead.speed());
            if let Some(start) = self.early_start {
                self.seek(start);
            }
        }
    }

    /// Starts in step with `previous`, and gives that the speed that keeps it so during the fade.
    pub(super) fn fall_in_step_with(&mut self, previous: &mut Self, model: &Model) {
        let loops =
            |playhead: &Playhead| playhead.mode() == PlayMode::Loop && playhead.duration() > 0.0;
        if !loops(&self.playhead) || !loops(&previous.playhead) {
            return;
        }
        let in_step = InStep::new(
            previous.playable.sync_markers(model),
            previous.playhead.phase(),
            self.playable.sync_markers(model),
        );
        self.playhead.seek_phase(in_step.new_position());

        let fade = self.cross_fade.remaining();
        let own_loops = self.playhead.position_after(fade) - self.playhead.position();
        let seconds = in_step.old_loops_during(own_loops) * f64::from(previous.playhead.duration());
        let speed = (seconds / fade.as_secs_f64()) as f32;
        if speed.is_finite() {
            previous.playhead.set_speed(speed);
        }
    }

    /// Moves its clock and its cross-fade on, and returns the stretch of the clip that was played.
    #[inline]
    pub(super) fn advance(&mut self, step: Duration) -> Option<Span> {
        self.cross_fade.advance(step);
        self.playhead.advance(step)
    }

    /// The time in the clip, in seconds.
    pub(super) fn time(&self) -> f32 {
        if let Some(Start::Seconds(seconds)) = self.early_start {
            return seconds;
        }
        (self.playhead.phase() * f64::from(self.playhead.duration())) as f32
    }

    /// Whether this is `playable`. Given a model, it also knows a clip that is named in another
    /// way, such as by its index.
    pub(super) fn plays(&self, playable: &Playable, model: Option<&Model>) -> bool {
        if *playable == self.playable {
            return true;
        }
        match (playable, &self.playable, model) {
            (Playable::Clip(clip), Playable::Clip(_), Some(model)) => {
                model.clip_names.find(clip.item_ref()).ok() == self.heaviest_clip()
            }
            _ => false,
        }
    }

    /// How far one of its clips is ahead of its clock. Only loops are kept in step.
    #[inline]
    pub(crate) fn offset_of(&self, clip: &WeightedClip) -> f64 {
        match self.playhead.mode() {
            PlayMode::Loop => clip.offset.into(),
            PlayMode::Once | PlayMode::PingPong => 0.0,
        }
    }

    /// The time that one of its clips shows, in seconds.
    #[inline]
    pub(crate) fn time_in(&self, clip: &WeightedClip, model: &Model) -> f32 {
        let position = self.playhead.position() + self.offset_of(clip);
        let duration = model.clips()[clip.index()].duration();
        (self.playhead.mode().phase_at(position) * f64::from(duration)) as f32
    }

    #[inline]
    fn heaviest(&self) -> Option<&WeightedClip> {
        let clips = self.clips.iter();
        clips.max_by(|left, right| left.weight.total_cmp(&right.weight))
    }

    /// The index of the clip with the most weight. `None` until a model is bound.
    #[inline]
    pub(crate) fn heaviest_clip(&self) -> Option<usize> {
        self.heaviest().map(WeightedClip::index)
    }

    /// The marks of the clip with the most weight, and its [offset](Self::offset_of).
    pub(crate) fn heaviest_marks<'a>(&self, model: &'a Model) -> (&'a ClipMarks, f64) {
        match self.heaviest() {
            Some(clip) => (model.marks(clip.index()), self.offset_of(clip)),
            None => (ClipMarks::NONE, 0.0),
        }
    }
}
