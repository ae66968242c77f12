// Overrides, offsets, look-at and two-bone IK. One thread does a whole character, in order.

const STEER_REPLACE: u32 = 0u;
const STEER_OFFSET: u32 = 1u;
const STEER_LOOK_AT: u32 = 2u;
const STEER_REACH: u32 = 3u;

const TINY: f32 = 1e-12;
const STRAIGHT: f32 = 5e-3;

fn reject(v: vec3<f32>, unit: vec3<f32>) -> vec3<f32> {
    return v - unit * dot(v, unit);
}

fn perpendicular(unit: vec3<f32>) -> vec3<f32> {
    return normalize(cross(unit, select(vec3(0.0, 1.0, 0.0), vec3(1.0, 0.0, 0.0), abs(unit.x) < 0.6)));
}

fn arc(a: vec3<f32>, b: vec3<f32>) -> vec4<f32> {
    if min(length(a), length(b)) < TINY {
        return NO_TURN;
    }
    let unit = normalize(a);
    let halfway = unit + normalize(b);
    if length(halfway) < 1e-4 {
        return vec4(perpendicular(unit), 0.0);
    }
    return normalize(vec4(cross(unit, halfway), dot(unit, halfway)));
}

fn twist(axis: vec3<f32>, a: vec3<f32>, b: vec3<f32>) -> vec4<f32> {
    let turn = vec2(dot(a, b), dot(cross(a, b), axis));
    let size = length(turn);
    if size < TINY {
        return NO_TURN;
    }
    let halved = normalize(select(vec2(turn.y, size - turn.x), vec2(size + turn.x, turn.y), turn.x >= 0.0));
    return vec4(axis * halved.y, halved.x);
}

fn limited(turn: vec4<f32>, half_limit: vec2<f32>) -> vec4<f32> {
    let sine = length(turn.xyz);
    if sine * half_limit.x <= turn.w * half_limit.y || sine < TINY {
        return turn;
    }
    return vec4(turn.xyz * (half_limit.y / sine), half_limit.x);
}

fn to_parent(local: Trs, v: vec3<f32>) -> vec3<f32> {
    return rotate(local.rotation, local.scale * v);
}

// The space of a joint's parent, ready for taking model-space points into it.
struct ParentSpace {
    adjugate: mat3x3<f32>,
    determinant: f32,
    origin: vec3<f32>,
}

fn parent_space(group: Group, locals: u32, joint: u32) -> ParentSpace {
    var m = Affine(vec4(1.0, 0.0, 0.0, 0.0), vec4(0.0, 1.0, 0.0, 0.0), vec4(0.0, 0.0, 1.0, 0.0));
    for (var above = parent_of(group, joint); above != NONE; above = parent_of(group, above)) {
        m = affine_mul(to_affine(load_trs(locals + above)), m);
    }
    let adjugate = mat3x3(cross(m.y.xyz, m.z.xyz), cross(m.z.xyz, m.x.xyz), cross(m.x.xyz, m.y.xyz));
    return ParentSpace(adjugate, dot(m.x.xyz, adjugate[0]), vec3(m.x.w, m.y.w, m.z.w));
}

fn in_space(space: ParentSpace, point: vec3<f32>) -> vec3<f32> {
    return space.adjugate * (point - space.origin) / space.determinant;
}

