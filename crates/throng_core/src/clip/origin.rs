//! Where a clip comes from: its file, or the clip that it was cut or mirrored from.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::Clip;

/// A clip of no more than this many seconds is a pose, which exporters add beside the real one.
pub(super) const MAX_POSE_SECONDS: f32 = 0.1;

/// Lets a file's name stand for its clip, if it has only one. Every Mixamo clip is "mixamo.com".
pub fn name_by_file(clips: &mut [Clip], file: &str) {
    let is_alone = clips.len() == 1;
    let mut real = clips
        .iter_mut()
        .filter(|clip| is_alone || clip.duration > MAX_POSE_SECONDS);
    if let (Some(clip), None) = (real.next(), real.next()) {
        let stem = Path::new(file).file_stem().and_then(|stem| stem.to_str());
        clip.file_name = stem.map(Into::into);
    }
}

/// The part of another clip that a clip was made from, whose events it has.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    clip: Arc<Clip>,
    seconds: Range<f32>,
}

impl Origin {
    pub(crate) fn new(clip: &Arc<Clip>, seconds: Range<f32>) -> Self {
        Self {
            clip: clip.clone(),
            seconds,
        }
    }

    /// The stretch of `other` that the clip with this origin plays. `None` if it is not from that.
    pub(crate) fn part_of(&self, other: &Clip) -> Option<Range<f32>> {
        let mut start = 0.0;
        if !is_same_take(&self.clip, other) {
            start = self.clip.origin.as_ref()?.part_of(other)?.start;
        }
        Some(start + self.seconds.start..start + self.seconds.end)
    }

    /// When a moment of `other` comes in the clip with this origin. `None` if it is not in it. The
    /// moment at which one part ends and the next begins is in the next.
    pub(crate) fn time_of(&self, other: &Clip, time: f32) -> Option<f32> {
        let time = if is_same_take(&self.clip, other) {
            time.min(other.duration)
        } else {
            self.clip.origin.as_ref()?.time_of(other, time)?
        };
        let is_at_very_end = time == self.seconds.end && time == self.clip.duration;
        (self.seconds.contains(&time) || is_at_very_end).then_some(time - self.seconds.start)
    }
}

impl PartialEq for Origin {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.clip, &other.clip) && self.seconds == other.seconds
    }
}

/// Whether both are bakes of the same clip of a file. It compares names and not addresses, because
/// a character that cuts its own clips has baked each of them twice.
fn is_same_take(clip: &Clip, other: &Clip) -> bool {
    let [name, other_name] =
        [clip, other].map(|clip| clip.first_name.as_deref().unwrap_or(&clip.name));
    name == other_name && clip.file_name == other.file_name && clip.duration == other.duration
}
