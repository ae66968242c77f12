// Takes each member's state machine from the last frame's time to this one's. A thread has one member.
//
// This is the twin of `throng_core`'s `playback/machine/run.rs`. As there, the frame is cut into steps
// at each exit time and at the end of an uninterruptible fade, and transitions are taken between steps.

// The most transitions that are taken one after another, with no time between them.
const MAX_CHAIN: u32 = 8u;
// The most steps in one frame. The last runs to the end of the frame, past any exit time.
const MAX_STEPS: u32 = 16u;
const NO_EXIT: f32 = -1.0;
// An exit time that is less than this past the end of a step is in it, so that rounding cannot skip one.
const EXIT_TOLERANCE: f32 = 1e-6;

struct TransitionRecord {
    destination: u32,
    first_condition: u32,
    condition_count: u32,
    triggers: u32,
    fade: f32,
    exit_at: f32,
    run_flags: u32,
    is_in_step: u32,
}

const TRANSITION_UNITS: u32 = 2u;

fn load_transition(state: MachineStateRecord, number: u32) -> TransitionRecord {
    let address = state.first_transition + number * TRANSITION_UNITS;
    let first = directory[address];
    let second = directory[address + 1u];
    let times = bitcast<vec2<f32>>(second.xy);
    return TransitionRecord(first.x, first.y, first.z, first.w, times.x, times.y, second.z, second.w);
}

struct ConditionRecord {
    parameter: u32,
    cases: u32,
    threshold: f32,
}

const HOLDS_BELOW: u32 = 1u;
const HOLDS_AT: u32 = 2u;
const HOLDS_ABOVE: u32 = 4u;

fn load_condition(address: u32) -> ConditionRecord {
    let words = directory[address];
    return ConditionRecord(words.x, words.y, bitcast<f32>(words.z));
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn run_machines(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var index = id.x; index < crowd.kept_count; index += groups.x * WORKGROUP_SIZE) {
        if crowd.delta_seconds > 0.0 && has_flag(load_record(index).clock.flags, MEMBER_PRESENT) {
            store_run(index, run_for_a_frame(index));
        }
    }
}

fn run_for_a_frame(index: u32) -> MachineRun {
    var run = load_run(index);
    var playing = playing_of(index, current_state(run));
    take_transitions(index, &run, &playing, NO_EXIT);

    var time_left = crowd.delta_seconds;
    for (var number = 1u; number <= MAX_STEPS && time_left > 0.0; number++) {
        var next = Step(time_left, NO_EXIT);
        if number < MAX_STEPS {
            next = next_step(run, playing, time_left);
        }
        let was_locked = is_locked(run);
        advance_run(&run, playing, next);
        time_left -= next.seconds;
        if was_locked || next.exit_at != NO_EXIT {
            take_transitions(index, &run, &playing, next.exit_at);
        }
    }
    return run;
}

fn is_locked(run: MachineRun) -> bool {
    return has_flag(run.flags, RUN_LOCKED) && run.fade_remaining > 0.0;
}

struct Step {
    seconds: f32,
    // The exit time that it ends at, or NO_EXIT.
    exit_at: f32,
}

// The position that is `share` of the way through a cycle, in the direction of play.
fn place_of_share(playing: Playing, share: f32) -> f32 {
    return select(share, 1.0 - share, playing.direction < 0.0) * period_of(playing.state.mode);
}

fn next_step(run: MachineRun, playing: Playing, time_left: f32) -> Step {
    if is_locked(run) {
        return Step(min(time_left, run.fade_remaining), NO_EXIT);
    }
    var next = Step(time_left, NO_EXIT);
    var reach = abs(playing.rate) * time_left + EXIT_TOLERANCE;
    for (var number = 0u; number < playing.state.transition_count && playing.rate != 0.0; number++) {
        let share = load_transition(playing.state, number).exit_at;
        var ahead = playing.direction * (place_of_share(playing, share) - run.position);
        if playing.state.mode != MODE_ONCE {
            // A state that is exactly at an exit time has passed it.
            ahead = wrap_position(ahead, playing.state.mode);
            ahead = select(ahead, period_of(playing.state.mode), ahead == 0.0);
        }
        if share >= 0.0 && ahead > 0.0 && ahead < reach {
            reach = ahead;
            next = Step(min(ahead / abs(playing.rate), time_left), share);
        }
    }
    return next;
}

