// The bindings, and the records that the raw buffer holds. `layout.rs` mirrors this file.

const WORKGROUP_SIZE: u32 = 256u;
const GROUPS_PER_ROW: u32 = 32768u;
const KEY_PAGE_BITS: u32 = 11u;
const NONE: u32 = 0xffffffffu;
const FRESH: u32 = 1u;
const HAS_EXTRAS: u32 = 2u;
const OP_WORDS: u32 = 7u;
const STEER_WORDS: u32 = 16u;

// Programs may use the stack, frozen poses and steering.
override GENERAL: bool = true;
// Programs may mix and sum, for which poses carry a weight for each channel.
override GRAPH: bool = true;
// Stages are separate dispatches, and poses pass between them in `scratch`.
override STAGED: bool = false;

struct Dispatch {
    groups: u32,
    group_count: u32,
    palette_base: u32,
}

struct Sample {
    clip: u32,
    key: u32,
    fraction: f32,
    time: f32,
}

struct State {
    palette: u32,
    flags: u32,
    op_count: u32,
    words: u32,
}

// Records of 16 bytes are declared as vectors, because a driver that checks bounds loads a vector
// at once and a struct member by member.
struct Instance {
    world_from_model: Affine,
    first: vec4<u32>,
    state: vec4<u32>,
}

@group(0) @binding(0) var<uniform> dispatch: Dispatch;
@group(0) @binding(1) var keys: texture_2d_array<u32>;
// These two are arrays of `JointPart` or `ClipHeader`, and of `BindColumn`.
@group(0) @binding(2) var<storage> joints: array<vec4<u32>>;
@group(0) @binding(3) var<storage> bind_columns: array<vec4<u32>>;
@group(0) @binding(4) var<storage> instances: array<Instance>;
@group(0) @binding(5) var<storage> tables: array<u32>;
@group(0) @binding(6) var<storage, read_write> scratch: array<Affine>;
// These two are arrays of mat4x4<f32>, written a column at a time.
@group(0) @binding(7) var<storage, read_write> palettes: array<vec4<f32>>;
@group(0) @binding(8) var<storage, read_write> previous_palettes: array<vec4<f32>>;
@group(0) @binding(9) var<storage, read_write> tracked_bones: array<Affine>;

// The characters of one workgroup, which share a model. Made of a group record and a run record.
struct Group {
    first_instance: u32,
    characters: u32,
    joint_count: u32,
    scratch: u32,
    first_joint: u32,
    first_column: u32,
    column_count: u32,
    directory: u32,
    list_words: u32,
    rounds: u32,
    scratch_poses: u32,
    parents: u32,
}

fn load_group(index: u32) -> Group {
    let at = dispatch.groups + index * 4u;
    let run = tables[at];
    let counts = tables[at + 2u];
    return Group(
        tables[at + 1u], counts >> 16u, counts & 0xffffu, tables[at + 3u],
        tables[run], tables[run + 1u], tables[run + 2u], tables[run + 3u],
        tables[run + 4u], tables[run + 5u], tables[run + 6u], tables[run + 7u],
    );
}

fn state_of(instance: u32) -> State {
    let words = instances[instance].state;
    return State(words.x, words.y, words.z, words.w);
}

fn first_sample(instance: u32) -> Sample {
    let words = instances[instance].first;
    return Sample(words.x, words.y, bitcast<f32>(words.z), bitcast<f32>(words.w));
}

fn parent_of(group: Group, joint: u32) -> u32 {
    return tables[group.parents + joint];
}

// Where a character's steering, attachments and tracked bones start, after their three counts.
fn extras_of(group: Group, instance: u32) -> u32 {
    return group.list_words + state_of(instance).words + state_of(instance).op_count * OP_WORDS + 3u;
}

fn table_f32(at: u32) -> f32 {
    return bitcast<f32>(tables[at]);
}

fn table_vec3(at: u32) -> vec3<f32> {
    return bitcast<vec3<f32>>(vec3(tables[at], tables[at + 1u], tables[at + 2u]));
}

fn table_trs(at: u32) -> Trs {
    return Trs(table_vec3(at), vec4(table_vec3(at + 3u), table_f32(at + 6u)), table_vec3(at + 7u));
}

// Poses that threads hand to each other: in workgroup memory, or in `scratch` when staged.
var<workgroup> rows_x: array<vec4<f32>, WORKGROUP_SIZE>;
var<workgroup> rows_y: array<vec4<f32>, WORKGROUP_SIZE>;
var<workgroup> rows_z: array<vec4<f32>, WORKGROUP_SIZE>;

fn load_affine(slot: u32) -> Affine {
    if STAGED {
        return scratch[slot];
    }
    return Affine(rows_x[slot], rows_y[slot], rows_z[slot]);
}

fn store_affine(slot: u32, matrix: Affine) {
    if STAGED {
        scratch[slot] = matrix;
    } else {
        rows_x[slot] = matrix.x;
        rows_y[slot] = matrix.y;
        rows_z[slot] = matrix.z;
    }
}

fn load_trs(slot: u32) -> Trs {
    let rows = load_affine(slot);
    return Trs(rows.x.xyz, rows.y, rows.z.xyz);
}

fn store_trs(slot: u32, local: Trs) {
    store_affine(slot, Affine(vec4(local.translation, 0.0), local.rotation, vec4(local.scale, 0.0)));
}
