// The fused kernel: one thread for each joint. A workgroup poses as many characters at once as
// fit, and in a large crowd it takes several turns, which share the cost of starting.

@compute @workgroup_size(WORKGROUP_SIZE)
fn evaluate(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let index = id.y * GROUPS_PER_ROW + id.x;
    if index >= dispatch.group_count {
        return;
    }
    let group = load_group(index);
    prefetch(group, thread);
    let character = u32((f32(thread) + 0.5) / f32(group.joint_count));
    let joint = thread - character * group.joint_count;
    let rest = rest_of(group, joint);
    let per_turn = WORKGROUP_SIZE / group.joint_count;

    for (var done = 0u; done < group.characters; done += per_turn) {
        let first = group.first_instance + done;
        let characters = min(per_turn, group.characters - done);
        // Spare threads only keep the barriers company.
        let has_joint = character < characters;
        var local: Trs;
        if has_joint {
            local = blend(group, first + character, joint, rest.local, 0u);
        }
        // The last turn's palettes have read workgroup memory until here.
        workgroupBarrier();
        if GENERAL {
            store_trs(thread, local);
            workgroupBarrier();
            if thread < characters {
                steer(group, first + thread, thread * group.joint_count);
            }
            workgroupBarrier();
            local = load_trs(thread);
        }
        hierarchy(group, first + character, has_joint, select(vec2(0u), rest.ancestors, has_joint), thread, local);
        if has_joint {
            palette(group, first + character, joint, group.joint_count, thread - joint);
        }
    }
}

// Brings every turn's instances into the cache at once. What is stored is never used, and only
// keeps the compiler from dropping the loads.
fn prefetch(group: Group, thread: u32) {
    if thread < group.characters {
        let at = group.first_instance + thread;
        let ends = vec2(instances[at].world_from_model.x.x, instances[at].world_from_model.z.x);
        rows_x[thread] = vec4(ends, f32(instances[at].state.x), 0.0);
    }
}
