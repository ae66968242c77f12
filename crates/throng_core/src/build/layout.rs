//! Puts encoded tracks in a clip's table and texels, as [`format`](crate::clip::format) describes.
//!
//! The texels start with the constants and the tracks that have their own times. The rows follow.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use super::encode::{EncodedJoint, EncodedTrack};
use crate::clip::format::{Channel, Texel, Track, TrackRecord};

/// The arrays of a clip. Each field is the clip's field of the same name.
pub(super) struct Layout {
    pub(super) table: Vec<u32>,
    pub(super) texels: Vec<Texel>,
    pub(super) row_times: Vec<f32>,
    pub(super) row_stride: usize,
}

/// Lays out the tracks of `joints`.
///
/// The headers are in the order of `joints`, and the keys in `key_order`, which lists the index of
/// each joint once. So rigs that number their joints differently can still get equal texels.
pub(super) fn lay_out(joints: &[EncodedJoint], key_order: &[usize]) -> Layout {
    let mut timelines = Timelines::of(joints, key_order);
    let row_times = timelines.commonest();
    let mut layout = Layout {
        table: vec![0; Channel::ALL.len() * joints.len()],
        texels: Vec::new(),
        row_times: row_times.to_vec(),
        row_stride: 0,
    };

    let mut row_tracks = Vec::new();
    for channel in Channel::ALL {
        for &joint in key_order {
            let track = &joints[joint][channel as usize];
            let header_index = channel.header_index(joint, joints.len());
            let header = match track.times {
                None => layout.push_still_track(track),
                Some(times) if times == row_times => {
                    row_tracks.push(RowTrack {
                        header_index,
                        track,
                    });
                    continue;
                }
                Some(times) => layout.push_track_with_own_times(track, timelines.entry(times)),
            };
            layout.table[header_index] = header.to_word();
        }
    }
    layout.push_rows(&row_tracks);
    layout
}

/// A track that waits for its place in the rows.
struct RowTrack<'a> {
    header_index: usize,
    track: &'a EncodedTrack<'a>,
}

impl Layout {
    /// Appends the value of a track that does not move, if it has one, and returns its header.
    fn push_still_track(&mut self, track: &EncodedTrack) -> Track {
        let first_texel = self.texels.len();
        self.texels.extend(&track.texels);
        Track::new(track.kind, track.encoding, first_texel)
    }

    /// Appends a track's keys and record, and returns its header. The first track to use a
    /// timeline appends its times too.
    fn push_track_with_own_times(
        &mut self,
        track: &EncodedTrack,
        timeline: &mut Timeline,
    ) -> Track {
        let first_time = match timeline.first_word {
            Some(first_word) => first_word,
            None => {
                let first_word = self.table.len();
                let time_bits = timeline.times.iter().map(|time| time.to_bits());
                self.table.extend(time_bits);
                timeline.first_word = Some(first_word);
                first_word
            }
        };

        let record = TrackRecord {
            first_texel: self.texels.len(),
            key_count: timeline.times.len(),
            first_time,
        };
        let record_start = self.table.len();
        self.table.extend(record.to_words());
        self.texels.extend(&track.texels);
        Track::with_own_times(track.kind, track.encoding, record_start)
    }

    /// Writes the headers of `tracks`, and appends their keys as one row for each time.
    fn push_rows(&mut self, tracks: &[RowTrack]) {
        let row_count = self.row_times.len();
        for row_track in tracks {
            let track = row_track.track;
            let first_texel = self.texels.len() + self.row_stride;
            let header = Track::new(track.kind, track.encoding, first_texel);
            self.table[row_track.header_index] = header.to_word();
            self.row_stride += header.texels_per_key();
        }

        self.texels.reserve_exact(row_count * self.row_stride);
        for row in 0..row_count {
            for RowTrack { track, .. } in tracks {
                let texels_per_key = track.texels.len() / row_count;
                let key = &track.texels[row * texels_per_key..][..texels_per_key];
                self.texels.extend(key);
            }
        }
    }
}

/// A list of key times that one or more tracks use.
struct Timeline<'a> {
    times: &'a [f32],
    track_count: usize,
    /// The word of the table at which the times start, once they are stored there.
    first_word: Option<usize>,
}

/// The distinct timelines of a clip.
#[derive(Default)]
struct Timelines<'a> {
    /// In the order of their first use.
    list: Vec<Timeline<'a>>,
    index_by_times: HashMap<TimesKey<'a>, usize>,
    /// Tracks often share one allocation, which spares hashing the times again.
    index_by_address: HashMap<*const [f32], usize>,
}

/// Key times as the key of a map. They are finite, so each list equals itself.
#[derive(PartialEq)]
struct TimesKey<'a>(&'a [f32]);

impl Eq for TimesKey<'_> {}

impl Hash for TimesKey<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        for time in self.0 {
            // Adding zero turns -0 into 0, which it equals.
            hasher.write_u32((time + 0.0).to_bits());
        }
    }
}

impl<'a> Timelines<'a> {
    fn of(joints: &[EncodedJoint<'a>], key_order: &[usize]) -> Self {
        let mut timelines = Self::default();
        for &joint in key_order {
            for times in joints[joint].iter().filter_map(|track| track.times) {
                timelines.entry(times).track_count += 1;
            }
        }
        timelines
    }

    /// Finds the timeline with these times, or adds it.
    fn entry(&mut self, times: &'a [f32]) -> &mut Timeline<'a> {
        if let Some(&index) = self.index_by_address.get(&std::ptr::from_ref(times)) {
            return &mut self.list[index];
        }
        let new_index = self.list.len();
        let index = *self
            .index_by_times
            .entry(TimesKey(times))
            .or_insert(new_index);
        if index == new_index {
            self.list.push(Timeline {
                times,
                track_count: 0,
                first_word: None,
            });
        }
        self.index_by_address.insert(times, index);
        &mut self.list[index]
    }

    /// The times that most tracks use. They are empty if no track moves.
    fn commonest(&self) -> &'a [f32] {
        let commonest = self.list.iter().max_by_key(|timeline| timeline.track_count);
        commonest.map_or(&[], |timeline| timeline.times)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_times_are_one_timeline_wherever_they_are_stored() {
        let lists = [vec![0.0, 1.0], vec![0.0, 2.0], vec![-0.0, 1.0]];
        let mut timelines = Timelines::default();
        for times in lists.iter().chain(&lists) {
            timelines.entry(times).track_count += 1;
        }
        let track_counts = timelines.list.iter().map(|timeline| timeline.track_count);
        assert_eq!(track_counts.collect::<Vec<_>>(), [4, 2]);
        assert_eq!(timelines.commonest(), [0.0, 1.0]);
    }
}
