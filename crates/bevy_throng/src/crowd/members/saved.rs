//! The form in which a crowd's members are saved. `tests/all/crowd/scene_crowd_v1.json` is a sample.

use std::cmp::Reverse;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use throng_core::{ClipRef, RootMotion};
use throng_instanced::FrameClock;
use throng_instanced::crowd::{Fields, MemberState};

use super::clips::Clips;
use super::machine::MachineMembers;
use super::{MAX_CLIP_POSITION, Members, Slot};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct SavedMembers {
    version: u32,
    /// What the members' clip numbers stand for.
    clips: Vec<ClipRef>,
    root_motion: Option<RootMotion>,
    is_shader_driven: bool,
    /// By the members' indices, with `None` for a gap.
    slots: Vec<Option<SavedMember>>,
    /// Their states and parameters, if the crowd has any.
    #[serde(default)]
    machines: Option<MachineMembers>,
}

#[derive(Serialize, Deserialize)]
struct SavedMember {
    serial: u64,
    state: MemberState,
}

impl Serialize for Members {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let save_slot = |index: u32| {
            self.id_at(index).map(|id| SavedMember {
                serial: id.serial,
                state: self.state(index),
            })
        };
        let saved = SavedMembers {
            version: VERSION,
            clips: self.clips.lasting_references(),
            root_motion: self.root_motion.clone(),
            is_shader_driven: self.is_shader_driven,
            slots: (0..self.end).map(save_slot).collect(),
            machines: (!self.machines.is_empty()).then(|| self.machines.clone()),
        };
        saved.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Members {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = SavedMembers::deserialize(deserializer)?;
        if saved.version != VERSION {
            return Err(D::Error::custom(format_args!(
                "the crowd was saved in version {} of its format, and this bevy_throng reads version {VERSION}",
                saved.version
            )));
        }

        let machines = saved.machines.unwrap_or_default();
        if !machines.is_valid() {
            return Err(D::Error::custom(
                "the saved crowd has a state or a parameter that is out of range",
            ));
        }

        let clip_count = saved.clips.len();
        let mut members = Self {
            clips: Clips::Unbound(saved.clips),
            machines,
            root_motion: saved.root_motion,
            is_shader_driven: saved.is_shader_driven,
            ..Self::default()
        };
        for (index, slot) in (0..).zip(saved.slots) {
            if let Some(member) = &slot
                && !has_valid_clocks(&member.state, clip_count)
            {
                return Err(D::Error::custom(format_args!(
                    "member {index} of the saved crowd has a clip that is not among its {clip_count}, or a time or speed that is out of range"
                )));
            }
            members.push_saved(index, slot);
        }
        Ok(members)
    }
}

fn has_valid_clocks(member: &MemberState, clip_count: usize) -> bool {
    member.playback.clocks().all(|clock| {
        let has_clip = clock.clip.is_none_or(|clip| (clip as usize) < clip_count);
        let is_in_clip = (0.0..=f64::from(MAX_CLIP_POSITION)).contains(&clock.position);
        has_clip && is_in_clip && clock.speed.is_finite()
    })
}

impl Members {
    fn push_saved(&mut self, index: u32, saved: Option<SavedMember>) {
        match &saved {
            Some(member) => {
                self.needs.add(&member.state);
                self.count += 1;
                self.end = index + 1;
            }
            None => self.free.push(Reverse(index)),
        }
        self.slots.push(Slot {
            is_used: saved.is_some(),
            serial: saved.as_ref().map_or(0, |member| member.serial),
            member: saved.map_or(MemberState::NEW, |member| member.state),
            as_of: FrameClock::default(),
            generation: 0,
            added_in: 0,
            unsent: Fields::empty(),
            reports_if_finished: false,
        });
    }
}
