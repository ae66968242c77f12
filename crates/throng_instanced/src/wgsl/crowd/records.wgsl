// The buffers of one page of a crowd, and their records. This is the twin of `layout/member.rs` and
// `layout/crowd.rs`, which describe every field.

const BINDING_CROWD: u32 = 20u;
const BINDING_PAGE: u32 = 21u;
const BINDING_DIRECTORY: u32 = 22u;

@group(0) @binding(BINDING_CROWD) var<uniform> crowd: CrowdUniform;
@group(0) @binding(BINDING_PAGE) var<storage, read_write> page: array<vec4<u32>>;
@group(0) @binding(BINDING_DIRECTORY) var<storage> directory: array<vec4<u32>>;

struct CrowdUniform {
    // `vec4(point, 1.0) * world_from_crowd` takes a point to the world.
    world_from_crowd: mat3x4<f32>,
    previous_world_from_crowd: mat3x4<f32>,
    clock: vec2<u32>,
    previous_clock: vec2<u32>,
    delta_seconds: f32,
    dither: f32,
    first_member: u32,
    member_count: u32,
    kept_count: u32,
    extras: u32,
    row_masks: u32,
    clip_count: u32,
    variant_count: u32,
    row_flags: u32,
    tracked_rank: u32,
    finished_capacity: u32,
    query_count: u32,
    machine: u32,
    machine_runs: u32,
}

struct MemberClock {
    flags: u32,
    origin: u32,
    rate: vec2<u32>,
}

const MEMBER_CLIP_MASK: u32 = 0xfffu;
const REST_POSE: u32 = 0xfffu;
const UNKNOWN_CLIP: u32 = 0xffeu;

const MEMBER_MODE_SHIFT: u32 = 12u;
const MODE_LOOP: u32 = 0u;
const MODE_ONCE: u32 = 1u;
const MODE_PING_PONG: u32 = 2u;

const MEMBER_FINISHED: u32 = 0x4000u;
const MEMBER_UNREPORTED: u32 = 0x8000u;
const MEMBER_FADING: u32 = 0x10000u;
// All the bits so far, which are those that say what it plays.
const MEMBER_PLAYBACK_MASK: u32 = 0x1ffffu;

const MEMBER_VARIANT_SHIFT: u32 = 17u;
const MEMBER_VARIANT_BITS: u32 = 10u;
const MEMBER_VARIANT_MASK: u32 = 0x7fe0000u;
const MEMBER_EASING_SHIFT: u32 = 17u;
const EASING_LINEAR: u32 = 0u;
const EASING_IN: u32 = 1u;
const EASING_OUT: u32 = 2u;
const EASING_IN_OUT: u32 = 3u;

const MEMBER_HIDDEN: u32 = 0x8000000u;
const MEMBER_PRESENT: u32 = 0x10000000u;
const MEMBER_SERIAL_SHIFT: u32 = 29u;

struct MemberRecord {
    position: vec3<f32>,
    color: u32,
    velocity: vec3<f32>,
    rotation_low: u32,
    scale: vec3<f32>,
    rotation_high: u32,
    clock: MemberClock,
}

const RECORD_UNITS: u32 = 4u;

fn load_record(index: u32) -> MemberRecord {
    let address = index * RECORD_UNITS;
    let first = page[address];
    let second = page[address + 1u];
    let third = page[address + 2u];
    let clock = page[address + 3u];
    return MemberRecord(
        bitcast<vec3<f32>>(first.xyz), first.w,
        bitcast<vec3<f32>>(second.xyz), second.w,
        bitcast<vec3<f32>>(third.xyz), third.w,
        MemberClock(clock.x, clock.y, clock.zw),
    );
}

fn store_record(index: u32, record: MemberRecord) {
    let address = index * RECORD_UNITS;
    page[address] = vec4(bitcast<vec3<u32>>(record.position), record.color);
    page[address + 1u] = vec4(bitcast<vec3<u32>>(record.velocity), record.rotation_low);
    page[address + 2u] = vec4(bitcast<vec3<u32>>(record.scale), record.rotation_high);
    store_clock(index, record.clock);
}

fn store_clock(index: u32, clock: MemberClock) {
    page[index * RECORD_UNITS + 3u] = vec4(clock.flags, clock.origin, clock.rate);
}

struct MemberExtras {
    outgoing: MemberClock,
    fade_length: f32,
    fade_remaining: f32,
    flash: u32,
    tag: u32,
}

const EXTRAS_UNITS: u32 = 2u;

fn load_extras(index: u32) -> MemberExtras {
    var extras: MemberExtras;
    if crowd.extras != 0u {
        let clock = page[crowd.extras + index * EXTRAS_UNITS];
        let rest = page[crowd.extras + index * EXTRAS_UNITS + 1u];
        let fade = bitcast<vec2<f32>>(rest.xy);
        extras = MemberExtras(MemberClock(clock.x, clock.y, clock.zw), fade.x, fade.y, rest.z, rest.w);
    }
    return extras;
}

