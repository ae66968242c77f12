//! What a game has marked on one clip: events, windows, curves and sync markers.

use smol_str::SmolStr;

use crate::curve::Curve;

/// All the marks of one clip. Every character that plays the clip shares them.
#[derive(Clone, Debug, Default)]
pub(crate) struct ClipMarks {
    pub(crate) events: Vec<Moment>,
    pub(crate) windows: Vec<Window>,
    pub(crate) curves: Vec<NamedCurve>,
    /// In the order of their phases, which all differ, and are in 0..1.
    pub(crate) sync_markers: Vec<Moment>,
}

/// A named instant of a clip.
#[derive(Clone, Debug)]
pub struct Moment {
    /// What the game calls it.
    pub name: SmolStr,
    /// In seconds.
    pub time: f32,
    /// As a fraction of the clip's duration, in 0..=1.
    pub phase: f64,
}

/// A named stretch of a clip, between two phases in 0..=1. It is never empty.
#[derive(Clone, Debug)]
pub(crate) struct Window {
    pub(crate) name: SmolStr,
    pub(crate) start: f64,
    pub(crate) end: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct NamedCurve {
    pub(crate) name: SmolStr,
    pub(crate) curve: Curve<f32>,
    /// The time in the curve at which the clip starts. It is zero unless the clip is a cut.
    pub(crate) start_time: f32,
}

impl ClipMarks {
    pub(crate) const NONE: &Self = &Self {
        events: Vec::new(),
        windows: Vec::new(),
        curves: Vec::new(),
        sync_markers: Vec::new(),
    };

    /// The value of the curve with this name, if there is one, at a time in the clip.
    pub(crate) fn sample_curve(&self, name: &str, time: f32) -> Option<f32> {
        let named = self.curves.iter().find(|named| named.name == name)?;
        Some(named.curve.sample(named.start_time + time))
    }
}

/// A time as a fraction of a clip's duration. A time past the end means the end.
pub(crate) fn phase_at(time: f32, duration: f32) -> f64 {
    if duration > 0.0 {
        (f64::from(time) / f64::from(duration)).min(1.0)
    } else {
        0.0
    }
}
