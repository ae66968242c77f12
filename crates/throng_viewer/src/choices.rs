//! What has been picked on the command line and in the panel.

use std::collections::BTreeSet;

use bevy::prelude::*;
use bevy_throng::{BoneLengths, ClipId, ClipOptions, Model};

use crate::arguments::{Arguments, Guide};

#[derive(Resource)]
pub struct Choices {
    pub playing: Playing,
    pub is_paused: bool,
    /// The time of `--time`, until the first clip has been started there.
    pub start_time: Option<f32>,
    pub hidden_parts: BTreeSet<String>,
    pub guides: Vec<Guide>,
    /// The level of detail of a lone character. A crowd has the levels that a game would.
    pub level: usize,
    pub count: usize,
    pub borrowing: Borrowing,
    pub shows_bone_map: bool,
    /// Whether the next file that is dropped gives its clips, in place of being opened.
    pub awaits_clips: bool,
}

#[derive(Clone, PartialEq)]
pub enum Playing {
    RestPose,
    Clip(ChosenClip),
    Machine,
    /// This and the next become a `Clip` once the files have loaded. Until then the rest pose is shown.
    FirstClip,
    Named(String),
    /// `--clip` has named no clip. The rest pose is shown.
    UnknownClip,
}

/// Two clips may have one name, and a file that is saved again may have its clips in another order.
#[derive(Clone, PartialEq)]
pub struct ChosenClip {
    pub index: usize,
    name: String,
}

impl Playing {
    /// The clip at `index`, or `FirstClip` if there is none, so that a clip which is added later plays.
    pub fn clip_at(index: usize, model: &Model) -> Self {
        let Some(clip) = model.clips().get(index) else {
            return Self::FirstClip;
        };
        let name = clip.name().into();
        Self::Clip(ChosenClip { index, name })
    }

    /// What this choice comes to in a model, which may be a newer version of the one it was made for.
    pub fn looked_up_in(&self, model: &Model) -> Self {
        match self {
            Self::FirstClip => Self::clip_at(0, model),
            Self::Named(name) => match model.clip_id(name) {
                Ok(clip) => Self::clip_at(clip.index(), model),
                Err(error) => {
                    error!("{error}");
                    Self::UnknownClip
                }
            },
            Self::Clip(chosen) if Self::clip_at(chosen.index, model) != *self => {
                let same_name = model.clip_id(&chosen.name);
                Self::clip_at(same_name.map_or(0, ClipId::index), model)
            }
            _ => self.clone(),
        }
    }
}

/// How the clips of another file are added.
#[derive(Clone, Copy, PartialEq)]
pub struct Borrowing {
    pub retargets: bool,
    pub mirrors: bool,
}

impl From<&Arguments> for Choices {
    fn from(arguments: &Arguments) -> Self {
        let playing = match (&arguments.clip, &arguments.machine) {
            (Some(name), _) => Playing::Named(name.clone()),
            (None, Some(_)) => Playing::Machine,
            (None, None) => Playing::FirstClip,
        };
        Self {
            playing,
            is_paused: arguments.time.is_some() || arguments.screenshot.is_some(),
            start_time: arguments.time,
            hidden_parts: BTreeSet::new(),
            guides: arguments.show.clone(),
            level: arguments.level,
            count: 1,
            borrowing: Borrowing {
                retargets: !arguments.by_name,
                mirrors: arguments.mirror,
            },
            shows_bone_map: false,
            awaits_clips: false,
        }
    }
}

impl Choices {
    /// Forgets the choices that were about the last character.
    pub fn start_on_new_character(&mut self) {
        self.playing = Playing::FirstClip;
        self.hidden_parts.clear();
        self.level = 0;
    }

    pub fn toggle_guide(&mut self, guide: Guide) {
        if self.guides.contains(&guide) {
            self.guides.retain(|&shown| shown != guide);
        } else {
            self.guides.push(guide);
        }
    }

    pub fn toggle_part(&mut self, name: &str) {
        let was_hidden = self.hidden_parts.remove(name);
        if !was_hidden {
            self.hidden_parts.insert(name.into());
        }
    }
}

impl Borrowing {
    pub fn options_for(self, library: &Model) -> ClipOptions {
        let mut options = if self.retargets {
            ClipOptions::retargeted()
        } else {
            ClipOptions::by_name(BoneLengths::Keep)
        };
        if self.mirrors {
            for (index, clip) in library.clips().iter().enumerate() {
                options = options.mirror(index, format!("{} mirrored", clip.name()));
            }
        }
        options
    }
}
