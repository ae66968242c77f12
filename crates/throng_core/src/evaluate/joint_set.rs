//! The joints that a query has to evaluate.

use crate::rig::Rig;

/// Some of a rig's joints, with all of their ancestors.
pub(super) struct JointSet<'a> {
    is_member: &'a mut [bool],
}

impl<'a> JointSet<'a> {
    /// It keeps its members in `memory`, whatever that holds now.
    #[inline]
    pub(super) fn empty(rig: &Rig, memory: &'a mut Vec<bool>) -> Self {
        memory.clear();
        memory.resize(rig.parents.len(), false);
        Self { is_member: memory }
    }

    #[inline]
    pub(super) fn contains(&self, joint: usize) -> bool {
        self.is_member[joint]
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
            self.is_member[link] = true;
            on_added(link);
        }
    }
}
