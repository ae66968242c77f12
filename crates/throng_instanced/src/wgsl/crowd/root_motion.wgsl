// Reads root motion from the paths in a crowd's directory.
//
// A motion is a travel in `xyz`, in the member's own space, and a turn about Y in `w`.

fn turned_about_y(vector: vec3<f32>, yaw: f32) -> vec3<f32> {
    if yaw == 0.0 {
        return vector;
    }
    return vec3(vector.x * cos(yaw) + vector.z * sin(yaw), vector.y, vector.z * cos(yaw) - vector.x * sin(yaw));
}

// One motion, and then another from where that leaves the member.
fn chain_motions(first: vec4<f32>, second: vec4<f32>) -> vec4<f32> {
    return first + vec4(turned_about_y(second.xyz, first.w), second.w);
}

fn inverse_motion(motion: vec4<f32>) -> vec4<f32> {
    return -vec4(turned_about_y(motion.xyz, -motion.w), motion.w);
}

// A motion made `count` times, or undone that often if `count` is negative.
fn repeat_motion(motion: vec4<f32>, count: i32) -> vec4<f32> {
    var doubled = motion;
    if count < 0 {
        doubled = inverse_motion(motion);
    }
    var total = vec4(0.0);
    for (var bits = u32(abs(count)); bits != 0u; bits >>= 1u) {
        if has_flag(bits, 1u) {
            total = chain_motions(total, doubled);
        }
        doubled = chain_motions(doubled, doubled);
    }
    return total;
}

// The motion from a clip's first frame to a phase.
fn motion_up_to(clip: ClipEntry, phase: f32) -> vec4<f32> {
    if clip.path == 0u {
        return vec4(0.0);
    }
    let last = clip.sample_count - 1u;
    let place = phase * f32(last);
    let earlier = min(u32(place), last);
    let before = bitcast<vec4<f32>>(directory[clip.path + earlier]);
    let after = bitcast<vec4<f32>>(directory[clip.path + min(earlier + 1u, last)]);
    return mix(before, after, place - f32(earlier));
}
