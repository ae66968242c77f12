//! Finds what a clock passed in one step: events, the ends of cycles, and the end of the clip.
//!
//! A *position* counts lengths of the clip and does not wrap, so an event at phase 0.25 of a
//! looping clip lies at positions 0.25, 1.25, 2.25 and so on. A position is *crossed* if it is
//! after the start of the step and not after its end. That gives each crossing to exactly one step,
//! however time is cut into steps.

use smallvec::SmallVec;

use super::mode::{PlayMode, fast_floor, place_on_way_back};

/// How a span reports something that it has crossed several times.
#[derive(Clone, Copy)]
pub(crate) enum Repeats {
    /// Once for each pass, with a count of 1.
    Listed,
    /// Once, in the place of its last pass, with the number of passes. The cost is then the same
    /// at any speed.
    Counted,
}

/// Something that a step passed. Crossings at the same position are ordered as these variants are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Crossing {
    /// The event with this index.
    Event(usize),
    /// The end of a cycle.
    Looped,
    /// The end of a clip that plays once.
    Finished,
    /// The event with this index, which is at the very start of a loop. It shares its position with
    /// the end of the loop before, and comes after that.
    EventAfterLoop(usize),
}

/// An event to look for.
pub(crate) struct EventPhase {
    /// The number that its [`Crossing`]s carry.
    pub(crate) index: usize,
    /// Its place in the clip, in 0..=1.
    pub(crate) phase: f64,
}

/// The stretch of a clip that a clock covered in one step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    /// The position before the step.
    pub(super) start: f64,
    /// The position after it, which is the lower one if the clip plays backwards.
    pub(super) end: f64,
    pub(super) mode: PlayMode,
    pub(super) is_forwards: bool,
    /// Whether this is the first step since the clip started or jumped. An event exactly at `start`
    /// then counts as crossed, because no earlier step has reported it.
    pub(super) is_first_move: bool,
    /// Whether the clip plays once, and is over after the step.
    pub(super) is_finished: bool,
}

/// A crossing, and where it happened.
#[derive(Clone, Copy)]
struct Hit {
    /// Its position times the direction of play, so that later crossings have higher values.
    distance: f64,
    crossing: Crossing,
    /// How many passes, a cycle apart, end with this one. At least 1.
    count: u64,
}

type Hits = SmallVec<[Hit; 4]>;

/// Whether a position exactly at the start of a span is crossed.
#[derive(Clone, Copy)]
enum StartBound {
    Included,
    Excluded,
}

impl Span {
    /// Whether it starts at, ends at or passes an end of the clip. If not, it can cross only
    /// events.
    #[inline]
    pub(crate) fn touches_an_end(&self) -> bool {
        let whole_start = fast_floor(self.start);
        let whole_end = fast_floor(self.end);
        whole_start != whole_end || self.end == whole_end || self.start == whole_start
    }

    /// Whether it has passed the place that is `share` of the way through a cycle.
    pub(crate) fn passes_share(&self, share: f64) -> bool {
        let direction = self.direction();
        let place = self.mode.place_of_share(share, direction);
        self.mode.passes(self.end, place, direction)
            > self.mode.passes(self.start, place, direction)
    }

    /// How many cycles it covers, with any fraction.
    pub(crate) fn cycles(&self) -> f64 {
        (self.end - self.start).abs() / self.mode.period()
    }

    /// Calls `report` for each end and each of `events` that was crossed, in the order of play,
    /// with the number of passes that the call stands for.
    pub(crate) fn for_each_crossing(
        &self,
        events: impl Iterator<Item = EventPhase>,
        repeats: Repeats,
        mut report: impl FnMut(Crossing, u64),
    ) {
        let mut hits = Hits::new();
        self.find_ends(&mut hits);
        for event in events {
            match self.mode {
                PlayMode::Once => self.find_event_once(&event, &mut hits),
                PlayMode::Loop => self.find_event_in_loop(&event, &mut hits),
                PlayMode::PingPong => self.find_event_in_ping_pong(&event, &mut hits),
            }
        }

        if let Repeats::Listed = repeats {
            self.list_earlier_passes(&mut hits);
        }

        hits.sort_by(|left, right| {
            let by_distance = left.distance.total_cmp(&right.distance);
            by_distance.then(left.crossing.cmp(&right.crossing))
        });
        for hit in &hits {
            report(hit.crossing, hit.count);
        }
    }

