// Runs a character's program for one joint.

const ACTION_PUSH: u32 = 0u;
const ACTION_BLEND: u32 = 1u;
const ACTION_ADD: u32 = 2u;
const ACTION_SUBTRACT: u32 = 3u;

const OPERAND_CLIP: u32 = 0u;
const OPERAND_FROZEN: u32 = 1u;
const OPERAND_TOP: u32 = 2u;

struct Op {
    action: u32,
    operand: u32,
    weight: f32,
    at: Sample,
}

// Op 0 is the instance's own first sample. The others are in the raw buffer.
fn load_op(group: Group, instance: u32, index: u32, joint: u32) -> Op {
    if index == 0u {
        return Op(ACTION_PUSH, OPERAND_CLIP, 1.0, instances[instance].first);
    }
    let at = group.list_words + instances[instance].words + (index - 1u) * OP_WORDS;
    var weight = table_f32(at + 1u);
    let mask = tables[at + 2u];
    if mask != NONE {
        weight *= table_f32(group.list_words + mask + joint);
    }
    let code = tables[at];
    return Op(code & 0xffu, code >> 8u, weight, Sample(tables[at + 3u], tables[at + 4u], table_f32(at + 5u), table_f32(at + 6u)));
}

fn sample_operand(group: Group, op: Op, joint: u32) -> Trs {
    if GENERAL && op.operand == OPERAND_FROZEN {
        return table_trs(group.list_words + op.at.clip + joint * 10u);
    }
    return sample(group, op.at, joint);
}

fn combine(action: u32, top: Trs, operand: Trs, weight: f32) -> Trs {
    if GENERAL && action == ACTION_SUBTRACT {
        return Trs(
            top.translation - operand.translation,
            quat_mul(conjugate(operand.rotation), top.rotation),
            select(top.scale / operand.scale, vec3(1.0), abs(operand.scale) < vec3(1e-6)),
        );
    }
    if weight == 0.0 {
        return top;
    }
    if GENERAL && action == ACTION_ADD {
        return Trs(
            top.translation + operand.translation * weight,
            quat_mul(top.rotation, slerp(NO_TURN, operand.rotation, weight)),
            top.scale * mix(vec3(1.0), operand.scale, weight),
        );
    }
    return Trs(
        mix(top.translation, operand.translation, weight),
        slerp(top.rotation, operand.rotation, weight),
        mix(top.scale, operand.scale, weight),
    );
}

// When staged, `samples` is the slot of this joint in the first of the sampled poses.
fn blend(group: Group, instance: u32, joint: u32, samples: u32) -> Trs {
    // Named variables stay in registers, where an array would be indexed in slow memory.
    var top: Trs;
    var second: Trs;
    var third: Trs;
    var fourth: Trs;
    let op_count = instances[instance].op_count;
    for (var index = 0u; index <= op_count; index++) {
        let op = load_op(group, instance, index, joint);
        var operand = top;
        if GENERAL && op.operand == OPERAND_TOP {
            top = second;
            second = third;
            third = fourth;
        } else if STAGED {
            operand = load_trs(samples + index * group.joint_count);
        } else if op.weight != 0.0 {
            operand = sample_operand(group, op, joint);
        }
        if op.action == ACTION_PUSH {
            if GENERAL {
                fourth = third;
                third = second;
                second = top;
            }
            top = operand;
        } else {
            top = combine(op.action, top, operand, op.weight);
        }
    }
    return top;
}
