//! The component that says what a character plays.
//!
//! It is `throng_core`'s [`Playback`], plus what needs Bevy: the handles of the files that clips are
//! borrowed from. The `playback` folder moves its clock on.

use std::ops::{Deref, DerefMut};

use bevy::prelude::*;
use throng_core::{BoneLengths, ClipOptions, PlayMode, Playable, Playback, RootMotion, backend};

use super::library::Library;
use crate::asset::CharacterAsset;
use crate::reflected;

/// What a [`Character`](crate::Character) plays: clips, fades, layers, events, root motion, morph
/// weights and steering. Most of its methods are those of [`Playback`].
///
/// Anything can be asked of it before the model has loaded. A request that proves wrong changes
/// nothing, is logged once, and triggers [`RequestRefused`](crate::RequestRefused).
///
/// A clone is a full snapshot, and so is what a scene saves. Assign it back to roll the character's
/// animation back. That repeats no event and no root motion.
#[derive(Component, Clone, Debug, Reflect)]
#[reflect(Component, Clone, Debug, Default)]
#[type_path = "bevy_throng"]
pub struct Animator {
    // Saved scenes hold these fields by name.
    playback: reflected::Playback,
    libraries: Vec<Library>,
    manual: bool,
}

impl Default for Animator {
    fn default() -> Self {
        Self {
            playback: reflected::Playback(Playback::default()),
            libraries: Vec::new(),
            manual: false,
        }
    }
}

impl Animator {
    /// Loops a clip or blend space from its start.
    pub fn playing(what: impl Into<Playable>) -> Self {
        let mut animator = Self::default();
        animator.play(what);
        animator
    }

    /// Sets the speed: 1 is the clip's own, 0 holds it, and less plays it backwards.
    #[must_use]
    pub fn with_speed(mut self, speed: f32) -> Self {
        self.set_speed(speed);
        backend::reset_start(&mut self);
        self
    }

    /// Sets what the clip does at its end.
    #[must_use]
    pub fn with_mode(mut self, mode: PlayMode) -> Self {
        self.set_mode(mode);
        backend::reset_start(&mut self);
        self
    }

    /// Starts at a fraction of the clip's duration, or with no clip, of a state machine's first state.
    /// A random one puts a crowd out of step.
    #[must_use]
    pub fn with_phase(mut self, phase: f32) -> Self {
        self.seek_phase(phase);
        backend::set_machine_start_phase(&mut self, phase);
        self
    }

    /// Starts at a time in seconds.
    #[must_use]
    pub fn with_time(mut self, seconds: f32) -> Self {
        self.seek(seconds);
        self
    }

    /// See [`Playback::set_root_motion`].
    #[must_use]
    pub fn with_root_motion(mut self, settings: RootMotion) -> Self {
        self.set_root_motion(settings);
        self
    }

    /// See [`Self::add_clips`].
    #[must_use]
    pub fn with_clips(mut self, file: Handle<CharacterAsset>, lengths: BoneLengths) -> Self {
        self.add_clips(file, lengths);
        self
    }

    /// Makes the clips of another file playable, matching bones by name.
    ///
    /// They follow the character's own clips, which win where names clash. They can be asked for
    /// at once, and start when the file has loaded and its clips have been baked for this skeleton,
    /// which happens in the background. All characters with the same skeleton share one copy.
    pub fn add_clips(&mut self, file: Handle<CharacterAsset>, lengths: BoneLengths) -> &mut Self {
        self.add_library(file, ClipOptions::by_name(lengths))
    }

    /// See [`Self::add_library`].
    #[must_use]
    pub fn with_library(mut self, file: Handle<CharacterAsset>, options: ClipOptions) -> Self {
        self.add_library(file, options);
        self
    }

    /// [`Self::add_clips`] with any options: to retarget clips that were made for another skeleton,
    /// or to rename, mirror and cut them. The file can be the character's own. Adding a file again
    /// replaces its options.
    pub fn add_library(&mut self, file: Handle<CharacterAsset>, options: ClipOptions) -> &mut Self {
        Library::add_to(&mut self.libraries, file, options);
        self
    }

    /// Stops the plugin from advancing time, so that only your own calls of
    /// [`Playback::advance`] do, in a schedule of your own, say.
    pub fn set_manual(&mut self, manual: bool) -> &mut Self {
        self.manual = manual;
        self
    }

    /// Whether [`Self::set_manual`] is on.
    pub fn is_manual(&self) -> bool {
        self.manual
    }

    /// Replaces it with a snapshot, as assigning does. One that has been loaded also gets this one's
    /// model and state machines at once, so that it can be read and advanced by hand straight away.
    pub fn restore(&mut self, snapshot: Self) {
        let old = std::mem::replace(self, snapshot);
        let has_same_clips = old.libraries == self.libraries && !backend::plays_graph(&old);
        let Some(model) = old.model().filter(|_| has_same_clips) else {
            return;
        };
        self.bind(model);
        for (layer, machine) in old.machines() {
            self.layer(layer).set_machine(machine);
        }
    }

    /// `playback` must be bound to the model that has the clips of `libraries`.
    pub(crate) fn from_parts(playback: Playback, libraries: Vec<Library>) -> Self {
        Self {
            playback: reflected::Playback(playback),
            libraries,
            ..default()
        }
    }

    /// The files that [`Self::add_clips`] was given, in order.
    pub(super) fn libraries(&self) -> &[Library] {
        &self.libraries
    }
}

impl Deref for Animator {
    type Target = Playback;

    #[inline]
    fn deref(&self) -> &Playback {
        &self.playback
    }
}

impl DerefMut for Animator {
    #[inline]
    fn deref_mut(&mut self) -> &mut Playback {
        &mut self.playback
    }
}