    /// Splits each hit that stands for several passes into one for each.
    fn list_earlier_passes(&self, hits: &mut Hits) {
        for index in 0..hits.len() {
            let last_pass = hits[index];
            hits[index].count = 1;
            for cycles_before in 1..last_pass.count {
                hits.push(Hit {
                    distance: last_pass.distance - cycles_before as f64 * self.mode.period(),
                    crossing: last_pass.crossing,
                    count: 1,
                });
            }
        }
    }

    /// 1 if the clip plays forwards, and -1 if backwards.
    fn direction(&self) -> f64 {
        if self.is_forwards { 1.0 } else { -1.0 }
    }

    fn start_bound_for_events(&self) -> StartBound {
        if self.is_first_move {
            StartBound::Included
        } else {
            StartBound::Excluded
        }
    }

    fn find_ends(&self, hits: &mut Hits) {
        if self.mode != PlayMode::Once {
            self.find_repeats(0.0, StartBound::Excluded, Crossing::Looped, hits);
            return;
        }
        // A clip that is holding its last pose has been reported already.
        let has_just_finished = self.is_finished && (self.is_first_move || self.start != self.end);
        if has_just_finished {
            hits.push(Hit {
                distance: f64::INFINITY,
                crossing: Crossing::Finished,
                count: 1,
            });
        }
    }

    fn find_event_once(&self, event: &EventPhase, hits: &mut Hits) {
        let start = self.start * self.direction();
        let end = self.end * self.direction();
        let distance = event.phase * self.direction();
        let is_past_start = match self.start_bound_for_events() {
            StartBound::Included => distance >= start,
            StartBound::Excluded => distance > start,
        };
        if is_past_start && distance <= end {
            hits.push(Hit {
                distance,
                crossing: Crossing::Event(event.index),
                count: 1,
            });
        }
    }

    fn find_event_in_loop(&self, event: &EventPhase, hits: &mut Hits) {
        let first_phase_of_loop = if self.is_forwards { 0.0 } else { 1.0 };
        let crossing = if event.phase == first_phase_of_loop {
            Crossing::EventAfterLoop(event.index)
        } else {
            Crossing::Event(event.index)
        };

        // A loop that starts at time 0 has not been at the end, which shares that position.
        let start_bound = if self.is_forwards && event.phase == 1.0 {
            StartBound::Excluded
        } else {
            self.start_bound_for_events()
        };
        self.find_repeats(event.phase, start_bound, crossing, hits);
    }

    fn find_event_in_ping_pong(&self, event: &EventPhase, hits: &mut Hits) {
        let crossing = Crossing::Event(event.index);
        let start_bound = self.start_bound_for_events();
        self.find_repeats(event.phase, start_bound, crossing, hits);

        // It is passed again on the way back, unless it is at an end, where the clip turns round.
        if event.phase > 0.0 && event.phase < 1.0 {
            let on_way_back = place_on_way_back(event.phase);
            self.find_repeats(on_way_back, start_bound, crossing, hits);
        }
    }

    /// Adds one hit for all the crossed positions that are `offset` plus a whole number of cycles.
    fn find_repeats(
        &self,
        offset: f64,
        start_bound: StartBound,
        crossing: Crossing,
        hits: &mut Hits,
    ) {
        // Measured in cycles from `offset`, along the direction of play, the positions that are
        // looked for are the whole numbers.
        let direction = self.direction();
        let period = self.mode.period();
        let start_cycles = (self.start - offset) * direction / period;
        let end_cycles = (self.end - offset) * direction / period;

        let last_cycle = end_cycles.floor();
        let mut count = (last_cycle - start_cycles.floor()) as u64;
        let is_start_on_position = start_cycles == start_cycles.floor();
        if is_start_on_position && matches!(start_bound, StartBound::Included) {
            count = count.saturating_add(1);
        }
        if count > 0 {
            hits.push(Hit {
                distance: last_cycle * period + offset * direction,
                crossing,
                count,
            });
        }
    }
}
