//! How a mesh entity finds its palette, which is its skinning matrices. That depends on the device.

use bevy::mesh::skinning::SkinnedMesh;
use bevy::pbr::MAX_JOINTS;
use bevy::prelude::*;

/// A vertex names its joints with 16-bit indices.
const MAX_JOINT_INDICES: usize = 1 << 16;

/// The `render` folder sets this once the device is known.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum PaletteBinding {
    /// All of a character's meshes are pointed at its one palette in the plugin's buffer.
    #[default]
    Shared,
    /// Bevy keeps a range of its own storage buffer for each mesh, and the palette is copied there.
    /// This is the way where Bevy's GPU mesh preprocessing is off.
    CopiedToStorage,
    /// The same, on a device with no storage buffers, such as WebGL2.
    CopiedToUniforms,
}

impl PaletteBinding {
    pub(crate) fn is_copied(self) -> bool {
        self != Self::Shared
    }

    /// The most palette entries that one mesh can use.
    pub(super) fn max_joints(self) -> usize {
        match self {
            Self::Shared | Self::CopiedToStorage => MAX_JOINT_INDICES,
            Self::CopiedToUniforms => MAX_JOINTS,
        }
    }

    /// The component that has Bevy skin a mesh, and do no work for its joints.
    ///
    /// With no joints, Bevy only binds its skin buffer. With placeholders, it also sets aside a
    /// range of that buffer, which it never writes and the palette can be copied to.
    pub(crate) fn skinned_mesh(self, joint_count: usize) -> SkinnedMesh {
        let placeholder_count = if self.is_copied() { joint_count } else { 0 };
        SkinnedMesh {
            inverse_bindposes: Handle::default(),
            joints: vec![Entity::PLACEHOLDER; placeholder_count],
        }
    }
}
