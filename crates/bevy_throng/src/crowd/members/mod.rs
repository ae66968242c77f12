//! The CPU's copy of a crowd's members.
//!
//! Each member is kept as it was at the time when it was last changed, and nothing here is touched
//! as time passes. Reading or changing a member first works out where time has taken it.
//!
//! `clips` numbers the clips that they play, `machine` has their states and parameters, `upload` lists
//! what the GPU has yet to be sent, `merge` takes in what has been read back from there, and `saved` is
//! the stored format.

mod clips;
mod machine;
mod merge;
mod saved;
mod upload;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use bevy::prelude::*;
use throng_core::backend::ClipClock;
use throng_core::{AnimationError, Easing, RootMotion};
use throng_instanced::FrameClock;
use throng_instanced::crowd::{Fields, MemberState, Mover};

pub(super) use clips::ClipRequest;
use clips::Clips;
use machine::MachineMembers;
use upload::Unsent;

use super::id::{CrowdError, MemberId};
use super::member::Member;
use super::requests::Requests;

/// The most refusals that wait to be delivered. A crowd can make a million in one frame.
const MAX_REFUSALS: usize = 16;

/// A place in a clip is in lengths of that clip, and past 1 on the way back of a ping-pong.
const MAX_CLIP_POSITION: f32 = 2.0;

#[derive(Clone, Default, Reflect)]
#[reflect(opaque, Clone, Serialize, Deserialize)]
#[type_path = "bevy_throng"]
pub(super) struct Members {
    /// By the members' indices.
    slots: Vec<Slot>,
    /// The indices that no member has.
    free: BinaryHeap<Reverse<u32>>,
    /// One past the last index that a member has.
    end: u32,
    count: usize,
    /// The crowd's own time. It starts when the model has loaded.
    now: Duration,
    /// The number of the next update that is sent to the GPU.
    next_update: u64,
    clips: Clips,
    machines: MachineMembers,
    pub(super) root_motion: Option<RootMotion>,
    /// Whether the game's own shader may change the members, which this copy then does not know.
    pub(super) is_shader_driven: bool,
    /// What has been needed by any member so far.
    pub(super) needs: Needs,
    refusals: Vec<AnimationError>,
    unsent: Unsent,
    pub(super) requests: Requests,
}

/// The place of one member.
#[derive(Clone)]
struct Slot {
    member: MemberState,
    /// The crowd's time at which it was like that.
    as_of: FrameClock,
    /// That of the member's id.
    serial: u64,
    /// Counts the members that have had this place, so that the GPU can tell one from the next. It wraps.
    generation: u8,
    is_used: bool,
    /// The number of the first update that had this member.
    added_in: u64,
    /// What has changed since the last update.
    unsent: Fields,
    /// Whether the game is to hear of its clip even if that has finished before it is sent.
    reports_if_finished: bool,
}

/// What a crowd sets up only once a member needs it.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    pub(super) extras: bool,
    pub(super) mirrored_meshes: bool,
    pub(super) last_variant: u16,
}

impl Needs {
    fn add(&mut self, member: &MemberState) {
        self.extras |= member.needs_extras();
        self.mirrored_meshes |= member.is_mirrored();
        self.last_variant = self.last_variant.max(member.variant);
    }
}

// Who is in it.
impl Members {
    pub(super) fn count(&self) -> usize {
        self.count
    }

    /// One past the last index that a member has.
    pub(super) fn end(&self) -> u32 {
        self.end
    }

    /// The id of the member that has this index now.
    pub(super) fn id_at(&self, index: u32) -> Option<MemberId> {
        let slot = self.slots.get(index as usize).filter(|slot| slot.is_used)?;
        Some(MemberId {
            index,
            serial: slot.serial,
        })
    }

    /// The id of the member that had this index in an earlier update, if it is still there.
    pub(super) fn id_in_update(&self, index: u32, number: u64) -> Option<MemberId> {
        let id = self.id_at(index)?;
        (self.slots[index as usize].added_in <= number).then_some(id)
    }

    pub(super) fn index_of(&self, id: MemberId) -> Result<u32, CrowdError> {
        if self.id_at(id.index) == Some(id) {
            Ok(id.index)
        } else {
            Err(CrowdError::StaleMember(id))
        }
    }

    pub(super) fn reserve(&mut self, additional: usize) {
        self.slots
            .reserve(additional.saturating_sub(self.free.len()));
    }

    pub(super) fn add(&mut self, member: Member) -> MemberId {
        let mut slot = self.slot_for(member);
        let index = match self.free.pop() {
            Some(Reverse(index)) => {
                let old = &self.slots[index as usize];
                slot.generation = old.generation.wrapping_add(1);
                slot.unsent = old.unsent;
                self.slots[index as usize] = slot;
                index
            }
            None => {
                self.slots.push(slot);
                self.slots.len() as u32 - 1
            }
        };
        self.count += 1;
        self.end = self.end.max(index + 1);
        self.mark_unsent(index, Fields::WHOLE_RECORD);
        MemberId {
            index,
            serial: self.slots[index as usize].serial,
        }
    }

