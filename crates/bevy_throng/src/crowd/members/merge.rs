//! Takes members that have been read back from the GPU into the CPU's copy.
//!
//! They are a few frames old by then. Whatever the game has changed since is newer, and is kept.

use bevy::platform::collections::HashMap;
use throng_instanced::FrameClock;
use throng_instanced::crowd::{Fields, MemberRun, MemberState};

use super::Members;

impl Members {
    /// `runs` are the members as they were after the update with this number, at the time `then`.
    pub(in crate::crowd) fn merge(&mut self, number: u64, then: FrameClock, runs: &[MemberRun]) {
        let Some(model) = self.model().cloned() else {
            return;
        };
        let newer_fields = self.fields_changed_after(number);
        for run in runs {
            for (index, encoded) in (run.first..).zip(&run.members) {
                if self.id_in_update(index, number).is_some() {
                    let newer = newer_fields.get(&index).copied().unwrap_or_default();
                    self.merge_member(index, encoded.decode(&model, then), then, newer);
                }
            }
        }
    }

    fn fields_changed_after(&mut self, number: u64) -> HashMap<u32, Fields> {
        // Readbacks arrive in order, so none will need the older updates again.
        self.unsent.history.retain(|sent| sent.number > number);
        let sent = self.unsent.history.iter();
        let sent = sent.flat_map(|sent| sent.fields_by_index.iter().copied());
        let unsent = self.unsent.changed.iter();
        let unsent = unsent.map(|&index| (index, self.slots[index as usize].unsent));

        let mut fields_by_index: HashMap<u32, Fields> = HashMap::new();
        for (index, fields) in sent.chain(unsent) {
            *fields_by_index.entry(index).or_default() |= fields;
        }
        fields_by_index
    }

    fn merge_member(&mut self, index: u32, read: MemberState, then: FrameClock, newer: Fields) {
        let own = (!newer.is_empty()).then(|| self.state(index));
        let slot = &mut self.slots[index as usize];
        slot.member = read;
        slot.as_of = then;

        if let Some(own) = own {
            let mut member = self.state(index);
            member.copy_fields(&own, newer);
            let now = self.clock();
            let slot = &mut self.slots[index as usize];
            slot.member = member;
            slot.as_of = now;
        }
        self.needs.add(&self.slots[index as usize].member);
    }
}
