// Reads a member's clocks and its cross-fade.

// The position of a clip that plays once, at its end.
const HALF_CYCLE: u32 = 0x80000000u;

fn clock_clip(clock: MemberClock) -> u32 {
    return clock.flags & MEMBER_CLIP_MASK;
}

fn clock_mode(clock: MemberClock) -> u32 {
    return extractBits(clock.flags, MEMBER_MODE_SHIFT, 2u);
}

// Only an outgoing clock has an easing.
fn clock_easing(outgoing: MemberClock) -> u32 {
    return extractBits(outgoing.flags, MEMBER_EASING_SHIFT, 2u);
}

// Whether its clip has finished, and that has been put in a report for the CPU.
fn is_finish_reported(clock: MemberClock) -> bool {
    return (clock.flags & (MEMBER_FINISHED | MEMBER_UNREPORTED)) == MEMBER_FINISHED;
}

fn clock_position(clock: MemberClock, now: vec2<u32>) -> u32 {
    return clock.origin + select(steps_at(clock.rate, now), 0u, has_flag(clock.flags, MEMBER_FINISHED));
}

// The place in its clip at one of the crowd's times, in 0..=1.
fn clock_phase(clock: MemberClock, now: vec2<u32>) -> f32 {
    return phase_of_position(clock_position(clock, now), clock_mode(clock) != MODE_LOOP);
}

fn runs_backwards(clock: MemberClock) -> bool {
    return bitcast<i32>(clock.rate.y) < 0;
}

fn negated_rate(rate: vec2<u32>) -> vec2<u32> {
    return vec2(~rate.x + 1u, ~rate.y + u32(rate.x == 0u));
}

// The rate of a clock that goes through so many cycles in a second.
fn rate_of_cycles(cycles: f32, is_backwards: bool) -> vec2<u32> {
    let steps_per_nanosecond = min(cycles * (1e-9 / CYCLES_PER_STEP), 1e9);
    let size = vec2(u32(fract(steps_per_nanosecond) / CYCLES_PER_STEP), u32(steps_per_nanosecond));
    return select(size, negated_rate(size), is_backwards);
}

// It is negative for a clock that runs backwards.
fn cycles_per_second(clock: MemberClock) -> f32 {
    let size = vec2<f32>(select(clock.rate, negated_rate(clock.rate), runs_backwards(clock)));
    let steps_per_nanosecond = size.y + size.x * CYCLES_PER_STEP;
    return steps_per_nanosecond * (1e9 * CYCLES_PER_STEP) * select(1.0, -1.0, runs_backwards(clock));
}

// The weight of the clip that is fading in, in 0..=1. It is 1 if there is no fade.
fn incoming_weight(clock: MemberClock, extras: MemberExtras) -> f32 {
    if !has_flag(clock.flags, MEMBER_FADING) {
        return 1.0;
    }
    let easing = clock_easing(extras.outgoing);
    return ease(saturate(1.0 - extras.fade_remaining / extras.fade_length), easing);
}

// How far a weight has moved when `progress` of its fade has passed.
fn ease(progress: f32, easing: u32) -> f32 {
    switch easing {
        case EASING_IN: { return progress * progress; }
        case EASING_OUT: { return progress * (2.0 - progress); }
        case EASING_IN_OUT: { return progress * progress * (3.0 - 2.0 * progress); }
        default: { return progress; }
    }
}

// What a new fade starts from. Of a fade that it interrupts, that is the heavier clip.
fn clock_to_fade_from(clock: MemberClock, extras: MemberExtras, easing: u32) -> MemberClock {
    var heavier = clock;
    if incoming_weight(clock, extras) < 0.5 {
        heavier = extras.outgoing;
    }
    heavier.flags = (heavier.flags & MEMBER_PLAYBACK_MASK) | (easing << MEMBER_EASING_SHIFT);
    return heavier;
}

// A fade from a clip that the model lacks would keep the member hidden.
fn can_fade_from(clock: MemberClock) -> bool {
    return load_clip_entry(clock_clip(clock)).table != 0u;
}

// `flags`, with the bits of `mask` taken from `source`.
fn with_bits(flags: u32, source: u32, mask: u32) -> u32 {
    return (flags & ~mask) | (source & mask);
}
