//! The records of the catalog. An *address* is the index of a [`Unit`](super::Unit) in it.
//!
//! | Block | Holds |
//! | --- | --- |
//! | Skeleton | A [`SkeletonHeader`], the error of each level, and a [`Link`] for each joint by rank and for each bind. |
//! | Clip | A [`ClipHeader`], the times of its rows of keys, and its *table*: every joint's matrix in model space, for each of many frames. |
//! | Cloud | A [`CloudHeader`], and its [`TierRecord`]s, [`PointRecord`]s, [`SwatchRecord`]s and [`ClusterRecord`]s. |
//! | Looks | A unit for each point of a cloud, in one material. The GPU writes it. |
//! | Outfit | An [`OutfitHeader`], its [`Piece`]s, and a [`Link`] for each socket. |

use bytemuck::{Pod, Zeroable};

use super::Affine;

/// The most mesh levels that a character uses. Any coarser ones are passed over.
pub const MAX_LEVELS: u32 = 15;

/// Something that is fixed to a joint: its child at rest, a bind, or a socket.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Link {
    /// Takes it to the joint's space.
    pub matrix: Affine,
    /// The joint's rank, or [`NONE`](super::NONE) for what a root joint is fixed to.
    pub rank: u32,
    /// Zeros.
    pub padding: [u32; 3],
}

/// The start of a skeleton.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SkeletonHeader {
    /// The number of its joints.
    pub joint_count: u32,
    /// The entries of its palette, before any sockets.
    pub bind_count: u32,
    /// The number of its mesh levels: from 1 to [`MAX_LEVELS`].
    pub level_count: u32,
    /// The diagonal of the model's box.
    pub size: f32,
}

/// Where a skeleton's errors start, which are packed four to a unit.
pub const SKELETON_ERRORS: u32 = 1;
/// Where its joints start.
pub const SKELETON_JOINTS: u32 = SKELETON_ERRORS + MAX_LEVELS.div_ceil(4);

/// The start of a clip.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ClipHeader {
    /// Its index in its model, or [`NONE`](super::NONE) for the rest pose.
    pub index: u32,
    /// In seconds.
    pub duration: f32,
    /// Which of the frame's listed runs poses its model.
    pub run: u32,
    /// The number of its rows of keys.
    pub row_count: u32,
    /// Where its table starts in the block.
    pub first_frame: u32,
    /// The frames of its table, which are evenly spaced from its start to its end.
    pub frame_count: u32,
    /// Zeros.
    pub padding: [u32; 2],
}

/// The start of an outfit, which is all that one character is drawn with.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct OutfitHeader {
    /// The address of its skeleton.
    pub skeleton: u32,
    /// The number of its pieces.
    pub piece_count: u32,
    /// The number of its sockets.
    pub socket_count: u32,
    /// Which of the frame's sets of render layers it is on.
    pub layer_set: u32,
    /// A camera sees it from this distance on.
    pub visible_from: f32,
    /// And no longer from this one.
    pub visible_until: f32,
    /// 1 if points can stand in for all of its pieces, or else 0.
    pub can_be_points: u32,
    /// 1 if it is drawn as points when there is no room for its meshes, or else 0.
    pub has_points: u32,
}

/// One mesh of an outfit, in one material.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Piece {
    /// The draw of its full mesh. Those of its coarser levels follow.
    pub first_draw: u32,
    /// How many draws it has. It keeps the last at any coarser level.
    pub level_count: u32,
    /// The entry of the character's palette that its joint indices count from.
    pub first_entry: u32,
    /// For a prop, which of the outfit's sockets it is in. Otherwise [`NONE`](super::NONE).
    pub socket: u32,
    /// The address of its cloud, or [`NONE`](super::NONE).
    pub cloud: u32,
    /// The address of that cloud's looks.
    pub looks: u32,
    /// The model units in one unit of that cloud's errors.
    pub cloud_scale: f32,
    /// The first of its morph targets, among the rig's.
    pub first_morph: u32,
    /// Its tint, for [`TINT_OF_PIECE`] and [`COLOR_OF_PIECE`].
    pub tint: [u32; 2],
    /// One of those, [`TINT_OF_ROW`], or which tint of the row's extras it takes.
    pub tint_source: u32,
    /// The number of its morph targets.
    pub morph_count: u32,
}

/// A piece has the tint of the whole character.
pub const TINT_OF_ROW: u32 = u32::MAX;
/// A piece has a tint of its own.
pub const TINT_OF_PIECE: u32 = u32::MAX - 1;
/// A piece has a colour of its own, and the flash of the whole character.
pub const COLOR_OF_PIECE: u32 = u32::MAX - 2;

/// The start of a cloud. Its tiers follow.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct CloudHeader {
    /// The number of its tiers.
    pub tier_count: u32,
    /// The points of all tiers together.
    pub point_count: u32,
    /// Where its points start in the block.
    pub first_point: u32,
    /// Where its swatches do.
    pub first_swatch: u32,
}

/// A [`Tier`](throng_mesh::Tier).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct TierRecord {
    /// The index of its first point in the cloud.
    pub first_point: u32,
    /// The number of its points.
    pub point_count: u32,
    /// The typical radius of one.
    pub error: f32,
    /// See [`Tier::lean`](throng_mesh::Tier::lean).
    pub lean: f32,
    /// Where its clusters start in the block.
    pub first_cluster: u32,
    /// The number of those.
    pub cluster_count: u32,
    /// Zeros.
    pub padding: [u32; 2],
}

/// A few points of one tier that follow the same joint first. A ray that misses their sphere need
/// not try them.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ClusterRecord {
    /// The sphere's centre, in that joint's space.
    pub centre: [f32; 3],
    /// Its radius.
    pub radius: f32,
    /// The joint's rank.
    pub rank: u32,
    /// The index of its first point in the cloud.
    pub first_point: u32,
    /// The number of its points.
    pub point_count: u32,
    /// Zero.
    pub padding: u32,
}

/// A [`Point`](throng_mesh::Point).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct PointRecord {
    /// Its centre in its first joint's space.
    pub first_centre: [f32; 3],
    /// The rank of that joint, and at [`SECOND_RANK_SHIFT`] that of the second.
    pub ranks: u32,
    /// Its centre in its second joint's space.
    pub second_centre: [f32; 3],
    /// How much that counts.
    pub second_weight: f32,
    /// The first of its axes.
    pub x_axis: [f32; 3],
    /// The index of its first swatch in the cloud.
    pub first_swatch: u32,
    /// The second of its axes.
    pub y_axis: [f32; 3],
    /// The number of its swatches.
    pub swatch_count: u32,
    /// The third of its axes.
    pub z_axis: [f32; 3],
    /// Zero.
    pub padding: u32,
    /// Its mean normal, and the slope along each axis. Each is three signed bytes, which are
    /// fractions of [`NORMAL_RANGE`].
    pub normals: [u32; 4],
}

/// The bits of [`PointRecord::ranks`] from here up are the second joint's.
pub const SECOND_RANK_SHIFT: u32 = 16;
/// The largest value in [`PointRecord::normals`].
pub const NORMAL_RANGE: f32 = 2.0;

/// A [`Swatch`](throng_mesh::Swatch).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SwatchRecord {
    /// Both sets of texture coordinates.
    pub uvs: [f32; 4],
    /// The vertex colour.
    pub color: [f32; 4],
}
