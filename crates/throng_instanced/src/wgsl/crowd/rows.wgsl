// Describes a member as the row of an instanced character, which is what the other passes draw.
//
// Only the nearest members get a place in the buffer of rows, anew in each frame. Their page's row masks
// say which they are. The row of any other is worked out wherever it is needed, and never stored.

const ROW_MASK_UNITS: u32 = 2u;
const ROW_MASK_BITS: u32 = 32u;

// No instanced character has a serial this large.
const FIRST_MEMBER_SERIAL: u32 = 0xfffffff0u;

// The index of the row that a member had in the frame with this number, or NONE.
fn given_row(index: u32, frame_number: u32) -> u32 {
    let address = crowd.row_masks + index / WORKGROUP_SIZE * ROW_MASK_UNITS;
    let header = page[address + 1u];
    let first_row = header.x;
    let written_in_frame = header.y;
    if written_in_frame != frame_number {
        return NONE;
    }
    return row_in_group(page[address], first_row, index % WORKGROUP_SIZE);
}

// The members of a workgroup that have a bit in `masks` have the rows from `first_row` on.
fn row_in_group(masks: vec4<u32>, first_row: u32, thread: u32) -> u32 {
    let word = thread / ROW_MASK_BITS;
    let bit = 1u << (thread % ROW_MASK_BITS);
    if !has_flag(masks[word], bit) {
        return NONE;
    }
    let earlier_words = select(vec4(0u), countOneBits(masks), vec4(0u, 1u, 2u, 3u) < vec4(word));
    return first_row + dot(earlier_words, vec4(1u)) + countOneBits(masks[word] & (bit - 1u));
}

// Its outfit is NO_OUTFIT if the member is absent or hidden, or if anything about it is wrong.
fn row_of_member(index: u32) -> Row {
    let record = load_record(index);
    let extras = load_extras(index);
    let flags = record.clock.flags;

    var row: Row;
    let root_motion = play_clips(&row, record.clock, extras);
    place_row(&row, record, root_motion);
    row.tag = extras.tag;
    row.tint = vec2(record.color, extras.flash);
    row.flags = crowd.row_flags;
    row.serial = FIRST_MEMBER_SERIAL + (flags >> MEMBER_SERIAL_SHIFT);

    let volume = determinant(linear_part(row));
    let has_place = is_finite(row.translation) && is_finite(vec3(volume)) && volume != 0.0;
    let is_outgoing_valid = row.outgoing_weight == 0.0 || row.outgoing_clip != 0u;
    let has_clips = (row.clock.clip & CLOCK_CLIP_MASK) != 0u && is_outgoing_valid;
    let is_shown = (flags & (MEMBER_PRESENT | MEMBER_HIDDEN)) == MEMBER_PRESENT;
    if is_shown && has_place && has_clips && is_finite(record.velocity) {
        let variant = load_variant_entry(extractBits(flags, MEMBER_VARIANT_SHIFT, MEMBER_VARIANT_BITS));
        row.outfit = select(variant.outfit, variant.mirrored_outfit, volume < 0.0);
    }
    return row;
}

// Gives the row its clips, and all that follows from them. Returns the root motion in that pose.
fn play_clips(row: ptr<function, Row>, clock: MemberClock, extras: MemberExtras) -> vec4<f32> {
    let clip = load_clip_entry(clock_clip(clock));
    let phase = clock_phase(clock, crowd.clock);
    (*row).clock = Clock(clip.table | CLOCK_HELD, bitcast<u32>(phase * clip.duration), vec2(0u));
    (*row).centre = clip.centre;
    (*row).radius = clip.radius;
    (*row).error_growth = clip.error_growth;
    (*row).morph_error = clip.morph_error;
    (*row).morph_count = clip.morph_count;
    (*row).morph_weights = morph_weights_at(clip, phase);
    let root_motion = motion_up_to(clip, phase);

    let weight = 1.0 - incoming_weight(clock, extras);
    if weight == 0.0 {
        return root_motion;
    }
    let outgoing = load_clip_entry(clock_clip(extras.outgoing));
    let outgoing_phase = clock_phase(extras.outgoing, crowd.clock);
    (*row).outgoing_clip = outgoing.table;
    (*row).outgoing_time = outgoing_phase * outgoing.duration;
    (*row).outgoing_weight = weight;
    (*row).centre = vec3(0.0);
    (*row).radius = max(clip.loose_radius, outgoing.loose_radius);
    (*row).error_growth = max(clip.error_growth, outgoing.error_growth);
    (*row).morph_error = max(clip.morph_error, outgoing.morph_error);
    if weight > 0.5 {
        (*row).morph_weights = morph_weights_at(outgoing, outgoing_phase);
    }
    return mix(root_motion, motion_up_to(outgoing, outgoing_phase), weight);
}

// The address of the nearest sample's weights.
fn morph_weights_at(clip: ClipEntry, phase: f32) -> u32 {
    return clip.morph_weights + u32(round(phase * f32(clip.sample_count - 1u))) * clip.morph_stride;
}

// The member has been moved by its root motion, so the model is moved back by as much.
fn place_row(row: ptr<function, Row>, record: MemberRecord, root_motion: vec4<f32>) {
    let rotation = unpack_rotation(record.rotation_low, record.rotation_high);
    let scale = select(record.scale, vec3(0.0), has_flag(record.rotation_high, ROTATION_INVALID));
    let crowd_from_member = to_affine(Trs(record.position, rotation, scale));
    let world_from_crowd = Affine(crowd.world_from_crowd[0], crowd.world_from_crowd[1], crowd.world_from_crowd[2]);
    let world_from_member = affine_mul(world_from_crowd, crowd_from_member);

    let back = inverse_motion(root_motion);
    (*row).translation = transform(world_from_member, vec4(back.xyz, 1.0));
    (*row).x_axis = transform(world_from_member, vec4(turned_about_y(vec3(1.0, 0.0, 0.0), back.w), 0.0));
    (*row).y_axis = transform(world_from_member, vec4(0.0, 1.0, 0.0, 0.0));
    (*row).z_axis = transform(world_from_member, vec4(turned_about_y(vec3(0.0, 0.0, 1.0), back.w), 0.0));
}

// `row` must have an outfit.
fn character_of_member(row: Row) -> Character {
    let outfit = load_outfit(row.outfit);
    return Character(NONE, row, outfit, load_skeleton(outfit.skeleton), sphere_of(row));
}

// Its pose from the tables of its clips.
fn posed_member(character: Character) -> Posed {
    let centred_from_model = affine_from_columns(linear_part(character.row), vec3(0.0));
    return Posed(pose_from_tables(character.row, character.skeleton.joint_count), centred_from_model, character.outfit.skeleton);
}

struct Bounds {
    centre: vec3<f32>,
    half_size: vec3<f32>,
}

// A box in the model's space that holds the member's pose, as its tables give that.
fn bounds_of_member(index: u32) -> Bounds {
    let clock = load_record(index).clock;
    let clip = load_clip_entry(clock_clip(clock));
    if !has_flag(clock.flags, MEMBER_FADING) {
        return Bounds(clip.centre, clip.half_size);
    }
    // Tables are mixed in a straight line, which never leaves the box around both.
    let outgoing = load_clip_entry(clock_clip(load_extras(index).outgoing));
    let least = min(clip.centre - clip.half_size, outgoing.centre - outgoing.half_size);
    let most = max(clip.centre + clip.half_size, outgoing.centre + outgoing.half_size);
    return Bounds(0.5 * (most + least), 0.5 * (most - least));
}
