//! Stands in for `LogPlugin`, which only one app in a process can have.
//!
//! Errors go to the test's output. They and warnings are kept for tests to look at. All tests of the process
//! share them, so a test must look for a text that no other causes.

use std::io;
use std::sync::Mutex;

use bevy::log::Level;
use bevy::log::tracing_subscriber;
use bevy::log::tracing_subscriber::fmt::TestWriter;
use bevy::log::tracing_subscriber::fmt::writer::MakeWriterExt;

static WARNINGS: Mutex<String> = Mutex::new(String::new());

static ERRORS: Mutex<String> = Mutex::new(String::new());

struct KeptLog(&'static Mutex<String>);

impl io::Write for KeptLog {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0
            .lock()
            .unwrap()
            .push_str(&String::from_utf8_lossy(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) fn install() {
    let errors = TestWriter::new().and(|| KeptLog(&ERRORS));
    let errors = errors.with_max_level(Level::ERROR);
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(Level::WARN)
        .with_writer(errors.or_else(|| KeptLog(&WARNINGS)));
    // This fails, harmlessly, for every test but the first.
    let _ = subscriber.try_init();
}

/// How often `text` has appeared in a warning.
pub fn count_warnings(text: &str) -> usize {
    WARNINGS.lock().unwrap().matches(text).count()
}

/// How often `text` has appeared in an error.
pub fn count_errors(text: &str) -> usize {
    ERRORS.lock().unwrap().matches(text).count()
}
