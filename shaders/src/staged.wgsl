// The same stages as separate dispatches, for rigs too large for a workgroup and for timing each.
//
// A character has `scratch_poses` poses in `scratch`: its locals, its matrices, then one for each op.

struct Work {
    group: Group,
    // Characters times joints, or zero for a workgroup past the end.
    joints: u32,
}

fn load_work(id: vec3<u32>) -> Work {
    let index = id.y * GROUPS_PER_ROW + id.x;
    var work: Work;
    if index < dispatch.group_count {
        work.group = load_group(index);
        work.joints = work.group.characters * work.group.joint_count;
    }
    return work;
}

struct Item {
    instance: u32,
    joint: u32,
    locals: u32,
    matrices: u32,
    samples: u32,
}

fn item_at(group: Group, index: u32) -> Item {
    let character = index / group.joint_count;
    let locals = group.scratch + character * group.scratch_poses * group.joint_count;
    return Item(
        group.first_instance + character,
        index - character * group.joint_count,
        locals,
        locals + group.joint_count,
        locals + 2u * group.joint_count,
    );
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn sample_stage(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let work = load_work(id);
    for (var index = thread; index < work.joints; index += WORKGROUP_SIZE) {
        let item = item_at(work.group, index);
        let rest = rest_of(work.group, item.joint).local;
        store_trs(item.samples + item.joint, sample(work.group, first_sample(item.instance), item.joint, rest));
        for (var number = 1u; number <= state_of(item.instance).op_count; number++) {
            let op = load_op(work.group, item.instance, number, item.joint);
            let local = sample_operand(work.group, op, item.joint, rest);
            store_trs(item.samples + number * work.group.joint_count + item.joint, local);
        }
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn blend_stage(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let work = load_work(id);
    for (var index = thread; index < work.joints; index += WORKGROUP_SIZE) {
        let item = item_at(work.group, index);
        store_trs(item.locals + item.joint, blend(work.group, item.instance, item.joint, Trs(), item.samples + item.joint));
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn steer_stage(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let work = load_work(id);
    if thread < work.group.characters {
        let item = item_at(work.group, thread * work.group.joint_count);
        steer(work.group, item.instance, item.locals);
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn hierarchy_stage(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let work = load_work(id);
    for (var index = thread; index < work.joints; index += WORKGROUP_SIZE) {
        let item = item_at(work.group, index);
        store_affine(item.matrices + item.joint, hierarchy_alone(work.group, item.instance, item.joint, item.locals));
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn palette_stage(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let work = load_work(id);
    if thread < work.joints {
        let item = item_at(work.group, thread);
        palette(work.group, item.instance, item.joint, min(work.group.joint_count, WORKGROUP_SIZE), item.matrices);
    }
}
