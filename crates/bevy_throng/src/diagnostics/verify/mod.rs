//! Verify mode: compares what the GPU drew with what the CPU computes.
//!
//! A character's palette, its skinning matrices, says whether something is wrong, and at which
//! bone. To say in which stage, the same character is evaluated a few more times, with more of its
//! animation each time: at rest, each clip alone, blended, then steered. The first of these partial
//! poses to go wrong names the stage.
//!
//! `request` asks the renderer for those poses with a [`Probe`](crate::pose::Probe), and leaves the
//! CPU's results in `expected`. When the answer arrives some frames later, `compare` measures the
//! errors, and adds them to the public types in `results`.

mod compare;
mod expected;
mod request;
mod results;

use bevy::prelude::*;

pub use results::{BoneErrors, Finding, Verify};

use crate::schedule::{AdvanceSystems, EvaluateSystems, ThrongSystems};

pub(super) fn plugin(app: &mut App) {
    app.register_type::<BoneErrors>()
        .init_resource::<expected::PendingProbes>()
        .add_systems(
            PreUpdate,
            compare::compare_results
                .in_set(ThrongSystems::Advance)
                .after(AdvanceSystems::Clocks),
        )
        .add_systems(
            PostUpdate,
            request::request_probe.in_set(EvaluateSystems::Probe),
        );
}
