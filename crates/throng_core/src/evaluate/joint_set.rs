//! The joints that a query has to evaluate.

use smallvec::{SmallVec, smallvec};

use crate::rig::Rig;

const WORD_BITS: usize = u64::BITS as usize;

/// Some of a rig's joints, with all of their ancestors.
pub(super) struct JointSet {
    /// A bit for each joint.
    words: SmallVec<[u64; 4]>,
}

impl JointSet {
    #[inline]
    pub(super) fn empty(rig: &Rig) -> Self {
        Self {
            words: smallvec![0; rig.parents.len().div_ceil(WORD_BITS)],
        }
    }

    #[inline]
    pub(super) fn contains(&self, joint: usize) -> bool {
        self.words[joint / WORD_BITS] & (1 << (joint % WORD_BITS)) != 0
    }

    /// Adds a joint and its ancestors, and tells `on_added` of each that is new.
    #[inline]
    pub(super) fn insert_chain(
        &mut self,
        rig: &Rig,
        joint: usize,
        mut on_added: impl FnMut(usize),
    ) {
        for link in rig.chain(joint) {
            if self.contains(link) {
                break;
            }
            self.words[link / WORD_BITS] |= 1 << (link % WORD_BITS);
            on_added(link);
        }
    }
}
