// Multiplies local transforms down the hierarchy, into centred space: the world's axes and units,
// with the origin at the character.

fn centred(instance: u32, model_from_joint: Affine) -> Affine {
    let m = instances[instance].world_from_model;
    return affine_mul(Affine(vec4(m.x.xyz, 0.0), vec4(m.y.xyz, 0.0), vec4(m.z.xyz, 0.0)), model_from_joint);
}

struct Scan {
    matrix: Affine,
    // A joint is read in just one round: the first that it sits out.
    is_unread: bool,
    is_read: bool,
}

fn scan_round(before: Scan, thread: u32, back: u32) -> Scan {
    var scan = Scan(before.matrix, before.is_unread && back != 0u, before.is_unread && back == 0u);
    if scan.is_read {
        store_affine(thread, scan.matrix);
    }
    workgroupBarrier();
    if back != 0u {
        scan.matrix = affine_mul(load_affine(thread - back), scan.matrix);
    }
    return scan;
}

// A prefix product down every chain at once, after Sklansky. In round n, a joint whose depth has
// bit n set multiplies by the ancestor that ends the block of 2^n levels before its own.
//
// Every thread of the workgroup must call this. It leaves each joint's matrix in its thread's slot.
fn hierarchy(group: Group, instance: u32, has_joint: bool, ancestors: vec2<u32>, thread: u32, local: Trs) {
    var scan = Scan(to_affine(local), has_joint, false);
    if has_joint && all(ancestors == vec2(0u)) {
        scan.matrix = centred(instance, scan.matrix);
    }
    // Four rounds solve 16 levels, which is most rigs. As a loop, they would spend a third of
    // their instructions on moving the matrix between registers.
    scan = scan_round(scan, thread, ancestors.x & 0xffu);
    scan = scan_round(scan, thread, (ancestors.x >> 8u) & 0xffu);
    scan = scan_round(scan, thread, (ancestors.x >> 16u) & 0xffu);
    scan = scan_round(scan, thread, ancestors.x >> 24u);
    if !scan.is_read {
        store_affine(thread, scan.matrix);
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
