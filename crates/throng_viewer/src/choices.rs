//! What has been picked on the command line and in the panel.

use std::collections::BTreeSet;

use bevy::prelude::*;
use bevy_throng::{BoneLengths, ClipOptions, Model};

use crate::arguments::{Arguments, Guide};

#[derive(Resource)]
pub struct Choices {
    pub playing: Playing,
    pub is_paused: bool,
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
    /// By its place in the list, since two clips may have one name.
    Clip(usize),
    /// A name from the command line, which is looked up once the files have loaded.
    Named(String),
    Machine,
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
            (None, None) => Playing::Clip(0),
        };
        Self {
            playing,
            is_paused: arguments.time.is_some() || arguments.screenshot.is_some(),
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
        self.playing = Playing::Clip(0);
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
