// The end of the third stage: moves spring bones on by one frame, and turns each to point at its tip.
// The CPU's `stages/steer/springs.rs` explains the motion.
//
// First a thread places each collider, and then a thread swings each tree of bones. Throughout,
// `locals` is the cell that holds the local transform of the character's first joint.

// No bone turns faster than this, in radians a second.
const MAX_TURN_RATE: f32 = 40.0;

// Swings the bones of `character_count` characters, whose poses are `pose_stride` cells apart. Every
// thread of the workgroup must call this, because it has a barrier.
fn swing(group: Group, first_instance: u32, character_count: u32, first_locals: u32, pose_stride: u32, thread: u32) {
    // Only the first few lanes of each character have work. Neighbouring threads take the same lane
    // of different characters, so the busy threads lie side by side and run together.
    let divisor = max(character_count, 1u);
    let lane = thread / divisor;
    let lane_count = WORKGROUP_SIZE / divisor;
    let character = thread - lane * divisor;
    let instance = first_instance + character;
    let locals = first_locals + character * pose_stride;

    var springs: Springs;
    var collider_count = 0u;
    var tree_count = 0u;
    if character_count > 0u && lane < lane_count {
        springs = find_springs(group, instance);
        if springs.step != NONE {
            collider_count = tables[springs.rig + SPRING_RIG_COLLIDER_COUNT];
            tree_count = tables[springs.rig + SPRING_RIG_TREE_COUNT];
        }
    }

    for (var collider = lane; collider < collider_count; collider += lane_count) {
        place_collider(group, instance, locals, springs, collider);
    }
    storageBarrier();
    workgroupBarrier();
    for (var tree = lane; tree < tree_count; tree += lane_count) {
        swing_tree(group, instance, locals, springs, tree);
    }
}

fn place_collider(group: Group, instance: u32, locals: u32, springs: Springs, collider: u32) {
    let record = group.list_words + tables[springs.rig + SPRING_RIG_COLLIDERS] + collider * COLLIDER_WORDS;
    let centred_from_joint = hierarchy_by_parents(group, instance, tables[record + COLLIDER_JOINT], locals);
    let scale = length(transform(centred_from_joint, vec4(1.0, 0.0, 0.0, 0.0)));
    let now = Capsule(
        transform(centred_from_joint, vec4(table_vec3(record + COLLIDER_START), 1.0)),
        transform(centred_from_joint, vec4(table_vec3(record + COLLIDER_END), 1.0)),
        table_f32(record + COLLIDER_RADIUS) * scale,
    );

    let cell = collider_cell(springs, collider);
    var before = now;
    if !springs.starts_afresh {
        before = load_capsule(cell);
    }
    store_capsule(cell, now);
    store_capsule(cell + 1u, before);
}

fn swing_tree(group: Group, instance: u32, locals: u32, springs: Springs, tree: u32) {
    let tree_word = group.list_words + tables[springs.rig + SPRING_RIG_TREES] + tree;
    let first_record = group.list_words + tables[springs.rig + SPRING_RIG_JOINTS];

    // Most bones are the child of the one before, whose matrix is then at hand.
    var last_joint = NONE;
    var centred_from_last = AFFINE_IDENTITY;
    for (var index = tables[tree_word]; index < tables[tree_word + 1u]; index++) {
        let record = first_record + index * SPRING_WORDS;
        let joint = tables[record + SPRING_JOINT];
        var centred_from_parent = centred_from_last;
        if last_joint == NONE || load_parent(group, joint) != last_joint {
            centred_from_parent = to_centred_space(instance, apply_ancestors(group, locals, joint, AFFINE_IDENTITY));
        }

        var local = load_trs(locals + joint);
        local.rotation = swing_bone(group, springs, record, springs.bone_cells + index, centred_from_parent, local);
        store_trs(locals + joint, local);
        last_joint = joint;
        centred_from_last = affine_mul(centred_from_parent, to_affine(local));
    }
}

// Whether a length can be squared. As in `is_rotation`, the bits are compared to catch NaN.
fn is_bounded(size: f32) -> bool {
    return bitcast<u32>(size) < bitcast<u32>(MAX_LENGTH);
}

// Whether a vector has a direction, and a length that can be squared.
fn is_usable(vector: vec3<f32>) -> bool {
    return length(vector) >= MIN_LENGTH && is_bounded(length(vector));
}

// `vector` with this length, or `fallback` if it has no direction.
fn with_length(vector: vec3<f32>, new_length: f32, fallback: vec3<f32>) -> vec3<f32> {
    return select(fallback, vector * (new_length / length(vector)), is_usable(vector));
}

