//! Gathers the warnings and errors about the open files, for the panel to show.
//!
//! A load's warnings go only to the log, so they are copied from there. The plugin logs a character's
//! failure only once, so those are also taken from its events, which come again after a reload.

use std::fmt::Debug;
use std::sync::{Arc, Mutex};

use bevy::log::tracing::field::Field;
use bevy::log::tracing::{Event, Level, Subscriber};
use bevy::log::tracing_subscriber::layer::Context;
use bevy::log::{BoxedLayer, tracing_subscriber::Layer};
use bevy::prelude::*;
use bevy_throng::CharacterFailed;

/// Only these parts of the log are about files.
const LOG_TARGETS: [&str; 4] = ["throng_viewer", "bevy_throng", "bevy_asset", "bevy_gltf"];
/// The log has the rest.
const MAX_MESSAGES: usize = 50;

#[derive(Resource, Default)]
pub struct Messages(Vec<String>);

impl Messages {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// Forgets those that name a file, because it has been closed or is loading again.
    pub fn forget_about(&mut self, file_name: &str) {
        self.0.retain(|message| !message.contains(file_name));
    }

    /// Forgets all but those that name one of these files.
    pub fn keep_only_about(&mut self, file_names: &[String]) {
        let names_one = |message: &String| file_names.iter().any(|name| message.contains(name));
        self.0.retain(names_one);
    }

    /// Leaves out one that only repeats a part of another, and any backtrace.
    fn add(&mut self, text: &str) {
        let message = text.lines().next().unwrap_or_default().to_owned();
        self.0.retain(|known| !message.contains(known));
        let is_known = self.0.iter().any(|known| known.contains(&message));
        if !is_known && self.0.len() < MAX_MESSAGES {
            self.0.push(message);
        }
    }
}

/// The lines that any thread has logged since the last frame.
#[derive(Resource, Clone, Default)]
struct NewLines(Arc<Mutex<Vec<String>>>);

impl<S: Subscriber> Layer<S> for NewLines {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let metadata = event.metadata();
        let is_about_files = LOG_TARGETS
            .iter()
            .any(|target| metadata.target().starts_with(target));
        if !is_about_files || *metadata.level() > Level::WARN {
            return;
        }
        event.record(&mut |field: &Field, value: &dyn Debug| {
            if field.name() == "message"
                && let Ok(mut lines) = self.0.lock()
            {
                lines.push(format!("{value:?}"));
            }
        });
    }
}

/// For `LogPlugin::custom_layer`.
pub fn copy_from_log(app: &mut App) -> Option<BoxedLayer> {
    let lines = NewLines::default();
    app.insert_resource(lines.clone());
    Some(Box::new(lines))
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Messages>();
    app.add_systems(First, take_new_lines);
    app.add_observer(
        |failed: On<CharacterFailed>, mut messages: ResMut<Messages>| {
            messages.add(&failed.error.to_string());
        },
    );
}

fn take_new_lines(new_lines: Res<NewLines>, mut messages: ResMut<Messages>) {
    if let Ok(mut lines) = new_lines.0.lock() {
        for line in lines.drain(..) {
            messages.add(&line);
        }
    }
}
