// The records of one character's program, which are among its list's words in `tables`. This is
// the twin of `program.rs`, which describes every field and code.
//
// The ops come first. If the character has extras, an `ExtrasHeader` follows, and then its records
// of steering, of sockets and of tracked bones.

// The words of an `OpRecord`.
const OP_CODE: u32 = 0u;
const OP_WEIGHT: u32 = 1u;
const OP_MASK: u32 = 2u;
const OP_SAMPLE: u32 = 3u;
const OP_WORDS: u32 = 7u;

// The words of the `Sample` in it.
const SAMPLE_CLIP: u32 = 0u;
const SAMPLE_ROW: u32 = 1u;
const SAMPLE_FRACTION: u32 = 2u;
const SAMPLE_TIME: u32 = 3u;

const CODE_OPERAND_SHIFT: u32 = 8u;
const CODE_ACTION_MASK: u32 = 0xffu;

// Only graphs use the actions from ACTION_MIX on.
const ACTION_PUSH: u32 = 0u;
const ACTION_BLEND: u32 = 1u;
const ACTION_ADD: u32 = 2u;
const ACTION_SUBTRACT: u32 = 3u;
const ACTION_MIX: u32 = 4u;
const ACTION_SUM: u32 = 5u;

// The operands from OPERAND_TOP on are popped from the stack.
const OPERAND_CLIP: u32 = 0u;
const OPERAND_FROZEN: u32 = 1u;
const OPERAND_TOP: u32 = 2u;
const OPERAND_UNDER: u32 = 3u;

// An `OpRecord` as it applies to one joint.
struct Op {
    action: u32,
    operand: u32,
    // The op's weight times `mask`.
    weight: f32,
    // The joint's entry in the op's mask, or 1 if the op has none.
    mask: f32,
    sample: Sample,
}

// Ops are numbered from 1, because the instance's first sample comes before them.
fn load_op(group: Group, instance: u32, number: u32, joint: u32) -> Op {
    // Culling writes a listed run on the GPU, and cannot write to `tables`. So it puts each op in a
    // spare instance, with the op's weight in place of a palette.
    if LISTED {
        let spare = load_instance_header(instance).first_op_word + (number - 1u);
        let weight = bitcast<f32>(load_instance_header(spare).palette);
        return Op(ACTION_BLEND, OPERAND_CLIP, weight, /* mask */ 1.0, load_first_sample(spare));
    }
    let record = group.list_words + load_instance_header(instance).first_op_word + (number - 1u) * OP_WORDS;
    var mask = 1.0;
    if tables[record + OP_MASK] != NONE {
        mask = table_f32(group.list_words + tables[record + OP_MASK] + joint);
    }
    let code = tables[record + OP_CODE];
    let clip_time = Sample(
        tables[record + (OP_SAMPLE + SAMPLE_CLIP)],
        tables[record + (OP_SAMPLE + SAMPLE_ROW)],
        table_f32(record + (OP_SAMPLE + SAMPLE_FRACTION)),
        table_f32(record + (OP_SAMPLE + SAMPLE_TIME)),
    );
    let action = code & CODE_ACTION_MASK;
    let operand = code >> CODE_OPERAND_SHIFT;
    let weight = table_f32(record + OP_WEIGHT) * mask;
    return Op(action, operand, weight, mask, clip_time);
}

// The words of a `TrsRecord`.
const TRS_TRANSLATION: u32 = 0u;
const TRS_ROTATION: u32 = 3u;
const TRS_SCALE: u32 = 7u;
const TRS_WORDS: u32 = 10u;

fn table_trs(record: u32) -> Trs {
    return Trs(
        table_vec3(record + TRS_TRANSLATION),
        table_vec4(record + TRS_ROTATION),
        table_vec3(record + TRS_SCALE),
    );
}

// The words of an `ExtrasHeader`.
const EXTRAS_STEERING_COUNT: u32 = 0u;
const EXTRAS_SOCKET_COUNT: u32 = 1u;
const EXTRAS_TRACKED_COUNT: u32 = 2u;
const EXTRAS_SPRINGS: u32 = 3u;
const EXTRAS_WORDS: u32 = 4u;

// The word of a character's `ExtrasHeader`. There is one only if its flags have HAS_EXTRAS.
fn find_extras(group: Group, instance: u32) -> u32 {
    return group.list_words + load_instance_header(instance).first_op_word + load_instance_header(instance).op_count * OP_WORDS;
}

// The words of a `SteeringRecord`.
const STEERING_KIND: u32 = 0u;
const STEERING_JOINT: u32 = 1u;
const STEERING_WEIGHT: u32 = 2u;
const STEERING_ARGUMENTS: u32 = 3u;
const STEERING_WORDS: u32 = 16u;

const STEER_REPLACE: u32 = 0u;
const STEER_OFFSET: u32 = 1u;
const STEER_LOOK_AT: u32 = 2u;
const STEER_REACH: u32 = 3u;

// The words of `ReplaceArguments`.
const REPLACE_TO: u32 = 0u;
const REPLACE_CHANNELS: u32 = 10u;

// The words of `OffsetArguments`.
const OFFSET_BY: u32 = 0u;

// The words of `LookAtArguments`.
const LOOK_AT_TARGET: u32 = 0u;
const LOOK_AT_FORWARD: u32 = 3u;
const LOOK_AT_HALF_LIMIT: u32 = 6u;

// The words of `ReachArguments`.
const REACH_TARGET: u32 = 0u;
const REACH_POLE: u32 = 3u;
const REACH_HAS_POLE: u32 = 6u;

// The words of a `SocketRecord`.
const SOCKET_JOINT: u32 = 0u;
const SOCKET_SLOT: u32 = 1u;
const SOCKET_FRESH: u32 = 2u;
const SOCKET_JOINT_FROM_SOCKET: u32 = 3u;
const SOCKET_WORDS: u32 = 15u;

// The words of a `TrackedBoneRecord`.
const TRACKED_JOINT: u32 = 0u;
const TRACKED_SLOT: u32 = 1u;
const TRACKED_WORDS: u32 = 2u;
