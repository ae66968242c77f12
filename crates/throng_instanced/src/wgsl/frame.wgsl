// The buffers that the passes of a frame share, and their records. This is the twin of
// `layout/frame.rs` and `layout/row.rs`, which describe every field.
//
// No pass uses more than eight of the storage buffers, which is all that wgpu's defaults allow.

const BINDING_FRAME: u32 = 0u;
const BINDING_ROWS: u32 = 1u;
const BINDING_STATES: u32 = 2u;
const BINDING_CATALOG: u32 = 3u;
const BINDING_VIEWS: u32 = 4u;
const BINDING_TABLES: u32 = 5u;
const BINDING_COUNTERS: u32 = 6u;
const BINDING_LISTS: u32 = 7u;
const BINDING_INSTANCES: u32 = 8u;
const BINDING_POSES: u32 = 9u;
const BINDING_PALETTES: u32 = 10u;
const BINDING_PREVIOUS_PALETTES: u32 = 11u;
const BINDING_ARGUMENTS: u32 = 12u;
const BINDING_MESH_UNIFORMS: u32 = 13u;
const BINDING_MORPH_DESCRIPTORS: u32 = 14u;
const BINDING_CANVAS: u32 = 15u;
const BINDING_DEPTHS: u32 = 16u;
const BINDING_SURFACES: u32 = 17u;
const BINDING_TILES: u32 = 18u;
const BINDING_SAMPLES: u32 = 19u;

@group(0) @binding(BINDING_FRAME) var<uniform> frame: FrameUniform;
@group(0) @binding(BINDING_ROWS) var<storage> rows: array<Row>;
@group(0) @binding(BINDING_STATES) var<storage, read_write> states: array<RowState>;
@group(0) @binding(BINDING_CATALOG) var<storage> catalog: array<vec4<u32>>;
@group(0) @binding(BINDING_VIEWS) var<storage> views: array<ViewRecord>;
@group(0) @binding(BINDING_TABLES) var<storage> tables: array<u32>;
@group(0) @binding(BINDING_COUNTERS) var<storage, read_write> counters: array<atomic<u32>>;
@group(0) @binding(BINDING_LISTS) var<storage, read_write> lists: array<u32>;
// The kernel's ranked poses.
@group(0) @binding(BINDING_POSES) var<storage> poses: array<Affine>;

struct FrameUniform {
    clock: vec2<u32>,
    row_count: u32,
    view_count: u32,
    camera_count: u32,
    draw_count: u32,
    pixel_error: f32,
    point_pixels: f32,
    has_motion: u32,
    first_listed_pose: u32,
    pose_capacity: u32,
    palette_capacity: u32,
    mesh_capacity: u32,
    entry_capacity: u32,
    point_capacity: u32,
    layer_set_count: u32,
    layer_table: u32,
    run_table: u32,
    run_counters: u32,
    point_counters: u32,
    bucket_counters: u32,
    bucket_list: u32,
    point_lists: u32,
    entry_list: u32,
    order_list: u32,
    number: u32,
    first_member_row: u32,
    member_row_capacity: u32,
    large_member_capacity: u32,
    mesh_member_capacity: u32,
    nearness_counters: u32,
}

const COUNTER_MESHES: u32 = 0u;
const COUNTER_PALETTE_ENTRIES: u32 = 1u;
const COUNTER_POSE_MATRICES: u32 = 2u;
const COUNTER_ENTRIES: u32 = 3u;
const COUNTER_INSTANCES: u32 = 4u;
const COUNTER_LEFT_OUT: u32 = 5u;
const COUNTER_ON_CLOCKS: u32 = 6u;
const COUNTER_MEMBER_ROWS: u32 = 7u;
const COUNTER_LARGE_MEMBERS: u32 = 8u;
const COUNTER_MESH_MEMBERS: u32 = 9u;
const COUNTER_LARGE_CUTOFF: u32 = 10u;
const COUNTER_MESH_CUTOFF: u32 = 11u;
const COUNTER_LEVELS: u32 = 12u;

// The level that stands for points.
const LEVEL_POINTS: u32 = MAX_LEVELS;

struct ViewRecord {
    clip_from_world: mat4x4<f32>,
    planes: array<vec4<f32>, 6>,
    eye: vec4<f32>,
    position: vec3<f32>,
    pixels_per_unit: f32,
}

// The words of a `DrawRecord` in `tables`.
const DRAW_INDEX_COUNT: u32 = 0u;
const DRAW_FIRST_INDEX: u32 = 1u;
const DRAW_FIRST_VERTEX: u32 = 2u;
const DRAW_VERTEX_COUNT: u32 = 3u;
const DRAW_FIRST_MORPH_TARGET: u32 = 4u;
const DRAW_MATERIAL_SLOT: u32 = 5u;
const DRAW_IS_SORTED: u32 = 6u;
const DRAW_WORDS: u32 = 7u;

// One mesh of one character in one view: the words of an entry in `lists`.
const ENTRY_ROW: u32 = 0u;
const ENTRY_PIECE: u32 = 1u;
const ENTRY_BUCKET: u32 = 2u;
const ENTRY_PLACE: u32 = 3u;
const ENTRY_WORDS: u32 = 4u;

