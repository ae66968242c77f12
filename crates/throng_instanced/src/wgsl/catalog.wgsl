// The records of the catalog, which holds all that characters share. This is the twin of
// `layout/catalog.rs`, which describes every field.
//
// The catalog is an array of 16-byte units, and a record's address is the index of its first unit.

const NONE: u32 = 0xffffffffu;
const MAX_LEVELS: u32 = 15u;

fn catalog_floats(address: u32) -> vec4<f32> {
    return bitcast<vec4<f32>>(catalog[address]);
}

// One of the floats that are packed four to a unit from `address` on.
fn catalog_float(address: u32, index: u32) -> f32 {
    return bitcast<f32>(catalog[address + index / 4u][index % 4u]);
}

const AFFINE_UNITS: u32 = 3u;

fn catalog_affine(address: u32) -> Affine {
    return Affine(catalog_floats(address), catalog_floats(address + 1u), catalog_floats(address + 2u));
}

struct Link {
    matrix: Affine,
    rank: u32,
}

const LINK_UNITS: u32 = 4u;

fn load_link(first: u32, index: u32) -> Link {
    let address = first + index * LINK_UNITS;
    return Link(catalog_affine(address), catalog[address + AFFINE_UNITS].x);
}

struct SkeletonHeader {
    joint_count: u32,
    bind_count: u32,
    level_count: u32,
    size: f32,
}

// Where a skeleton's level errors and its joints start. Its binds follow the joints.
const SKELETON_ERRORS: u32 = 1u;
const SKELETON_JOINTS: u32 = 5u;

fn load_skeleton(address: u32) -> SkeletonHeader {
    let words = catalog[address];
    return SkeletonHeader(words.x, words.y, words.z, bitcast<f32>(words.w));
}

struct ClipHeader {
    index: u32,
    duration: f32,
    run: u32,
    row_count: u32,
    first_frame: u32,
    frame_count: u32,
}

// Where the times of a clip's rows start.
const CLIP_ROW_TIMES: u32 = 2u;

fn load_clip(address: u32) -> ClipHeader {
    let first = catalog[address];
    let second = catalog[address + 1u];
    return ClipHeader(first.x, bitcast<f32>(first.y), first.z, first.w, address + second.x, second.y);
}

struct OutfitHeader {
    skeleton: u32,
    piece_count: u32,
    socket_count: u32,
    layer_set: u32,
    visible_from: f32,
    visible_until: f32,
    can_be_points: u32,
    has_points: u32,
}

// Where an outfit's pieces start. Its sockets follow them.
const OUTFIT_PIECES: u32 = 2u;

fn load_outfit(address: u32) -> OutfitHeader {
    let first = catalog[address];
    let second = catalog[address + 1u];
    let range = bitcast<vec2<f32>>(second.xy);
    return OutfitHeader(first.x, first.y, first.z, first.w, range.x, range.y, second.z, second.w);
}

struct Piece {
    first_draw: u32,
    level_count: u32,
    first_entry: u32,
    socket: u32,
    cloud: u32,
    looks: u32,
    cloud_scale: f32,
    first_morph: u32,
    tint: vec2<u32>,
    tint_source: u32,
    morph_count: u32,
}

const PIECE_UNITS: u32 = 3u;
const TINT_OF_ROW: u32 = 0xffffffffu;
const TINT_OF_PIECE: u32 = 0xfffffffeu;
const COLOR_OF_PIECE: u32 = 0xfffffffdu;

fn piece_address(outfit: u32, index: u32) -> u32 {
    return outfit + OUTFIT_PIECES + index * PIECE_UNITS;
}

fn load_piece(address: u32) -> Piece {
    let draw = catalog[address];
    let points = catalog[address + 1u];
    let rest = catalog[address + 2u];
    return Piece(
        draw.x, draw.y, draw.z, draw.w,
        points.x, points.y, bitcast<f32>(points.z), points.w,
        rest.xy, rest.z, rest.w,
    );
}

struct CloudHeader {
    tier_count: u32,
    point_count: u32,
    first_point: u32,
    first_swatch: u32,
}

fn load_cloud(address: u32) -> CloudHeader {
    let words = catalog[address];
    return CloudHeader(words.x, words.y, address + words.z, address + words.w);
}

struct TierRecord {
    first_point: u32,
    point_count: u32,
    error: f32,
    lean: f32,
    first_cluster: u32,
    cluster_count: u32,
}

const TIER_UNITS: u32 = 2u;

fn load_tier(cloud: u32, index: u32) -> TierRecord {
    let points = catalog[cloud + 1u + index * TIER_UNITS];
    let clusters = catalog[cloud + 2u + index * TIER_UNITS];
    return TierRecord(points.x, points.y, bitcast<f32>(points.z), bitcast<f32>(points.w), clusters.x, clusters.y);
}

struct ClusterRecord {
    centre: vec3<f32>,
    radius: f32,
    rank: u32,
    first_point: u32,
    point_count: u32,
}

const CLUSTER_UNITS: u32 = 2u;

fn load_cluster(first: u32, index: u32) -> ClusterRecord {
    let sphere = catalog_floats(first + index * CLUSTER_UNITS);
    let words = catalog[first + index * CLUSTER_UNITS + 1u];
    return ClusterRecord(sphere.xyz, sphere.w, words.x, words.y, words.z);
}

struct PointRecord {
    first_centre: vec3<f32>,
    ranks: u32,
    second_centre: vec3<f32>,
    second_weight: f32,
    x_axis: vec3<f32>,
    first_swatch: u32,
    y_axis: vec3<f32>,
    swatch_count: u32,
    z_axis: vec3<f32>,
    padding: u32,
    normals: vec4<u32>,
}

const POINT_UNITS: u32 = 6u;
const SECOND_RANK_SHIFT: u32 = 16u;
const NORMAL_RANGE: f32 = 2.0;

fn load_point(cloud: CloudHeader, index: u32) -> PointRecord {
    let address = cloud.first_point + index * POINT_UNITS;
    let first = catalog[address];
    let second = catalog_floats(address + 1u);
    let x = catalog[address + 2u];
    let y = catalog[address + 3u];
    let z = catalog[address + 4u];
    return PointRecord(
        bitcast<vec3<f32>>(first.xyz), first.w,
        second.xyz, second.w,
        bitcast<vec3<f32>>(x.xyz), x.w,
        bitcast<vec3<f32>>(y.xyz), y.w,
        bitcast<vec3<f32>>(z.xyz), z.w,
        catalog[address + 5u],
    );
}

struct SwatchRecord {
    uvs: vec4<f32>,
    color: vec4<f32>,
}

const SWATCH_UNITS: u32 = 2u;

fn load_swatch(cloud: CloudHeader, index: u32) -> SwatchRecord {
    let address = cloud.first_swatch + index * SWATCH_UNITS;
    return SwatchRecord(catalog_floats(address), catalog_floats(address + 1u));
}
