// The records that say which characters a frame poses, and in which workgroups. This is the twin
// of `work.rs`, which describes every field.

struct Dispatch {
    first_group_word: u32,
    group_count: u32,
    palette_base: u32,
    last_cell: u32,
}

// The words of a `GroupRecord`, which is the work of one workgroup.
const GROUP_RUN: u32 = 0u;
const GROUP_FIRST_INSTANCE: u32 = 1u;
const GROUP_COUNTS: u32 = 2u;
const GROUP_SCRATCH: u32 = 3u;
const GROUP_WORDS: u32 = 4u;

const COUNTS_CHARACTERS_SHIFT: u32 = 16u;
const COUNTS_JOINTS_MASK: u32 = 0xffffu;

// The words of a `RunRecord`, which the workgroups of one model and one list share.
const RUN_FIRST_JOINT: u32 = 0u;
const RUN_FIRST_COLUMN: u32 = 1u;
const RUN_COLUMN_COUNT: u32 = 2u;
const RUN_DIRECTORY: u32 = 3u;
const RUN_LIST_WORDS: u32 = 4u;
const RUN_ROUNDS: u32 = 5u;
const RUN_SCRATCH_POSES: u32 = 6u;
const RUN_FIRST_PARENT_WORD: u32 = 7u;

// The order of a character's poses in `scratch`.
const SCRATCH_LOCALS: u32 = 0u;
const SCRATCH_MATRICES: u32 = 1u;
const SCRATCH_SAMPLES: u32 = 2u;

// The characters of one workgroup, which share a model: a `GroupRecord` and its `RunRecord`.
struct Group {
    first_instance: u32,
    character_count: u32,
    joint_count: u32,
    scratch: u32,
    first_joint: u32,
    first_column: u32,
    column_count: u32,
    directory: u32,
    list_words: u32,
    rounds: u32,
    scratch_poses: u32,
    first_parent_word: u32,
}

// The index of a workgroup in its dispatch. In the last row, it can be past the last record.
fn group_index(workgroup_id: vec3<u32>) -> u32 {
    return workgroup_id.y * GROUPS_PER_ROW + workgroup_id.x;
}

fn load_group(index: u32) -> Group {
    // The workgroups of a listed run share one record, and follow each other through its instances.
    let record = dispatch.first_group_word + select(index * GROUP_WORDS, 0u, LISTED);
    let run = tables[record + GROUP_RUN];
    let counts = tables[record + GROUP_COUNTS];
    let earlier_instances = select(0u, index * (counts >> COUNTS_CHARACTERS_SHIFT), LISTED);
    let earlier_cells = earlier_instances * tables[run + RUN_SCRATCH_POSES] * (counts & COUNTS_JOINTS_MASK);
    return Group(
        tables[record + GROUP_FIRST_INSTANCE] + earlier_instances,
        counts >> COUNTS_CHARACTERS_SHIFT,
        counts & COUNTS_JOINTS_MASK,
        tables[record + GROUP_SCRATCH] + earlier_cells,
        tables[run + RUN_FIRST_JOINT],
        tables[run + RUN_FIRST_COLUMN],
        tables[run + RUN_COLUMN_COUNT],
        tables[run + RUN_DIRECTORY],
        tables[run + RUN_LIST_WORDS],
        tables[run + RUN_ROUNDS],
        tables[run + RUN_SCRATCH_POSES],
        tables[run + RUN_FIRST_PARENT_WORD],
    );
}

// One character in one frame. `first` is a `Sample` and `header` is an `InstanceHeader`, declared
// as vectors so that each takes one load.
struct Instance {
    world_from_model: Affine,
    first: vec4<u32>,
    header: vec4<u32>,
}

// A time in a clip.
struct Sample {
    clip: u32,
    row: u32,
    fraction: f32,
    time: f32,
}

// The pose that a character's program starts from.
fn load_first_sample(instance: u32) -> Sample {
    let words = instances[instance].first;
    return Sample(words.x, words.y, bitcast<f32>(words.z), bitcast<f32>(words.w));
}

// Where a character's ops are, and where its results go.
struct InstanceHeader {
    palette: u32,
    flags: u32,
    op_count: u32,
    first_op_word: u32,
}

const FRESH: u32 = 1u;
const HAS_EXTRAS: u32 = 2u;
const RANKED_JOINTS_SHIFT: u32 = 16u;

fn load_instance_header(instance: u32) -> InstanceHeader {
    let words = instances[instance].header;
    return InstanceHeader(words.x, words.y, words.z, words.w);
}

// A listed run has room for more characters than a compute pass has filled in. The rest are zero.
fn is_unused(instance: u32) -> bool {
    return LISTED && load_instance_header(instance).flags == 0u;
}
