//! The uniform of a [`Canvas`](crate::Canvas).

use bytemuck::{Pod, Zeroable};

/// The shape of a canvas, and what one run over it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct CanvasUniform {
    /// Where the view's first pixel is in its target.
    pub origin: [u32; 2],
    /// In pixels.
    pub size: [u32; 2],
    /// The X and the Y of each sample in its pixel, in sixteenths, at four bits each.
    pub sample_places: [u32; 2],
    /// The samples in each pixel.
    pub sample_count: u32,
    /// The index of its view.
    pub view: u32,
    /// 0 for the run that finds the depths, and 1 for the run that writes the surfaces.
    pub writes_surfaces: u32,
    /// 1 if what is before the near plane is drawn on that plane, or else 0.
    pub clamps_depth: u32,
}

/// The pixels along each side of a tile.
pub const TILE_SIDE: u32 = 8;
/// The words before the first tile in a canvas's list of tiles.
pub const TILE_LIST_HEADER: u32 = 8;
/// Where the arguments of the draw that lights the samples are in that header, in words.
pub const TILE_LIST_LIGHTING: u32 = 4;

/// The samples of a canvas that share one bit mask in its list of covered samples.
pub const SAMPLES_PER_MASK: u32 = 32;
/// The words before the first mask in that list.
pub const SAMPLE_LIST_HEADER: u32 = 1;
/// The words that each mask takes there.
pub const MASK_WORDS: u32 = 2;
/// The pixels along each side of the target that the samples are lit on, one sample to a pixel.
pub const LIGHTING_SIDE: u32 = 128;
