// The third stage: changes local transforms after blending, by overrides, offsets, look-at and
// two-bone IK. Each change can depend on those before it, so one thread does a whole character.
//
// Throughout, `locals` is the cell that holds the local transform of the character's first joint.

// A vector shorter than this has no direction.
const MIN_LENGTH: f32 = 1e-12;
// The square of a length above this is close to overflowing.
const MAX_LENGTH: f32 = 1e18;
// Two directions count as parallel if the sine of their angle is below this.
const PARALLEL_SINE: f32 = 5e-3;
// Two unit vectors whose sum is shorter than this are opposite.
const OPPOSITE: f32 = 1e-4;
// A unit vector with this much along x is far from parallel to y.
const NEAR_X: f32 = 0.6;
// A space with a determinant no larger than this has collapsed, and has no inverse.
const MIN_DETERMINANT: f32 = 1e-24;
// A space with a determinant this large is close to overflowing, and is not inverted either.
const MAX_DETERMINANT: f32 = 1e37;
// A limb with a bone this much shorter than the other is treated as one bone.
const MIN_BONE_RATIO: f32 = 1e-6;
// A goal or an end within this fraction of the limb's length from its root gives it no direction.
const MIN_REACH_RATIO: f32 = 1e-4;

// Whether a solved rotation can be used. One that has overflowed on the way is NaN or zero. The
// bits are compared, because a driver may assume that no float is NaN. They sort as the floats do,
// with NaN last.
fn is_rotation(rotation: vec4<f32>) -> bool {
    let error = abs(dot(rotation, rotation) - 1.0);
    return bitcast<u32>(error) < bitcast<u32>(0.5f);
}

// The part of `vector` that is perpendicular to `unit`.
fn reject(vector: vec3<f32>, unit: vec3<f32>) -> vec3<f32> {
    return vector - unit * dot(vector, unit);
}

// Some unit vector that is perpendicular to `unit`.
fn perpendicular(unit: vec3<f32>) -> vec3<f32> {
    let is_far_from_x = abs(unit.x) < NEAR_X;
    let other_axis = select(vec3(0.0, 1.0, 0.0), vec3(1.0, 0.0, 0.0), is_far_from_x);
    return normalize(cross(unit, other_axis));
}

// The shortest rotation from one direction to another, or none if either vector has no direction.
fn shortest_arc(from_vector: vec3<f32>, to_vector: vec3<f32>) -> vec4<f32> {
    if min(length(from_vector), length(to_vector)) < MIN_LENGTH {
        return QUAT_IDENTITY;
    }
    let unit_from = normalize(from_vector);
    let halfway = unit_from + normalize(to_vector);
    if length(halfway) < OPPOSITE {
        return vec4(perpendicular(unit_from), 0.0);
    }
    return normalize(vec4(cross(unit_from, halfway), dot(unit_from, halfway)));
}

// The rotation about a unit `axis` from one direction to another, both perpendicular to it.
fn turn_about(axis: vec3<f32>, from_vector: vec3<f32>, to_vector: vec3<f32>) -> vec4<f32> {
    // The angle's cosine and sine, both times `radius`.
    let angle = vec2(dot(from_vector, to_vector), dot(cross(from_vector, to_vector), axis));
    let radius = length(angle);
    if radius < MIN_LENGTH {
        return QUAT_IDENTITY;
    }
    // Both forms give half the angle, and each is precise where the other cancels.
    let if_obtuse = vec2(angle.y, radius - angle.x);
    let if_acute = vec2(radius + angle.x, angle.y);
    let half_angle = normalize(select(if_obtuse, if_acute, angle.x >= 0.0));
    return vec4(axis * half_angle.y, half_angle.x);
}

// Clamps a rotation's angle. `half_limit` is the cosine and sine of half the largest angle.
fn limit_angle(rotation: vec4<f32>, half_limit: vec2<f32>) -> vec4<f32> {
    let sine = length(rotation.xyz);
    if sine * half_limit.x <= rotation.w * half_limit.y || sine < MIN_LENGTH {
        return rotation;
    }
    return vec4(rotation.xyz * (half_limit.y / sine), half_limit.x);
}

// Takes a direction from a joint's space to its parent's.
fn direction_in_parent(local: Trs, direction: vec3<f32>) -> vec3<f32> {
    return rotate(local.rotation, local.scale * direction);
}