fn store_extras(index: u32, extras: MemberExtras) {
    if crowd.extras != 0u {
        let address = crowd.extras + index * EXTRAS_UNITS;
        let fade = bitcast<vec2<u32>>(vec2(extras.fade_length, extras.fade_remaining));
        page[address] = vec4(extras.outgoing.flags, extras.outgoing.origin, extras.outgoing.rate);
        page[address + 1u] = vec4(fade, extras.flash, extras.tag);
    }
}

const FLOAT_EXPONENT_MASK: u32 = 0x7f800000u;

// It looks at the bits, because a compiler may assume that no float is NaN or infinite.
fn is_finite(vector: vec3<f32>) -> bool {
    let exponent = vec3(FLOAT_EXPONENT_MASK);
    return all((bitcast<vec3<u32>>(vector) & exponent) != exponent);
}

const ROTATION_BITS: u32 = 20u;
const ROTATION_INVALID: u32 = 0x80000000u;
// No stored component is over the square root of a half, so that is scaled to the largest integer.
const ROTATION_STEPS: f32 = 524287.0 * 1.41421356;
// The bits of the second component that are in the low word, and those in the high word.
const ROTATION_LOW_BITS: u32 = 32u - ROTATION_BITS;
const ROTATION_HIGH_BITS: u32 = ROTATION_BITS - ROTATION_LOW_BITS;
const ROTATION_LARGEST_SHIFT: u32 = ROTATION_HIGH_BITS + ROTATION_BITS;

// The low and the high word. The quaternion need not have a length of 1.
fn pack_rotation(rotation: vec4<f32>) -> vec2<u32> {
    let sizes = abs(rotation);
    let peak = max(max(sizes.x, sizes.y), max(sizes.z, sizes.w));
    if !is_finite(rotation.xyz) || !is_finite(rotation.www) || peak < 1e-30 {
        return vec2(0u, ROTATION_INVALID);
    }
    // Bring the largest component round to `w`, and make it positive.
    var turned = normalize(rotation / peak);
    var turns = 0u;
    for (; turns < 3u && sizes[(3u + turns) % 4u] < peak; turns++) {
        turned = turned.yzwx;
    }
    let steps = bitcast<vec3<u32>>(vec3<i32>(round(turned.xyz * sign(turned.w) * ROTATION_STEPS)));
    let low = insertBits(steps.x, steps.y, ROTATION_BITS, ROTATION_LOW_BITS);
    var high = extractBits(steps.y, ROTATION_LOW_BITS, ROTATION_HIGH_BITS);
    high = insertBits(high, steps.z, ROTATION_HIGH_BITS, ROTATION_BITS);
    return vec2(low, high | (turns << ROTATION_LARGEST_SHIFT));
}

// It is all zeros if what was packed was no rotation.
fn unpack_rotation(low: u32, high: u32) -> vec4<f32> {
    let middle = (low >> ROTATION_BITS) | (high << ROTATION_LOW_BITS);
    let words = bitcast<vec3<i32>>(vec3(low, middle, high >> ROTATION_HIGH_BITS));
    let smallest = vec3<f32>(extractBits(words, 0u, ROTATION_BITS)) / ROTATION_STEPS;
    var rotation = vec4(smallest, sqrt(max(1.0 - dot(smallest, smallest), 0.0)));
    let turns = extractBits(high, ROTATION_LARGEST_SHIFT, 2u);
    rotation = select(rotation, rotation.wxyz, has_flag(turns, 1u));
    rotation = select(rotation, rotation.zwxy, has_flag(turns, 2u));
    return select(rotation, vec4(0.0), has_flag(high, ROTATION_INVALID));
}

struct ClipEntry {
    centre: vec3<f32>,
    radius: f32,
    duration: f32,
    table: u32,
    path: u32,
    sample_count: u32,
    loose_radius: f32,
    error_growth: f32,
    morph_error: f32,
    morph_count: u32,
    morph_weights: u32,
    morph_stride: u32,
    half_size: vec3<f32>,
}

const CLIP_ENTRY_UNITS: u32 = 5u;

// It is all zeros for a clip that the model lacks.
fn load_clip_entry(clip: u32) -> ClipEntry {
    var entry: ClipEntry;
    if clip < crowd.clip_count || clip == REST_POSE {
        let address = select(clip + 1u, 0u, clip == REST_POSE) * CLIP_ENTRY_UNITS;
        let sphere = bitcast<vec4<f32>>(directory[address]);
        let places = directory[address + 1u];
        let errors = directory[address + 2u];
        let morphs = directory[address + 3u];
        entry = ClipEntry(
            sphere.xyz, sphere.w,
            bitcast<f32>(places.x), places.y, places.z, places.w,
            bitcast<f32>(errors.x), bitcast<f32>(errors.y), bitcast<f32>(errors.z), errors.w,
            morphs.x, morphs.y,
            bitcast<vec3<f32>>(directory[address + 4u].xyz),
        );
    }
    return entry;
}

struct VariantEntry {
    outfit: u32,
    mirrored_outfit: u32,
}

// It has no outfits for a variant that the crowd lacks.
fn load_variant_entry(variant: u32) -> VariantEntry {
    var entry: VariantEntry;
    if variant < crowd.variant_count {
        let words = directory[(crowd.clip_count + 1u) * CLIP_ENTRY_UNITS + variant];
        entry = VariantEntry(words.x, words.y);
    }
    return entry;
}
