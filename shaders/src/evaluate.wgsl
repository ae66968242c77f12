// The fused kernel, which runs all five stages in one dispatch with a thread for each joint.
//
// In one turn, a workgroup poses as many characters as its threads have room for. In a large crowd
// it takes several turns, which share the cost of starting it.
//
// On NVIDIA's cards the flat variant needs just under 64 registers, and a few more cost 15%. Run
// the `pose` benchmark after any change to this function or to those that it calls.

@compute @workgroup_size(WORKGROUP_SIZE)
fn evaluate(@builtin(workgroup_id) workgroup_id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let index = group_index(workgroup_id);
    if index >= dispatch.group_count {
        return;
    }
    let group = load_group(index);
    if is_unused(group.first_instance) {
        return;
    }
    prefetch_instances(group, thread);

    // The thread has the same joint in every turn. The two divisions by the joint count are done
    // in floats, because integer division is slow. The half keeps rounding from falling short.
    let per_joint = 1.0 / f32(group.joint_count);
    let character = u32((f32(thread) + 0.5) * per_joint);
    let joint = thread - character * group.joint_count;
    let rig_joint = load_joint(group, joint);
    let characters_per_turn = u32((f32(WORKGROUP_SIZE) + 0.5) * per_joint);

    for (var posed = 0u; posed < group.character_count; posed += characters_per_turn) {
        let first_instance = group.first_instance + posed;
        let character_count = min(characters_per_turn, group.character_count - posed);
        // A thread with no joint in this turn must still reach every barrier.
        let has_joint = character < character_count && !is_unused(first_instance + character);

        // Sample and blend.
        var local: Trs;
        if has_joint {
            local = blend(group, first_instance + character, joint, rig_joint.rest, /* sample_cell */ 0u);
        }
        // Wait until the palette stage of the turn before has finished reading the cells.
        if posed > 0u {
            workgroupBarrier();
        }

        // Steer, with one thread for each character.
        if GENERAL {
            store_trs(thread, local);
            workgroupBarrier();
            if thread < character_count {
                steer(group, first_instance + thread, thread * group.joint_count);
            }
            workgroupBarrier();
            if SPRINGS {
                swing(group, first_instance, character_count, /* first_locals */ 0u, group.joint_count, thread);
                workgroupBarrier();
            }
            local = load_trs(thread);
        }

        // Solve the hierarchy, and write the results.
        let instance = first_instance + character;
        let steps = select(vec2(0u), rig_joint.steps, has_joint);
        hierarchy(group, instance, has_joint, steps, thread, local);
        if has_joint {
            palette(group, instance, joint, group.joint_count, thread - joint);
        }
    }
}

// Brings the instances of every turn into the cache at once, by loading a word from the start,
// middle and end of each. What is stored is never used: it only keeps the compiler from dropping
// the loads.
fn prefetch_instances(group: Group, thread: u32) {
    if thread < group.character_count {
        let instance = group.first_instance + thread;
        let start = instances[instance].world_from_model.x.x;
        let middle = instances[instance].world_from_model.z.x;
        rows_x[thread] = vec4(start, middle, f32(instances[instance].header.x), 0.0);
    }
}
