// Steers each member of a herd round one of two poles, which it changes where their circles cross.

#import bevy_throng::crowd::{delta_seconds, has_member, load_member, rotation_from_yaw, set_speed, store_member}

const POLE: vec3<f32> = vec3(22.0, 0.0, 0.0);
// The share of the difference from the wanted velocity that is made up in a second.
const AGILITY: f32 = 1.5;

@compute @workgroup_size(256)
fn steer(@builtin(global_invocation_id) id: vec3<u32>) {
    if !has_member(id.x) {
        return;
    }
    var member = load_member(id.x);

    // The tag is a random number, which gives each its own circle and its own pace.
    let radius = 18.0 + f32(member.tag % 100u) * 0.14;
    let pace = 2.0 + f32(member.tag / 100u % 100u) * 0.02;

    // They go one way round the first pole and the other way round the second: a figure of eight.
    let side = select(-1.0, 1.0, member.position.x > 0.0);
    let from_pole = member.position - POLE * side;
    let outwards = normalize(from_pole);
    let along = cross(vec3(0.0, side, 0.0), outwards);
    let wanted = normalize(along + outwards * (radius - length(from_pole)) * 0.2) * pace;

    member.velocity = mix(member.velocity, wanted, min(AGILITY * delta_seconds(), 1.0));
    member.rotation = rotation_from_yaw(atan2(member.velocity.x, member.velocity.z));
    set_speed(&member, length(member.velocity) / 3.0);
    store_member(id.x, member);
}
