//! Puts a game's events, windows, curves and sync markers on the clips of a model.

use std::ops::Range;
use std::sync::Arc;

use smol_str::SmolStr;

use crate::clip::{Clip, ClipMarks, Moment, NamedCurve, Window, phase_at};
use crate::curve::{Curve, Interpolation};
use crate::error::{AnimationError, Quantity};
use crate::id::ClipRef;
use crate::model::Model;

/// Events, windows, curves and sync markers for the clips of one file. All characters that play those
/// clips share them. Times are in seconds, and one past the end of its clip means the end.
///
/// ```
/// # use throng_core::ClipAnnotations;
/// let annotations = ClipAnnotations::default()
///     .event("Walk", 0.25, "footstep")
///     .window("Attack", 0.3..0.5, "blade is live")
///     .curve("Attack", "lunge", [(0.0, 0.0), (0.4, 1.0), (0.9, 0.0)])
///     .sync_marker("Walk", 0.25, "left foot");
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClipAnnotations(Vec<Annotation>);

#[derive(Clone, Debug, PartialEq)]
struct Annotation {
    clip: ClipRef,
    name: SmolStr,
    kind: Kind,
}

#[derive(Clone, Debug, PartialEq)]
enum Kind {
    Event(f32),
    Window(Range<f32>),
    /// Each key's time and value.
    Curve(Vec<(f32, f32)>),
    SyncMarker(f32),
}

impl ClipAnnotations {
    /// Adds an event, which fires each time that playback passes it, in either direction.
    #[must_use]
    pub fn event(self, clip: impl Into<ClipRef>, time: f32, name: impl AsRef<str>) -> Self {
        self.with(clip.into(), name.as_ref(), Kind::Event(time))
    }

    /// Adds a window. It begins when playback enters it, and ends when playback leaves it or is
    /// interrupted.
    #[must_use]
    pub fn window(
        self,
        clip: impl Into<ClipRef>,
        times: Range<f32>,
        name: impl AsRef<str>,
    ) -> Self {
        self.with(clip.into(), name.as_ref(), Kind::Window(times))
    }

    /// Adds a curve, which [`Playback::curve`](crate::Playback::curve) reads. It goes in straight
    /// lines between its keys, each a time and a value, and is level outside them.
    #[must_use]
    pub fn curve(
        self,
        clip: impl Into<ClipRef>,
        name: impl AsRef<str>,
        keys: impl IntoIterator<Item = (f32, f32)>,
    ) -> Self {
        let keys = keys.into_iter().collect();
        self.with(clip.into(), name.as_ref(), Kind::Curve(keys))
    }

    /// Adds a sync marker to a looping clip. Clips are kept in step by markers with the same names.
    #[must_use]
    pub fn sync_marker(self, clip: impl Into<ClipRef>, time: f32, name: impl AsRef<str>) -> Self {
        self.with(clip.into(), name.as_ref(), Kind::SyncMarker(time))
    }

    fn with(mut self, clip: ClipRef, name: &str, kind: Kind) -> Self {
        let name = name.into();
        self.0.push(Annotation { clip, name, kind });
        self
    }
}

