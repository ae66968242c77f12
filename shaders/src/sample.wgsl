// Reads one joint's local transform out of a baked clip.
// The format is described in throng_core's `clip/format.rs`.

const KIND_UNKEYED: u32 = 0u;
const KIND_CONSTANT: u32 = 2u;
const KIND_LINEAR: u32 = 4u;
const KIND_CUBIC: u32 = 5u;
const PACKED: u32 = 8u;
const OWN_TIMES: u32 = 16u;

fn texel(index: u32) -> vec2<u32> {
    let last = (1u << KEY_PAGE_BITS) - 1u;
    let place = vec2(index & last, (index >> KEY_PAGE_BITS) & last);
    return textureLoad(keys, place, index >> (2u * KEY_PAGE_BITS), 0).xy;
}

fn full_value(index: u32) -> vec4<f32> {
    return bitcast<vec4<f32>>(vec4(texel(index), texel(index + 1u)));
}

fn split(words: vec2<u32>, bits: u32) -> vec3<f32> {
    let spare = 32u - bits;
    let third = (words.x << bits) | ((words.y << bits) >> spare);
    return vec3<f32>(bitcast<vec3<i32>>(vec3(words, third)) >> vec3(spare));
}

fn unpack(words: vec2<u32>, is_rotation: bool) -> vec4<f32> {
    if !is_rotation {
        return vec4(split(words, 19u) * bitcast<f32>(((words.y & 127u) + 47u) << 23u), 0.0);
    }
    let kept = split(words, 20u) * (0.70710678 / 524287.0);
    var q = vec4(kept, sqrt(1.0 - dot(kept, kept)));
    q = select(q, q.wxyz, (words.y & 1u) == 0u);
    return select(q, q.zwxy, ((words.y + 1u) & 2u) != 0u);
}

struct Cursor {
    key: u32,
    fraction: f32,
}

fn find_cursor(times: u32, count: u32, time: f32) -> Cursor {
    var key = 0u;
    var past = count;
    while past - key > 1u {
        let middle = (key + past) >> 1u;
        if table_f32(times + middle) <= time {
            key = middle;
        } else {
            past = middle;
        }
    }
    let start = table_f32(times + key);
    if past == count || time <= start {
        return Cursor(key, 0.0);
    }
    return Cursor(key, min((time - start) / (table_f32(times + past) - start), 1.0));
}

// An entry of a model's directory of clips.
struct Clip {
    table: u32,
    first_texel: u32,
    row_stride: u32,
}

fn clip_of(group: Group, at: Sample) -> Clip {
    let words = joints[group.directory + at.clip];
    return Clip(words.x, words.y, words.z);
}

fn sample_track(clip: Clip, track: u32, at: Sample, rest: vec4<f32>, is_rotation: bool) -> vec4<f32> {
    let kind = track & 7u;
    if kind < KIND_CONSTANT {
        return rest;
    }
    let is_packed = (track & PACKED) != 0u;
    var first = track >> 5u;
    var stride = select(clip.row_stride, 0u, kind == KIND_CONSTANT);
    var cursor = Cursor(at.key, at.fraction);
    if (track & OWN_TIMES) != 0u {
        let record = clip.table + first;
        first = tables[record];
        stride = select(select(2u, 1u, is_packed), 6u, kind == KIND_CUBIC);
        cursor = find_cursor(clip.table + tables[record + 2u], tables[record + 1u], at.time);
    }
    let t = select(0.0, cursor.fraction, kind >= KIND_LINEAR);
    let here = clip.first_texel + first + cursor.key * stride;
    let next = here + select(0u, stride, t > 0.0);

    if kind == KIND_CUBIC {
        let toward_end = t * t * (3.0 - 2.0 * t);
        let value = full_value(here + 2u) * (1.0 - toward_end) + full_value(next + 2u) * toward_end
            + (full_value(here + 4u) * (1.0 - t) - full_value(next) * t) * (t * (1.0 - t));
        if !is_rotation {
            return value;
        }
        return select(NO_TURN, normalize(value), dot(value, value) > 1e-20);
    }

    // Packed spans and constants, which are nearly all tracks, share these two loads.
    let low = texel(here);
    let high = texel(select(here + 1u, next, is_packed));
    var a = bitcast<vec4<f32>>(vec4(low, high));
    var b = a;
    if is_packed {
        a = unpack(low, is_rotation);
        b = unpack(high, is_rotation);
    } else if t > 0.0 {
        b = full_value(next);
    }
    if t == 0.0 {
        return a;
    }
    if is_rotation {
        return slerp(a, b, t);
    }
    return a * (1.0 - t) + b * t;
}

struct Rest {
    local: Trs,
    // A byte for each round of the hierarchy.
    ancestors: vec2<u32>,
}

fn rest_of(group: Group, joint: u32) -> Rest {
    let first = group.first_joint + joint;
    let translation = joints[first];
    let rotation = joints[first + group.joint_count];
    let scale = joints[first + 2u * group.joint_count];
    let local = Trs(bitcast<vec3<f32>>(translation.xyz), bitcast<vec4<f32>>(rotation), bitcast<vec3<f32>>(scale.xyz));
    return Rest(local, vec2(translation.w, scale.w));
}

// The headers of a joint's translation, rotation and scale.
fn tracks_of(group: Group, clip: Clip, joint: u32) -> vec3<u32> {
    let first = clip.table + joint;
    return vec3(tables[first], tables[first + group.joint_count], tables[first + 2u * group.joint_count]);
}

// The rest pose where `at.clip` is NONE.
fn sample(group: Group, at: Sample, joint: u32, rest: Trs) -> Trs {
    if at.clip == NONE {
        return rest;
    }
    let clip = clip_of(group, at);
    let tracks = tracks_of(group, clip, joint);
    return Trs(
        sample_track(clip, tracks.x, at, vec4(rest.translation, 0.0), false).xyz,
        sample_track(clip, tracks.y, at, rest.rotation, true),
        sample_track(clip, tracks.z, at, vec4(rest.scale, 0.0), false).xyz,
    );
}