fn advance_run(run: ptr<function, MachineRun>, playing: Playing, next: Step) {
    var position = (*run).position + playing.rate * next.seconds;
    if next.exit_at != NO_EXIT {
        position = place_of_share(playing, next.exit_at);
    }
    (*run).position = wrap_position(position, playing.state.mode);

    if (*run).fade_remaining > 0.0 {
        let mode = load_machine_state(outgoing_state(*run)).mode;
        (*run).outgoing_position = wrap_position((*run).outgoing_position + (*run).outgoing_rate * next.seconds, mode);
        (*run).fade_remaining = max((*run).fade_remaining - next.seconds, 0.0);
    }
}

// `exit_at` is the exit time that the state has just come to, or NO_EXIT.
fn take_transitions(index: u32, run: ptr<function, MachineRun>, playing: ptr<function, Playing>, exit_at: f32) {
    for (var count = 0u; count < MAX_CHAIN; count++) {
        // Only the first state of the chain has come to that exit time.
        let number = find_transition(index, *run, *playing, select(NO_EXIT, exit_at, count == 0u));
        if number == (*playing).state.transition_count {
            // A trigger that nothing in this state waits for would go off in some much later one.
            clear_triggers(index, load_machine().triggers & ~(*playing).state.triggers);
            return;
        }
        let transition = load_transition((*playing).state, number);
        clear_triggers(index, transition.triggers);
        let entering = playing_of(index, transition.destination);
        *run = run_after(transition, *run, *playing, entering);
        *playing = entering;
    }
}

// The index of the state's first transition that can be taken, or its `transition_count` if none can.
fn find_transition(index: u32, run: MachineRun, playing: Playing, exit_at: f32) -> u32 {
    let count = playing.state.transition_count;
    for (var number = 0u; number < count && !is_locked(run); number++) {
        let transition = load_transition(playing.state, number);
        let share = transition.exit_at;
        let is_past = playing.direction * (run.position - place_of_share(playing, share)) >= 0.0;
        // The start of a cycle is also its end.
        let is_same_place = playing.state.mode != MODE_ONCE && exit_at != NO_EXIT && fract(share) == fract(exit_at);
        let has_come = is_same_place || playing.duration <= 0.0 || (playing.state.mode == MODE_ONCE && is_past);
        if (share < 0.0 || has_come) && conditions_hold(index, transition) {
            return number;
        }
    }
    return count;
}

fn conditions_hold(index: u32, transition: TransitionRecord) -> bool {
    for (var number = 0u; number < transition.condition_count; number++) {
        let condition = load_condition(transition.first_condition + number);
        let value = load_parameter(index, condition.parameter);
        let at_or_above = select(HOLDS_AT, HOLDS_ABOVE, value > condition.threshold);
        let comparison = select(at_or_above, HOLDS_BELOW, value < condition.threshold);
        if !has_flag(condition.cases, comparison) {
            return false;
        }
    }
    return true;
}

fn clear_triggers(index: u32, triggers: u32) {
    for (var bits = triggers; bits != 0u; bits &= bits - 1u) {
        let parameter = firstTrailingBit(bits);
        if load_parameter(index, parameter) != 0.0 {
            store_parameter(index, parameter, 0.0);
        }
    }
}

// How much of the run's state shows over the one that is fading out, in 0..=1.
fn faded_in(run: MachineRun) -> f32 {
    if run.fade_remaining <= 0.0 {
        return 1.0;
    }
    return ease(1.0 - run.fade_remaining / run.fade_length, extractBits(run.flags, RUN_EASING_SHIFT, 2u));
}

fn run_after(transition: TransitionRecord, old: MachineRun, leaving: Playing, entering: Playing) -> MachineRun {
    var run = old;
    run.fade_length = transition.fade;
    run.fade_remaining = transition.fade;
    // A state that plays once and backwards starts at 1, and any other at 0.
    run.position = f32(entering.state.mode == MODE_ONCE && entering.direction < 0.0);

    // Of a fade that this interrupts, only the heavier state is kept to fade from.
    let fades_from_current = faded_in(old) >= 0.5;
    var outgoing = outgoing_state(old);
    if fades_from_current {
        outgoing = current_state(old);
        run.outgoing_position = old.position;
        run.outgoing_rate = leaving.rate;
        run.outgoing_blend = leaving.blend_position;
    }
    run.flags = transition.destination | (outgoing << RUN_STATE_BITS) | transition.run_flags;

    let both_loop = leaving.state.mode == MODE_LOOP && entering.state.mode == MODE_LOOP;
    if transition.is_in_step != 0u && both_loop && min(leaving.duration, entering.duration) > 0.0 {
        let in_step = fall_in_step(leaving.state, old.position, entering.state);
        run.position = wrap_position(entering_position(in_step), MODE_LOOP);
        if fades_from_current && transition.fade > 0.0 {
            run.outgoing_rate = leaving_loops_during(in_step, entering.rate * transition.fade) / transition.fade;
        }
    }
    return run;
}
