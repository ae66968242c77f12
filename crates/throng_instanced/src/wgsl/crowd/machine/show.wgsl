// Writes the CPU's changes to the members' machines, and then gives each member the clips that its
// machine shows. The passes that move and draw members know nothing of machines.

const BINDING_MACHINE_PATCHES: u32 = 28u;

@group(0) @binding(BINDING_MACHINE_PATCHES) var<storage> machine_patches: array<MachinePatch>;

struct MachinePatch {
    words: vec4<u32>,
    index: u32,
    unit: u32,
    mask: u32,
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn patch_machines(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var number = id.x; number < arrayLength(&machine_patches); number += groups.x * WORKGROUP_SIZE) {
        let change = machine_patches[number];
        let address = run_address(change.index - crowd.first_member) + change.unit;
        let is_written = (vec4(change.mask) & vec4(1u, 2u, 4u, 8u)) != vec4(0u);
        page[address] = select(page[address], change.words, is_written);
    }
}

// A member can mix two clips only by a fade, so a blend is written as a fade of this many seconds.
// That is so long that one frame hardly moves its weight.
const HELD_FADE_LENGTH: f32 = 1048576.0;

// The two clips that a member shows.
struct Mix {
    main: MemberClock,
    other: MemberClock,
    other_weight: f32,
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn show_machines(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var index = id.x; index < crowd.member_count; index += groups.x * WORKGROUP_SIZE) {
        let old = load_record(index).clock;
        if !has_flag(old.flags, MEMBER_PRESENT) {
            continue;
        }
        let shown = mix_of(index, load_run(index));
        var flags = with_bits(old.flags, shown.main.flags, MEMBER_PLAYBACK_MASK);
        if has_flag(flags, MEMBER_FINISHED) && !is_finish_reported(old) {
            flags |= MEMBER_UNREPORTED;
        }
        if shown.other_weight > 0.0 {
            flags |= MEMBER_FADING;
            var extras = load_extras(index);
            extras.outgoing = shown.other;
            extras.fade_length = HELD_FADE_LENGTH;
            extras.fade_remaining = HELD_FADE_LENGTH * shown.other_weight;
            store_extras(index, extras);
        }
        store_clock(index, MemberClock(flags, shown.main.origin, shown.main.rate));
    }
}

// A fade between two blends would take four clips. So it goes in three parts, with no jump between
// them: the old blend gives up its lighter clip, the heavier clips cross-fade, and the new blend takes
// its lighter clip in. Each part is as long as the weight that it moves.
fn mix_of(index: u32, run: MachineRun) -> Mix {
    let playing = playing_of(index, current_state(run));
    let blend = blend_at(playing.state, playing.blend_position);
    let heavy = clock_of(blend.heavy, playing.state.mode, run.position, playing.rate);
    var light_weight = blend.light_weight;

    if run.fade_remaining > 0.0 {
        let old_state = load_machine_state(outgoing_state(run));
        let old_blend = blend_at(old_state, run.outgoing_blend);
        let old_heavy = clock_of(old_blend.heavy, old_state.mode, run.outgoing_position, run.outgoing_rate);
        let moved = faded_in(run) * (old_blend.light_weight + 1.0 + blend.light_weight);
        let crossed = moved - old_blend.light_weight;
        if crossed < 0.0 {
            let old_light = clock_of(old_blend.light, old_state.mode, run.outgoing_position, run.outgoing_rate);
            return Mix(old_heavy, old_light, -crossed);
        }
        if crossed < 1.0 {
            return Mix(heavy, old_heavy, 1.0 - crossed);
        }
        light_weight = crossed - 1.0;
    }
    return Mix(heavy, clock_of(blend.light, playing.state.mode, run.position, playing.rate), light_weight);
}

// The clock of one clip of a state, which is at `position` now and moves on at `rate`.
fn clock_of(point: BlendPoint, mode: u32, position: f32, rate: f32) -> MemberClock {
    var flags = point.clip | (mode << MEMBER_MODE_SHIFT);
    var cycles = 0.5 * position;
    var cycles_rate = 0.5 * rate;
    if mode == MODE_LOOP {
        cycles = wrap_position(position + point.offset, MODE_LOOP);
        cycles_rate = rate;
    }
    let is_at_end = position == f32(rate >= 0.0);
    if mode == MODE_ONCE && (is_at_end || load_clip_entry(point.clip).duration == 0.0) {
        flags |= select(MEMBER_FINISHED, 0u, point.clip == REST_POSE);
    }
    var clock = MemberClock(flags, 0u, rate_of_cycles(abs(cycles_rate), rate < 0.0));
    clock.origin = u32(cycles / CYCLES_PER_STEP) - clock_position(clock, crowd.clock);
    return clock;
}
