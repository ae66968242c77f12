//! The methods of [`Playback`] that put events on clips, and that hand over its [`Notice`]s.

use crate::error::Quantity;
use crate::id::ClipRef;
use crate::playback::events::ClipEvent;
use crate::playback::notice::Notice;
use crate::playback::retries::Retry;
use crate::playback::state::Playback;

impl Playback {
    /// Puts an event on a clip, `time` seconds in; a time past the end means the end.
    ///
    /// It fires once each time this character's playback passes it, on whichever layer and in
    /// either direction. Adding the same event again does nothing.
    /// For one that all characters share, use [`ClipAnnotations`](crate::ClipAnnotations).
    pub fn add_event(
        &mut self,
        clip: impl Into<ClipRef>,
        time: f32,
        name: impl AsRef<str>,
    ) -> &mut Self {
        let mut event = ClipEvent::new(clip.into(), time, name.as_ref().into());
        if let Some(model) = &self.model
            && let Err(error) = event.bind(model)
        {
            self.refuse_and_retry_later(error, Retry::AddEvent(event));
            return self;
        }
        self.attempt(|playback| {
            Quantity::Time.not_negative(time)?;
            playback.extras_mut().events.add(event);
            Ok(())
        })
    }

    /// Takes every event with this name off every clip.
    pub fn remove_event(&mut self, name: &str) -> &mut Self {
        if let Some(extras) = &mut self.extras {
            extras.events.remove(name);
            extras.retries.forget_events(name);
        }
        self
    }

    /// Whether [`Self::drain_notices`] has anything to give.
    #[inline]
    pub fn has_notices(&self) -> bool {
        let extras = self.extras.as_ref();
        !self.notices.is_empty() || extras.is_some_and(|extras| extras.machines.has_unclaimed())
    }

    /// Takes what has happened since the last call, oldest first within each layer.
    ///
    /// The Bevy plugin calls this for you, and turns notices into observer events.
    pub fn drain_notices(&mut self) -> impl Iterator<Item = Notice> {
        self.refuse_unclaimed_parameters();
        // Once the game has been told that a request was refused, it must not take effect later.
        if let Some(extras) = &mut self.extras {
            extras.retries.clear();
        }
        self.notices.deliver().drain(..)
    }

    /// Takes the *crossings*: the notices of time passing, such as that a clip has passed an event.
    ///
    /// Unlike [`Self::drain_notices`], it leaves each [`Notice::Refused`], for when another model
    /// is on its way. A clip that was refused for its name is tried again when that model is bound.
    #[doc(hidden)]
    pub fn drain_crossings(&mut self) -> impl Iterator<Item = Notice> {
        self.notices
            .deliver()
            .extract_if(.., |notice| !matches!(notice, Notice::Refused(_)))
    }
}