// The new rotations of the upper and middle joints. A zero `pole` means that there is none.
fn reach(upper: Trs, middle: Trs, end: Trs, goal: vec3<f32>, pole: vec3<f32>) -> mat2x4<f32> {
    let first = middle.translation;
    let second = to_parent(middle, end.translation);
    let first_length = length(first);
    let second_length = length(second);
    let scales = abs(upper.scale);
    let scale = max(scales.x, max(scales.y, scales.z));
    if min(first_length, second_length) <= 1e-6 * max(first_length, second_length) || scale < TINY {
        return mat2x4(quat_mul(arc(to_parent(upper, first + second), goal), upper.rotation), middle.rotation);
    }

    let along = first / first_length;
    var across = reject(second, along) / second_length;
    if length(across) < STRAIGHT {
        let toward = upper.scale * rotate(conjugate(upper.rotation), pole);
        across = -reject(toward, along);
        if length(across) <= STRAIGHT * length(toward) {
            across = perpendicular(along);
        }
    }
    across = normalize(across);
    let span = length(goal) / scale;
    let squares = span * span - first_length * first_length - second_length * second_length;
    let cosine = clamp(squares / (2.0 * first_length * second_length), -1.0, 1.0);
    let sine = sqrt(1.0 - cosine * cosine);
    let hinge = cross(along, across);
    let flattened = reject(second, hinge);
    let bend = quat_mul(twist(hinge, flattened, along * cosine + across * sine), arc(second, flattened));
    let middle_rotation = quat_mul(bend, middle.rotation);

    let tip = vec2(first_length + second_length * cosine, second_length * sine);
    if min(span, length(tip)) <= 1e-4 * (first_length + second_length) {
        return mat2x4(upper.rotation, middle_rotation);
    }
    var swing = arc(to_parent(upper, along * tip.x + across * tip.y), goal);
    let line = normalize(goal);
    let aside = reject(pole, line);
    if length(aside) > STRAIGHT * length(pole) {
        swing = quat_mul(twist(line, rotate(swing, to_parent(upper, along * tip.y - across * tip.x)), aside), swing);
    }
    return mat2x4(quat_mul(swing, upper.rotation), middle_rotation);
}

// `locals` is the slot of the character's first joint.
fn steer(group: Group, instance: u32, locals: u32) {
    if (state_of(instance).flags & HAS_EXTRAS) == 0u {
        return;
    }
    let first = extras_of(group, instance);
    let end = first + tables[first - 3u] * STEER_WORDS;
    for (var at = first; at < end; at += STEER_WORDS) {
        let kind = tables[at];
        let joint = tables[at + 1u];
        let weight = table_f32(at + 2u);
        var local = load_trs(locals + joint);
        if kind == STEER_REPLACE {
            let to = table_trs(at + 3u);
            let weights = table_vec3(at + 13u) * weight;
            local = Trs(
                mix(local.translation, to.translation, weights.x),
                slerp(local.rotation, to.rotation, weights.y),
                mix(local.scale, to.scale, weights.z),
            );
        } else if kind == STEER_OFFSET {
            local = combine(ACTION_ADD, local, table_trs(at + 3u), weight);
        } else if kind == STEER_LOOK_AT {
            let space = parent_space(group, locals, joint);
            if abs(space.determinant) > 1e-24 {
                let toward = in_space(space, table_vec3(at + 3u)) - local.translation;
                let turn = limited(arc(to_parent(local, table_vec3(at + 6u)), toward), table_vec3(at + 9u).xy);
                local.rotation = slerp(local.rotation, quat_mul(turn, local.rotation), weight);
            }
        } else {
            let middle_joint = parent_of(group, joint);
            let upper_joint = parent_of(group, middle_joint);
            let space = parent_space(group, locals, upper_joint);
            if abs(space.determinant) > 1e-24 {
                var upper = load_trs(locals + upper_joint);
                var middle = load_trs(locals + middle_joint);
                let goal = in_space(space, table_vec3(at + 3u)) - upper.translation;
                let pole = (in_space(space, table_vec3(at + 6u)) - upper.translation) * table_f32(at + 9u);
                let solved = reach(upper, middle, local, goal, pole);
                upper.rotation = slerp(upper.rotation, solved[0], weight);
                middle.rotation = slerp(middle.rotation, solved[1], weight);
                store_trs(locals + upper_joint, upper);
                store_trs(locals + middle_joint, middle);
            }
        }
        store_trs(locals + joint, local);
    }
}
