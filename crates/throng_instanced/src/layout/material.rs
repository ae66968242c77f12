//! The uniform of the pass that gives points their looks.

use bytemuck::{Pod, Zeroable};

/// As much of a physically based material as points can show. Each factor multiplies its texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct MaterialUniform {
    /// Linear RGBA.
    pub base_color: [f32; 4],
    /// Linear RGB.
    pub emissive: [f32; 3],
    /// Whatever has a lower alpha is cut out.
    pub alpha_cutoff: f32,
    /// The first row of the transform of its texture coordinates.
    pub u_from_uv: [f32; 3],
    /// The perceptual roughness.
    pub roughness: f32,
    /// The second row of that transform.
    pub v_from_uv: [f32; 3],
    /// In 0..=1.
    pub metallic: f32,
    /// Which set of coordinates each of [`Paint::textures`](crate::Paint::textures) uses: 0 or 1.
    pub uv_sets: [u32; 4],
    /// In 0..=1, where a half is 4%.
    pub reflectance: f32,
    /// [`SURFACE_UNLIT`] and the other flags.
    pub flags: u32,
    /// The address of the cloud.
    pub cloud: u32,
    /// The address of the looks that are written.
    pub looks: u32,
}

/// Flag: it shows its base colour in any light.
pub const SURFACE_UNLIT: u32 = 1;
/// Flag: fog applies to it.
pub const SURFACE_FOGGED: u32 = 2;
/// Flag: its back faces are drawn too.
pub const SURFACE_TWO_SIDED: u32 = 4;
