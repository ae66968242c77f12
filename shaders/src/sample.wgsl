// The first stage: reads one joint's local transform out of a baked clip.
//
// A clip has a track for each channel of each joint. Most tracks share the clip's commonest times,
// and have their keys in rows, one row for each time. The CPU has already found the row for those.
// A track with times of its own is searched here.

// A place in a track: a key, and how far it is towards the next one, in 0..=1.
struct Cursor {
    key: u32,
    fraction: f32,
}

// Searches the `key_count` times that start at the word `first_time`. Before the first key and
// after the last, the cursor stays on that key.
fn find_cursor(first_time: u32, key_count: u32, time: f32) -> Cursor {
    var key = 0u;
    var later_key = key_count;
    while later_key - key > 1u {
        let middle = (key + later_key) >> 1u;
        if table_f32(first_time + middle) <= time {
            key = middle;
        } else {
            later_key = middle;
        }
    }
    let key_time = table_f32(first_time + key);
    if later_key == key_count || time <= key_time {
        return Cursor(key, 0.0);
    }
    let fraction = (time - key_time) / (table_f32(first_time + later_key) - key_time);
    return Cursor(key, min(fraction, 1.0));
}

// A cubic rotation whose squared length is below this has no direction to normalise.
const MIN_ROTATION_LENGTH_SQUARED: f32 = 1e-20;

// One channel's value: a quaternion, or a vector in `xyz`. `track` is the track's header.
fn sample_track(clip: ClipHeader, track: u32, clip_time: Sample, rest: vec4<f32>, is_rotation: bool) -> vec4<f32> {
    let kind = track & TRACK_KIND_MASK;
    if kind < KIND_CONSTANT {
        return rest;
    }

    // Find the texels of the keys on either side of the time.
    let is_packed = (track & TRACK_PACKED) != 0u;
    var offset = track >> TRACK_OFFSET_SHIFT;
    var stride = select(clip.row_stride, 0u, kind == KIND_CONSTANT);
    var cursor = Cursor(clip_time.row, clip_time.fraction);
    if (track & TRACK_OWN_TIMES) != 0u {
        let record = clip.track_table + offset;
        offset = tables[record + TRACK_RECORD_FIRST_TEXEL];
        let value_texels = select(TEXELS_PER_FULL_VALUE, TEXELS_PER_PACKED_VALUE, is_packed);
        stride = select(value_texels, TEXELS_PER_CUBIC_KEY, kind == KIND_CUBIC);
        let first_time = clip.track_table + tables[record + TRACK_RECORD_FIRST_TIME];
        cursor = find_cursor(first_time, tables[record + TRACK_RECORD_KEY_COUNT], clip_time.time);
    }
    let fraction = select(0.0, cursor.fraction, kind >= KIND_LINEAR);
    let this_key = clip.first_texel + offset + cursor.key * stride;
    let next_key = this_key + select(0u, stride, fraction > 0.0);

    // A Hermite spline. Baking has multiplied each tangent by the length of its span.
    if kind == KIND_CUBIC {
        let eased = fraction * fraction * (3.0 - 2.0 * fraction);
        let from_values = load_full_value(this_key + CUBIC_VALUE) * (1.0 - eased)
            + load_full_value(next_key + CUBIC_VALUE) * eased;
        let from_tangents = load_full_value(this_key + CUBIC_OUT_TANGENT) * (1.0 - fraction)
            - load_full_value(next_key + CUBIC_IN_TANGENT) * fraction;
        let value = from_values + from_tangents * (fraction * (1.0 - fraction));
        if !is_rotation {
            return value;
        }
        return select(QUAT_IDENTITY, normalize(value), dot(value, value) > MIN_ROTATION_LENGTH_SQUARED);
    }

    // Nearly every track is packed or constant, and these two loads serve both: they fetch two
    // packed keys, or the two halves of one full value.
    let first_texel = load_texel(this_key);
    let second_texel = load_texel(select(this_key + 1u, next_key, is_packed));
    var start = bitcast<vec4<f32>>(vec4(first_texel, second_texel));
    var end = start;
    if is_packed {
        start = unpack_value(first_texel, is_rotation);
        end = unpack_value(second_texel, is_rotation);
    } else if fraction > 0.0 {
        end = load_full_value(next_key);
    }
    if fraction == 0.0 {
        return start;
    }
    if is_rotation {
        return slerp(start, end, fraction);
    }
    return start * (1.0 - fraction) + end * fraction;
}

// A joint's local transform at a time in a clip, or `rest` if the sample names no clip.
fn sample(group: Group, clip_time: Sample, joint: u32, rest: Trs) -> Trs {
    if clip_time.clip == NONE {
        return rest;
    }
    let clip = load_clip_header(group, clip_time.clip);
    let tracks = load_tracks(group, clip, joint);
    return Trs(
        sample_track(clip, tracks.x, clip_time, vec4(rest.translation, 0.0), /* is_rotation */ false).xyz,
        sample_track(clip, tracks.y, clip_time, rest.rotation, /* is_rotation */ true),
        sample_track(clip, tracks.z, clip_time, vec4(rest.scale, 0.0), /* is_rotation */ false).xyz,
    );
}

// A joint's local transform in an operand that is not on the stack: a clip or a frozen pose.
fn sample_operand(group: Group, op: Op, joint: u32, rest: Trs) -> Trs {
    if GENERAL && op.operand == OPERAND_FROZEN {
        // A frozen pose keeps its offset where a clip keeps its index.
        let frozen_pose = group.list_words + op.sample.clip;
        return table_trs(frozen_pose + joint * TRS_WORDS);
    }
    return sample(group, op.sample, joint, rest);
}
