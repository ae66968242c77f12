// Multiplies local transforms down the hierarchy, into centred space: the world's axes and units,
// with the origin at the character.

fn centred(instance: u32, model_from_joint: Affine) -> Affine {
    let m = instances[instance].world_from_model;
    return affine_mul(Affine(vec4(m.x.xyz, 0.0), vec4(m.y.xyz, 0.0), vec4(m.z.xyz, 0.0)), model_from_joint);
}

fn scan_round(matrix: Affine, thread: u32, back: u32, is_read: bool) -> Affine {
    if is_read {
        store_affine(thread, matrix);
    }
    workgroupBarrier();
    if back == 0u {
        return matrix;
    }
    return affine_mul(load_affine(thread - back), matrix);
}

// A prefix product down every chain at once, after Sklansky. In round n, a joint whose depth has
// bit n set multiplies by the ancestor that ends the block of 2^n levels before its own.
//
// Every thread of the workgroup must call this. It leaves each joint's matrix in its thread's slot.
fn hierarchy(group: Group, instance: u32, has_joint: bool, ancestors: vec2<u32>, thread: u32, local: Trs) {
    var matrix = to_affine(local);
    if has_joint && all(ancestors == vec2(0u)) {
        matrix = centred(instance, matrix);
    }
    // Four rounds solve 16 levels, which is most rigs. A joint is read only in the first that it
    // sits out. This form matters: a loop, or a struct for the state, costs NVIDIA's compiler
    // enough registers to lose a quarter of the threads in flight.
    let back = (vec4(ancestors.x) >> vec4(0u, 8u, 16u, 24u)) & vec4(0xffu);
    let works = back != vec4(0u);
    let is_read_last = all(works.xyz) && !works.w;
    matrix = scan_round(matrix, thread, back.x, !works.x);
    matrix = scan_round(matrix, thread, back.y, works.x && !works.y);
    matrix = scan_round(matrix, thread, back.z, all(works.xy) && !works.z);
    matrix = scan_round(matrix, thread, back.w, is_read_last);
    if !is_read_last {
        store_affine(thread, matrix);
    }
    workgroupBarrier();
    for (var round = 4u; round < group.rounds; round++) {
        let back = (ancestors.y >> (8u * round - 32u)) & 0xffu;
        if back != 0u {
            store_affine(thread, affine_mul(load_affine(thread - back), load_affine(thread)));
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
