//! Numbers the clips that a crowd's members play.
//!
//! Once the model has loaded, a clip's number is its index there. Before that, it is its place among
//! the clips that have been asked for. Binding a model numbers every member's clips again.

use std::collections::BTreeSet;
use std::sync::Arc;

use throng_core::backend::{ClipClock, PlainPlayback};
use throng_core::{AnimationError, ClipRef, Model, PlayMode, Quantity};
use throng_instanced::crowd::Fields;

use super::Members;

#[derive(Clone)]
pub(super) enum Clips {
    /// What has been asked for.
    Unbound(Vec<ClipRef>),
    Bound {
        model: Arc<Model>,
        /// The indices of those that any member has played.
        played: BTreeSet<u32>,
    },
}

impl Default for Clips {
    fn default() -> Self {
        Self::Unbound(Vec::new())
    }
}

impl Clips {
    fn number_of(&mut self, clip: &ClipRef) -> Result<u32, AnimationError> {
        match self {
            Self::Unbound(asked) => {
                let position = asked.iter().position(|known| known == clip);
                let number = position.unwrap_or(asked.len());
                if position.is_none() {
                    asked.push(clip.clone());
                }
                Ok(number as u32)
            }
            Self::Bound { model, played } => {
                let index = model.clip_id(clip)?.index() as u32;
                played.insert(index);
                Ok(index)
            }
        }
    }

    /// Names the clip with this number.
    pub(super) fn reference(&self, number: u32) -> ClipRef {
        let index = number as usize;
        match self {
            Self::Unbound(asked) => asked[index].clone(),
            Self::Bound { model, .. } => model
                .clip_id(index)
                .map_or(ClipRef::Index(index), ClipRef::Id),
        }
    }

    /// Names every clip by its number, in a way that holds in a later version of the file.
    pub(super) fn lasting_references(&self) -> Vec<ClipRef> {
        let model = match self {
            Self::Unbound(asked) => return asked.clone(),
            Self::Bound { model, .. } => model,
        };
        let mut references = Vec::new();
        for (index, clip) in model.clips().iter().enumerate() {
            // A clip may have no name, or that of an earlier one.
            let by_name = ClipRef::from(clip.name());
            let is_found = model.clip_id(&by_name).is_ok_and(|id| id.index() == index);
            references.push(if is_found { by_name } else { index.into() });
        }
        references
    }
}

/// Where a clip starts if it is given no phase: at its end if it plays once and backwards, or else at 0.
pub(super) fn start_phase(mode: PlayMode, speed: f32) -> f64 {
    let starts_at_end = mode == PlayMode::Once && speed < 0.0;
    if starts_at_end { 1.0 } else { 0.0 }
}

/// A clip that a member is to start, which has yet to be checked.
pub(in crate::crowd) struct ClipRequest {
    pub(in crate::crowd) clip: ClipRef,
    pub(in crate::crowd) mode: PlayMode,
    pub(in crate::crowd) speed: f32,
    /// With `None` it starts at time 0, or at the end if it plays once and backwards.
    pub(in crate::crowd) phase: Option<f64>,
}

impl Members {
    /// The model that the clips are numbered by, once it has loaded.
    pub(in crate::crowd) fn model(&self) -> Option<&Arc<Model>> {
        match &self.clips {
            Clips::Unbound(_) => None,
            Clips::Bound { model, .. } => Some(model),
        }
    }

    /// The indices of the clips that any member may be playing.
    pub(in crate::crowd) fn played_clips(&self) -> impl Iterator<Item = usize> {
        let played = match &self.clips {
            Clips::Unbound(_) => None,
            Clips::Bound { played, .. } => Some(played),
        };
        played.into_iter().flatten().map(|&index| index as usize)
    }

    /// A clip's number. The clip counts as played from then on, which has it put on the GPU.
    pub(in crate::crowd) fn clip_number(&mut self, clip: &ClipRef) -> Result<u32, AnimationError> {
        self.clips.number_of(clip)
    }

    pub(in crate::crowd) fn clock_for(
        &mut self,
        request: &ClipRequest,
    ) -> Result<ClipClock, AnimationError> {
        if !request.speed.is_finite() {
            return Err(AnimationError::NotFinite(Quantity::Speed));
        }
        let phase = request
            .phase
            .unwrap_or(start_phase(request.mode, request.speed));
        if !phase.is_finite() {
            return Err(AnimationError::NotFinite(Quantity::Time));
        }
        let mut clock = ClipClock {
            clip: Some(self.clip_number(&request.clip)?),
            position: 0.0,
            speed: request.speed,
            mode: request.mode,
        };
        clock.seek_phase(phase);
        Ok(clock)
    }

    /// Brings every member up to the present time, and forgets the model. A setting that changes after
    /// this, such as root motion, therefore does not apply to time that has passed.
    pub(in crate::crowd) fn unbind(&mut self) {
        if self.model().is_none() {
            return;
        }
        for index in 0..self.end {
            // An edit stores the member as it is now, even if it changes nothing.
            self.edit(index, Fields::empty(), |_| {});
        }
        self.clips = Clips::Unbound(self.clips.lasting_references());
    }

    /// Looks every member's clips up in `model`. One whose clip it lacks goes to the rest pose.
    pub(in crate::crowd) fn bind(&mut self, model: &Arc<Model>) {
        let found: Vec<Result<u32, AnimationError>> = self
            .clips
            .lasting_references()
            .iter()
            .map(|clip| Ok(model.clip_id(clip)?.index() as u32))
            .collect();

        // Each member is brought up to date with the old model, whose clips may be of other lengths.
        let mut is_played = vec![false; found.len()];
        for index in 0..self.end {
            if self.slots[index as usize].is_used {
                self.edit(index, Fields::PLAYBACK, |member| {
                    renumber(&mut member.playback, &found, &mut is_played);
                });
            }
        }

        let mut played = BTreeSet::new();
        for (result, is_played) in found.into_iter().zip(is_played) {
            if !is_played {
                continue;
            }
            match result {
                Ok(index) => {
                    played.insert(index);
                }
                Err(error) => self.refuse(error),
            }
        }
        // A shader may play any clip.
        if self.is_shader_driven {
            played.extend(0..model.clips().len() as u32);
        }
        let model = model.clone();
        self.clips = Clips::Bound { model, played };
        self.register_machine_clips();
    }
}

/// `found` has the new index for each old number, and `is_played` notes which of those are in use.
fn renumber(
    playback: &mut PlainPlayback,
    found: &[Result<u32, AnimationError>],
    is_played: &mut [bool],
) {
    for clock in playback.clocks_mut() {
        if let Some(old) = clock.clip {
            is_played[old as usize] = true;
            clock.clip = found[old as usize].as_ref().ok().copied();
        }
    }
    // Nothing fades in to the rest pose.
    if playback.current.clip.is_none() {
        playback.fade = None;
    }
}
