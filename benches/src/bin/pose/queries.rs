//! Times what gameplay asks of the CPU, on one thread: one bone, all bones, and one bone of a character
//! that is steered.

use std::hint::black_box;
use std::time::Instant;

use throng_benches::median_ms;
use throng_core::glam::Quat;
use throng_core::{Steer, backend};

use crate::crowd::Member;
use crate::figures::Figures;

/// How many times the whole crowd is queried, to take the median of.
const ROUNDS: usize = 50;

/// Call this last, because it leaves every bone of the crowd steered.
pub(crate) fn measure_queries(crowd: &mut [Member], joint: usize) -> Figures {
    let query = |member: &Member| {
        let program = member.playback.program(member.world_from_model);
        black_box(program.map(|program| program.world_from_joint(black_box(joint))));
    };
    let query_ns = nanoseconds_each(crowd, query);
    let whole_pose_ns = nanoseconds_each(crowd, read_whole_pose);

    for member in &mut *crowd {
        let joint_count = member
            .playback
            .model()
            .map_or(0, |model| model.rig().joints().len());
        for joint in 0..joint_count {
            let turned = Steer::replace(None, Some(Quat::from_rotation_x(0.1)), None);
            member.playback.steer(joint, turned);
        }
    }
    Figures {
        query_ns,
        whole_pose_ns,
        steered_query_ns: nanoseconds_each(crowd, query),
        ..Figures::default()
    }
}

/// What the plugin's `Bones::pose` does, and then every bone's transform in the world.
fn read_whole_pose(member: &Member) {
    let matrices = backend::character_from_joints(&member.playback, member.world_from_model);
    for matrix in matrices.into_iter().flatten() {
        black_box(member.world_from_model * matrix);
    }
}

/// The median time that `work` takes for one character.
fn nanoseconds_each(crowd: &[Member], work: impl Fn(&Member)) -> Option<f64> {
    let time_round = |_| {
        let start = Instant::now();
        for member in crowd {
            work(member);
        }
        start.elapsed()
    };
    median_ms((0..ROUNDS).map(time_round)).map(|ms| ms * 1e6 / crowd.len() as f64)
}
