//! Limits the memory and work that one file can demand.
//!
//! A few bytes of glTF can declare a billion zeros, or use one mesh from a million nodes. So any
//! step whose cost is not bounded by the file's size first charges that cost, in bytes, to a
//! [`Budget`], and the import fails once the budget runs out.
//!
//! The budget also covers what is made from the import's result before it is drawn, such as merged
//! meshes, because those steps cannot refuse a file. Levels of detail get what is left over.

use std::cell::Cell;

use crate::error::Cause;

const MIB: usize = 1 << 20;

/// What even the smallest file may use.
const BASE_BYTES: usize = 128 * MIB;

/// What each byte of the file and its buffers adds to [`BASE_BYTES`].
const BYTES_PER_INPUT_BYTE: usize = 64;

/// How many copies of a part's or a morph target's name are held: the import's and the engine's.
const NAME_COPIES: u64 = 2;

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

    /// The bytes that have not been spent.
    pub(crate) fn remaining(&self) -> u64 {
        (self.limit - self.spent.get()) as u64
    }

    /// Spends the memory of `count` values of `T`.
    pub(crate) fn charge_for<T>(
        &self,
        count: usize,
        describe: impl FnOnce() -> String,
    ) -> Result<(), Cause> {
        self.charge(
            (count as u64).saturating_mul(size_of::<T>() as u64),
            describe,
        )
    }

    /// Copies a name for `node`. Any number of nodes can take one long name from a mesh.
    pub(crate) fn copy_name(&self, name: &str, node: usize) -> Result<String, Cause> {
        let length = name.len();
        self.charge(length as u64 * NAME_COPIES, || {
            format!("a name of {length} bytes, repeated for node {node},")
        })?;
        Ok(name.to_owned())
    }

    /// Spends `bytes`. If too few are left, the error names what `describe` returns.
    pub(crate) fn charge(
        &self,
        bytes: u64,
        describe: impl FnOnce() -> String,
    ) -> Result<(), Cause> {
        if bytes > self.remaining() {
            return Err(self.exceeded_by(describe()));
        }
        self.spent.set(self.spent.get() + bytes as usize);
        Ok(())
    }

    /// The error for something that does not fit.
    pub(crate) fn exceeded_by(&self, culprit: String) -> Cause {
        Cause::TooLarge(culprit, self.limit / MIB)
    }
}
