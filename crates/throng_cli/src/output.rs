//! The writer that every subcommand prints to, which lets its reader stop early.
//!
//! A reader such as `head` closes the pipe once it has enough. That is no fault, and it must not
//! decide the exit status: a `verify` that fails has to say so even if nobody reads its table.

use std::io::{self, ErrorKind, Write};

/// Discards what is written after the pipe has closed, and passes every other error on.
pub(crate) struct IgnoreBrokenPipe<W>(pub(crate) W);

impl<W: Write> Write for IgnoreBrokenPipe<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.write(bytes) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(bytes.len()),
            result => result,
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self.0.flush() {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            result => result,
        }
    }
}
