// Reads a character's clock, and the matrices of its joints.
//
// A matrix here is in centred space, as the kernel's are: it has the world's axes and units, and
// its origin at the character. Joints go by their ranks.

// The time in its clip that a clock shows in this frame.
fn time_of(clock: Clock, duration: f32) -> f32 {
    if has_flag(clock.clip, CLOCK_HELD) {
        return bitcast<f32>(clock.origin);
    }
    let position = clock.origin + steps_at(clock.rate, frame.clock);
    return phase_of_position(position, has_flag(clock.clip, CLOCK_TURNS_ROUND)) * duration;
}

fn table_frames(clip: ClipHeader, time: f32, joint_count: u32) -> TableFrames {
    let last_frame = clip.frame_count - 1u;
    let place = select(0.0, saturate(time / clip.duration) * f32(last_frame), last_frame > 0u);
    let earlier = min(u32(place), last_frame);
    let later = min(earlier + 1u, last_frame);
    let stride = joint_count * AFFINE_UNITS;
    return TableFrames(clip.first_frame + earlier * stride, clip.first_frame + later * stride, place - f32(earlier));
}

// The pose of a row that follows its clock.
fn pose_from_tables(row: Row, joint_count: u32) -> PoseSource {
    let clip = load_clip(row.clock.clip & CLOCK_CLIP_MASK);
    let frames = table_frames(clip, time_of(row.clock, clip.duration), joint_count);
    var pose = PoseSource(frames, joint_count, frames, row.outgoing_weight);
    if row.outgoing_weight > 0.0 {
        pose.outgoing = table_frames(load_clip(row.outgoing_clip), row.outgoing_time, joint_count);
    }
    return pose;
}

// A pose that the kernel or the CPU back end has written to `poses`.
fn ranked_pose(first_matrix: u32, joint_count: u32) -> PoseSource {
    return PoseSource(TableFrames(first_matrix, NONE, 0.0), joint_count, TableFrames(), 0.0);
}

// A pose that the CPU has put in the catalog, which is read as a table of one frame.
fn still_pose(address: u32, joint_count: u32) -> PoseSource {
    return PoseSource(TableFrames(address, address, 0.0), joint_count, TableFrames(), 0.0);
}

fn is_from_tables(pose: PoseSource) -> bool {
    return pose.frames.next != NONE;
}

fn mix_affine(start: Affine, end: Affine, fraction: f32) -> Affine {
    return Affine(mix(start.x, end.x, fraction), mix(start.y, end.y, fraction), mix(start.z, end.z, fraction));
}

// A joint's matrix in model space.
fn table_joint(frames: TableFrames, rank: u32) -> Affine {
    let earlier = catalog_affine(frames.first + rank * AFFINE_UNITS);
    let later = catalog_affine(frames.next + rank * AFFINE_UNITS);
    return mix_affine(earlier, later, frames.fraction);
}

// The matrix of a joint that the pose has.
fn posed_joint(pose: PoseSource, centred_from_model: Affine, rank: u32) -> Affine {
    if !is_from_tables(pose) {
        return poses[pose.frames.first + rank];
    }
    var model_from_joint = table_joint(pose.frames, rank);
    if pose.outgoing_weight > 0.0 {
        model_from_joint = mix_affine(model_from_joint, table_joint(pose.outgoing, rank), pose.outgoing_weight);
    }
    return affine_mul(centred_from_model, model_from_joint);
}

// All that it takes to find any joint of one character.
struct Posed {
    pose: PoseSource,
    centred_from_model: Affine,
    skeleton: u32,
}

fn posed_character(index: u32) -> Posed {
    let centred_from_model = affine_from_columns(linear_part(rows[index]), vec3(0.0));
    return Posed(states[index].pose, centred_from_model, states[index].skeleton);
}

// The matrix of any joint. One that the pose leaves out is at rest on its parent.
fn centred_from_joint(character: Posed, joint_rank: u32) -> Affine {
    if joint_rank < character.pose.joint_count {
        return posed_joint(character.pose, character.centred_from_model, joint_rank);
    }
    var rank = joint_rank;
    var ancestor_from_joint = AFFINE_IDENTITY;
    while rank != NONE && rank >= character.pose.joint_count {
        let link = load_link(character.skeleton + SKELETON_JOINTS, rank);
        ancestor_from_joint = affine_mul(link.matrix, ancestor_from_joint);
        // A parent always ranks before its child. Checking that makes sure that the loop ends.
        rank = select(NONE, link.rank, link.rank < rank);
    }
    if rank == NONE {
        return affine_mul(character.centred_from_model, ancestor_from_joint);
    }
    return affine_mul(posed_joint(character.pose, character.centred_from_model, rank), ancestor_from_joint);
}

// The matrix of something that is fixed to a joint: a bind or a socket.
fn centred_from_link(character: Posed, link: Link) -> Affine {
    return affine_mul(centred_from_joint(character, link.rank), link.matrix);
}

fn load_socket(outfit: u32, index: u32) -> Link {
    return load_link(piece_address(outfit, load_outfit(outfit).piece_count), index);
}
