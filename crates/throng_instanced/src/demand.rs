//! The most that a frame can need, which the CPU works out so that the buffers are large enough.
//!
//! The GPU decides what each character is drawn as. Waiting to hear what it decided would leave
//! characters out of the first frames of a new crowd. So the CPU counts whoever *may* be a mesh.

use std::ops::AddAssign;

/// The GPU moves a character to a coarser level once it is under this share of the limit. It must be
/// the same as in `cull.wgsl`, or the buffers may be too small.
const HYSTERESIS: f32 = 0.85;

/// The CPU allows for the GPU's sums to differ from its own by this factor.
const MARGIN: f32 = 1.02;

/// How detail falls with a character's size on screen.
#[derive(Clone, Copy, Debug, Default)]
pub struct Detail {
    /// How many pixels a mesh may be from the full one, and the largest radius of a point.
    pub pixel_error: f32,
    /// A character that spans fewer pixels than this is drawn as points.
    pub point_pixels: f32,
}

/// How far a character's mesh reaches, in model units.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// The diagonal of the model's box.
    pub size: f32,
    /// See [`Row::morph_error`](crate::Row::morph_error).
    pub morph_error: f32,
}

impl Detail {
    /// Whether a character that can be points may yet be a mesh, where one unit of its model covers
    /// this many pixels.
    #[inline]
    pub fn may_be_mesh(&self, reach: Reach, pixels: f32) -> bool {
        !self.is_small(reach, pixels * MARGIN / HYSTERESIS)
    }

    /// Whether it may be points there.
    #[inline]
    pub fn may_be_points(&self, reach: Reach, pixels: f32) -> bool {
        self.is_small(reach, pixels / MARGIN)
    }

    #[inline]
    fn is_small(&self, reach: Reach, pixels: f32) -> bool {
        reach.size * pixels < self.point_pixels && reach.morph_error * pixels <= self.pixel_error
    }
}

/// Upper bounds on what the characters that are meshes will take, and whether any is points.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    /// The characters that are a mesh in any view.
    pub meshes: u64,
    /// The entries of their palettes.
    pub palette_entries: u64,
    /// Their pieces, counted once for each view.
    pub entries: u64,
    /// Whether any of them has morph targets.
    pub has_morphs: bool,
    /// Whether any character is points.
    pub has_points: bool,
}

impl AddAssign for Demand {
    fn add_assign(&mut self, other: Self) {
        self.meshes += other.meshes;
        self.palette_entries += other.palette_entries;
        self.entries += other.entries;
        self.has_morphs |= other.has_morphs;
        self.has_points |= other.has_points;
    }
}

/// The room that the members of all crowds are to have. The CPU does not know where they are, so
/// this is a budget, which the GPU gives to the nearest.
#[derive(Clone, Copy, Debug, Default)]
pub struct MemberDemand {
    /// The members of all crowds that are drawn.
    pub count: u64,
    /// The most that may be meshes.
    pub meshes: u32,
    /// The most that may have a row for having many points.
    pub large: u32,
    /// The most entries in the palette of any.
    pub palette_length: u32,
    /// The most pieces that any has.
    pub piece_count: u32,
}
