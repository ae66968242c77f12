//! What the device and Bevy's renderer allow.

use bevy::mesh::skinning::SkinnedMesh;
use bevy::pbr::{MAX_JOINTS, RenderMeshInstances, skins_use_uniform_buffers};
use bevy::prelude::*;
use bevy::render::renderer::RenderDevice;
use throng_gpu::Kernel;

use super::Link;

#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Support {
    /// There is no renderer.
    #[default]
    Nothing,
    /// Meshes can be pointed at our own palettes.
    Shared { has_kernel: bool },
    /// Bevy keeps a palette for each mesh, which the CPU back end must fill.
    Copied { in_uniforms: bool },
}

impl Support {
    pub(super) fn of(render_world: &World) -> Self {
        let limits = render_world.resource::<RenderDevice>().limits();
        let in_uniforms = skins_use_uniform_buffers(&limits);
        let (support, reason) = match (
            render_world.get_resource::<RenderMeshInstances>(),
            Kernel::check(&limits),
        ) {
            _ if in_uniforms => (
                Self::Copied { in_uniforms },
                "the device has no storage buffers".into(),
            ),
            (Some(RenderMeshInstances::GpuBuilding(_)), Ok(())) => {
                return Self::Shared { has_kernel: true };
            }
            (Some(RenderMeshInstances::GpuBuilding(_)), Err(error)) => {
                (Self::Shared { has_kernel: false }, error.to_string())
            }
            _ => (
                Self::Copied { in_uniforms },
                "Bevy's GPU mesh preprocessing is off".into(),
            ),
        };
        info!("Characters are animated on the CPU, because {reason}.");
        support
    }

    pub(crate) fn draws(&self) -> bool {
        *self != Self::Nothing
    }

    #[inline]
    pub(crate) fn has_kernel(&self) -> bool {
        *self == Self::Shared { has_kernel: true }
    }

    #[inline]
    pub(crate) fn copies_palettes(&self) -> bool {
        matches!(self, Self::Copied { .. })
    }

    /// The most palette entries that one mesh can use.
    pub(crate) fn most_joints(&self) -> usize {
        if *self == (Self::Copied { in_uniforms: true }) {
            MAX_JOINTS
        } else {
            1 << 16
        }
    }

    /// What makes Bevy skin a mesh. With no joints it does no work for them, and with
    /// placeholders it sets aside a range that it never writes.
    pub(crate) fn skinned_mesh(&self, joints: usize) -> SkinnedMesh {
        SkinnedMesh {
            inverse_bindposes: default(),
            joints: vec![Entity::PLACEHOLDER; if self.copies_palettes() { joints } else { 0 }],
        }
    }
}

/// Falls back to the CPU if the kernel could not take a frame.
pub(super) fn follow_kernel(link: Res<Link>, mut support: ResMut<Support>) {
    if let Some(error) = link
        .lock()
        .kernel_error
        .take()
        .filter(|_| support.has_kernel())
    {
        error!("Characters are animated on the CPU from now on, because {error}.");
        *support = Support::Shared { has_kernel: false };
    }
}
