// The records that stay on the GPU from frame to frame: rigs, and each model's directory of clips.
// This is the twin of `resident.rs`, which describes every field.

// A joint's rest translation, rotation or scale. A rig has all of one channel, then the next.
struct JointChannel {
    value: vec3<f32>,
    extra: u32,
}

const CHANNEL_TRANSLATION: u32 = 0u;
const CHANNEL_ROTATION: u32 = 1u;
const CHANNEL_SCALE: u32 = 2u;

const STEP_BITS: u32 = 8u;
const STEP_MASK: u32 = 0xffu;
const STEPS_PER_WORD: u32 = 4u;

fn load_joint_channel(index: u32) -> JointChannel {
    let words = joints_and_directories[index];
    return JointChannel(bitcast<vec3<f32>>(words.xyz), words.w);
}

// The three channels of a joint, put together.
struct Joint {
    rest: Trs,
    // For each round of the hierarchy, how many joints back the ancestor to multiply by is.
    steps: vec2<u32>,
}

fn load_joint(group: Group, joint: u32) -> Joint {
    let first = group.first_joint + joint;
    let translation = load_joint_channel(first + CHANNEL_TRANSLATION * group.joint_count);
    let rotation = load_joint_channel(first + CHANNEL_ROTATION * group.joint_count);
    let scale = load_joint_channel(first + CHANNEL_SCALE * group.joint_count);
    let rest = Trs(translation.value, vec4(rotation.value, bitcast<f32>(rotation.extra)), scale.value);
    return Joint(rest, vec2(translation.extra, scale.extra));
}

// Returns NONE for a root.
fn load_parent(group: Group, joint: u32) -> u32 {
    return tables[group.first_parent_word + joint];
}

// A joint's place when the rig is sorted by how much of the mesh each joint moves, most first.
fn load_rank(group: Group, joint: u32) -> u32 {
    return tables[group.first_parent_word + group.joint_count + joint];
}

// One column of an inverse bind matrix.
struct BindColumn {
    column: vec3<f32>,
    joint_and_last_row: u32,
}

const COLUMNS_PER_MATRIX: u32 = 4u;
const BIND_JOINT_MASK: u32 = 0xffffu;
const BIND_LAST_ROW_MASK: u32 = 0xffff0000u;

fn load_bind_column(group: Group, index: u32) -> BindColumn {
    let words = bind_columns[group.first_column + index];
    return BindColumn(bitcast<vec3<f32>>(words.xyz), words.w);
}

// Where one clip's track table and its keys are. A model's directory has one for each clip.
struct ClipHeader {
    track_table: u32,
    first_texel: u32,
    row_stride: u32,
    padding: u32,
}

fn load_clip_header(group: Group, clip: u32) -> ClipHeader {
    let words = joints_and_directories[group.directory + clip];
    return ClipHeader(words.x, words.y, words.z, words.w);
}
