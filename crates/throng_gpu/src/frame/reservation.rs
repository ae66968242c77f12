//! Room in the kernel's own buffers for instanced characters, whose other passes fill and read it.
//!
//! The kernel gives such a character a *ranked pose* in place of a palette: the matrices of its
//! first few joints by rank, in centred space. Those lie at the start of the scratch memory.
//!
//! A *listed run* is a range of instances of one model that a compute pass fills in. The CPU knows
//! only how many there can be, and those that stay zero are passed over. Each has a spare instance
//! after the run, which can hold a second clip to blend in.

use std::ops::Range;
use std::sync::Arc;

use throng_core::Model;
use throng_shaders::{Affine, WORKGROUP_SIZE};

use crate::buffer::binding_limit;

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
    /// The most matrices that a device has room for. The staged kernel needs the rest of the buffer.
    pub fn max_pose_matrices(device: &wgpu::Device) -> u32 {
        let bytes = binding_limit(device).min(u32::MAX.into()) / 8 * 7;
        (bytes / size_of::<Affine>() as u64) as u32
    }

    /// Sets aside at least `capacity` instances of a model, and as many spare ones after them.
    pub fn add_run(&mut self, model: &Arc<Model>, capacity: u32) -> Range<u32> {
        let characters_per_group = (WORKGROUP_SIZE / model.rig().joints().len() as u32).max(1);
        let start = self.instance_count();
        let instances = start..start + capacity.next_multiple_of(characters_per_group);
        self.runs.push(ListedRun {
            model: model.clone(),
            instances: instances.clone(),
            characters_per_group,
        });
        instances
    }

    /// The instances of all listed runs, which come before those of the lists.
    pub(crate) fn instance_count(&self) -> u32 {
        let Some(last) = self.runs.last() else {
            return 0;
        };
        last.instances.start + LISTED_SAMPLES * last.instances.len() as u32
    }
}
