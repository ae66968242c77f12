// The kernel's one bind group, and the sizes that both sides must agree on. This is the twin of
// `bindings.rs`.

const WORKGROUP_SIZE: u32 = 256u;
const GROUPS_PER_ROW: u32 = 32768u;
const KEY_TEXTURE_SIDE_BITS: u32 = 11u;
const NONE: u32 = 0xffffffffu;

const BINDING_DISPATCH: u32 = 0u;
const BINDING_KEYS: u32 = 1u;
const BINDING_JOINTS_AND_DIRECTORIES: u32 = 2u;
const BINDING_BIND_COLUMNS: u32 = 3u;
const BINDING_INSTANCES: u32 = 4u;
const BINDING_TABLES: u32 = 5u;
const BINDING_SCRATCH: u32 = 6u;
const BINDING_PALETTES: u32 = 7u;
const BINDING_PREVIOUS_PALETTES: u32 = 8u;
const BINDING_TRACKED_BONES: u32 = 9u;

@group(0) @binding(BINDING_DISPATCH) var<uniform> dispatch: Dispatch;
@group(0) @binding(BINDING_KEYS) var keys: texture_2d_array<u32>;

// Records of 16 bytes are declared as vectors, because a driver that checks bounds loads a vector
// at once and a struct member by member. The first buffer holds `JointChannel`s and `ClipHeader`s,
// and the second holds `BindColumn`s.
@group(0) @binding(BINDING_JOINTS_AND_DIRECTORIES) var<storage> joints_and_directories: array<vec4<u32>>;
@group(0) @binding(BINDING_BIND_COLUMNS) var<storage> bind_columns: array<vec4<u32>>;

@group(0) @binding(BINDING_INSTANCES) var<storage> instances: array<Instance>;
// Records of many types and lengths. A record is addressed by the index of its first word.
@group(0) @binding(BINDING_TABLES) var<storage> tables: array<u32>;
@group(0) @binding(BINDING_SCRATCH) var<storage, read_write> scratch: array<Affine>;

// These two are arrays of mat4x4<f32>, written a column at a time.
@group(0) @binding(BINDING_PALETTES) var<storage, read_write> palettes: array<vec4<f32>>;
@group(0) @binding(BINDING_PREVIOUS_PALETTES) var<storage, read_write> previous_palettes: array<vec4<f32>>;
@group(0) @binding(BINDING_TRACKED_BONES) var<storage, read_write> tracked_bones: array<Affine>;

const VEC3_WORDS: u32 = 3u;

fn table_f32(word: u32) -> f32 {
    return bitcast<f32>(tables[word]);
}

fn table_vec2(word: u32) -> vec2<f32> {
    return bitcast<vec2<f32>>(vec2(tables[word], tables[word + 1u]));
}

fn table_vec3(word: u32) -> vec3<f32> {
    return bitcast<vec3<f32>>(vec3(tables[word], tables[word + 1u], tables[word + 2u]));
}

fn table_vec4(word: u32) -> vec4<f32> {
    return vec4(table_vec3(word), table_f32(word + VEC3_WORDS));
}
