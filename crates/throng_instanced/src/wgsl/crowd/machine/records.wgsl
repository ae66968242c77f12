// The records of a crowd's state machine. This is the twin of `layout/machine.rs`, which describes
// every field. Nothing here may be called unless `crowd.machine` is set.

struct MachineHeader {
    state_count: u32,
    parameter_count: u32,
    triggers: u32,
    member_units: u32,
}

fn load_machine() -> MachineHeader {
    let words = directory[crowd.machine];
    return MachineHeader(words.x, words.y, words.z, words.w);
}

struct MachineRun {
    flags: u32,
    position: f32,
    outgoing_position: f32,
    outgoing_rate: f32,
    fade_length: f32,
    fade_remaining: f32,
    outgoing_blend: f32,
}

const RUN_UNITS: u32 = 2u;
const RUN_STATE_BITS: u32 = 8u;
const RUN_EASING_SHIFT: u32 = 16u;
const RUN_LOCKED: u32 = 0x40000u;

fn run_address(index: u32) -> u32 {
    return crowd.machine_runs + index * load_machine().member_units;
}

fn load_run(index: u32) -> MachineRun {
    let first = page[run_address(index)];
    let places = bitcast<vec3<f32>>(first.yzw);
    let fade = bitcast<vec3<f32>>(page[run_address(index) + 1u].xyz);
    return MachineRun(first.x, places.x, places.y, places.z, fade.x, fade.y, fade.z);
}

fn store_run(index: u32, run: MachineRun) {
    let places = vec3(run.position, run.outgoing_position, run.outgoing_rate);
    let fade = vec4(run.fade_length, run.fade_remaining, run.outgoing_blend, 0.0);
    page[run_address(index)] = vec4(run.flags, bitcast<vec3<u32>>(places));
    page[run_address(index) + 1u] = bitcast<vec4<u32>>(fade);
}

fn current_state(run: MachineRun) -> u32 {
    return extractBits(run.flags, 0u, RUN_STATE_BITS);
}

fn outgoing_state(run: MachineRun) -> u32 {
    return extractBits(run.flags, RUN_STATE_BITS, RUN_STATE_BITS);
}

fn load_parameter(index: u32, parameter: u32) -> f32 {
    return bitcast<f32>(page[run_address(index) + RUN_UNITS + parameter / 4u][parameter % 4u]);
}

fn store_parameter(index: u32, parameter: u32, value: f32) {
    page[run_address(index) + RUN_UNITS + parameter / 4u][parameter % 4u] = bitcast<u32>(value);
}
