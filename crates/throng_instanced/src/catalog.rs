//! Encodes the blocks of the catalog, which [`layout`](crate::layout) describes.
//!
//! Only an outfit holds addresses of other blocks. The others can be put anywhere.

use bytemuck::{Pod, cast_slice};
use glam::{Affine3A, Vec3A};
use throng_core::{Evaluator, Model, Program, Rig, backend};
use throng_gpu::transfer::to_rows;
use throng_mesh::{Point, PointCloud, Swatch};

use crate::layout::{
    Affine, ClipHeader, CloudHeader, ClusterRecord, Link, MAX_LEVELS, NONE, NORMAL_RANGE,
    OutfitHeader, Piece, PointRecord, SECOND_RANK_SHIFT, SKELETON_JOINTS, SkeletonHeader,
    SwatchRecord, TierRecord, Unit, units_in,
};

/// The frames in each second of a clip's table. Between two, matrices are mixed in a straight line.
const TABLE_RATE: f32 = 60.0;

/// No table has more matrices than this, which is 6 MiB. Making one must not stall a frame.
const MAX_TABLE_MATRICES: usize = 1 << 17;

/// A ray skips whole clusters of points. This many in each is about the quickest.
const MAX_CLUSTER_POINTS: usize = 6;

/// A block that is being put together.
#[derive(Default)]
struct Encoder {
    units: Vec<Unit>,
}

impl Encoder {
    /// Appends records whose size is a whole number of units.
    fn push<T: Pod>(&mut self, records: &[T]) {
        self.units.extend_from_slice(cast_slice(records));
    }

    /// Appends floats four to a unit.
    fn push_floats(&mut self, floats: &[f32]) {
        self.units.extend(floats.chunks(4).map(unit_of_floats));
    }
}

/// Up to four floats, and then zeros.
#[inline]
pub fn unit_of_floats(floats: &[f32]) -> Unit {
    let mut unit = [0; 4];
    unit[..floats.len()].copy_from_slice(cast_slice(floats));
    unit
}

/// The link of a bind or a socket that is at `joint_from_thing` on the rig's joint with this index.
pub fn link(rig: &Rig, joint: usize, joint_from_thing: Affine3A) -> Link {
    Link {
        matrix: to_rows(joint_from_thing),
        rank: backend::ranking(rig).rank_of(joint) as u32,
        padding: [0; 3],
    }
}

/// A skeleton's block. `errors` are those of the mesh levels, and `size` is the diagonal of the
/// model's box.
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
    encoder.units.resize(SKELETON_JOINTS as usize, [0; 4]);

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
    encoder.units
}

/// The number of a table's last frame, at the full rate.
fn last_table_frame(duration: f32) -> usize {
    (duration * TABLE_RATE).ceil() as usize
}

/// The most frames that a table of this model has.
fn max_table_frames(model: &Model) -> usize {
    (MAX_TABLE_MATRICES / model.rig().joints().len()).max(2)
}

/// Whether the clip with this index is short enough for its table to have the full rate.
pub fn has_full_table(model: &Model, index: usize) -> bool {
    last_table_frame(model.clips()[index].duration()) < max_table_frames(model)
}

/// The pose of the clip with this index at a time, or the rest pose for `None`.
pub(crate) fn program_at(model: &Model, index: Option<usize>, time: f32) -> Program<'_> {
    let clip = index.and_then(|index| model.clip_id(index).ok());
    let program = clip.and_then(|clip| Program::clip(model, clip, time).ok());
    program.unwrap_or_else(|| Program::rest(model))
}

/// The clip with this index in the model, or the rest pose for `None`. `run` is the number of the
/// model's listed run.
pub fn clip(model: &Model, index: Option<usize>, run: u32) -> Vec<Unit> {
    let clip = index.map(|index| &model.clips()[index]);
    let duration = clip.map_or(0.0, |clip| clip.duration());
    let row_times = clip.map_or(&[][..], |clip| backend::row_times(clip));
    let last_frame = last_table_frame(duration).min(max_table_frames(model) - 1);

    let mut encoder = Encoder::default();
    encoder.push(&[ClipHeader {
        index: index.map_or(NONE, |index| index as u32),
        duration,
        run,
        row_count: row_times.len() as u32,
        first_frame: units_in::<ClipHeader>() + row_times.len().div_ceil(4) as u32,
        frame_count: last_frame as u32 + 1,
        padding: [0; 2],
    }]);
    encoder.push_floats(row_times);

    let joint_count = model.rig().joints().len();
    let mut evaluator = Evaluator::default();
    for frame in 0..=last_frame {
        let time = duration * frame as f32 / last_frame.max(1) as f32;
        let program = program_at(model, index, time);
        backend::append_ranked_pose(&mut evaluator, &program, joint_count, |matrix| {
            encoder.push::<Affine>(&[to_rows(matrix)]);
        });
    }
    encoder.units
}

