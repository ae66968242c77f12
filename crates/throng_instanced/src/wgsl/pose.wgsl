// Reads a character's clock, and the matrices of its joints.
//
// A matrix here is in centred space, as the kernel's are: it has the world's axes and units, and
// its origin at the character. Joints go by their ranks.

// The upper 32 bits of a product.
fn multiply_high(left: u32, right: u32) -> u32 {
    let left_halves = vec2(left & 0xffffu, left >> 16u);
    let right_halves = vec2(right & 0xffffu, right >> 16u);
    let first_middle = left_halves.y * right_halves.x + ((left_halves.x * right_halves.x) >> 16u);
    let second_middle = left_halves.x * right_halves.y + (first_middle & 0xffffu);
    return left_halves.y * right_halves.y + (first_middle >> 16u) + (second_middle >> 16u);
}

// The share of a cycle that one step of a clock's position stands for.
const CYCLES_PER_STEP: f32 = 0x1p-32f;

// The time in its clip that a clock shows in this frame. `clock.rs` does the same sum on the CPU.
fn time_of(clock: Clock, duration: f32) -> f32 {
    if has_flag(clock.clip, CLOCK_HELD) {
        return bitcast<f32>(clock.origin);
    }
    // The upper half of a 64-bit product, which wraps at the end of each cycle.
    let now = frame.clock;
    let position = clock.origin + multiply_high(clock.rate.x, now.x) + clock.rate.x * now.y + clock.rate.y * now.x;
    if has_flag(clock.clip, CLOCK_TURNS_ROUND) {
        return f32(min(position, ~position)) * (2.0 * CYCLES_PER_STEP) * duration;
    }
    return f32(position) * CYCLES_PER_STEP * duration;
}

// The two frames of a clip's table that are on either side of a time.
fn table_pose(clip: ClipHeader, time: f32, joint_count: u32) -> PoseSource {
    let last_frame = clip.frame_count - 1u;
    let place = select(0.0, saturate(time / clip.duration) * f32(last_frame), last_frame > 0u);
    let earlier = min(u32(place), last_frame);
    let later = min(earlier + 1u, last_frame);
    let stride = joint_count * AFFINE_UNITS;
    return PoseSource(clip.first_frame + earlier * stride, clip.first_frame + later * stride, place - f32(earlier), joint_count);
}

// The matrix of a joint that the pose has.
fn posed_joint(pose: PoseSource, centred_from_model: Affine, rank: u32) -> Affine {
    if pose.next == NONE {
        return poses[pose.first + rank];
    }
    let earlier = catalog_affine(pose.first + rank * AFFINE_UNITS);
    let later = catalog_affine(pose.next + rank * AFFINE_UNITS);
    let model_from_joint = Affine(
        mix(earlier.x, later.x, pose.fraction),
        mix(earlier.y, later.y, pose.fraction),
        mix(earlier.z, later.z, pose.fraction),
    );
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
        rank = link.rank;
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
