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
        let newer_parameters = self.newer_parameters();
        for run in runs {
            // Without a machine there are no units, and so no chunks of any length.
            let stride = run.machine_units.len() / run.members.len().max(1);
            let mut machine_runs = run.machine_units.chunks(stride.max(1));
            for (index, encoded) in (run.first..).zip(&run.members) {
                let machine_run = machine_runs.next();
                let is_removed = self.id_in_update(index, number).is_none();
                if is_removed {
                    continue;
                }
                let newer = newer_fields.get(&index).copied().unwrap_or_default();
                self.merge_member(index, encoded.decode(&model, then), then, newer);
                // A member that has been put back since has a whole new run.
                if let Some(units) = machine_run.filter(|_| !newer.contains(Fields::MACHINE)) {
                    let parameters = newer_parameters.get(&index).copied().unwrap_or(0);
                    self.merge_run(index, units, then.elapsed(), parameters);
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

    /// For each member, the mask of the parameters that the history and the next update set.
    fn newer_parameters(&self) -> HashMap<u32, u32> {
        let sent = self
            .unsent
            .history
            .iter()
            .flat_map(|sent| &sent.machine_patches);
        let mut masks: HashMap<u32, u32> = HashMap::new();
        for patch in sent.chain(&self.unsent.parameters) {
            *masks.entry(patch.index).or_default() |= patch.parameters();
        }
        masks
    }

    /// Replaces a member with what was `read`, except for the `newer` fields that the game has set since.
    fn merge_member(&mut self, index: u32, read: MemberState, then: FrameClock, newer: Fields) {
        let own = (!newer.is_empty()).then(|| self.state(index));
        let slot = &mut self.slots[index as usize];
        slot.member = read;
        slot.as_of = then;

        match own {
            // Those fields have been sent or marked already, so this marks none.
            Some(own) => self.edit(index, Fields::empty(), |member| {
                member.copy_fields(&own, newer);
            }),
            None => self.needs.add(&self.slots[index as usize].member),
        }
    }
}
