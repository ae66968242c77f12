// Multiplies local transforms down the hierarchy, into centred space: the world's axes and units,
// with the origin at the character.

fn centred(instance: u32, model_from_joint: Affine) -> Affine {
    let m = instances[instance].world_from_model;
    return affine_mul(Affine(vec4(m.x.xyz, 0.0), vec4(m.y.xyz, 0.0), vec4(m.z.xyz, 0.0)), model_from_joint);
}

// A prefix product down every chain at once, after Sklansky. In round n, a joint whose depth has
// bit n set multiplies by the ancestor that ends the block of 2^n levels before its own. Workgroup
// memory is what the kernel waits for, and this asks little of it: a joint is read only in the
// first round that it sits out, many threads read the same one, and a round has one barrier.
//
// Every thread of the workgroup must call this. It leaves each joint's matrix in its thread's slot.
fn hierarchy(group: Group, instance: u32, has_joint: bool, ancestors: vec2<u32>, thread: u32, local: Trs) {
    var matrix = to_affine(local);
    if has_joint && all(ancestors == vec2(0u)) {
        matrix = centred(instance, matrix);
    }
    var is_unread = has_joint;
    var is_stored = !has_joint;
    var bytes = ancestors.x;
    for (var round = 0u; round < group.rounds; round++) {
        let back = bytes & 0xffu;
        bytes = select(bytes >> 8u, ancestors.y, round == 3u);
        if back == 0u && is_unread {
            store_affine(thread, matrix);
            is_unread = false;
            is_stored = true;
        }
        workgroupBarrier();
        if back != 0u {
            matrix = affine_mul(load_affine(thread - back), matrix);
            is_stored = false;
        }
    }
    if !is_stored {
        store_affine(thread, matrix);
    }
    workgroupBarrier();
}

// The same result with no barriers, for a rig of any size. `locals` is the slot of its first joint.
fn hierarchy_alone(group: Group, instance: u32, joint: u32, locals: u32) -> Affine {
    var matrix = to_affine(load_trs(locals + joint));
    for (var above = parent_of(group, joint); above != NONE; above = parent_of(group, above)) {
        matrix = affine_mul(to_affine(load_trs(locals + above)), matrix);
    }
    return centred(instance, matrix);
}
