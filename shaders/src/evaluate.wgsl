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
    // Spare threads only keep the barriers company.
    let joint = thread - character * group.joint_count;
    let instance = group.first_instance + character;

    var local: Trs;
    var ancestors: vec2<u32>;
    if has_joint {
        let rest = rest_of(group, joint);
        ancestors = rest.ancestors;
        local = blend(group, instance, joint, rest.local, 0u);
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
    hierarchy(group, instance, has_joint, ancestors, thread, local);
    if has_joint {
        palette(group, instance, joint, group.joint_count, thread - joint);
    }
}
