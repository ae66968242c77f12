//! Runs the passes that change a crowd's members, before anything reads them.

use throng_gpu::{GpuError, GpuTimer, Stage};
use wgpu::ComputePass;

use super::buffers::{CrowdBuffers, OutOfMemory, kept_in, machine_patches_in, patches_in};
use super::page::Page;
use super::update::CrowdUpdate;
use crate::layout::Binding;
use crate::pipelines::{Pass, Pipelines, bind_patches, groups_for};

/// The pipelines that all crowds share.
pub struct Simulator {
    pipelines: Pipelines,
}

impl Simulator {
    /// For a device that has [`Limits`](crate::Limits).
    pub fn new(device: &wgpu::Device) -> Self {
        Self {
            pipelines: Pipelines::new(device),
        }
    }

    /// Fails if the driver has refused one of its shaders. It does nothing from then on.
    pub fn check_shaders(&self) -> Result<(), GpuError> {
        self.pipelines.check()
    }

    /// Moves a crowd's members on to the time of `update`, and then writes its changes, which were
    /// made at that time. Returns the bytes uploaded.
    ///
    /// If it fails, `crowd` is of no further use.
    pub fn update(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        crowd: &mut CrowdBuffers,
        update: &CrowdUpdate,
        timer: &mut GpuTimer,
    ) -> Result<u64, OutOfMemory> {
        let bytes = crowd.upload(encoder, update)?;
        timer.compute_pass(encoder, Stage::Members, None, |recorder| {
            for page in crowd.pages() {
                self.update_page(recorder, crowd, page, update);
            }
        });
        Ok(bytes)
    }

    fn update_page(
        &mut self,
        recorder: &mut ComputePass,
        crowd: &CrowdBuffers,
        page: &Page,
        update: &CrowdUpdate,
    ) {
        let patches = patches_in(&page.members, update);
        let machine_patches = machine_patches_in(&page.members, update);
        let resource_of = |binding| match binding {
            Binding::MemberPatches => {
                Some(bind_patches(page.patches.buffer(), size_of_val(patches)))
            }
            Binding::MachinePatches => Some(bind_patches(
                page.machine_patches.buffer(),
                size_of_val(machine_patches),
            )),
            _ => crowd
                .buffer_of(page, binding)
                .map(wgpu::Buffer::as_entire_binding),
        };
        let kept_count = kept_in(&page.members, update).len();
        let has_machine = update.directory.machine != 0;
        let machines_to_run = if has_machine { kept_count } else { 0 };
        let machines_to_show = if has_machine { page.members.len() } else { 0 };
        // Each pass, with the number of its items. One that has none is not dispatched.
        let jobs = [
            (Pass::AdvanceMembers, kept_count),
            (Pass::RunMachines, machines_to_run),
            (Pass::PatchMembers, patches.len()),
            (Pass::PatchMachines, machine_patches.len()),
            (Pass::ShowMachines, machines_to_show),
        ];
        for (pass, count) in jobs {
            self.pipelines
                .dispatch_with(recorder, pass, groups_for(count as u32), resource_of);
        }
    }
}
