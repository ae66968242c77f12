// The second stage: runs a character's program for one joint.
//
// A program works on a stack of up to four poses, which starts with the instance's first sample.
// Each op then pushes a pose, its operand, or combines that operand with the top of the stack.

// A reference scale nearer to zero than this has no ratio, so its difference is a scale of one.
const MIN_SCALE: f32 = 1e-6;

// Applies ACTION_BLEND, ACTION_ADD or ACTION_SUBTRACT.
fn combine(action: u32, top: Trs, operand: Trs, weight: f32) -> Trs {
    if GENERAL && action == ACTION_SUBTRACT {
        return Trs(
            top.translation - operand.translation,
            quat_mul(conjugate(operand.rotation), top.rotation),
            select(top.scale / operand.scale, vec3(1.0), abs(operand.scale) < vec3(MIN_SCALE)),
        );
    }
    if weight == 0.0 {
        return top;
    }
    if GENERAL && action == ACTION_ADD {
        return Trs(
            top.translation + operand.translation * weight,
            quat_mul(top.rotation, slerp(QUAT_IDENTITY, operand.rotation, weight)),
            top.scale * mix(vec3(1.0), operand.scale, weight),
        );
    }
    return Trs(
        mix(top.translation, operand.translation, weight),
        slerp(top.rotation, operand.rotation, weight),
        mix(top.scale, operand.scale, weight),
    );
}

// One joint of a pose on the stack.
struct StackEntry {
    local: Trs,
    // Only graphs use this: the weight that translation, rotation and scale have each gathered, or
    // UNKEYED for a channel that no clip has keyed yet.
    weights: vec3<f32>,
}

const UNKEYED: f32 = -1.0;

// The weights that a sampled clip starts with: zero for each channel that it keys.
fn initial_weights(group: Group, clip_time: Sample, joint: u32) -> vec3<f32> {
    if clip_time.clip == NONE {
        return vec3(UNKEYED);
    }
    let tracks = load_tracks(group, load_clip_header(group, clip_time.clip), joint);
    let is_unkeyed = (tracks & vec3(TRACK_KIND_MASK)) == vec3(KIND_UNKEYED);
    return select(vec3(0.0), vec3(UNKEYED), is_unkeyed);
}

// Bounds the loops below, whatever the weight is.
const MAX_DOUBLINGS: u32 = 16u;

// Multiplies a rotation's angle by any weight. `slerp` covers only 0..=1, so a larger rotation is
// made by doubling a smaller one.
fn scale_rotation(rotation: vec4<f32>, weight: f32) -> vec4<f32> {
    var fraction = abs(weight);
    var doublings = 0u;
    for (; fraction > 1.0 && doublings < MAX_DOUBLINGS; doublings++) {
        fraction *= 0.5;
    }
    let signed_rotation = select(rotation, conjugate(rotation), weight < 0.0);
    var scaled = slerp(QUAT_IDENTITY, signed_rotation, fraction);
    for (; doublings > 0u; doublings--) {
        scaled = normalize(quat_mul(scaled, scaled));
    }
    return scaled;
}

// Applies ACTION_MIX or ACTION_SUM, to each channel that the operand keys and the mask allows.
fn mix_or_sum(op: Op, top: StackEntry, operand: StackEntry) -> StackEntry {
    let applies = select(vec3(false), operand.weights >= vec3(0.0), op.mask != 0.0);
    // Where nothing has keyed a channel yet, what the top pose holds there does not count.
    let is_first = top.weights < vec3(0.0);
    var total_weights = vec3(0.0);
    var joined: Trs;
    if op.action == ACTION_SUM {
        joined = Trs(
            select(top.local.translation, vec3(0.0), is_first.x) + operand.local.translation * op.weight,
            quat_mul(
                scale_rotation(operand.local.rotation, op.weight),
                select(top.local.rotation, QUAT_IDENTITY, is_first.y),
            ),
            select(top.local.scale, vec3(0.0), is_first.z) + operand.local.scale * op.weight,
        );
    } else {
        // A running mean moves towards each operand by that operand's share of the total so far.
        total_weights = max(top.weights, vec3(0.0)) + op.weight;
        let shares = select(vec3(0.0), op.weight / total_weights, total_weights > vec3(0.0));
        let fractions = select(shares, vec3(1.0), is_first);
        joined = Trs(
            mix(top.local.translation, operand.local.translation, fractions.x),
            slerp(top.local.rotation, operand.local.rotation, fractions.y),
            mix(top.local.scale, operand.local.scale, fractions.z),
        );
    }
    let local = Trs(
        select(top.local.translation, joined.translation, applies.x),
        select(top.local.rotation, joined.rotation, applies.y),
        select(top.local.scale, joined.scale, applies.z),
    );
    return StackEntry(local, select(top.weights, total_weights, applies));
}

// The joint's local transform after the last op.
//
// When fused, this samples each operand as it needs it, and ignores `sample_cell`. When staged, it
// ignores `rest`: the operands are in scratch memory, and `sample_cell` is this joint's cell in the
// first of them.
fn blend(group: Group, instance: u32, joint: u32, rest: Trs, sample_cell: u32) -> Trs {
    // The stack is four variables, which stay in registers. An array would be in slow memory.
    var top: StackEntry;
    var second: StackEntry;
    var third: StackEntry;
    var fourth: StackEntry;
    let op_count = load_instance_header(instance).op_count;
    if STAGED {
        top.local = load_trs(sample_cell);
    } else {
        top.local = sample(group, load_first_sample(instance), joint, rest);
    }
    top.weights = vec3(UNKEYED);

    // Most characters play one clip, and never enter this loop.
    for (var number = 1u; number <= op_count; number++) {
        let op = load_op(group, instance, number, joint);

        // Get the operand, from the stack or by sampling.
        var operand = top;
        if GENERAL && op.operand >= OPERAND_TOP {
            if GRAPH && op.operand == OPERAND_UNDER {
                operand = second;
            } else {
                top = second;
            }
            second = third;
            third = fourth;
        } else {
            if STAGED {
                operand.local = load_trs(sample_cell + number * group.joint_count);
            } else if op.mask != 0.0 {
                operand.local = sample_operand(group, op, joint, rest);
            }
            if GRAPH && op.operand == OPERAND_CLIP {
                operand.weights = initial_weights(group, op.sample, joint);
            }
        }

        // Apply the action.
        if GENERAL && op.action == ACTION_PUSH {
            fourth = third;
            third = second;
            second = top;
            top = operand;
        } else if GRAPH && op.action >= ACTION_MIX {
            top = mix_or_sum(op, top, operand);
        } else {
            top.local = combine(op.action, top.local, operand.local, op.weight);
        }
    }
    return top.local;
}
