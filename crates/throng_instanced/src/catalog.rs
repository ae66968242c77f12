//! Encodes the blocks of the catalog, which [`layout`](crate::layout) describes.
//!
//! Only an outfit holds addresses of other blocks. The others can be put anywhere.

use bytemuck::{Pod, cast_slice};
use glam::{Affine3A, Vec3A};
use throng_core::{Evaluator, Model, Program, Rig, backend};
use throng_gpu::transfer::to_rows;
use throng_mesh::{Point, PointCloud, Swatch};

use crate::layout::{
    Affine, ClipHeader, CloudHeader, Link, MAX_LEVELS, NONE, NORMAL_RANGE, OutfitHeader, Piece,
    PointRecord, SECOND_RANK_SHIFT, SKELETON_JOINTS, SkeletonHeader, SwatchRecord, TierRecord,
    Unit, units_in,
};

/// The frames in each second of a clip's table. Between two, matrices are mixed in a straight line.
const TABLE_RATE: f32 = 60.0;

/// No table has more matrices than this, which is 6 MiB. Making one must not stall a frame.
const MAX_TABLE_MATRICES: usize = 1 << 17;

/// A block that is being put together.
#[derive(Default)]
struct Encoder(Vec<Unit>);

impl Encoder {
    /// Appends records whose size is a whole number of units.
    fn push<T: Pod>(&mut self, records: &[T]) {
        self.0.extend_from_slice(cast_slice(records));
    }

    /// Appends floats four to a unit.
    fn push_floats(&mut self, floats: &[f32]) {
        self.0.extend(floats.chunks(4).map(unit_of_floats));
    }
}

/// Up to four floats, and then zeros.
#[inline]
pub fn unit_of_floats(floats: &[f32]) -> Unit {
    let mut unit = [0; 4];
    unit[..floats.len()].copy_from_slice(cast_slice(floats));
    unit
}

/// Something at `joint_from_thing` on the joint with this index in the rig.
pub fn link(rig: &Rig, joint: usize, joint_from_thing: Affine3A) -> Link {
    Link {
        matrix: to_rows(joint_from_thing),
        rank: backend::ranking(rig).rank_of(joint) as u32,
        padding: [0; 3],
    }
}

/// `errors` are those of the mesh levels, and `size` is the diagonal of the model's box.
pub fn skeleton(rig: &Rig, errors: &[f32], size: f32) -> Vec<Unit> {
    let errors = &errors[..errors.len().min(MAX_LEVELS as usize)];
    let mut encoder = Encoder::default();
    encoder.push(&[SkeletonHeader {
        joint_count: rig.joints().len() as u32,
        bind_count: rig.binds().len() as u32,
        level_count: errors.len() as u32,
        size,
    }]);
    encoder.push_floats(errors);
    encoder.0.resize(SKELETON_JOINTS as usize, [0; 4]);

    for joint in backend::ranking(rig).joints() {
        encoder.push(&[Link {
            matrix: to_rows(joint.parent_from_joint),
            rank: joint.parent.map_or(NONE, u32::from),
            padding: [0; 3],
        }]);
    }
    for bind in rig.binds() {
        encoder.push(&[link(rig, bind.joint, bind.joint_from_bind)]);
    }
    encoder.0
}

