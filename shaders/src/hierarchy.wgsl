// Multiplies local transforms down the hierarchy, into centred space: the world's axes and units,
// with the origin at the character.

fn centred(instance: u32, model_from_joint: Affine) -> Affine {
    let m = instances[instance].world_from_model;
    return affine_mul(Affine(vec4(m.x.xyz, 0.0), vec4(m.y.xyz, 0.0), vec4(m.z.xyz, 0.0)), model_from_joint);
}

// Pointer jumping: after round n, a joint's matrix spans 2^(n + 1) levels. Every thread of the
// workgroup must call this. It leaves each joint's matrix in the thread's own slot.
fn hierarchy(group: Group, instance: u32, joint: u32, thread: u32, local: Trs) {
    let rest = joints[group.first_joint + joint];
    var ancestors = rest.near_ancestors;
    var matrix = to_affine(local);
    if (ancestors & 0xffu) == 0u {
        matrix = centred(instance, matrix);
    }
    store_affine(thread, matrix);
    workgroupBarrier();
    for (var round = 0u; round < group.rounds; round++) {
        let back = ancestors & 0xffu;
        ancestors = select(ancestors >> 8u, rest.far_ancestors, round == 3u);
        if back != 0u {
            matrix = affine_mul(load_affine(thread - back), matrix);
        }
        workgroupBarrier();
        if back != 0u {
            store_affine(thread, matrix);
        }
        workgroupBarrier();
    }
}

// The same result with no barriers, for a rig of any size. `locals` is the slot of its first joint.
fn hierarchy_alone(group: Group, instance: u32, joint: u32, locals: u32) -> Affine {
    var matrix = to_affine(load_trs(locals + joint));
    for (var above = parent_of(group, joint); above != NONE; above = parent_of(group, above)) {
        matrix = affine_mul(to_affine(load_trs(locals + above)), matrix);
    }
    return centred(instance, matrix);
}