struct Clock {
    clip: u32,
    origin: u32,
    rate: vec2<u32>,
}

const CLOCK_HELD: u32 = 0x80000000u;
const CLOCK_TURNS_ROUND: u32 = 0x40000000u;
const CLOCK_CLIP_MASK: u32 = 0x3fffffffu;

struct Row {
    translation: vec3<f32>,
    error_growth: f32,
    x_axis: vec3<f32>,
    tag: u32,
    y_axis: vec3<f32>,
    flags: u32,
    z_axis: vec3<f32>,
    outfit: u32,
    centre: vec3<f32>,
    radius: f32,
    clock: Clock,
    tint: vec2<u32>,
    extras: u32,
    morph_error: f32,
    first_pose_matrix: u32,
    pose_joint_count: u32,
    serial: u32,
    morph_count: u32,
    morph_weights: u32,
    outgoing_clip: u32,
    outgoing_time: f32,
    outgoing_weight: f32,
}

const NO_OUTFIT: u32 = 0u;

const ROW_CASTS_SHADOW: u32 = 1u;
const ROW_RECEIVES_SHADOW: u32 = 2u;
const ROW_RECEIVES_TRANSMITTED_SHADOW: u32 = 4u;
const ROW_FULL_DETAIL: u32 = 8u;
const ROW_NEVER_CULLED: u32 = 16u;
const ROW_ONLY_POINTS: u32 = 32u;
const ROW_HAS_STILL_POSE: u32 = 64u;

// The addresses of the two frames of a clip's table that are on either side of a time.
struct TableFrames {
    first: u32,
    next: u32,
    fraction: f32,
}

// Where a character's joints are in this frame.
struct PoseSource {
    // If `next` is NONE it has no table, and `first` is its first matrix among `poses`.
    frames: TableFrames,
    // The joints of later ranks stay at rest.
    joint_count: u32,
    // A second table that is mixed in, unless its weight is zero.
    outgoing: TableFrames,
    outgoing_weight: f32,
}

// What the GPU itself remembers about a row.
struct RowState {
    world_from_model: Affine,
    previous_world_from_model: Affine,
    pose: PoseSource,
    // The row's serial and outfit, and their skeleton, as they were when this was written.
    serial: u32,
    outfit: u32,
    skeleton: u32,
    // The level that it had in each of the first few cameras.
    levels: u32,
    // The first entry of its palette in this frame and in the last, or NONE.
    palette: u32,
    previous_palette: u32,
    // How many entries of that earlier palette stand for the same things as now.
    kept_entries: u32,
    // The pixels that one unit of the model covers, in the camera that shows it largest.
    camera_pixels: f32,
}

fn linear_part(row: Row) -> mat3x3<f32> {
    return mat3x3(row.x_axis, row.y_axis, row.z_axis);
}

fn affine_from_columns(linear: mat3x3<f32>, translation: vec3<f32>) -> Affine {
    let by_rows = transpose(linear);
    return Affine(vec4(by_rows[0], translation.x), vec4(by_rows[1], translation.y), vec4(by_rows[2], translation.z));
}

// The inverse transpose, which is what transforms normals.
fn normal_matrix(linear: mat3x3<f32>) -> mat3x3<f32> {
    let cofactors = mat3x3(cross(linear[1], linear[2]), cross(linear[2], linear[0]), cross(linear[0], linear[1]));
    return cofactors * (1.0 / dot(linear[0], cofactors[0]));
}

// A sphere in the world that holds a character.
struct Sphere {
    centre: vec3<f32>,
    radius: f32,
    // The world units in one unit of the model.
    scale: f32,
}

fn sphere_of(row: Row) -> Sphere {
    let scale = max(length(row.x_axis), max(length(row.y_axis), length(row.z_axis)));
    return Sphere(linear_part(row) * row.centre + row.translation, row.radius * scale, scale);
}

// Stands in for the distance of a view that is inside the sphere.
const MIN_DISTANCE: f32 = 1e-6;

// The pixels that one unit of the model covers in a view, at the nearest point of its sphere.
fn pixels_per_model_unit(view: u32, sphere: Sphere) -> f32 {
    let is_orthographic = views[view].eye.w == 0.0;
    let gap = max(distance(views[view].position, sphere.centre) - sphere.radius, MIN_DISTANCE);
    return views[view].pixels_per_unit * sphere.scale / select(gap, 1.0, is_orthographic);
}

// The colour and the flash of one piece of a character, whose row has this tint and these extras.
fn tint_of(row_tint: vec2<u32>, extras: u32, piece: Piece) -> vec2<u32> {
    switch piece.tint_source {
        case TINT_OF_ROW: { return row_tint; }
        case TINT_OF_PIECE: { return piece.tint; }
        case COLOR_OF_PIECE: { return vec2(piece.tint.x, row_tint.y); }
        default: { return catalog[extras + piece.tint_source].xy; }
    }
}
