//! Makes a clip playable on a rig that has gained joints and morph targets, without baking it again.

use std::collections::BTreeSet;

use crate::clip::Clip;
use crate::clip::format::{Channel, Encoding, Track, TrackKind, TrackRecord};
use crate::rig::{JointPeak, Rig};

/// A copy of a clip that was baked for `baked_for`, which shares its keys. `rig` has the joints and
/// morph targets of that rig, and then more. The new joints stay at rest, and each new morph target
/// follows an old one with its name.
pub fn extend_clip(clip: &Clip, baked_for: &Rig, rig: &Rig) -> Clip {
    let mut extended = clip.copy();
    extended.rest = rig.rest.clone();
    extended.table = extend_table(clip, rig.joints().len());
    let new_joints = &rig.rest[clip.joint_count()..];
    extended
        .peaks
        .extend(new_joints.iter().map(JointPeak::of_local));

    let old_morphs = baked_for.morphs();
    for (index, morph) in rig.morphs().iter().enumerate().skip(old_morphs.len()) {
        let mut keyed = clip.morphs.iter();
        if let Some((_, curve)) = keyed.find(|&(&old, _)| old_morphs[old].is_namesake_of(morph)) {
            extended.morphs.insert(index, curve.clone());
        }
    }
    extended
}

/// More headers push back the records and times that follow them, so whatever points at those moves.
fn extend_table(clip: &Clip, joint_count: usize) -> Vec<u32> {
    let old_header_count = Channel::ALL.len() * clip.joint_count();
    let header_count = Channel::ALL.len() * joint_count;
    let shift = header_count - old_header_count;
    let unkeyed = Track::new(TrackKind::Unkeyed, Encoding::Full, 0);
    let mut table = vec![unkeyed.to_word(); header_count];
    table.extend_from_slice(&clip.table[old_header_count..]);

    let mut record_starts = BTreeSet::new();
    for joint in 0..clip.joint_count() {
        for (channel, mut track) in Channel::ALL.into_iter().zip(clip.tracks(joint)) {
            if track.has_own_times() {
                let start = track.offset() + shift;
                track = Track::with_own_times(track.kind(), track.encoding(), start);
                record_starts.insert(start);
            }
            table[channel.header_index(joint, joint_count)] = track.to_word();
        }
    }
    for start in record_starts {
        let mut record = TrackRecord::read(&table, start);
        record.first_time += shift;
        let words = record.to_words();
        table[start..start + words.len()].copy_from_slice(&words);
    }
    table
}
