//! Room in the kernel's own buffers for instanced characters. The compute passes of `throng_instanced`
//! write their instances there before the kernel runs, and read their poses afterwards.
//!
//! The kernel gives such a character a *ranked pose* in place of a palette: the matrices of its
//! first few joints by rank, which puts first those that move most of the mesh. They are world
//! matrices less the character's own translation, and lie at the start of the scratch memory.
//!
//! A *listed run* is a range of instances of one model that a compute pass fills in, where other
//! instances come from a [`PoseList`](crate::PoseList). The CPU knows only how many there can be, so
//! it zeroes them all, and the kernel skips those that are still zero. Each has a spare instance
//! after the run, which can hold a second clip to blend in.

use std::ops::Range;
use std::sync::Arc;

use throng_core::Model;
use throng_shaders::Affine;

use crate::buffer::binding_limit;
use crate::evaluator::batch::characters_per_turn;

/// The most clips in the pose of a listed character. Each takes an instance.
pub(super) const LISTED_SAMPLES: u32 = 2;

/// What one frame sets aside.
#[derive(Clone, Debug, Default)]
pub struct Reservation {
    /// The matrices of all ranked poses together. At most [`Self::max_pose_matrices`].
    pub pose_matrices: u32,
    pub(crate) runs: Vec<ListedRun>,
}

#[derive(Clone, Debug)]
pub(crate) struct ListedRun {
    pub(crate) model: Arc<Model>,
    /// A whole number of workgroups.
    pub(crate) instances: Range<u32>,
    pub(crate) characters_per_group: u32,
}

impl Reservation {
    /// The most matrices that a device has room for. The rest of the scratch memory is left to the
    /// staged variant and to the state of springs.
    pub fn max_pose_matrices(device: &wgpu::Device) -> u32 {
        const EIGHTHS_FOR_RANKED_POSES: u64 = 7;
        let scratch_bytes = binding_limit(device).min(u32::MAX.into());
        let bytes = scratch_bytes / 8 * EIGHTHS_FOR_RANKED_POSES;
        (bytes / size_of::<Affine>() as u64) as u32
    }

    /// Sets aside at least `capacity` instances of a model, and as many spare ones after them.
    pub fn add_run(&mut self, model: &Arc<Model>, capacity: u32) -> Range<u32> {
        let characters_per_group = characters_per_turn(model) as u32;
        let start = self.instance_count();
        let instances = start..start + capacity.next_multiple_of(characters_per_group);
        self.runs.push(ListedRun {
            model: model.clone(),
            instances: instances.clone(),
            characters_per_group,
        });
        instances
    }

    /// The instances of all listed runs, with their spares. Those of the `PoseList`s follow them.
    pub(crate) fn instance_count(&self) -> u32 {
        let Some(last) = self.runs.last() else {
            return 0;
        };
        last.instances.start + LISTED_SAMPLES * last.instances.len() as u32
    }
}