// The space of a joint's parent, ready for taking model-space points into it.
struct ParentSpace {
    adjugate: mat3x3<f32>,
    determinant: f32,
    origin: vec3<f32>,
}

fn find_parent_space(group: Group, locals: u32, joint: u32) -> ParentSpace {
    return space_of(apply_ancestors(group, locals, joint, AFFINE_IDENTITY));
}

fn space_of(model_from_parent: Affine) -> ParentSpace {
    let row_x = model_from_parent.x.xyz;
    let row_y = model_from_parent.y.xyz;
    let row_z = model_from_parent.z.xyz;
    let adjugate = mat3x3(cross(row_y, row_z), cross(row_z, row_x), cross(row_x, row_y));
    return ParentSpace(adjugate, dot(row_x, adjugate[0]), translation_of(model_from_parent));
}

fn is_invertible(space: ParentSpace) -> bool {
    let volume = abs(space.determinant);
    return volume > MIN_DETERMINANT && volume < MAX_DETERMINANT;
}

fn point_in_space(space: ParentSpace, model_point: vec3<f32>) -> vec3<f32> {
    return space.adjugate * (model_point - space.origin) / space.determinant;
}

// The new local rotations of a limb's upper and middle joints, such as a hip and a knee.
struct LimbRotations {
    upper: vec4<f32>,
    middle: vec4<f32>,
}

// Puts a limb's end joint on `goal`, bending towards `pole`. Both are relative to the upper joint,
// in its parent's space. A zero `pole` means that there is none. `goal` is the CPU's `target`,
// which is a reserved word here.
fn solve_two_bone_ik(upper: Trs, middle: Trs, end_local: Trs, goal: vec3<f32>, pole: vec3<f32>) -> LimbRotations {
    // The two bones, in the upper joint's space.
    let upper_bone = middle.translation;
    let lower_bone = direction_in_parent(middle, end_local.translation);
    let upper_length = length(upper_bone);
    let lower_length = length(lower_bone);

    // Lengths are squared below, so a limb stays as it is if that would vanish or overflow.
    let longer = max(upper_length, lower_length);
    if longer < MIN_LENGTH || max(longer, length(goal)) > MAX_LENGTH {
        return LimbRotations(upper.rotation, middle.rotation);
    }

    // A limb that cannot bend only points at the goal.
    let scales = abs(upper.scale);
    let scale = max(scales.x, max(scales.y, scales.z));
    let is_one_bone = min(upper_length, lower_length) <= MIN_BONE_RATIO * longer;
    if is_one_bone || scale < MIN_LENGTH {
        let aim = shortest_arc(direction_in_parent(upper, upper_bone + lower_bone), goal);
        return LimbRotations(quat_mul(aim, upper.rotation), middle.rotation);
    }

    // Choose the plane of `along` and `across` to bend in: the one that the limb is already bent
    // in, or else the one with the pole, or else any.
    let along = upper_bone / upper_length;
    var across = reject(lower_bone, along) / lower_length;
    if length(across) < PARALLEL_SINE {
        let towards_pole = upper.scale * rotate(conjugate(upper.rotation), pole);
        across = -reject(towards_pole, along);
        if length(across) <= PARALLEL_SINE * length(towards_pole) {
            across = perpendicular(along);
        }
    }
    across = normalize(across);

    // Bend the middle joint until the limb is as long as the goal is far, by the law of cosines.
    let goal_distance = length(goal) / scale;
    let squares = goal_distance * goal_distance - upper_length * upper_length - lower_length * lower_length;
    let cosine = clamp(squares / (2.0 * upper_length * lower_length), -1.0, 1.0);
    let sine = sqrt(1.0 - cosine * cosine);
    let hinge = cross(along, across);
    let lower_in_plane = reject(lower_bone, hinge);
    let about_hinge = turn_about(hinge, lower_in_plane, along * cosine + across * sine);
    let bend = quat_mul(about_hinge, shortest_arc(lower_bone, lower_in_plane));
    let middle_rotation = quat_mul(bend, middle.rotation);

    // Swing the limb's end onto the goal. `end` is its position in the plane.
    let end = vec2(upper_length + lower_length * cosine, lower_length * sine);
    if min(goal_distance, length(end)) <= MIN_REACH_RATIO * (upper_length + lower_length) {
        return LimbRotations(upper.rotation, middle_rotation);
    }
    var swing = shortest_arc(direction_in_parent(upper, along * end.x + across * end.y), goal);

    // Roll it about the line to the goal, until the middle joint is on the pole's side.
    let goal_axis = normalize(goal);
    let pole_side = reject(pole, goal_axis);
    if length(pole_side) > PARALLEL_SINE * length(pole) {
        let middle_side = rotate(swing, direction_in_parent(upper, along * end.y - across * end.x));
        swing = quat_mul(turn_about(goal_axis, middle_side, pole_side), swing);
    }
    return LimbRotations(quat_mul(swing, upper.rotation), middle_rotation);
}

