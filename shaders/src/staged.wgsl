// The five stages as separate dispatches, for rigs too large for a workgroup and for timing each.
//
// Poses pass from one dispatch to the next in `scratch`, where a pose is a cell for each joint.
// Each character has its local transforms there, its matrices, and a pose for each operand.

// A workgroup's characters. Its items are all of their joints, one character after another.
struct Work {
    group: Group,
    // Zero for a workgroup past the end of the dispatch, whose group is empty too.
    item_count: u32,
}

fn load_work(workgroup_id: vec3<u32>) -> Work {
    let index = group_index(workgroup_id);
    var work: Work;
    if index < dispatch.group_count {
        work.group = load_group(index);
        // A listed run is staged only if its rig is so large that a workgroup has one character.
        if is_unused(work.group.first_instance) {
            work.group.character_count = 0u;
        }
        work.item_count = work.group.character_count * work.group.joint_count;
    }
    return work;
}

// One joint of one character.
struct Item {
    instance: u32,
    joint: u32,
    // The cells at which the character's poses start.
    locals: u32,
    matrices: u32,
    samples: u32,
}

fn find_item(group: Group, index: u32) -> Item {
    let character = index / group.joint_count;
    let first_cell = group.scratch + character * group.scratch_poses * group.joint_count;
    return Item(
        group.first_instance + character,
        index - character * group.joint_count,
        first_cell + SCRATCH_LOCALS * group.joint_count,
        first_cell + SCRATCH_MATRICES * group.joint_count,
        first_cell + SCRATCH_SAMPLES * group.joint_count,
    );
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn sample_stage(@builtin(workgroup_id) workgroup_id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let work = load_work(workgroup_id);
    for (var index = thread; index < work.item_count; index += WORKGROUP_SIZE) {
        let item = find_item(work.group, index);
        let rest = load_joint(work.group, item.joint).rest;
        let first_sample = sample(work.group, load_first_sample(item.instance), item.joint, rest);
        store_trs(item.samples + item.joint, first_sample);
        for (var number = 1u; number <= load_instance_header(item.instance).op_count; number++) {
            let op = load_op(work.group, item.instance, number, item.joint);
            let operand = sample_operand(work.group, op, item.joint, rest);
            store_trs(item.samples + number * work.group.joint_count + item.joint, operand);
        }
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn blend_stage(@builtin(workgroup_id) workgroup_id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let work = load_work(workgroup_id);
    for (var index = thread; index < work.item_count; index += WORKGROUP_SIZE) {
        let item = find_item(work.group, index);
        let local = blend(work.group, item.instance, item.joint, /* rest */ Trs(), item.samples + item.joint);
        store_trs(item.locals + item.joint, local);
    }
}

// Here a thread has a whole character, and then one of its trees of spring bones.
@compute @workgroup_size(WORKGROUP_SIZE)
fn steer_stage(@builtin(workgroup_id) workgroup_id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let work = load_work(workgroup_id);
    if thread < work.group.character_count {
        let item = find_item(work.group, thread * work.group.joint_count);
        steer(work.group, item.instance, item.locals);
    }
    if SPRINGS {
        storageBarrier();
        let group = work.group;
        let first_locals = group.scratch + SCRATCH_LOCALS * group.joint_count;
        let pose_stride = group.scratch_poses * group.joint_count;
        swing(group, group.first_instance, group.character_count, first_locals, pose_stride, thread);
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn hierarchy_stage(@builtin(workgroup_id) workgroup_id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let work = load_work(workgroup_id);
    for (var index = thread; index < work.item_count; index += WORKGROUP_SIZE) {
        let item = find_item(work.group, index);
        let matrix = hierarchy_by_parents(work.group, item.instance, item.joint, item.locals);
        store_affine(item.matrices + item.joint, matrix);
    }
}

// A character has a thread for each joint. One with more joints than that allows is alone in its
// workgroup, and has all the threads.
@compute @workgroup_size(WORKGROUP_SIZE)
fn palette_stage(@builtin(workgroup_id) workgroup_id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let work = load_work(workgroup_id);
    if thread < work.item_count {
        let item = find_item(work.group, thread);
        let lane_count = min(work.group.joint_count, WORKGROUP_SIZE);
        palette(work.group, item.instance, item.joint, lane_count, item.matrices);
    }
}
