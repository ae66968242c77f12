//! The ids that a crowd hands out, and what can be wrong with one.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use bevy::prelude::*;

/// Names one member of one [`Crowd`](crate::Crowd), for as long as that member is in it. It stays
/// valid as others come and go, in a clone of the crowd, and in a saved scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Reflect)]
#[reflect(Clone, Debug, Hash, PartialEq)]
#[type_path = "bevy_throng"]
pub struct MemberId {
    // Saved scenes hold these fields by name.
    pub(super) index: u32,
    /// No other member of any crowd has had it, not even one that a rollback has undone.
    pub(super) serial: u64,
}

impl MemberId {
    /// The count starts at random, so that it does not meet the serials of a saved crowd.
    pub(super) fn next_serial() -> u64 {
        static NEXT: LazyLock<AtomicU64> = LazyLock::new(|| RandomState::new().hash_one(()).into());
        NEXT.fetch_add(1, Ordering::Relaxed)
    }

    /// The member's place in the crowd's GPU buffers. It never changes, and goes to a later member
    /// once this one is removed. Places are handed out from 0, the lowest free one first.
    pub fn index(self) -> u32 {
        self.index
    }
}

/// Names one [`Variant`](crate::Variant) of a crowd by its number. So crowds that add the same variants
/// in the same order can share ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Reflect)]
#[reflect(Clone, Debug, Default, Hash, PartialEq)]
#[type_path = "bevy_throng"]
pub struct VariantId(pub(super) u16);

impl VariantId {
    /// The variant that every crowd has, and that a member has unless it is given another.
    pub const DEFAULT: Self = Self(0);

    /// Its number in a shader. Variants are numbered in the order in which they were added, from 1.
    pub fn index(self) -> u32 {
        self.0.into()
    }
}

/// Names one ray, sphere or readback that a crowd has been asked for. It comes back with the answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct QueryId(pub(super) u64);

impl QueryId {
    /// Set in the ids of the rays that picking casts. The game is not told of their answers.
    const FOR_POINTER: u64 = 1 << 63;

    #[cfg(feature = "picking")]
    pub(super) fn next_for_pointer() -> Self {
        Self(Self::next().0 | Self::FOR_POINTER)
    }

    pub(super) fn is_for_pointer(self) -> bool {
        self.0 & Self::FOR_POINTER != 0
    }

    pub(super) fn next() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Why a [`Crowd`](crate::Crowd) cannot do what it was asked. It is left as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CrowdError {
    /// The id names no member of this crowd.
    #[error(
        "The crowd has no member with this id. Member {} has been removed, or is of another crowd.",
        .0.index
    )]
    StaleMember(MemberId),
    /// The id names no variant of this crowd.
    #[error("The crowd has no variant {}. `Crowd::add_variant` adds them, numbered from 1.", .0.0)]
    UnknownVariant(VariantId),
    /// The crowd has as many variants as it can.
    #[error("A crowd can have at most {limit} variants. Put the others in a second crowd.")]
    #[non_exhaustive]
    TooManyVariants {
        /// The most that it can have, with the default one.
        limit: usize,
    },
}
