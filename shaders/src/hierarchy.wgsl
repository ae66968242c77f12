// The fourth stage: multiplies local transforms down the hierarchy.
//
// The results are in centred space, which has the world's axes and units but its origin at the
// character. The character's position is added last, so that a distant one rounds only once.

fn to_centred_space(instance: u32, model_from_joint: Affine) -> Affine {
    let world_from_model = instances[instance].world_from_model;
    let centred_from_model = Affine(
        vec4(world_from_model.x.xyz, 0.0),
        vec4(world_from_model.y.xyz, 0.0),
        vec4(world_from_model.z.xyz, 0.0),
    );
    return affine_mul(centred_from_model, model_from_joint);
}

// One round of `hierarchy`. The thread publishes its matrix if a descendant may read it, and then
// multiplies by that of the ancestor which is `ancestor_step` cells back, unless that is zero.
fn hierarchy_round(matrix: Affine, thread: u32, ancestor_step: u32, is_read: bool) -> Affine {
    if is_read {
        store_affine(thread, matrix);
    }
    workgroupBarrier();
    if ancestor_step == 0u {
        return matrix;
    }
    return affine_mul(load_affine(thread - ancestor_step), matrix);
}

// A prefix product down every chain at once, after Sklansky. In round n, a joint whose depth has
// bit n set multiplies by the ancestor that ends the group of 2^n levels before its own. `steps`
// says how many joints back that ancestor is in each round, and is all zeros for a root.
//
// Every thread of the workgroup must call this, even one with no joint, because it has barriers.
// It leaves each joint's matrix in its thread's cell.
fn hierarchy(group: Group, instance: u32, has_joint: bool, steps: vec2<u32>, thread: u32, local: Trs) {
    var matrix = to_affine(local);
    if has_joint && all(steps == vec2(0u)) {
        matrix = to_centred_space(instance, matrix);
    }

    // Four rounds solve 16 levels, which is enough for most rigs. A joint is read only in the first
    // round in which it does not multiply. Keep these rounds unrolled: a loop, or a struct for the
    // state, costs NVIDIA's compiler enough registers to lose a quarter of the threads in flight.
    let first_steps = (vec4(steps.x) >> (vec4(0u, 1u, 2u, 3u) * STEP_BITS)) & vec4(STEP_MASK);
    let multiplies = first_steps != vec4(0u);
    let is_read_last = all(multiplies.xyz) && !multiplies.w;
    matrix = hierarchy_round(matrix, thread, first_steps.x, !multiplies.x);
    matrix = hierarchy_round(matrix, thread, first_steps.y, multiplies.x && !multiplies.y);
    matrix = hierarchy_round(matrix, thread, first_steps.z, all(multiplies.xy) && !multiplies.z);
    matrix = hierarchy_round(matrix, thread, first_steps.w, is_read_last);
    // A joint that was read in the last round has not changed since, and may still be being read.
    if !is_read_last {
        store_affine(thread, matrix);
    }
    workgroupBarrier();

    // Deeper rigs take further rounds, whose steps are in the second word.
    for (var round = STEPS_PER_WORD; round < group.rounds; round++) {
        let ancestor_step = (steps.y >> (STEP_BITS * round - WORD_BITS)) & STEP_MASK;
        if ancestor_step != 0u {
            store_affine(thread, affine_mul(load_affine(thread - ancestor_step), load_affine(thread)));
        }
        workgroupBarrier();
    }
}

// Takes a matrix from the space of a joint's parent to model space, by following parents up to the
// root. `locals` is the cell that holds the local transform of the character's first joint.
fn apply_ancestors(group: Group, locals: u32, joint: u32, in_parent_space: Affine) -> Affine {
    var matrix = in_parent_space;
    for (var ancestor = load_parent(group, joint); ancestor != NONE; ancestor = load_parent(group, ancestor)) {
        matrix = affine_mul(to_affine(load_trs(locals + ancestor)), matrix);
    }
    return matrix;
}

// The same matrix as `hierarchy` gives, with no barriers and for a rig of any size.
fn hierarchy_by_parents(group: Group, instance: u32, joint: u32, locals: u32) -> Affine {
    let parent_from_joint = to_affine(load_trs(locals + joint));
    return to_centred_space(instance, apply_ancestors(group, locals, joint, parent_from_joint));
}
