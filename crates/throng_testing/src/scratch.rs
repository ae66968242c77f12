//! Temporary folders, for tests that need real files.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

/// A new folder, which is removed when this is dropped.
pub struct Scratch(PathBuf);

impl Default for Scratch {
    fn default() -> Self {
        // Tests run at the same time, both as threads and as processes.
        static NEXT_NUMBER: AtomicU32 = AtomicU32::new(0);
        let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed);
        let process = std::process::id();

        let folder = std::env::temp_dir().join(format!("throng-{process}-{number}"));
        std::fs::create_dir_all(&folder).unwrap();
        Self(folder)
    }
}

impl Scratch {
    /// The path of a file in the folder. The file need not exist.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// Writes a file in the folder, and returns its path.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::write(&path, bytes).unwrap();
        path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // A folder that is left behind is no reason to fail a test.
        let _ = std::fs::remove_dir_all(&self.0);
    }
}