/// One pose, laid out as a frame of a clip's table is.
pub fn still_pose(program: &Program) -> Vec<Unit> {
    let mut encoder = Encoder::default();
    Evaluator::with_shared(|evaluator| {
        let pose = evaluator.evaluate(&backend::in_model_space(program));
        pose.append_ranked(|matrix| encoder.push::<Affine>(&[to_rows(matrix)]));
    });
    encoder.units
}

/// The points of all of a cloud's tiers, which is also the number of units in its looks.
pub fn point_count(cloud: &PointCloud) -> u32 {
    cloud
        .tiers
        .iter()
        .map(|tier| tier.points.len() as u32)
        .sum()
}

/// A cloud's block. `rank_of` gives the rank of each joint that the points are skinned to.
pub fn cloud(cloud: &PointCloud, rank_of: impl Fn(usize) -> usize) -> Vec<Unit> {
    let tier_count = cloud.tiers.len() as u32;
    let first_point = units_in::<CloudHeader>() + tier_count * units_in::<TierRecord>();
    let first_swatch = first_point + point_count(cloud) * units_in::<PointRecord>();
    let first_cluster = first_swatch + cloud.swatches.len() as u32 * units_in::<SwatchRecord>();

    let mut tiers = Vec::new();
    let mut points: Vec<PointRecord> = Vec::new();
    let mut clusters: Vec<ClusterRecord> = Vec::new();
    for tier in &cloud.tiers {
        let mut own_points: Vec<PointRecord> = tier
            .points
            .iter()
            .map(|point| point_record(point, &rank_of))
            .collect();
        // The sort is stable, so the points of one joint still follow their neighbours.
        own_points.sort_by_key(first_rank);
        let own_clusters = clusters_of(&own_points, points.len() as u32);
        tiers.push(TierRecord {
            first_point: points.len() as u32,
            point_count: own_points.len() as u32,
            error: tier.error,
            lean: tier.lean,
            first_cluster: first_cluster + clusters.len() as u32 * units_in::<ClusterRecord>(),
            cluster_count: own_clusters.len() as u32,
            padding: [0; 2],
        });
        points.extend(own_points);
        clusters.extend(own_clusters);
    }

    let mut encoder = Encoder::default();
    encoder.push(&[CloudHeader {
        tier_count,
        point_count: points.len() as u32,
        first_point,
        first_swatch,
    }]);
    encoder.push(&tiers);
    encoder.push(&points);
    for swatch in &cloud.swatches {
        encoder.push(&[swatch_record(swatch)]);
    }
    encoder.push(&clusters);
    encoder.units
}

fn first_rank(point: &PointRecord) -> u32 {
    point.ranks % (1 << SECOND_RANK_SHIFT)
}

/// `points` are in the order of their first ranks, and start at `first_point` in their cloud.
fn clusters_of(points: &[PointRecord], mut first_point: u32) -> Vec<ClusterRecord> {
    let mut clusters = Vec::new();
    for of_joint in points.chunk_by(|left, right| first_rank(left) == first_rank(right)) {
        let cluster_count = of_joint.len().div_ceil(MAX_CLUSTER_POINTS);
        for members in of_joint.chunks(of_joint.len().div_ceil(cluster_count)) {
            clusters.push(cluster_of(members, first_point));
            first_point += members.len() as u32;
        }
    }
    clusters
}

/// The sphere around some points of one joint.
fn cluster_of(points: &[PointRecord], first_point: u32) -> ClusterRecord {
    let centres = points.iter().map(|point| Vec3A::from(point.first_centre));
    let centre = centres.sum::<Vec3A>() / points.len() as f32;
    let reach_of = |point: &PointRecord| {
        let axes = [point.x_axis, point.y_axis, point.z_axis];
        let lengths = axes.map(|axis| Vec3A::from(axis).length());
        centre.distance(point.first_centre.into()) + Vec3A::from(lengths).max_element()
    };
    ClusterRecord {
        centre: centre.into(),
        radius: points.iter().map(reach_of).fold(0.0, f32::max),
        rank: first_rank(&points[0]),
        first_point,
        point_count: points.len() as u32,
        padding: 0,
    }
}

fn point_record(point: &Point, rank_of: impl Fn(usize) -> usize) -> PointRecord {
    let [first_rank, second_rank] = point.joints.map(|joint| rank_of(joint) as u32);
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

/// An outfit's block. The header's counts must be those of `pieces` and `sockets`.
pub fn outfit(header: OutfitHeader, pieces: &[Piece], sockets: &[Link]) -> Vec<Unit> {
    let mut encoder = Encoder::default();
    encoder.push(&[header]);
    encoder.push(pieces);
    encoder.push(sockets);
    encoder.units
}
