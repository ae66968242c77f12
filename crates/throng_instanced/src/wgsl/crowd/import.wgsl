// What a game's own shader calls, to read and write members. `docs/crowd-shaders.md` describes it.

struct Member {
    position: vec3<f32>,
    // A quaternion, with `w` last.
    rotation: vec4<f32>,
    scale: vec3<f32>,
    velocity: vec3<f32>,
    // Linear RGBA.
    color: vec4<f32>,
    // Linear RGB, and a strength.
    flash: vec4<f32>,
    tag: u32,
    variant: u32,
    is_hidden: bool,
    // These two are for the functions below.
    clock: MemberClock,
    extras: MemberExtras,
}

// Whether there is a member at this index in the page.
fn has_member(index: u32) -> bool {
    return index < crowd.member_count && has_flag(load_record(index).clock.flags, MEMBER_PRESENT);
}

// One past the last index in the page that has a member.
fn member_count() -> u32 {
    return crowd.member_count;
}

// What `MemberId::index` gives for the member at this index in the page.
fn index_in_crowd(index: u32) -> u32 {
    return crowd.first_member + index;
}

// The crowd's time since the last frame.
fn delta_seconds() -> f32 {
    return crowd.delta_seconds;
}

// Takes a point from the crowd's space to the world.
fn crowd_to_world(point: vec3<f32>) -> vec3<f32> {
    return vec4(point, 1.0) * crowd.world_from_crowd;
}

fn load_member(index: u32) -> Member {
    let record = load_record(index);
    let extras = load_extras(index);
    return Member(
        record.position,
        unpack_rotation(record.rotation_low, record.rotation_high),
        record.scale,
        record.velocity,
        unpack_tint_word(record.color),
        unpack_tint_word(extras.flash),
        extras.tag,
        extractBits(record.clock.flags, MEMBER_VARIANT_SHIFT, MEMBER_VARIANT_BITS),
        has_flag(record.clock.flags, MEMBER_HIDDEN),
        record.clock,
        extras,
    );
}

// It does nothing at an index that has no member.
fn store_member(index: u32, member: Member) {
    if !has_member(index) {
        return;
    }
    // No crowd has the last variant, so a number that is too large hides the member.
    let variant = min(member.variant, (1u << MEMBER_VARIANT_BITS) - 1u);
    var clock = member.clock;
    clock.flags = with_bits(load_record(index).clock.flags, clock.flags, MEMBER_PLAYBACK_MASK);
    clock.flags = with_bits(clock.flags, variant << MEMBER_VARIANT_SHIFT, MEMBER_VARIANT_MASK);
    clock.flags = with_bits(clock.flags, select(0u, MEMBER_HIDDEN, member.is_hidden), MEMBER_HIDDEN);

    let rotation = pack_rotation(member.rotation);
    let color = pack_tint_word(member.color);
    store_record(index, MemberRecord(member.position, color, member.velocity, rotation.x, member.scale, rotation.y, clock));

    var extras = member.extras;
    extras.flash = pack_tint_word(member.flash);
    extras.tag = member.tag;
    store_extras(index, extras);
}

fn pack_tint_word(color: vec4<f32>) -> u32 {
    return pack4x8unorm(vec4(sqrt(saturate(color.rgb)), color.a));
}

// The rotation by an angle about Y. At zero, a glTF character faces +Z.
fn rotation_from_yaw(yaw: f32) -> vec4<f32> {
    return vec4(0.0, sin(0.5 * yaw), 0.0, cos(0.5 * yaw));
}

// The index in the model of the clip that it plays, or REST_POSE.
fn clip_of(member: Member) -> u32 {
    return clock_clip(member.clock);
}

// Its time as a fraction of the clip's duration.
fn phase_of(member: Member) -> f32 {
    return clock_phase(member.clock, crowd.clock);
}

fn is_finished(member: Member) -> bool {
    return has_flag(member.clock.flags, MEMBER_FINISHED);
}

fn is_fading(member: Member) -> bool {
    return has_flag(member.clock.flags, MEMBER_FADING);
}

