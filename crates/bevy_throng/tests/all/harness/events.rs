//! Records the events that an app triggers, so that a test can look at them between frames.

use std::fmt::Display;

use bevy::prelude::*;

use super::app::Test;

/// The events of one type that have been triggered and not yet taken, oldest first.
#[derive(Resource)]
struct Recorded<E>(Vec<E>);

fn record<E: Event + Clone>(event: On<E>, mut recorded: ResMut<Recorded<E>>) {
    recorded.0.push(event.event().clone());
}

impl Test {
    /// Starts to record events of this type. The other methods panic for a type that is not
    /// recorded.
    pub fn record_events<E: Event + Clone>(&mut self) {
        if !self.world().contains_resource::<Recorded<E>>() {
            self.add_observer(record::<E>);
        }
        self.insert_resource(Recorded::<E>(Vec::new()));
    }

    /// Takes the events that have come since they were last taken.
    pub fn take_events<E: Event>(&mut self) -> Vec<E> {
        let mut recorded = self.world_mut().resource_mut::<Recorded<E>>();
        std::mem::take(&mut recorded.0)
    }

    /// Runs frames, at least one, until there are events to take. Takes all, and returns the first.
    pub fn wait_for<E: Event>(&mut self) -> E {
        self.run_until(std::any::type_name::<E>(), |world| {
            !world.resource::<Recorded<E>>().0.is_empty()
        });
        self.take_events().remove(0)
    }
}

/// Asserts that an error's message contains `text`.
#[track_caller]
pub fn assert_mentions(error: &impl Display, text: &str) {
    let message = error.to_string();
    assert!(message.contains(text), "{text:?} is not in {message:?}");
}
