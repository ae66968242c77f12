// Reads the states of a crowd's machine, and works out what one plays for a member.

struct MachineStateRecord {
    first_point: u32,
    point_count: u32,
    first_transition: u32,
    transition_count: u32,
    mode: u32,
    speed: f32,
    speed_by: u32,
    blend_by: u32,
    first_marker: u32,
    marker_count: u32,
    triggers: u32,
}

const MACHINE_STATE_UNITS: u32 = 3u;
const NO_PARAMETER: u32 = 0xffffffffu;

fn load_machine_state(state: u32) -> MachineStateRecord {
    let address = crowd.machine + 1u + min(state, load_machine().state_count - 1u) * MACHINE_STATE_UNITS;
    let lists = directory[address];
    let play = directory[address + 1u];
    let rest = directory[address + 2u];
    return MachineStateRecord(
        lists.x, lists.y, lists.z, lists.w,
        play.x, bitcast<f32>(play.y), play.z, play.w,
        rest.x, rest.y, rest.z,
    );
}

struct BlendPoint {
    clip: u32,
    position: f32,
    offset: f32,
    is_pose: u32,
}

fn load_blend_point(address: u32) -> BlendPoint {
    let words = directory[address];
    return BlendPoint(words.x, bitcast<f32>(words.y), bitcast<f32>(words.z), words.w);
}

// The two clips that a state blends at one position. They are the same if it plays only one.
struct Blend {
    heavy: BlendPoint,
    light: BlendPoint,
    // In 0..=0.5.
    light_weight: f32,
}

fn blend_at(state: MachineStateRecord, position: f32) -> Blend {
    var below = load_blend_point(state.first_point);
    for (var number = 1u; number < state.point_count && position > below.position; number++) {
        let above = load_blend_point(state.first_point + number);
        if position < above.position {
            let weight = (position - below.position) / (above.position - below.position);
            if weight > 0.5 {
                return Blend(above, below, 1.0 - weight);
            }
            return Blend(below, above, weight);
        }
        below = above;
    }
    return Blend(below, below, 0.0);
}

// The weighted mean of its clips' durations, in which a single pose counts only beside another.
fn duration_of(blend: Blend) -> f32 {
    var weight = blend.light_weight;
    if blend.heavy.is_pose != blend.light.is_pose {
        weight = f32(blend.heavy.is_pose);
    }
    return mix(load_clip_entry(blend.heavy.clip).duration, load_clip_entry(blend.light.clip).duration, weight);
}

// A state as one member plays it.
struct Playing {
    state: MachineStateRecord,
    blend_position: f32,
    // 1 or -1.
    direction: f32,
    duration: f32,
    // Lengths of the clip in each second.
    rate: f32,
}

// A higher rate than this could overflow a position.
const MAX_RATE: f32 = 1e6;

fn playing_of(index: u32, state_index: u32) -> Playing {
    let state = load_machine_state(state_index);
    var blend_position = 0.0;
    if state.blend_by != NO_PARAMETER {
        blend_position = load_parameter(index, state.blend_by);
    }
    var speed = state.speed;
    if state.speed_by != NO_PARAMETER {
        speed *= load_parameter(index, state.speed_by);
    }
    let duration = duration_of(blend_at(state, blend_position));
    let rate = select(0.0, clamp(speed / duration, -MAX_RATE, MAX_RATE), duration > 0.0);
    return Playing(state, blend_position, select(1.0, -1.0, speed < 0.0), duration, rate);
}

// The lengths of a clip that make one cycle.
fn period_of(mode: u32) -> f32 {
    return select(1.0, 2.0, mode == MODE_PING_PONG);
}

// The position in the first cycle that shows the same pose.
fn wrap_position(position: f32, mode: u32) -> f32 {
    if mode == MODE_ONCE {
        return saturate(position);
    }
    let period = period_of(mode);
    let wrapped = position - period * floor(position / period);
    return select(0.0, wrapped, wrapped < period);
}
