// The fused kernel: one thread for each joint, and as many characters as fit in the workgroup.

@compute @workgroup_size(WORKGROUP_SIZE)
fn evaluate(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let index = id.y * GROUPS_PER_ROW + id.x;
    if index >= dispatch.group_count {
        return;
    }
    let group = load_group(index);
    let character = u32((f32(thread) + 0.5) / f32(group.joint_count));
    let has_joint = character < group.characters;
    // Spare threads only keep the barriers company, as a root that nobody reads.
    let joint = select(0u, thread - character * group.joint_count, has_joint);
    let instance = group.first_instance + select(0u, character, has_joint);

    var local: Trs;
    if has_joint {
        local = blend(group, instance, joint, 0u);
    }
    if GENERAL {
        store_trs(thread, local);
        workgroupBarrier();
        if thread < group.characters {
            steer(group, group.first_instance + thread, thread * group.joint_count);
        }
        workgroupBarrier();
        local = load_trs(thread);
    }
    hierarchy(group, instance, joint, thread, local);
    if has_joint {
        palette(group, instance, joint, group.joint_count, thread - joint);
    }
}