    fn slot_for(&mut self, member: Member) -> Slot {
        let mut state = member.state;
        let asked = state.playback.current;
        state.playback.current = ClipClock::REST;
        state.playback.fade = None;
        // With no clip, the phase is for the first state of a machine.
        if asked.position.is_finite() {
            state.playback.current.seek_phase(asked.position);
        }
        if let Some(clip) = member.clip {
            let request = ClipRequest {
                clip,
                mode: asked.mode,
                speed: asked.speed,
                phase: member.has_phase.then_some(asked.position),
            };
            match self.clock_for(&request) {
                Ok(clock) => state.playback.current = clock,
                Err(error) => self.refuse(error),
            }
        }
        self.needs.add(&state);
        Slot {
            member: state,
            as_of: self.clock(),
            serial: MemberId::next_serial(),
            generation: 0,
            is_used: true,
            added_in: self.next_update,
            unsent: Fields::empty(),
            reports_if_finished: true,
        }
    }

    /// A member must have this index.
    pub(super) fn remove(&mut self, index: u32) {
        let slot = &mut self.slots[index as usize];
        slot.is_used = false;
        slot.member = MemberState::NEW;
        self.machines.forget(index);
        self.free.push(Reverse(index));
        self.count -= 1;
        self.mark_unsent(index, Fields::WHOLE_RECORD);

        while self.end > 0 && !self.slots[self.end as usize - 1].is_used {
            self.end -= 1;
        }
        self.unsent.drop_from(self.end);
    }
}

// Their time.
impl Members {
    pub(super) fn clock(&self) -> FrameClock {
        FrameClock::new(self.now)
    }

    /// Does nothing until the model has loaded.
    pub(super) fn advance(&mut self, step: Duration) {
        if self.model().is_some() {
            self.now += step;
        }
    }

    /// Whether the GPU changes what the members play, so that this copy cannot know.
    fn is_gpu_driven(&self) -> bool {
        self.is_shader_driven || self.machine().is_some()
    }

    /// `None` until the model has loaded.
    pub(super) fn mover(&self) -> Option<Mover<'_>> {
        Some(Mover {
            model: self.model()?,
            root_motion: self.root_motion.as_ref(),
        })
    }

    /// The member with this index, as it is now.
    pub(super) fn state(&self, index: u32) -> MemberState {
        let slot = &self.slots[index as usize];
        let mut member = slot.member.clone();
        if let Some(mover) = self.mover() {
            mover.advance(&mut member, self.now.saturating_sub(slot.as_of.elapsed()));
        }
        member
    }

    /// The same, as a game sees it.
    pub(super) fn get(&self, index: u32) -> Member {
        let state = self.state(index);
        let clock = state.playback.current;
        Member {
            clip: clock.clip.map(|clip| self.clips.reference(clip)),
            has_phase: true,
            duration: self.model().map_or(0.0, |model| clock.duration(model)),
            is_finished: self.model().is_some_and(|model| clock.is_finished(model)),
            state,
        }
    }
}

// Changing one.
impl Members {
    /// Lets `change` write these fields of a member, as it is now.
    pub(super) fn edit(
        &mut self,
        index: u32,
        fields: Fields,
        change: impl FnOnce(&mut MemberState),
    ) {
        let mut member = self.state(index);
        change(&mut member);
        self.needs.add(&member);

        let now = self.clock();
        let slot = &mut self.slots[index as usize];
        slot.member = member;
        slot.as_of = now;
        self.mark_unsent(index, fields);
    }

    /// The number of the clip that a member plays, which time does not change.
    pub(super) fn clip_of(&self, index: u32) -> Option<u32> {
        self.slots[index as usize].member.playback.current.clip
    }

    pub(super) fn start_clip(
        &mut self,
        index: u32,
        clock: ClipClock,
        fade: Duration,
        easing: Easing,
    ) {
        // Before the model has loaded there is no pose to fade from.
        let fade = if self.model().is_some() {
            fade
        } else {
            Duration::ZERO
        };

        // A shader may have changed the clip, so it is the GPU that knows what to fade from.
        let unsent = self.slots[index as usize].unsent;
        let mut fields = Fields::PLAYBACK;
        if self.is_shader_driven && !fade.is_zero() && !unsent.contains(Fields::PLAYBACK) {
            fields |= Fields::NEW_FADE;
        }
        self.edit(index, fields, |member| {
            member.playback.start(clock, fade, easing)
        });
        self.report_if_finished(index);
    }

    /// Has the GPU report the member's clip as finished even if it is at its end when it arrives.
    pub(super) fn report_if_finished(&mut self, index: u32) {
        self.slots[index as usize].reports_if_finished = true;
    }

    pub(super) fn refuse(&mut self, error: AnimationError) {
        if self.refusals.len() < MAX_REFUSALS && !self.refusals.contains(&error) {
            self.refusals.push(error);
        }
    }

    pub(super) fn take_refusals(&mut self) -> Vec<AnimationError> {
        std::mem::take(&mut self.refusals)
    }
}
