// Runs a character's program for one joint.

const ACTION_PUSH: u32 = 0u;
const ACTION_BLEND: u32 = 1u;
const ACTION_ADD: u32 = 2u;
const ACTION_SUBTRACT: u32 = 3u;
const ACTION_MIX: u32 = 4u;
const ACTION_SUM: u32 = 5u;

const OPERAND_CLIP: u32 = 0u;
const OPERAND_FROZEN: u32 = 1u;
const OPERAND_TOP: u32 = 2u;
const OPERAND_UNDER: u32 = 3u;

struct Op {
    action: u32,
    operand: u32,
    weight: f32,
    mask: f32,
    at: Sample,
}

// Op 0 is the instance's own first sample. This loads the others.
fn load_op(group: Group, instance: u32, index: u32, joint: u32) -> Op {
    let at = group.list_words + state_of(instance).words + (index - 1u) * OP_WORDS;
    var mask = 1.0;
    if tables[at + 2u] != NONE {
        mask = table_f32(group.list_words + tables[at + 2u] + joint);
    }
    let code = tables[at];
    let place = Sample(tables[at + 3u], tables[at + 4u], table_f32(at + 5u), table_f32(at + 6u));
    return Op(code & 0xffu, code >> 8u, table_f32(at + 1u) * mask, mask, place);
}

fn sample_operand(group: Group, op: Op, joint: u32, rest: Trs) -> Trs {
    if GENERAL && op.operand == OPERAND_FROZEN {
        return table_trs(group.list_words + op.at.clip + joint * 10u);
    }
    return sample(group, op.at, joint, rest);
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

// A pose on the stack. In a graph, `weights` is what each channel has gathered, or UNKEYED.
struct Entry {
    local: Trs,
    weights: vec3<f32>,
}

const UNKEYED: f32 = -1.0;

fn keyed(group: Group, at: Sample, joint: u32) -> vec3<f32> {
    if at.clip == NONE {
        return vec3(UNKEYED);
    }
    return select(vec3(0.0), vec3(UNKEYED), (tracks_of(group, clip_of(group, at), joint) & vec3(7u)) == vec3(KIND_UNKEYED));
}

// A turn times any weight. The slerp covers 0..=1, so a larger turn doubles a smaller one.
fn scaled_turn(turn: vec4<f32>, weight: f32) -> vec4<f32> {
    var share = abs(weight);
    var doublings = 0u;
    for (; share > 1.0 && doublings < 16u; doublings++) {
        share *= 0.5;
    }
    var scaled = slerp(NO_TURN, select(turn, conjugate(turn), weight < 0.0), share);
    for (; doublings > 0u; doublings--) {
        scaled = normalize(quat_mul(scaled, scaled));
    }
    return scaled;
}

// Mixes or sums the channels that the operand keys.
fn join(op: Op, top: Entry, operand: Entry) -> Entry {
    let takes = select(vec3(false), operand.weights >= vec3(0.0), op.mask != 0.0);
    let is_first = top.weights < vec3(0.0);
    var total = vec3(0.0);
    var joined: Trs;
    if op.action == ACTION_SUM {
        joined = Trs(
            select(top.local.translation, vec3(0.0), is_first.x) + operand.local.translation * op.weight,
            quat_mul(scaled_turn(operand.local.rotation, op.weight), select(top.local.rotation, NO_TURN, is_first.y)),
            select(top.local.scale, vec3(0.0), is_first.z) + operand.local.scale * op.weight,
        );
    } else {
        total = max(top.weights, vec3(0.0)) + op.weight;
        let share = select(select(vec3(0.0), op.weight / total, total > vec3(0.0)), vec3(1.0), is_first);
        joined = Trs(
            mix(top.local.translation, operand.local.translation, share.x),
            slerp(top.local.rotation, operand.local.rotation, share.y),
            mix(top.local.scale, operand.local.scale, share.z),
        );
    }
    let local = Trs(
        select(top.local.translation, joined.translation, takes.x),
        select(top.local.rotation, joined.rotation, takes.y),
        select(top.local.scale, joined.scale, takes.z),
    );
    return Entry(local, select(top.weights, total, takes));
}

// When staged, `samples` is the slot of this joint in the first of the sampled poses.
fn blend(group: Group, instance: u32, joint: u32, rest: Trs, samples: u32) -> Trs {
    // Named variables stay in registers, where an array would be indexed in slow memory.
    var top: Entry;
    var second: Entry;
    var third: Entry;
    var fourth: Entry;
    let op_count = state_of(instance).op_count;
    // Most characters play one clip, and never enter the loop.
    if STAGED {
        top.local = load_trs(samples);
    } else {
        top.local = sample(group, first_sample(instance), joint, rest);
    }
    top.weights = vec3(UNKEYED);
    for (var index = 1u; index <= op_count; index++) {
        let op = load_op(group, instance, index, joint);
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
                operand.local = load_trs(samples + index * group.joint_count);
            } else if op.mask != 0.0 {
                operand.local = sample_operand(group, op, joint, rest);
            }
            if GRAPH && op.operand == OPERAND_CLIP {
                operand.weights = keyed(group, op.at, joint);
            }
        }
        if GENERAL && op.action == ACTION_PUSH {
            fourth = third;
            third = second;
            second = top;
            top = operand;
        } else if GRAPH && op.action >= ACTION_MIX {
            top = join(op, top, operand);
        } else {
            top.local = combine(op.action, top.local, operand.local, op.weight);
        }
    }
    return top.local;
}
