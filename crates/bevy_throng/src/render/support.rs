//! Finds out what the device and Bevy's renderer allow.

use std::fmt::Display;

use bevy::pbr::{RenderMeshInstances, skins_use_uniform_buffers};
use bevy::prelude::*;
use bevy::render::renderer::{RenderAdapter, RenderDevice};
use throng_gpu::Kernel;
use throng_instanced::Limits;

use crate::mesh::PaletteBinding;

#[derive(Resource, Clone, Copy, Debug)]
pub(super) struct DeviceSupport {
    /// How a mesh gets its skinning matrices.
    pub(super) binding: PaletteBinding,
    /// Whether poses can be evaluated in the compute pass.
    pub(super) has_kernel: bool,
}

impl DeviceSupport {
    pub(super) fn detect(render_world: &World) -> Self {
        let limits = render_world.resource::<RenderDevice>().limits();
        if skins_use_uniform_buffers(&limits) {
            let reason = "the device has no storage buffers";
            return Self::cpu_only(PaletteBinding::CopiedToUniforms, reason);
        }

        // A mesh can be pointed at another palette only where its uniform is built on the GPU.
        let mesh_instances = render_world.get_resource::<RenderMeshInstances>();
        if !matches!(mesh_instances, Some(RenderMeshInstances::GpuBuilding(_))) {
            let reason = "Bevy's GPU mesh preprocessing is off";
            return Self::cpu_only(PaletteBinding::CopiedToStorage, reason);
        }

        match Kernel::check(&limits) {
            Ok(()) => Self {
                binding: PaletteBinding::Shared,
                has_kernel: true,
            },
            Err(error) => Self::cpu_only(PaletteBinding::Shared, error),
        }
    }

    /// The room for instanced characters, or why there can be none, in words that follow "because".
    pub(super) fn instancing(self, render_world: &World) -> Result<Limits, String> {
        if !self.has_kernel {
            return Err("the compute pass cannot run on this device".into());
        }
        let device = render_world.resource::<RenderDevice>().wgpu_device();
        let abilities = render_world
            .resource::<RenderAdapter>()
            .get_downlevel_capabilities();
        Limits::of(device, abilities.flags).map_err(|reason| reason.to_string())
    }

    fn cpu_only(binding: PaletteBinding, reason: impl Display) -> Self {
        info!("Characters are animated on the CPU, because {reason}.");
        Self {
            binding,
            has_kernel: false,
        }
    }
}
