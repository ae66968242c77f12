// The format of a baked clip. This is the twin of `track.rs`, which describes every constant.
//
// A track is one channel of one joint, and has a one-word header in the clip's track table.

const TRACK_KIND_MASK: u32 = 7u;
const TRACK_PACKED: u32 = 8u;
const TRACK_OWN_TIMES: u32 = 16u;
const TRACK_OFFSET_SHIFT: u32 = 5u;

// Kinds from KIND_CONSTANT on have keys, and kinds from KIND_LINEAR on move between them.
const KIND_UNKEYED: u32 = 0u;
const KIND_REST: u32 = 1u;
const KIND_CONSTANT: u32 = 2u;
const KIND_STEP: u32 = 3u;
const KIND_LINEAR: u32 = 4u;
const KIND_CUBIC: u32 = 5u;

// The words of a `TrackRecord`.
const TRACK_RECORD_FIRST_TEXEL: u32 = 0u;
const TRACK_RECORD_KEY_COUNT: u32 = 1u;
const TRACK_RECORD_FIRST_TIME: u32 = 2u;

const TEXELS_PER_PACKED_VALUE: u32 = 1u;
const TEXELS_PER_FULL_VALUE: u32 = 2u;
const TEXELS_PER_CUBIC_KEY: u32 = 6u;
const CUBIC_IN_TANGENT: u32 = 0u;
const CUBIC_VALUE: u32 = 2u;
const CUBIC_OUT_TANGENT: u32 = 4u;

const PACKED_ROTATION_BITS: u32 = 20u;
const PACKED_VECTOR_BITS: u32 = 19u;
const PACKED_EXPONENT_MASK: u32 = 127u;
const PACKED_MIN_EXPONENT: u32 = 47u;

// The track headers of a joint's translation, rotation and scale.
fn load_tracks(group: Group, clip: ClipHeader, joint: u32) -> vec3<u32> {
    let first = clip.track_table + joint;
    return vec3(
        tables[first + CHANNEL_TRANSLATION * group.joint_count],
        tables[first + CHANNEL_ROTATION * group.joint_count],
        tables[first + CHANNEL_SCALE * group.joint_count],
    );
}

// Texels are numbered along each row of the texture, then down each layer, then through the layers.
fn load_texel(index: u32) -> vec2<u32> {
    let side_mask = (1u << KEY_TEXTURE_SIDE_BITS) - 1u;
    let position = vec2(index & side_mask, (index >> KEY_TEXTURE_SIDE_BITS) & side_mask);
    let layer = index >> (2u * KEY_TEXTURE_SIDE_BITS);
    return textureLoad(keys, position, layer, 0).xy;
}

fn load_full_value(first_texel: u32) -> vec4<f32> {
    return bitcast<vec4<f32>>(vec4(load_texel(first_texel), load_texel(first_texel + 1u)));
}

const WORD_BITS: u32 = 32u;
const F32_EXPONENT_SHIFT: u32 = 23u;
// The three smaller components of a unit quaternion lie within the square root of a half, and the
// largest signed integer of PACKED_ROTATION_BITS stands for that.
const PACKED_ROTATION_UNIT: f32 = 0.70710678 / 524287.0;

// The three signed integers of a packed value, each `bits` wide. The first two fill the top of
// each word, and the third is split across the bits below them.
fn unpack_integers(texel: vec2<u32>, bits: u32) -> vec3<f32> {
    let spare_bits = WORD_BITS - bits;
    let third = (texel.x << bits) | ((texel.y << bits) >> spare_bits);
    return vec3<f32>(bitcast<vec3<i32>>(vec3(texel, third)) >> vec3(spare_bits));
}

fn unpack_value(texel: vec2<u32>, is_rotation: bool) -> vec4<f32> {
    if !is_rotation {
        let units = unpack_integers(texel, PACKED_VECTOR_BITS);
        let exponent = (texel.y & PACKED_EXPONENT_MASK) + PACKED_MIN_EXPONENT;
        return vec4(units * bitcast<f32>(exponent << F32_EXPONENT_SHIFT), 0.0);
    }
    // A rotation leaves out its largest component, whose index is the two lowest bits of
    // `texel.y`. It is restored as `w`, and has to move round by one place if that index is 0 or
    // 2, and by two places if it is 1 or 2.
    let kept = unpack_integers(texel, PACKED_ROTATION_BITS) * PACKED_ROTATION_UNIT;
    var rotation = vec4(kept, sqrt(1.0 - dot(kept, kept)));
    let moves_by_one = (texel.y & 1u) == 0u;
    rotation = select(rotation, rotation.wxyz, moves_by_one);
    let moves_by_two = ((texel.y + 1u) & 2u) != 0u;
    return select(rotation, rotation.zwxy, moves_by_two);
}
