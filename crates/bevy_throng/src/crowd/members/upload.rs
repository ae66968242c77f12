//! Keeps track of what the GPU has yet to be sent, and encodes that.

use std::collections::VecDeque;

use throng_instanced::crowd::{EncodedMember, Fields};
use throng_instanced::layout::{MachinePatch, MemberExtras, MemberPatch, MemberRecord, Unit};

use super::Members;

/// A member with any of these unsent gets its whole run of the state machine sent.
const WHOLE_RUN: Fields = Fields::WHOLE_RECORD.union(Fields::MACHINE);

/// What separates a crowd's members from those on the GPU. By default, the GPU has none.
#[derive(Default)]
pub(super) struct Unsent {
    /// The GPU has the members before this index. All from there on are sent whole.
    kept_count: u32,
    /// The indices of the slots with unsent fields.
    pub(super) changed: Vec<u32>,
    /// The parameters that have been set, in order.
    pub(super) parameters: Vec<MachinePatch>,
    /// What the latest updates have changed, oldest first, for as long as a readback that is older
    /// than they are may arrive.
    pub(super) history: VecDeque<SentChanges>,
}

pub(super) struct SentChanges {
    pub(super) number: u64,
    pub(super) fields_by_index: Vec<(u32, Fields)>,
    pub(super) machine_patches: Vec<MachinePatch>,
}

/// A cloned crowd is not on the GPU, so all of its members are unsent.
impl Clone for Unsent {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Unsent {
    /// The members from this index on have all been removed.
    pub(super) fn drop_from(&mut self, end: u32) {
        self.kept_count = self.kept_count.min(end);
    }
}

/// The members' share of one [`CrowdUpdate`](throng_instanced::crowd::CrowdUpdate), which describes
/// these fields.
#[derive(Default)]
pub(in crate::crowd) struct MemberChanges {
    pub(in crate::crowd) number: u64,
    pub(in crate::crowd) has_extras: bool,
    pub(in crate::crowd) kept_count: u32,
    pub(in crate::crowd) patches: Vec<MemberPatch>,
    pub(in crate::crowd) new_records: Vec<MemberRecord>,
    pub(in crate::crowd) new_extras: Vec<MemberExtras>,
    pub(in crate::crowd) new_machine_units: Vec<Unit>,
    pub(in crate::crowd) machine_patches: Vec<MachinePatch>,
}

impl Members {
    pub(super) fn mark_unsent(&mut self, index: u32, mut fields: Fields) {
        if index >= self.unsent.kept_count || fields.is_empty() {
            return;
        }
        // The GPU rounds differently from this copy, and blends root motion more roughly. So that the
        // two do not drift apart, a change of clip or velocity also sends the position and rotation.
        if !self.is_gpu_driven() && fields.intersects(Fields::PLAYBACK | Fields::VELOCITY) {
            fields |= Fields::POSITION | Fields::ROTATION;
        }
        let slot = &mut self.slots[index as usize];
        if slot.unsent.is_empty() {
            self.unsent.changed.push(index);
        }
        slot.unsent |= fields;
    }

    /// Whether the GPU has a member's run of the state machine, and is not about to get a whole new one.
    pub(super) fn has_run_on_gpu(&self, index: u32) -> bool {
        index < self.unsent.kept_count && !self.slots[index as usize].unsent.intersects(WHOLE_RUN)
    }

    /// Has the next update send every member.
    pub(in crate::crowd) fn mark_all_unsent(&mut self) {
        self.unsent = Unsent::default();
    }

    /// All that has changed since the last call. The model must have loaded.
    pub(in crate::crowd) fn take_changes(&mut self) -> MemberChanges {
        let mut changes = MemberChanges {
            number: self.next_update,
            has_extras: self.needs.extras || self.is_gpu_driven(),
            kept_count: self.unsent.kept_count,
            machine_patches: std::mem::take(&mut self.unsent.parameters),
            ..MemberChanges::default()
        };
        self.next_update += 1;
        changes
            .machine_patches
            .retain(|patch| patch.index < changes.kept_count);

        let mut changed = std::mem::take(&mut self.unsent.changed);
        changed.sort_unstable();
        for index in changed {
            if index >= changes.kept_count {
                self.slots[index as usize].unsent = Fields::empty();
            } else {
                let (encoded, fields) = self.take_slot(index);
                changes.patches.push(encoded.patch(index, fields));
                if fields.intersects(WHOLE_RUN) {
                    let mut units = Vec::new();
                    self.take_run(index, &mut units);
                    changes
                        .machine_patches
                        .extend(MachinePatch::of_units(index, &units));
                }
            }
        }
        MachinePatch::merge(&mut changes.machine_patches);
        self.record_for_merging(&changes);

        let new_indices = changes.kept_count..self.end;
        changes.new_records.reserve_exact(new_indices.len());
        for index in new_indices {
            let (encoded, _) = self.take_slot(index);
            changes.new_records.push(encoded.record);
            self.take_run(index, &mut changes.new_machine_units);
            if changes.has_extras {
                changes.new_extras.push(encoded.extras);
            }
        }
        self.unsent.kept_count = self.end;
        changes
    }

    /// A slot as the GPU is to have it, and which of its fields were unsent.
    fn take_slot(&mut self, index: u32) -> (EncodedMember, Fields) {
        let slot = &self.slots[index as usize];
        let mut encoded = EncodedMember::default();
        if let Some(model) = self.model().filter(|_| slot.is_used) {
            encoded = EncodedMember::new(
                &self.state(index),
                slot.generation.into(),
                model,
                self.clock(),
            );
        }

        let slot = &mut self.slots[index as usize];
        if std::mem::take(&mut slot.reports_if_finished) {
            encoded.report_if_finished();
        }
        (encoded, std::mem::take(&mut slot.unsent))
    }

    fn record_for_merging(&mut self, changes: &MemberChanges) {
        if !self.requests.is_reading() {
            self.unsent.history.clear();
            return;
        }
        let fields_of = |patch: &MemberPatch| (patch.index, Fields::from_bits_retain(patch.fields));
        self.unsent.history.push_back(SentChanges {
            number: changes.number,
            fields_by_index: changes.patches.iter().map(fields_of).collect(),
            machine_patches: changes.machine_patches.clone(),
        });
    }
}