impl Annotation {
    /// Adds it to the marks of its own clip, or of one that was cut or mirrored from that. `part` is
    /// the stretch of `original` that the clip plays.
    fn add_to(
        &self,
        marks: &mut ClipMarks,
        original: &Clip,
        part: Range<f32>,
    ) -> Result<(), AnimationError> {
        let duration = part.end - part.start;
        let time_in_part = |time: f32| {
            let time = Quantity::Time.not_negative(time)?;
            Ok::<_, AnimationError>(time.min(original.duration()) - part.start)
        };
        let moment_at = |time: f32| Moment {
            name: self.name.clone(),
            time,
            phase: phase_at(time, duration),
        };
        match &self.kind {
            Kind::Event(time) => {
                let time = time_in_part(*time)?;
                // The moment at which one part ends and the next begins is in the next.
                let is_at_very_end = time == duration && part.end == original.duration();
                if (0.0..duration).contains(&time) || is_at_very_end {
                    marks.events.push(moment_at(time));
                }
            }
            Kind::Window(times) => {
                let start = phase_at(time_in_part(times.start)?.max(0.0), duration);
                let end = phase_at(time_in_part(times.end)?.max(0.0), duration);
                if times.start >= times.end.min(original.duration()) {
                    return Err(AnimationError::EmptyWindow(self.name.clone()));
                }
                if start < end {
                    let name = self.name.clone();
                    marks.windows.push(Window { name, start, end });
                }
            }
            Kind::Curve(keys) => marks.curves.push(NamedCurve {
                name: self.name.clone(),
                curve: self.curve_of(keys)?,
                start_time: part.start,
            }),
            Kind::SyncMarker(time) => {
                let mut marker = moment_at(time_in_part(*time)?);
                marker.phase = marker.phase.fract();
                marks.sync_markers.push(marker);
            }
        }
        Ok(())
    }

    fn curve_of(&self, keys: &[(f32, f32)]) -> Result<Curve<f32>, AnimationError> {
        let (times, values): (Vec<f32>, Vec<f32>) = keys.iter().copied().unzip();
        let curve = Curve::new(Interpolation::Linear, times.into(), values);
        curve.map_err(|_| AnimationError::BadCurve(self.name.clone()))
    }
}

/// The annotations of one of the files that a model has its clips from.
pub struct AnnotatedFile<'a> {
    /// The file, which has the names that the annotations use.
    pub file: &'a Model,
    /// What the game has put on its clips.
    pub annotations: &'a ClipAnnotations,
    /// Where its clips are in the model, and after them those that were made from them.
    pub clips: Range<usize>,
}

/// A copy of `model` that has these annotations. Any that is wrong is left out, and its error is
/// added to `errors`.
pub fn annotate(model: &Model, files: &[AnnotatedFile], errors: &mut Vec<AnimationError>) -> Model {
    let mut marks = vec![ClipMarks::default(); model.clips().len()];
    for file in files {
        let clips = &model.clips()[file.clips.clone()];
        let marks = &mut marks[file.clips.clone()];
        for annotation in &file.annotations.0 {
            let result = file
                .file
                .clip_id(&annotation.clip)
                .and_then(|id| add_with_copies(annotation, id.index(), clips, marks));
            errors.extend(result.err());
        }
    }
    for clip_marks in &mut marks {
        let markers = &mut clip_marks.sync_markers;
        markers.sort_by(|a, b| a.phase.total_cmp(&b.phase));
        markers.dedup_by_key(|marker| marker.phase);
    }
    model.with_marks(marks)
}

/// Adds an annotation to the clip at `index`, and to those that were cut or mirrored from it.
fn add_with_copies(
    annotation: &Annotation,
    index: usize,
    clips: &[Arc<Clip>],
    marks: &mut [ClipMarks],
) -> Result<(), AnimationError> {
    let original = &clips[index];
    annotation.add_to(&mut marks[index], original, 0.0..original.duration())?;
    // Copies get no sync markers, because a mirrored clip has its other foot down at that time.
    if matches!(annotation.kind, Kind::SyncMarker(_)) {
        return Ok(());
    }
    for (clip, marks) in clips.iter().zip(marks) {
        if let Some(part) = clip
            .origin
            .as_ref()
            .and_then(|origin| origin.part_of(original))
        {
            annotation.add_to(marks, original, part)?;
        }
    }
    Ok(())
}

impl Model {
    /// This model with these annotations on its clips, in place of any that it has. In Bevy, the
    /// resource `AnnotatedFiles` does this for you.
    pub fn with_annotations(&self, annotations: &ClipAnnotations) -> Result<Self, AnimationError> {
        let whole = AnnotatedFile {
            file: self,
            annotations,
            clips: 0..self.clips().len(),
        };
        let mut errors = Vec::new();
        let model = annotate(self, &[whole], &mut errors);
        match errors.into_iter().next() {
            Some(first_error) => Err(first_error),
            None => Ok(model),
        }
    }
}
