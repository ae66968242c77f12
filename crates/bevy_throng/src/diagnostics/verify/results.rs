//! What a game sees of verify mode: the resource that turns it on, and the errors that it finds.

use std::fmt;

use bevy::prelude::*;
use throng_core::backend::BACKEND_TOLERANCE;
use throng_gpu::Stage;

/// Insert this resource to check the GPU against the CPU, on a few characters each frame.
///
/// Nothing waits for the GPU. Results gather here, each checked character gets [`BoneErrors`],
/// and the first error past the tolerance is logged.
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct Verify {
    /// How many of the characters that the GPU poses are checked each frame, taking turns.
    pub characters_per_frame: usize,
    /// The error that is allowed, as a fraction of the model's size.
    pub tolerance: f32,
    checked: u64,
    failed: u64,
    worst: Option<Finding>,
}

impl Default for Verify {
    fn default() -> Self {
        Self {
            characters_per_frame: 4,
            tolerance: BACKEND_TOLERANCE,
            checked: 0,
            failed: 0,
            worst: None,
        }
    }
}

impl Verify {
    /// How many poses have been compared.
    pub fn checked(&self) -> u64 {
        self.checked
    }

    /// How many of them were past the tolerance.
    pub fn failed(&self) -> u64 {
        self.failed
    }

    /// The largest error so far, whether or not it is past the tolerance.
    pub fn worst(&self) -> Option<&Finding> {
        self.worst.as_ref()
    }

    /// Counts one compared pose, and logs it if it is the first to fail.
    pub(super) fn record(&mut self, finding: Finding) {
        self.checked += 1;
        if finding.error > self.tolerance {
            self.failed += 1;
            if self.failed == 1 {
                error!("The GPU disagrees with the CPU: {finding}.");
            }
        }
        let is_worst = self.worst().is_none_or(|worst| finding.error > worst.error);
        if is_worst {
            self.worst = Some(finding);
        }
    }
}

/// The largest error in one pose.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// The character.
    pub character: Entity,
    /// Its file.
    pub file: String,
    /// The name of the bone.
    pub bone: String,
    /// The first stage that is past the tolerance, or else the one with the largest error.
    pub stage: Stage,
    /// As a fraction of the model's size, less the rounding of its position in the world. It is
    /// infinite for a NaN.
    pub error: f32,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            character,
            file,
            bone,
            stage,
            error,
        } = self;
        write!(
            f,
            "character {character} ({file}), bone {bone:?}, in {stage}: "
        )?;
        if error.is_finite() {
            write!(f, "off by {error:.1e} of the model's size")
        } else {
            f.write_str("NaN or infinite")
        }
    }
}

/// Each bone's error in a character's latest check by [`Verify`]. The gizmo plugin colours by it.
#[derive(Component, Clone, Debug, Reflect)]
#[reflect(Component, Clone, Debug)]
#[type_path = "bevy_throng"]
pub struct BoneErrors(pub(super) Vec<f32>);

impl BoneErrors {
    /// As fractions of the model's size, by the bones' indices in the rig.
    pub fn errors(&self) -> &[f32] {
        &self.0
    }
}
