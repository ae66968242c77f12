//! What playback has to tell the game.

use smol_str::SmolStr;

use super::Playback;
use super::playhead::Crossing;
use super::retry::Retry;
use crate::error::{AnimationError, Quantity};
use crate::id::{ClipId, ClipRef};
use crate::model::Model;

/// Something that happened, waiting to be taken by [`Playback::drain_notices`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Notice {
    /// A clip passed an event that [`Playback::add_event`] put on it.
    #[non_exhaustive]
    Event {
        /// The layer that plays the clip.
        layer: usize,
        /// The clip.
        clip: ClipId,
        /// The event's name.
        name: SmolStr,
        /// The event's time in the clip, in seconds.
        time: f32,
    },
    /// A clip looped, or came back to its start in ping-pong mode.
    #[non_exhaustive]
    Looped {
        /// The layer that plays the clip.
        layer: usize,
        /// The clip.
        clip: ClipId,
    },
    /// A clip that plays once reached its end.
    #[non_exhaustive]
    Finished {
        /// The layer that plays the clip.
        layer: usize,
        /// The clip.
        clip: ClipId,
    },
    /// A request was refused.
    Refused(AnimationError),
}

impl Notice {
    pub(super) fn of_crossing(
        crossing: Crossing,
        layer: usize,
        clip: ClipId,
        markers: &[Marker],
    ) -> Self {
        match crossing {
            Crossing::Looped => Self::Looped { layer, clip },
            Crossing::Finished => Self::Finished { layer, clip },
            Crossing::Marker(marker) | Crossing::MarkerAfterLoop(marker) => {
                let Marker { name, time, .. } = &markers[marker];
                Self::Event {
                    layer,
                    clip,
                    name: name.clone(),
                    time: *time,
                }
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Marker {
    pub(super) clip: ClipRef,
    pub(super) time: f32,
    pub(super) name: SmolStr,
    pub(super) clip_index: usize,
    pub(super) phase: f64,
}

impl Marker {
    pub(super) fn bind(&mut self, model: &Model) -> Result<(), AnimationError> {
        self.clip_index = model.clip_names.find(self.clip.key())?;
        let duration = model.clips()[self.clip_index].duration();
        self.phase = if duration > 0.0 {
            (f64::from(self.time) / f64::from(duration)).min(1.0)
        } else {
            0.0
        };
        Ok(())
    }
}

impl Playback {
    /// Puts an event on a clip, `time` seconds in; a time past the end means the end.
    ///
    /// It fires once each time this character's playback passes it, on whichever layer and in
    /// either direction. Adding the same event again does nothing.
    pub fn add_event(
        &mut self,
        clip: impl Into<ClipRef>,
        time: f32,
        name: impl AsRef<str>,
    ) -> &mut Self {
        let mut marker = Marker {
            clip: clip.into(),
            time,
            name: name.as_ref().into(),
            clip_index: 0,
            phase: 0.0,
        };
        if let Some(Err(error)) = self.model.as_ref().map(|model| marker.bind(model)) {
            self.refuse_for_now(error, Retry::Event(marker));
            return self;
        }
        self.attempt(|playback| {
            Quantity::Time.not_negative(time)?;
            let markers = &mut playback.extras_mut().markers;
            if !markers.iter().any(|known| {
                (&known.clip, known.time, &known.name) == (&marker.clip, time, &marker.name)
            }) {
                markers.push(marker);
            }
            Ok(())
        })
    }

    /// Takes every event with this name off every clip.
    pub fn remove_event(&mut self, name: &str) -> &mut Self {
        self.extras
            .iter_mut()
            .for_each(|extras| extras.markers.retain(|marker| marker.name != name));
        self
    }

    /// Whether [`Self::drain_notices`] has anything to give.
    #[inline]
    pub fn has_notices(&self) -> bool {
        !self.notices.is_empty()
    }

    /// Takes what has happened since the last call, oldest first within each layer.
    ///
    /// The Bevy plugin calls this for you, and turns notices into observer events.
    pub fn drain_notices(&mut self) -> impl Iterator<Item = Notice> {
        self.extras
            .iter_mut()
            .for_each(|extras| extras.retries.clear());
        self.notices.drain(..)
    }

    /// Like [`Self::drain_notices`], but leaves refusals, for when another model is on its way.
    /// A clip that was refused for its name is tried again when that model is bound.
    #[doc(hidden)]
    pub fn drain_crossings(&mut self) -> impl Iterator<Item = Notice> {
        self.notices
            .extract_if(.., |notice| !matches!(notice, Notice::Refused(_)))
    }
}
