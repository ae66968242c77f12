//! Limits the memory and work that one file can demand.
//!
//! A few bytes of glTF can declare a billion zeros, or use one mesh from a million nodes. So any
//! step whose cost is not bounded by the file's size first charges that cost, in bytes, to a
//! [`Budget`], and the import fails once the budget runs out.

use std::cell::Cell;

use crate::error::Cause;

const MIB: usize = 1 << 20;

/// What even the smallest file may use.
const BASE_BYTES: usize = 128 * MIB;

/// What each byte of the file and its buffers adds to [`BASE_BYTES`].
const BYTES_PER_INPUT_BYTE: usize = 64;

/// The bytes that one import may use. Nothing is given back when memory is freed.
pub(crate) struct Budget {
    limit: usize,
    /// Never above `limit`. It is a `Cell` so that the steps can share one budget by reference.
    spent: Cell<usize>,
}

impl Budget {
    /// Makes the budget of a file that, with its external buffers, is `input_bytes` long.
    pub(crate) fn for_input(input_bytes: usize) -> Self {
        let limit = input_bytes
            .saturating_mul(BYTES_PER_INPUT_BYTE)
            .saturating_add(BASE_BYTES);
        Self {
            limit,
            spent: Cell::new(0),
        }
    }

    /// Spends `bytes`. If too few are left, the error names what `describe` returns.
    pub(crate) fn charge(
        &self,
        bytes: u64,
        describe: impl FnOnce() -> String,
    ) -> Result<(), Cause> {
        let remaining = self.limit - self.spent.get();
        if bytes > remaining as u64 {
            return Err(Cause::TooLarge(describe(), self.limit / MIB));
        }
        self.spent.set(self.spent.get() + bytes as usize);
        Ok(())
    }
}