// Like `restart`, but does nothing if the clip is playing already.
fn play(member: ptr<function, Member>, clip: u32, mode: u32, fade_seconds: f32) {
    if clip != clip_of(*member) {
        restart(member, clip, mode, fade_seconds);
    }
}

// Plays a clip from its start, at its own speed. `mode` is MODE_LOOP, MODE_ONCE or MODE_PING_PONG.
fn restart(member: ptr<function, Member>, clip: u32, mode: u32, fade_seconds: f32) {
    var flags = select(min(clip, UNKNOWN_CLIP), REST_POSE, clip == REST_POSE);
    flags |= min(mode, MODE_PING_PONG) << MEMBER_MODE_SHIFT;

    let outgoing = clock_to_fade_from((*member).clock, (*member).extras, EASING_LINEAR);
    if can_fade_from(outgoing) && is_finite(vec3(fade_seconds)) && fade_seconds > 0.0 {
        flags |= MEMBER_FADING;
        (*member).extras.outgoing = outgoing;
        (*member).extras.fade_length = fade_seconds;
        (*member).extras.fade_remaining = fade_seconds;
    }
    (*member).clock = MemberClock(flags, 0u, vec2(0u));
    set_speed(member, 1.0);
}

// 1 is the clip's own speed, 0 holds it, and less plays it backwards.
fn set_speed(member: ptr<function, Member>, speed: f32) {
    let old = (*member).clock;
    let duration = load_clip_entry(clock_clip(old)).duration;
    let cycles_per_length = select(0.5, 1.0, clock_mode(old) == MODE_LOOP);
    let cycles = select(0.0, abs(speed) * cycles_per_length / duration, duration > 0.0);

    var clock = old;
    clock.rate = rate_of_cycles(cycles, speed < 0.0);
    // A clip that has finished stays so, unless it is turned round.
    if runs_backwards(clock) != runs_backwards(old) {
        clock.flags &= ~MEMBER_FINISHED;
    }
    (*member).clock = clock_at_position(clock, clock_position(old, crowd.clock), is_finite(vec3(speed)));
}

// Jumps to a fraction of the clip's duration. One outside 0..=1 wraps, or is clamped for a clip
// that plays once.
fn seek_phase(member: ptr<function, Member>, phase: f32) {
    var clock = (*member).clock;
    var cycles = fract(phase);
    if clock_mode(clock) == MODE_ONCE {
        cycles = 0.5 * saturate(phase);
    } else if clock_mode(clock) == MODE_PING_PONG {
        cycles = fract(0.5 * phase);
    }
    clock.flags &= ~MEMBER_FINISHED;
    (*member).clock = clock_at_position(clock, u32(cycles / CYCLES_PER_STEP), is_finite(vec3(phase)));
}

// Sets the origin so that the clock is at `position` now. A clock that is not valid loses its clip,
// which hides the member until it plays another.
fn clock_at_position(old: MemberClock, position: u32, is_valid: bool) -> MemberClock {
    var clock = old;
    clock.origin += position - clock_position(old, crowd.clock);
    if !is_valid {
        clock.flags = with_bits(clock.flags, UNKNOWN_CLIP, MEMBER_CLIP_MASK);
    }
    return clock;
}

// The state that the member at this index in the page is in, by its place in the machine's list. It
// is 0 in a crowd that has no machine.
fn state_of(index: u32) -> u32 {
    if crowd.machine == 0u || !has_member(index) {
        return 0u;
    }
    return current_state(load_run(index));
}

// A parameter goes by its place in the machine's list. A bool or a trigger is 0 or 1.
fn parameter_of(index: u32, parameter: u32) -> f32 {
    if !has_parameter(index, parameter) {
        return 0.0;
    }
    return load_parameter(index, parameter);
}

// It does nothing for a parameter that the machine lacks, or a value that is not finite.
fn set_parameter(index: u32, parameter: u32, value: f32) {
    if has_parameter(index, parameter) && is_finite(vec3(value)) {
        store_parameter(index, parameter, value);
    }
}

fn has_parameter(index: u32, parameter: u32) -> bool {
    return crowd.machine != 0u && has_member(index) && parameter < load_machine().parameter_count;
}