// Updates the state in `cell`, and returns the bone's new local rotation.
fn swing_bone(group: Group, springs: Springs, record: u32, cell: u32, centred_from_parent: Affine, local: Trs) -> vec4<f32> {
    let facing = direction_in_parent(local, table_vec3(record + SPRING_TIP));
    let animated_offset = transform(centred_from_parent, vec4(facing, 0.0));
    let space = space_of(centred_from_parent);
    if !is_invertible(space) || !is_usable(animated_offset) {
        store_bone_state(cell, BoneState());
        return local.rotation;
    }

    let travel = table_vec3(springs.step + SPRING_STEP_TRAVEL);
    let animated = BoneState(
        animated_offset,
        travel * table_f32(springs.step + SPRING_STEP_FRAMES_PER_SECOND),
        transform(centred_from_parent, vec4(local.translation, 1.0)),
        animated_offset,
    );
    var before = load_bone_state(cell);
    if springs.starts_afresh || !is_usable(before.offset) || !is_bounded(length(before.velocity)) {
        before = animated;
    }
    let state = simulate(group, springs, record, before, animated);
    store_bone_state(cell, state);

    let turn = shortest_arc(facing, space.adjugate * state.offset / space.determinant);
    if !is_rotation(turn) {
        return local.rotation;
    }
    return slerp(local.rotation, quat_mul(turn, local.rotation), table_f32(springs.step + SPRING_STEP_WEIGHT));
}

// Moves the tip on from `before`, while its head and its animation go to where `animated` has them.
fn simulate(group: Group, springs: Springs, record: u32, before: BoneState, animated: BoneState) -> BoneState {
    let seconds = table_f32(springs.step + SPRING_STEP_SUBSTEP_SECONDS);
    let bone_length = length(animated.offset);
    let head_travel = animated.head - before.head + table_vec3(springs.step + SPRING_STEP_TRAVEL);
    let head_velocity = head_travel * table_f32(springs.step + SPRING_STEP_FRAMES_PER_SECOND);

    // Damping pulls the tip's velocity towards the head's, and drag towards the wind's. Half of that
    // acts on the velocity before a substep, as `kept_share`, and half on the one after.
    let damping = table_f32(record + SPRING_DAMPING);
    let drag = table_f32(record + SPRING_DRAG);
    let wind = table_vec3(springs.step + SPRING_STEP_WIND);
    let steady_push = table_vec3(record + SPRING_GRAVITY) + damping * head_velocity + drag * wind;
    let slowing = seconds * (damping + drag);
    let kept_share = max(1.0 - 0.5 * slowing, 0.0);
    let resistance = kept_share + slowing;
    let max_speed = MAX_TURN_RATE * bone_length;

    var offset = with_length(before.offset, bone_length, animated.offset);
    var velocity = before.velocity;
    let substep_count = tables[springs.step + SPRING_STEP_SUBSTEP_COUNT];
    let share_of_frame = 1.0 / f32(max(substep_count, 1u));
    for (var substep = 0u; substep < substep_count; substep++) {
        let start = f32(substep) * share_of_frame;
        let goal = mix(before.animated_offset, animated.offset, start);
        let push = steady_push + table_f32(record + SPRING_STIFFNESS) * (goal - offset);
        let free_velocity = (velocity * kept_share + push * seconds) / resistance;

        // The tip can only move across the bone, which then pulls it in to keep its length.
        let about_head = reject(free_velocity - head_velocity, offset / bone_length);
        let sideways = about_head * (seconds * max_speed / max(length(about_head), max_speed));
        let drawn_in = sqrt(1.0 - dot(sideways, sideways) / (bone_length * bone_length));
        var moved = offset * drawn_in + sideways;

        let end = start + share_of_frame;
        moved = leave_colliders(group, springs, record, end, mix(before.head, animated.head, end), moved, bone_length);
        velocity = head_velocity + (moved - offset) / seconds;
        offset = moved;
    }
    return BoneState(offset, velocity, animated.head, animated.offset);
}

// The offset once its tip has left each of its colliders, which are `share` of the way through the frame.
fn leave_colliders(group: Group, springs: Springs, record: u32, share: f32, head: vec3<f32>, free_offset: vec3<f32>, bone_length: f32) -> vec3<f32> {
    let list = group.list_words + tables[record + SPRING_COLLIDER_LIST];
    var offset = free_offset;
    for (var index = 0u; index < tables[record + SPRING_COLLIDER_COUNT]; index++) {
        let cell = collider_cell(springs, tables[list + index]);
        let now = load_capsule(cell);
        let before = load_capsule(cell + 1u);
        let start = mix(before.start, now.start, share);
        let axis = mix(before.end, now.end, share) - start;
        let radius = now.radius + table_f32(record + SPRING_RADIUS_SHARE) * bone_length;

        let from_start = head + offset - start;
        let along = saturate(dot(from_start, axis) / max(dot(axis, axis), MIN_LENGTH * MIN_LENGTH));
        let outwards = from_start - axis * along;
        if length(outwards) < radius {
            let push = with_length(outwards, radius, outwards) - outwards;
            offset = with_length(offset + push, bone_length, offset);
        }
    }
    return offset;
}
