// The records of spring bones, and their state. This is the twin of `springs.rs`, which describes
// every field.

// The words of a `SpringStepRecord`.
const SPRING_STEP_RIG: u32 = 0u;
const SPRING_STEP_STATE: u32 = 1u;
const SPRING_STEP_SUBSTEP_COUNT: u32 = 2u;
const SPRING_STEP_SUBSTEP_SECONDS: u32 = 3u;
const SPRING_STEP_FRAMES_PER_SECOND: u32 = 4u;
const SPRING_STEP_TRAVEL: u32 = 5u;
const SPRING_STEP_WIND: u32 = 8u;
const SPRING_STEP_WEIGHT: u32 = 11u;
const SPRING_STEP_STARTS_AFRESH: u32 = 12u;

// The words of a `SpringRigRecord`.
const SPRING_RIG_JOINTS: u32 = 0u;
const SPRING_RIG_JOINT_COUNT: u32 = 1u;
const SPRING_RIG_TREES: u32 = 2u;
const SPRING_RIG_TREE_COUNT: u32 = 3u;
const SPRING_RIG_COLLIDERS: u32 = 4u;
const SPRING_RIG_COLLIDER_COUNT: u32 = 5u;

// The words of a `SpringJointRecord`.
const SPRING_JOINT: u32 = 0u;
const SPRING_TIP: u32 = 1u;
const SPRING_STIFFNESS: u32 = 4u;
const SPRING_DAMPING: u32 = 5u;
const SPRING_DRAG: u32 = 6u;
const SPRING_GRAVITY: u32 = 7u;
const SPRING_RADIUS_SHARE: u32 = 10u;
const SPRING_COLLIDER_LIST: u32 = 11u;
const SPRING_COLLIDER_COUNT: u32 = 12u;
const SPRING_WORDS: u32 = 13u;

// The words of a `ColliderRecord`.
const COLLIDER_JOINT: u32 = 0u;
const COLLIDER_START: u32 = 1u;
const COLLIDER_END: u32 = 4u;
const COLLIDER_RADIUS: u32 = 7u;
const COLLIDER_WORDS: u32 = 8u;

// Where one character's springs are. `step` and `rig` are words of `tables`.
struct Springs {
    // NONE if it has no springs.
    step: u32,
    rig: u32,
    // The numbers of the first cells of its state.
    bone_cells: u32,
    collider_cells: u32,
    starts_afresh: bool,
}

fn find_springs(group: Group, instance: u32) -> Springs {
    var springs = Springs(NONE, 0u, 0u, 0u, false);
    if (load_instance_header(instance).flags & HAS_EXTRAS) == 0u {
        return springs;
    }
    let offset = tables[find_extras(group, instance) + EXTRAS_SPRINGS];
    if offset != NONE {
        springs.step = group.list_words + offset;
        springs.rig = group.list_words + tables[springs.step + SPRING_STEP_RIG];
        springs.bone_cells = tables[springs.step + SPRING_STEP_STATE];
        springs.collider_cells = springs.bone_cells + tables[springs.rig + SPRING_RIG_JOINT_COUNT];
        springs.starts_afresh = tables[springs.step + SPRING_STEP_STARTS_AFRESH] != 0u;
    }
    return springs;
}

// The index in `scratch` of the cell of state with this number.
fn state_cell(number: u32) -> u32 {
    return dispatch.last_cell - number;
}

// What a spring bone remembers, as the CPU's `BoneState` describes it. It fills one cell.
struct BoneState {
    offset: vec3<f32>,
    velocity: vec3<f32>,
    head: vec3<f32>,
    animated_offset: vec3<f32>,
}

fn load_bone_state(number: u32) -> BoneState {
    let cell = scratch[state_cell(number)];
    return BoneState(cell.x.xyz, cell.y.xyz, cell.z.xyz, translation_of(cell));
}

fn store_bone_state(number: u32, state: BoneState) {
    scratch[state_cell(number)] = Affine(
        vec4(state.offset, state.animated_offset.x),
        vec4(state.velocity, state.animated_offset.y),
        vec4(state.head, state.animated_offset.z),
    );
}

// A collider in centred space. Its first cell has it in this frame, and its second in the last.
struct Capsule {
    start: vec3<f32>,
    end: vec3<f32>,
    radius: f32,
}

fn collider_cell(springs: Springs, collider: u32) -> u32 {
    return springs.collider_cells + 2u * collider;
}

fn load_capsule(number: u32) -> Capsule {
    let start_and_radius = scratch[state_cell(number)].x;
    return Capsule(start_and_radius.xyz, scratch[state_cell(number)].y.xyz, start_and_radius.w);
}

fn store_capsule(number: u32, capsule: Capsule) {
    scratch[state_cell(number)].x = vec4(capsule.start, capsule.radius);
    scratch[state_cell(number)].y = vec4(capsule.end, 0.0);
}