/// The clip with this index in the model, whose listed run is number `run`. `None` if it is too
/// long to have a table.
pub fn clip(model: &Model, index: usize, run: u32) -> Option<Vec<Unit>> {
    let clip = &model.clips()[index];
    let joint_count = model.rig().joints().len();
    let last_frame = (clip.duration() * TABLE_RATE).ceil() as usize;
    if last_frame >= MAX_TABLE_MATRICES / joint_count {
        return None;
    }

    let row_times = backend::row_times(clip);
    let mut encoder = Encoder::default();
    encoder.push(&[ClipHeader {
        index: index as u32,
        duration: clip.duration(),
        run,
        row_count: row_times.len() as u32,
        first_frame: units_in::<ClipHeader>() + row_times.len().div_ceil(4) as u32,
        frame_count: last_frame as u32 + 1,
        padding: [0; 2],
    }]);
    encoder.push_floats(row_times);

    let id = model.clip_id(index).ok()?;
    let mut evaluator = Evaluator::default();
    for frame in 0..=last_frame {
        let time = clip.duration() * frame as f32 / last_frame.max(1) as f32;
        let program = Program::clip(model, id, time).ok()?;
        backend::append_ranked_pose(&mut evaluator, &program, joint_count, |matrix| {
            encoder.push::<Affine>(&[to_rows(matrix)]);
        });
    }
    Some(encoder.0)
}

/// The points of all of a cloud's tiers, which is also the number of units in its looks.
pub fn point_count(cloud: &PointCloud) -> u32 {
    cloud
        .tiers
        .iter()
        .map(|tier| tier.points.len() as u32)
        .sum()
}

/// `rig` is the one that the points are skinned to, or `None` for a prop's.
pub fn cloud(cloud: &PointCloud, rig: Option<&Rig>) -> Vec<Unit> {
    let first_point =
        units_in::<CloudHeader>() + cloud.tiers.len() as u32 * units_in::<TierRecord>();
    let mut encoder = Encoder::default();
    encoder.push(&[CloudHeader {
        tier_count: cloud.tiers.len() as u32,
        point_count: point_count(cloud),
        first_point,
        first_swatch: first_point + point_count(cloud) * units_in::<PointRecord>(),
    }]);

    let mut points_before = 0;
    for tier in &cloud.tiers {
        let point_count = tier.points.len() as u32;
        encoder.push(&[TierRecord {
            first_point: points_before,
            point_count,
            error: tier.error,
            lean: tier.lean,
        }]);
        points_before += point_count;
    }
    for point in cloud.tiers.iter().flat_map(|tier| &tier.points) {
        encoder.push(&[point_record(point, rig)]);
    }
    for swatch in &cloud.swatches {
        encoder.push(&[swatch_record(swatch)]);
    }
    encoder.0
}

fn point_record(point: &Point, rig: Option<&Rig>) -> PointRecord {
    let rank_of = |joint| rig.map_or(0, |rig| backend::ranking(rig).rank_of(joint) as u32);
    let [first_rank, second_rank] = point.joints.map(rank_of);
    let slopes = point.normal_slopes;
    PointRecord {
        first_centre: point.centres[0].into(),
        ranks: first_rank | second_rank << SECOND_RANK_SHIFT,
        second_centre: point.centres[1].into(),
        second_weight: point.second_weight,
        x_axis: point.axes.x_axis.into(),
        first_swatch: point.swatches.start as u32,
        y_axis: point.axes.y_axis.into(),
        swatch_count: point.swatches.len() as u32,
        z_axis: point.axes.z_axis.into(),
        padding: 0,
        normals: [point.normal, slopes.x_axis, slopes.y_axis, slopes.z_axis].map(pack_normal),
    }
}

fn pack_normal(normal: Vec3A) -> u32 {
    let steps = (normal / NORMAL_RANGE * f32::from(i8::MAX)).round();
    // Converting clamps each to the range of a signed byte.
    u32::from_le_bytes(steps.extend(0.0).to_array().map(|step| step as i8 as u8))
}

fn swatch_record(swatch: &Swatch) -> SwatchRecord {
    let [first, second] = swatch.uvs;
    SwatchRecord {
        uvs: [first.x, first.y, second.x, second.y],
        color: swatch.color.into(),
    }
}

/// The header's counts must be those of `pieces` and `sockets`.
pub fn outfit(header: OutfitHeader, pieces: &[Piece], sockets: &[Link]) -> Vec<Unit> {
    let mut encoder = Encoder::default();
    encoder.push(&[header]);
    encoder.push(pieces);
    encoder.push(sockets);
    encoder.0
}