// Applies all of a character's steering, in order.
fn steer(group: Group, instance: u32, locals: u32) {
    if (load_instance_header(instance).flags & HAS_EXTRAS) == 0u {
        return;
    }
    let extras = find_extras(group, instance);
    let first_record = extras + EXTRAS_WORDS;
    let records_end = first_record + tables[extras + EXTRAS_STEERING_COUNT] * STEERING_WORDS;
    for (var record = first_record; record < records_end; record += STEERING_WORDS) {
        let kind = tables[record + STEERING_KIND];
        let joint = tables[record + STEERING_JOINT];
        let weight = table_f32(record + STEERING_WEIGHT);
        let arguments = record + STEERING_ARGUMENTS;
        var local = load_trs(locals + joint);
        if kind == STEER_REPLACE {
            local = replace(local, arguments, weight);
        } else if kind == STEER_OFFSET {
            local = combine(ACTION_ADD, local, table_trs(arguments + OFFSET_BY), weight);
        } else if kind == STEER_LOOK_AT {
            local.rotation = look_at(group, locals, joint, local, arguments, weight);
        } else {
            reach(group, locals, joint, local, arguments, weight);
        }
        store_trs(locals + joint, local);
    }
}

// Blends the chosen channels of `local` towards the transform in the arguments.
fn replace(local: Trs, arguments: u32, weight: f32) -> Trs {
    let replacement = table_trs(arguments + REPLACE_TO);
    let weights = table_vec3(arguments + REPLACE_CHANNELS) * weight;
    return Trs(
        mix(local.translation, replacement.translation, weights.x),
        slerp(local.rotation, replacement.rotation, weights.y),
        mix(local.scale, replacement.scale, weights.z),
    );
}

// The joint's rotation once it has turned towards the target in the arguments.
fn look_at(group: Group, locals: u32, joint: u32, local: Trs, arguments: u32, weight: f32) -> vec4<f32> {
    var rotation = local.rotation;
    let space = find_parent_space(group, locals, joint);
    if is_invertible(space) {
        let towards_target = point_in_space(space, table_vec3(arguments + LOOK_AT_TARGET)) - local.translation;
        let forward = direction_in_parent(local, table_vec3(arguments + LOOK_AT_FORWARD));
        let full_turn = shortest_arc(forward, towards_target);
        if is_rotation(full_turn) {
            let turn = limit_angle(full_turn, table_vec2(arguments + LOOK_AT_HALF_LIMIT));
            rotation = slerp(rotation, quat_mul(turn, rotation), weight);
        }
    }
    return rotation;
}

// Turns the parent and grandparent of `end_joint`, to put it on the target in the arguments.
fn reach(group: Group, locals: u32, end_joint: u32, end_local: Trs, arguments: u32, weight: f32) {
    let middle_joint = load_parent(group, end_joint);
    let upper_joint = load_parent(group, middle_joint);
    let space = find_parent_space(group, locals, upper_joint);
    if is_invertible(space) {
        var upper = load_trs(locals + upper_joint);
        var middle = load_trs(locals + middle_joint);
        let goal = point_in_space(space, table_vec3(arguments + REACH_TARGET)) - upper.translation;
        let pole = point_in_space(space, table_vec3(arguments + REACH_POLE)) - upper.translation;
        let pole_or_zero = pole * table_f32(arguments + REACH_HAS_POLE);
        let solved = solve_two_bone_ik(upper, middle, end_local, goal, pole_or_zero);
        if is_rotation(solved.upper) && is_rotation(solved.middle) {
            upper.rotation = slerp(upper.rotation, solved.upper, weight);
            middle.rotation = slerp(middle.rotation, solved.middle, weight);
            store_trs(locals + upper_joint, upper);
            store_trs(locals + middle_joint, middle);
        }
    }
}
