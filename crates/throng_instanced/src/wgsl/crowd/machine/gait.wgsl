// Keeps two looping states in step. This is the twin of `throng_core`'s `playback/gait.rs`.

struct SyncMarker {
    phase: f32,
    name: u32,
}

// The address and the number of a state's sync markers. Without any, a loop is one step.
struct Gait {
    first: u32,
    count: u32,
}

fn load_sync_marker(gait: Gait, number: u32) -> SyncMarker {
    let words = directory[gait.first + number];
    return SyncMarker(bitcast<f32>(words.x), words.y);
}

// The marker at which a whole number of steps have been taken. The gait must have one.
fn marker_of_step(gait: Gait, step_number: f32) -> SyncMarker {
    let count = i32(gait.count);
    return load_sync_marker(gait, u32((i32(step_number) % count + count) % count));
}

fn start_of_step(gait: Gait, step_number: f32) -> f32 {
    // The half keeps the division from rounding to the loop before.
    return floor((step_number + 0.5) / f32(gait.count)) + marker_of_step(gait, step_number).phase;
}

fn steps_at_position(gait: Gait, position: f32) -> f32 {
    if gait.count == 0u {
        return position;
    }
    var step_number = floor(position) * f32(gait.count) - 1.0;
    for (var number = 0u; number < gait.count; number++) {
        step_number += f32(load_sync_marker(gait, number).phase <= fract(position));
    }
    let start = start_of_step(gait, step_number);
    return step_number + (position - start) / (start_of_step(gait, step_number + 1.0) - start);
}

fn position_at_steps(gait: Gait, steps: f32) -> f32 {
    if gait.count == 0u {
        return steps;
    }
    return mix(start_of_step(gait, floor(steps)), start_of_step(gait, floor(steps) + 1.0), fract(steps));
}

// Two states that are in step: the one that has been playing, and the one that takes over.
struct InStep {
    leaving: Gait,
    entering: Gait,
    leaving_steps: f32,
    entering_steps: f32,
}

// Starts the new state at the marker that the old one passed last. If it has no marker of that name,
// it starts at the same phase.
fn fall_in_step(leaving_state: MachineStateRecord, phase: f32, entering_state: MachineStateRecord) -> InStep {
    let leaving = Gait(leaving_state.first_marker, leaving_state.marker_count);
    let entering = Gait(entering_state.first_marker, entering_state.marker_count);
    if leaving.count != 0u {
        let steps = steps_at_position(leaving, phase);
        let name = marker_of_step(leaving, floor(steps)).name;
        for (var number = 0u; number < entering.count; number++) {
            if load_sync_marker(entering, number).name == name {
                return InStep(leaving, entering, steps, f32(number) + fract(steps));
            }
        }
    }
    return InStep(Gait(), Gait(), phase, phase);
}

fn entering_position(in_step: InStep) -> f32 {
    return position_at_steps(in_step.entering, in_step.entering_steps);
}

// The loops that the old state must play, to still be in step after `loops` of the new one.
fn leaving_loops_during(in_step: InStep, loops: f32) -> f32 {
    let steps = steps_at_position(in_step.entering, entering_position(in_step) + loops) - in_step.entering_steps;
    let end = position_at_steps(in_step.leaving, in_step.leaving_steps + steps);
    return end - position_at_steps(in_step.leaving, in_step.leaving_steps);
}
