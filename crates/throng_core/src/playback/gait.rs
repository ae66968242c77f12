//! Keeps two looping clips in step, so that both have the same foot down.
//!
//! A clip's sync markers divide its loop into *steps*. Counting those, with fractions, gives a
//! measure of time that means the same in a walk and in a run. Without markers, a loop is one step.

use crate::clip::Moment;

/// Converts between a clip's positions and its steps.
#[derive(Clone, Copy)]
struct Gait<'a> {
    /// The clip's sync markers, in order.
    markers: &'a [Moment],
}

impl Gait<'_> {
    const UNMARKED: Self = Self { markers: &[] };

    fn steps_per_loop(self) -> f64 {
        self.markers.len().max(1) as f64
    }

    /// The position at which a whole number of steps have been taken.
    fn start_of(self, step: f64) -> f64 {
        let loops = step.div_euclid(self.steps_per_loop());
        let marker = self
            .markers
            .get(step.rem_euclid(self.steps_per_loop()) as usize);
        loops + marker.map_or(0.0, |marker| marker.phase)
    }

    fn steps_at(self, position: f64) -> f64 {
        if self.markers.is_empty() {
            return position;
        }
        let loops = position.floor();
        let passed = self
            .markers
            .partition_point(|marker| marker.phase <= position - loops);
        let step = loops * self.steps_per_loop() + passed as f64 - 1.0;
        let start = self.start_of(step);
        step + (position - start) / (self.start_of(step + 1.0) - start)
    }

    fn position_at(self, steps: f64) -> f64 {
        let step = steps.floor();
        let start = self.start_of(step);
        start + (steps - step) * (self.start_of(step + 1.0) - start)
    }
}

/// Two clips that are in step: the one that has been playing, and the one that takes over.
pub(super) struct InStep<'a> {
    old: Gait<'a>,
    new: Gait<'a>,
    /// How many steps into its loop each clip is, at the moment when the new one starts.
    old_steps: f64,
    new_steps: f64,
}

impl<'a> InStep<'a> {
    /// Lines the clips up by the marker that the old one passed last. If the new one has no marker
    /// of that name, it starts at the old one's phase.
    pub(super) fn new(
        old_markers: &'a [Moment],
        old_phase: f64,
        new_markers: &'a [Moment],
    ) -> Self {
        let by_markers = || {
            let old = Gait {
                markers: old_markers,
            };
            let old_steps = old.steps_at(old_phase);
            let last =
                old_markers.get(old_steps.floor().rem_euclid(old.steps_per_loop()) as usize)?;
            let step = new_markers
                .iter()
                .position(|marker| marker.name == last.name)?;
            Some(Self {
                old,
                new: Gait {
                    markers: new_markers,
                },
                old_steps,
                new_steps: step as f64 + old_steps.rem_euclid(1.0),
            })
        };
        by_markers().unwrap_or(Self {
            old: Gait::UNMARKED,
            new: Gait::UNMARKED,
            old_steps: old_phase,
            new_steps: old_phase,
        })
    }

    /// Where the new clip starts.
    pub(super) fn new_position(&self) -> f64 {
        self.new.position_at(self.new_steps)
    }

    /// The loops that the old clip must play, to still be in step after `new_loops` of the new one.
    pub(super) fn old_loops_during(&self, new_loops: f64) -> f64 {
        let steps = self.new.steps_at(self.new_position() + new_loops) - self.new_steps;
        self.old.position_at(self.old_steps + steps) - self.old.position_at(self.old_steps)
    }
}

/// How far a clip must be ahead of the leading clip of a blend space, in 0..1, for the leader's first
/// marker to fall together with the clip's own of that name.
pub(super) fn offset_from_leader(leader: &[Moment], markers: &[Moment]) -> f32 {
    let Some(first) = leader.first() else {
        return 0.0;
    };
    let own = markers.iter().find(|marker| marker.name == first.name);
    own.map_or(0.0, |own| (own.phase - first.phase).rem_euclid(1.0) as f32)
}
